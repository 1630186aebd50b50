"""fs-apply, checked by reading the tree that it leaves."""

import pytest


@pytest.fixture
def apply(programs, tmp_path):
    (tmp_path / "tree").mkdir()

    def run(*lines):
        (tmp_path / "list").write_text("".join(f"{line}\0" for line in lines))
        return programs.attempt("fs-apply", tmp_path / "list", tmp_path / "tree")

    return run


def test_each_operation_does_what_it_says(apply, tmp_path):
    names = ["a/ two words", "a/line\nbreak", "a/é"]
    added = [f"add {size} {name}" for size, name in zip((0, 262144, 600000), names, strict=True)]
    assert apply("mkdir 0 a", "mkdir 0 b", *added, "add 1 b/x").returncode == 0
    assert apply("rewrite 7 a/é", "remove 0 b/x", "rmdir 0 b", "check 262144 a/line\nbreak").returncode == 0
    tree = tmp_path / "tree"
    found = {str(path.relative_to(tree)): path.stat().st_size for path in tree.rglob("*") if path.is_file()}
    assert found == dict(zip(names, (0, 262144, 7), strict=True))
    assert not (tree / "b").exists()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data + b"x", lambda data: data[::-1]]
)
def test_a_damaged_file_fails_the_check(apply, tmp_path, damage):
    apply("add 300000 f")
    file = tmp_path / "tree/f"
    file.write_bytes(damage(file.read_bytes()))
    assert "f does not hold what was written" in apply("check 300000 f").stderr


@pytest.mark.parametrize(
    "line", ["add 1 ../out", "add 1 a/../../out", "add 1 {folder}/out", "add out", "copy 1 out"]
)
def test_a_bad_line_or_a_path_out_of_the_tree_is_refused(apply, tmp_path, line):
    assert apply("mkdir 0 a", line.format(folder=tmp_path)).returncode == 1
    assert not list(tmp_path.rglob("out"))
