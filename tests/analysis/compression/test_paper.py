"""The notebook and the section that it feeds, under real, opposite and missing results."""

import json

import pytest

from fslab.analysis.article import quoted_keys
from fslab.errors import UserError
from fslab.runtime.paths import ROOT
from support.compression_runs import made_up_run
from support.sections import run_notebook, typesetter

pytestmark = pytest.mark.pipeline

FALSE = "[not true of this data]"


@pytest.fixture
def typeset(tmp_path, monkeypatch):
    return typesetter("compression", tmp_path, monkeypatch)


def test_the_reference_runs_carry_the_text_and_the_readers_run_joins_the_figures(tmp_path):
    paths = {"current_run": ROOT / "tests/runs/format-1", "output": tmp_path}
    study = run_notebook("compression", paths)["study"]
    floats = json.loads((tmp_path / "analysis/compression/export.json").read_text())["floats"]
    assert set(floats["compression.speedup"]) == {"linux-compression", "current"}
    drawn = {key.removeprefix("compression.") for key in floats}
    assert set(quoted_keys("compression")) <= {*study.values, *study.checks, *drawn}
    assert [key for key, value in study.values.items() if value.missing] == []
    assert [key for key, holds in study.checks.items() if not holds] == []
    assert study.values["traced.layouts"].quantity == 7
    posted = [str(study.values[f"post.{key}"]) for key in ("saving", "speedup", "bound")]
    assert posted == ["27.7%", "6.4×", "1.38×"]
    # A seek of 12 ms and half a turn at 5,400 rpm for each further piece make up the post's 0.97 s.
    assert study.values["post.fragments.fewest"].quantity == 1 + round(0.97 / (0.012 + 0.5 / 90))


@pytest.mark.parametrize("as_posted", [True, False])
def test_a_sentence_is_marked_when_the_data_reverses_it(typeset, tmp_path, capsys, as_posted):
    made_up_run(tmp_path / "current", as_posted, system="darwin", disks=["Internal", "$5 USB$"])
    text = typeset()
    assert (f"needs an extra seek {FALSE}" in text) is not as_posted
    assert (f"files that we traced gain {FALSE}" in text) is not as_posted
    assert "Apple’s drivers wrote these volumes" in text and "Linux" not in text
    shown = capsys.readouterr().out
    assert f"{'1' if as_posted else '−1'} (compression.hfsplus.text.seeks)" in shown
    assert f"? {'yes' if as_posted else 'no'} (compression.hfsplus.explanation)" in shown


def test_an_ordinary_user_is_told_whose_timings_these_are(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", True, ["rates"])
    made_up_run(tmp_path / "kept/control", True, ["reads", "copies"], repetitions=2)
    text = typeset(runs=["current", "control"])
    assert "The larger files in kept run control" in capsys.readouterr().out
    assert "needs an extra seek [not shown by this data]" in text


def test_a_disk_too_small_for_the_traces_stops_the_notebook_before_it_shows_anything(capsys):
    with pytest.raises(UserError, match="Give a capacity of"):
        run_notebook("compression", {"current_run": "", "disk_changes": {"capacity": 250}})
    assert not capsys.readouterr().out


def test_no_run_at_all(typeset, capsys):
    text = typeset()
    assert "[not measured]" in text
    assert FALSE not in text
    assert "No chosen run has measured this study" in capsys.readouterr().out
