"""The protocol, on real volumes."""

import json
import os
import signal
from pathlib import Path

import pytest

from fslab.analysis.enumeration import comparison, data
from fslab.errors import FslabError, UserError
from fslab.hosts import guest
from fslab.pipeline.checkpoint import Checkpoint
from fslab.runs.reading import load_run
from fslab.studies import enumeration
from fslab.studies.enumeration import conditions
from fslab.studies.enumeration.aged_tree import AgedTree, Trial
from fslab.studies.enumeration.history import PROGRAMS
from support import pipeline
from support.environment import missing
from support.waiting import until


@pytest.fixture
def unit_of(make_site):
    def make(name, **settings):
        site = make_site(*PROGRAMS, study={"enumeration": settings})
        return next(unit for unit in enumeration.units(site) if unit.name == name)

    return make


def rows_of(steps, table):
    return [row.values for step in steps for row in step.work() if row.table == table]


@pytest.mark.root
def test_loop_volumes_age_alike_and_prove_their_cold_walks(unit_of):
    unit = unit_of("timed", cycles=2, timed={"files": 200, "repetitions": 1, "fresh_copy": True})
    rows = [row for step in unit.steps for row in step.work()]
    walks = [row.values for row in rows if row.table == "walks"]
    assert {(row["way"], row["cold"]) for row in walks} == {("usual", True), ("names", True), ("warm", False)}
    assert len({(row["cycle"], row["tree_bytes"]) for row in walks}) == 3
    checks = [row.values for row in rows if row.table == "checks"]
    assert {(row["filesystem"], row["state"]) for row in checks} == {
        (filesystem, state) for filesystem in ("ext4", "btrfs") for state in ("aged", "fresh")
    }
    assert all(row["fsck"] and row["verified_bytes"] == row["tree_bytes"] for row in checks)


def test_volumes_take_each_cycle_together_in_a_changing_order(unit_of):
    steps = unit_of("timed", cycles=20, timed={"repetitions": 1}).steps
    pairs = list(zip(steps[::2], steps[1::2], strict=True))
    assert all(first.name == second.name and first.label != second.label for first, second in pairs)
    assert len({first.label for first, _ in pairs}) == 2


def test_rows_of_a_users_volume_name_its_file_system_and_no_path(unit_of, scratch_parent):
    unit = unit_of("timed", volumes=[str(scratch_parent)], medium="hard-disk")
    (walk,) = rows_of(unit.steps[:1], "walks")
    assert walk["filesystem"].isalnum()
    assert walk["medium"] == "hard-disk"
    assert scratch_parent.name[-8:] not in str((unit.parameters, walk, unit.steps[0].subject.describe()))


def test_a_tree_that_something_else_changed_fails_its_volume(unit_of, scratch_parent):
    first, second, *_ = unit_of("timed", volumes=[str(scratch_parent)], timed={"files": 100}).steps
    list(first.work())
    Path(first.subject.path, "tree", ".DS_Store").touch()
    with pytest.raises(FslabError, match="saw 101 files, not 100"):
        list(second.work())


def test_without_a_checkpoint_a_later_step_repeats_the_history(unit_of, scratch_parent):
    last = unit_of("timed", volumes=[str(scratch_parent)], timed={"files": 100}, churn=0.3).steps[3]
    (check,) = rows_of([last], "checks")
    assert (check["cycle"], check["verified_bytes"]) == (3, check["tree_bytes"])


@pytest.mark.parametrize(
    ("settings", "key"), [({"min_size": "2MB"}, "max_size"), ({"min_size": "100KB"}, "capacity_per_file")]
)
def test_sizes_that_cannot_work_are_refused_at_once(unit_of, settings, key):
    with pytest.raises(UserError, match=key):
        unit_of("traced", **settings)


@pytest.mark.guest
def test_a_killed_run_in_the_guest_resumes_from_its_checkpoint(tmp_path, scratch_parent):
    if reason := guest.unavailable():
        missing(reason)
    traced = {"files": 200, "checkpoint_every": 2, "fresh_copy": False}
    study = {"cycles": 6, "traced": traced, "sweeps": {"repetitions": 0}, "timed": {"repetitions": 0}}
    settings = {"scale": "smoke", "studies": ["enumeration"], "scratch": [str(scratch_parent)]}
    (tmp_path / "settings.json").write_text(json.dumps(settings | {"study": {"enumeration": study}}))
    pipeline.share_programs(tmp_path)
    command = ("run", "measure", "--configfile", "settings.json")

    def checkpoints():
        return list(scratch_parent.glob("*/checkpoints*/*/apfs-*/[24]"))

    with pipeline.start(tmp_path, *command) as process:
        until(lambda: checkpoints() or process.poll() is not None, 600)
        assert process.poll() is None, process.stdout.read()
        os.killpg(process.pid, signal.SIGKILL)
    assert checkpoints()
    (journal,) = tmp_path.glob("results/units/enumeration/*.apfs-1/checkpoint.jsonl")
    steps = Checkpoint(journal).steps
    rows = [row for step in steps if step["volume"] == "apfs" for row in step["rows"]]
    finished = [row["values"] for row in rows if row["table"] == "traces"]

    pipeline.fslab(tmp_path, *command)
    run = load_run(tmp_path / "results/run", "current")
    traces, checks = comparison.select(data.table(run, "traces")), data.table(run, "checks")
    assert traces.groupby("system").cycle.agg(list).to_dict() == {"APFS": [*range(7)], "HFS+": [*range(7)]}
    assert set(data.traced(run).variant) == {"plain"}
    hfsplus = traces[traces.system == "HFS+"]
    assert list(hfsplus.bytes / hfsplus.requests) == [8192] * 7
    assert list(traces.jumps[: len(finished)]) == [row["jumps"] for row in finished]
    assert [list(data.table(run, name).cycle) for name in ("scan_reads", "finite_cache")] == [[6, 6]] * 2
    assert list(checks.fsck) == [True, True]
    assert {*checks.verified_bytes} == {checks.tree_bytes[0]}
    assert not checkpoints()


@pytest.mark.root
def test_resuming_starts_from_the_saved_image_and_not_from_nothing(make_site, monkeypatch):
    site = make_site(*PROGRAMS)
    trial = Trial("ageing", 0, seed=1, files=100, churn=0.2, cycles=4, min_size=1024, max_size=4096)
    condition = conditions.timed(site, 2**28, conditions.Variants())[1]
    tree = AgedTree(condition, trial, checkpoint_every=2)
    for cycle in range(4):
        tree.advance(cycle)
    site.release_shared()

    commands, run = [], condition.volume.run
    monkeypatch.setattr(
        condition.volume,
        "run",
        lambda *argv, **options: commands.append((argv[1], options.get("cycle"))) or run(*argv, **options),
    )
    resumed = AgedTree(condition, trial, checkpoint_every=2)
    resumed.advance(4)
    assert resumed.finish(verify_every=1, fsck=True).values["fsck"]
    assert commands == [("age", 3), ("age", 4), ("verify", 4)]
