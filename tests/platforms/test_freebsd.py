"""The unconfirmed assumptions about FreeBSD in docs/setup.md, tried on a disposable FreeBSD machine.

$FSLAB_TEST_FREEBSD is root's ssh destination there. The user `bench` has rights in `tank/bench`, as the
workflow sets up. Without it, some of these run on the stand-ins, which shows only that the tests work.
"""

import os
import re
from contextlib import ExitStack

import pytest

from fslab import config
from fslab.commands.probe import check_proof
from fslab.hosts import cross, native
from fslab.hosts.connect import connect
from fslab.hosts.site import Site
from fslab.runtime.paths import ROOT
from fslab.volumes.counters import pool_bytes_read
from fslab.volumes.directory import Directory
from fslab.volumes.md import MdImage
from fslab.volumes.zfs import ZfsChild, ZfsPool

MACHINE = os.environ.get("FSLAB_TEST_FREEBSD")
DATASET = "tank/bench" if MACHINE else "tank/lab"
needs_freebsd = pytest.mark.skipif(not MACHINE, reason="needs FreeBSD")

MIB = 1 << 20
PROGRAMS = ("fs-read", "fs-tree")


@pytest.fixture
def login(request, monkeypatch):
    """`login(root=...)` is an open site, whose scratch folder has a space in its name."""
    if not MACHINE:
        request.getfixturevalue("freebsd")
        make_site = request.getfixturevalue("make_site")
        yield lambda root: make_site(*PROGRAMS, sudo=root)
        return
    monkeypatch.setenv("FSLAB_LOCK", "/tmp")
    with ExitStack() as stack:

        def enter(root):
            target = MACHINE if root else f"bench@{MACHINE}"
            with connect(target) as host:
                folder = host.run(["mktemp", "-d", "/var/tmp/fslab test.XXXXXX"]).stdout.strip()
            site = stack.enter_context(Site(config.load({"target": target, "scratch": [folder]})))
            return stack.enter_context(site.open(PROGRAMS))

        yield enter


@pytest.fixture
def on_zfs(login):
    site = login(root=True)
    if not Directory(site, "v").scratch_dataset:
        pytest.skip("this machine's root is not on ZFS")
    return site


def write_cold(volume):
    """A file of 32 records that is in no cache."""
    volume.host.run(["dd", "if=/dev/urandom", f"of={volume.path}/data", "bs=131072", "count=32"])
    volume.make_cold()
    return f"{volume.path}/data"


@pytest.mark.parametrize(("kind", "root"), [("ufs", True), ("zfs", True), ("zfs", False)])
def test_mounting(login, kind, root):
    site = login(root)
    with MdImage(site, "v", 64 * MIB) if kind == "ufs" else ZfsChild(site, "v", DATASET) as volume:
        file = write_cold(volume)
        assert volume.run("fs-sys", "volume", file)[0]["type"] == kind
        assert volume.run("fs-read", file)[0]["bytes"] == 4 * MIB


@pytest.mark.parametrize("root", [True, False])
def test_unmounting(login, root):
    with ZfsChild(login(root), "v", DATASET) as volume:
        pass
    assert volume.dataset not in volume.host.run(["mount"]).stdout


@needs_freebsd
@pytest.mark.parametrize("kind", [MdImage, ZfsPool])
def test_dataset_reads(on_zfs, kind):
    with kind(on_zfs, "v", 256 * MIB) as volume:
        try:
            check_proof(volume)
        except Exception as error:
            counts = on_zfs.host.sh("sysctl kstat.zfs | grep -E 'nread|dataset_name'", check=False)
            pytest.fail(f"{error}\n{counts.stdout}{counts.stderr}")


@needs_freebsd
def test_uncached(on_zfs):
    with Directory(on_zfs, "v") as volume:
        file, pool = write_cold(volume), volume.uncached.partition("/")[0]
        volume.run("fs-read", file)
        before = pool_bytes_read(volume.host, pool)
        volume.run("fs-read", file)
        assert pool_bytes_read(volume.host, pool) - before >= 4 * MIB


@needs_freebsd
def test_block_reads(login):
    with ZfsChild(login(root=False), "v", DATASET) as volume:
        with volume.filling_uncached():
            file = write_cold(volume)
        volume.make_cold()
        cold, warm = (volume.run("fs-read", file)[0]["block_reads"] for _ in range(2))
        assert cold >= 32 and warm < 4, f"{cold} block reads for 32 cold records, and {warm} for warm ones"


@needs_freebsd
def test_zig(login, monkeypatch):
    site = login(root=False)
    monkeypatch.setattr(site.host, "has", lambda tool: tool != "cc")
    program = f"{site.scratch.work}/fs-zsize"
    cross.build(site.host, cross.target(site.host), native.arguments("fs-zsize", "freebsd"), program)
    assert '"gzip-1"' in site.host.run([program, "--compression=gzip-1", "/bin/sh"]).stdout


@needs_freebsd
def test_flush(login):
    """Unmounting writes whatever the flush left."""
    with MdImage(login(root=True), "v", 256 * MIB) as volume:

        def kibibytes_written():
            table = volume.host.run(["iostat", "-I", "-x", volume.device.removeprefix("/dev/")]).stdout
            return float(table.splitlines()[-1].split()[4])

        volume.run("fs-tree", "create", f"{volume.path}/tree", files=5000, max_size=4096)
        flushed = kibibytes_written()
        volume.make_cold()
        assert kibibytes_written() - flushed < 0.02 * flushed


def test_holes(login):
    site = login(root=True)
    with MdImage(site, "v", 256 * MIB) as volume:
        volume.save(f"{site.scratch.work}/copy")
        assert volume.footprint()["allocated_bytes"] < 64 * MIB
        assert volume.run("fs-sys", "usage", f"{site.scratch.work}/copy")[0]["allocated_bytes"] < 64 * MIB


@needs_freebsd
def test_packages():
    manual = (ROOT / "docs/setup.md").read_text()
    ports = re.search(r"^pkg install (lang/.*)", manual, re.MULTILINE)[1].split()
    with connect(MACHINE) as host:
        host.run(["pkg", "update"])
        assert set(ports) - set(host.run(["pkg", "rquery", "-a", "%o"]).stdout.split()) == set()
