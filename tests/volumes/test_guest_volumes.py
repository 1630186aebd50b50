"""APFS and HFS+ under Linux's drivers, and the traces of fs-scan and the libraries against the kernel's."""

import random
import re
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest

from fslab.analysis.disk import profiles, replay, variants
from fslab.errors import CommandError, FslabError, Unavailable
from fslab.traces import BLOCK, Trace, counts
from fslab.volumes import hfsplus, trace
from fslab.volumes.guest import GuestImage
from support.scanning import (
    counts_of,
    kernel_listing,
    library_listing,
    lines_of,
    requests_of,
    scanned_listing,
)

pytestmark = pytest.mark.xdist_group("guest-volumes")

TREE = {"files": 6000, "seed": 1}
CYCLES = 3
SIZE = 2**30
FILESYSTEMS = ("apfs", "hfsplus")


@pytest.fixture(scope="module")
def aged(guest_site):
    with ExitStack() as stack:
        volumes = {
            name: stack.enter_context(GuestImage(guest_site, name, SIZE, filesystem=name))
            for name in FILESYSTEMS
        }
        for volume in volumes.values():
            volume.run("fs-tree", "create", f"{volume.path}/tree", **TREE)
            for cycle in range(1, CYCLES + 1):
                volume.run("fs-tree", "age", f"{volume.path}/tree", cycle=cycle, churn=0.2, **TREE)
        yield volumes


def scanned(programs, image, *flags):
    """fs-scan's walk, in the form of the library's."""
    (found,) = programs.run("fs-scan", "--traces", "--top=tree", *flags, image)
    return trace.Walk(Trace.of(requests_of(found["walk_trace"])), *counts_of(found))


