"""Listing an image with fs-scan and with the independent readers, and changing one byte by byte."""

import gzip
import json
import os
import random
import stat
import struct
import subprocess
import unicodedata
import zlib
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from fslab.traces import BLOCK
from fslab.volumes.partitions import Partition, locate
from fslab.volumes.trace import Recorder
from support.environment import require

SAMPLES = ("apfs.raw", "apfs-gpt.img", "hfsplus.raw", "hfsplus-apm.img", "hfsplus_zlib.dmg")
TYPES = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "symlink"}
PASSPHRASE = "hunter2hunter2"  # published with apfs-encrypted.img
COUNTS = ("files", "dirs", "bytes")


def unpacked(samples, name, folder):
    """A sample as a raw image."""
    image = folder / name
    if name.endswith(".dmg"):
        require("qemu-img")
        argv = ["qemu-img", "convert", "-f", "dmg", "-O", "raw", samples / "images" / name, image]
        subprocess.run(argv, check=True, capture_output=True)
    else:
        image.write_bytes(gzip.decompress((samples / "images" / f"{name}.gz").read_bytes()))
    return image


def lines_of(done, kind):
    lines = [json.loads(line) for line in done.stdout.split("\n") if line]
    return [line for line in lines if line["kind"] == kind]


def counts_of(volume):
    return tuple(volume[key] for key in COUNTS)


def requests_of(text):
    numbers = list(map(int, text.split()))
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _item(mode, size, seconds):
    kind = TYPES.get(stat.S_IFMT(mode), "other")
    return kind, 0 if kind == "folder" else size, f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def listing_of(paths):
    return {line["path"]: (line["type"], line["bytes"], line["modified"]) for line in paths}


def scanned_listing(programs, image, *flags, **options):
    """Each path's type, size and time. The volume's counts must be those of this listing."""
    *paths, volume = programs.run("fs-scan", "--list", *flags, image, **options)
    sizes = [line["bytes"] for line in paths if line["type"] != "folder"]
    assert counts_of(volume) == (len(sizes), len(paths) - len(sizes), sum(sizes))
    assert counts_of(volume) == counts_of(*programs.run("fs-scan", *flags, image, **options))
    listing = listing_of(paths)
    assert len(listing) == len(paths)
    return listing


