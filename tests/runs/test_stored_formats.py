"""Runs that earlier releases stored open whole."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from fslab import traces
from fslab.runs.reading import load_run

# Smoke runs: format-1 as 6f1cbd4 stored it, and format-2 as 1040f61 did, cut to a table of each study.
HERE = Path(__file__).parent


@pytest.mark.parametrize("number", [1, 2])
def test_a_stored_run_opens_whole(number):
    run = load_run(HERE / f"format-{number}", "old")
    assert run.info["format"] == number
    assert all(run.units(study) for study in ("compression", "images", "mail", "enumeration"))
    for file in run.folder.glob("*.csv"):
        with file.open(newline="") as lines:
            stored = pd.DataFrame(csv.DictReader(lines))
        table = run.table(file.stem)
        assert len(table) == len(stored)
        if "trace_file" in stored:
            assert list(table.trace.isna()) == list(stored.pop("trace_file") == "")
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
