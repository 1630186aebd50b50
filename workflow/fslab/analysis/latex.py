"""Numbers as the paper prints them, and text that stays text in LaTeX."""

import math
import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from fslab.analysis.stats import Estimate

SPELLINGS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\N{NO-BREAK SPACE}": "~",
    "×": r"\ensuremath{\times}",
    "−": r"\ensuremath{-}",
    "±": r"\ensuremath{\pm}",
    "≤": r"\ensuremath{\le}",
    "≥": r"\ensuremath{\ge}",
    "≈": r"\ensuremath{\approx}",
    "→": r"\ensuremath{\to}",
    "∞": r"\ensuremath{\infty}",
    "\N{MICRO SIGN}": r"\textmu{}",
    "\N{GREEK SMALL LETTER MU}": r"\textmu{}",
    "²": r"\textsuperscript{2}",
    "·": r"\textperiodcentered{}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "’": "'",
    "“": "``",
    "”": "''",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "æ": r"\ae{}",
}

# The combining marks for which LaTeX has an accent.
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def _spell(character: str) -> str:
    if character in SPELLINGS:
        return SPELLINGS[character]
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{base}}}"
    # The paper's fonts have no other scripts.
    return f"(U+{ord(character):04X})"


def escape(text: object) -> str:
    """Any text, as ASCII that LaTeX prints and never obeys."""
    spelled = "".join(map(_spell, unicodedata.normalize("NFC", str(text))))
    return re.sub("-(?=-)", "-{}", spelled)


def listed(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def number(value: float, digits: int = 3) -> str:
    """A number to `digits` significant figures, though never rounded left of the point."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if isinstance(value, int) or value == 0:
        places = 0
    else:
        places = max(0, digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}")))))
    return f"{value:,.{min(places, 6)}f}".replace("-", "−")


def rough(value: float) -> str:
    """A number to two significant figures, on whichever side of the point."""
    return number(float(f"{value:.2g}"), 2)


def with_unit(text: str, unit: str) -> str:
    return text + unit if not unit or unit[0] in "×%" else f"{text}\N{NO-BREAK SPACE}{unit}"


def size(count: float) -> str:
    """Bytes in decimal units, as the posts give them."""
    power = min(4, int(math.log10(max(1.0, abs(count))) // 3))
    value = f"{count / 1000**power:.3g}" if abs(count) < 999.5 * 1000**power else "1,000"
    return with_unit(value, ("B", "KB", "MB", "GB", "TB")[power])


def interval(estimate: Estimate, unit: str = "", digits: int = 3) -> str:
    """`1.23× [1.10, 1.41]`, or the value alone if it has no interval or both ends print alike."""
    if math.isnan(estimate.value):
        return "–"
    text = with_unit(number(estimate.value, digits), unit)
    low, high = number(estimate.low, digits), number(estimate.high, digits)
    return text if low == high else f"{text} [{low},\N{NO-BREAK SPACE}{high}]"


def plain_cell(value: object) -> str:
    """Text, a number or an estimate, as a table shows it."""
    if isinstance(value, Estimate):
        return interval(value)
    if value is None or value is pd.NA:
        return "–"
    return number(value) if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


def cell(value: object) -> str:
    return escape(plain_cell(value))


def tabular(frame: pd.DataFrame, align: str | None = None) -> str:
    """A table without its index. Cells may be text, numbers or estimates."""
    style = frame.style.hide(axis="index").format(cell).format_index(escape, axis="columns")
    columns = align or "l" + "r" * (frame.shape[1] - 1)
    return str(style.to_latex(column_format=f"@{{}}{columns}@{{}}", hrules=True, multicol_align="c"))


def define(key: str, body: str) -> str:
    """The line that makes `\\val{key}` give `body`, which is LaTeX."""
    return f"\\setval{{{key}}}{{{body}}}\n"
