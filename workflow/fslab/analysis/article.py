"""What a study gives the article: values, checks on its sentences, figures and tables.

Every key is declared, with or without data, so that paper/macros.tex can tell a mistyped key from a missing
measurement.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.stats import Estimate
from fslab.errors import UserError
from fslab.runtime.paths import ROOT

# A name, a number, a number with its interval, or a range. None and NaN are missing.
Quantity = str | float | Estimate | tuple[float, float] | None


@dataclass(frozen=True)
class Value:
    """A quantity and how to print it. `digits` counts significant figures, and None prints them all."""

    quantity: Quantity
    unit: str = ""  # "bytes" is printed as KB, MB or GB
    digits: int | None = 3

    @property
    def missing(self) -> bool:
        central = self.quantity.value if isinstance(self.quantity, Estimate) else self.quantity
        return bool(pd.Series(central, dtype=object).isna().any()) or central is None

    def _bare(self, number: float) -> str:
        if self.digits is None:
            return f"{number:g}"
        return latex.number(number.item() if hasattr(number, "item") else number, self.digits)

    def _with_unit(self, number: float) -> str:
        return latex.size(number) if self.unit == "bytes" else latex.with_unit(self._bare(number), self.unit)

    def _range(self, low: float, high: float) -> str:
        return f"{latex.size(low) if self.unit == 'bytes' else self._bare(low)} to {self._with_unit(high)}"

    def __str__(self) -> str:
        match self.quantity:
            case str() | None:
                return self.quantity or ""
            case Estimate():
                return latex.interval(self.quantity, self.unit, self.digits or 3)
            case (low, high):
                return self._range(low, high)
            case number:
                return self._with_unit(number)

    def parts(self) -> dict[str, str]:
        """What `\\central` and `\\range` print, if there is an interval whose ends print differently."""
        estimate = self.quantity
        if not isinstance(estimate, Estimate) or self._bare(estimate.low) == self._bare(estimate.high):
            return {}
        return {"central": self._with_unit(estimate.value), "range": self._range(estimate.low, estimate.high)}


def as_value(given: Value | Quantity) -> Value:
    return given if isinstance(given, Value) else Value(given)


def require_key(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9.-]+", key):
        raise UserError(f"A key cannot be {key!r}.\nMake it of letters, digits, dots and hyphens.")
    return key


def quoted_keys(study: str) -> list[str]:
    """The keys of a study that the article's source uses, without the study's name."""
    source = "".join(file.read_text(encoding="utf-8") for file in sorted((ROOT / "paper").rglob("*.tex")))
    return sorted(set(re.findall(rf"\{{{study}\.([A-Za-z0-9.-]+)\}}", source)))


def float_body(key: str, kind: str, wide: bool, caption: str, content: str, lead: str = "") -> str:
    """A LaTeX figure or table around `content`. That and `lead`, which opens the caption, are LaTeX."""
    label = f"\\caption[]{{{lead}{latex.escape(caption)}}}\\label{{{key}}}"
    environment = f"{kind}*" if wide else kind
    body = f"{content}{label}" if kind == "figure" else f"{label}{content}"
    return f"\\begin{{{environment}}}[tbp]\\centering{body}\\end{{{environment}}}"


def value_lines(values: Mapping[str, Value | Quantity], prefix: str = "") -> Iterator[str]:
    """The definitions behind `\\val`, `\\central` and `\\range`."""
    for key, given in values.items():
        name, value = prefix + require_key(key), as_value(given)
        if value.missing:
            yield f"\\setmissing{{{name}}}\n"
            continue
        yield latex.define(name, latex.escape(value))
        for part, text in value.parts().items():
            yield latex.define(f"{name}/{part}", latex.escape(text))


def check_state(holds: bool | None) -> str:
    if holds is None:
        return "unknown"
    return "true" if holds else "false"
