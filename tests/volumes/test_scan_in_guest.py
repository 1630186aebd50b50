"""fs-scan on volumes that Linux's drivers wrote, against the kernel and the independent readers."""

import json
import random
import re
import shutil
import struct
import subprocess
import sys
import zlib
from collections import OrderedDict
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import pytest

from fslab.commands.scan import source
from fslab.traces import BLOCK
from fslab.volumes import scan
from fslab.volumes.apfs_nodes import records
from fslab.volumes.compressed import apfs, hfsplus
from fslab.volumes.guest import GuestImage
from support import scanning
from support.environment import require
from support.scanning import counts_of, kernel_listing, library_listing, lines_of, scanned_listing

pytestmark = pytest.mark.xdist_group("guest-scan")

FILESYSTEMS = ("apfs", "hfsplus")

# Enough files for trees of several levels, and one of everything else.
FILL = r"""
cd "$1" && mkdir -p many a/b/c empty || exit
for n in $(seq 400); do echo $n >many/file-$n; done
head -c 70000 /dev/zero >a/b/c/data && ln a/b/c/data link && ln a/b/c/data a/link
ln -s a/b/c/data symlink && mkfifo pipe && touch -d 2001-02-03 old
echo >'quote" back\slash' && echo >файл && echo >"$(printf '%0255d' 7)"
"""


class Formatted(GuestImage):
    """A volume that another command line has formatted."""

    def __init__(self, site, command):
        filesystem = "apfs" if command[0] == "mkapfs" else "hfsplus"
        super().__init__(site, "scanned", 2**27, filesystem=filesystem)
        self.command = command

    def create(self):
        self.site.host.run(["truncate", "-s", self.size, self.image])
        self._plug()
        self.host.run([*self.command, self.device])


@contextmanager
def unmounted(volume):
    with volume.detached() as image:
        yield Path(image)


def copy_of(volume, path):
    with volume.detached() as image:
        subprocess.run(["cp", "--sparse=always", image, path], check=True)
    return path


@pytest.fixture(scope="module", params=FILESYSTEMS)
def states(request, guest_site, tmp_path_factory):
    """Copies of one volume: filled, then while it is mounted, and after most of it has been written again."""
    folder = tmp_path_factory.mktemp(request.param)
    with GuestImage(guest_site, "filled", 2**27, filesystem=request.param) as volume:
        volume.host.sh(FILL, volume.path)
        filled = copy_of(volume, folder / "filled")
        volume.host.sh('echo >"$1/one-more" && sync', volume.path)
        subprocess.run(["cp", "--sparse=always", volume.image, folder / "mounted"], check=True)
        script = 'cd "$1" && rm -r many && sync && for n in $(seq 300); do echo >a/$n; done && sync && rm old'
        volume.host.sh(script, volume.path)
        copy_of(volume, folder / "later")
    yield {"filesystem": request.param} | {name: folder / name for name in ("filled", "mounted", "later")}
    shutil.rmtree(filled.parent)


@pytest.mark.parametrize("command", ["mkapfs", "mkapfs -s", "mkfs.hfsplus", "mkfs.hfsplus -s"])
def test_the_listing_equals_the_kernels_and_the_librarys(programs, guest_site, command):
    with Formatted(guest_site, command.split()) as volume:
        volume.host.sh(FILL + "echo 1 >name && echo 22 >NAME", volume.path)
        with unmounted(volume) as image:
            listing = scanned_listing(programs, image)
            (found,) = programs.run("fs-scan", image)
            assert counts_of(*volume.run("fs-scan", volume.device)) == counts_of(found)
            ours, theirs = scanned_listing(programs, image, "--private"), library_listing(image)
        assert listing == kernel_listing(volume)
        assert counts_of(found)[:2] == counts_of(*volume.run("fs-walk", volume.path))[:2]
    assert found["case_sensitive"] == ("/NAME" in listing) == command.endswith("-s")
    links = ("/link", "/a/link", "/a/b/c/data")
    assert {listing[path][:2] for path in links} == {("file", 70000)}
    # libfshfs follows the hard links that a Mac writes, and not those of Linux.
    unchecked = dict.fromkeys(links if volume.filesystem == "hfsplus" else ())
    assert ours | unchecked == theirs | unchecked


