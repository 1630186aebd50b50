"""fs-xfer's content, timing and checks."""

import lzma
import os
import zlib

import pytest

MIB = 1 << 20
FILES = {7: 3 * MIB + 5, 2: 0, 5: 1, 1: MIB}
OPERANDS = [f"{number}:{size}" for number, size in FILES.items()]


@pytest.fixture
def written(programs, tmp_path):
    return programs.run("fs-xfer", "write", "--seed=3", tmp_path, *OPERANDS)


def test_writes_each_size_in_the_order_given(written, tmp_path):
    assert [(row["file"], row["bytes"]) for row in written] == list(FILES.items())
    assert {int(path.stem): path.stat().st_size for path in tmp_path.iterdir()} == FILES
    assert all(0 < row["unflushed_seconds"] < row["seconds"] for row in written)


def test_reads_back_what_it_wrote(programs, written, tmp_path):
    rows = programs.run("fs-xfer", "read", "--seed=3", tmp_path, *OPERANDS)
    assert [row["bytes"] for row in rows] == list(FILES.values())


def test_content_neither_compresses_nor_deduplicates(programs, tmp_path):
    programs.run("fs-xfer", "write", tmp_path, f"1:{40 * MIB}", f"2:{2 * MIB}")
    data = (tmp_path / "1.bin").read_bytes() + (tmp_path / "2.bin").read_bytes()
    assert len({data[start : start + 4096] for start in range(0, len(data), 4096)}) == len(data) // 4096
    assert len(lzma.compress(data[: 3 * MIB], preset=2)) > 3 * MIB


def test_zeros_set_the_compressibility(programs, tmp_path):
    programs.run("fs-xfer", "write", "--zeros=25", tmp_path, f"1:{MIB}")
    assert len(zlib.compress((tmp_path / "1.bin").read_bytes())) / MIB == pytest.approx(0.75, abs=0.02)


def flip_last_byte(path):
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)


def swap_pages(path):
    data = path.read_bytes()
    path.write_bytes(data[4096:8192] + data[:4096] + data[8192:])


@pytest.mark.parametrize("action", ["read", "check"])
@pytest.mark.parametrize(
    "damage",
    [
        flip_last_byte,
        swap_pages,
        lambda path: os.truncate(path, MIB),
        lambda path: os.truncate(path, 4 * MIB),
    ],
)
def test_damage_is_found(programs, written, tmp_path, action, damage):
    damage(tmp_path / "7.bin")
    done = programs.attempt("fs-xfer", action, "--seed=3", tmp_path, *OPERANDS)
    assert (done.returncode, done.stdout) == (1, "")
    assert "7.bin" in done.stderr


def test_another_seed_is_other_content(programs, written, tmp_path):
    assert "differs" in programs.attempt("fs-xfer", "check", "--seed=4", tmp_path, "5:1", f"1:{MIB}").stderr


def test_never_overwrites(programs, tmp_path):
    (tmp_path / "1.bin").write_text("mine")
    assert "File exists" in programs.attempt("fs-xfer", "write", tmp_path, "1:10").stderr
    assert (tmp_path / "1.bin").read_text() == "mine"


@pytest.mark.parametrize("bad", ["2", "2:", "x:5", "2:-5", "2:5GB"])
def test_a_bad_operand_is_refused_before_any_write(programs, tmp_path, bad):
    assert programs.attempt("fs-xfer", "write", tmp_path, "1:10", bad).returncode == 2
    assert not list(tmp_path.iterdir())
