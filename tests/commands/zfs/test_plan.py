"""Comparing layouts, recordsizes and special vdevs, as a user does."""

import csv
import json
import random
import re
import sys
from dataclasses import replace
from unittest import mock

import pytest
from typer.testing import CliRunner

from fslab.cli import app
from fslab.commands.zfs import survey
from fslab.commands.zfs.disks import Disks
from fslab.commands.zfs.plan import matching
from fslab.commands.zfs.tables import size
from fslab.errors import UserError
from fslab.zfsmodel.pool import Pool
from fslab.zfsmodel.settings import SINGLE, Mirror, Raidz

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


@pytest.mark.parametrize(
    ("options", "layout"),
    [
        ("--raidz=none,1:4,2:6,2:4 --mirror=2", "raidz2:6"),
        ("--raidz=1:6,2:6 --mirror=2,6", "raidz2:6"),
        ("--raidz=raidz1:6,single --mirror=mirror:2 --survive=0", "single"),
        ("--layout=single,raidz1:6", "raidz1:6"),
        ("--layout=raidz3:7,mirror:6,mirror:2", "raidz3:7"),
        ("--layout=raidz2:6,mirror:3 --workload=vm", "mirror:3"),
    ],
)
def test_the_layout_survives_what_was_asked_and_no_more(small, options, layout):
    (small / "long").write_bytes(random.Random(1).randbytes(4_000_000))
    row = recommended(small, QUICK, *options.split())
    assert (row["layout"], row["ashift"]) == (layout, 12)
    text = prose(small, QUICK, *options.split())
    assert f"* {layout} {row['redundancy']} {size(row['disk_bytes'])} " in text and "--survive" in text


def test_the_recordsize_follows_the_workload_and_not_the_space(small):
    # Only a record of 1 MiB sees much of this repeat.
    (small / "long").write_bytes(random.Random(1).randbytes(50_000) * 400)
    options = (small, QUICK, "--recordsize=16K,128K,1M")
    assert recommended(*options)["recordsize"] == 128 * 1024
    assert "16K is the nearest to the 32K" in prose(*options, "--workload=postgresql")
    text = prose(small, QUICK, "--workload=media")
    assert re.search(r"\* 1M 12 \S+ \S+ 1.05 MB", text) and text.endswith("-o recordsize=1M POOL/DATASET")


def test_disks_give_the_pools_that_they_can_form(small):
    (small / "long").write_bytes(random.Random(1).randbytes(60_000_000))
    options = (small, "--compression=lz4", "--recordsize=1M", "--disks=8x12TB")
    rows = [row for row in json.loads(zfs(*options, "--json").stdout) if row["special_small_blocks"] is None]
    assert {(row["groups"], row["layout"], row["spare_disks"], row["random_reads"]) for row in rows} == {
        *((4, "mirror:2", 0, 8), (2, "mirror:3", 2, 6), (2, "raidz1:4", 0, 2)),
        *((2, "raidz2:4", 0, 2), (1, "raidz2:8", 0, 1), (1, "raidz3:8", 0, 1)),
    }
    for row, data_disks in zip(rows, (4, 2, 6, 4, 6, 5), strict=True):
        assert row["fits_bytes"] == pytest.approx(data_disks * 12e12, rel=0.04)
    disks = " ".join(f"DISK{number}" for number in range(1, 9))
    assert prose(*options).replace("\\ ", "").endswith(f"-O recordsize=1M POOL raidz2 {disks}")
    with pytest.raises(UserError, match="needs 9 disks"):
        zfs(*options, "--layout=raidz2:9")


def test_the_layout_that_is_said_to_hold_the_most_does(real_mail):
    rows = json.loads(zfs(*sorted(real_mail.glob("*ham*")), "--disks=8x12TB", "--json").stdout)
    (row,) = (row for row in rows if row["recommended"])
    rivals = matching(rows, redundancy=2, compression=row["compression"], special_small_blocks=None)
    assert row["fits_bytes"] == max(each["fits_bytes"] for each in rivals)


@pytest.mark.parametrize("count", [*range(3, 62), 255, 256, 1000])
def test_any_three_disks_can_survive_two_failures(count):
    layouts = Disks(count, 10**12).layouts()
    assert all(layout.disks <= count for layout in layouts) and len(layouts) < 30
    assert any(layout.redundancy == 2 and (count < 4 or layout.copies == 1) for layout in layouts)


def test_the_widest_output_fits_80_columns(small):
    (small / "long").write_text(random.Random(1).randbytes(4_000_000).hex())
    options = ["--disks=60x24TB", "--special-small-blocks=0,4K", "--encryption=on", "--read-limit=1MB"]
    lines = zfs(small, "--compression=off,lz4,zstd-fast-1000", *options).stdout.splitlines()
    assert [line for line in lines if len(line) > 80 and str(small) not in line] == []


