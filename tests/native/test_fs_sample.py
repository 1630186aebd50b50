"""The seeded files, and the timed writes."""

import zlib

import pytest


def make(tools, path, kind="text", size=500_000, seed=1):
    tools("fs-sample", "make", f"--kind={kind}", f"--size={size}", f"--seed={seed}", path)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("kind", "saving"), [("text", 0.62), ("executable", 0.64), ("pdf", 0.28), ("compressed", 0)]
)
def test_each_kind_compresses_as_stated(tools, tmp_path, kind, saving):
    data = make(tools, tmp_path / "file", kind)
    stored = sum(len(zlib.compress(data[at : at + 65536], 5)) for at in range(0, len(data), 65536))
    assert 1 - stored / len(data) == pytest.approx(saving, abs=0.015)
    assert tools("fs-sample", "rate", tmp_path / "file")["stored_bytes"] == min(stored, len(data))


def test_content_depends_on_the_seed_and_not_on_the_size(tools, tmp_path):
    long = make(tools, tmp_path / "long", size=10_000)
    assert make(tools, tmp_path / "short", size=4097) == long[:4097]
    assert make(tools, tmp_path / "other", size=10_000, seed=2) != long


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("kind", "size", "regime"),
    [("text", 80, "inline"), ("executable", 8192, "inline"), ("text", 45000, "fork")],
)
def test_the_posts_files_are_stored_as_in_the_post(tools, tmp_path, kind, size, regime, seed):
    make(tools, tmp_path / "file", kind, size, seed)
    assert tools("fs-decmpfs", "encode", tmp_path / "file", tmp_path / "out")["regime"] == regime


def test_a_write_copies_and_then_runs_the_flush_command(tools, tmp_path):
    data = make(tools, tmp_path / "in")
    tools(
        "fs-sample",
        "write",
        tmp_path / "in",
        tmp_path / "out",
        "--",
        "cp",
        tmp_path / "out",
        tmp_path / "seen",
    )
    assert (tmp_path / "seen").read_bytes() == data
    assert "File exists" in tools.refusal("fs-sample", "write", tmp_path / "in", tmp_path / "out")
    assert "false failed" in tools.refusal(
        "fs-sample", "write", tmp_path / "in", tmp_path / "2", "--", "false"
    )


@pytest.mark.parametrize(("size", "changed"), [(80, range(80)), (20_000, range(8192, 12288))])
def test_a_change_alters_one_page(tools, tmp_path, size, changed):
    before = make(tools, tmp_path / "file", size=size)
    tools("fs-sample", "change", tmp_path / "file")
    pairs = zip(before, (tmp_path / "file").read_bytes(), strict=True)
    assert [at for at, (old, new) in enumerate(pairs) if old != new] == list(changed)


def test_a_tool_that_writes_nothing_is_an_error(tools, tmp_path):
    assert "out: No such file" in tools.refusal("fs-sample", "time", tmp_path / "out", "--", "true")
    assert "false failed" in tools.refusal("fs-sample", "time", tmp_path / "out", "--", "false")


def test_a_crowd_has_the_number_of_files_asked_for(tools, tmp_path):
    tools("fs-sample", "crowd", "--files=45", tmp_path / "crowd")
    assert sorted(len(list(folder.iterdir())) for folder in (tmp_path / "crowd").iterdir()) == [5, 20, 20]
