"""The parsers, on what real systems printed."""

import json

from fslab.volumes.zfs.dataset import parse_data_misses
from fslab.volumes.zfs.tools import FUSE, parse_properties, parse_ratio, parse_version, supports


def test_properties(samples):
    dataset = parse_properties((samples / "openzfs-2.3.2/zfs-get-Hp-all.txt").read_text())
    assert (dataset["usedbydataset"], dataset["mountpoint"]) == ("9416704", "/p/ham-zstd-3")
    pool = parse_properties((samples / "openzfs-2.3.2/zpool-get-Hp-all.txt").read_text())
    assert pool["feature@zstd_compress"] == "active"
    assert "altroot" not in pool


def test_ratios_with_and_without_an_x(samples):
    names = ("zpool-list-Hp-old-freenas.txt", "zpool-list-Hp-freebsd14.txt")
    lines = [line for name in names for line in (samples / "zfs" / name).read_text().splitlines()]
    assert [parse_ratio(line.split("\t")[-1]) for line in lines] == [1, 1.83, 1.28, 1, 1]


def test_the_version_is_the_modules(samples):
    assert parse_version((samples / "openzfs-2.3.2/zfs-version.txt").read_text()) == "2.3.2"
    assert parse_version("zfs-2.2.7-FreeBSD_ge269af1b3\nzfs-kmod-2.1.9-FreeBSD_g92e0d9d18\n") == "2.1.9"
    assert parse_version("zfs-2.3.2-1\n") is None


def test_data_misses_from_freebsd(samples):
    lines = json.loads((samples / "zfs/sysctl-kstat-zfs-freebsd14.json").read_text())["archstats"]
    counters = dict(line.removeprefix("kstat.zfs.misc.arcstats.").split(": ") for line in lines)
    expected = int(counters["demand_data_misses"]) + int(counters["prefetch_data_misses"])
    assert parse_data_misses("\n".join(lines)) == expected > 0
    assert parse_data_misses("") is None


def test_settings_by_release():
    offered = [[supports(v, name) for name in ("gzip-5", "lz4", "zstd-3")] for v in (FUSE, "0.8.6", "2.0.0")]
    assert offered == [[True, False, False], [True, True, False], [True, True, True]]
