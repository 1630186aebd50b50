import os
import random

import pytest


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(root): (path.read_bytes(), path.stat().st_mode) for path in files}


@pytest.fixture
def tree(put, tmp_path):
    rng = random.Random(2)
    files = {f"{number % 7}/{number}": rng.randbytes(rng.randrange(9000)) for number in range(300)}
    files |= {"-rf": b"", 'it\'s "so"/line\nbreak/r\xe9sum\xe9': rng.randbytes((2 << 20) + 1)}
    root = put(tmp_path / "source", files)
    (root / "-rf").chmod(0o400)
    (root / "empty").mkdir()
    (root / "loop").symlink_to(".")
    os.mkfifo(root / "fifo")
    return root


@pytest.mark.parametrize(
    ("options", "copies"),
    [([], 1), (["--writers=2"], 1), (["--writers=9"], 1), (["--writers=2", "--duplicate"], 2)],
)
def test_the_copy_equals_the_source(programs, tree, tmp_path, options, copies):
    (report,) = programs.run("fs-copy", *options, tree, tmp_path / "copy")
    expected = contents(tree)
    assert contents(tmp_path / "copy") == expected
    assert os.readlink(tmp_path / "copy/loop") == "."
    assert (tmp_path / "copy/empty").is_dir()
    assert (report["files"], report["dirs"], report["links"], report["skipped"]) == (302, 10, 1, 1)
    assert report["written_bytes"] == copies * sum(len(text) for text, _ in expected.values())


def test_the_flush_command_runs_after_the_copy_and_inside_its_time(programs, tree, tmp_path):
    flush = ["sh", "-c", 'test -f "$1/6/293" && sleep 0.2', "sh", tmp_path / "copy"]
    (report,) = programs.run("fs-copy", "--", tree, tmp_path / "copy", *flush)
    assert report["seconds"] > report["flush_seconds"] >= 0.2


def test_a_failed_flush_fails_the_copy(programs, tree, tmp_path):
    done = programs.attempt("fs-copy", tree, tmp_path / "copy", "false")
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot finish writing" in done.stderr


@pytest.mark.parametrize(
    ("source", "destination", "cause"),
    [
        ("absent", "copy", "No such file"),
        ("source/-rf", "copy", "Not a directory"),
        ("source", "source/loop/inner", "is inside"),
        ("source", "source", "is inside"),
        ("source/0", "source/1", "is not empty"),
    ],
)
def test_a_bad_request_changes_nothing(programs, tree, tmp_path, source, destination, cause):
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    done = programs.attempt("fs-copy", tmp_path / source, tmp_path / destination)
    assert done.returncode == 1
    assert cause in done.stderr
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before
