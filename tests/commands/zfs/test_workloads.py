"""Knowing files by their content, and the advice that follows. No file here has a telling name."""

import json
import random
import sqlite3
import struct
import subprocess
from contextlib import closing

import pytest
from matplotlib import image
from typer.testing import CliRunner

from fslab.cli import app
from fslab.commands.zfs.workloads import WORKLOADS, main_workload, parts
from support.environment import missing

K = 1024
TEXT = random.Random(0).randbytes(2048).hex().encode()


def zfs(*arguments):
    return CliRunner().invoke(app, ["zfs", *map(str, arguments)], catch_exceptions=False).stdout


def with_header(header, size=2 * K * K):
    return lambda path: path.write_bytes(header.ljust(2048, b"\0") + (TEXT * (size // 4096))[2048:])


def made_by(tool, *arguments):
    def make(path):
        try:
            subprocess.run(
                [tool, *(word.format(path) for word in arguments)], check=True, capture_output=True
            )
        except FileNotFoundError:
            missing(tool)

    return make


def sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("create table t as select ? as text", [TEXT])


postgres_table = with_header(struct.pack("<12x4H", 268, 384, 8192, 0x2004))
postgres_log = with_header(struct.pack("<HH28xII", 0xD110, 2, 2 * K * K, 8192))
innodb_table = with_header(struct.pack(">24xH8xII", 8, 5, 5))
video = with_header(b"\0\0\0\x20ftypisom")

EXAMPLES = {
    "PostgreSQL": (postgres_table, "postgresql", 32),
    "PostgreSQL's log": (postgres_log, "postgresql-log", 32),
    "InnoDB": (innodb_table, "innodb", 16),
    "InnoDB's log": (with_header(b"Phys".ljust(16, b"\0") + b"MariaDB 10.11"), "innodb-log", 128),
    "SQLite": (sqlite, "sqlite", 64),
    "qcow2": (made_by("qemu-img", "create", "-f", "qcow2", "{}", "1G"), "qcow2", 64),
    "VMDK": (made_by("qemu-img", "create", "-f", "vmdk", "{}", "1G"), "vm", 16),
    "VDI": (made_by("qemu-img", "create", "-f", "vdi", "{}", "1G"), "vm", 16),
    "a partitioned disk": (with_header(bytes(510) + b"\x55\xaa", 16 * K * K), "vm", 16),
    "an installer": (with_header((bytes(510) + b"\x55\xaa").ljust(32769, b"\0") + b"CD001"), "media", 1024),
    "MP4": (video, "media", 1024),
    "PNG": (lambda path: image.imsave(path, [[0, 1]], format="png"), "media", 1024),
}


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_workload_gets_the_advice_of_openzfs(tmp_path, example):
    make, workload, kib = EXAMPLES[example]
    make(tmp_path / "file")
    (row,) = (row for row in json.loads(zfs(tmp_path, "--json")) if row["recommended"])
    assert (row["workload"], row["compression"], row["recordsize"]) == (workload, "lz4", kib * K)


@pytest.mark.parametrize("content", [b"", bytes(16 << 20), TEXT, b"G" * 100], ids=len)
def test_anything_else_is_general(tmp_path, content):
    (tmp_path / "film.mp4").write_bytes(content)
    assert {row["workload"] for row in json.loads(zfs(tmp_path, "--json"))} == {"general"}


def test_a_mixed_tree_names_what_deserves_a_dataset(tmp_path):
    files = {"lib/pg/base/1/a": postgres_table, "lib/pg/wal/b": postgres_log, "films/c": video}
    files |= {f"films/{number}/d": video for number in range(5)}
    for name, make in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        make(tmp_path / name)
    text = " ".join(zfs(tmp_path).split())
    assert text.startswith("Use compression=lz4 and recordsize=1M.") and "75% media and archives" in text
    assert f"{tmp_path}/lib/pg 4.19 MB of PostgreSQL: compression=lz4 and recordsize=32K" in text
    assert f"{tmp_path}/lib/pg/wal 2.10 MB of PostgreSQL's log" in text and "/films" not in text
    assert zfs(tmp_path, "--workload=innodb").startswith("Use compression=lz4 and recordsize=16K.")


@pytest.mark.parametrize(
    ("files", "main", "apart"),
    [
        ({"/a/films/x": ("media", 10**13), "/a/db/t": ("innodb", 10**8)}, "media", ["/a/db"]),
        ({"/a/src/x": ("general", 10**10), "/a/.app/t": ("sqlite", 10**7)}, "general", []),
        ({"/a/text": ("general", 190_000), "/a/picture": ("media", 60_000)}, "general", []),
        ({"/a/src/x": ("general", 10**9), "/a/films/y": ("media", 2 * 10**8)}, "general", ["/a/films"]),
        ({"/a/log": ("innodb-log", 90), "/a/shop/t": ("innodb", 10)}, "innodb", ["/a/log"]),
        ({"/x/t": ("vm", 40), "/y/t": ("sqlite", 35), "/z/t": ("mail", 25)}, "mixed", ["/x", "/y"]),
        ({"/a/" + "b/" * depth + "t": ("mail", 1) for depth in range(1100)}, "mail", []),
    ],
)
def test_a_part_must_be_large_enough_to_matter(files, main, apart):
    sample = [{"path": path, "workload": name, "bytes": size} for path, (name, size) in files.items()]
    assert main_workload(sample) is WORKLOADS[main]
    assert [part.path for part in parts(sample, WORKLOADS[main])] == apart
