"""A run's report, or two side by side, as text for the terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby, starmap
from typing import Any

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.claims import published
from fslab.analysis.run_report.compare import Pair, headline
from fslab.analysis.run_report.model import StudyReport, heading, obtained
from fslab.analysis.run_report.outline import outline
from fslab.analysis.run_report.whole import RunReport
from fslab.runs.writing import SCAN
from fslab.runtime.console import WIDEST, harmless

INDENTS = {"question": 2, "answer": 4, "advice": 2}
WHOLE_WORDS: dict[str, Any] = {"break_on_hyphens": False, "break_long_words": False}


def _wrapped(text: str, indent: int = 0, bullet: str = "") -> str:
    first, later = " " * indent + bullet, " " * (indent + len(bullet))
    return textwrap.fill(text, WIDEST, initial_indent=first, subsequent_indent=later, **WHOLE_WORDS)


def _grid(frame: pd.DataFrame, indent: int) -> str:
    rows = [list(frame.columns), *frame.map(latex.plain_cell).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return textwrap.indent("\n".join(lines), " " * indent)


def _for_terminal(lines: Sequence[str]) -> str:
    """A run may be someone else's, and any of its text may hold an escape sequence."""
    return harmless("\n".join(lines)).replace("\N{NO-BREAK SPACE}", " ")


def _paragraph(kind: str, text: str) -> str:
    if kind == "command":  # It is to be pasted, so a break in it must be one that the shell joins.
        return " \\\n".join(
            textwrap.wrap(text, WIDEST - 2, initial_indent=" " * 6, subsequent_indent=" " * 8, **WHOLE_WORDS)
        )
    gap = "\n" if kind in ("study", "closing") else ""
    return gap + _wrapped(text, INDENTS.get(kind, 0), "Do: " if kind == "advice" else "")


def _everything(report: StudyReport) -> Iterator[str]:
    for section in report.sections:
        yield f"\n{heading(report.study, section.disk)}"
        yield from (_wrapped(sentence, 2) for sentence in (*section.notes, *section.discarded))
        for table in section.tables:
            yield f"\n{_wrapped(table.heading, 2)}\n{_grid(table.frame(), 4)}"
    yield f"\n{published(report.study)['title']}: the post's claims"
    yield from (_wrapped(line, 2, "- ") for line in (*map(str, report.verdicts), *report.skipped))


def report_text(report: RunReport, whole: bool = False) -> str:
    """The answers and the advice; if `whole`, also the machine, the tables, the claims and the gaps."""
    kind = "a scan" if report.scale == SCAN else f"{report.scale} scale"
    lines = [f"{report.title} ({report.date}, {kind})", *starmap(_paragraph, outline(report))]
    if whole:
        lines += ["", _wrapped(f"Measured on {report.machine}."), f"To repeat it: {report.command}"]
        lines += (line for study in report.studies for line in _everything(study))
    return _for_terminal(lines)


def _mark(changed: bool | None) -> str:
    if changed is None:
        return "too few repetitions"
    return "changed" if changed else ""


def comparison_text(first: str, second: str, pairs: Sequence[Pair]) -> str:
    lines = [_wrapped(headline(list(pairs)))]
    if pairs:
        lines.append(_wrapped("Brackets hold 95% intervals, or a model's range."))
    for _, group in groupby(
        pairs, lambda pair: (pair.study, pair.disk, pair.title, pair.unit, pair.evidence)
    ):
        shared = list(group)
        one = shared[0]
        lines.append(f"\n{heading(one.study, one.disk)}: {one.title} ({one.unit}); {obtained(one.evidence)}")
        if one.caveat:
            lines.append(_wrapped(one.caveat, 2))
        rows = [
            (each.row, each.column, each.first, each.second, each.ratio, _mark(each.changed))
            for each in shared
        ]
        lines.append(_grid(pd.DataFrame(rows, columns=["", "", first, second, f"{second} / {first}", ""]), 2))
    return _for_terminal(lines)
