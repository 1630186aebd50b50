"""fs-tree, checked against what Python itself finds on the disk."""

import hashlib
import json
import resource
import subprocess
import zlib
from collections import Counter

import pytest
from scipy import stats


@pytest.fixture
def fs_tree(programs):
    def run(command, folder, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return programs.attempt("fs-tree", command, *flags, folder)

    return run


def report(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def contents(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def folders(root):
    return {p.relative_to(root) for p in root.rglob("*") if p.is_dir()}


def test_the_tree_has_the_posts_shape(fs_tree, tmp_path):
    made = report(fs_tree("create", tmp_path, files=2000, max_size=8192))
    assert Counter(len(folder.parts) for folder in folders(tmp_path)) == {1: 2, 2: 20, 3: 200}
    files = contents(tmp_path)
    assert set(Counter(path.rpartition("/")[0] for path in files).values()) == {10}
    assert (made["files"], made["dirs"]) == (len(files), 222)
    assert made["bytes"] == made["handled_bytes"] == sum(map(len, files.values()))


@pytest.mark.parametrize("files", [1, 9, 11, 101, 1001])
def test_any_count_is_exact(fs_tree, tmp_path, files):
    made = report(fs_tree("create", tmp_path, files=files, max_size=1024))
    assert (len(contents(tmp_path)), len(folders(tmp_path))) == (files, made["dirs"])
    report(fs_tree("verify", tmp_path, files=files, max_size=1024))


def test_sizes_fall_as_the_inverse_square_and_content_is_incompressible(fs_tree, tmp_path):
    report(fs_tree("create", tmp_path, files=2000, min_size=1000, max_size=900_000))
    files = list(contents(tmp_path).values())
    law = stats.truncpareto(b=1, c=900, scale=1000)
    assert stats.kstest([len(data) for data in files], law.cdf).pvalue > 0.01
    largest = max(files, key=len)
    assert len(zlib.compress(largest)) > 0.95 * len(largest)


def test_a_cycle_rewrites_and_replaces_the_stated_share(fs_tree, tmp_path):
    recipe = {"files": 500, "churn": 0.2, "max_size": 8192}
    report(fs_tree("create", tmp_path, **recipe))
    for cycle in (1, 2):
        before = contents(tmp_path)
        aged = report(fs_tree("age", tmp_path, cycle=cycle, **recipe))
        after = contents(tmp_path)
        rewritten = [path for path in before.keys() & after.keys() if before[path] != after[path]]
        assert len(rewritten) == len(before.keys() - after.keys()) == len(after.keys() - before.keys()) == 50
        assert aged["bytes"] == sum(map(len, after.values()))


def test_a_fresh_copy_equals_the_aged_tree(fs_tree, tmp_path):
    recipe = {"files": 300, "churn": 1, "seed": 7}
    report(fs_tree("create", tmp_path / "aged", **recipe))
    for cycle in (1, 2, 3):
        report(fs_tree("age", tmp_path / "aged", cycle=cycle, **recipe))
    report(fs_tree("create", tmp_path / "fresh", cycle=3, **recipe))
    assert contents(tmp_path / "aged") == contents(tmp_path / "fresh")
    assert folders(tmp_path / "aged") == folders(tmp_path / "fresh")
    report(fs_tree("verify", tmp_path / "aged", cycle=3, **recipe))


def test_a_seed_gives_the_same_tree_on_every_system(fs_tree, tmp_path):
    def digest(seed):
        report(fs_tree("create", tmp_path / str(seed), files=200, seed=seed, cycle=4, churn=0.3))
        return hashlib.sha256(repr(sorted(contents(tmp_path / str(seed)).items())).encode()).hexdigest()[:16]

    assert digest(1) == "ec82c4ff422328fa" != digest(2)


@pytest.mark.parametrize("size", [1, 262_143, 262_144, 262_145, 524_288])
def test_verify_sees_one_byte_too_many_around_a_chunk(fs_tree, tmp_path, size):
    recipe = {"files": 1, "min_size": size, "max_size": size}
    report(fs_tree("create", tmp_path, **recipe))
    assert report(fs_tree("verify", tmp_path, **recipe))["handled_bytes"] == size
    with next(tmp_path.rglob("*.dat")).open("ab") as file:
        file.write(b"x")
    assert fs_tree("verify", tmp_path, **recipe).returncode == 1


DAMAGE = {
    "changed": lambda file: file.write_bytes(file.read_bytes()[::-1]),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-1]),
    "deleted": lambda file: file.unlink(),
    "extra file": lambda file: file.with_name("extra").touch(),
    "extra folder": lambda file: file.parent.with_name("extra").mkdir(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_verify_names_what_is_wrong(fs_tree, tmp_path, damage):
    report(fs_tree("create", tmp_path, files=30))
    DAMAGE[damage](min(tmp_path.glob("0000/0/1/*")))
    result = fs_tree("verify", tmp_path, files=30)
    assert result.returncode == 1
    assert f"{tmp_path}/0000/0" in result.stderr


def test_sampled_verification_reads_every_nth_leaf(fs_tree, tmp_path):
    recipe = {"files": 100, "min_size": 10, "max_size": 10}
    report(fs_tree("create", tmp_path, **recipe))
    assert report(fs_tree("verify", tmp_path, every=5, **recipe))["handled_bytes"] == 200


@pytest.mark.parametrize(("command", "cause"), [("create", "not empty"), ("age", "No such file")])
def test_a_folder_of_other_files_is_left_alone(fs_tree, tmp_path, command, cause):
    (tmp_path / "thesis").write_text("mine")
    result = fs_tree(command, tmp_path, files=100, cycle=1)
    assert result.returncode == 1
    assert cause in result.stderr
    assert contents(tmp_path) == {"thesis": b"mine"}


@pytest.mark.parametrize(
    "options",
    [{"files": 0}, {"files": 10**9}, {"churn": 1.5}, {"cycle": 1000}, {"max_size": 5}, {"every": 0}],
)
def test_options_past_their_limits_are_refused(fs_tree, tmp_path, options):
    result = fs_tree("create", tmp_path / "tree", **{"files": 10} | options)
    assert result.returncode == 2
    assert next(iter(options)).replace("_", "-") in result.stderr
    assert not (tmp_path / "tree").exists()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux enforces the limit")
def test_the_plan_of_a_million_aged_files_fits_100_mb(plain_programs, tmp_path):
    result = subprocess.run(
        [plain_programs.path("fs-tree"), "verify", "--files=1000000", "--cycle=20", tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**8, 10**8)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "holds 0 entries, not 1000" in result.stderr


def test_hot_confines_every_change_to_the_first_leaves(fs_tree, tmp_path):
    recipe = {"files": 1000, "max_size": 2048, "churn": 0.1, "hot": 0.2}
    report(fs_tree("create", tmp_path, **recipe))
    before = contents(tmp_path)
    for cycle in (1, 2):
        report(fs_tree("age", tmp_path, cycle=cycle, **recipe))
    changed = {path for path, _ in before.items() ^ contents(tmp_path).items()}
    assert len(changed) > 100
    assert {path[:6] for path in changed} == {"0000/0", "0000/1"}
    report(fs_tree("verify", tmp_path, cycle=2, **recipe))


@pytest.mark.parametrize("hot", [0, 0.05, 1.5])
def test_hot_must_hold_the_churn(fs_tree, tmp_path, hot):
    refused = fs_tree("create", tmp_path, files=1000, churn=0.1, hot=hot)
    assert refused.returncode != 0
    assert "--hot is a share" in refused.stderr
    assert not contents(tmp_path)


def test_a_flush_command_runs_after_the_last_write_and_must_succeed(programs, tmp_path):
    count = ["sh", "-c", 'find "$0/tree" -type f | wc -l >"$0/count"', tmp_path]
    report(programs.attempt("fs-tree", "create", "--files=20", tmp_path / "tree", "--", *count))
    assert int((tmp_path / "count").read_text()) == 20
    failed = programs.attempt("fs-tree", "age", "--files=20", "--cycle=1", tmp_path / "tree", "--", "false")
    assert failed.returncode == 1 and "false failed" in failed.stderr
