"""Predictions beside real pools: this machine's ZFS or zfs-fuse, and OpenZFS in the guest if it is built."""

import os
import random
import re
import shutil
from contextlib import nullcontext

import pytest

from fslab.commands.zfs import command
from fslab.volumes.zfs import ZfsPool
from fslab.volumes.zfs.guest import GuestZfsPool
from fslab.zfsmodel.pool import inspect
from fslab.zfsmodel.settings import Raidz
from support.environment import missing

pytestmark = pytest.mark.root

RECORD = 128 * 1024
EDGES = [*range(512, 8704 + 1, 512), 12288, 16384, 32768, 65536, RECORD - 512, RECORD, 2 * RECORD, 3 * RECORD]


@pytest.fixture(scope="module")
def edge_files(tmp_path_factory):
    """Files whose lengths, and whose compressed lengths, lie around every boundary."""
    folder = tmp_path_factory.mktemp("edges")
    generator = random.Random(3)
    words = [bytes(generator.choices(b"etaoinshrdlu", k=generator.randint(2, 9))) for _ in range(300)]

    def contents(length):
        yield bytes(length)
        yield generator.randbytes(length)
        yield b" ".join(generator.choices(words, k=length // 3 + 1))[:length]
        yield bytes(generator.choices(b"\0\0\0x", k=length))
        for share in (0.5, 0.78, 0.86, 0.875):
            yield generator.randbytes(int(length * share)).ljust(length, b"\0")

    files = [content for edge in EDGES for step in (-1, 0, 1) for content in contents(edge + step)]
    files += [b"", b"x", generator.randbytes(RECORD) + bytes(RECORD) + b"x"]
    # These cross, a few bytes at a time, the point where each codec's output stops fitting in 4096 bytes.
    files += [generator.randbytes(length).ljust(5120, b"\0") for length in range(3560, 4120, 3)]
    for number, content in enumerate(files):
        (folder / f"{number:05}").write_bytes(content)
    return folder


@pytest.fixture
def open_pool(make_site):
    def make(**settings):
        volume = ZfsPool(make_site(), "pool", 1 << 29, **settings)
        if obstacle := volume.obstacle():
            missing(obstacle)
        return volume

    return make


def data_blocks(volume):
    """The bytes allocated to files' own blocks, from ZFS's debugger."""
    dump = volume.zfs.run("zdb", "-e", "-p", f"{volume.home}/vdevs", "-ddddd", volume.dataset).stdout
    files = [part for part in dump.split("Object  lvl") if "ZFS plain file" in part]
    return sum(int(size, 16) for part in files for size in re.findall(r" L0 +\d+:\w+:(\w+)", part))


def fill(volume, folder):
    volume.host.sh('cp -R "$1"/. "$2"', folder, volume.path)
    return volume.accounting()


@pytest.mark.parametrize(
    ("compression", "ashift", "recordsize"),
    [
        *((name, ashift, RECORD) for name in ("lzjb", "zle", "gzip-5") for ashift in (9, 12)),
        ("off", 12, RECORD),
        ("gzip-1", 9, 4096),
        ("lzjb", 12, 16384),
    ],
)
def test_every_boundary(open_pool, sized_quickly, edge_files, compression, ashift, recordsize):
    with open_pool(compression=compression, ashift=ashift, recordsize=recordsize) as volume:
        measured = fill(volume, edge_files)
        data = data_blocks(volume)
    rows = sized_quickly(edge_files, [compression], recordsize=recordsize, version=volume.version)
    row = rows[compression, ashift]
    assert row["data_bytes"] == pytest.approx(data, rel=0.0025 if "gzip" in compression else 0)
    # With the smallest records, the error in the typical size of an indirect block alone comes to about 1%.
    tolerance = 0.015 if recordsize == 4096 else 0.01
    assert row["used_bytes"] == pytest.approx(measured["used_bytes"], rel=tolerance)
    assert row["compressratio"] == pytest.approx(measured["compressratio"], abs=0.021)


@pytest.mark.parametrize(("parity", "disks", "ashift"), [(1, 3, 9), (1, 5, 12), (2, 6, 12), (3, 8, 12)])
def test_raidz_is_read_from_the_pool_and_predicted(
    open_pool, sized_quickly, edge_files, parity, disks, ashift
):
    with open_pool(compression="lzjb", ashift=ashift, recordsize=65536, raidz=(parity, disks)) as volume:
        measured = fill(volume, edge_files)
        pool = inspect(volume.host, f"{volume.path}/00000")
    assert (pool.dataset, pool.version, pool.compression) == (volume.dataset, volume.version, "lzjb")
    assert (pool.ashift, pool.recordsize, pool.layout) == (ashift, 65536, Raidz(parity, disks))
    rows = sized_quickly(edge_files, ["lzjb"], recordsize=65536, raidz=pool.layout, version=pool.version)
    assert rows["lzjb", ashift]["used_bytes"] == pytest.approx(measured["used_bytes"], rel=0.03)


def test_empty_folders_take_what_zfs_charges(open_pool, sized_quickly, tmp_path):
    for number in range(5000):
        (tmp_path / f"folder{number}").mkdir()
    with open_pool(ashift=12) as volume:
        measured = fill(volume, tmp_path)
    row = sized_quickly(tmp_path, ["off"], version=volume.version)["off", 12]
    assert row["used_bytes"] == pytest.approx(measured["used_bytes"], rel=0.01)


def test_holes_and_links_take_what_zfs_charges(open_pool, sized_quickly, tmp_path):
    for number in range(40):
        with open(tmp_path / f"sparse{number}", "wb") as file:
            for place in range(1 + number % 3):
                file.seek((16 + 40 * place) << 20)
                file.write(b"data" * 1024)
        os.link(file.name, tmp_path / f"hard{number}")
        os.symlink("x" * (20 + 9 * number), tmp_path / f"soft{number}")
    with open_pool(ashift=12) as volume:
        volume.host.sh('cp -a --sparse=always "$1"/. "$2"', tmp_path, volume.path)
        measured = volume.accounting()
    row = sized_quickly(tmp_path, ["off"], version=volume.version)["off", 12]
    assert row["used_bytes"] == pytest.approx(measured["used_bytes"], rel=0.01)


def test_the_command_advises_for_the_dataset_that_holds_the_path(open_pool, ham, monkeypatch, capsys):
    with open_pool(compression="lzjb", ashift=9, recordsize=16384) as volume:
        volume.host.sh('cp "$1"/0000* "$2"', ham, volume.path)
        # zfs-fuse's mounts are seen only through the volume's own host.
        monkeypatch.setattr(command, "connect", lambda _: nullcontext(volume.host))
        command.zfs([volume.path], compression="off,gzip-5")
    text = " ".join(capsys.readouterr().out.split())
    assert re.search(f"Read from {volume.dataset}: .+, ashift 9, layout single. ", text)
    assert "Assumed" not in text and "16K 9 " in text
    assert f"zfs set compression=gzip-5 {volume.dataset} " in text and "now has compression=lzjb" in text


@pytest.mark.guest
def test_openzfs_raidz_in_the_guest(make_site, sized_quickly, edge_files):
    site = make_site()
    volume = GuestZfsPool(site, "pool", 1 << 29, compression="lzjb", ashift=12, raidz=(2, 6))
    if obstacle := volume.obstacle():
        pytest.skip(obstacle)
    short = f"{site.scratch.work}/short"
    os.mkdir(short)
    for path in sorted(edge_files.iterdir())[::3]:
        if path.stat().st_size <= 16384:
            shutil.copy(path, short)
    with volume:
        measured = fill(volume, volume.reach(short))
        pool = inspect(volume.host, volume.path)
    assert (pool.version, pool.ashift, pool.layout, pool.embeds) == (volume.version, 12, Raidz(2, 6), True)
    rows = sized_quickly(short, ["lzjb"], raidz=pool.layout, version=pool.version)
    assert rows["lzjb", 12]["used_bytes"] == pytest.approx(measured["used_bytes"], rel=0.03)


@pytest.mark.guest
def test_openzfs_says_what_is_modelled_and_what_is_not(make_site):
    volume = GuestZfsPool(make_site(), "pool", 1 << 29, raidz=(2, 4), special=4096, encrypted=True)
    if obstacle := volume.obstacle():
        pytest.skip(obstacle)
    snapshot = 'seq 9999 >"$1/kept" && zfs snapshot "$2@one" && zfs set snapdir=visible "$2"'
    change = """
        cd "$(dirname "$1")/../vdevs" && truncate -s 512M fifth fine || exit
        zpool attach -w "$3" raidz2-0 "$PWD/fifth" && zpool add -f -o ashift=9 "$3" "$PWD/fine" &&
        zfs set dnodesize=auto "$2"
    """
    with volume:
        volume.host.sh(snapshot, volume.path, volume.dataset)
        *_, left_out, archive = volume.host.program("fs-zsize", volume.path, compression="off")
        before = inspect(volume.host, volume.path)
        volume.host.sh(change, volume.path, volume.dataset, volume.pool, timeout=300)
        after = inspect(volume.host, volume.path)
    assert (archive["files"], left_out["reason"]) == (1, "snapshots")
    assert (before.layout, before.special, before.encrypted, before.caveats) == (Raidz(2, 4), 4096, True, [])
    assert after.layout == Raidz(2, 5)
    for words in ("expansion of RAIDZ", "another ashift", "dnodesize=auto"):
        assert words in " ".join(after.caveats)
