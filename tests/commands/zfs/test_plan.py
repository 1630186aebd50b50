"""Comparing layouts, recordsizes and special vdevs, as a user does."""

import csv
import json
import random
import re

import pytest
from typer.testing import CliRunner

from fslab.cli import app
from fslab.commands.zfs.tables import size
from fslab.errors import UserError
from fslab.zfsmodel.settings import Mirror, Raidz

QUICK = "--compression=off,lz4,zstd-1"


def zfs(*arguments):
    return CliRunner().invoke(app, ["zfs", *map(str, arguments)], catch_exceptions=False)


def recommended(*arguments):
    (row,) = (row for row in json.loads(zfs(*arguments, "--json").stdout) if row["recommended"])
    return row


def prose(*arguments):
    return " ".join(zfs(*arguments).stdout.split())


@pytest.fixture
def small(tmp_path):
    """Files that compress well, each into one 4 KiB sector. Half of them would take only that anyway."""
    generator = random.Random(0)
    for number in range(200):
        (tmp_path / str(number)).write_text(generator.randbytes(200).hex() * (80 if number % 2 else 10))
    return tmp_path


def test_a_list_gives_what_its_items_give(predicted, small):
    (small / "long").write_text(random.Random(1).randbytes(200_000).hex())
    lists = {"recordsizes": (4096, 1 << 20), "layouts": (Raidz(2, 6), Mirror(2)), "specials": (None, 4096)}
    together = predicted(small, ["lz4"], **lists).rows
    apart = [
        row
        for recordsize in lists["recordsizes"]
        for layout in lists["layouts"]
        for special in lists["specials"]
        for row in predicted(
            small, ["lz4"], recordsize=recordsize, layouts=(layout,), specials=(special,)
        ).rows
    ]
    assert together == apart and len({row["disk_bytes"] for row in apart}) > 8


def test_space_is_never_bought_with_redundancy(small):
    options = (small, QUICK, "--raidz=none,1:4,2:6,2:4", "--mirror=2")
    row = recommended(*options)
    assert (row["layout"], row["redundancy"], row["ashift"]) == ("raidz2:6", 2, 12)
    text = zfs(*options).stdout
    shown = dict(re.findall(r"^(single|\w+:\d) +(\d) +128K ", text, re.MULTILINE))
    assert shown == {"single": "0", "raidz1:4": "1", "raidz2:6": "2", "raidz2:4": "2", "mirror:2": "1"}
    assert f"take {size(row['disk_bytes'])} on the disks" in " ".join(text.split())


def test_a_recordsize_is_advised_only_if_it_pays(small):
    options = (small, QUICK, "--recordsize=16K,128K,1M")
    assert recommended(*options)["recordsize"] == 128 * 1024
    # Only a record of 1 MiB sees much of this repeat.
    (small / "long").write_bytes(random.Random(1).randbytes(50_000) * 400)
    text = prose(*options)
    assert (
        "Use recordsize 1M" in text
        and "rewrites its whole record: up to 1.05 MB on the disks, 256 times" in text
    )
    assert text.endswith("-o recordsize=1M POOL/DATASET")


def test_padding_that_cancels_compression_is_named(small):
    options = (small, "--compression=off,zstd-1")
    row = recommended(*options, "--raidz=2:6")
    saving = 1 - row["disk_bytes"] / row["off_disk_bytes"]
    text = prose(*options, "--raidz=2:6")
    assert f"{saving:.0%} less than with off" in text and "as much as with lz4" in text
    assert f"compressratio will read {row['compressratio']:.2f}" in text and f"leave {saving:.0%}." in text
    for path in small.iterdir():
        path.unlink()
    (small / "long").write_text(random.Random(1).randbytes(4_000_000).hex())
    text = prose(*options)
    assert "less than with lz4" in text and "compressratio will read" not in text


def test_each_special_small_blocks_gets_a_size(small):
    options = (small, QUICK, "--raidz=2:6", "--special-small-blocks=4K,0,none", "--encryption=on")
    row, text = recommended(*options), prose(*options)
    assert (row["special_small_blocks"], row["encrypted"]) == (4096, True)
    assert f"4K {size(row['special_bytes'])} {size(row['special_bytes'] / 0.75)} " in text
    assert text.endswith("-o special_small_blocks=4K -o encryption=on -o keyformat=passphrase POOL/DATASET")


def test_csv_has_the_rows_of_the_json(small):
    options = (small / "0", small / "1", small / "2", "--compression=lz4", "--mirror=2,3")
    rows = json.loads(zfs(*options, "--json").stdout)
    lines = list(csv.DictReader(zfs(*options, "--csv").stdout.splitlines()))
    assert list(lines[0]) == list(rows[0]) and rows[0]["files"] == 3
    for key in ("layout", "disk_bytes", "recommended"):
        assert [line[key] for line in lines] == [str(row[key]) for row in rows]
    with pytest.raises(UserError, match="both JSON and CSV"):
        zfs(*options, "--json", "--csv")


def test_what_is_excluded_is_reported_in_bytes(small):
    text = prose(small, QUICK, "--exclude=1?", "--exclude=./2/")
    assert "Files: 189," in text and "Left out 184.0 kB excluded: " in text and "and 10 more." in text


def test_sizes_a_thousandfold_apart_are_both_readable(tmp_path):
    (tmp_path / "zeros").write_bytes(bytes(40 << 20))
    text = zfs(tmp_path, "--compression=off,lz4", "--ashift=9").stdout
    assert re.search(r"^off +4\d\.\d\d MB ", text, re.MULTILINE)
    assert re.search(r"^lz4 +2\d\.\d\d kB ", text, re.MULTILINE)
