"""Block accounting, against a capture from OpenZFS and against cases worked by hand."""

import csv
import random

import pytest

from fslab.zfsmodel.settings import ALL, FAST, YARDSTICKS, Draid, Mirror, Raidz

RECORD = 128 * 1024


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


@pytest.fixture
def data_bytes(sized, tmp_path):
    def of(content, compression, ashift=12, **request):
        (tmp_path / "file").write_bytes(content)
        return sized(tmp_path, [compression], ashifts=(ashift,), **request)[compression, ashift]["data_bytes"]

    return of


def test_matches_openzfs_on_real_mail(sized_quickly, ham, samples):
    captured = list(csv.DictReader((samples / "openzfs-2.3.2/ham-space.csv").read_text().splitlines()))
    rows = sized_quickly(ham, {line["compression"] for line in captured}, version="2.3.2")
    assert len(rows) == len(captured) == 20
    for line in captured:
        row = rows[line["compression"], int(line["ashift"])]
        indirect = 2 * {9: 2048, 12: 8192}[row["ashift"]]
        tolerance = 0 if row["compression"] in ("off", "lzjb", "zle") else 0.0025
        assert (row["files"], row["input_bytes"]) == (1650, 11_522_185)
        assert row["data_bytes"] == pytest.approx(int(line["file_bytes_allocated"]) - indirect, rel=tolerance)
        assert row["used_bytes"] == pytest.approx(int(line["used"]), rel=0.01)
        assert row["compressratio"] == pytest.approx(float(line["compressratio"]), abs=0.011)


@pytest.mark.parametrize(
    ("length", "ashift", "expected"),
    [(1, 9, 512), (513, 9, 1024), (513, 12, 4096), (RECORD, 9, RECORD), (RECORD + 1, 9, 2 * RECORD)],
)
def test_raw_blocks_fill_sectors_and_records(data_bytes, length, ashift, expected):
    assert data_bytes(noise(length), "off", ashift) == expected


def test_recordsize_cuts_a_file(data_bytes):
    assert data_bytes(noise(RECORD + 1), "off", 9, recordsize=16384) == RECORD + 16384
    assert data_bytes(noise(RECORD + 1), "off", 9, recordsize=1 << 20) == RECORD + 512


def test_zeros_are_holes_unless_compression_is_off(data_bytes):
    content = bytes(2 * RECORD) + noise(RECORD)
    assert data_bytes(content, "off") == 3 * RECORD
    assert data_bytes(content, "zle") == RECORD


def test_tiny_blocks_are_embedded_where_zfs_can(data_bytes):
    content = b"a" * 3000
    assert data_bytes(content, "lz4") == 0
    assert data_bytes(content, "lz4", embeds=False) == 4096
    assert data_bytes(content, "lzjb", 9, version="zfs-fuse") == 512


