"""fs-replay on real file systems, watched by the kernel's own counters and by filefrag."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from support.environment import linux_only

MIB = 2**20
READS = [
    (int(block) * 4096, 4096 * (1 + int(block) % 3)) for block in np.random.default_rng(1).permutation(300)
]


def listing(folder, reads):
    path = folder / "reads"
    path.write_text("".join(f"{offset} {size}\n" for offset, size in reads))
    return path


@pytest.fixture
def written(programs, scratch_parent):
    path = scratch_parent / "span"
    programs.run("fs-replay", "write", "--bytes", 2 * MIB, path)
    return path


@contextmanager
def loop_volume(folder, size):
    """A small ext4 volume of the test's own: its folder, and its device's counters."""
    image, mount = folder / "image", folder / "mount"
    mount.mkdir()
    subprocess.run(
        ["mkfs.ext4", "-q", "-b4096", "-m0", "-O^has_journal", "-Elazy_itable_init=0", image, size],
        check=True,
    )
    subprocess.run(["mount", "-o", "loop", image, mount], check=True)
    try:
        device = mount.stat().st_dev
        yield mount, Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
    finally:
        subprocess.run(["umount", mount], check=True)


def test_the_whole_span_is_written(written):
    assert written.stat().st_blocks * 512 >= written.stat().st_size == 2 * MIB
    content = written.read_bytes()
    assert len({content[at : at + 4096] for at in range(0, len(content), 4096)}) == 512


@pytest.mark.parametrize("depth", [1, 8])
def test_every_read_comes_from_the_device_even_if_the_file_was_cached(programs, written, depth):
    written.read_bytes()
    (row,) = programs.run("fs-replay", "read", "--depth", depth, written, listing(written.parent, READS * 2))
    total = 2 * sum(size for _, size in READS)
    assert (row["requests"], row["bytes"], row["cold"]) == (600, total, True)
    assert row["read_bytes"] >= total


@pytest.mark.root
def test_the_device_sees_each_read_and_no_other(programs, scratch_parent):
    with loop_volume(scratch_parent, "16M") as (mount, counters):
        programs.run("fs-replay", "write", "--bytes", 2 * MIB, mount / "span")
        before = np.array(counters.read_text().split(), dtype=int)
        (row,) = programs.run("fs-replay", "read", mount / "span", listing(scratch_parent, READS))
        requests, _, sectors = (np.array(counters.read_text().split(), dtype=int) - before)[:3]
    assert (requests, sectors * 512) == (len(READS), row["bytes"])
    assert (row["pieces"], row["travel_ratio"]) == (1, 1)


def test_the_time_limit_stops_after_the_reads_in_flight(programs, written):
    reads = listing(written.parent, READS)
    (row,) = programs.run("fs-replay", "read", "--seconds", 1e-9, "--depth", 4, written, reads)
    assert (row["requests"], row["bytes"]) == (4, sum(size for _, size in READS[:4]))


def test_each_read_waits_for_the_pause(programs, written):
    (row,) = programs.run("fs-replay", "read", "--pause", 0.01, written, listing(written.parent, READS[:5]))
    assert row["seconds"] >= 0.05


def test_what_is_read_is_checked(programs, written):
    with open(written, "r+b") as file:
        file.seek(3 * 4096 - 8)
        file.write(bytes(8))
    done = programs.attempt("fs-replay", "read", written, listing(written.parent, [(0, 4096), (4096, 8192)]))
    assert (done.returncode, done.stdout) == (1, "")
    assert "does not hold at offset 4096" in done.stderr


def test_an_existing_file_is_never_written(programs, scratch_parent):
    (scratch_parent / "mine").write_text("precious")
    done = programs.attempt("fs-replay", "write", "--bytes", 4096, scratch_parent / "mine")
    assert done.returncode == 1 and "File exists" in done.stderr
    assert (scratch_parent / "mine").read_text() == "precious"


@linux_only
def test_a_file_in_memory_is_refused(programs):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        path = Path(name) / "span"
        done = programs.attempt("fs-replay", "write", "--bytes", 2 * MIB, path)
        if not done.returncode:  # Since Linux 6.6, tmpfs accepts O_DIRECT.
            done = programs.attempt("fs-replay", "read", path, listing(path.parent, READS))
    assert (done.returncode, done.stdout) == (3, "")
    assert f"{path} cannot be read cold" in done.stderr


@pytest.mark.root
def test_a_badly_fragmented_file_is_refused(programs, scratch_parent):
    with loop_volume(scratch_parent, "64M") as (mount, _):
        with open(mount / "filler", "wb") as filler:
            free = os.statvfs(mount).f_bavail * 4096 - 32768
            os.posix_fallocate(filler.fileno(), 0, free)
        for start in range(0, 48 * MIB, 3 * MIB):
            subprocess.run(["fallocate", "-p", f"-o{start}", f"-l{MIB}", mount / "filler"], check=True)
        done = programs.attempt("fs-replay", "write", "--bytes", 14 * MIB, mount / "span")
        extents = subprocess.run(
            ["filefrag", mount / "span"], capture_output=True, text=True, check=True
        ).stdout
    assert (done.returncode, done.stdout) == (3, "")
    pieces = re.search(r"span is badly fragmented: its (\d+) pieces", done.stderr)[1]
    assert 14 <= int(pieces) <= int(re.search(r"(\d+) extents found", extents)[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no reads"),
        ("0 4096\n4096\n", "line 2: expected an offset and a length"),
        ("-4096 4096\n", "line 1: expected"),
        ("0 4096 1\n", "line 1: expected"),
        ("512 4096\n", "whole blocks"),
        ("0 0\n", "whole blocks"),
        (f"{2 * MIB} 4096\n", "beyond the file"),
        (f"{2**64 - 4096} 8192\n", "beyond the file"),
    ],
)
def test_a_bad_list_is_refused_by_line(programs, written, text, message):
    (written.parent / "reads").write_text(text)
    done = programs.attempt("fs-replay", "read", written, written.parent / "reads")
    assert done.returncode == 1 and message in done.stderr


def test_a_list_may_have_blank_lines_and_any_line_ends(programs, written):
    (written.parent / "reads").write_bytes(b"0\t4096\r\n\r\n 8192 4096")
    assert programs.run("fs-replay", "read", written, written.parent / "reads")[0]["requests"] == 2


@pytest.mark.parametrize(
    "arguments",
    [["write", "f"], ["write", "--bytes", 100, "f"], ["read", "f"], ["read", "--depth", 0, "f", "r"]],
)
def test_a_bad_command_line_exits_with_2(programs, tmp_path, arguments):
    assert programs.attempt("fs-replay", *arguments, cwd=tmp_path).returncode == 2
    assert not list(tmp_path.iterdir())
