"""The disks that people own, read as `fslab scan` reads them, against independent readers."""

import os
import plistlib
import re
import shlex
import struct
import subprocess

import pytest

from fslab.commands.scan import source
from fslab.commands.scan.reading import Reader
from fslab.errors import UserError
from fslab.hosts.local import LocalHost
from fslab.traces import BLOCK
from support import scanning
from support.environment import require
from support.scanning import as_macos_shows, library_listing, listing_of


@pytest.fixture
def read(programs):
    """Each volume's listing, or why it was refused."""
    host = LocalHost()
    host.bin = str(programs.path("fs-scan").parent)

    def listings(image):
        reader = Reader(host, source.locate(host, str(image)))
        for volume in reader.volumes(None):
            paths = []
            yield reader.read(volume, ["--list"], paths.append).get("refused") or listing_of(paths)

    return lambda image: list(listings(image))


def expected_of(image):
    return as_macos_shows(library_listing(image))


def without_times(listing):
    return {path: item[:2] for path, item in listing.items()}


@pytest.mark.parametrize("codec", ["zlib", "bzip2", "lzfse"])
def test_a_compressed_image(read, sample, samples, codec):
    """All three hold the same tree, and qemu-img unpacks the first."""
    (listing,) = read(samples / f"images/hfsplus_{codec}.dmg")
    assert without_times(listing) == without_times(expected_of(sample("hfsplus_zlib.dmg")))


def test_a_damaged_compressed_image_is_named(read, samples, tmp_path):
    content = (samples / "images/hfsplus_zlib.dmg").read_bytes()
    (tmp_path / "x.dmg").write_bytes(bytes(5000) + content[5000:])
    with pytest.raises(UserError, match=r"x\.dmg is damaged, or .*\n.*hdiutil attach"):
        read(tmp_path / "x.dmg")