@pytest.mark.parametrize("tracer", ["fs-scan", "library"])
@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_the_trace_is_within_5_percent_of_the_kernels(programs, aged, filesystem, tracer):
    volume = aged[filesystem]
    with volume.detached() as image:
        walked = (
            trace.walk(Path(image), "tree") if tracer == "library" else scanned(programs, image, "--as-linux")
        )
    seen, kernel = volume.traced_walk(f"{volume.path}/tree")

    assert walked[1:] == (seen["files"], seen["dirs"], seen["bytes"])
    assert counts(kernel)["bytes"] > 2**20
    assert counts(walked.trace)["bytes"] == pytest.approx(counts(kernel)["bytes"], rel=0.05)
    assert counts(walked.trace)["jumps"] == pytest.approx(counts(kernel)["jumps"], rel=0.05)
    for name in profiles():
        for disk in variants(name).values():
            # Two reads in another order can cost a whole turn, and HFS+'s trace takes only some thirty.
            turns = 3 * 60 / disk.rpm if disk.rpm else 0
            assert replay(walked.trace, disk) == pytest.approx(replay(kernel, disk), rel=0.05, abs=turns)


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_fs_scan_lists_an_aged_volume_as_the_kernel_and_the_library_do(programs, aged, filesystem):
    with aged[filesystem].detached() as image:
        listing = scanned_listing(programs, image)
        assert scanned_listing(programs, image, "--private") == library_listing(Path(image))
        ours, theirs = scanned(programs, image).trace, trace.walk(Path(image), "tree", as_linux=False).trace
    assert listing == kernel_listing(aged[filesystem])
    assert sorted(ours.start) == sorted(theirs.start)


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_fs_scan_goes_backwards_only_between_levels(raw_device, aged, filesystem):
    with aged[filesystem].detached() as image:
        done, reads = raw_device.scan(image, "--traces", "--max-gap=0")
    (found,) = lines_of(done, "volume")
    reported = requests_of(found["scan_trace"])
    real = [(offset // BLOCK, size // BLOCK) for offset, size in reads]
    # After them comes only a second look at HFS+'s header, to see that it has not changed.
    assert reported == (real if filesystem == "apfs" else real[:-1])[-len(reported) :]
    own = Trace.of(reported)
    assert (own.start[1:] < own.end[:-1]).sum() < found["sweeps"] <= 8 < len(own)
    blocks = {block for first, end in zip(own.start, own.end, strict=True) for block in range(first, end)}
    assert blocks >= {start for start, _ in requests_of(found["walk_trace"])}


def test_two_fresh_copies_of_one_tree_differ_too_much_for_one_estimate(programs, aged, guest_site):
    """This is why `fslab scan` gives no time for a fresh copy."""
    times = []
    for by_cp in (True, False):
        with GuestImage(guest_site, "fresh", SIZE, filesystem="apfs") as volume:
            if by_cp:
                volume.host.run(["cp", "-R", f"{aged['apfs'].path}/tree", volume.path], timeout=1200)
            else:
                volume.run("fs-tree", "create", f"{volume.path}/tree", cycle=CYCLES, churn=0.2, **TREE)
            volume.detach()
            times.append(replay(scanned(programs, volume.image, "--as-linux").trace, profiles()["desktop"]))
    assert 0.8 * max(times) > 1.2 * min(times)


def test_reopening_the_library_does_not_change_a_trace(aged, monkeypatch):
    with aged["apfs"].detached() as image:
        usual = trace.walk(Path(image), "tree")
        monkeypatch.setattr(trace, "FILES_PER_OPENING", 10**9)
        plain = trace.walk(Path(image), "tree")
    assert (usual.trace.start.tolist(), usual[1:]) == (plain.trace.start.tolist(), plain[1:])


def test_only_on_hfsplus_do_linuxs_further_reads_add_blocks(aged):
    def blocks(volume):
        with volume.detached() as image:
            return [trace.walk(Path(image), "tree", linux).trace.length.sum() for linux in (True, False)]

    (apfs_with, apfs_without), (hfs_with, hfs_without) = (blocks(aged[name]) for name in FILESYSTEMS)
    assert apfs_with == apfs_without
    assert hfs_with > hfs_without


def test_both_volumes_are_clean_and_hold_the_same_tree(aged):
    listings = []
    for volume in aged.values():
        volume.check()
        script = 'cd "$1" && find tree -type f -exec stat -c "%n %s" {} +'
        listings.append(sorted(volume.host.sh(script, volume.path).stdout.splitlines()))
    assert len(listings[0]) == TREE["files"]
    assert listings[0] == listings[1]


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_a_saved_image_starts_a_new_volume_and_its_file_is_traced(guest_site, filesystem):
    content = random.Random(1).randbytes(300_000)
    volume = GuestImage(guest_site, "small", 2**27, filesystem=filesystem)
    checkpoint = f"{guest_site.checkpoints()}/{filesystem}"
    with volume:
        Path(volume.home, "staged").write_bytes(content)
        volume.host.sh('mkdir "$2/a" && cp "$1/staged" "$2/a/é b"', volume.home, volume.path)
        volume.save(checkpoint)
        volume.host.sh('rm -r "$1/a"', volume.path)
    assert not Path(volume.home).exists()
    volume.source = checkpoint
    with volume:
        assert volume.host.run(["cat", f"{volume.path}/a/é b"]).output == content

    read = trace.read_file(Path(checkpoint), "a/é b")
    data = read.trace[read.lookup_requests :]
    raw = Path(checkpoint).read_bytes()
    assert read.data == content
    assert content in b"".join(raw[a * BLOCK : b * BLOCK] for a, b in zip(data.start, data.end, strict=True))
    assert data.length.sum() * BLOCK < len(content) + 8 * BLOCK


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_the_checker_finds_damage(guest_site, filesystem):
    with GuestImage(guest_site, "damaged", 2**27, filesystem=filesystem) as volume:
        volume.host.sh('mkdir "$1/marker"', volume.path)
        volume.check()
        volume.detach()
        name = "marker".encode("utf-8" if filesystem == "apfs" else "utf-16-be")
        with open(volume.image, "r+b") as image:
            for found in re.finditer(name, image.read()):
                image.seek(found.end())
                image.write(b"\xff" * 8)
        with pytest.raises(CommandError, match=r"Invalid catalog|checksum"):
            volume.check()


@pytest.mark.parametrize("anchored", [True, False])
def test_hfsplus_survives_an_old_file_growing_in_pieces_only_if_anchored(guest_site, monkeypatch, anchored):
    if not anchored:
        monkeypatch.setattr(hfsplus, "anchor_extents_tree", lambda image, node_size: None)
    # Leave 700 holes of a block each. A new file fills 600, for two leaves of extents; the oldest, the rest.
    script = """
    cd "$1" && : >oldest && mkdir a b || exit
    for n in $(seq 700); do echo >a/$n; echo >b/$n; done
    rm -r a && sync && head -c $((600 * 4096)) /dev/zero >new
    """
    with GuestImage(guest_site, "pieces", 2**27, filesystem="hfsplus") as volume:
        volume.host.sh(script, volume.path)
        volume.make_cold()
        volume.host.sh('head -c $((100 * 4096)) /dev/zero >"$1/oldest"', volume.path, check=False)
        with nullcontext() if anchored else pytest.raises(CommandError, match="corrupt"):
            volume.check()


def test_a_snapshot_keeps_deleted_data(guest_site):
    def freed(volume, snapshot):
        volume.host.sh('head -c 8000000 /dev/zero >"$1/file"', volume.path)
        if snapshot:
            volume.snapshot("first")
        volume.make_cold()
        before = volume.space()["used_bytes"]
        volume.host.sh('rm "$1/file"', volume.path)
        volume.make_cold()
        return before - volume.space()["used_bytes"]

    with GuestImage(guest_site, "snapshots", 2**28, filesystem="apfs") as volume:
        assert freed(volume, snapshot=False) > 7e6
        assert freed(volume, snapshot=True) < 1e6
        volume.check()
    with pytest.raises(Unavailable, match="no snapshots"):
        GuestImage(guest_site, "plain", SIZE, filesystem="hfsplus").snapshot("first")


def test_a_crashed_guest_fails_its_volume_and_not_the_next(guest_folder, make_site):
    volume = GuestImage(make_site(), "crashing", 2**27, filesystem="apfs")
    with pytest.raises(FslabError, match=r"(?s)Kernel panic.*sysrq_handle_crash"), volume:
        volume.host.sh("echo c >/proc/sysrq-trigger", timeout=60)
    with volume:
        assert volume.host.exists(volume.path)


def test_a_volume_names_its_driver_and_no_path(guest_site):
    described = GuestImage(guest_site, "apfs", SIZE, filesystem="apfs").describe()
    assert re.fullmatch(r"apfs-dkms \d\S+", described["driver"])
    assert "/" not in str(described)