def test_a_pool_limits_the_advice(small, monkeypatch):
    (small / "long").write_text(random.Random(1).randbytes(400_000).hex())

    def on(*options, **facts):
        pool = Pool("tank/a", "2.3.2", 9, 16384, SINGLE, True, root={"mountpoint": "/tank"})
        monkeypatch.setattr(survey, "inspect", lambda *_: replace(pool, **facts))
        return prose(small, *options).replace("\\ ", "")

    assert "zfs create -o compression=zstd-3 -o recordsize=16K tank/NEW" in on() and "GRUB" not in on()
    assert "-o compression=lz4 " in on(lacks=("zstd_compress",))
    assert "-o recordsize=128K " in on("--workload=media", lacks=("large_blocks",))
    assert "-o copies=1 -o encryption=off " in on(root={"copies": "2", "encryption": "aes-256-gcm"})
    assert on("--raidz=2:6").endswith("POOL/DATASET")
    with pytest.raises(UserError, match="no recordsize over 1M"):
        on("--recordsize=4M", version="2.1.5")
    with pytest.raises(UserError, match="power of two"):
        on("--special-small-blocks=3K")
    assert "special_small_blocks=3K " in on("--special-small-blocks=3K", version="2.4.1")
    if sys.platform == "linux":
        assert "-o compression=lz4 " in on(boots=True) and "zstd is not advised" in on(boots=True)
        assert "GRUB cannot read a pool" in on("--compression=zstd", boots=True)


@pytest.mark.parametrize(("rare", "passes"), [(False, 1), (True, 2)])
def test_more_is_read_only_while_the_answer_is_in_doubt(tmp_path, monkeypatch, rare, passes):
    noise = random.Random(0).randbytes(8_000_000)
    (tmp_path / "file").write_bytes(noise[:200_000].ljust(len(noise), b"\0") if rare else noise)
    monkeypatch.setattr(survey, "FIRST_READ_BYTES", 2_000_000)
    with mock.patch.object(survey, "predict", wraps=survey.predict) as predict:
        text = prose(tmp_path, "--recordsize=16K", "--compression=lz4")
    assert predict.call_count == passes
    assert ("Read a sample of up to 2.00 MB" in text) == (not rare)


def test_padding_that_cancels_compression_is_named(small):
    options = (small, "--compression=off,zstd-1")
    row = recommended(*options, "--raidz=2:6")
    saving = 1 - row["disk_bytes"] / row["off_disk_bytes"]
    text = prose(*options, "--raidz=2:6")
    assert f"{saving:.0%} less than with off" in text
    assert f"compressratio will read {row['compressratio']:.2f}" in text and f"leave {saving:.0%}." in text
    for path in small.iterdir():
        path.unlink()
    (small / "long").write_text(random.Random(1).randbytes(4_000_000).hex())
    text = prose(*options)
    assert "less than with off" in text and "compressratio will read" not in text


@pytest.mark.parametrize("listed", ["128K,0,4K,none", "none,4K,0,128K"])
def test_special_small_blocks_is_chosen_by_what_it_takes(small, listed):
    options = (small, QUICK, "--raidz=2:6", f"--special-small-blocks={listed}", "--encryption=on")
    assert recommended(*options)["special_small_blocks"] == 0
    (small / "long").write_bytes(random.Random(1).randbytes(20_000_000))
    row, text = recommended(*options), prose(*options).replace("\\ ", "")
    assert (row["special_small_blocks"], row["encrypted"]) == (4096, True)
    assert row["data_disk_bytes"] == row["disk_bytes"] - 3 * row["special_bytes"]
    assert f"* 4K {size(row['data_disk_bytes'])} {size(row['special_bytes'] / 0.75)} " in text
    assert size(row["disk_bytes"]) not in text
    assert text.endswith("-o special_small_blocks=4K -o encryption=on -o keyformat=passphrase POOL/DATASET")
    full = recommended(*options, "--disks=6x1TB")
    share = row["special_bytes"] / 0.75 / row["data_disk_bytes"]
    assert full["special_full_bytes"] == pytest.approx(share * 6e12 * 31 / 32, rel=0.001)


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
    assert "Files: 189 in" in text and "Left out 184.0 kB excluded: " in text and "and 10 more." in text


def test_sizes_a_thousandfold_apart_are_both_readable(tmp_path):
    (tmp_path / "zeros").write_bytes(bytes(40 << 20))
    text = zfs(tmp_path, "--compression=off,lz4", "--ashift=9").stdout
    assert re.search(r"^  off +4\d\.\d\d MB ", text, re.MULTILINE)
    assert re.search(r"^\* lz4 +2\d\.\d\d kB ", text, re.MULTILINE)
