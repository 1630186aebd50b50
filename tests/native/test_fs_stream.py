"""fs-stream against zstd's own decoder."""

import os
import random
import subprocess
import sys

import pytest

from support.environment import require

MIB = 1 << 20


def mixed(size):
    """Blocks that take very different times to compress, so that threads finish out of order."""
    generator = random.Random(size)
    blocks = (generator.randbytes(MIB // 2).hex().encode() if n % 3 == 0 else bytes(MIB) for n in range(12))
    return b"".join(blocks)[:size]


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in"
    path.write_bytes(mixed(3 * MIB + 17))
    return path


@pytest.mark.parametrize("size", [1, MIB, 11 * MIB + 1])
def test_zstd_reads_the_same_archive_from_any_number_of_threads(programs, tmp_path, size):
    require("zstd")
    (tmp_path / "in").write_bytes(mixed(size))
    archives = set()
    for threads in (1, 2, 7):
        output = tmp_path / f"{threads}.zst"
        arguments = ["--codec=zstd-1", f"--threads={threads}", tmp_path / "in", output]
        (row,) = programs.run("fs-stream", "compress", *arguments)
        assert (row["bytes"], row["output_bytes"], row["threads"]) == (size, output.stat().st_size, threads)
        archives.add(output.read_bytes())
    (archive,) = archives
    assert subprocess.run(["zstd", "-d"], input=archive, capture_output=True, check=True).stdout == mixed(
        size
    )


@pytest.mark.parametrize("codec", [[], ["--codec=lz4"], ["--codec=zlib-1"]], ids=str)
@pytest.mark.parametrize("size", [0, MIB + 1])
def test_incompressible_input_round_trips(programs, tmp_path, codec, size):
    (tmp_path / "in").write_bytes(random.Random(1).randbytes(size))
    (row,) = programs.run("fs-stream", "compress", *codec, tmp_path / "in", tmp_path / "out")
    assert programs.run("fs-stream", "check", *codec, tmp_path / "in", tmp_path / "out")
    assert size <= row["output_bytes"] <= 1.01 * size


def test_to_nowhere_does_the_same_work_and_writes_nothing(programs, source, tmp_path):
    (discarded,) = programs.run("fs-stream", "compress", source)
    assert list(tmp_path.iterdir()) == [source]
    (kept,) = programs.run("fs-stream", "compress", source, tmp_path / "out")
    assert discarded["output_bytes"] == kept["output_bytes"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1],
        lambda data: data[: 12 + int.from_bytes(data[8:12], "little")],
        lambda data: data + data,
        lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:],
        lambda data: data[:8] + b"\xff\xff\xff\xff" + data[12:],
    ],
    ids=["cut", "cut between blocks", "too long", "flipped bit", "huge length"],
)
def test_check_finds_damage(programs, source, tmp_path, damage):
    output = tmp_path / "out"
    programs.run("fs-stream", "compress", source, output)
    output.write_bytes(damage(output.read_bytes()))
    done = programs.attempt("fs-stream", "check", source, output)
    assert done.returncode == 1
    assert str(output) in done.stderr


def test_never_overwrites(programs, source):
    assert "File exists" in programs.attempt("fs-stream", "compress", source, source).stderr
    assert source.read_bytes() == mixed(3 * MIB + 17)


@pytest.mark.parametrize("option", ["--threads=0", "--threads=257", "--codec=zip"])
def test_bad_options_are_refused(programs, source, option):
    assert programs.attempt("fs-stream", "compress", option, source).returncode == 2


@pytest.mark.skipif(sys.platform != "linux", reason="sets an address-space limit")
def test_memory_does_not_grow_with_the_input(plain_programs, tmp_path):
    (tmp_path / "in").touch()
    os.truncate(tmp_path / "in", 512 * MIB)
    limited = ["sh", "-c", 'ulimit -d 131072 && exec "$@"', "sh", plain_programs.path("fs-stream")]
    done = subprocess.run([*limited, "compress", "--threads=2", tmp_path / "in"], check=False)
    assert done.returncode == 0


def test_a_fifo_is_refused_without_waiting_for_a_writer(programs, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert "not a regular file" in programs.attempt("fs-stream", "compress", tmp_path / "fifo").stderr
