"""OpenZFS in the guest as on a server: an altroot, shares, snapshots, and a process that keeps reading."""

import pytest

from fslab import config
from fslab.commands import probe
from fslab.hosts.guest import Guest, unavailable
from fslab.hosts.site import Site
from fslab.studies.compression import conditions as compression_conditions
from fslab.studies.compression import files as compression_files
from fslab.studies.compression import timed as compression
from fslab.studies.enumeration import timed as enumeration
from fslab.studies.enumeration.aged_tree import AgedTree, Trial
from fslab.studies.enumeration.conditions import Condition
from fslab.studies.images.files import File
from fslab.studies.images.protocol import fresh, with_proof
from fslab.studies.mail import archive
from fslab.studies.mail import measure as mail
from fslab.volumes.counters import linux_bytes_read
from fslab.volumes.directory import Directory
from fslab.volumes.guest import FIND_DISK
from fslab.volumes.zfs import ZfsChild, ZfsPool

pytestmark = pytest.mark.xdist_group("openzfs")

PARENT = "tank/my home"
SCRATCH = f"/mnt/{PARENT}"

# A node outside /dev spares zpool its wait for udev. Nothing is written out unless somebody asks for it.
SET_UP = """
set -e
echo 3600 >/sys/module/zfs/parameters/zfs_txg_timeout
mkdir -p /usr/sbin /etc/exports.d
printf '#!/bin/sh\\necho "$@" >>/tmp/reloads\\n' >/usr/sbin/exportfs
chmod +x /usr/sbin/exportfs
cp -a "$1" /root/disk
zpool create -o ashift=12 -R /mnt tank /root/disk
zfs create -o sharenfs=on -o com.sun:auto-snapshot=true -o com.sun:auto-snapshot:hourly=true "$2"
zfs create -o primarycache=metadata -o compression=off tank/other
dd if=/dev/zero of=/mnt/tank/other/film bs=1048576 count=2
zpool sync tank
"""
READ_FOR_EVER = "while cat /mnt/tank/other/film >/dev/null; do usleep 200000; done"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    if reason := unavailable(zfs=True):
        pytest.skip(reason)  # Building the module is opt-in, even in CI.
    folder = tmp_path_factory.mktemp("guest")
    with open(folder / "disk", "wb") as disk:
        disk.truncate(2 << 30)
    with Guest(folder, zfs=True) as host:
        host.disk = host.sh(FIND_DISK, host.machine.plug(folder / "disk")).stdout.strip()
        host.sh(SET_UP, host.disk, PARENT)
        yield host


def settings(**more):
    return config.load({"scale": "smoke", "scratch": [SCRATCH]}, more)


@pytest.fixture
def site(guest, monkeypatch):
    monkeypatch.setenv("FSLAB_LOCK", "/tmp")
    before = datasets(guest)
    with Site(settings(), guest).open() as opened:
        yield opened
    assert datasets(guest) == before


@pytest.fixture
def busy(guest):
    with guest.start(["sh", "-c", READ_FOR_EVER]) as reader:
        yield
        assert reader.running


def datasets(guest):
    return guest.run(["zfs", "list", "-H", "-o", "name", "-t", "all"]).stdout.splitlines()


def test_files_land_in_the_child_despite_the_altroot(site):
    with ZfsChild(site, "child", PARENT) as volume:
        site.host.run(["dd", "if=/dev/zero", f"of={volume.path}/file", "bs=1048576", "count=1"])
        assert volume.accounting()["used_bytes"] > 1 << 20


def test_a_child_is_neither_shared_nor_chosen_for_snapshots(guest, site):
    guest.sh(": >/tmp/reloads")
    with ZfsChild(site, "child", PARENT) as volume:
        with volume.filling_uncached():
            volume.make_cold()
        selectors = volume.zfs.get(volume.dataset, "com.sun:auto-snapshot", "com.sun:auto-snapshot:hourly")
        assert list(selectors.values()) == ["false", "false"]
    assert guest.read_text("/tmp/reloads") == ""
    with ZfsChild(site, "child", PARENT):
        guest.run(["zfs", "share", "-a"])
        exports = guest.read_text("/etc/exports.d/zfs.exports")
    assert "home" in exports and "fslab" not in exports
    assert guest.read_text("/tmp/reloads") != ""


