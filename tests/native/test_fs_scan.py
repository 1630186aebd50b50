"""fs-scan on images that Apple's tools made. test_scan_in_guest.py has the cases that these lack."""

import json
import os
import struct

import pytest

from fslab.traces import BLOCK
from fslab.volumes.apfs_nodes import records
from support import scanning
from support.scanning import SAMPLES, counts_of, library_listing, lines_of, scanned_listing, with_guid_map

APFS_TYPE = bytes.fromhex("ef57347c0000aa11aa1100306543ecac")
CORE_STORAGE_TYPE = bytes.fromhex("726f74536761aa11aa1100306543ecac")
OTHER_TYPE = b"\1" * 16


def refusal(programs, image, *flags):
    done = programs.attempt("fs-scan", *flags, image)
    assert done.returncode in (1, 3)
    assert str(image) in done.stderr
    assert '"files"' not in done.stdout
    return done.stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_the_listing_equals_the_independent_readers(programs, sample, name):
    image = sample(name)
    partition = scanning.partition_from(image, "hfsplus", 64 * 512) if "apm" in name else None
    expected = library_listing(image, partition)
    assert len(expected) >= 3
    assert scanned_listing(programs, image, "--private") == expected
    assert scanned_listing(programs, image) == scanning.as_macos_shows(expected)


def test_links_and_a_compressed_file_have_the_sizes_that_the_mac_gave(programs, sample, samples):
    manifest = json.loads((samples / "images/apfs-gpt.manifest.json").read_text())["files"]
    assert manifest["compressed.txt"]["compressed"]
    listing = scanned_listing(programs, sample("apfs-gpt.img"))
    assert {path[1:]: item[:2] for path, item in listing.items() if item[0] != "folder"} == {
        path: (file["type"], file.get("size", len(file.get("target", "")))) for path, file in manifest.items()
    }


@pytest.mark.parametrize("sector", [512, 4096])
def test_every_partition_is_read_with_aligned_reads(programs, raw_device, sample, tmp_path, sector):
    bare = [sample("apfs.raw"), sample("hfsplus.raw")]
    image = tmp_path / "mapped"
    parts = [(OTHER_TYPE, bytes(2 * BLOCK)), *((OTHER_TYPE, each.read_bytes()) for each in bare)]
    image.write_bytes(with_guid_map(parts, sector))
    done, reads = raw_device.scan(image, "--traces")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(reads) > 10
    same = (*scanning.COUNTS, "filesystem", "walk_trace", "scan_trace")
    alone = [programs.run("fs-scan", "--traces", each)[0] for each in bare]
    assert [[each[key] for key in same] for each in lines_of(done, "volume")] == [
        [each[key] for key in same] for each in alone
    ]
    assert counts_of(*programs.run("fs-scan", "--volume=2", image)) == counts_of(alone[1])
    assert "Choose from 1 to 2" in refusal(programs, image, "--volume=3")


