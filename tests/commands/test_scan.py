"""`fslab scan`, and what it keeps."""

import json
import lzma
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from fslab import traces
from fslab.analysis import disk
from fslab.analysis.enumeration import scans
from fslab.analysis.enumeration.parameters import Parameters
from fslab.commands.scan import stored
from fslab.commands.scan.listing import path_line
from fslab.runs.reading import load_run
from fslab.volumes import scan
from support.columns import unexplained_columns
from support.environment import linux_only
from support.scanning import counts_of, library_listing, patch_objects, requests_of


@pytest.fixture
def fslab(tmp_path, monkeypatch):
    """Runs the command in a folder of its own."""
    monkeypatch.delenv("FSLAB_KEPT_RUNS", raising=False)
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, **options):
        argv = [sys.executable, "-m", "fslab", *map(str, words)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        done = subprocess.run(argv, text=True, timeout=600, check=False, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in (done.stderr or "")
        return done

    return run


def test_json_has_the_counts_and_the_paths(fslab, sample):
    image = sample("apfs-gpt.img")
    (volume,) = json.loads(fslab("scan", image.name, "--json", "--list").stdout)
    expected = library_listing(image)
    assert {
        each["path"]: (each["type"], each["bytes"], each["modified"]) for each in volume["paths"]
    } == expected
    assert counts_of(volume) == (11, 3, sum(size for _, size, _ in expected.values()))
    assert volume["modelled_scan_seconds_low"] < volume["modelled_scan_seconds_high"]


def test_the_list_has_a_line_for_each_path_and_progress_stays_on_the_terminal(fslab, sample):
    ours, theirs = pty.openpty()
    terminal = {"stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    lines = fslab("scan", sample("apfs-gpt.img"), "--list", **terminal).stdout.splitlines()
    os.set_blocking(ours, False)
    assert b"Reading the " in os.read(ours, 1 << 16)
    os.close(theirs)  # A Mac discards what is unread.
    os.close(ours)
    assert len(lines) == 14
    assert {tuple(line.split("\t")[1::2]) for line in lines} >= {
        ("23893", "/compressed.txt"),
        ("0", "/dir1/"),
    }


def test_a_name_cannot_break_a_line_or_drive_the_terminal():
    line = {"volume": 1, "bytes": 2, "modified": "then", "type": "file", "path": "/a\tb\n\x1b[2J\\é"}
    assert path_line(line) == "1\t2\tthen\t/a\\x09b\\x0a\\x1b[2J\\\\é\n"


def test_dots_after_a_symbolic_link_lead_where_ls_goes(fslab, sample, tmp_path):
    (tmp_path / "real/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/inner")
    sample("apfs.raw").rename(tmp_path / "x.img")
    meant = sample("hfsplus.raw").rename(tmp_path / "real/x.img")
    inside = {"cwd": tmp_path / "link", "env": os.environ | {"PWD": str(tmp_path / "link")}}
    shown = fslab("scan", "../x.img", **inside).stdout
    assert "HFS+ in" in shown and str(meant) in shown
    (volume,) = json.loads(fslab("scan", "link/../x.img", "--json").stdout)
    assert (volume["filesystem"], volume["image"]) == ("hfsplus", str(meant))


def test_no_escape_sequence_reaches_the_terminal(fslab, sample, tmp_path):
    name = "a\x1b[2J\x9b2J"
    image = sample("apfs.raw").rename(tmp_path / name)
    patch_objects(image, b"APSB", 704, "8s", lambda _: b"\x1b[2J\x9b2J")
    locked = sample("apfs-encrypted.img").rename(tmp_path / f"{name}-locked")
    for path, status in ((f"{name}-absent", 2), (locked, 2), (image, 0)):
        done = fslab("scan", path, status=status)
        said = done.stdout + done.stderr
        assert "a\\x1b[2J\\x9b2J" in said and not {"\x1b", "\x9b"} & set(said)
    line = {"volume": 1, "bytes": 2, "modified": "then", "type": "file", "path": os.fsdecode(b"/\x9b2J")}
    assert path_line(line).endswith("\t/\\x9b2J\n")


@linux_only
def test_root_is_not_offered_as_the_cure_for_a_macs_privacy_controls(fslab, sample, tmp_path):
    source = tmp_path / "deny.c"
    source.write_text("#include <errno.h>\nint __wrap_open64(void) { errno = EPERM; return -1; }\n")
    denied = {"FSLAB_CFLAGS": f"{source} -Wl,--wrap=open64", "FSLAB_CACHE": str(tmp_path / "cache")}
    said = fslab("scan", sample("apfs.raw"), status=2, env=os.environ | denied).stderr
    assert "Operation not permitted" in said and "--sudo" not in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent"], "No such file"),
        ([""], "IMAGE is empty"),
        (["."], "neither an image file nor a device"),
        (["absent", "--disk", "floppy"], "desktop"),
        (["absent", "--keep", "../up"], "cannot be called"),
    ],
)
def test_bad_input_gets_a_message(fslab, words, message):
    assert message in fslab("scan", *words, status=2).stderr


def test_an_encrypted_volume_is_refused_and_nothing_is_kept(fslab, sample):
    assert "encrypted" in fslab("scan", sample("apfs-encrypted.img"), "--keep", "mine", status=2).stderr
    assert not Path("data").exists()


def test_a_kept_scan_names_nothing_and_opens_in_the_report(fslab, sample, tmp_path):
    image = sample("apfs-gpt.img").rename(tmp_path / "my secret's.img")
    shown = fslab("scan", image, "--keep", "mine").stdout
    assert "“ACCEPT”: APFS" in shown and "Layout score" in shown
    folder = tmp_path / "data/runs/mine"
    files = [path for path in folder.rglob("*") if path.is_file()]
    kept = b"".join(lzma.decompress(p.read_bytes()) if p.suffix == ".xz" else p.read_bytes() for p in files)
    names = {Path(path).name for path in library_listing(image)}
    for name in {*names, "ACCEPT", "secret", tmp_path.name}:
        assert name.encode() not in kept
    rows = load_run(folder, "mine").table(scans.TABLE)
    assert rows[["way", "evidence", "files"]].to_numpy().tolist() == [
        ["walk", "native", 11],
        ["scan", "native", 11],
    ]
    assert not unexplained_columns(folder)
    report = fslab("report", "mine").stdout
    assert "scanned volume 1 (APFS)" in report and "fslab scan IMAGE --keep NAME" in report
    assert "exists already" in fslab("scan", image, "--keep", "mine", status=2).stderr


@pytest.mark.root
def test_a_remote_image_is_scanned_with_sudo_and_no_program_stays(fslab, sample, sshd):
    image = Path(shutil.copy(sample("hfsplus.raw"), sshd.home / "back up's.img"))
    image.chmod(0o600)
    before = set(Path("/tmp").glob("fslab-scan.*"))
    assert "add --sudo" in fslab("scan", image, "--target", "as-csh", status=2).stderr
    (volume,) = json.loads(fslab("scan", image, "--target", "as-sudo", "--sudo", "--json").stdout)
    assert counts_of(volume) == counts_of(*json.loads(fslab("scan", image, "--json").stdout))
    assert set(Path("/tmp").glob("fslab-scan.*")) == before


@pytest.mark.root
def test_a_study_traces_an_image_over_ssh_as_it_does_here(programs, sample, sshd, make_site):
    image = Path(shutil.copy(sample("hfsplus.raw"), sshd.home / "back up's.img"))
    image.chmod(0o644)
    site = make_site(scan.PROGRAM, target="as-csh", scratch=[str(sshd.home)])
    remote = scan.walk(site.host, str(image))["scan_trace"]
    (local,) = programs.run("fs-scan", "--traces", image)
    assert list(zip(remote.start, remote.length, strict=True)) == list(
        map(tuple, requests_of(local["scan_trace"]))
    )
    assert len(remote)


def layout_of(blocks, capacity):
    """A volume whose walk reads these blocks, and whose scan reads them in order."""
    walk, scan = (traces.Trace.of((block, 1) for block in order) for order in (blocks, sorted(blocks)))
    volume = dict.fromkeys(stored.COPIED, 1) | {"filesystem": "apfs", "written_by": "other", "bytes": 1}
    volume |= {"volume": 1, "capacity_bytes": capacity, "walk_trace": walk, "scan_trace": scan}
    (layout,) = scans.layouts(pd.DataFrame(stored.rows([volume])), Parameters.saved())
    return layout, walk


def test_the_advice_follows_the_layout():
    scattered, walk = layout_of([block * 7919 % 20_000 for block in range(20_000)], 10**9)
    assert tuple(disk.seconds_range(walk, "desktop")) == (
        scattered.walk.value,
        scattered.walk.low,
        scattered.walk.high,
    )
    assert (scattered.score, scattered.evidence) == (0, "analogue")
    assert scattered.spread_bytes == pytest.approx(0.9 * scattered.metadata_bytes, rel=0.001)
    assert "fslab scan --list" in " ".join(scans.remedies(scattered))
    assert "drops every backup but the last" in " ".join(scans.remedies(scattered))
    in_order, _ = layout_of(range(200_000), 10**9)
    assert (in_order.score, in_order.gain.value) == (1, 1)
    assert "would not halve" in " ".join(scans.remedies(in_order))
    assert "nothing to mend" in " ".join(scans.remedies(layout_of([], 10**9)[0]))


def test_a_volume_larger_than_the_modelled_disk_gets_a_larger_one():
    layout, _ = layout_of([0, 20 * 10**12 // traces.BLOCK - 1], 20 * 10**12)
    assert "capacity=2000000" in layout.disk
    assert 0 < layout.walk.value < 0.1
