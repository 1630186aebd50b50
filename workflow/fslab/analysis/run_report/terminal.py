"""A run's report, or two side by side, as text for the terminal."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.claims import published
from fslab.analysis.run_report.compare import Pair, headline
from fslab.analysis.run_report.model import StudyReport, heading
from fslab.analysis.run_report.whole import RunReport
from fslab.runs.writing import SCAN
from fslab.runtime.console import harmless

WIDEST = 110


def _wrapped(text: str, indent: int = 0, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST)
    first, later = " " * indent + bullet, " " * (indent + len(bullet))
    lines = textwrap.wrap(text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)
    return "\n".join(lines)


def _grid(frame: pd.DataFrame, indent: int) -> str:
    rows = [list(frame.columns), *frame.map(latex.plain_cell).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return textwrap.indent("\n".join(lines), " " * indent)


def _for_terminal(lines: Sequence[str]) -> str:
    """A run may be someone else's, and any of its text may hold an escape sequence."""
    return harmless("\n".join(lines)).replace("\N{NO-BREAK SPACE}", " ")


def _study(report: StudyReport, whole: bool) -> Iterator[str]:
    for section in report.sections:
        yield f"\n{heading(report.study, section.disk)}"
        yield from (_wrapped(sentence, 2) for sentence in (*section.advice, *section.discarded))
        yield from (f"    {command}" for command in section.commands)
        for table in section.tables if whole else ():
            yield f"\n{_wrapped(table.heading, 2)}\n{_grid(table.frame(), 4)}"
    yield f"\n{published(report.study)['title']}: the post's claims"
    lines = (
        [*map(str, report.verdicts), *report.skipped]
        if whole
        else [each.sentence for each in report.verdicts]
    )
    yield from (_wrapped(line, 2, "- ") for line in lines)


def report_text(report: RunReport, whole: bool = True) -> str:
    """The advice and the verdicts; if `whole`, also the machine, the tables and what was skipped."""
    kind = "a scan" if report.scale == SCAN else f"{report.scale} scale"
    lines = [f"{report.title} ({report.date}, {kind})", *map(_wrapped, report.cautions)]
    if whole:
        lines += [_wrapped(f"Measured on {report.machine}."), f"To repeat it: {report.command}"]
    lines += (line for study in report.studies for line in _study(study, whole))
    return _for_terminal(lines)


def _mark(changed: bool | None) -> str:
    if changed is None:
        return "too few repetitions"
    return "changed" if changed else ""


def comparison_text(first: str, second: str, pairs: Sequence[Pair]) -> str:
    lines = [_wrapped(headline(list(pairs)))]
    if pairs:
        lines.append(
            _wrapped("Brackets hold 95% intervals, or a model's range. They leave out day-to-day drift.")
        )
    for _, group in groupby(
        pairs, lambda pair: (pair.study, pair.disk, pair.title, pair.unit, pair.evidence)
    ):
        shared = list(group)
        one = shared[0]
        lines.append(f"\n{heading(one.study, one.disk)}: {one.title} ({one.unit}); {one.evidence}")
        if one.caveat:
            lines.append(_wrapped(one.caveat, 2))
        rows = [
            (each.row, each.column, each.first, each.second, each.ratio, _mark(each.changed))
            for each in shared
        ]
        lines.append(_grid(pd.DataFrame(rows, columns=["", "", first, second, f"{second} / {first}", ""]), 2))
    return _for_terminal(lines)
