"""Runs that earlier releases stored open whole."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from fslab import traces
from fslab.runs.reading import load_run

HERE = Path(__file__).parent
RUN = HERE / "format-1"


def test_a_format_1_run_opens_whole():
    run = load_run(RUN, "old")
    assert run.info["format"] == 1
    assert all(run.units(study) for study in ("compression", "images", "mail", "enumeration"))
    for file in RUN.glob("*.csv"):
        with file.open(newline="") as lines:
            stored = pd.DataFrame(csv.DictReader(lines))
        table = run.table(file.stem)
        assert len(table) == len(stored)
        for column, cells in stored.items():
            assert list(table[column].isna()) == list(cells == "")
            numeric = table[column].dtype.kind in "if"
            expected = cells[cells != ""].map(float if numeric else str)
            assert list(table[column].dropna().map(float if numeric else str)) == (
                pytest.approx(list(expected)) if numeric else list(expected)
            )
    walks = run.table("enumeration_traces").dropna(subset="trace")
    assert len(walks)
    assert [len(traces.decode(cell)) for cell in walks.trace] == list(walks.requests)
