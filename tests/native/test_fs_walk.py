"""fs-walk on awkward trees."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys

import pytest

from support.waiting import until

METHODS = ["readdir", "bulk"] if sys.platform == "darwin" else ["readdir"]


@pytest.fixture(params=[(method, threads) for method in METHODS for threads in (1, 4)], ids=str)
def command(programs, request):
    return [programs.path("fs-walk"), "--method={}".format(*request.param), f"--threads={request.param[1]}"]


def walk(command, *arguments, **options):
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False, **options)
    assert "Sanitizer" not in done.stderr, done.stderr
    return done


def totals(result):
    assert result.returncode == 0, result.stderr
    row = json.loads(result.stdout)
    return row["files"], row["dirs"], row["bytes"]


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))


@pytest.fixture
def dig(tmp_path):
    """Nest folders past the longest path, with `siblings` beside each."""

    def make(depth, siblings):
        folder = os.open(tmp_path, os.O_RDONLY)
        for level in range(depth):
            names = [f"folder-{level}-{index}" for index in range(siblings + 1)]
            for name in names:
                os.mkdir(name, dir_fd=folder)
            below = os.open(names[level % len(names)], os.O_RDONLY, dir_fd=folder)
            os.close(folder)
            folder = below
        os.close(folder)

    yield make
    subprocess.run(["rm", "-rf", *tmp_path.iterdir()], check=True)


def test_a_random_tree_is_counted_with_and_without_attributes(command, tmp_path):
    chance = random.Random(1)
    folders = [tmp_path]
    for index in range(200):
        folders.append(chance.choice(folders) / f".d {index}\n")
        folders[-1].mkdir()
    sizes = [chance.randrange(2000) for _ in range(500)]
    for index, size in enumerate(sizes):
        (chance.choice(folders) / f"..é{index}").write_bytes(bytes(size))
    assert totals(walk(command, tmp_path)) == (500, 200, sum(sizes))
    assert totals(walk(command, "--names", tmp_path)) == (500, 200, None)


def test_links_and_pipes_count_as_files_and_are_not_followed(command, tmp_path):
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "self").symlink_to("self")
    os.mkfifo(tmp_path / "pipe")
    assert totals(walk(command, tmp_path)) == (3, 0, 5)
    assert totals(walk(command, tmp_path / "loop")) == (3, 0, 5)


def test_a_wide_folder_needs_few_descriptors(command, tmp_path):
    for index in range(1500):
        (tmp_path / f"d{index}").mkdir()
    assert totals(walk(command, tmp_path, preexec_fn=few_descriptors)) == (0, 1500, 0)


def test_a_deep_chain_needs_few_descriptors(command, tmp_path, dig):
    dig(1500, siblings=0)
    assert totals(walk(command, tmp_path, preexec_fn=few_descriptors)) == (0, 1500, 0)


def test_a_deep_comb_is_counted_or_refused_clearly(programs, tmp_path, dig):
    dig(400, siblings=2)
    assert totals(walk([programs.path("fs-walk")], tmp_path)) == (0, 1200, 0)
    starved = walk([programs.path("fs-walk")], tmp_path, preexec_fn=few_descriptors)
    assert (starved.returncode, starved.stdout) == (1, "")
    assert "Too many open files" in starved.stderr


@pytest.mark.parametrize(("mode", "culprit"), [(0o000, "a/shut"), (0o444, "a/shut/file")])
def test_an_unreadable_entry_is_named(programs, tmp_path, mode, culprit):
    (tmp_path / "a/shut").mkdir(parents=True)
    (tmp_path / "a/shut/file").touch()
    (tmp_path / "a/shut").chmod(mode)
    tmp_path.chmod(0o755)
    shutil.copy(programs.path("fs-walk"), tmp_path)
    user = 65534 if os.geteuid() == 0 else None
    result = walk(["./fs-walk", "--method=readdir"], "a", cwd=tmp_path, user=user)
    (tmp_path / "a/shut").chmod(0o755)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{culprit}: Permission denied" in result.stderr


def test_a_tree_that_is_being_deleted_is_walked(command, programs, tmp_path):
    def caught_half_gone():
        programs.run("fs-tree", "create", "--files=2000", "--max-size=1024", tmp_path)
        counts = []
        with subprocess.Popen(["rm", "-rf", *tmp_path.iterdir()]) as deleting:
            while deleting.poll() is None:
                counts.append(totals(walk(command, tmp_path))[0])
        assert all(count <= 2000 for count in counts)
        return any(0 < count < 2000 for count in counts)

    assert until(caught_half_gone)
    assert totals(walk(command, tmp_path)) == (0, 0, 0)


def test_a_missing_folder_is_named(command, tmp_path):
    result = walk(command, tmp_path / "absent")
    assert result.returncode == 1
    assert "absent: No such file" in result.stderr


@pytest.mark.parametrize("option", ["--threads=0", "--threads=100000", "--method=guess"])
def test_bad_options_are_refused(programs, tmp_path, option):
    assert walk([programs.path("fs-walk")], option, tmp_path).returncode == 2
