"""A FreeBSD server's own ZFS, against the stand-ins. They refuse a dataset that would be shared or kept."""

import pytest

from fslab.errors import FslabError
from fslab.volumes.directory import Directory
from fslab.volumes.md import MdImage
from fslab.volumes.zfs import ZfsChild, ZfsPool
from standins import freebsd as tools
from standins.zfs import DELEGATED, ROOT

SIZE = 64 << 20


@pytest.mark.parametrize("sudo", [False, True])
def test_a_child_leaves_the_nfs_exports_alone(freebsd, open_site, sudo):
    with ZfsChild(open_site(sudo=sudo), "child", DELEGATED) as volume:
        volume.make_cold()
    assert freebsd.export_reloads == []


def test_an_image_lies_in_an_uncached_dataset_and_leaves_the_exports_alone(freebsd, open_site):
    with MdImage(open_site(sudo=True), "image", SIZE) as volume:
        dataset = freebsd.datasets[volume.uncached]
        assert volume.uncached.startswith(f"{ROOT}/") and dataset["primarycache"] == "metadata"
        assert volume.image.startswith(dataset["path"] + "/")
        volume.make_cold()
        assert freebsd.calls[-1] == ["zpool", "sync", "zroot"]
        assert volume.backing_bytes_read() < volume.backing_bytes_read()
    assert freebsd.export_reloads == []


def test_without_root_the_pools_busy_disks_prove_nothing(freebsd, open_site):
    with Directory(open_site(), "folder") as volume:
        assert volume.backing_bytes_read() == volume.backing_bytes_read()
        assert "sudo=true" in volume.why_never_cold()


@pytest.mark.parametrize(
    "make", [lambda site: MdImage(site, "image", SIZE), lambda site: ZfsChild(site, "child", DELEGATED)]
)
def test_a_mount_that_succeeds_elsewhere_is_not_measured(freebsd, open_site, monkeypatch, make):
    freebsd.pitfalls["root_on_ufs"] = True
    monkeypatch.setattr(freebsd, "mounts", lambda: tools.mounts(freebsd)[:1])
    with pytest.raises(FslabError, match="which lies on /dev/ada0p2"), make(open_site(sudo=True)):
        pass


def test_a_host_on_ufs_is_not_told_to_install_zfs(freebsd, open_site):
    freebsd.pitfalls["root_on_ufs"] = True
    assert "needs root" in ZfsPool(open_site(), "pool", 0).obstacle()


def test_sudo_loads_the_module_on_a_host_on_ufs(freebsd, open_site):
    freebsd.pitfalls["root_on_ufs"] = True
    with ZfsPool(open_site(sudo=True), "pool", 0) as volume:
        assert volume.version == "2.2.7" and not volume.uncached


def test_a_jail_skips_pools_and_still_has_a_folder(pretend, open_site):
    pretend("freebsd", "14.3", root=True).sysctl["security.jail.jailed"] = "1"
    site = open_site()
    assert "jail cannot make pools" in ZfsPool(site, "pool", 0).obstacle()
    with Directory(site, "folder") as volume:
        assert "jail" in volume.why_never_cold()
