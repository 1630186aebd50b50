"""`fslab zfs` as a user runs it."""

import json
import os
import re
import shutil
import subprocess
from unittest import mock

import pytest
from typer.testing import CliRunner

from fslab.cli import app
from fslab.errors import UserError
from fslab.hosts import native
from fslab.zfsmodel.settings import ALL


def zfs(*arguments):
    return CliRunner().invoke(app, ["zfs", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def mail(real_mail, tmp_path):
    folder = tmp_path / "-my [bold] mäil's\nfolder"
    folder.mkdir()
    for path in sorted((real_mail / "easy-ham-2").iterdir())[:20]:
        shutil.copy(path, folder)
    os.mkfifo(folder / "fifo")
    (folder / "loop").symlink_to(folder)
    return folder


def test_the_answer_comes_first_and_the_command_last(mail):
    text = zfs(mail).stdout
    chosen = re.match(r"Use compression=(lz4|zstd-3) and recordsize=128K\. ", text)[1]
    assert "Files: 20 in" in text and "100% mail" in text
    assert "Assumed: OpenZFS 2.3, ashift 9 and 12, layout single." in text
    assert "Also counted: 2 links and special files." in text
    assert re.findall(r"^[* ] (off|lz\S+|zstd\S+) ", text, re.MULTILINE) == ["off", "lz4", "zstd-3"]
    assert f"\n* {chosen} " in text
    assert text.splitlines()[-1] == f"    zfs create -o compression={chosen} -o recordsize=128K POOL/DATASET"


def test_all_settings_are_shown_but_a_slow_one_is_advised_only_by_name(mail):
    rows = json.loads(zfs(mail, "--compression=all", "--ashift=9", "--json").stdout)
    assert [row["compression"] for row in rows] == [*ALL, "lzma-6"]
    assert [row["compression"] for row in rows if row["recommended"]] == ["zstd-3"]
    assert "compression=zstd-19 " in zfs(mail, "--compression=lz4,zstd-19,lzma", "--ashift=9").stdout


def test_json_has_a_row_for_each_setting_and_ashift(mail):
    options = ["--compression=gzip,on,gzip-6", "--ashift=13,9", "--recordsize=4K", "--raidz=2:6"]
    result = zfs(mail, *options, "--zfs-version=2.2.7", "--exact", "--json")
    rows = json.loads(result.stdout)
    size = sum(path.stat().st_size for path in mail.glob("*.txt"))
    assert [(row["compression"], row["ashift"]) for row in rows] == [
        (name, ashift) for ashift in (13, 9) for name in ("gzip-6", "lz4")
    ]
    for row in rows:
        assert (row["files"], row["input_bytes"], row["recordsize"], row["raidz"]) == (20, size, 4096, "2:6")
        assert 0 < row["data_bytes"] < row["used_bytes"] < row["raw_bytes"]
    assert "Given: OpenZFS 2.2.7, ashift 13 and 9, layout raidz2:6." in result.stderr


def test_a_setting_that_the_release_lacks_is_never_advised(mail):
    text = zfs(mail, "--compression=off,lzjb,zstd-9", "--zfs-version=0.8.6", "--ashift=9").stdout
    assert "(zstd-9)" in text and "-o compression=lzjb " in text
    text = zfs(mail, "--compression=lzma").stdout
    assert text.startswith("No setting is advised") and "zfs create" not in text


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--compression=gzip-10", "not a compression setting"),
        ("--compression=", "not a compression setting"),
        ("--ashift=nine", "not a list of ashifts"),
        ("--ashift=17", "no ashift 17"),
        ("--recordsize=100K", "power of two"),
        ("--recordsize=big", "not a recordsize"),
        ("--zfs-version=latest", "not a ZFS version"),
        ("--raidz=6", "PARITY:DISKS"),
        ("--raidz=3:3", "more disks"),
        ("--raidz=2:6,", "PARITY:DISKS"),
        ("--recordsize=16K,100K", "power of two"),
        ("--compression=zstd-fast-11", "not a compression setting"),
        ("--mirror=two", "not a layout"),
        ("--mirror=0", "cannot have 0 disks"),
        ("--special-small-blocks=32M", "16M at most"),
        ("--layout=draid2:9d:11c:1s", "enough for the data"),
        ("--layout=draid2", "dRAID in full"),
        ("--disks=8", "such as 8x12TB"),
        ("--disks=8x12", "such as 8x12TB"),
        ("--disks=0x12TB", "such as 8x12TB"),
        ("--workload=games", "not a workload"),
        ("--xattr=on", "sa or dir"),
        ("--special-small-blocks=some", "not a list of special_small_blocks"),
        ("--encryption=yes", "on or off"),
        ("--read-limit=5", "1MB or more"),
        ("--exclude=", "pattern to exclude is empty"),
    ],
)
def test_a_bad_option_is_refused_before_the_path_is_looked_at(option, words):
    with pytest.raises(UserError, match=words):
        zfs("/no/such/path", option)


@pytest.mark.parametrize(
    ("name", "words"), [("absent", "Cannot find"), (".", "no mail"), ("fifo", "neither")]
)
def test_a_bad_path_gets_one_line(tmp_path, name, words):
    os.mkfifo(tmp_path / "fifo")
    done = subprocess.run(["fslab", "zfs", name], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode and not done.stdout
    (line,) = done.stderr.splitlines()
    assert words in line


def in_a_shell(script, folder):
    return subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("way", ["cd home/work && fslab zfs ../photos", "fslab zfs home/work/../photos"])
def test_a_parent_is_the_one_that_ls_reads(put, tmp_path, way):
    put(tmp_path, {"disk/photos/real": b"x" * 500_000, "home/photos/other": b"x", "disk/work/file": b""})
    (tmp_path / "home/work").symlink_to("../disk/work")
    done = in_a_shell(f"{way} --compression=off --json", tmp_path)
    assert json.loads(done.stdout)[0]["input_bytes"] == 500_000
    assert f"{tmp_path.resolve()}/disk/photos" in done.stderr


@pytest.mark.parametrize("names", [[], ["kept", "left"]])
def test_a_name_cannot_drive_the_terminal(put, tmp_path, names):
    folder = tmp_path / "a\x1b]0;title\x07\x9b2J"
    folder.mkdir()
    put(folder, dict.fromkeys(names, b"x"))
    done = in_a_shell("fslab zfs a* --compression=lz4 --exclude=left", tmp_path)
    said = done.stdout + done.stderr
    assert bool(done.returncode) == (not names)
    assert "a\\x1b]0;title" in said and said.replace("\n", "").isprintable()


def test_a_remote_user_gets_the_same_sizes_and_keeps_no_programs(sshd, mail):
    shutil.copytree(mail, sshd.home / "mail", ignore=shutil.ignore_patterns("fifo", "loop"))

    def sizes(*where):
        rows = json.loads(zfs(*where, "--compression=lzjb,gzip", "--json").stdout)
        return [row["used_bytes"] for row in rows]

    with mock.patch.object(native, "install", wraps=native.install) as install:
        remote = sizes("~/mail", "--target=as-csh")
    assert remote == sizes(mail)
    assert not os.path.exists(install.call_args.args[2])
