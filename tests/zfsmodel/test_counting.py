"""Ordinary trees count as ZFS would store them, and whatever does not is reported."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fslab.commands.zfs.notes import inventory, omissions

RECORD = 128 * 1024


def put(root, sizes):
    for name, size in sizes.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x" * size)
    return root


def counted(prediction):
    return prediction.rows[0]["files"], prediction.rows[0]["input_bytes"]


def left_out(prediction):
    return {line["reason"]: line["bytes"] for line in prediction.left_out}


def test_hard_links_count_once(predicted, tmp_path):
    put(tmp_path, {"0": 5_000_000})
    for number in range(1, 20):
        os.link(tmp_path / "0", tmp_path / str(number))
    prediction = predicted(tmp_path)
    assert counted(prediction) == (1, 5_000_000)
    assert prediction.rows[0]["data_bytes"] == 39 * RECORD
    assert inventory(prediction) == ["Also counted: the names of 19 hard links."]


@pytest.mark.parametrize(
    "names",
    [
        [".chunks/a", ".git/objects/b", ".profile", "Info.plist", "dovecot.conf", "lost+found/c"],
        ["t/new/a", "t/tmp/b", "t/lib/c", "t/d"],
        ["cur/a", "src/b", "c"],
        ["cur/log-10:00", "cur/log-10:05"],
        ["cur/log-10:00", "cur/log-10:05", "new/log-10:10", "tmp/", "cur/deeper/a", "lib/b", ".Sent/c"],
        [".zfs/notes"],
    ],
)
def test_every_file_counts_whatever_its_name(predicted, tmp_path, names):
    files = [name for name in names if not name.endswith("/")]
    for folder in set(names) - set(files):
        (tmp_path / folder).mkdir()
    prediction = predicted(put(tmp_path, dict.fromkeys(files, 1000)))
    assert counted(prediction) == (len(files), 1000 * len(files))
    assert not omissions(prediction)


def test_a_maildir_counts_whole_but_for_tmp(predicted, tmp_path):
    put(tmp_path, {"cur/1:2,S": 100, "new/2": 100, "tmp/3": 700, "dovecot.index.cache": 5000})
    put(tmp_path, {"subscriptions/cur/4": 100, "courier/new/5": 100})
    prediction = predicted(tmp_path)
    assert (counted(prediction), left_out(prediction)) == ((5, 5400), {"maildir": 700})
    assert omissions(prediction)[0].startswith("Left out 700 ")


@pytest.mark.parametrize("hole", [64 << 20, 4 << 40])  # APFS may fill a smaller one.
def test_a_hole_is_neither_stored_nor_read(predicted, tmp_path, hole):
    with open(tmp_path / "image", "wb") as file:
        file.seek(hole)
        file.write(b"x" * 4096)
    prediction = predicted(tmp_path)
    assert counted(prediction) == (1, hole + 4096)
    assert {row["data_bytes"] for row in prediction.rows} == {RECORD}
    assert (prediction.archive["hole_bytes"], prediction.passes[0]["read_bytes"]) == (hole, 4096)


@pytest.mark.skipif(sys.platform != "linux", reason="It sets attributes with Linux's calls.")
@pytest.mark.parametrize(("xattr", "copies"), [("sa", 2), ("dir", 1)])
def test_extended_attributes_count(predicted, tmp_path, xattr, copies):
    put(tmp_path, dict.fromkeys(map(str, range(100)), 500))
    bare = predicted(tmp_path, ["lz4"], ashifts=(12,)).rows[0]
    for number in range(100):
        os.setxattr(tmp_path / str(number), "user.resource", random.Random(number).randbytes(3000))
    prediction = predicted(tmp_path, ["lz4"], ashifts=(12,), xattr=xattr)
    assert counted(prediction) == (100, 50_000)
    # A spill block is metadata, and so is stored twice.
    assert prediction.rows[0]["used_bytes"] - bare["used_bytes"] == pytest.approx(copies * 409_600, rel=0.15)
    assert inventory(prediction) == ["Also counted: 100 extended attributes of 300.0 kB."]


def test_snapshots_are_left_out(predicted, tmp_path):
    folders = ["", *(f".zfs/snapshot/day{day}/" for day in range(7))]
    put(tmp_path, {f"{folder}cur/{number}:2,S": 1000 for folder in folders for number in range(50)})
    prediction = predicted(tmp_path)
    assert (counted(prediction), left_out(prediction)) == ((50, 50_000), {"snapshots": 350_000})
    assert counted(predicted(tmp_path / ".zfs/snapshot/day3")) == (50, 50_000)


def test_empty_folders_count(predicted, tmp_path):
    for number in range(100):
        (tmp_path / str(number)).mkdir()
    row = predicted(tmp_path, ["off", "gzip-9"], version="zfs-fuse", ashifts=(12,), repetitions=1).rows[0]
    assert row["files"] == row["data_bytes"] == 0 and row["used_bytes"] > 100 * 2 * 4096


def test_what_cannot_be_read_is_reported_and_the_rest_is_counted(plain_programs):
    with tempfile.TemporaryDirectory() as folder:
        top = put(Path(folder), {"t/open": 100, "t/closed/a": 200, "t/secret": 300, "t/z/last": 400})
        shutil.copy(plain_programs.path("fs-zsize"), top)
        subprocess.run(["chmod", "-R", "a+rX", top], check=True)
        for name in ("closed", "secret"):
            (top / "t" / name).chmod(0)
        user = 65534 if os.geteuid() == 0 else None
        output = subprocess.check_output(["./fs-zsize", "--compression=off", "t"], cwd=top, user=user)
    *_, left, archive = map(json.loads, output.splitlines())
    assert (archive["files"], archive["input_bytes"]) == (2, 500)
    expected = {"reason": "unreadable", "count": 2, "bytes": 300, "partial": True, "first": "t/closed"}
    assert left == {"kind": "left_out"} | expected


@pytest.mark.root
def test_another_file_system_counts_only_when_asked(plain_programs, tmp_path):
    (put(tmp_path, {"here": 100}) / "mounted").mkdir()
    script = 'mount -t tmpfs tmpfs mounted && head -c 5000 /dev/zero >mounted/there && exec "$@"'

    def lines(*arguments):
        program = [plain_programs.path("fs-zsize"), "--compression=off", *arguments]
        output = subprocess.check_output(["unshare", "-m", "sh", "-c", script, "sh", *program], cwd=tmp_path)
        return {line["kind"]: line for line in map(json.loads, output.splitlines())}

    stayed = lines(".")
    assert stayed["archive"]["input_bytes"] == 100
    assert (stayed["left_out"]["reason"], stayed["left_out"]["bytes"]) == ("mounted", 5000)
    for asked in (lines("--cross-mounts", "."), lines(".", "mounted")):
        assert asked["archive"]["input_bytes"] == 5100 and "left_out" not in asked


@pytest.mark.parametrize(
    ("patterns", "excluded"),
    [
        (["*.iso"], 3),
        (["cache"], 12),
        (["/cache"], 4),
        (["a/cache", "b.iso"], 9),
        (["a/*"], 10),
        (["none"], 0),
    ],
)
def test_exclusions_match_names_or_paths(predicted, tmp_path, patterns, excluded):
    put(tmp_path, {"b.iso": 1, "a/c.iso": 2, "cache/x": 4, "a/cache/y": 8, "kept": 16})
    prediction = predicted(tmp_path, exclude=tuple(patterns))
    assert (counted(prediction)[1], left_out(prediction).get("excluded", 0)) == (31 - excluded, excluded)


@pytest.mark.parametrize("paths", [["a", "b"], ["a", "a/inner", "b/z", "a/x"], ["a/inner/y", "b", "a", "a/"]])
def test_several_paths_count_each_file_once(predicted, tmp_path, paths):
    put(tmp_path, {"a/x": 1, "a/inner/y": 2, "b/z": 4, "c/unasked": 8})
    assert counted(predicted([f"{tmp_path}/{path}" for path in paths])) == (3, 7)


def test_the_mail_study_still_counts_mail_alone(predicted, tmp_path):
    put(tmp_path, {"cur/1:2,S": 100, "notes": 200, ".hidden": 400})
    assert counted(predicted(tmp_path, mail_only=True)) == (1, 100)
