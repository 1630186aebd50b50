"""What Snakemake runs side by side, what it runs again, what it says, and how it stops."""

import fcntl
import importlib.metadata
import io
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

from fslab.runtime.paths import ROOT
from support.pipeline import fslab, leftovers, share_programs, stamps, start
from support.waiting import alive, until

pytestmark = [pytest.mark.root, pytest.mark.pipeline]

# Two untimed jobs, one for each pool, and two timed ones.
MAIL = {
    "corpus": "synthetic",
    "synthetic_messages": 100,
    "sized": {"compressions": ["off"], "ashifts": [9, 12]},
    "timed": {"copied": [], "served": ["off"], "repetitions": 1},
    "predicted": {"compressions": ["lzjb"], "repetitions": 1},
}
MEASURE = ["run", "measure", "--configfile", "tiny.json"]


@pytest.fixture
def folder(tmp_path, scratch_parent):
    settings = {
        "scale": "smoke",
        "studies": ["mail"],
        "scratch": str(scratch_parent),
        "study": {"mail": MAIL},
    }
    (tmp_path / "tiny.json").write_text(json.dumps(settings))
    share_programs(tmp_path)
    return tmp_path


@contextmanager
def held_up(folder, *arguments):
    """A run whose two untimed jobs have both started, and wait for the target until `release`."""
    lock = os.open(os.environ["FSLAB_LOCK"], os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with start(folder, *MEASURE, *arguments) as process:
        try:
            started = lambda: list(folder.glob("results/units/mail/sizes-*/checkpoint.jsonl"))  # noqa: E731
            assert until(lambda: len(started()) == 2 or process.poll() is not None)
            assert process.poll() is None, process.stdout.read()
            jobs = psutil.Process(process.pid).children()
            yield SimpleNamespace(
                process=process, jobs=jobs, release=lambda: fcntl.flock(lock, fcntl.LOCK_UN)
            )
        finally:
            os.close(lock)
            process.kill()


def overlapping(folder):
    """The pairs of units in which jobs measured at the same time."""
    records = [json.loads(path.read_text()) for path in folder.glob("results/units/*/*/unit.json")]
    return {
        (a["name"], b["name"])
        for a, b in itertools.combinations(records, 2)
        if a["spans"][0][0] < b["spans"][-1][1] and b["spans"][0][0] < a["spans"][-1][1]
    }


def test_untimed_jobs_start_together_and_only_what_is_not_whole_runs_again(folder, scratch_parent):
    with held_up(folder, "--cores", "16", "--max-threads", "1", "--verbose") as run:
        assert len(run.jobs) == 2
        run.release()
        output = run.process.communicate()[0]
    assert run.process.returncode == 0, output
    assert overlapping(folder) <= {("sizes", "sizes")}
    limits = dict(re.findall(r"(\w+)=\D*(\d+)", re.search("Provided resources: .*", output)[0]))
    assert 0 < int(limits["mem_mb"]) * 1e6 < psutil.virtual_memory().total
    assert int(limits["disk_mb"]) * 1e6 == pytest.approx(shutil.disk_usage(scratch_parent).free, rel=0.2)
    info = json.loads((folder / "results/run/run.json").read_text())
    assert [unit["name"] for unit in info["units"]] == ["predicted", "sizes", "times"]
    assert "delivery 0" in next(folder.glob("logs/units/mail/times-*.log")).read_text()

    table = folder / "results/run/mail_sizes.csv"
    whole, before = table.read_bytes(), stamps(folder)
    os.truncate(table, 100)
    assert "will be assembled again" in fslab(folder, *MEASURE)
    assert table.read_bytes() == whole
    assert all(stamps(folder)[path] == stamp for path, stamp in before.items() if "/units/" in path)

    first, second = sorted(folder.glob("results/units/mail/sizes-*"))
    (first / "checkpoint.jsonl").touch()  # as after a failure
    os.truncate(second / "rows.json", 100)
    before = stamps(folder)
    planned = fslab(folder, *MEASURE, "--dry-run")
    assert set(re.findall(r"key=(\S+)", planned)) == {first.name, second.name}
    assert stamps(folder) == before
    output = fslab(folder, *MEASURE, "--resources", "mem_mb=600")
    assert "Measuring: 2 of 4 jobs are left" in output
    assert not overlapping(folder)
    # ZFS's metadata holds times and salts, so used_bytes differs by a few sectors between runs.
    old, new = (pd.read_csv(file).drop(columns="used_bytes") for file in (io.BytesIO(whole), table))
    pd.testing.assert_frame_equal(new, old)
    assert not re.search("Select jobs|rule unit|jobid", output)
    assert "key=" not in fslab(folder, *MEASURE, "--dry-run")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_run_alone_stops_its_jobs(folder, scratch_parent, number):
    with held_up(folder) as run:
        run.process.send_signal(number)
        output = run.process.communicate(timeout=120)[0]
        assert until(lambda: not any(alive(job.pid) for job in run.jobs) and not leftovers(scratch_parent))
    assert "Traceback" not in output
    assert not list(folder.glob("results/units/*/*/unit.json"))
    if number != signal.SIGKILL:
        assert (run.process.returncode, output.count("fslab: "), output.count("interrupted")) == (130, 1, 1)


def test_a_job_that_is_killed_is_spoken_for(folder):
    with held_up(folder) as run:
        for job in run.jobs:
            job.kill()
        output = run.process.communicate(timeout=120)[0]
    assert run.process.returncode == 1
    assert output.count("fslab: ") == output.count("A job ended without a message") == 1


def test_a_jobs_error_is_one_message_and_is_in_its_log(tmp_path, monkeypatch):
    monkeypatch.setenv("FSLAB_CFLAGS", "--no-such-flag")
    output = fslab(tmp_path, "run", "build/bin/fs-sys", status=1)
    assert output.count("fslab: ") == 1
    assert "no-such-flag" in output.splitlines()[-1]
    assert "no-such-flag" in (tmp_path / "logs/build/fs-sys.log").read_text()


@pytest.mark.parametrize("file", ["pyproject.toml", "environment.yml"])
def test_only_the_snakemake_that_these_tests_run_with_is_allowed(file):
    allowed = re.findall(r"snakemake([<>=][^\s\"]+)", (ROOT / file).read_text())
    assert allowed == [f"=={importlib.metadata.version('snakemake')}"]


def test_snakemakes_own_errors_are_shown(tmp_path):
    assert "No rule to produce papr" in fslab(tmp_path, "run", "papr", status=1)


def test_a_checkout_with_braces_in_its_path_is_refused(tmp_path):
    checkout = tmp_path / "my {copy}"
    checkout.mkdir()
    wanted = ("Snakefile", "config", "profiles", "workflow")
    subprocess.run(["cp", "-R", *(ROOT / name for name in wanted), checkout], check=True)
    output = fslab(tmp_path, "run", status=2, env=os.environ | {"PYTHONPATH": str(checkout / "workflow")})
    assert f"{checkout} has a brace" in output


def test_kept_runs_with_braces_in_their_path_are_refused(tmp_path):
    (tmp_path / "{mine}/data/runs/before").mkdir(parents=True)
    assert "data/runs/before has a brace" in fslab(tmp_path / "{mine}", "run", status=2)
