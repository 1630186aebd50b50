"""UFS on FreeBSD's memory disks, against the stand-ins."""

import os
from pathlib import Path

import pytest

from fslab.errors import CommandError, FslabError
from fslab.volumes.md import MdImage, release

SIZE = 64 << 20
UNDOING = (["umount"], ["geli", "detach"], ["mdconfig", "-d"])


@pytest.mark.parametrize("encrypted", [False, True])
def test_keeps_its_data_and_undoes_in_reverse(freebsd, open_site, encrypted):
    freebsd.pitfalls["escaped"] = encrypted
    site = open_site(sudo=True)
    with MdImage(site, "v", SIZE + 1, encrypted=encrypted) as image:
        Path(image.path, "data").write_text("kept")
        image.make_cold()
        image.check()
        assert Path(image.path, "data").read_text() == "kept"
        assert image.footprint()["apparent_bytes"] == SIZE + 4096
        assert not image.trim() and not image.compact()
        assert image.bytes_read() > 0
        assert freebsd.called("chown")[-1] == ["chown", "501:501", image.path]
        freebsd.calls.clear()
    undone = [call for call in freebsd.calls if any(call[: len(start)] == start for start in UNDOING)]
    layers = (
        [["umount", "/dev/md0.eli"], ["geli", "detach", "md0.eli"]] if encrypted else [["umount", "/dev/md0"]]
    )
    assert undone == [*layers, ["mdconfig", "-d", "-u", "0"], ["umount", image.home]]
    assert image.describe()["encrypted"] == encrypted
    assert os.listdir(site.scratch.work) == []


@pytest.mark.parametrize("on_zfs", [False, True])
def test_an_image_on_zfs_is_sized_after_its_pool_has_synced(freebsd, open_site, on_zfs):
    freebsd.pitfalls["root_on_ufs"] = not on_zfs
    with MdImage(open_site(sudo=True), "v", SIZE) as image:
        image.footprint()
    assert freebsd.called("zpool", "sync") == [["zpool", "sync", "zroot"]] * on_zfs


def test_waits_for_a_busy_disk(freebsd, open_site):
    with MdImage(open_site(sudo=True), "v", SIZE):
        freebsd.pitfalls = {"busy_unmount": 2, "busy_detach": 1}
    assert len(freebsd.called("sleep")) == 3


def test_a_stuck_mount_is_never_forced_and_stays_in_the_journal(freebsd, open_site):
    site = open_site(sudo=True)
    with MdImage(site, "v", SIZE, encrypted=True) as image:
        freebsd.pitfalls["busy_unmount"] = True
        with pytest.raises(CommandError, match="Device busy"):
            image.detach()
        freebsd.pitfalls.clear()
        assert site.scratch.journal.recover() == ["md", "zfs-dataset"]
        assert freebsd.attached == []


def test_a_reused_unit_is_left_alone(freebsd, open_site):
    site = open_site(sudo=True)
    with MdImage(site, "v", SIZE) as image:
        # The machine has restarted, and md0 now serves a file of the user's whose name begins like ours.
        freebsd.attached[0] |= {"image": f"{image.image}.old", "mount": "/mnt/theirs", "foreign": True}
    with pytest.raises(FslabError, match="Refusing to touch"):
        release(site.scratch, "/home/someone/theirs.img")
    assert [disk["mount"] for disk in freebsd.attached] == ["/mnt/theirs"]


def test_a_failed_format_leaves_nothing(freebsd, open_site):
    freebsd.pitfalls["newfs_fails"] = True
    with (
        pytest.raises(CommandError, match="No space left"),
        MdImage(open_site(sudo=True), "v", SIZE, encrypted=True),
    ):
        pass
    assert freebsd.attached == []


def test_damage_fails_the_check_though_fsck_exits_0(freebsd, open_site):
    freebsd.pitfalls["corrupt"] = True
    with (
        MdImage(open_site(sudo=True), "v", SIZE) as image,
        pytest.raises(FslabError, match="INCORRECT BLOCK"),
    ):
        image.check()


def test_needs_root(freebsd, open_site):
    assert "sudo=true" in MdImage(open_site(), "v", SIZE).obstacle()


def test_cannot_run_in_a_jail(pretend, open_site):
    pretend("freebsd", "14.3", root=True).sysctl["security.jail.jailed"] = "1"
    assert "jail" in MdImage(open_site(), "v", SIZE).obstacle()


def test_needs_freebsd(mac, open_site):
    assert "need FreeBSD" in MdImage(open_site(), "v", SIZE).obstacle()
