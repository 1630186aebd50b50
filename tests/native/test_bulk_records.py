"""The parser of getattrlistbulk's records. The records are synthetic, packed as the manual page describes."""

import ctypes
import errno
import struct
import subprocess
from pathlib import Path

import pytest

NATIVE = Path(__file__).parents[2] / "native"
NAME, DEVID, OBJTYPE, MODTIME, FILEID, ERROR, RETURNED = 1, 2, 8, 0x400, 1 << 25, 1 << 29, 1 << 31
DATALENGTH = 0x200
VREG, VDIR = 1, 2


class Record(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("error", ctypes.c_int),
        ("has_type", ctypes.c_bool),
        ("is_directory", ctypes.c_bool),
        ("has_size", ctypes.c_bool),
        ("size", ctypes.c_uint64),
    )


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    library = tmp_path_factory.mktemp("record") / "record.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{NATIVE}", NATIVE / "walk/record.c", "-o", library], check=True
    )
    function = ctypes.CDLL(str(library)).record_parse
    function.restype = ctypes.c_size_t

    def call(data):
        record = Record()
        length = function(data, ctypes.c_size_t(len(data)), ctypes.byref(record))
        return (length, {name: getattr(record, name) for name, _ in Record._fields_}) if length else None

    return call


def pack(name, *, error=None, kind=None, dated=False, size=None, extra=0):
    before = b"" if error is None else struct.pack("=I", error)
    after = b"" if kind is None else struct.pack("=I", kind)
    after += struct.pack("=qqQ", 1_568_246_400, 5, 77) if dated else b""
    after += b"" if size is None else struct.pack("=q", size)
    body = before + struct.pack("=iI", 8 + len(after), len(name) + 1) + after + name + b"\0"
    body += bytes(-len(body) % 8)
    common = RETURNED | NAME | extra | ERROR * bool(before) | OBJTYPE * (kind is not None)
    common |= (MODTIME | FILEID) * dated
    return struct.pack("=6I", 24 + len(body), common, 0, 0, DATALENGTH * (size is not None), 0) + body


@pytest.mark.parametrize("error", [None, 0])
@pytest.mark.parametrize("dated", [False, True])
def test_a_files_size_is_found_at_any_alignment(parse, error, dated):
    data = pack("café".encode(), error=error, kind=VREG, dated=dated, size=5 << 32)
    length, record = parse(data + pack(b"next"))
    assert length == len(data)
    assert (record["name"].decode(), record["size"], record["is_directory"]) == ("café", 5 << 32, False)


def test_a_directory_has_no_size(parse):
    _, record = parse(pack(b"folder", kind=VDIR, dated=True))
    assert (record["is_directory"], record["has_size"]) == (True, False)


def test_an_entrys_error_comes_before_its_name(parse):
    _, record = parse(pack(b"shut", error=errno.EACCES))
    assert (record["name"], record["error"], record["has_type"]) == (b"shut", errno.EACCES, False)


def test_a_record_cut_short_is_refused(parse):
    data = pack(b"1234567", error=0, kind=VREG, dated=True, size=1)
    assert parse(data)
    for length in range(len(data)):
        assert parse(data[:length]) is None
        assert parse(struct.pack("=I", length) + data[4:]) is None


@pytest.mark.parametrize(("offset", "length"), [(-4, 5), (4096, 5), (8, 4096), (8, 0), (8, 3)])
def test_a_name_outside_the_record_or_unterminated_is_refused(parse, offset, length):
    data = pack(b"name")
    assert parse(data[:24] + struct.pack("=iI", offset, length) + data[32:]) is None


def test_an_attribute_that_was_not_asked_for_is_refused(parse):
    assert parse(pack(b"name", extra=DEVID)) is None
