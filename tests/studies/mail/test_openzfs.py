"""The code that drives ZFS on FreeBSD, against OpenZFS in the guest."""

import dataclasses
import json
from contextlib import contextmanager

import pytest

from fslab import config
from fslab.errors import FslabError, UserError
from fslab.hosts.guest import Guest, unavailable
from fslab.hosts.guest.host import GuestLogin
from fslab.hosts.site import Site
from fslab.studies.mail import archive, measure
from fslab.volumes import mounts
from fslab.volumes.zfs import ZfsChild, ZfsPool
from fslab.volumes.zfs.child import OWNER
from fslab.volumes.zfs.dataset import RIGHTS

pytestmark = pytest.mark.xdist_group("openzfs")

PARENT = "tank/my bench"


class UserWhoMayMount(GuestLogin):
    """Stands in for vfs.usermount=1, which Linux lacks: root does the mounting, and the user all the rest."""

    def __init__(self, guest):
        super().__init__(guest.machine, guest.folder, "user")
        self.guest = guest
        self.facts = dataclasses.replace(guest.as_user().facts, os="freebsd")

    def run(self, argv, **options):
        match list(argv):
            case ["sysctl", "-n", "vfs.usermount"]:
                return super().run(["echo", "1"])
            case ["sysctl", "kstat.zfs.misc.arcstats"]:
                return super().run(["cat", "/proc/spl/kstat/zfs/arcstats"])
            case ["sh", "-c", mounts.FROM_TABLE, "sh", _, line]:
                dataset, path, *_ = (field.replace("\\040", " ") for field in line.split())
                return self.guest.run(["mount", "-t", "zfs", dataset, path])
            case ["umount", _]:
                return self.guest.run(argv, **options)
        return super().run(argv, **options)


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    if reason := unavailable(zfs=True):
        pytest.skip(reason)  # Building the module is opt-in, even in CI.
    folder = tmp_path_factory.mktemp("guest")
    folder.chmod(0o755)
    with Guest(folder, zfs=True) as host:
        script = """
        truncate -s 512M /var/tmp/disk && zpool create -o ashift=12 tank /var/tmp/disk &&
        zfs create "$1" && zfs create tank/other && zfs allow -u user "$2" "$1"
        """
        host.sh(script, PARENT, RIGHTS)
        yield host


@pytest.fixture
def open_site(monkeypatch):
    monkeypatch.setenv("FSLAB_LOCK", "/tmp")

    @contextmanager
    def opened(host, *programs):
        with Site(config.load({"scratch": ["/var/tmp"]}), host).open(programs) as site:
            yield site

    return opened


def datasets(guest):
    return guest.run(["zfs", "list", "-H", "-o", "name", "-t", "all"]).stdout.splitlines()


def test_a_delegated_user_sizes_and_reads_cold(guest, open_site):
    before = datasets(guest)
    with open_site(UserWhoMayMount(guest), "fs-copy", "fs-mail") as site:
        sample = archive.synthetic(site, 100).sample(100, 10**9)
        volume = ZfsChild(site, "child", PARENT, compression="zstd-3")
        (row,) = measure.time(volume, sample, measure.COLD_READ, 0)
        assert row.evidence == "analogue"
        assert (row.values["cold"], row.values["ashift"], row.values["zfs_version"][:2]) == (True, 12, "2.")
        assert row.values["compressratio"] > 1.2
        assert "tank" not in json.dumps([row.values, volume.describe()])
    assert datasets(guest) == before


def test_a_delegated_user_gets_past_a_hold(guest, open_site):
    before = datasets(guest)
    with open_site(UserWhoMayMount(guest)) as site, ZfsChild(site, "child", PARENT) as volume:
        guest.sh('zfs snapshot "$1" && zfs hold replica "$1"', f"{volume.dataset}@hourly")
    assert datasets(guest) == before


def test_a_remount_alone_does_not_pass_for_cold(guest, open_site):
    with open_site(guest, "fs-mail") as site, ZfsChild(site, "child", PARENT) as volume:
        (written,) = volume.run("fs-mail", "synth", f"{volume.path}/mail", messages=100)
        volume.make_cold()
        before = volume.data_misses()
        volume.run("fs-mail", "read", f"{volume.path}/mail")
        assert not measure.proves_cold(None, volume.data_misses() - before, written["bytes"], 100)


def test_missing_rights_and_datasets_name_the_cure(guest, open_site):
    with open_site(UserWhoMayMount(guest)) as site:
        with pytest.raises(FslabError, match="zfs allow"), ZfsChild(site, "child", "tank/other"):
            pass
        with pytest.raises(UserError, match="no ZFS file system tank/absent"):
            ZfsChild(site, "child", "tank/absent").obstacle()
    linux_user = Site(config.load({"scratch": ["/var/tmp"]}), guest.as_user())
    assert "only root can mount" in ZfsChild(linux_user, "child", PARENT).obstacle()
    assert "needs root" in ZfsPool(linux_user, "pool", 0).obstacle()


def test_the_next_run_undoes_what_a_killed_one_left(guest, open_site):
    before = datasets(guest)
    with open_site(guest) as site:
        child, pool = ZfsChild(site, "child", PARENT).__enter__(), ZfsPool(site, "pool", 0).__enter__()
        pool.make_cold()
        guest.run(["zfs", "snapshot", f"{child.dataset}@hourly"])
        assert {child.dataset, pool.dataset} <= set(datasets(guest))
        assert site.scratch.journal.recover() == ["zfs-pool", "zfs-dataset"]
        assert datasets(guest) == before


def test_look_alikes_are_never_destroyed(guest, open_site):
    with open_site(guest) as site:
        name = "fslab-0123456789abcdef"
        script = """
        truncate -s 64M /var/tmp/theirs && zpool create -R /var/tmp/elsewhere "$1" /var/tmp/theirs &&
        zfs set "$2" "$1" && zfs create "$1/$1"
        """
        guest.sh(script, name, f"{OWNER}={site.scratch.root}")
        before = datasets(guest)
        with site.scratch.journal.record("zfs-pool", pool=name, root=f"{site.scratch.work}/1-zfs-pool/root"):
            pass
        # It inherits our mark, but does not carry it.
        with site.scratch.journal.record("zfs-dataset", dataset=f"{name}/{name}"):
            pass
        assert datasets(guest) == before
    guest.run(["zpool", "destroy", name])


def test_a_dataset_that_somebody_put_inside_ours_is_spared(guest, open_site, monkeypatch):
    monkeypatch.setattr("fslab.hosts.base.BUSY_PAUSES", (0,))
    with open_site(guest) as site:
        volume = ZfsChild(site, "child", PARENT)
        with pytest.raises(FslabError), volume:
            guest.run(["zfs", "create", "-o", "mountpoint=none", f"{volume.dataset}/theirs"])
        assert f"{volume.dataset}/theirs" in datasets(guest)
        guest.run(["zfs", "destroy", f"{volume.dataset}/theirs"])
    assert volume.dataset not in datasets(guest)
