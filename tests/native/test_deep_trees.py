"""Every program that walks a tree goes as deep as a path can, and says so where it cannot."""

import json
import os
import resource
import subprocess
import sys
import tempfile

import pytest

from support.pipeline import fslab

LONGEST_PATH = os.pathconf("/", "PC_PATH_MAX") - 1
DEEPEST = (LONGEST_PATH - 95) // 2  # 2,000 on Linux


@pytest.fixture
def dig(monkeypatch):
    """Make the chain of folders `t/d/d/…`, with one message at its end."""
    # Removing thousands of folders from a disk can take many seconds.
    top = tempfile.mkdtemp(dir="/dev/shm" if os.path.isdir("/dev/shm") else "/var/tmp")
    monkeypatch.chdir(top)

    def make(depth):
        for name in ["t", *["d"] * depth]:
            os.mkdir(name)
            os.chdir(name)
        with open("m", "w") as message:
            message.write("Subject: deep\n\n")
        os.chdir(top)

    yield make
    subprocess.run(["rm", "-rf", top], check=True)


def small_stack():
    if sys.platform != "darwin":  # Its Python is linked with a stack size, which fixes the limit.
        resource.setrlimit(resource.RLIMIT_STACK, (2 << 20, 2 << 20))


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ("fs-mail read t", "messages"),
        ("fs-mail stage t copy", "messages"),
        ("fs-mail deliver t copy", "messages"),
        ("fs-copy t copy", "files"),
        ("fs-walk t", "files"),
        ("fs-sys usage t", "files"),
    ],
)
def test_the_deepest_tree_is_walked(programs, dig, command, count):
    dig(DEEPEST)
    assert programs.run(*command.split(), preexec_fn=small_stack)[0][count] == 1


def test_the_deepest_tree_is_removed(programs, dig):
    dig(DEEPEST)
    programs.run("fs-sys", "remove", "t", preexec_fn=small_stack)
    assert not os.path.exists("t")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fs-mail read t", f"limit of {LONGEST_PATH} bytes"),
        ("fs-copy t copy", "name too long"),
    ],
)
def test_a_deeper_tree_is_refused(programs, dig, command, words):
    dig(LONGEST_PATH // 2 + 10)
    done = programs.attempt(*command.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr


def test_the_advisor_walks_a_deep_tree(dig):
    dig(DEEPEST - len(os.getcwd()) // 2)
    output = fslab(".", "zfs", "t", "--compression=off", "--ashift=12", "--json")
    assert [row["files"] for row in json.loads(output[output.index("[\n") :])] == [1]


def test_the_advisor_states_its_limit(dig):
    dig(LONGEST_PATH // 2 + 10)
    assert f"limit of {LONGEST_PATH} bytes" in fslab(".", "zfs", "t", status=2)
