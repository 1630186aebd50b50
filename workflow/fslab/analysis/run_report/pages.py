"""Runs' reports as LaTeX: the part of the PDF that is called "Your run"."""

import re
from collections.abc import Iterator, Sequence
from itertools import starmap
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from fslab.analysis import style
from fslab.analysis.latex import escape
from fslab.analysis.run_report.compare import compare, headline
from fslab.analysis.run_report.model import Table, heading
from fslab.analysis.run_report.outline import outline
from fslab.analysis.run_report.whole import RunReport

FIGURES = "figures/summary"
ROWS_DOWN = 24
MARKERS = "osD^vP*X"


def draw(table: Table) -> Figure:
    """A dot for each measure, with its interval. Columns differ by shape, so no colour is taken."""
    frame = table.frame().iloc[:ROWS_DOWN]
    rows, columns = list(frame.iloc[:, 0]), list(frame.columns[1:])
    height = 0.75 + len(rows) * (0.1 + 0.045 * len(columns))
    figure, axes = plt.subplots(figsize=(5.5, min(height, 3.8)))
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


def typed(command: str) -> str:
    """A command to copy. TeX would curl its quotes."""
    return "\\typed{" + escape(command).replace("'", "\\textquotesingle{}") + "}"


def _paragraph(kind: str, text: str) -> str:
    if kind == "command":
        return typed(text)
    pieces = [escape(piece) for piece in re.split("`(fslab [^`]+)`", text)]
    pieces[1::2] = [f"\\texttt{{{command}}}" for command in pieces[1::2]]
    return f"\\run{kind}{{{''.join(pieces)}}}"


def _figures(report: RunReport, stem: str, output: Path) -> Iterator[str]:
    """For each study, the first table that asks to be drawn."""
    for study in report.studies:
        plots = [(each.disk, table) for each in study.sections for table in each.tables if table.plot]
        for disk, table in plots[:1]:
            file, figure = f"{FIGURES}/{stem}-{study.study}.pdf", draw(table)
            figure.savefig(output / file, metadata={"CreationDate": None})
            plt.close(figure)
            yield f"\\runfigure{{{escape(f'{heading(study.study, disk)}. {table.heading}.')}}}{{{file}}}"


def _run(report: RunReport, stem: str, output: Path) -> Iterator[str]:
    if report.title != "Your run":  # The section has that heading already.
        yield f"\\subsection*{{{escape(report.title)}}}"
    yield escape(f"Measured on {report.date} {report.how}, on {report.machine}.")
    yield from starmap(_paragraph, outline(report))
    yield "To repeat it, with your own paths and names for any words in capitals:" + typed(report.command)
    yield from _figures(report, stem, output)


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
