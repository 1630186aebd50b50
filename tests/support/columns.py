"""Comparing a run's columns with the manual's tables."""

import csv
import re

from fslab.runtime.paths import ROOT


def _explained(text):
    """The names in the first cell of each row that has a second one."""
    cells = re.findall(r"^\| (`.+?) \| \S.* \|$", text, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


def _tables_part(page):
    return (ROOT / "docs" / page).read_text().split("\n## Tables\n")[1].split("\n## ")[0]


def explained_columns(table):
    """The shared columns, and those under each heading of the study's page that names this table."""
    columns = _explained(_tables_part("run-format.md"))
    for section in _tables_part(f"studies/{table.partition('_')[0]}.md").split("\n### "):
        heading = section.partition("\n")[0]
        if heading == "Every table" or f"`{table}`" in heading:
            columns |= _explained(section)
    return columns


def unexplained_columns(folder):
    """Each `table.column` of the run in `folder` that the manual lacks."""
    paths = sorted(folder.glob("*.csv"))
    assert paths, f"{folder} has no tables"
    lacking = []
    for path in paths:
        with path.open(newline="") as file:
            # Format 1 has the trace itself where format 2 names its file.
            header = ["trace_file" if name == "trace" else name for name in next(csv.reader(file))]
        lacking += [f"{path.stem}.{name}" for name in header if name not in explained_columns(path.stem)]
    return lacking
