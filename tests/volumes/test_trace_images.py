"""Tracing images that Apple's tools made, bare and behind a partition map."""

import gzip
import struct
import subprocess

import pytest

from fslab.errors import FslabError
from fslab.traces import BLOCK
from fslab.volumes import trace
from fslab.volumes.partitions import Partition, UnreadableImage, locate
from support.environment import require


@pytest.fixture(params=["apfs", "hfsplus"])
def bare(request, samples, tmp_path):
    image = tmp_path / request.param
    image.write_bytes(gzip.decompress((samples / f"images/{request.param}.raw.gz").read_bytes()))
    return image


def with_gpt(content, sector):
    """A map whose first partition is something else, as an EFI partition is in a large image."""
    first = 41  # With 512-byte sectors, not a whole number of blocks.
    header = b"EFI PART".ljust(72, b"\0") + struct.pack("<QII", 2, 128, 128)
    spans = [(36, 40), (first, first + len(content) // sector - 1)]
    table = b"".join((b"\1" * 32 + struct.pack("<QQ", *span)).ljust(128, b"\0") for span in spans)
    front = bytes(sector) + header.ljust(sector, b"\0") + table
    return front.ljust(first * sector, b"\0") + content + bytes(33 * sector)


def requests(walked):
    return walked.trace.start.tolist(), walked.trace.length.tolist()


def test_apples_images_are_walked_and_read(bare):
    assert locate(bare) == (bare.name, 0, bare.stat().st_size)
    walked = trace.walk(bare, "a_directory")
    read = trace.read_file(bare, "a_directory/a_file")
    assert read.data.startswith(b"This is a text file.")
    start = read.trace.start[-1] * BLOCK
    assert bare.read_bytes()[start : start + len(read.data)] == read.data
    names = [f"a_directory/{name}" for name in ("a_file", "another_file", "a_resourcefork")]
    assert walked[1:] == (3, 0, sum(len(trace.read_file(bare, name).data) for name in names))


@pytest.mark.parametrize("sector", [512, 4096])
def test_a_partition_map_does_not_change_the_trace(bare, sector):
    mapped = bare.with_name("mapped")
    mapped.write_bytes(with_gpt(bare.read_bytes(), sector))
    assert locate(mapped) == (bare.name, 41 * sector, bare.stat().st_size)
    assert requests(trace.read_file(mapped, "passwords.txt")) == requests(
        trace.read_file(bare, "passwords.txt")
    )
    assert trace.walk(mapped)[1:] == trace.walk(bare)[1:]


def test_the_partition_map_that_hdiutil_writes(samples, tmp_path):
    require("qemu-img")
    packed, image = samples / "images/hfsplus_zlib.dmg", tmp_path / "raw"
    with pytest.raises(UnreadableImage, match="Only raw"):
        locate(packed)
    subprocess.run(["qemu-img", "convert", "-f", "dmg", "-O", "raw", packed, image], check=True)
    assert locate(image)[:2] == ("hfsplus", 40 * 512)
    walked = trace.walk(image)
    assert walked.files > 5
    assert len(walked.trace) > 0


def test_each_block_is_noted_at_its_first_read_only(tmp_path):
    image = tmp_path / "image"
    image.write_bytes(b"x" * 512 + bytes(8 * BLOCK) + b"x")
    with image.open("rb") as file:
        recorder = trace.Recorder(file.fileno(), Partition("apfs", 512, 8 * BLOCK))
        for offset, size in [
            (2 * BLOCK + 5, 1),
            (2 * BLOCK, BLOCK),
            (BLOCK - 1, 4 * BLOCK),
            (7 * BLOCK, 10**6),
        ]:
            recorder.seek(offset)
            assert recorder.read(size) == bytes(min(size, 8 * BLOCK - offset))
        taken = recorder.take()
    assert list(zip(taken.start, taken.length, strict=True)) == [(2, 1), (0, 2), (3, 2), (7, 1)]


def test_bad_images_and_names_get_a_clear_error(bare):
    content = bare.read_bytes()
    with pytest.raises(FslabError, match="holds no absent"):
        trace.read_file(bare, "absent")
    for damaged, message in [
        (b"", "neither APFS nor HFS"),
        (content[:BLOCK] + bytes(len(content) - BLOCK), "is damaged"),
        (with_gpt(content, 512)[: 2**20], "ends before its partition"),
    ]:
        bare.write_bytes(damaged)
        with pytest.raises(UnreadableImage, match=message):
            trace.walk(bare)
