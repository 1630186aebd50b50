"""Builds of the paper in a reader's folder, with runs and notebooks of the reader's own."""

import json
import os
import re

import pytest

from fslab.runtime.paths import ROOT
from support.environment import linux_only
from support.pipeline import fslab, pdf_text, typesetting_faults

pytestmark = pytest.mark.pipeline

MAIL = ("run", "--config", "measure=false", "studies=mail")


def copy_notebook(source, folder, old, new):
    (folder / "notebooks").mkdir(exist_ok=True)
    assert old in source.read_text()
    (folder / "notebooks" / source.name).write_text(source.read_text().replace(old, new))


def test_kept_runs_and_a_copied_notebook_reach_the_pdf(tmp_path, mail_run):
    labelled = {"scale": "default", "studies": ["mail"], "seed": 1, "labels": ["50% $SSD_1"], "overrides": {}}
    mail_run(tmp_path / "data/runs/before", config=labelled)
    mail_run(tmp_path / "data/runs/after", config=labelled)
    copy_notebook(ROOT / "notebooks/mail.ipynb", tmp_path, "tolerance = 0.05", "tolerance = 1 / 4")
    for command in (MAIL, ("report", "before")):
        assert "Do: Keep lz4" in " ".join(fslab(tmp_path, *command).split())
    text = pdf_text(tmp_path)
    said = ["Your run starts on page", "Kept run before", "Kept run after", "Mail on ZFS, on 50% $SSD_1"]
    said += ["Keep lz4", "shared measures changed", "not rebuilt in this copy"]
    assert [phrase for phrase in said if phrase not in text] == []
    assert not typesetting_faults(tmp_path)


def test_a_wrong_parameter_stops_the_build_with_one_message(tmp_path):
    copy_notebook(ROOT / "notebooks/mail.ipynb", tmp_path, "tolerance = 0.05", "tolerance = 5")
    output = fslab(tmp_path, *MAIL, status=1)
    assert output.count("mail.ipynb: The parameter tolerance cannot be 5.\nGive a number from 0 to 1.") == 1


def test_a_misspelt_column_stops_the_build(tmp_path):
    copy_notebook(
        ROOT / "notebooks/mail.ipynb", tmp_path, "data.main_pool(run)", "data.main_pool(run)[['spaec']]"
    )
    output = fslab(tmp_path, *MAIL, status=1)
    assert "KeyError" in output and "spaec" in output
    assert not (tmp_path / "results/paper.pdf").exists()


@linux_only
def test_the_reference_runs_can_be_measured_again(tmp_path, scratch_parent):
    small = ["scale=smoke", "study.mail.sized.in_guest=[]", "study.mail.timed.copied=[lzjb,gzip-5]"]
    small += ["study.mail.predicted.post_size=false", f"scratch={scratch_parent}"]
    before = (ROOT / "data/runs/linux-mail/run.json").read_bytes()
    output = fslab(tmp_path, "remeasure", "--only", "linux-mail", *small)
    again = tmp_path / "results/reference"
    assert json.loads((again / "runs/linux-mail/run.json").read_text())["config"]["scale"] == "smoke"
    assert (ROOT / "data/runs/linux-mail/run.json").read_bytes() == before
    assert "linux-images was not measured again" in output
    text = pdf_text(again)
    if os.geteuid() == 0:
        assert "linux-mail lacks mail_post_size." in output
        assert "A pool of our own needs root" not in output
    else:  # No pool can be made, so another reference run supplies the sizes.
        assert re.search(r"linux-mail lacks [\w, ]*mail_sizes", output)
        assert "A pool of our own needs root" in output
        assert "[not shown by this data]" not in text
