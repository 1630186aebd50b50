"""Workloads as operations, the forecast from them, and the unit on Linux's drivers."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fslab.errors import UserError
from fslab.studies.enumeration.aged_tree import Trial
from fslab.studies.enumeration.workloads import forecast, operations, protocol, real, synthetic
from fslab.studies.enumeration.workloads.operations import Operation, Version
from fslab.volumes.guest import GuestImage
from support.columns import explained_columns

TRIAL = Trial("workloads", 0, seed=1, files=3000, churn=0.02, cycles=10, min_size=1024, max_size=2**20)


def without_clashes(files):
    """No path may be both a file and a folder."""
    folders = {folder for path in files for folder in operations.ancestors(path)}
    return {path: version for path, version in files.items() if path not in folders}


PATHS = st.lists(st.sampled_from(["a", "b", "é c"]), min_size=1, max_size=3).map("/".join)
SNAPSHOTS = st.dictionaries(PATHS, st.builds(Version, st.integers(0, 2), st.just(0))).map(without_clashes)


@given(st.lists(SNAPSHOTS, min_size=2, max_size=3), st.sampled_from(list(protocol.ORDERS.values())))
def test_a_copy_leaves_exactly_each_state_of_its_source(plain_programs, snapshots, order):
    with tempfile.TemporaryDirectory() as folder:
        tree, listed = Path(folder, "tree"), Path(folder, "list")
        tree.mkdir()
        for files, cycle in zip(snapshots, operations.copied(snapshots, order), strict=True):
            listed.write_text(operations.as_list(cycle))
            plain_programs.run("fs-apply", listed, tree)
            found = {
                str(path.relative_to(tree)): path.is_file() and path.stat().st_size
                for path in tree.rglob("*")
            }
            folders = {each: False for path in files for each in operations.ancestors(path)}
            assert found == folders | {path: version.size for path, version in files.items()}


def test_names_that_differ_only_in_case_are_left_out():
    files = dict.fromkeys(["README", "Readme", "Doc/a", "doc/b"], Version(1, 0))
    (cycle,) = operations.storable(operations.copied([files], operations.name_order))
    assert [each.path for each in cycle] == ["Doc", "Doc/a", "README"]


@pytest.mark.parametrize("name", synthetic.WORKLOADS)
def test_a_synthetic_workload_is_seeded_and_ends_with_its_number_of_files(name):
    history = synthetic.WORKLOADS[name](TRIAL)
    assert history == synthetic.WORKLOADS[name](TRIAL)
    counts = [len(files) for files, _ in operations.states(history)]
    assert counts == (list(range(1000, 3001, 200)) if name == "post-growing" else [3000] * 11)


def test_the_forecast_counts_the_neighbours_that_a_change_parts():
    new = [Operation("add", f"{number:04}", 1) for number in range(1000)]
    changes = [[Operation("rewrite", name, 1) for name in names] for names in (["0500"], ["0500"], ["0900"])]
    # Each change touches one of the eleven leaves, and so parts two of the ten pairs.
    assert list(forecast.kept_shares([new, *changes], 11))[:3] == [1, 0.8, 0.8]
    assert list(forecast.kept_shares([new, *changes], 11))[3] < 0.8


@pytest.fixture
def repository(tmp_path):
    """Five commits, each of which adds 100 files and changes the first."""
    folder = tmp_path / "secret repository"
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    folder.mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    for commit in range(5):
        (folder / f"secret{commit}").mkdir()
        for number in range(100):
            (folder / f"secret{commit}/secret é{number}").write_text("x" * number)
        (folder / "secret0/secret é0").write_text(str(commit))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "A change"], check=True)
    return folder


def test_a_repository_gives_the_later_half_of_its_history_as_a_checkout_holds_it(repository):
    snapshots = list(real.of_commits(repository, real.commits(repository, 20)))
    assert list(map(len, snapshots)) == [300, 400, 500]
    (checkout,) = real.of_folders([repository])
    sizes = {path: version.size for path, version in checkout.items() if not path.startswith(".git/")}
    assert {path: version.size for path, version in snapshots[-1].items()} == sizes


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"repository": "/"}, "Cannot read the history"),
        ({"folders": ["/absent", "/absent"]}, "Cannot read /absent"),
    ],
)
def test_a_history_that_cannot_be_read_is_refused_while_planning(make_site, setting, cause):
    with pytest.raises(UserError, match=cause):
        protocol.ageing(make_site(study={"enumeration": {"workloads": {"repetitions": 1, **setting}}}))


@pytest.mark.guest
def test_a_readers_history_is_measured_on_both_file_systems_and_leaves_no_name(make_site, repository):
    chosen = {"repetitions": 1, "names": [], "repository": str(repository)}
    site = make_site("fs-apply", "fs-scan", study={"enumeration": {"workloads": chosen}})
    unit = protocol.ageing(site)
    rows = [row for step in unit.steps for row in step.work()]
    assert "secret" not in json.dumps([unit.parameters, *(row.values for row in rows)])
    assert all(row.values.keys() - {"trace"} <= explained_columns(f"enumeration_{row.table}") for row in rows)
    walks = [row.values for row in rows if row.table == "workloads" and not row.values["cache_bytes"]]
    assert [walk["files"] for walk in walks] == [300, 400, 500] * 4
    new = {(walk["filesystem"], walk["workload"]): walk["jumps"] for walk in walks if walk["cycle"] == 0}
    assert new["apfs", "repository-by-listing"] < new["apfs", "repository-by-name"]
    small = [row.values for row in rows if row.table == "workloads" and row.values["cache_bytes"]]
    assert all(limited["requests"] >= walk["requests"] for limited, walk in zip(small, walks, strict=True))


def test_the_listing_order_is_the_one_that_the_apfs_driver_keeps(guest_site):
    names = [*(f"File {number}.txt" for number in range(30)), "Été", "straße"]
    with GuestImage(guest_site, "order", 2**28, filesystem="apfs") as volume:
        volume.host.run(["touch", *(f"{volume.path}/{name}" for name in names)])
        listed = volume.host.run(["find", volume.path, "-type", "f"]).stdout.splitlines()
    # Linux's driver lists a folder backwards.
    assert [Path(path).name for path in reversed(listed)] == sorted(names, key=operations.listing_order)