def test_a_codec_must_save_an_eighth(data_bytes):
    assert data_bytes(noise(RECORD * 86 // 100).ljust(RECORD, b"\0"), "gzip-6") == 28 * 4096
    assert data_bytes(noise(RECORD * 88 // 100).ljust(RECORD, b"\0"), "gzip-6") == RECORD


@pytest.mark.parametrize(
    ("version", "expected"), [("2.1.5", 4096), ("2.2", 4096), ("2.3", 8192), ("2.10", 8192)]
)
def test_from_2_3_the_room_is_whole_sectors(data_bytes, version, expected):
    content = noise(2000).ljust(4608, b"\0")
    assert data_bytes(content, "gzip-6", version=version) == expected
    assert data_bytes(content, "zle", version=version) == 4096


def test_from_2_2_zstd_gives_up_where_the_quick_codecs_fail(data_bytes):
    # Only the high levels look for matches as short as these.
    words = [noise(3, seed) for seed in range(2000)]
    content = b"".join(random.Random(0).choices(words, k=RECORD))[:RECORD]
    assert data_bytes(content, "zstd-19", version="2.1") < RECORD
    assert data_bytes(content, "zstd-19", version="2.2") == RECORD
    assert data_bytes(content[:-512], "zstd-19", version="2.2") < RECORD - 4096


def test_raidz_charges_small_blocks_for_parity_and_padding(data_bytes):
    # On five disks 128 KiB takes 40 sectors, so 512 raw bytes count as 409. Two sectors take four.
    assert data_bytes(noise(RECORD), "off", raidz=Raidz(1, 5)) == 40 * 8 * 409
    assert data_bytes(noise(8192), "off", raidz=Raidz(1, 5)) == 4 * 8 * 409


def test_draid_gives_each_block_whole_stripes(sized, tmp_path):
    (tmp_path / "file").write_bytes(noise(100))
    row = sized(tmp_path, ["off"], layouts=(Draid(2, 8, 11, 1),))["off", 12]
    assert (row["layout"], row["raidz"], row["redundancy"]) == ("draid2:8d:11c:1s", None, 2)
    assert row["rewrite_bytes"] == 10 * 4096


def test_raw_bytes_include_parity(sized, tmp_path):
    (tmp_path / "file").write_bytes(noise(40 * RECORD))
    row = sized(tmp_path, ["off"], raidz=Raidz(2, 6))["off", 9]
    assert row["raw_bytes"] == pytest.approx(1.5 * 40 * RECORD, rel=0.03)


def test_every_codec_restores_what_it_packed(sized, tmp_path):
    # Timing checks each round trip, and fails if one differs.
    generator = random.Random(1)
    for number in range(6):
        runs = [
            bytes([generator.choice(b"\0\0ab\xff")]) * generator.choice([1, 1, 2, 70, 200]) for _ in range(60)
        ]
        (tmp_path / str(number)).write_bytes(b"".join(runs) + noise(100 * number))
    rows = sized(tmp_path, ALL + FAST + YARDSTICKS, ashifts=(9,), repetitions=2)
    assert len(rows) == len(ALL + FAST + YARDSTICKS)
    for (name, _), row in rows.items():
        assert row["in_zfs"] == (name not in YARDSTICKS)
        assert (row["compress_seconds"] > 0) == (row["decompress_seconds"] > 0) == (name != "off")


def test_zstd_fast_gives_up_space_level_by_level(sized, real_mail):
    rows = sized(
        real_mail / "hard-ham-1", ["zstd-1", "zstd-fast", "zstd-fast-10", "zstd-fast-1000"], ashifts=(9,)
    )
    assert [name for name, _ in rows] == ["zstd-1", "zstd-fast-1", "zstd-fast-10", "zstd-fast-1000"]
    sizes = [row["data_bytes"] for row in rows.values()]
    assert sizes == sorted(set(sizes))


def test_encryption_leaves_dnodes_uncompressed_and_embeds_nothing(sized, tmp_path):
    for number in range(640):
        (tmp_path / str(number)).write_bytes(b"a" * 100)
    plain, encrypted = (sized(tmp_path, ["lz4"], encrypted=on)["lz4", 9] for on in (False, True))
    assert (plain["data_bytes"], encrypted["data_bytes"]) == (0, 640 * 512)
    assert encrypted["used_bytes"] - encrypted["data_bytes"] > 2 * 640 * 512 > 3 * plain["used_bytes"]


def test_a_mirror_changes_only_the_space_on_the_disks(sized, tmp_path):
    (tmp_path / "file").write_bytes(noise(5000))
    one, three = (sized(tmp_path, ["off"], layouts=(Mirror(n),))["off", 12] for n in (1, 3))
    assert one["used_bytes"] == three["used_bytes"] == three["raw_bytes"] == three["disk_bytes"] / 3
    assert (three["layout"], three["redundancy"], three["rewrite_bytes"]) == ("mirror:3", 2, 3 * 8192)


def test_a_special_vdev_takes_the_blocks_that_compress_to_its_limit(sized, tmp_path):
    (tmp_path / "small").write_bytes(noise(3000))
    (tmp_path / "shrinks").write_bytes(noise(7000).ljust(RECORD, b"\0"))
    (tmp_path / "large").write_bytes(noise(RECORD))

    def row(limit):
        return sized(tmp_path, ["lz4"], raidz=Raidz(2, 6), specials=(limit,))["lz4", 12]

    metadata = row(0)["used_bytes"] - row(0)["data_bytes"]
    assert [row(limit)["special_bytes"] - metadata for limit in (0, 4096, 8192)] == [0, 4096, 12288]
    # Its mirror has three disks, and the large block has half as much again in parity.
    assert row(8192)["disk_bytes"] == 3 * (metadata + 12288) + RECORD * 3 // 2
    assert row(None)["special_bytes"] == 0
