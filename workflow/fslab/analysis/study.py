"""A study's analysis as its notebook drives it: show each result, and at the end export all for the paper."""

import difflib
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from fslab.analysis import display, latex, style
from fslab.analysis.article import (
    Quantity,
    Value,
    as_value,
    check_state,
    float_body,
    quoted_keys,
    require_key,
    value_lines,
)
from fslab.analysis.captions import Sources, credit
from fslab.analysis.catalogue import ANALYSES, findings_of
from fslab.analysis.choice import NoData, choose_runs
from fslab.analysis.claims import Finding, claims_table, in_words, published
from fslab.analysis.exports import Export
from fslab.analysis.parameters import NotebookParameters
from fslab.analysis.run_report.build import study_report
from fslab.errors import UserError
from fslab.runs.reading import Run

T = TypeVar("T")

ANSWERS = {"true": "yes", "false": "no", "unknown": "cannot tell"}
FIELD = re.compile(r"\{([A-Za-z0-9.-]+)\}")
WARNINGS = {
    "false": "[This sentence is not true of the chosen runs and parameters.]",
    "unknown": "[The chosen runs cannot confirm this sentence.]",
}


@dataclass(frozen=True)
class _Float:
    kind: str
    body: str
    caption: str
    runs: list[str]
    figure: Figure | None = None
    png: bytes = b""


def _look_up(kind: str, results: Mapping[str, T], key: str) -> T:
    if key not in results:
        close = ", ".join(difflib.get_close_matches(key, results, 5, 0)) or "none"
        raise UserError(f"No cell above has computed a {kind} called {key!r}.\nThe nearest are {close}.")
    return results[key]


