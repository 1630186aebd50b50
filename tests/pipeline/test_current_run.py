"""What becomes of results/run: in a rebuild, after an interruption, and when its disk is full."""

import fcntl
import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from support.pipeline import fslab, pdf_text, share_programs, start
from support.waiting import until

pytestmark = pytest.mark.pipeline

# One short unit, which needs no root.
MAIL = {
    "corpus": "synthetic",
    "synthetic_messages": 100,
    "sized": {"compressions": []},
    "timed": {"copied": [], "served": []},
    "predicted": {"compressions": ["lzjb"], "repetitions": 1},
}
REBUILD = ("run", "--config", "measure=false", "studies=mail")


@pytest.fixture
def measure(tmp_path, scratch_parent):
    """The arguments that measure."""
    settings = {
        "scale": "smoke",
        "studies": ["mail"],
        "scratch": str(scratch_parent),
        "study": {"mail": MAIL},
    }
    (tmp_path / "tiny.json").write_text(json.dumps(settings))
    return ("run", "measure", "--configfile", tmp_path / "tiny.json")


@contextmanager
def held_up(folder, *arguments):
    """A run whose job has started, and waits for the target until this block ends."""
    lock = os.open(os.environ["FSLAB_LOCK"], os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    process = start(folder, *arguments)
    try:
        assert until(lambda: list(folder.glob("results/units/*/*/checkpoint.jsonl")) or process.poll())
        yield process
    finally:
        os.close(lock)


def test_a_rebuild_that_measures_nothing_has_your_run(tmp_path, measure):
    share_programs(tmp_path)
    fslab(tmp_path, *measure)
    measured = (tmp_path / "results/run/run.json").read_bytes()
    output = fslab(tmp_path, *REBUILD)
    assert "Measuring" not in output
    assert '"Your run"' in output
    assert "Your run starts on page" in pdf_text(tmp_path)
    assert (tmp_path / "results/run/run.json").read_bytes() == measured
    assert "rule analyse" in fslab(tmp_path, *REBUILD, "article=current", "--dry-run")


def test_the_article_is_about_the_current_run_only_if_there_is_one(tmp_path):
    assert "results/run has none" in fslab(tmp_path, *REBUILD, "article=current", status=2)


def test_a_notebook_that_exports_nothing_stops_the_build(tmp_path):
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    empty = {"cells": [], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/mail.ipynb").write_text(json.dumps(empty))
    assert fslab(tmp_path, *REBUILD, status=1).count("notebooks/mail.ipynb does not export") == 1


def test_the_run_before_an_interrupted_one_is_not_kept_in_its_place(tmp_path, measure):
    share_programs(tmp_path)
    fslab(tmp_path, *measure)
    fslab(tmp_path, "keep", "before")
    with held_up(tmp_path, *measure, "--config", "seed=2") as process:
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=120)
    assert "The last run did not finish" in fslab(tmp_path, "keep", "after", status=2)

    fslab(tmp_path, *measure)  # This finishes, but only by going back to the first run's units.
    assert "already kept as before" in fslab(tmp_path, "keep", "after", status=2)

    fslab(tmp_path, *measure, "--config", "seed=2")
    fslab(tmp_path, "keep", "after")
    assert json.loads((tmp_path / "data/runs/after/run.json").read_text())["config"]["seed"] == 2


@pytest.fixture
def small_folder(tmp_path):
    """A working folder on a disk of its own."""
    image, folder = tmp_path / "disk.img", tmp_path / "disk"
    folder.mkdir()
    subprocess.run(["mkfs.ext4", "-q", "-m0", image, "64m"], check=True, capture_output=True)
    subprocess.run(["mount", "-o", "loop", image, folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.root
def test_a_full_disk_under_the_results_is_named(small_folder, measure):
    share_programs(small_folder)
    with held_up(small_folder, *measure) as process:
        for size in ("1M", "1k"):
            subprocess.run(["dd", "if=/dev/zero", f"of={small_folder / size}", f"bs={size}"], check=False)
    output = process.communicate(timeout=120)[0]
    named = f"fslab: The disk that holds {small_folder}/results is full."
    assert named in output
    assert (process.returncode, "Traceback" in output) == (1, False), output
    assert named in fslab(small_folder, *measure, status=2)

    (small_folder / "1M").unlink()
    fslab(small_folder, *measure)
