"""`fslab scan`, and what it keeps."""

import json
import lzma
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from fslab import traces
from fslab.analysis.enumeration import scans
from fslab.analysis.enumeration.parameters import Parameters
from fslab.commands.scan import plot
from fslab.commands.scan.listing import path_line
from fslab.runs.reading import load_run
from fslab.volumes import scan
from support.columns import unexplained_columns
from support.environment import linux_only, require
from support.scanning import (
    PASSPHRASE,
    as_macos_shows,
    counts_of,
    library_listing,
    listing_of,
    ncdu_listing,
    patch_objects,
    requests_of,
    with_guid_map,
)


@pytest.fixture
def fslab(tmp_path, monkeypatch):
    """Runs the command in a folder of its own."""
    monkeypatch.delenv("FSLAB_KEPT_RUNS", raising=False)
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, **options):
        argv = [sys.executable, "-m", "fslab", *map(str, words)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = streams | ({} if "input" in options else {"stdin": subprocess.DEVNULL}) | options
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
        (["."], "is not on a device with APFS or HFS+"),
        (["absent", "--ncdu", "absent"], "is what is scanned"),
        (["absent", "--ncdu", "no/folder"], "Cannot write"),
        (["absent", "--plot", "picture"], ".png"),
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
    assert shown.startswith("Volume 1 is not slow") and "“ACCEPT”: APFS" in shown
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
    report = fslab("report", "mine", "--all").stdout
    assert "scanned volume 1 (APFS)" in report and "fslab scan IMAGE --keep NAME" in report
    assert "exists already" in fslab("scan", image, "--keep", "mine", status=2).stderr


@pytest.mark.root
@pytest.mark.xdist_group("remote-scan")  # It looks in /tmp, so no other remote scan may run beside it.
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


def test_a_passphrase_comes_from_stdin_and_a_wrong_one_spares_the_other_volumes(fslab, sample, tmp_path):
    locked, plain = sample("apfs-encrypted.img"), sample("hfsplus.raw")
    image = tmp_path / "both"
    image.write_bytes(with_guid_map([(b"\1", each.read_bytes()) for each in (locked, plain)], 512))
    first, second = json.loads(fslab("scan", image, "--json", "--list", input=f"{PASSPHRASE}\r\n").stdout)
    assert listing_of(first["paths"]) == library_listing(locked, passphrase=PASSPHRASE)
    assert listing_of(second["paths"]) == as_macos_shows(library_listing(plain))
    assert (first["encrypted"], first["files"], first["dirs"]) == (True, 5, 2)
    done = fslab("scan", image, "--json", "--list", input="wrong\n")
    assert [each["files"] for each in json.loads(done.stdout)] == [None, second["files"]]
    assert done.stderr.count("does not unlock") == 1


def test_a_passphrase_is_asked_for_at_the_terminal_and_is_not_shown(fslab, sample):
    ours, theirs = pty.openpty()
    argv = [sys.executable, "-m", "fslab", "scan", sample("apfs-encrypted.img"), "--json"]
    streams = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, start_new_session=True, **streams) as child:
        os.close(theirs)
        shown = b""
        for asked, answer in enumerate(("wrong", PASSPHRASE)):
            while shown.count(b"to skip): ") <= asked:
                shown += os.read(ours, 4096)
            os.write(ours, f"{answer}\n".encode())
        with suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 4096):
                shown += more
        assert json.load(child.stdout)[0]["files"] == 5
    os.close(ours)
    assert b"That is not it" in shown and PASSPHRASE.encode() not in shown


@pytest.mark.root
@pytest.mark.xdist_group("remote-scan")
def test_a_remote_volume_is_unlocked(fslab, sample, sshd):
    image = Path(shutil.copy(sample("apfs-encrypted.img"), sshd.home))
    image.chmod(0o644)
    done = fslab("scan", image, "--target", "as-csh", "--json", input=PASSPHRASE)
    assert json.loads(done.stdout)[0]["files"] == 5


def test_ncdu_opens_several_volumes_with_any_names_and_a_damaged_one_spares_them(fslab, sample, tmp_path):
    require("ncdu")
    good, odd = sample("hfsplus_zlib.dmg"), sample("hfsplus.raw")
    name = '"\x1b\x7f\\é\n'
    odd.write_bytes(odd.read_bytes().replace("a_file".encode("utf-16-be"), name.encode("utf-16-be")))
    damaged = odd.read_bytes()[:2048].ljust(odd.stat().st_size, b"\0")
    parts = [damaged, good.read_bytes()[40 * 512 :], odd.read_bytes()]
    (tmp_path / "three").write_bytes(with_guid_map([(b"\1", each) for each in parts], 512))
    done = fslab("scan", "three", "--ncdu", "tree.json", "--json")
    assert "is damaged" in done.stderr
    assert [each["files"] is None for each in json.loads(done.stdout)] == [True, False, False]
    expected = {
        f"/volume {number}{path}": size
        for number, image in ((2, good), (3, odd))
        for path, (_, size, _) in {"": ("", 0, ""), **as_macos_shows(library_listing(image))}.items()
    }
    opened = ncdu_listing(tmp_path / "tree.json")
    assert {path: item.get("asize", 0) for path, item in opened.items()} == {"/volume 1": 0} | expected
    assert f"/volume 3/a_directory/{name}" in opened


def test_the_plot_sets_the_volume_beside_a_new_and_an_aged_one(fslab, sample, tmp_path):
    fslab("scan", sample("apfs-gpt.img"), "--plot", "map.svg")
    assert "Ours, aged" in (tmp_path / "map.svg").read_text()
    backwards = traces.Trace.of((block, 1) for block in range(100, 0, -1))
    drawn = plot.figure([{"volume": 1, "filesystem": "hfsplus", "files": 9, "walk_trace": backwards}])
    own, new, aged = (axes.collections[0].get_offsets() for axes in drawn.axes)
    assert list(own.sum(axis=1)) == pytest.approx([100] * 100)
    assert len(new) == len(aged) == plot.DOTS


def test_a_time_machine_volume_is_called_so(fslab, sample):
    image = sample("apfs.raw")
    patch_objects(image, b"APSB", 964, "<H", lambda _: 0x180)
    patch_objects(image, b"APSB", 320, "32s", lambda _: b"storagekitd (2811.1)")
    shown = " ".join(fslab("scan", image, "--keep", "mine").stdout.split())
    assert "Time Machine volume, and only its live tree was walked" in shown
    (layout,) = scans.of_run(load_run(Path("data/runs/mine"), "mine"), Parameters.saved())
    assert (layout.time_machine, layout.evidence) == (True, "native")
