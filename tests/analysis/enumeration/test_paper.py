"""The notebook and the text that it feeds: for the reference runs, and under opposite or missing results."""

import json
import shutil

import pytest

from fslab.runtime.paths import ROOT
from support import enumeration_runs as made
from support.enumeration_runs import flat, steep
from support.sections import typesetter

pytestmark = pytest.mark.pipeline

FALSE = " [not true of this data]"


@pytest.fixture
def typeset(tmp_path, monkeypatch):
    return typesetter("enumeration", tmp_path, monkeypatch)


def exported(tmp_path):
    return json.loads((tmp_path / "paper/analysis/enumeration/export.json").read_text())


def test_a_default_run_joins_the_figures_and_leaves_the_text_alone(typeset, tmp_path, capsys):
    rows = made.traced(steep, flat)
    large = [
        row | {"files": 10**6}
        for row in rows
        if (row["experiment"], row["state"]) == ("ageing", "aged") and row["variant"] != "snapshot"
    ]
    made.write(tmp_path / "kept/linux-enumeration", 10**6, traces=large)
    walks = made.timed({"btrfs": steep, "ext4": flat}, "unknown", "analogue")
    made.write(tmp_path / "kept/linux-all", traces=rows, walks=walks, writes=walks)
    small = [row | {"files": 4 * row["files"]} for row in made.traced(flat, steep)]
    made.write(tmp_path / "current", 4000, traces=small, walks=walks, writes=walks, replays=made.replayed())

    text = typeset(article="reference")
    assert "drivers write 1,000,000 files" in text and "4,000 files" not in text
    assert "as many jumps (Figure" in text
    floats = exported(tmp_path)["floats"]
    assert floats["enumeration.ageing"] == ["linux-enumeration", "current"]
    # The million-file run has no sweeps, so those come from the next reference run.
    assert set(floats["enumeration.sweeps"]) == {"linux-all", "current"}
    assert all("current" in floats[f"enumeration.{key}"] for key in ("map", "fresh", "timed"))
    shown = capsys.readouterr().out
    assert "Big disk (medium: hard-disk)" in shown
    assert "Files in the tree 1,000,000" in shown and "the slower on every variant? yes" in shown

    text = typeset(article="current")
    assert "drivers write 4,000 files" in text


def test_a_mac_whose_results_are_like_the_posts(typeset, tmp_path, capsys):
    walks, writes = made.timed({"apfs": steep, "hfs": flat}), made.timed({"apfs": flat, "hfs": flat})
    traces = made.traced(steep, flat, 1.4, "native")
    made.write(tmp_path / "current", system="darwin", traces=traces, walks=walks, writes=writes)
    text = typeset()
    assert "Apple’s drivers write 1,000 files" in text and "Linux’s drivers" not in text
    assert "the slower on every variant, by" in text
    assert "Processor time for each request of a cold walk" in capsys.readouterr().out
    assert "and then slowly" + FALSE in text and "is behind from the start" + FALSE not in text


def test_reversed_results_mark_the_sentences_that_they_reverse(typeset, tmp_path, capsys):
    made.write(tmp_path / "current", traces=made.traced(flat, steep))
    text = typeset()
    for ours in ("for the head and the platter.", "as many jumps", "the slower on every variant"):
        assert ours + FALSE in text
    shown = capsys.readouterr().out
    assert "the slower on every variant? no" in shown and "make more jumps? no" in shown
    assert "not true" not in shown and "not measured" not in shown


def test_freebsd_whose_walks_were_all_warm(typeset, tmp_path, capsys):
    warm = made.timed({"zfs": flat, "ufs": flat}, evidence="analogue", cold=False)
    made.write(tmp_path / "current", system="freebsd", walks=warm, writes=warm)
    text = typeset()
    shown = capsys.readouterr().out
    assert "could not prove it 84" in shown and "create the tree on ZFS, over that on UFS 1" in shown
    assert "takes [not measured] as long: most" in text


def test_a_lone_volume_reaches_the_figure_and_the_report(typeset, tmp_path):
    rows = made.own(made.timed({"apfs": steep}))
    made.write(tmp_path / "current", walks=rows, writes=rows)
    typeset()
    record = exported(tmp_path)
    assert record["floats"] == {"enumeration.timed": ["current"]}
    assert "volume 1 (APFS)" in json.dumps(record["reports"]["current"]["sections"][0]["tables"])


def test_the_model_is_shown_beside_real_drives(typeset, tmp_path):
    shutil.copytree(ROOT / "data/runs/drive-validation", tmp_path / "kept/drive-validation")
    text = typeset()
    assert "within a tenth on each of them." in text and "sequential read 6,962" in text
    assert set(exported(tmp_path)["floats"]) == {"enumeration.validation", "enumeration.errors"}


def test_no_run_at_all(typeset, capsys):
    assert "takes [not measured] as long: most" in typeset()
    assert "No chosen run has measured this study" in capsys.readouterr().out
