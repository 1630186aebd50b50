"""Apple's disk images, against the stand-ins."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fslab.errors import CommandError, FslabError, Unavailable
from fslab.runs.drivers import FINDER_DRIVER, OLD_DRIVER
from fslab.studies.compression.methods.decmpfs import Ditto
from fslab.volumes.apple import AppleImage
from fslab.volumes.apple_devices import Devices, attached, detach

MIB = 1 << 20
SIZE = 64 * MIB
KINDS = [
    (format, filesystem, encrypted)
    for format in ("UDRW", "UDSP", "UDSB", "ASIF")
    for filesystem, encrypted in (("apfs", False), ("apfs", True), ("hfsplus", format != "UDRW"))
    if (format, filesystem) != ("ASIF", "hfsplus")
]


def exercise(image):
    """Write, put the image through every operation, and find the data still there."""
    content = os.urandom(100_000)
    Path(image.path, "data").write_bytes(content)
    image.flush()
    image.make_cold()
    assert image.trim()
    assert image.compact() == (image.format in ("UDSP", "UDSB"))
    image.check()
    assert Path(image.path, "data").read_bytes() == content
    assert image.footprint()["allocated_bytes"] >= len(content)


@pytest.mark.parametrize(("format", "filesystem", "encrypted"), KINDS)
def test_each_kind_keeps_its_data_and_leaves_nothing(mac, open_site, format, filesystem, encrypted):
    site = open_site()
    with AppleImage(site, "v", SIZE, format=format, filesystem=filesystem, encrypted=encrypted) as image:
        exercise(image)
        assert image.bytes_read() > 0
        assert image.backing_bytes_read() > 0
    assert image.describe()["spotlight"] == "off"
    assert len(mac.called("fsck_apfs" if filesystem == "apfs" else "fsck_hfs")) == 1
    assert mac.called("sleep") == [["sleep", "7"], ["sleep", "3"]]
    assert not mac.called("purge")
    assert os.listdir(site.scratch.work) == []
    (creation,) = mac.called("hdiutil", "create") + mac.called("diskutil", "image", "create")
    assert ("AES-256" in creation or "--encrypt" in creation) == encrypted


@pytest.mark.parametrize("format", ["UDSB", "ASIF"])
def test_works_on_a_mac_that_does_everything_awkwardly(pretend, open_site, format):
    mac = pretend("darwin", "27.0")
    mac.pitfalls = {"busy_create": 2, "busy_detach": 3, "unmountable": 1, "missing_keys": True}
    # An image this large has an EFI partition first.
    with AppleImage(open_site(), "v", 100 << 30, format=format, encrypted=True) as image:
        exercise(image)
        assert image.bytes_read() is None
    assert mac.called("fsck_apfs") == [["fsck_apfs", "-n", "/dev/rdisk4s2"]]


@pytest.mark.parametrize(
    ("version", "pitfall", "driver"),
    [
        ("26.0", None, FINDER_DRIVER),
        ("13.0", None, FINDER_DRIVER),
        ("13.0", "few_flags", OLD_DRIVER),
        ("26.0", "diskutil_refuses", OLD_DRIVER),
        ("12.7", None, OLD_DRIVER),
    ],
)
def test_attaches_as_the_finder_does_where_it_can_and_keeps_to_one_driver(
    pretend, open_site, version, pitfall, driver
):
    mac = pretend("darwin", version)
    mac.pitfalls = {pitfall: True} if pitfall else {}
    with AppleImage(open_site(), "v", SIZE) as image:
        mac.pitfalls.clear()
        exercise(image)
        assert mac.attached[0].get("diskimages2", False) == (driver == FINDER_DRIVER)
    assert image.describe()["driver"] == driver


def test_udsp_goes_straight_to_the_driver_that_opens_it(mac, open_site):
    with AppleImage(open_site(), "v", SIZE, format="UDSP") as image:
        assert image.describe()["driver"] == OLD_DRIVER
    assert not mac.called("diskutil", "image") and not mac.called("sleep")


@pytest.mark.parametrize(("format", "driver"), [("UDSP", OLD_DRIVER), ("UDSB", FINDER_DRIVER)])
def test_an_image_that_hdiutil_info_omits_is_found_and_detached(mac, open_site, format, driver):
    site = open_site()
    with AppleImage(site, "v", SIZE, format=format) as image:
        assert [attached(site.host, image.image)[1:] for _ in range(3)] == [("disk4", driver)] * 3
        for _ in range(3):
            with image.detached():
                assert mac.attached == os.listdir(site.scratch.journal.folder) == []


def test_a_trim_lasts_until_the_image_stops_shrinking(mac, open_site, monkeypatch):
    with AppleImage(open_site(), "v", SIZE) as image:
        sizes = iter([900, 800, 500, 100, 110])
        monkeypatch.setattr(image, "footprint", lambda: {"allocated_bytes": next(sizes)})
        image.trim()
    assert [call[1] for call in mac.called("sleep")] == ["7", "3", "3", "3"]
    assert image.describe()["last_trim_freed_bytes"] == 790


def test_an_image_that_is_still_attaching_has_no_devices():
    assert Devices.parse({"system-entities": [{"content-hint": "Apple_HFS"}]}).whole is None


def test_reports_the_band_size_obtained(mac, open_site):
    mac.pitfalls["other_band_size"] = True
    with AppleImage(open_site(), "v", SIZE, format="UDSB", band_size=MIB) as image:
        Path(image.path, "data").write_bytes(os.urandom(5 * MIB))
        image.make_cold()
        footprint = image.footprint()
    assert (footprint["band_size"], footprint["bands"]) == (2 * MIB, 3)
    assert image.describe()["band_size_asked"] == MIB


def test_a_busy_image_is_forced_only_after_five_pauses(mac, open_site):
    with AppleImage(open_site(), "v", SIZE):
        mac.pitfalls["busy_detach"] = True
    assert ["-force" in call for call in mac.called("hdiutil", "detach")] == [False] * 5 + [True]
    assert [call[1] for call in mac.called("sleep")] == ["1", "2", "3", "5", "8"]


def test_an_image_that_force_cannot_detach_stays_in_the_journal(mac, open_site):
    site = open_site()
    with AppleImage(site, "v", SIZE) as image:
        mac.pitfalls["stuck"] = True
        with pytest.raises(CommandError, match="ist belegt"):
            image.detach()
        mac.pitfalls.clear()
        assert site.scratch.journal.recover() == ["apple-image"]
        assert mac.attached == []


def test_a_reused_disk_number_is_left_alone(mac, open_site):
    with AppleImage(open_site(), "v", SIZE):
        mac.pitfalls["number_reused"] = 1
    assert mac.called("hdiutil", "detach") == [["hdiutil", "detach", "/dev/disk4"]]
    assert [(disk["number"], disk["foreign"]) for disk in mac.attached] == [(4, True)]


def test_a_users_image_of_the_same_name_is_left_alone(mac, open_site, tmp_path):
    site = open_site()
    theirs = tmp_path / "image.dmg"
    site.host.run(["hdiutil", "create", "-sectors", 8192, theirs])
    site.host.run(["hdiutil", "attach", "-nomount", theirs])
    mac.attached[0]["foreign"] = True
    with AppleImage(site, "v", SIZE) as image:
        image.make_cold()
    with pytest.raises(FslabError, match="Refusing to touch"):
        detach(site.scratch, str(theirs))
    assert [disk["image"] for disk in mac.attached] == [str(theirs)]


def test_the_next_run_detaches_what_a_killed_one_left(mac, open_site, scratch_parent):
    script = """