def test_a_sparse_image(read, sample, tmp_path):
    raw, band = sample("apfs-gpt.img"), 2**20
    content = raw.read_bytes()
    numbers = range(len(content) // band, 0, -1)
    header = struct.pack(
        f">4sIIII44x{len(numbers)}I", b"sprs", 3, band // 512, 1, len(content) // 512, *numbers
    )
    bands = (content[(number - 1) * band : number * band] for number in numbers)
    (tmp_path / "x.sparseimage").write_bytes(header.ljust(BLOCK, b"\0") + b"".join(bands))
    assert read(tmp_path / "x.sparseimage") == [expected_of(raw)]


def as_bundle(raw, bundle, samples):
    """Bands that split blocks. As on a Mac, one with only zeros is missing, and one may end early."""
    content, size = raw.read_bytes(), 3 * BLOCK + 512
    (bundle / "bands").mkdir(parents=True)
    (bundle / "token").touch()
    info = plistlib.loads((samples / "images/sparsebundle-Info.plist").read_bytes())
    (bundle / "Info.plist").write_bytes(plistlib.dumps(info | {"band-size": size, "size": len(content)}))
    for number, start in enumerate(range(0, len(content), size)):
        if band := content[start : start + size].rstrip(b"\0"):
            (bundle / f"bands/{number:x}").write_bytes(band)
    return bundle


@pytest.mark.parametrize("name", ["apfs-gpt.img", "hfsplus.raw"])
def test_a_sparse_bundle(read, sample, samples, tmp_path, name):
    bundle = as_bundle(sample(name), tmp_path / "A Mac.backupbundle", samples)
    assert read(f"{bundle}/") == [expected_of(sample(name))]


def test_damage_to_a_bundles_sizes_gives_a_message_or_the_true_counts(programs, sample, samples, tmp_path):
    bundle = as_bundle(sample("apfs.raw"), tmp_path / "bundle", samples)
    info, true = (bundle / "Info.plist").read_text(), scanning.counts_of(*programs.run("fs-scan", bundle))
    for number in re.finditer(r"(?<=<integer>)\d+", info):
        for wrong in ("", "0", "1", "-1", "513", str(2**61), "9" * 30):
            (bundle / "Info.plist").write_text(info[: number.start()] + wrong + info[number.end() :])
            done = programs.attempt("fs-scan", "--lenient", bundle)
            counts = [scanning.counts_of(each) for each in scanning.lines_of(done, "volume")]
            assert (done.returncode, counts) == (0, [true]) or str(bundle) in done.stderr


def with_mbr(primary, logical, sector):
    """One primary partition, and an extended one with two logical partitions."""

    def table(*entries):
        packed = b"".join(struct.pack("<4xB3xII", *entry) for entry in entries)
        return (bytes(446) + packed).ljust(510, b"\0") + b"\x55\xaa" + bytes(sector - 512)

    first, second = (len(each) // sector for each in (primary, logical))
    front = table((0xAF, 1, first), (0x05, 1 + first, 3 + second)) + primary
    return (
        front
        + table((0x83, 1, 1), (0x05, 2, 1 + second))
        + bytes(sector)
        + table((0xAF, 1, second))
        + logical
    )


@pytest.mark.parametrize("sector", [512, 4096])
def test_partitions_of_an_mbr(read, sample, tmp_path, sector):
    bare = [sample("hfsplus.raw"), sample("apfs.raw")]
    (tmp_path / "disk").write_bytes(with_mbr(*(each.read_bytes() for each in bare), sector))
    assert read(tmp_path / "disk") == [expected_of(each) for each in bare]


def test_damage_to_an_mbr_gives_a_message_or_the_true_counts(programs, raw_device, sample, tmp_path):
    image = tmp_path / "disk"
    image.write_bytes(with_mbr(bytes(BLOCK), sample("hfsplus.raw").read_bytes(), BLOCK))
    assert scanning.check_mutations(programs, raw_device, image, 100, blocks=[0, 2, 4]) > 0


@pytest.mark.parametrize("name", ["apfs.raw", "hfsplus.raw", "hfsplus_zlib.dmg"])
def test_an_image_that_ends_a_sector_short(read, programs, sample, capsys, name):
    image = sample(name)
    expected, (volume,) = expected_of(image), programs.run("fs-scan", image)
    os.truncate(image, volume["offset_bytes"] + volume["capacity_bytes"] - 512)
    assert read(image) == [expected]
    assert len(re.findall(r"ends \d+ bytes before", capsys.readouterr().err)) == 1
    assert "cut short" in programs.attempt("fs-scan", image).stderr


def test_feature_0x80(read, sample, capsys):
    image = sample("apfs.raw")
    expected = expected_of(image)
    scanning.patch_objects(image, b"APSB", 56, "<Q", lambda value: value | 0x80)
    assert (read(image), capsys.readouterr().err) == ([expected], "")


def stale_count(content):
    name = "a_directory".encode("utf-16-be")
    content[content.index(name + b"\0\1") + len(name) + 7] += 1


def marked_inconsistent(content):
    content[1024 + 6] |= 0x40


@pytest.mark.parametrize(
    ("flaw", "words"), [(stale_count, "should hold"), (marked_inconsistent, "inconsistent")]
)
def test_a_flaw_that_macos_overlooks_gets_a_warning(read, programs, sample, capsys, flaw, words):
    image = sample("hfsplus.raw")
    expected, content = expected_of(image), bytearray(image.read_bytes())
    flaw(content)
    image.write_bytes(content)
    assert read(image) == [expected]
    assert capsys.readouterr().err.count(words) == 1
    assert "is damaged" in programs.attempt("fs-scan", image).stderr


def test_a_dangling_link_is_left_out_with_a_warning(read, programs, sample, capsys):
    image = sample("hfsplus_zlib.dmg")
    links = {"/file_hardlink1", "/testdir1/testfile1"}
    expected = expected_of(image)
    assert links < set(expected)
    image.write_bytes(image.read_bytes().replace("iNode".encode("utf-16-be"), "iNodx".encode("utf-16-be")))
    assert read(image) == [{path: item for path, item in expected.items() if path not in links}]
    assert capsys.readouterr().err.count("lost its target") == 1
    assert "is damaged" in programs.attempt("fs-scan", image).stderr


def test_a_good_volume_beside_classic_hfs_and_a_fusion_drive(read, sample, tmp_path):
    fusion, good = sample("apfs.raw"), sample("hfsplus.raw")
    scanning.patch_objects(fusion, b"NXSB", 64, "<Q", lambda value: value | 0x100)
    parts = [(bytes(1024) + b"BD").ljust(BLOCK, b"\0"), fusion.read_bytes(), good.read_bytes()]
    (tmp_path / "disk").write_bytes(scanning.with_guid_map([(b"\1", each) for each in parts], 512))
    classic, half, listing = read(tmp_path / "disk")
    assert "original HFS" in classic and "Fusion" in half and listing == expected_of(good)


@pytest.mark.parametrize(
    ("form", "name"), [("qcow2", "qcow2"), ("vmdk", "VMDK"), ("vdi", "VDI"), ("vpc", "VHD"), ("vhdx", "VHDX")]
)
def test_another_form_is_named_and_the_command_converts_it(read, sample, tmp_path, form, name):
    require("qemu-img")
    raw, image = sample("hfsplus.raw"), tmp_path / "IMAGE"
    subprocess.run(["qemu-img", "convert", "-O", form, raw, image], check=True)
    with pytest.raises(UserError, match=f"is a {name} image") as refusal:
        read(image)
    subprocess.run(shlex.split(str(refusal.value).split("`")[1]), cwd=tmp_path, check=True)
    assert read(tmp_path / "raw.img") == [expected_of(raw)]


@pytest.mark.parametrize(
    ("mounted", "kind", "answer", "device"),
    [
        ("/dev/disk91s1", "apfs", "info-apfs-container", "/dev/rdisk0s2"),
        ("com.apple.TimeMachine.2026.backup@/dev/disk91s1", "apfs", "info-apfs-container", "/dev/rdisk0s2"),
        ("/dev/disk92s2", "hfs", "info-usb-bridge", "/dev/rdisk92s2"),
    ],
)
def test_a_macs_folder_leads_to_the_raw_device(samples, tmp_path, monkeypatch, mounted, kind, answer, device):
    """The lines of df and mount are synthetic. No device is opened."""
    scripts = {
        "uname": "echo Darwin",
        "df": f"echo Filesystem 512-blocks Used Available Capacity; echo {mounted} 9 3 6 34% /V/A B",
        "mount": f"echo '{mounted} on /V/A B ({kind}, local, nodev)'",
        "diskutil": f"cat {shlex.quote(str(samples / f'diskutil/{answer}.plist'))}",
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert source.locate(LocalHost(), str(tmp_path)) == device
