"""Our own pools on zfs-fuse."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fslab.errors import CommandError, Unavailable
from fslab.hosts.namespace import NamespaceHost
from fslab.runtime.paths import PACKAGE
from fslab.volumes.loop import LoopImage
from fslab.volumes.zfs import ZfsPool
from fslab.volumes.zfs.pool import destroy_pool
from support.environment import require
from support.waiting import until

pytestmark = pytest.mark.root


@pytest.fixture
def site(make_site):
    require("zfs-fuse")
    return make_site("fs-mail")


def processes_in(namespace):
    def namespace_of(link):
        try:
            return os.readlink(link)
        except OSError:
            return None

    return [link for link in Path("/proc").glob("[0-9]*/ns/mnt") if namespace_of(link) == namespace]


@pytest.mark.parametrize("raidz", [None, (1, 3)])
def test_a_pool_compresses_goes_cold_and_leaves_nothing(site, raidz):
    with ZfsPool(site, "pool", 0, compression="gzip-5", ashift=9, raidz=raidz) as volume:
        mail = f"{volume.path}/mail"
        (written,) = volume.run("fs-mail", "synth", mail, messages=100)
        space = volume.accounting()
        assert written["bytes"] / 4 < space["used_bytes"] < written["bytes"] * 0.7

        def bytes_fetched():
            before = volume.bytes_read()
            assert volume.run("fs-mail", "read", mail)[0]["bytes"] == written["bytes"]
            return volume.bytes_read() - before

        assert bytes_fetched() == 0
        volume.make_cold()
        assert bytes_fetched() > written["bytes"] / space["compressratio"] / 2
        assert volume.pool not in Path("/proc/self/mounts").read_text()
        assert ("raidz1" in volume.zfs.run("zpool", "status").stdout) == bool(raidz)
        namespace = volume.host.run(["readlink", "/proc/self/ns/mnt"]).stdout.strip()
        assert processes_in(namespace)
    assert not processes_in(namespace)
    assert not os.listdir(site.scratch.work)


def test_a_missing_setting_is_a_skip(site):
    with (
        pytest.raises(Unavailable, match="zfs-fuse has no zstd"),
        ZfsPool(site, "p", 0, compression="zstd-3"),
    ):
        pass


def test_a_pool_of_our_name_but_rooted_elsewhere_is_spared(site):
    with ZfsPool(site, "pool", 0) as volume:
        destroy_pool(volume.zfs, volume.pool, f"{site.scratch.work}/another/root")
        assert volume.zfs.pools() == [volume.pool]


def test_the_daemon_dies_with_a_killed_run(scratch_parent):
    require("zfs-fuse")
    script = """
import sys
from fslab import config
from fslab.hosts.site import Site
from fslab.volumes.zfs import ZfsPool
with Site(config.load({"scratch": [sys.argv[1]]})).open() as site, ZfsPool(site, "pool", 0) as volume:
    print(volume.host.run(["readlink", "/proc/self/ns/mnt"]).stdout, end="", flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": PACKAGE.parent}
    with subprocess.Popen([sys.executable, "-c", script, scratch_parent], **pipes) as run:
        namespace = run.stdout.readline().strip()
        assert processes_in(namespace)
        run.send_signal(signal.SIGKILL)
    assert until(lambda: not processes_in(namespace))


def test_a_namespace_pins_no_volume_and_refuses_work_once_closed(site):
    with LoopImage(site, "loop", 64 << 20) as volume, NamespaceHost(site.host) as inside:
        assert volume.device + " " in site.host.read_text("/proc/self/mounts")
        assert volume.device + " " not in inside.read_text("/proc/self/mounts")
    with pytest.raises(CommandError, match="has ended"):
        inside.run(["true"])
