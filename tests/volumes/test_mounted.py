"""A user's own volume, played by an ext4 image that the test mounts itself."""

import os
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest

from fslab.errors import FslabError, Unavailable, UserError
from fslab.volumes.mounted import MountedVolume, remove_folder
from fslab.volumes.remount import mounter


def shell(*argv):
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def user_disk(scratch_parent):
    """`user_disk(name)` gives (device, mount point) of a new volume that holds one precious file."""
    made = []

    def make(name="my dísk"):
        image, point = scratch_parent / f"{name}.img", scratch_parent / name
        point.mkdir()
        shell("mkfs.ext4", "-q", image, "32M")
        made.append((shell("losetup", "--find", "--show", image), point))
        shell("mount", "-o", "noatime,nosuid", made[-1][0], point)
        (point / "thesis").write_text("mine")
        return made[-1]

    yield make
    for device, _ in reversed(made):
        subprocess.run(["umount", "--all-targets", device], check=False, capture_output=True)
        shell("losetup", "--detach", device)


def bytes_read_by_a_walk(volume):
    volume.run("fs-tree", "create", f"{volume.path}/tree", files=200, max_size=1024)
    volume.make_cold()
    before = volume.bytes_read()
    assert volume.run("fs-walk", f"{volume.path}/tree")[0]["files"] == 200
    return volume.bytes_read() - before


@pytest.mark.root
@pytest.mark.parametrize("remount", [False, True])
def test_it_is_cold_only_if_remounting_is_allowed_and_is_left_as_found(make_site, user_disk, remount):
    _, point = user_disk()
    before = shell("findmnt", point), sorted(os.listdir(point))
    site = make_site("fs-tree", "fs-walk", remount=remount)
    with MountedVolume(site, "volume-1", str(point)) as volume:
        assert (bytes_read_by_a_walk(volume) > 0) == remount
    assert (shell("findmnt", point), sorted(os.listdir(point))) == before
    assert volume.describe() == {
        "kind": "mounted",
        "filesystem": "ext4",
        "remount": remount,
        "spotlight": None,
    }


@pytest.mark.root
def test_a_busy_volume_is_not_forced(make_site, user_disk):
    _, point = user_disk()
    with (
        MountedVolume(make_site(remount=True), "volume-1", str(point)) as volume,
        (point / "thesis").open() as held,
    ):
        with pytest.raises(FslabError, match="never forces"):
            volume.make_cold()
        assert os.path.ismount(point)
        assert held.read() == "mine"


@pytest.mark.root
def test_another_volume_in_its_place_is_not_unmounted(make_site, user_disk):
    (_, point), (other, _) = user_disk(), user_disk("other")
    system = mounter(make_site().host)
    mount = system.identify(str(point))
    shell("mount", other, point)
    with pytest.raises(FslabError, match="no longer holds"):
        system.unmount(mount)
    assert system.at(str(point)).device == other


@pytest.mark.root
def test_the_journal_mounts_a_volume_that_a_killed_run_left_unmounted(make_site, user_disk):
    _, point = user_disk()
    site = make_site()
    mount = mounter(site.host).identify(str(point))
    abandoned = site.scratch.journal.record("user-unmount", **asdict(mount))
    abandoned.__enter__()
    mounter(site.host).unmount(mount)
    assert not (point / "thesis").exists()
    assert site.scratch.journal.recover() == ["user-unmount"]
    assert (point / "thesis").read_text() == "mine"


@pytest.mark.root
def test_a_volume_that_is_mounted_twice_is_refused(make_site, user_disk, scratch_parent):
    device, point = user_disk()
    (scratch_parent / "again").mkdir()
    shell("mount", device, scratch_parent / "again")
    with pytest.raises(Unavailable, match="several places"):
        MountedVolume(make_site(remount=True), "volume-1", str(point)).__enter__()
    assert sorted(os.listdir(point)) == ["lost+found", "thesis"]


def test_the_scratch_volume_is_never_remounted(make_site, scratch_parent):
    with pytest.raises(Unavailable, match="scratch folder"):
        MountedVolume(make_site(remount=True), "volume-1", str(scratch_parent)).__enter__()


def test_a_volume_without_room_is_skipped(make_site, scratch_parent):
    with pytest.raises(Unavailable, match="bytes free"):
        MountedVolume(make_site(), "volume-1", str(scratch_parent), needed_bytes=10**18).__enter__()


def test_a_missing_folder_is_refused_at_once(make_site, scratch_parent):
    with pytest.raises(UserError, match="not a writable folder"):
        MountedVolume(make_site(), "volume-1", str(scratch_parent / "absent"))


def test_only_our_marked_folder_is_deleted(make_site, scratch_parent):
    scratch = make_site().scratch
    unmarked = Path(scratch_parent, "fslab-measuring-0123456789abcdef")
    (unmarked / "work").mkdir(parents=True)
    remove_folder(scratch, str(unmarked))
    assert (unmarked / "work").exists()
    with pytest.raises(FslabError, match="did not make it"):
        remove_folder(scratch, str(scratch_parent))