def test_only_the_holds_on_our_own_snapshots_are_released(guest, site):
    with ZfsChild(site, "child", PARENT) as volume:
        script = """
        zfs snapshot -r "$1@daily" && zfs hold -r 'sent to backup' "$1@daily" &&
        zfs snapshot "$2@old" && zfs hold keep "$2@old" && zfs destroy -d "$2@old"
        """
        guest.sh(script, PARENT, volume.dataset)
    assert volume.dataset not in datasets(guest)
    guest.sh("""zfs release 'sent to backup' "$1@daily" && zfs destroy "$1@daily" """, PARENT)


def test_a_walk_proves_cold_and_a_warm_one_does_not_though_the_disk_is_read(guest, site, busy):
    trial = Trial("ageing", 0, 1, files=200, churn=0.1, cycles=0, min_size=1024, max_size=2048)
    tree = AgedTree(Condition(ZfsPool(site, "zfs", 0), "zfs", "analogue"), trial)
    tree.advance(0)
    # Only a transaction group that has ended shows in the dataset's space.
    assert tree.extent()["used_bytes"] > 200 * 4096

    walks = enumeration.time_walks(tree, "unknown", every_way=True)
    cold = next(walks).values
    before = linux_bytes_read(guest, guest.disk)
    warm = next(walks).values
    others = linux_bytes_read(guest, guest.disk) - before
    tree.close()
    assert (cold["cold"], warm["way"], warm["cold"]) == (True, "warm", False)
    assert warm["backing_read_bytes"] == 0 and others >= cold["backing_read_bytes"] > 0


@pytest.mark.parametrize(
    "make", [Directory, lambda site, name: ZfsPool(site, name, 0)], ids=["folder", "pool"]
)
def test_a_read_that_proves_cold_came_from_the_disk(guest, site, make):
    files = [File(0, 4 << 20)]
    with fresh(make(site, "volume")) as folder:
        folder.write(files)
        for _ in range(2):
            folder.volume.make_cold()
            before = linux_bytes_read(guest, guest.disk)
            (read,) = with_proof(folder.volume, lambda: folder.read(files))
            assert read["cache"] == "cold"
            assert linux_bytes_read(guest, guest.disk) - before >= 0.9 * read["bytes"]


def test_a_dataset_that_caches_after_all_is_found_out(site):
    files = [File(0, 4 << 20)]
    with fresh(Directory(site, "folder")) as folder:
        site.host.run(["zfs", "set", "primarycache=all", folder.volume.uncached])
        folder.write(files)
        folder.volume.make_cold()
        (read,) = with_proof(folder.volume, lambda: folder.read(files))
    assert read["device_share"] < 0.1


def test_mail_reads_cold_from_a_pool(site, busy):
    sample = archive.synthetic(site, 50).sample(50, 10**9)
    (row,) = mail.time(ZfsPool(site, "pool", 0), sample, mail.COLD_READ, 0)
    assert row.values["cold"]


@pytest.mark.parametrize("place", ["pool", "child"])
def test_compressed_files_read_cold_and_then_warm(site, busy, place):
    volume = ZfsPool(site, "pool", 0) if place == "pool" else ZfsChild(site, "child", PARENT)
    files = [compression_files.File("text", "text", 300_000)]
    rows = compression.measure_volume(compression_conditions.zfs(volume, "lz4"), files, 1, 0)
    reads = [(row.values["cache"], row.values["cold"]) for row in rows if row.table == "reads"]
    assert reads == [("cold", True), ("warm", False)] * 2


def test_the_probe_passes_and_tries_the_users_dataset(guest, busy, monkeypatch, capsys):
    monkeypatch.setenv("FSLAB_LOCK", "/tmp")
    monkeypatch.setattr(guest, "close", lambda: None)
    monkeypatch.setattr(probe, "Site", lambda chosen: Site(chosen, guest))
    monkeypatch.setattr(probe, "FILES", 10)
    monkeypatch.setattr("fslab.hosts.native.compiler_system", lambda host: "linux")
    study = {"mail": {"dataset": PARENT, "corpus": "synthetic"}}
    healthy = probe.probe_kinds(settings(studies=["mail", "images"], study=study))
    said = capsys.readouterr().out
    assert healthy, said
    assert [kind for kind in ("directory", "zfs-pool", "zfs-dataset") if f"({kind}) works" not in said] == []
