"""The notebook and the section that it feeds, under real, opposite and missing results."""

import json

import pytest

from fslab.analysis.compression import values
from fslab.runtime.paths import ROOT
from support.compression_runs import made_up_run
from support.sections import run_notebook, typesetter

FALSE = "[not true of this data]"


@pytest.fixture
def typeset(tmp_path, monkeypatch):
    return typesetter("compression", tmp_path, monkeypatch)


@pytest.mark.pipeline
def test_the_reference_runs_carry_the_text_and_the_readers_run_joins_the_figures(tmp_path):
    paths = {"current_run": ROOT / "tests/runs/format-1", "output": tmp_path}
    study = run_notebook("compression", paths)["study"]
    floats = json.loads((tmp_path / "analysis/compression/export.json").read_text())["floats"]
    assert set(floats) == {f"compression.{key}" for key in values.FLOATS}
    assert set(floats["compression.speedup"]) == {"linux-compression", "current"}
    assert study.values["timed.run"] == "kept run linux-compression"
    assert [key for key, text in study.values.everything().items() if text is None] == []
    assert [key for key, holds in study.checks.everything().items() if not holds] == []


@pytest.mark.pipeline
@pytest.mark.parametrize("as_posted", [True, False])
def test_a_sentence_is_marked_when_the_data_reverses_it(typeset, tmp_path, capsys, as_posted):
    made_up_run(tmp_path / "current", as_posted, system="darwin", disks=["Internal", "$5 USB$"])
    text = typeset()
    assert (f"needs an extra seek {FALSE}" in text) is not as_posted
    assert "measurements on macOS" in text and "Linux" not in text
    checks = json.loads((tmp_path / "paper/analysis/compression/export.json").read_text())["checks"]
    directions = ("central.signs", "best.costs-time")
    assert {checks[f"compression.{key}"] for key in directions} == {"true" if as_posted else "false"}
    shown = [line for line in capsys.readouterr().out.splitlines() if "needs one more look-up" in line]
    assert ("This sentence is not true" in shown[0]) is not as_posted


@pytest.mark.pipeline
def test_an_ordinary_user_is_told_whose_timings_these_are(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", True, ["rates"])
    made_up_run(tmp_path / "kept/control", True, ["reads", "copies"], repetitions=2)
    text = typeset(runs=["current", "control"])
    assert "in kept run control, compression saves space" in capsys.readouterr().out
    assert "needs an extra seek [not shown by this data]" in text


@pytest.mark.pipeline
def test_no_run_at_all(typeset, capsys):
    text = typeset()
    assert "[not measured]" in text
    assert FALSE not in text
    assert "None of the chosen runs has measured this study" in capsys.readouterr().out
