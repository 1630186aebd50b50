"""The notebook and the section that it feeds, under the reference run and under other results."""

import json
import re
import shutil

import pytest

from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from support.image_runs import AS_POSTED, REVERSED, host_only, made_up_run, run_on_disks
from support.runs import write_run
from support.sections import typesetter

pytestmark = pytest.mark.pipeline

FALSE = " [not true of this data]"


@pytest.fixture
def typeset(tmp_path, monkeypatch):
    return typesetter("images", tmp_path, monkeypatch)


def marked(shown, words):
    """Whether the notebook marks the sentence with these words, which it must have shown."""
    return "This sentence is not true" in next(line for line in shown.splitlines() if words in line)


def test_the_readers_run_joins_the_figures_and_leaves_the_text_alone(typeset, tmp_path, capsys):
    for name in ("linux-images", "linux-paced"):
        shutil.copytree(ROOT / "data/runs" / name, tmp_path / "kept" / name)
    run_on_disks(tmp_path / "current", {"Inside": REVERSED, "50% & $5_{x}$": AS_POSTED})
    text = typeset(article="reference", location="50% & $5_{x}$")
    assert "nowhere near his lead." in text and not re.search(r"\[not (true|shown|measured)", text)
    shown = capsys.readouterr().out
    assert "it writes at 0.634× [0.514," in shown
    assert "Of your run it shows apfs images on 50% & $5" in shown
    floats = json.loads((tmp_path / "paper/analysis/images/export.json").read_text())["floats"]
    assert list(floats.values()) == [["linux-images", "current"]] * 4 + [["linux-paced"]] * 2


def test_bands_that_did_give_a_lead_would_mark_the_paper(typeset, tmp_path):
    kept = load_run(ROOT / "data/runs/linux-paced", "kept")
    rows = kept.table("images_banding")
    rows.loc[rows.format == "bands", "seconds"] /= 5
    write_run(tmp_path / "current", kept.info, {"images_banding": rows.to_dict("records")})
    text = typeset()
    for words in (
        "did not by itself make it fast",
        "nowhere near his lead",
        "did not make the image faster.",
    ):
        assert words + FALSE in text


def test_results_like_the_posts_mark_the_sentences_that_they_reverse(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", AS_POSTED)
    typeset()
    shown = capsys.readouterr().out
    for words in (
        "The banded image is slower than the flat one",
        "whether it is the one to avoid",
        "the one that the post calls little",
        "whether write speed is a good guide",
        "That leaves the post's guess open",
        "No band size clearly beats",
    ):
        assert marked(shown, words), words
    assert not marked(shown, "compacting adds little")
    assert not marked(shown, "format in your run is UDSB")
    assert "sparse-band-size=32768" in shown


def test_reversed_results(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", REVERSED)
    typeset()
    shown = capsys.readouterr().out
    assert marked(shown, "compacting adds little")
    assert not marked(shown, "The banded image is slower than the flat one")
    assert "format in your run is UDSP" in shown


def test_an_ordinary_linux_user_is_told_whose_results_these_are(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", REVERSED, "linux", change=host_only)
    made_up_run(tmp_path / "kept/linux-images", AS_POSTED, "linux")
    typeset()
    assert "format in kept run linux-images is" in capsys.readouterr().out


def test_freebsd_has_no_banded_image_to_quote(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", AS_POSTED, "freebsd")
    assert "The bundle writes at [not measured]" in typeset()
    assert "it writes at (not measured) its speed" in capsys.readouterr().out


def test_no_run_at_all(typeset, capsys):
    assert "nowhere near his lead [not shown by this data]" in typeset()
    assert "there is nothing to draw" in capsys.readouterr().out
