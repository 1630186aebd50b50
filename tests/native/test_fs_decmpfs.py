"""The encoder against files from a Mac, and against a decoder that shares no code with it."""

import os
import random
import struct
import zlib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

CHUNK = 65536


def inflate(chunk):
    return chunk[1:] if chunk[0] == 0xFF else zlib.decompress(chunk)


def decode(name):
    attribute = name.with_suffix(".xattr").read_bytes()
    magic, kind, size = struct.unpack_from("<4sIQ", attribute)
    assert magic == b"fpmc"
    assert len(attribute) <= 3802
    assert name.with_suffix(".rsrc").exists() == (kind == 4)
    if kind == 3:
        chunks = [attribute[16:]]
    else:
        fork = name.with_suffix(".rsrc").read_bytes()
        (count,) = struct.unpack_from("<I", fork, 0x104)
        table = struct.iter_unpack("<II", fork[0x108 : 0x108 + 8 * count])
        chunks = [fork[0x104 + offset :][:length] for offset, length in table]
        assert len(fork) == 314 + 8 * count + sum(map(len, chunks))
    pieces = [inflate(chunk) for chunk in chunks]
    assert all(len(chunk) <= len(piece) + 1 for chunk, piece in zip(chunks, pieces, strict=True))
    assert all(len(piece) == CHUNK for piece in pieces[:-1])
    assert sum(map(len, pieces)) == size
    return b"".join(pieces)


def encode(tools, folder, data, *options):
    (folder / "in").write_bytes(data)
    return tools("fs-decmpfs", "encode", *options, folder / "in", folder / "out")


def test_fork_equals_one_written_on_a_mac(tools, samples, tmp_path):
    encode(tools, tmp_path, (samples / "decmpfs/zlib.expected").read_bytes())
    assert (tmp_path / "out.rsrc").read_bytes() == (samples / "decmpfs/real_zlib_rsrc.rsrc").read_bytes()
    assert (tmp_path / "out.xattr").read_bytes() == struct.pack("<4sIQ", b"fpmc", 4, 150000)


def test_inline_payload_equals_one_written_on_a_mac(tools, samples, tmp_path):
    encode(tools, tmp_path, (samples / "decmpfs/real_zlib_inline.expected").read_bytes())
    payload = (samples / "decmpfs/real_zlib_inline.payload").read_bytes()
    assert (tmp_path / "out.xattr").read_bytes() == struct.pack("<4sIQ", b"fpmc", 3, 2000) + payload


def test_accounting_gives_the_posts_totals(tools, tmp_path):
    (tmp_path / "plain").write_bytes(bytes(5_168_509))
    (tmp_path / "pdf.xattr").write_bytes(struct.pack("<4sIQ", b"fpmc", 4, 5_168_509))
    (tmp_path / "pdf.rsrc").write_bytes(bytes(3_735_071))

    assert tools("fs-decmpfs", "info", tmp_path / "plain")["total_bytes"] == 5_169_400
    compressed = tools("fs-decmpfs", "info", "--encoded", tmp_path / "pdf")
    assert compressed["bytes"] == 5_168_509
    assert compressed["stored_bytes"] == 3_735_087
    assert compressed["total_bytes"] == 3_736_352
    assert f"{compressed['saving']:.1%}" == "27.7%"


@pytest.mark.parametrize(("size", "regime"), [(3785, "inline"), (3786, "fork")])
def test_inline_limit_counts_the_raw_marker(tools, tmp_path, size, regime):
    row = encode(tools, tmp_path, random.Random(0).randbytes(size))
    assert (row["regime"], row["raw_chunks"]) == (regime, 1)


@pytest.mark.parametrize(("size", "regime"), [(CHUNK, "inline"), (CHUNK + 1, "fork")])
def test_only_a_single_chunk_goes_inline(tools, tmp_path, size, regime):
    assert encode(tools, tmp_path, bytes(size))["regime"] == regime


SIZES = st.integers(0, 5000) | st.sampled_from([3785, 3786, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK])


@settings(max_examples=60)
@given(pieces=st.lists(st.tuples(SIZES, st.sampled_from([1, 4, 256])), max_size=3), level=st.integers(1, 9))
@example(pieces=[], level=5)
@example(pieces=[(1, 256)], level=5)
@example(pieces=[(CHUNK, 256), (CHUNK, 4), (1, 1)], level=5)
def test_round_trip(tools, tmp_path_factory, pieces, level):
    folder = tmp_path_factory.mktemp("round-trip")
    data = b"".join(bytes(random.Random(size).choices(range(symbols), k=size)) for size, symbols in pieces)
    row = encode(tools, folder, data, "--level", level)
    assert decode(folder / "out") == data
    assert row["stored_bytes"] == sum(path.stat().st_size for path in folder.glob("out.*"))


def test_info_names_apples_other_codecs(tools, samples, tmp_path):
    (tmp_path / "words.xattr").write_bytes(struct.pack("<4sIQ", b"fpmc", 8, 80000))
    (tmp_path / "words.rsrc").symlink_to(samples / "decmpfs/lzvn.rsrc")
    row = tools("fs-decmpfs", "info", "--encoded", tmp_path / "words")
    assert (row["codec"], row["regime"], row["stored_bytes"]) == ("lzvn", "fork", 33773 + 16)


def test_info_sees_a_hole(tools, tmp_path):
    (tmp_path / "dense").write_bytes(b"x" * 100_000)
    (tmp_path / "sparse").write_bytes(b"x")
    os.truncate(tmp_path / "sparse", 64 << 20)
    assert not tools("fs-decmpfs", "info", tmp_path / "dense")["sparse"]
    row = tools("fs-decmpfs", "info", tmp_path / "sparse")
    assert row["sparse"]
    assert row["allocated_bytes"] < row["bytes"]


def test_two_gibibytes_are_refused(tools, tmp_path):
    (tmp_path / "in").touch()
    os.truncate(tmp_path / "in", 2**31)
    assert "2 GiB" in tools.refusal("fs-decmpfs", "encode", tmp_path / "in", tmp_path / "out")
    assert os.listdir(tmp_path) == ["in"]


@pytest.mark.parametrize("existing", ["out.xattr", "out.rsrc"])
def test_no_output_is_replaced(tools, tmp_path, existing):
    (tmp_path / "in").write_text("new")
    (tmp_path / existing).write_text("old")
    assert existing in tools.refusal("fs-decmpfs", "encode", tmp_path / "in", tmp_path / "out")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in": "new", existing: "old"}


def test_bad_input_is_named(tools, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "short.xattr").write_bytes(b"fpmc")
    assert "pipe is not a regular file" in tools.refusal("fs-decmpfs", "info", tmp_path / "pipe")
    assert "short.xattr has no valid" in tools.refusal("fs-decmpfs", "info", "--encoded", tmp_path / "short")
    assert "from 1 to 9" in tools.refusal("fs-decmpfs", "encode", "--level=10", "in", "out")
    assert "wrong number of paths" in tools.refusal("fs-decmpfs", "encode", "in")
