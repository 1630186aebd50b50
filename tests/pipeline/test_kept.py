"""The committed paper and the README say what the kept runs say, and an installed wheel builds the same."""

import os
import re
import subprocess
import sys
import unicodedata
from collections import Counter
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest
from matplotlib.image import imread
from nbclient import NotebookClient

from fslab.analysis.runs import load_runs
from fslab.runtime.paths import ROOT
from support.environment import require
from support.pipeline import fslab, pdf_text, typesetting_faults

pytestmark = pytest.mark.xdist_group("kept")

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def contents(folder):
    return {
        path: path.stat().st_mtime_ns
        for path in folder.rglob("*")
        if "__pycache__" not in path.parts and path.is_file()
    }


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The paper, built outside the checkout by a wheel that pip has installed."""
    require("latexmk", "pdftotext")
    base = tmp_path_factory.mktemp("wheel")
    python = [sys.executable, "-m"]
    subprocess.run([*python, "build", "--wheel", "--no-isolation", "-o", base, ROOT], check=True)
    pip = ["pip", "install", "--no-deps", "--no-index", "--target", base / "site", *base.glob("*.whl")]
    subprocess.run([*python, *pip], check=True)
    before = contents(base / "site")
    (base / "work").mkdir()
    env = os.environ | {"PYTHONPATH": str(base / "site"), "FSLAB_CACHE": str(base / "cache")}
    fslab(base / "work", "run", "--config", "measure=false", env=env)
    return SimpleNamespace(folder=base / "work", site=base / "site", env=env, before=before)


def test_the_committed_paper_is_the_one_that_the_kept_runs_give(installed):
    ours, committed = (
        pd.read_csv(folder / "claims.csv") for folder in (installed.folder / "results", ROOT / "paper")
    )
    pd.testing.assert_frame_equal(ours.drop(columns="note"), committed.drop(columns="note"), rtol=0.02)
    assert not typesetting_faults(installed.folder)
    assert (
        10
        <= int(
            re.search(r"\((\d+) pages", (installed.folder / "build/paper/main.log").read_text("latin-1"))[1]
        )
        <= 12
    )


def test_the_committed_pdf_is_not_stale(installed, tmp_path):
    def read(tool, pdf, *arguments):
        return subprocess.check_output([tool, pdf, *arguments], text=True)

    pdfs = (installed.folder / "results/paper.pdf", ROOT / "paper/paper.pdf")
    texts = [read("pdftotext", pdf, "-") for pdf in pdfs]
    cure = "Build it again, as docs/run-format.md says under 'Contributing a run'."
    # Another TeX may break the lines elsewhere, so it is held only to the same letters and digits.
    ours, committed = (Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text))) for text in texts)
    assert ours == committed, cure
    if len({re.search("Producer:.*", read("pdfinfo", pdf))[0] for pdf in pdfs}) == 1:
        assert texts[0] == texts[1], cure
        for index, pdf in enumerate(pdfs):
            read("pdftoppm", pdf, "-r", "50", "-gray", "-png", tmp_path / str(index))
        for page in tmp_path.glob("0-*.png"):
            assert abs(imread(page) - imread(page.with_name("1" + page.name[1:]))).max() < 0.2, cure


def test_the_reference_runs_bear_out_every_sentence(installed):
    assert not re.findall(r"\[no(?:t true|t shown|t measured| data)", pdf_text(installed.folder))
    assert "Your run starts" not in pdf_text(installed.folder)


def test_another_build_gives_the_same_bytes_among_foreign_settings_and_with_no_home_to_write_to(
    installed, foreign_settings, tmp_path
):
    env = os.environ | foreign_settings | {"HOME": "/dev/null/home", "FSLAB_CACHE": str(tmp_path / "cache")}
    fslab(tmp_path, "run", "--config", "measure=false", env=env)
    assert (tmp_path / "results/paper.pdf").read_bytes() == (
        installed.folder / "results/paper.pdf"
    ).read_bytes()


def test_the_installed_command_works_and_writes_nothing_into_its_package(installed):
    argv = [installed.site / "bin/fslab", "zfs", ROOT / "docs", "--compression", "lz4,gzip-5"]
    assert (
        "zfs create -o compression="
        in subprocess.run(argv, env=installed.env, capture_output=True, text=True, check=True).stdout
    )
    assert contents(installed.site) == installed.before


@pytest.mark.pipeline
def test_a_paper_with_no_runs_at_all_is_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("FSLAB_KEPT_RUNS", str(tmp_path / "none"))
    fslab(tmp_path, "run", "--config", "measure=false")
    assert not typesetting_faults(tmp_path)
    assert "rests on the published figures alone" in pdf_text(tmp_path)
    assert set(pd.read_csv(tmp_path / "results/claims.csv").evidence.dropna()) <= {"derived"}


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.pipeline
def test_a_notebook_runs_as_it_opens_and_writes_nothing(notebook, tmp_path):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "paper").symlink_to(ROOT / "paper")
    document = nbformat.read(notebook, 4)
    assert not any(cell.get("outputs") for cell in document.cells)
    NotebookClient(document, resources={"metadata": {"path": tmp_path / "notebooks"}}).execute()
    shown = {
        kind for cell in document.cells for each in cell.get("outputs", []) for kind in each.get("data", {})
    }
    assert ("text/html" if notebook.stem == "summary" else "image/png") in shown
    assert sorted(path.name for path in tmp_path.glob("**/")) == sorted([tmp_path.name, "notebooks"])


def test_each_figure_among_the_readmes_findings_is_the_papers():
    require("pdftotext")
    findings = (ROOT / "README.md").read_text().partition("<img")[0]
    figures = re.findall(r"[\d.]+(?: to [\d.]+)?(?:×|%| MB/s)", " ".join(findings.split()))
    first_page = subprocess.check_output(["pdftotext", "-l", "1", ROOT / "paper/paper.pdf", "-"], text=True)
    assert figures and [each for each in figures if each not in " ".join(first_page.split())] == []


def test_the_paper_advises_neither_hfsplus_for_backups_nor_mbox_nor_a_copy_that_drops_snapshots():
    require("pdftotext")
    text = " ".join(subprocess.check_output(["pdftotext", ROOT / "paper/paper.pdf", "-"], text=True).split())
    assert not re.findall(r"Format it as HFS|Move the files to HFS|Pack messages into|can pack its", text)
    assert "no reason to put backups on HFS+" in text


def test_the_kept_runs_are_whole_real_and_small():
    runs = load_runs()
    assert runs
    assert not [
        run.name for run in runs if run.info["stand_in"] or run.info["failed"] or run.scale == "smoke"
    ]
    assert sum(path.stat().st_size for path in (ROOT / "data/runs").rglob("*")) < 15e6
