"""Each study is interrupted in every way, leaves nothing behind, and then finishes."""

import glob
import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from fslab.config import STUDIES
from support.pipeline import fslab, leftovers, share_programs, start
from support.sshd import SUDO_UID
from support.waiting import until

pytestmark = [pytest.mark.root, pytest.mark.pipeline]


# Signs that a volume is in use. Those in the guest and on zfs-fuse need no journal entry.
AREAS = ("*", "*/jobs.noindex/*")
SIGNS = ("journal/*.json", "work.noindex/*/image.img", "work.noindex/*/vdevs/*")
IN_USE = [f"{area}/{sign}" for area in AREAS for sign in SIGNS]


# The least that still takes every study through several volumes.
ONCE = {"repetitions": 1}
TINY = {
    "compression": {
        "sweep": [],
        "kind_sizes": [45000],
        "bystanders": 10,
        "codecs": ["lz4"],
    }
    | ONCE,
    "enumeration": {
        "cycles": 1,
        "traced": {"files": 100, "marks": [], "fresh_copy": False, "checkpoint_every": 1},
        "sweeps": {"repetitions": 0},
        "timed": {"files": 100, "fresh_copy": False} | ONCE,
    },
    "images": {
        "transfer": {"largest": "4MB", "random_files": 0} | ONCE,
        "space": {"largest": "4MB"},
        "streaming": {"size": "2MB", "threads": [2]} | ONCE,
        "bands": {"size": "2MB", "band_sizes": ["2MiB"], "capacities": ["300MB"]} | ONCE,
    },
    "mail": {
        "corpus": "synthetic",
        "synthetic_messages": 200,
        "sized": {"compressions": ["off", "gzip-5"], "ashifts": [12]},
        "timed": {"copied": ["lzjb"], "served": ["gzip-5"]} | ONCE,
        "predicted": {"compressions": ["lzjb"]} | ONCE,
    },
}
MEASURE = ["run", "measure", "--configfile", "tiny.json", "--config", "scale=smoke"]


@pytest.fixture(autouse=True)
def working_folder(tmp_path):
    (tmp_path / "tiny.json").write_text(json.dumps({"study": TINY}))
    share_programs(tmp_path)


@pytest.fixture
def small_disk(scratch_parent):
    """A scratch location on a volume of its own, which a test can fill, with a user's file beside ours."""
    image, mount = scratch_parent / "disk.img", scratch_parent / "disk"
    mount.mkdir()
    subprocess.run(["mkfs.ext4", "-q", "-m0", image, "2g"], check=True, capture_output=True)
    subprocess.run(["mount", "-o", "loop", image, mount], check=True)
    try:
        location = mount / f"location {os.urandom(4).hex()}"
        location.mkdir()
        (location / "thesis.txt").write_text("my life's work")
        yield location
        assert (location / "thesis.txt").read_text() == "my life's work"
    finally:
        subprocess.run(["umount", "--lazy", mount], check=True)


def in_use(scratch):
    return {path for sign in IN_USE for path in glob.glob(sign, root_dir=scratch)}


@contextmanager
def caught_in_the_act(folder, scratch, arguments):
    """A run that has something mounted or attached right now."""
    before = in_use(scratch)
    with start(folder, *arguments) as process:
        try:
            assert until(lambda: in_use(scratch) - before or process.poll() is not None, 600)
            assert process.poll() is None, process.stdout.read()
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def assert_tidy(scratch):
    assert until(lambda: not leftovers(scratch), 20), leftovers(scratch)
    assert not [entry for area in AREAS for entry in scratch.glob(f"{area}/journal/*.json")]


def fill_until_it_ends(process, scratch):
    with open(scratch / "filler", "wb") as filler:
        while process.poll() is None:
            free = os.statvfs(scratch)
            with suppress(OSError):
                os.posix_fallocate(
                    filler.fileno(), os.fstat(filler.fileno()).st_size, free.f_bavail * free.f_bsize
                )
            time.sleep(0.02)
    (scratch / "filler").unlink()


def finished_run(folder):
    info = json.loads((folder / "results/run/run.json").read_bytes())
    assert info["tables"]
    assert not info["failed"]
    return info


@pytest.mark.parametrize("study", STUDIES)
def test_ctrl_c_a_kill_and_a_full_disk(study, small_disk, tmp_path):
    arguments = [*MEASURE, f"studies={study}", f"scratch={small_disk}"]

    for send, number in ((os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)):
        with caught_in_the_act(tmp_path, small_disk, arguments) as process:
            send(process.pid, number)
            output = process.communicate()[0]
        assert process.returncode == 130
        assert "Traceback" not in output
        assert_tidy(small_disk)

    with caught_in_the_act(tmp_path, small_disk, arguments) as process:
        fill_until_it_ends(process, small_disk)
        output = process.stdout.read()
    assert "failed" in output and "Traceback" not in output
    assert re.search("is full|No space|[Ff]ree some space|out of space", output), output
    fslab(tmp_path, "clean")
    assert_tidy(small_disk)
    assert [path.name for path in small_disk.iterdir()] == ["thesis.txt"]

    for tidying in (["clean"], arguments):
        with caught_in_the_act(tmp_path, small_disk, arguments) as process:
            os.killpg(process.pid, signal.SIGKILL)
        fslab(tmp_path, *tidying)
        assert_tidy(small_disk)
    finished_run(tmp_path)


@pytest.mark.parametrize("study", STUDIES)
def test_a_dropped_connection_as_a_user_with_sudo(study, sshd, scratch_parent, tmp_path, monkeypatch):
    monkeypatch.setenv("FSLAB_CFLAGS", "-O0")
    os.chown(scratch_parent, SUDO_UID, SUDO_UID)
    (scratch_parent / "thesis.txt").write_text("my life's work")
    arguments = [*MEASURE, f"studies={study}", f"scratch={scratch_parent}", "target=as-sudo", "sudo=true"]
    with caught_in_the_act(tmp_path, scratch_parent, arguments) as process:
        sshd.drop_connections()
        assert "Traceback" not in process.communicate()[0]
    fslab(tmp_path, "clean")
    assert_tidy(scratch_parent)
    fslab(tmp_path, *arguments)
    assert_tidy(scratch_parent)
    info = finished_run(tmp_path)
    assert info["config"]["remote"]
    assert {gap["unit"] for gap in info["skipped"]} <= {"traced"}
    assert (scratch_parent / "thesis.txt").read_text() == "my life's work"


def test_an_ordinary_user_with_csh_over_ssh(sshd, tmp_path, monkeypatch):
    monkeypatch.setenv("FSLAB_CFLAGS", "-O0")
    settings = ["scratch=~", "target=as-csh"]
    # Without root, enumeration needs a volume of the user's own.
    fslab(tmp_path, *MEASURE, *settings, "study={enumeration: {volumes: [.]}}")
    info = finished_run(tmp_path)
    assert {table.partition("_")[0] for table in info["tables"]} == set(STUDIES)
    assert all(gap["reason"] for gap in info["skipped"])
    named = subprocess.run(
        ["grep", "-rlE", "fslabc?sh|fslab-home|as-c?sh", tmp_path / "results/run"], check=False
    )
    assert named.returncode == 1


def test_a_run_over_ssh_asks_for_the_password_once(sshd, tmp_path, monkeypatch):
    monkeypatch.setenv("FSLAB_CFLAGS", "-O0")
    settings = ["studies=mail", "scratch=~", "target=by-password"]
    fslab(tmp_path, *MEASURE, *settings, "--cores", "8")
    finished_run(tmp_path)
    assert sshd.passwords_typed == 1