def library_listing(image, partition=None, volume=0, passphrase=None):
    """The same from libfsapfs or libfshfs, which show HFS+'s private files too."""
    import pyfsapfs
    import pyfshfs

    partition = partition or locate(image)
    apfs = partition.kind == "apfs"

    def below(folder, path):
        for entry in folder.sub_file_entries:
            own, mode, size = f"{path}/{entry.name}", entry.file_mode, entry.size
            if not apfs:
                yield own, _item(mode, size, entry.get_modification_time_as_integer() - 2082844800)
            else:
                # libfsapfs gives a link no size, where a Mac gives the length of its target. It also has the
                # times of creation and modification the other way round from Apple's document and the kernel.
                size = len(entry.symbolic_link_target.encode()) if stat.S_ISLNK(mode) else size
                yield own, _item(mode, size, entry.get_creation_time_as_integer() // 10**9)
            if stat.S_ISDIR(mode):
                yield from below(entry, own)

    with image.open("rb") as file:
        handle = pyfsapfs.container() if apfs else pyfshfs.volume()
        handle.open_file_object(Recorder(file.fileno(), partition))
        opened = handle.get_volume(volume) if apfs else handle
        if passphrase:
            opened.set_password(passphrase)
            opened.unlock()
        return dict(below(opened.get_root_directory(), ""))


def as_macos_shows(listing):
    return {path: item for path, item in listing.items() if "HFS+ Private" not in path}


def with_guid_map(partitions, sector):
    """Partitions, each a type and its content. With 512-byte sectors none starts on a whole block."""
    table, first = b"", 41
    for kind, content in partitions:
        last = first + len(content) // sector - 1
        table += (kind.ljust(32, b"\2") + struct.pack("<QQ", first, last)).ljust(128, b"\0")
        first = last + 1
    table = table.ljust(128 * 128, b"\0")
    header = b"EFI PART".ljust(72, b"\0") + struct.pack("<QIII", 2, 128, 128, zlib.crc32(table))
    front = bytes(sector) + header.ljust(sector, b"\0") + table
    return front.ljust(41 * sector, b"\0") + b"".join(content for _, content in partitions)


def partition_from(image, kind, offset):
    return Partition(kind, offset, image.stat().st_size - offset)


def kernel_listing(volume):
    """The same from the guest's kernel. Its APFS driver too gives a link no size."""
    script = 'cd "$1" && find . -mindepth 1 -exec stat -c "%f %s %Y %n" {} +'
    listing = {}
    for line in filter(None, volume.host.sh(script, volume.path).stdout.split("\n")):
        mode, size, time, path = line.split(" ", 3)
        if stat.S_ISLNK(int(mode, 16)):
            size = len(volume.host.run(["readlink", "-n", f"{volume.path}/{path}"]).output)
        if volume.filesystem == "hfsplus":  # It stores accents decomposed, and Linux composes them again.
            path = unicodedata.normalize("NFD", path)
        listing[path[1:]] = _item(int(mode, 16), int(size), int(time))
    return listing


def ncdu_listing(export):
    """Each path of an export, with what the real ncdu knows of it once it has read that."""

    def below(items, path):
        for item in items:
            own, *inside = item if isinstance(item, list) else [item]
            yield f"{path}/{own['name']}", own
            yield from below(inside, f"{path}/{own['name']}")

    done = subprocess.run(["ncdu", "-0", "-f", export, "-o", "-"], capture_output=True, check=True)
    return dict(below(json.loads(done.stdout)[3][1:], ""))


def fletcher(block):
    modulus = 2**32 - 1
    sums = np.frombuffer(block, "<u4")[2:].cumsum(dtype=np.uint64)
    low = modulus - (int(sums[-1]) + int(sums.sum())) % modulus
    return struct.pack("<II", low, modulus - (int(sums[-1]) + low) % modulus)


def sealed(block):
    """An APFS block with the right checksum."""
    return fletcher(bytes(block)) + bytes(block[8:])


def patch_objects(image, magic, offset, layout, change):
    """Change one field of every APFS superblock with this signature, in a bare container."""
    content = bytearray(image.read_bytes())
    for start in range(0, len(content), BLOCK):
        if content[start + 32 : start + 36] == magic:
            (value,) = struct.unpack_from(layout, content, start + offset)
            struct.pack_into(layout, content, start + offset, change(value))
            content[start : start + BLOCK] = sealed(content[start : start + BLOCK])
    image.write_bytes(content)


class RawDevice:
    """Runs fs-scan on a file as if it were a raw device, through tests/standins/native/raw_device.c."""

    def __init__(self, programs, folder):
        self.programs, self.log, self.library = programs, folder / "reads", folder / "raw_device.so"
        source = Path(__file__).parents[1] / "standins/native/raw_device.c"
        subprocess.run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", source, "-o", self.library], check=True)

    def scan(self, image, *flags, later=None, after=0, **options):
        """The finished process, and the offset and size of each read. `later` is the image after so many."""
        settings = {"LD_PRELOAD": self.library, "READ_LOG": self.log}
        settings |= {"LATER_IMAGE": later, "CHANGE_AFTER": after} if later else {}
        environment = os.environ | {key: str(value) for key, value in settings.items()}
        done = self.programs.attempt("fs-scan", *flags, image, env=environment, **options)
        return done, requests_of(self.log.read_text())


def mutations(image, reads, seed, count, reseal):
    """Damage the image in one small way after another, in the blocks that are read, and undo each.

    With `reseal`, an APFS block gets a right checksum again, so that the damage reaches the parsers.
    """
    generator = random.Random(seed)
    with image.open("r+b", buffering=0) as file:
        starts = sorted({start for offset, size in reads for start in range(offset, offset + size, BLOCK)})
        blocks = {start: os.pread(file.fileno(), BLOCK, start) for start in starts}
        # Most bytes are unused zeros, so the damage goes to those in use, and to their neighbours.
        used = {start: np.flatnonzero(np.frombuffer(block, np.uint8)) for start, block in blocks.items()}
        targets = [start for start in starts if len(used[start])]
        for _ in range(count):
            (start,) = generator.choices(targets, [min(len(used[each]), 400) for each in targets])
            original, changed = blocks[start], bytearray(blocks[start])
            place = min(max(generator.choice(used[start]) + generator.randint(-3, 3), 0), len(original) - 1)
            was = original[place]
            changed[place] = generator.choice(
                [each for each in (0, 255, (was + 1) % 256, was ^ 1 << generator.randrange(8)) if each != was]
            )
            if reseal and original[:8] == fletcher(original):
                changed = sealed(changed)
            os.pwrite(file.fileno(), changed, start)
            yield start + place
            os.pwrite(file.fileno(), original, start)


def check_mutations(programs, device, image, count, reseal=False, flags=(), blocks=None, **options):
    """Damage gives a message or the true counts, and never a crash or a loop. Returns how many were noticed.

    Only a checksum can vouch for a file's size, so without one the sizes are not compared. With a forged
    one, neither are the counts: a file that has become a folder is a sound volume again. `blocks` confines
    the damage to those.
    """
    done, reads = device.scan(image, "--private", *flags, **options)
    reads = [(block * BLOCK, BLOCK) for block in blocks] if blocks else reads
    (true,) = lines_of(done, "volume")
    compared = () if reseal else COUNTS if true["filesystem"] == "apfs" else ("files", "dirs")
    noticed = 0
    for place in mutations(image, reads, seed=1, count=count, reseal=reseal):
        done = programs.attempt(
            "fs-scan", "--private", "--list", "--traces", *flags, image, timeout=60, **options
        )
        assert done.returncode in (0, 1, 3), (place, done.stderr)
        assert done.returncode == 0 or str(image) in done.stderr, (place, done.stderr)
        noticed += bool(done.stderr)
        if not done.stderr:
            (found,) = lines_of(done, "volume")
            assert [found[key] for key in compared] == [true[key] for key in compared], place
    return noticed