def with_second_volume(image, other):
    """Append another bare container, and make its volume the second of this one."""
    content, shift = bytearray(image.read_bytes() + other.read_bytes()), image.stat().st_size // BLOCK

    def get(place):
        return struct.unpack_from("<Q", content, place)[0]

    def put(place, value):
        struct.pack_into("<Q", content, place, value)

    def superblocks(first, end):
        return [at for at in range(first, end, BLOCK) if content[at + 32 : at + 36] == b"NXSB"]

    def newest(places):
        return max(places, key=lambda at: get(at + 16))

    own, theirs = superblocks(0, shift * BLOCK), superblocks(shift * BLOCK, len(content))
    their_tree = (get((get(newest(theirs) + 160) + shift) * BLOCK + 48) + shift) * BLOCK
    volume = (get(list(records(content, their_tree))[-1].value + 8) + shift) * BLOCK
    volume_map = (get(volume + 128) + shift) * BLOCK
    map_tree = (get(volume_map + 48) + shift) * BLOCK
    moved = [record.value + 8 for record in records(content, map_tree)]
    for place in (volume + 128, volume_map + 8, volume_map + 48, map_tree + 8, *moved):
        put(place, get(place) + shift)

    # The container's object map gets a second record, after its only one.
    number, transaction = 9999, get(newest(own) + 16) + get(newest(theirs) + 16)
    tree = get(get(newest(own) + 160) * BLOCK + 48) * BLOCK
    assert len(list(records(content, tree))) == 1
    struct.pack_into("<I", content, tree + 36, 2)
    struct.pack_into("<HH", content, tree + 60, 256, 256)
    put(tree + BLOCK - 16, 2)
    record = list(records(content, tree))[1]
    struct.pack_into("<QQ", content, record.key, number, get(volume + 16))
    struct.pack_into("<IIQ", content, record.value, 0, BLOCK, volume // BLOCK)
    put(volume + 8, number)
    latest = [at for at in own if get(at + 16) == get(newest(own) + 16)]
    for at in latest:
        put(at + 16, transaction)
        put(at + 40, len(content) // BLOCK)
        struct.pack_into("<I", content, at + 180, 2)
        put(at + 192, number)
    for at in (volume, volume_map, map_tree, tree, *latest):
        content[at : at + BLOCK] = scanning.sealed(content[at : at + BLOCK])
    image.write_bytes(content)
    return image


def test_each_volume_of_a_container_is_read(programs, sample, tmp_path):
    mapped, other = sample("apfs-gpt.img"), tmp_path / "other"
    other.write_bytes(mapped.read_bytes()[40 * 512 :][: 4086 * BLOCK])
    expected = [scanned_listing(programs, each) for each in (sample("apfs.raw"), other)]
    image = with_second_volume(sample("apfs.raw"), other)
    assert [line["name"] for line in programs.run("fs-scan", image)] == ["apfs_test", "ACCEPT"]
    assert [scanned_listing(programs, image, f"--volume={number}") for number in (1, 2)] == expected
    assert library_listing(image, volume=1) == expected[1]


def test_a_refused_volume_does_not_stop_the_others(programs, sample, tmp_path):
    image = tmp_path / "mapped"
    locked, plain = (sample(name).read_bytes() for name in ("apfs-encrypted.img", "hfsplus.raw"))
    parts = [(APFS_TYPE, locked), (CORE_STORAGE_TYPE, bytes(BLOCK)), (OTHER_TYPE, plain)]
    image.write_bytes(with_guid_map(parts, 512))
    done = programs.attempt("fs-scan", image)
    encrypted, core_storage, read = lines_of(done, "volume")
    assert done.returncode == 3
    assert "encrypted" in encrypted["refused"] and "Core Storage" in core_storage["refused"]
    assert counts_of(read) == counts_of(*programs.run("fs-scan", sample("hfsplus.raw")))


@pytest.mark.parametrize(
    ("magic", "offset", "bits", "word"),
    [
        (b"APSB", 56, 0x20, "sealed"),
        (b"APSB", 56, 0x10, "restore"),
        (b"APSB", 160, 1, "return to a snapshot"),
        (b"APSB", 56, 1 << 40, "does not document"),
        (b"NXSB", 64, 0x100, "Fusion"),
        (b"NXSB", 104, 1 << 31, "in pieces"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(programs, sample, magic, offset, bits, word):
    image = sample("apfs.raw")
    scanning.patch_objects(image, magic, offset, "<Q", lambda value: value | bits)
    assert word in refusal(programs, image)


def test_a_compressed_image_is_refused_by_name_and_a_raw_one_with_its_trailer_is_read(
    programs, sample, samples
):
    packed = samples / "images/hfsplus_zlib.dmg"
    assert "UDZO" in refusal(programs, packed)
    image, trailer = sample(packed.name), bytearray(packed.read_bytes()[-512:])
    expected = scanned_listing(programs, image)
    struct.pack_into(">Q", trailer, 32, image.stat().st_size)
    image.write_bytes(image.read_bytes() + trailer)
    assert scanned_listing(programs, image) == expected


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (b"", "no APFS or HFS+"),
        (b"text\n" * 9000, "no APFS or HFS+"),
        (b"encrcdsa" + bytes(BLOCK), "encrypted disk image"),
        (b"sprs" + bytes(BLOCK), "sparse disk image"),
        (b"shdw" + bytes(BLOCK), "ASIF"),
        (b"\x1f\x8b\x08" + bytes(BLOCK), "gunzip"),
        (b"\xfd7zXZ\0" + bytes(BLOCK), "unxz"),
        (struct.pack("<8xH78x2s", 1, b"CS") + bytes(BLOCK), "Core Storage"),
        (bytes(1024) + b"BD" + bytes(BLOCK), "original HFS"),
        (bytes(32) + b"NXSB", "is damaged"),
        (with_guid_map([(APFS_TYPE, bytes(BLOCK))], 512), "lost its file system's signature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_by_name(programs, tmp_path, content, word):
    (tmp_path / "image").write_bytes(content)
    assert word in refusal(programs, tmp_path / "image")


def test_what_is_no_image_is_refused_without_blocking(programs, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "x.sparsebundle/bands").mkdir(parents=True)
    assert "neither an image file nor a device" in refusal(programs, tmp_path / "pipe")
    assert "unmount it" in refusal(programs, tmp_path)
    (tmp_path / "x.sparsebundle/token").write_bytes(b"encrcdsa")
    assert "encrypted sparse bundle" in refusal(programs, tmp_path / "x.sparsebundle")
    assert "No such file" in refusal(programs, tmp_path / "absent")


@pytest.mark.parametrize("name", SAMPLES)
def test_an_image_that_was_cut_short_is_refused(programs, sample, name):
    image = sample(name)
    os.truncate(image, image.stat().st_size // 2)
    assert "cut short" in refusal(programs, image)


def test_a_lost_checkpoint_does_not_pass_for_the_one_before(programs, sample):
    image = sample("apfs.raw")
    content = bytearray(image.read_bytes())
    latest = content.index(content[8:40], BLOCK)
    content[latest + 100] ^= 1
    image.write_bytes(content)
    assert "latest checkpoint is lost" in refusal(programs, image)


def test_top_enumerates_one_folder(programs, sample):
    image = sample("apfs-gpt.img")
    assert list(scanned_listing(programs, image, "--top=/dir1//nested/")) == ["/deep.txt"]
    for top in ("dir", "hello.txt", "dir1/absent"):
        assert f"no folder {top}" in refusal(programs, image, f"--top={top}")


@pytest.mark.parametrize(("name", "reseal"), [*((name, False) for name in SAMPLES), ("apfs-gpt.img", True)])
def test_damage_gives_a_message_or_the_true_counts(programs, raw_device, sample, name, reseal):
    for flags in ([], ["--lenient", "--largest", "--cache-bytes=16384"]):
        assert scanning.check_mutations(programs, raw_device, sample(name), 60, reseal, flags) > 0
