"""The protocol on real btrfs and real ZFS, and its planning."""

import os
import sys

import pandas as pd
import pytest

from fslab.analysis.compression import post
from fslab.errors import FslabError, UserError
from fslab.studies import compression
from fslab.studies.compression import conditions, files, timed
from fslab.studies.compression.files import File
from fslab.studies.compression.layout import PROGRAMS
from fslab.volumes.zfs import ZfsPool
from support.environment import missing, require

FILES = [File("tiny", "text", 80), File("pdf", "pdf", 400_000), File("packed", "compressed", 300_000)]


def measure(condition, bystanders=1000):
    if obstacle := condition.volume.obstacle():
        missing(obstacle)
    rows = list(timed.measure_volume(condition, FILES, bystanders, repetition=0))
    reads, copies = (
        pd.DataFrame(row.values for row in rows if row.table == name) for name in ("reads", "copies")
    )
    return reads, copies.set_index(["file", "method"])


@pytest.fixture
def btrfs(make_site):
    require("compsize")
    site = make_site(*PROGRAMS)
    return conditions.timed(site, site.scratch, 300 << 20)


@pytest.mark.root
def test_btrfs_stores_each_form_as_asked_and_proves_its_reads(btrfs):
    reads, copies = measure(btrfs[0])
    assert copies.codec["pdf"].to_dict() == {"plain": "none", "zlib": "zlib", "zstd": "zstd"}
    assert copies.codec_after_change["pdf"].to_dict() == copies.codec["pdf"].to_dict()
    assert set(copies.codec["packed"]) == {"none"}
    assert set(copies.regime["tiny"]) == {"inline"}
    assert copies.stored_bytes["pdf", "zlib"] / 400_000 == pytest.approx(0.73, abs=0.03)

    assert not reads.cold[reads.cache == "warm"].any()
    cold = reads.query("cache == 'cold' and file == 'pdf'").set_index("method")
    assert cold.cold.all()
    assert cold.device_bytes["zlib"] < cold.device_bytes["plain"]


@pytest.mark.root
def test_a_volume_that_fails_to_cool_is_caught(btrfs, monkeypatch):
    control = btrfs[1]
    monkeypatch.setattr(control.volume, "make_cold", lambda: None)
    reads, copies = measure(control, bystanders=0)
    assert (len(copies), len(reads)) == (6, 13)  # One read is taken again, in vain, and no other.
    assert not reads.cold.any()
    assert set(copies.regime["tiny"]) == {"plain"}


@pytest.mark.root
def test_a_read_that_was_not_cold_is_kept_and_taken_again(btrfs, monkeypatch, capsys):
    volume = btrfs[1].volume
    make_cold = volume.make_cold
    monkeypatch.setattr(volume, "make_cold", lambda: setattr(volume, "make_cold", make_cold))  # Fails once.
    reads, copies = measure(btrfs[1], bystanders=0)
    cold = reads[reads.cache == "cold"]
    assert (~cold.cold).sum() == len(FILES)
    for rows in (cold[cold.cold], reads[reads.cache == "warm"]):
        assert sorted(zip(rows.file, rows.method, strict=True)) == sorted(copies.index)
    assert "cold" not in capsys.readouterr().err


def test_a_macs_image_file_is_evicted_before_each_cold_read(mac, open_site, monkeypatch):
    site = open_site(*PROGRAMS)
    condition = conditions.timed(site, site.scratch, 64 << 20)[1]
    steps, run = [], condition.volume.run
    monkeypatch.setattr(condition.volume, "run", lambda *w, **o: steps.append(w) or run(*w, **o))
    monkeypatch.setattr(timed, "timed_read", lambda *_: steps.append("read") or {"cold": True})
    list(timed.measure_volume(condition, FILES[:1], 0, repetition=0))
    before = [steps[place - 1] for place, step in enumerate(steps) if step == "read"]
    assert before == [("fs-sys", "evict", condition.volume.image), "read"] * 3


@pytest.mark.root
def test_a_copy_that_reads_back_wrong_fails_the_volume(btrfs, monkeypatch):
    method = btrfs[1].methods[1]
    write = method.write

    def damaging(volume, source, path):
        write(volume, source, path)
        method.change(volume, path)

    monkeypatch.setattr(method, "write", damaging)
    with pytest.raises(FslabError, match=r"zlib copy of .* reads back wrong"):
        measure(btrfs[1], bystanders=0)


@pytest.mark.root
def test_zfs_with_compression_off_and_on(make_site):
    site = make_site(*PROGRAMS)
    reads, copies = measure(conditions.zfs(ZfsPool(site, "ZFS", 1), "gzip-5"), bystanders=0)
    assert copies.codec["pdf"].to_dict() == {"plain": "none", "gzip-5": "gzip-5"}
    assert copies.stored_bytes["pdf", "gzip-5"] < 0.85 * copies.stored_bytes["pdf", "plain"]
    assert reads.query("cache == 'cold' and file == 'pdf'").cold.all()
    assert not reads.query("cache == 'warm' and file == 'pdf'").cold.any()


@pytest.mark.parametrize(
    ("expected", "counts", "cold"),
    [
        (1000, (4096, 4096), True),
        (1000, (4096, None), True),
        (1000, (4096, 0), False),  # The image's file was cached.
        (100_000, (50_000, 100_000), False),
        (0, (0, 0), False),
        (1000, (None, None), False),
    ],
)
def test_the_proof(expected, counts, cold):
    assert timed.proves_cold(expected, *counts) is cold


def test_own_files_are_copied_unchanged_and_never_named(make_site, tmp_path):
    accented = "café" if sys.platform == "darwin" else os.fsdecode(b"caf\xe9")  # APFS takes only UTF-8.
    contents = {"secret\nname": b"one" * 50, "-it's $here": b"two", accented: b"three"}
    for name, content in (contents | {"empty": b""}).items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "link").symlink_to("/etc/passwd")
    before = {path: path.lstat().st_mtime_ns for path in tmp_path.iterdir()}
    site = make_site("fs-sample", study={"compression": {"own_folder": str(tmp_path)}})

    own = files.own(site.host, site.config.study["compression"], seed=1)
    copies = [site.host.run(["cat", source.path]).output for source in files.sources(site, own)]
    assert sorted(copies) == sorted(contents.values())
    assert {path: path.lstat().st_mtime_ns for path in tmp_path.iterdir()} == before
    public = repr([unit.parameters for unit in compression.units(site)] + [file.columns() for file in own])
    assert "own-3" in public
    assert "secret" not in public
    assert tmp_path.name not in public


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"own_folder": "/no/such/folder"}, "Cannot take files from /no/such/folder"),
        ({"sweep": "1GB"}, "above largest"),
        ({"largest": "3GB"}, "Bad value for study.compression.largest"),
        ({"codecs": "zlib-12"}, "Bad value for study.compression.codecs"),
    ],
)
def test_bad_settings_are_refused_before_measuring(make_site, settings, message):
    with pytest.raises(UserError, match=message):
        compression.units(make_site(study={"compression": settings}))


@pytest.mark.parametrize(("scale", "count"), [("default", 4), ("full", 5)])
def test_the_analysis_finds_the_posts_files(make_site, scale, count):
    planned = compression.units(make_site(scale=scale))[0].parameters["files"]
    assert [name for name in post.FILES if name in planned] == list(post.FILES[:count])
