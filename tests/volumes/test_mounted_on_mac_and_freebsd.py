"""Remounting a user's own volume on a Mac and on FreeBSD, against the stand-ins."""

import os
from pathlib import Path

import pytest

from fslab.errors import FslabError, Unavailable
from fslab.volumes.apple import AppleImage
from fslab.volumes.mounted import MountedVolume
from fslab.volumes.remount import mounter
from standins import store


@pytest.fixture(params=["darwin", "freebsd"])
def theirs(request, pretend, tmp_path):
    """A system with an external disk of the user's, and that disk's state."""
    system = pretend(request.param, "26.0" if request.param == "darwin" else "14.3")
    point = tmp_path / "My Disk"
    point.mkdir()
    (point / "precious").write_text("theirs")
    store.write(tmp_path / "disk", {"filesystem": "ufs"})
    disk = {"image": str(tmp_path / "disk"), "mount": str(point), "number": 7, "foreign": False, "eli": False}
    disk |= {
        "container": 8,
        "filesystem": "apfs",
        "efi": True,
        "format": "disk",
        "bus": "USB",
        "indexed": True,
    }
    system.attached.append(disk)
    yield system, disk
    assert disk["mount"] == str(point)
    assert os.listdir(point) == ["precious"]
    system.attached.remove(disk)


def unmounts(system):
    return system.called("diskutil", "unmount") + system.called("umount")


@pytest.mark.parametrize("remount", [False, True])
def test_is_remounted_only_if_allowed(theirs, open_site, remount):
    system, disk = theirs
    site = open_site(remount=remount, sudo=system.os == "freebsd")
    with MountedVolume(site, "v", disk["mount"]) as volume:
        Path(volume.path, "data").write_text("ours")
        volume.make_cold()
        assert Path(volume.path, "data").read_text() == "ours"
        assert volume.bytes_read() > 0
    assert len(unmounts(system)) == remount
    assert volume.describe()["filesystem"] == {"darwin": "apfs", "freebsd": "ufs"}[system.os]


def test_a_busy_volume_is_never_forced(theirs, open_site):
    system, disk = theirs
    system.pitfalls["busy_unmount"] = True
    volume = MountedVolume(open_site(remount=True, sudo=True), "v", disk["mount"])
    with volume, pytest.raises(FslabError, match="never forces"):
        volume.make_cold()


def test_the_system_volume_is_never_remounted(theirs, open_site, tmp_path):
    system, _ = theirs
    volume = MountedVolume(open_site(remount=True, sudo=True), "v", str(tmp_path))
    with pytest.raises(Unavailable, match="holds the system"), volume:
        pass
    assert unmounts(system) == []


def test_an_attached_image_is_remounted_by_its_uuid(mac, open_site):
    site = open_site()
    system = mounter(site.host)
    with AppleImage(site, "theirs", 64 << 20, format="UDSP") as volume:
        mount = system.identify(volume.path)
        system.unmount(mount)
        assert system.at(volume.path) is None
        system.restore(mount)
        assert system.at(volume.path) == mount
    assert mac.called("diskutil", "unmount", mount.uuid)


def test_a_folder_that_is_no_volume_is_refused(mac, open_site, scratch_parent):
    with pytest.raises(Unavailable, match="no UUID"):
        mounter(open_site().host).identify(str(scratch_parent))