class Study:
    """One study, for the chosen runs and parameters. In LaTeX, its key `a.b` is `STUDY.a.b`."""

    def __init__(
        self,
        name: str,
        parameters: NotebookParameters,
        runs: Sequence[str] | None = None,
        article: str = "reference",
        current_run: str | os.PathLike[str] | None = None,
    ) -> None:
        style.use()
        self.name = name
        self.parameters = parameters
        self.runs = choose_runs(name, runs, article, current_run)
        self.values: dict[str, Value | Quantity] = {}
        # True if a sentence holds, False if the data says otherwise, and None if the data cannot tell.
        self.checks: dict[str, bool | None] = {}
        self._floats: dict[str, _Float] = {}
        self._without_data: set[str] = set()

    @cached_property
    def derived(self) -> list[Finding]:
        """What follows from the post's own figures."""
        return list(ANALYSES[self.name].derived(self.parameters))

    def findings(self, run: Run) -> list[Finding]:
        return findings_of(run, self.name, self.parameters)

    def describe_runs(self) -> None:
        """Say which runs the notebook is about, and list this study's tables in each."""
        about = latex.listed([run.label for run in self.runs.text])
        lead = f"The numbers are from {about}." if about else "No chosen run has measured this study."
        if self.runs.current and self.runs.current not in self.runs.text:
            lead += " Your run joins the figures and the claims."
        display.caption(lead)
        tables = {
            run.name: ", ".join(table for table in run.info["tables"] if table.startswith(f"{self.name}_"))
            for run in self.runs.all
        }
        if tables:
            display.table(pd.DataFrame({"Run": list(tables), "Its tables": list(tables.values())}))

    @contextmanager
    def section(self, *prefixes: str) -> Iterator[None]:
        """Run a block that needs data. If it raises NoData, say so in one line and go on.

        The paper then marks as not measured each key that was not set, if it is one of `prefixes` or starts
        with one and a dot. Any other error stops the notebook.
        """
        try:
            yield
        except NoData as lack:
            plt.close("all")
            self._without_data.update(prefixes)
            display.paragraph(str(lack))

    def value(self, key: str, label: str, quantity: Quantity, unit: str = "", digits: int | None = 3) -> None:
        """Show a result beside its label, and keep it for `\\val`. One that is missing is not shown."""
        self.values[require_key(key)] = value = Value(quantity, unit, digits)
        if not value.missing:
            display.labelled(label, str(value), f"{self.name}.{key}")

    def check(self, key: str, question: str, holds: bool | None) -> None:
        """Show the answer to a question, and keep it for `\\checked`, whose words say that it is yes."""
        self.checks[require_key(key)] = holds
        display.labelled(question, ANSWERS[check_state(holds)], f"{self.name}.{key}")

    def say(self, sentence: str, check: str | Sequence[str] = ()) -> None:
        """Show a sentence, with each `{key}` replaced by that value. It is marked unless its checks hold."""
        values = {key: as_value(_look_up("value", self.values, key)) for key in FIELD.findall(sentence)}
        keys = [check] if isinstance(check, str) else check
        states = {check_state(_look_up("check", self.checks, key)) for key in keys}
        if any(value.missing for value in values.values()):
            display.paragraph("The chosen runs lack the data for this sentence.")
        else:
            warning = next((text for state, text in WARNINGS.items() if state in states), "")
            display.answer(FIELD.sub(lambda field: str(values[field[1]]), sentence), warning)

    def look(self, frame: pd.DataFrame, caption: str = "") -> None:
        """Show a table that the paper does not use. Cells may be text, numbers or estimates."""
        if caption:
            display.caption(caption)
        display.table(frame)

    def _lead(self, message: str, check: str) -> str:
        words = latex.escape(message)
        if check:
            words = f"\\checked{{{self.name}.{require_key(check)}}}{{{words}}}"
        return f"\\textbf{{{words}}} " if message else ""

    def figure(
        self,
        key: str,
        figure: Figure,
        caption: str,
        runs: Sources,
        evidence: str | Iterable[str],
        message: str = "",
        check: str = "",
    ) -> None:
        """Show a figure, and keep it for `\\showfloat`. One wider than `style.COLUMN` spans both columns.

        In the paper its `message` opens the caption, and is marked unless `check` holds.
        """
        printed, caption, names = credit(caption, runs, evidence)
        graphic = f"\\fitted{{\\includegraphics{{figures/{self.name}/{require_key(key)}.pdf}}}}"
        body = float_body(
            f"{self.name}.{key}",
            "figure",
            figure.get_figwidth() > 4.5,
            printed,
            graphic,
            self._lead(message, check),
        )
        png = io.BytesIO()
        figure.savefig(png, dpi=200, format="png")
        # The layout is now settled, and solving it again for the PDF would only take time.
        figure.set_layout_engine("none")
        plt.close(figure)
        self._floats[key] = _Float("Figure", body, caption, names, figure, png.getvalue())
        display.image(png.getvalue(), figure.get_figwidth())
        display.caption(caption)

    def table(
        self,
        key: str,
        frame: pd.DataFrame,
        caption: str,
        runs: Sources,
        evidence: str | Iterable[str],
        wide: bool = False,
        align: str | None = None,
        message: str = "",
        check: str = "",
    ) -> None:
        """Show a table, and keep it, without its index, for `\\showfloat`."""
        printed, caption, names = credit(caption, runs, evidence)
        content = f"\\footnotesize\\fitted{{{latex.tabular(frame, align)}}}"
        body = float_body(
            f"{self.name}.{require_key(key)}", "table", wide, printed, content, self._lead(message, check)
        )
        self._floats[key] = _Float("Table", body, caption, names)
        self.look(frame.reset_index(drop=True), caption)

    def claims_table(self) -> pd.DataFrame:
        """The study's rows of claims.csv."""
        found = [finding for run in self.runs.all for finding in self.findings(run)]
        ordered = sorted([*found, *self.derived], key=lambda each: (not each.evidence, each.withheld))
        return claims_table(self.name, ordered)

    def claims(self) -> None:
        """Show each claim in words, with every finding on it."""
        display.table(in_words(self.claims_table()))

    def _verdict(self, claim: str) -> str:
        found = [*(finding for run in self.runs.text for finding in self.findings(run)), *self.derived]
        verdicts = [finding.verdict for finding in found if finding.id == claim]
        return next((verdict for verdict in verdicts if verdict != "untested"), "untested")

    def _unmeasured(self) -> list[str]:
        """The article's keys that belong to a section which had no data."""
        return [
            key
            for key in quoted_keys(self.name)
            if any(f"{key}.".startswith(f"{prefix}.") for prefix in self._without_data)
        ]

    def _states(self) -> dict[str, str]:
        """The state of each check, by its key in the article."""
        checks = dict.fromkeys(self._unmeasured()) | self.checks
        return {f"{self.name}.{require_key(key)}": check_state(holds) for key, holds in checks.items()}

    def _definitions(self) -> Iterable[str]:
        confidence = Value(100 * self.parameters.confidence, "%", digits=None)
        values = dict.fromkeys(self._unmeasured()) | {"confidence": confidence} | self.values
        yield from value_lines(values, f"{self.name}.")
        ids = [claim["id"] for claim in published(self.name)["claims"]]
        yield from value_lines({f"{claim}.verdict": self._verdict(claim) for claim in ids})
        for key, state in self._states().items():
            yield f"\\setcheck{{{key}}}{{{state}}}\n"
        for key, kept in (dict.fromkeys(self._unmeasured(), _Float("", "", "", [])) | self._floats).items():
            yield f"\\setfloat{{{self.name}.{key}}}{{{kept.kind}}}{{{kept.body}}}\n"

    def _export(self) -> Export:
        return Export(
            text_runs=[run.name for run in self.runs.text],
            floats={f"{self.name}.{key}": kept.runs for key, kept in self._floats.items()},
            checks=self._states(),
            reports={run.name: study_report(self.name, run, self.parameters) for run in self.runs.own},
        )

    def export(self, output: str | os.PathLike[str] | None) -> None:
        """Write all that the paper needs under `output`. With None, as in JupyterLab, write nothing."""
        if not output:
            return
        folder, figures = (Path(output, kind, self.name) for kind in ("analysis", "figures"))
        folder.mkdir(parents=True, exist_ok=True)
        figures.mkdir(parents=True, exist_ok=True)
        for key, kept in self._floats.items():
            if kept.figure:
                kept.figure.savefig(figures / f"{key}.pdf", metadata={"CreationDate": None}, dpi=300)
                (figures / f"{key}.png").write_bytes(kept.png)
                (figures / f"{key}.txt").write_text(kept.caption + "\n", encoding="utf-8")
        self.claims_table().to_csv(folder / "claims.csv", index=False)
        (folder / "values.tex").write_text("".join(self._definitions()))
        self._export().write(folder)