@pytest.mark.parametrize("states", ["hfsplus"], indirect=True)
def test_hfsplus_in_an_hfs_wrapper(programs, states, tmp_path):
    inner = states["filled"]
    wrapper = struct.pack(">2s18xI4xH94x2sHH", b"BD", 8192, 7, b"H+", 3, inner.stat().st_size // 8192)
    image = tmp_path / "wrapped"
    image.write_bytes((bytes(1024) + wrapper).ljust(7 * 512 + 3 * 8192, b"\0") + inner.read_bytes())
    assert scanned_listing(programs, image) == scanned_listing(programs, inner)


def test_nodes_that_straddle_extents_of_a_catalog_in_many_pieces(programs, guest_site):
    # Holes of three blocks, into which the catalog then grows with nodes of two. The names come first,
    # so that every hole lies beyond the catalog's last extent. The files end inside a block, as Linux
    # otherwise leaves each with the 16 blocks that it set aside.
    script = """
    cd "$1" && mkdir a b && dd if=/dev/zero of=fills-the-gaps-of-mkfs bs=1M count=24 || exit
    for n in $(seq 80); do : >a/$n; : >b/$n; done
    for n in $(seq 80); do printf %12000s >a/$n; printf %12000s >b/$n; done
    rm -r a && sync && for n in $(seq 1500); do : >b/a-rather-long-name-to-fill-the-catalog-$n; done
    """
    with Formatted(guest_site, ["mkfs.hfsplus", "-n", "c=8192", "-c", "c=16"]) as volume:
        volume.host.sh(script, volume.path)
        with unmounted(volume) as image:
            listing = scanned_listing(programs, image)
            (found,) = programs.run("fs-scan", "--traces", image)
            with image.open("rb") as file:
                blocks, *extents = struct.unpack_from(">17I", file.read(2048), 1024 + 272 + 12)
        assert listing == kernel_listing(volume)
    assert blocks > sum(extents[1::2]), "the extents file should be needed"
    assert {length for _, length in scanning.requests_of(found["walk_trace"])} == {1, 2}


def guest_time(volume):
    return volume.host.run(["date", "-u", "+%Y-%m-%dT%H:%M:%SZ"]).stdout.strip()


def fslab_scan(image, *words):
    argv = [sys.executable, "-m", "fslab", "scan", image, *words]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def test_hundreds_of_snapshots(programs, raw_device, guest_site, tmp_path):
    script = """
    cd "$1" && for n in $(seq 512); do
        echo $n >>many/file-$((n % 7 + 1)) && echo >new-$n && apfs-snap . s$n || exit
    done
    rm -r a new-1* && echo >last
    """
    with GuestImage(guest_site, "snapshots", 2**28, filesystem="apfs") as volume:
        began = guest_time(volume)
        volume.host.sh(FILL + script, volume.path, timeout=1200)
        ended = guest_time(volume)
        copy = copy_of(volume, tmp_path / "image")
        with unmounted(volume) as image:
            listing = scanned_listing(programs, image)
            assert programs.run("fs-scan", image)[0]["snapshots"] == 512
        assert listing == kernel_listing(volume)
    assert "/last" in listing and "/new-512" in listing and "/new-1" not in listing

    dated = re.findall(r"^  (\S+Z)  (s\d+)$", fslab_scan(copy), re.MULTILINE)
    assert {name for _, name in dated} == {f"s{n}" for n in range(1, 513)}
    assert began <= dated[0][0] <= dated[-1][0] <= ended
    with_them, without = (raw_device.scan(copy, "--max-gap=0", *flag)[1] for flag in (["--snapshots"], []))
    blocks = [offset // BLOCK for offset, _ in set(with_them) - set(without)]
    # With a forged checksum, damage to a name or a date need not be noticed, but must not crash.
    scanning.check_mutations(programs, raw_device, copy, 60, True, ["--snapshots"], blocks)
    assert scanning.check_mutations(programs, raw_device, copy, 10, False, ["--snapshots"], blocks) > 0


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_a_compressed_file_has_its_listed_size(programs, guest_site, filesystem):
    # On APFS an attribute of over 3,804 bytes gets blocks of its own. Linux cannot write such a one on HFS+.
    contents = {"short": b"a" * 50_000}
    if filesystem == "apfs":
        contents["long"] = random.Random(1).randbytes(5000)
    with Formatted(guest_site, ["mkapfs" if filesystem == "apfs" else "mkfs.hfsplus"]) as volume:
        for name, content in contents.items():
            attribute = Path(volume.home, name)
            attribute.write_bytes(b"fpmc" + struct.pack("<IQ", 3, len(content)) + zlib.compress(content))
            volume.run("fs-decmpfs", "plant", attribute, f"{volume.path}/{name}")
        volume.detach()
        image = Path(volume.image)
        assert programs.run("fs-scan", image)[0]["bytes"] == 0, "the attribute means nothing without the flag"
        (apfs if filesystem == "apfs" else hfsplus).mark_compressed(image)
        listing = scanned_listing(programs, image, "--private")
        assert listing == library_listing(image)
    assert {name: listing[f"/{name}"][1] for name in contents} == {n: len(c) for n, c in contents.items()}


def link_to_folder(image, name, number):
    """Turn an empty file into a hard link to the folder dir_NUMBER, as Time Machine makes them."""
    content = bytearray(image.read_bytes())
    record = content.index(name.encode("utf-16-be") + b"\0\2") + 2 * len(name)
    content[record + 3] |= 0x20
    struct.pack_into(">I8s", content, record + 44, number, b"fdrpMACS")
    image.write_bytes(content)


def test_a_linked_folder_counts_in_every_backup_and_cannot_loop(programs, guest_site, tmp_path):
    script = """
    cd "$1" && private=$(printf '.HFS+ Private Directory Data\\r') &&
    mkdir -p "$private/dir_77/sub" one two &&
    echo 1234 >"$private/dir_77/sub/file" && : >"$private/dir_77/inner" && : >one/monday && : >two/tuesday
    """
    with Formatted(guest_site, ["mkfs.hfsplus"]) as volume:
        volume.host.sh(script, volume.path)
        image = copy_of(volume, tmp_path / "image")
    for name in ("monday", "tuesday"):
        link_to_folder(image, name, 77)
    listing = scanned_listing(programs, image)
    assert listing["/one/monday/sub/file"][1] == listing["/two/tuesday/sub/file"][1] == 5
    assert counts_of(*programs.run("fs-scan", image)) == (4, 6, 10)
    *paths, once = programs.run("fs-scan", "--list", "--links-once", image)
    assert sum(line["used_bytes"] for line in paths) == once["used_bytes"] > 0
    assert [line["path"] for line in paths if line["bytes"]] == ["/one/monday/sub/file"]
    link_to_folder(image, "inner", 77)
    assert "inside itself" in programs.attempt("fs-scan", image).stderr


def test_a_journal_is_hidden_and_must_have_been_replayed(programs, guest_site):
    with Formatted(guest_site, ["mkfs.hfsplus"]) as volume:
        volume.detach()
        volume.host.run(["mkfs.hfsplus", "-J", volume.device])
        volume.host.run(["blockdev", "--flushbufs", volume.device])
        image = Path(volume.image)
        assert scanned_listing(programs, image) == {}
        assert set(scanned_listing(programs, image, "--private")) == {"/.journal", "/.journal_info_block"}
        with image.open("r+b") as file:
            info = struct.unpack_from(">I", file.read(2048), 1024 + 12)[0] * BLOCK
            file.seek(info)
            (journal,) = struct.unpack_from(">Q", file.read(52), 36)
            file.seek(info)
            file.write(struct.pack(">I", 1))  # It has been used.
            for end, status in ((512, 0), (1024, 3)):
                file.seek(journal)
                file.write(struct.pack("<IIQQ", 0x4A4E4C78, 0x12345678, 512, end))
                file.flush()
                assert programs.attempt("fs-scan", image).returncode == status


def test_a_mounted_volume_is_read_correctly_or_refused_by_name(programs, states):
    done = programs.attempt("fs-scan", states["mounted"])
    if states["filesystem"] == "hfsplus":
        assert done.returncode == 3 and "It is mounted" in done.stderr
    else:
        files, dirs, size = counts_of(*programs.run("fs-scan", states["filled"]))
        assert counts_of(*lines_of(done, "volume")) == (files + 1, dirs, size + 1)


def test_a_volume_that_changes_at_any_moment_is_read_correctly_or_refused_by_name(raw_device, states):
    first, reads = raw_device.scan(states["filled"], "--max-gap=0")
    last, _ = raw_device.scan(states["later"])
    true = {counts_of(*lines_of(done, "volume")) for done in (first, last)}
    refused = 0
    for moment in range(len(reads)):
        done, _ = raw_device.scan(states["filled"], "--max-gap=0", later=states["later"], after=moment)
        if done.returncode:
            assert "changed while it was read" in done.stderr
            refused += 1
        else:
            assert counts_of(*lines_of(done, "volume")) in true
    assert len(true) == 2 and refused


def test_damage_gives_a_message_or_the_true_counts(programs, raw_device, states):
    for reseal in {False, states["filesystem"] == "apfs"}:
        assert scanning.check_mutations(programs, raw_device, states["filled"], 300, reseal) > 15


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_ncdu_and_the_largest_folders_agree_with_du(guest_site, tmp_path, filesystem):
    require("ncdu")
    script = """
    mkdir -p big/one big/two && head -c 900000 /dev/zero >big/one/x && head -c 500000 /dev/zero >big/two/y
    ln big/two/y big/two/again && rm link a/link
    """
    with GuestImage(guest_site, "measured", 2**27, filesystem=filesystem) as volume:
        volume.host.sh(FILL + script, volume.path)
        image = copy_of(volume, tmp_path / "image")
        # BusyBox's du, in KiB. It counts a hard link's blocks once.
        lines = volume.host.sh('cd "$1" && du -k .', volume.path).stdout.splitlines()
    by_du = {path[1:]: int(size) * 1024 for size, path in (line.split("\t") for line in lines)}
    (found,) = json.loads(fslab_scan(image, "--json", "--ncdu", tmp_path / "tree.json"))
    opened = scanning.ncdu_listing(tmp_path / "tree.json")

    def by_ncdu(folder):
        inside = {
            item.get("ino", path): item for path, item in opened.items() if path.startswith(f"{folder}/")
        }
        return sum(item.get("dsize", 0) for item in inside.values())

    assert {folder: by_ncdu(folder) for folder in by_du} == by_du
    assert found["used_bytes"] == by_du[""]
    # /a and /a/b hold nothing but /a/b/c.
    largest = sorted(("/many", "/big", "/big/one", "/big/two", "/a/b/c"), key=by_du.get, reverse=True)
    assert found["largest_folders"] == [{"path": path, "used_bytes": by_du[path]} for path in largest]


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_a_mounted_folder_leads_to_its_device(guest_site, filesystem, capsys):
    with GuestImage(guest_site, "mounted", 2**27, filesystem=filesystem) as volume:
        volume.host.sh(FILL + "sync", volume.path)
        volume.host.install([scan.PROGRAM], volume.host.bin)
        device = source.locate(volume.host, f"{volume.path}/a/b")
        (found,) = scan.scan(volume.host, device).volumes
        (walked,) = volume.run("fs-walk", volume.path)
        assert device == volume.device and f"`umount {volume.path}`" in capsys.readouterr().err
    if filesystem == "apfs":
        assert counts_of(found)[:2] == counts_of(walked)[:2]
    else:
        assert "It is mounted" in found["refused"]


def simulated_reads(content, capacity):
    """The blocks that a walk of a small APFS container reads, with a cache of so many nodes.

    This shares nothing with fs-scan. It takes the volume to have no snapshots, links or compressed files.
    """

    def number(place, layout="<Q"):
        return struct.unpack_from(layout, content, place)[0]

    def leaves(node, above, resolve):
        """Each record, with the nodes on the way to it. Each of those comes with the nodes that locate it."""
        block, locators = resolve(node)
        way = [*above, (block, locators)]
        for record in records(content, block * BLOCK):
            if number(block * BLOCK + 34, "<H"):
                yield from leaves(number(record.value), way, resolve)
            else:
                yield record, way

    def object_map(block):
        found = leaves(number(block * BLOCK + 48), [], lambda node: (node, []))
        return {number(record.key): (number(record.value + 8), way) for record, way in found}

    superblocks = [at for at in range(0, len(content), BLOCK) if content[at + 32 : at + 36] == b"NXSB"]
    container = max(superblocks, key=lambda at: number(at + 16))
    volume = object_map(number(container + 160))[number(container + 184)][0] * BLOCK
    inodes, folders = {}, {}
    for record, way in leaves(number(volume + 136), [], object_map(number(volume + 128)).get):
        kind, owner = divmod(number(record.key), 2**60)
        if kind == 3:
            inodes[owner] = way
        elif kind == 9:
            folders.setdefault(owner, []).append(
                (number(record.value), number(record.value + 16, "<H") == 4, way)
            )

    def lookups(folder):
        entries = folders.get(folder, [])
        yield inodes[folder]
        yield from (way for _, _, way in entries)
        yield from (inodes[inode] for inode, is_folder, _ in entries if not is_folder)
        for inode in (inode for inode, is_folder, _ in entries if is_folder):
            yield from lookups(inode)

    cache, reads = OrderedDict(), []

    def fetch(way):
        for block, locators in way:
            if block not in cache:
                fetch(locators)
                reads.append(block)
            cache[block] = cache.pop(block, None)
            if len(cache) > capacity:
                cache.popitem(last=False)

    fetch(inodes[2])
    reads.clear()  # Those are of mounting.
    for way, _ in groupby(lookups(2)):  # A driver stays in a leaf for as long as it has the records.
        fetch(way)
    return reads


def test_a_finite_cache_reads_what_a_simulation_does(programs, guest_site, tmp_path):
    script = 'cd "$1" && mkdir $(seq 20) && for n in $(seq 3000); do : >$((n * n / 7 % 20 + 1))/file-$n; done'
    with GuestImage(guest_site, "arrivals", 2**27, filesystem="apfs") as volume:
        volume.host.sh(script, volume.path)
        image = copy_of(volume, tmp_path / "image")
    content, lengths = image.read_bytes(), []
    for nodes in (10, 60, 150, 10**6):
        (found,) = programs.run("fs-scan", "--traces", f"--cache-bytes={nodes * BLOCK}", image)
        reads = [block for block, _ in scanning.requests_of(found["walk_trace"])]
        assert reads == simulated_reads(content, nodes)
        lengths.append(len(reads))
    assert (
        lengths[0] > lengths[1] > lengths[2] > lengths[3] == programs.run("fs-scan", image)[0]["walk_blocks"]
    )