import os, sys
from fslab import config, volumes
from fslab.hosts import site
from fslab.volumes.apple import AppleImage
with site.Site(config.load({"scratch": [sys.argv[1]]})).open() as opened:
    with AppleImage(opened, "v", 1 << 26, format="UDSB", encrypted=True):
        os.kill(os.getpid(), 9)
"""
    path = os.pathsep.join(sys.path)
    subprocess.run(
        [sys.executable, "-c", script, scratch_parent], env=os.environ | {"PYTHONPATH": path}, check=False
    )
    assert len(mac.leftovers()) == 1
    site = open_site()
    assert site.undone == ["apple-image"]
    assert mac.attached == os.listdir(site.scratch.work) == []


@pytest.mark.parametrize("pitfall", ["busy_create", "busy_attach", "unmountable"])
def test_a_lasting_failure_is_reported_and_leaves_nothing(mac, open_site, pitfall):
    site = open_site()
    mac.pitfalls[pitfall] = True
    with pytest.raises(CommandError, match=r"hdiutil: \w+ failed"), AppleImage(site, "v", SIZE):
        pass
    assert mac.attached == os.listdir(site.scratch.work) == []


def test_a_volume_that_is_mounted_elsewhere_is_never_measured(mac, open_site):
    site = open_site()
    with AppleImage(site, "v", SIZE) as image:
        mac.pitfalls["misplaced"] = True
        with pytest.raises(FslabError, match=r"disk5s1 was not mounted on .* lies on /dev/disk3s5"):
            image.make_cold()
    with pytest.raises(FslabError, match="was not mounted on"), image:
        pass
    assert mac.attached == os.listdir(site.scratch.work) == []


def test_an_image_that_could_not_be_found_again_is_not_used(mac, open_site):
    mac.pitfalls["unlisted"] = True
    with (
        pytest.raises(Unavailable, match="nor `ioreg` lists ASIF"),
        AppleImage(open_site(), "v", SIZE, format="ASIF"),
    ):
        pass


@pytest.mark.parametrize("filesystem", ["apfs", "hfsplus"])
def test_damage_fails_the_check(mac, open_site, filesystem):
    mac.pitfalls["corrupt"] = True
    with (
        AppleImage(open_site(), "v", SIZE, filesystem=filesystem) as image,
        pytest.raises(CommandError, match="fsck"),
    ):
        image.check()


def test_a_checkpoint_opens_with_its_content(mac, open_site):
    site = open_site()
    with AppleImage(site, "v", SIZE, format="UDSB") as image:
        Path(image.path, "data").write_text("aged")
        image.save(f"{site.checkpoints()}/saved")
    image.source = f"{site.checkpoints()}/saved"
    with image:
        assert Path(image.path, "data").read_text() == "aged"
    assert len(mac.called("hdiutil", "create")) == 1


def test_sudo_adds_purge_and_switches_what_needs_root(mac, open_site):
    mac.pitfalls = {"mdutil_needs_root": True, "defragment_needs_root": True}
    with AppleImage(open_site(sudo=True), "v", SIZE, defragment=True) as image:
        image.make_cold()
    assert len(mac.called("purge")) == 1
    assert image.describe()["spotlight"] == "off"
    assert image.describe()["defragment_status"].endswith(" enabled")


def test_without_sudo_a_switch_that_needs_root_is_reported(mac, open_site):
    mac.pitfalls = {"mdutil_needs_root": True, "defragment_needs_root": True}
    image = AppleImage(open_site(), "v", SIZE, defragment=True)
    with pytest.raises(Unavailable, match="sudo=true"), image:
        pass
    assert image.describe()["spotlight"] == "on"


def test_the_users_snapshot_command_is_run_and_checked(mac, open_site):
    with AppleImage(
        open_site(), "v", SIZE, snapshot_command=["entitled-snapshot", "{mount}", "{name}"]
    ) as image:
        image.snapshot("cycle-1")
        assert mac.attached[0]["snapshots"] == ["cycle-1"]
        mac.pitfalls["no_snapshot"] = True
        with pytest.raises(FslabError, match="no new snapshot"):
            image.snapshot("cycle-2")
        image.snapshot_command = None
        with pytest.raises(Unavailable, match="entitled"):
            image.snapshot("cycle-3")


def test_says_what_cannot_run(pretend, open_site):
    mac = pretend("darwin", "15.0.1")
    site = open_site()
    assert "needs macOS 26, and this is 15.0.1" in AppleImage(site, "v", SIZE, format="ASIF").obstacle()
    assert "1 MiB to 8 GiB" in AppleImage(site, "v", SIZE, format="UDSB", band_size=MIB - 1).obstacle()
    assert "tmutil" in AppleImage(site, "v", SIZE, snapshot_command=["sudo", "/usr/bin/tmutil"]).obstacle()
    assert (
        "tmutil" in AppleImage(site, "v", SIZE, snapshot_command=["sh", "-c", "tmutil snapshot"]).obstacle()
    )
    mac.version = "26.0"
    assert (
        "Choose APFS"
        in AppleImage(type(site)(site.config), "v", SIZE, format="ASIF", filesystem="hfsplus").obstacle()
    )


def test_needs_a_mac(freebsd, open_site):
    assert "need macOS" in AppleImage(open_site(), "v", SIZE).obstacle()


def test_finds_the_whole_disk_of_an_image_with_no_partition_map():
    entities = [
        {"dev-entry": "/dev/disk9", "content-hint": "EF57347C-0000-11AA"},
        {"dev-entry": "/dev/disk12"},
    ]
    devices = Devices.parse({"system-entities": entities})
    assert (devices.whole, devices.mounted) == ("disk12", None)
    with pytest.raises(FslabError, match="no apfs partition"):
        devices.partition("apfs")


@pytest.mark.parametrize("skips", [False, True])
def test_a_ditto_that_silently_compresses_nothing_is_found_out(mac, open_site, skips):
    mac.pitfalls["ditto_skips"] = skips
    with AppleImage(open_site("fs-sample", "fs-decmpfs"), "image", SIZE) as image:
        Path(image.home, "text").write_text("compress me " * 10_000)
        Ditto().write(image, f"{image.home}/text", f"{image.path}/copy")
        assert (Ditto().examine(image, f"{image.path}/copy").codec == "none") == skips
