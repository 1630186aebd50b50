"""fs-scan on volumes that Linux's drivers wrote, against the kernel and the independent readers."""

import random
import shutil
import struct
import subprocess
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest

from fslab.traces import BLOCK
from fslab.volumes.compressed import apfs, hfsplus
from fslab.volumes.guest import GuestImage
from support import scanning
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


def test_hundreds_of_snapshots(programs, guest_site):
    script = """
    cd "$1" && for n in $(seq 512); do
        echo $n >>many/file-$((n % 7 + 1)) && echo >new-$n && apfs-snap . s$n || exit
    done
    rm -r a new-1* && echo >last
    """
    with GuestImage(guest_site, "snapshots", 2**28, filesystem="apfs") as volume:
        volume.host.sh(FILL + script, volume.path, timeout=1200)
        with unmounted(volume) as image:
            listing = scanned_listing(programs, image)
            assert programs.run("fs-scan", image)[0]["snapshots"] == 512
        assert listing == kernel_listing(volume)
    assert "/last" in listing and "/new-512" in listing and "/new-1" not in listing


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
