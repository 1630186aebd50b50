"""Runs' reports as LaTeX: the part of the PDF that is called "Your run"."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from fslab.analysis import style
from fslab.analysis.claims import published
from fslab.analysis.latex import cell, escape
from fslab.analysis.run_report.compare import compare, headline
from fslab.analysis.run_report.model import StudyReport, Table, heading
from fslab.analysis.run_report.whole import RunReport

FIGURES = "figures/summary"
COLUMNS_ACROSS = 5
ROWS_DOWN = 40
MARKERS = "osD^vP*X"


def draw(table: Table) -> Figure:
    """A dot for each measure, with its interval. Columns differ by shape, so no colour is taken."""
    frame = table.frame().iloc[:ROWS_DOWN]
    rows, columns = list(frame.iloc[:, 0]), list(frame.columns[1:])
    height = 0.75 + len(rows) * (0.1 + 0.045 * len(columns))
    figure, axes = plt.subplots(figsize=(5.5, min(height, 7)))
    for index, column in enumerate(columns):
        measures = [each for each in table.measures if each.column == column and each.row in rows]
        shift = (index - (len(columns) - 1) / 2) * 0.7 / len(columns)
        heights = [rows.index(each.row) + shift for each in measures]
        values, lows, highs = (
            np.array([list(vars(each.estimate).values()) for each in measures]).reshape(-1, 3).T
        )
        axes.hlines(heights, lows, highs, color=style.GREY, linewidth=0.8)
        look = {"color": "#222222", "markerfacecolor": "white" if index % 2 else "#222222"}
        axes.plot(values, heights, MARKERS[index % len(MARKERS)], label=style.literal(column), **look)  # type: ignore[arg-type]
    for edge in range(len(rows) - 1):
        axes.axhline(edge + 0.5, color="#e5e5e5", linewidth=0.5)
    axes.set_yticks(range(len(rows)), map(style.literal, rows))
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=style.literal(f"{table.title} ({table.unit})"))
    axes.set_xlim(left=min(0, axes.get_xlim()[0]))
    figure.legend(loc="outside right upper")
    return figure


def _table_parts(table: Table) -> Iterator[str]:
    """A table, in several parts if it would not fit on a page."""
    frame = table.frame()
    for top, left in product(range(0, len(frame), ROWS_DOWN), range(1, frame.shape[1], COLUMNS_ACROSS)):
        part = frame.iloc[top : top + ROWS_DOWN, [0, *range(left, frame.shape[1])[:COLUMNS_ACROSS]]]
        head = " & ".join(map(escape, part.columns))
        body = "".join(" & ".join(map(cell, row)) + "\\\\\n" for row in part.to_numpy())
        yield f"\\runtable{{{escape(table.heading)}}}{{{'r' * (part.shape[1] - 1)}}}{{{head}}}{{{body}}}%"


def _items(lines: Sequence[str]) -> str:
    items = "".join(f"\\item{{}}{escape(line)}\n" for line in lines)
    return f"\\begin{{itemize}}\\small\\raggedright {items}\\end{{itemize}}" if lines else ""


def typed(command: str) -> str:
    """A command to copy. TeX would curl its quotes."""
    return "\\typed{" + escape(command).replace("'", "\\textquotesingle{}") + "}"


def _study(report: StudyReport, stem: str, output: Path) -> Iterator[str]:
    title = published(report.study)["title"]
    for number, section in enumerate(report.sections):
        yield f"\\subsubsection*{{{escape(heading(report.study, section.disk))}}}"
        yield escape(" ".join([*section.advice, *section.discarded])) + "\\par"
        yield from map(typed, section.commands)
        for table in [table for table in section.tables if table.plot][:1]:
            file = f"{FIGURES}/{stem}-{report.study}-{number}.pdf"
            figure = draw(table)
            figure.savefig(output / file, metadata={"CreationDate": None})
            plt.close(figure)
            yield f"\\runfigure{{{file}}}"
        yield "\\begin{runtables}"
        yield from (part for table in section.tables for part in _table_parts(table))
        yield "\\end{runtables}"
    yield f"\\subsubsection*{{{escape(title)}: the post's claims}}"
    yield _items([*map(str, report.verdicts), *report.skipped])


def _run(report: RunReport, stem: str, output: Path) -> Iterator[str]:
    yield f"\\subsection*{{{escape(report.title)}}}"
    yield escape(f"Measured on {report.date} {report.how}, on {report.machine}.")
    yield f"\\textbf{{{escape(' '.join(report.cautions))}}}"
    yield "To repeat it, with your own paths and names for any words in capitals:" + typed(report.command)
    for study in report.studies:
        yield from _study(study, stem, output)


def _comparison(first: RunReport, second: RunReport) -> Iterator[str]:
    if pairs := compare(first, second):
        yield f"\\subsection*{{{escape(f'What changed between {first.run} and {second.run}')}}}"
        yield escape(headline(pairs)) + " This lists each with its ratio:"
        yield typed(f"fslab report {first.run} {second.run}")


def pages(reports: Sequence[RunReport], output: Path) -> str:
    """The text of "Your run". Its figures are written under `output`."""
    (output / FIGURES).mkdir(parents=True, exist_ok=True)
    lines = [line for number, report in enumerate(reports) for line in _run(report, f"run{number}", output)]
    return "\n".join([*(_comparison(*reports) if len(reports) == 2 else ()), *lines])
