"""Untimed jobs share a target, a timed one has it alone, and only what a dead job left is undone."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from fslab import config
from fslab.commands.clean import clean
from fslab.hosts.site import Site
from fslab.volumes.loop import is_mounted
from support.pipeline import leftovers
from support.waiting import until

MOUNT_AND_WAIT = """
import sys
from fslab import config
from fslab.hosts.site import Site
from fslab.volumes.loop import LoopImage
with Site(config.load({"scratch": [sys.argv[1]]})) as site, site.open(alone=sys.argv[2] == "alone"):
    with LoopImage(site, "image", 16 << 20) as volume:
        print(volume.path, flush=True)
        input()
"""


def settings(parent):
    return config.load({"scratch": [str(parent)]})


@contextmanager
def job(parent, *, alone=False):
    with Site(settings(parent)) as site, site.open(alone=alone):
        yield site


@contextmanager
def killed_afterwards(parent, how):
    """Another process's job, and the path of the volume that it has mounted."""
    argv = [sys.executable, "-c", MOUNT_AND_WAIT, parent, how]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().rstrip("\n")
        finally:
            process.kill()
    assert until(lambda: not any(b"fs-sys" in line for line in leftovers(parent)))


def test_each_untimed_job_has_its_own_work_folder_and_journal(scratch_parent):
    with job(scratch_parent) as first:
        ours = Path(first.scratch.work, "ours")
        ours.touch()
        with job(scratch_parent) as second:
            assert second.scratch.journal.folder != first.scratch.journal.folder
            theirs = Path(second.scratch.work)
            assert not list(theirs.iterdir())
        assert ours.exists() and not theirs.exists()
    assert not list(Path(first.scratch.jobs).iterdir())


def test_many_jobs_can_begin_at_once_in_a_new_scratch(scratch_parent):
    together, areas = threading.Barrier(6, timeout=120), []

    def work():
        with job(scratch_parent) as site:
            together.wait()
            areas.append(site.scratch.work if Path(site.scratch.work).is_dir() else None)

    threads = [threading.Thread(target=work) for _ in range(6)]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert len(set(filter(None, areas))) == 6


@pytest.mark.parametrize("first_is_timed", [True, False])
def test_timed_and_untimed_jobs_wait_for_each_other(scratch_parent, capsys, first_is_timed):
    entered = threading.Event()

    def second():
        with job(scratch_parent, alone=not first_is_timed):
            entered.set()

    thread = threading.Thread(target=second)
    with job(scratch_parent, alone=first_is_timed):
        thread.start()
        while "Waiting for it" not in capsys.readouterr().err:
            assert not entered.wait(0.05)
    thread.join()
    assert entered.is_set()


@pytest.mark.root
def test_a_jobs_volume_is_undone_by_the_next_job_only_once_it_is_dead(scratch_parent):
    with killed_afterwards(scratch_parent, "shared") as path, job(scratch_parent) as site:
        assert not site.undone and is_mounted(site.host, path)
    with job(scratch_parent) as site:
        assert site.undone == ["linux-mount", "loop"]
    assert not leftovers(scratch_parent) and not Path(path).exists()


@pytest.mark.root
def test_an_untimed_job_undoes_what_a_killed_timed_one_left(scratch_parent):
    with killed_afterwards(scratch_parent, "alone") as path:
        assert Path(path).parents[2].parent == scratch_parent  # as in every earlier release
    with job(scratch_parent) as site:
        assert site.undone == ["linux-mount", "loop"]
    assert not leftovers(scratch_parent) and not Path(path).exists()


@pytest.mark.root
def test_clean_removes_all_that_a_killed_untimed_job_left(scratch_parent):
    with killed_afterwards(scratch_parent, "shared"):
        pass
    clean(settings(scratch_parent))
    assert not leftovers(scratch_parent) and not list(scratch_parent.iterdir())
