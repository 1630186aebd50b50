"""The scratch disk fills under a pool of ours, on real zfs-fuse."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from fslab import config
from fslab.errors import FslabError
from fslab.hosts.site import Site
from fslab.volumes.zfs import ZfsPool, full_disk
from fslab.volumes.zfs.pool import destroy_pool
from support.environment import require
from support.pipeline import leftovers
from support.waiting import alive, until

pytestmark = pytest.mark.root


@pytest.fixture
def disk(scratch_parent):
    require("zfs-fuse")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "small", scratch_parent], check=True)
    yield scratch_parent
    subprocess.run(["umount", scratch_parent], check=True)


@pytest.fixture
def site(disk, monkeypatch):
    monkeypatch.setattr(full_disk, "CHECK_SECONDS", 0.3)
    with Site(config.load({"scratch": [str(disk)]})) as site, site.open(["fs-mail"]):
        yield site


def fill(disk):
    with open(disk / "filler", "wb", buffering=0) as filler, suppress(OSError):
        while filler.write(bytes(1 << 20)):
            pass


def write_mail(volume):
    """It would block for as long as the pool is suspended."""
    volume.run("fs-mail", "synth", f"{volume.path}/mail", messages=100, timeout=60)
    volume.host.run(volume.flush_command(), timeout=60)
    volume.flush()


def suspend(volume, disk):
    """Leave the pool suspended, with a command blocked on it."""
    fill(disk)
    script = 'head -c 1000000 /dev/urandom >"$1/file"; shift; exec "$@"'
    blocked = volume.host.start(["sh", "-c", script, "sh", volume.path, *volume.flush_command()])
    watch = full_disk.DiskWatch(volume.host.outer, volume.home, volume.pool)
    assert until(watch._has_failed, 30)
    return blocked, watch


def assert_gone(site, disk):
    assert not list(Path(site.scratch.work).iterdir())
    assert until(lambda: not [line for line in leftovers(disk) if b"zfs-pool" in line])


def test_the_step_fails_and_cleans_up(site, disk):
    with pytest.raises(FslabError, match="is full"), ZfsPool(site, "pool", 0) as volume:
        fill(disk)
        write_mail(volume)
    assert_gone(site, disk)
    with pytest.raises(FslabError, match="is full"), ZfsPool(site, "next", 0):
        pass


def test_a_disk_that_was_full_for_a_moment(site, disk):
    with pytest.raises(FslabError, match="could not write"), ZfsPool(site, "pool", 0) as volume:
        blocked, _ = suspend(volume, disk)
        (disk / "filler").unlink()
        write_mail(volume)
    blocked.stop()
    assert_gone(site, disk)


def test_the_reserve_lets_a_suspended_pool_be_destroyed(site, disk):
    """This is the way of the kernel's ZFS, which has no daemon to kill."""
    with full_disk.reserved_space(site.scratch) as reserve, ZfsPool(site, "pool", 0) as volume:
        blocked, watch = suspend(volume, disk)
        watch.resume(reserve)
        assert blocked.wait(60).ok
        blocked.stop()
        destroy_pool(volume.zfs, volume.pool, f"{volume.home}/root")
        assert volume.pool not in volume.zfs.pools()


def test_a_pool_that_cannot_resume_names_the_cure(site, disk, monkeypatch):
    monkeypatch.setattr(full_disk, "RESUME_SECONDS", 0.5)
    monkeypatch.setattr(full_disk, "ANSWER_SECONDS", 2)
    with ZfsPool(site, "pool", 0) as volume:
        blocked, watch = suspend(volume, disk)
        with pytest.raises(FslabError, match="then run `fslab clean`"):
            watch.resume("")
    blocked.stop()


def test_the_daemon_of_a_suspended_pool_dies_with_its_lifeline(site, disk):
    """As after a killed run. Asked to stop, it would wait for the pool."""
    with ZfsPool(site, "pool", 0) as volume:
        blocked, _ = suspend(volume, disk)
        daemon = volume._daemon.pid
        os.killpg(os.getpgid(int(daemon)), signal.SIGTERM)
        assert until(lambda: not alive(daemon), 30)
    blocked.stop()


@pytest.mark.parametrize(
    ("status", "failed"),
    [
        (
            " state: ONLINE\n\tp  ONLINE  0  0  0\n\t  /a 1/0  ONLINE  0  0  0",
            False,
        ),
        (" state: SUSPENDED\nstatus: One or more devices are faulted in response to IO failures.", True),
        (" state: ONLINE\n\tp  ONLINE  0 14.5K  0", True),
    ],
)
def test_reading_a_pools_status(status, failed):
    assert bool(full_disk.FAILED_STATUS.search(status)) == failed
