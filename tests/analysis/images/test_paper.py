"""The notebook and the section that it feeds, under the reference run and under other results."""

import json
import re
import shutil

import pandas as pd
import pytest

from fslab.errors import UserError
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


def result(shown, key):
    """What the notebook showed for a key, up to any interval. None if it showed nothing."""
    found = re.search(rf"(\S+)(?: \[[^]]*\])? \(images\.{re.escape(key)}\)", shown)
    return found and found[1]


def times(shown, key):
    return float(result(shown, key).removesuffix("×"))


def test_the_readers_run_joins_the_figures_and_leaves_the_text_alone(typeset, tmp_path, capsys):
    for name in ("linux-images", "linux-paced"):
        shutil.copytree(ROOT / "data/runs" / name, tmp_path / "kept" / name)
    run_on_disks(tmp_path / "current", {"Inside": REVERSED, "50% & $5_{x}$": AS_POSTED})
    text = typeset(article="reference", location="50% & $5_{x}$")
    assert "nowhere near his lead." in text and not re.search(r"\[not (true|shown|measured)", text)
    shown = capsys.readouterr().out
    assert result(shown, "transfer.write") == "0.634×"
    assert result(shown, "post.repeat-gap") == "15%"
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
        "its bands gave no lead on Linux",
    ):
        assert words + FALSE in text


def test_reads_that_never_proved_cold_are_not_said_to_vary(typeset, tmp_path, capsys):
    kept = load_run(ROOT / "data/runs/linux-paced", "kept")
    rows = kept.table("images_banding").replace({"cache": {"cold": "warm"}})
    write_run(tmp_path / "current", kept.info, {"images_banding": rows.to_dict("records")})
    text = typeset()
    assert "cannot tell (images.banding.reads-open)" in capsys.readouterr().out
    assert "nowhere near his lead." in text


def test_the_bare_volumes_figure_is_not_the_paced_disks(typeset, tmp_path, capsys):
    """Both experiments bear on claim I7, and a default run on Linux has both."""
    folder = shutil.copytree(ROOT / "data/runs/linux-images", tmp_path / "current")
    shutil.copy(ROOT / "data/runs/linux-paced/images_paced.csv", folder)
    info, paced = (
        json.loads((each / "run.json").read_text()) for each in (folder, ROOT / "data/runs/linux-paced")
    )
    info["tables"]["images_paced"] = paced["tables"]["images_paced"]
    (folder / "run.json").write_text(json.dumps(info))
    typeset(runs=["current"])

    rows = pd.read_csv(folder / "images_streaming.csv").query("layout == 'host' and threads == threads.max()")
    alone, streaming = (
        rows.query("source == 'memory'"),
        rows.query("destination == 'same' and cache == 'cold'"),
    )
    said = re.search(r"The bare volume\S* stream\D*([\d.]+)×", capsys.readouterr().out)
    assert float(said[1]) == pytest.approx(alone.seconds.median() / streaming.seconds.median(), rel=0.01)


def test_a_number_that_the_setting_lacks_comes_from_no_other_disk_or_run(typeset, tmp_path, capsys):
    def no_bundle_on_usb(row):
        return None if (row["location"], row["layout"]) == ("USB", "banded") else row

    run_on_disks(tmp_path / "current", {"USB": REVERSED, "Inside": AS_POSTED}, change=no_bundle_on_usb)
    made_up_run(tmp_path / "kept/linux-images", AS_POSTED, "linux")
    typeset()
    shown = capsys.readouterr().out
    assert "The setting behind the numbers your run, apfs images on USB" in shown
    assert not any(result(shown, key) for key in ("transfer.write", "space.churned", "streaming.banded"))


@pytest.mark.parametrize(
    ("world", "write", "reclaimed", "advised"),
    [(AS_POSTED, 4.8, "5.4%", "sparse-band-size=32768"), (REVERSED, 1 / 4.8, "98%", "-type SPARSE ")],
)
def test_the_numbers_and_the_advice_follow_the_data(
    typeset, tmp_path, capsys, world, write, reclaimed, advised
):
    made_up_run(tmp_path / "current", world)
    typeset()
    shown = capsys.readouterr().out
    assert times(shown, "transfer.write") == pytest.approx(write, rel=0.03)
    same, other, _ = world["streams"]["banded"]
    assert times(shown, "streaming.banded") == pytest.approx(same / world["host"][8], rel=0.03)
    assert times(shown, "controls.other") == pytest.approx(other / same, rel=0.03)
    assert result(shown, "space.reclaimed") == reclaimed
    assert advised in shown


def test_an_ordinary_linux_user_is_told_whose_results_these_are(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", REVERSED, "linux", change=host_only)
    made_up_run(tmp_path / "kept/linux-images", AS_POSTED, "linux")
    typeset()
    assert "The setting behind the numbers kept run linux-images" in capsys.readouterr().out


def test_freebsd_has_no_banded_image_to_quote(typeset, tmp_path, capsys):
    made_up_run(tmp_path / "current", AS_POSTED, "freebsd")
    assert "The bundle writes at [not measured]" in typeset()
    assert "lack the write speeds of a banded and a flat image" in capsys.readouterr().out


def test_an_unknown_location_stops_the_notebook_before_it_shows_anything(typeset, capsys):
    with pytest.raises(UserError, match="location cannot be"):
        typeset(location="USB")
    assert not capsys.readouterr().out


def test_no_run_at_all(typeset, capsys):
    assert "nowhere near his lead [not shown by this data]" in typeset()
    assert "No chosen run has measured this study" in capsys.readouterr().out
