"""The unit that replays kept traces, and its times beside the model's."""

import tempfile
from dataclasses import replace

import numpy as np
import pytest

from fslab import traces
from fslab.analysis import disk, disk_validation
from fslab.errors import Unavailable, UserError
from fslab.hosts import machine
from fslab.runs.reading import load_run
from fslab.studies import enumeration
from fslab.studies.enumeration import replay
from fslab.traces import BLOCK, Trace
from support import enumeration_runs as made
from support.columns import unexplained_columns
from support.environment import linux_only
from support.runs import write_run

FAR = 10**9  # A block that no rebased file reaches.


def scattered(seed):
    starts = FAR + 2 * np.random.default_rng(seed).permutation(600)
    return Trace(starts, np.ones_like(starts))


TRACES = {
    (name, cycle): scattered([len(name), cycle]) for name in ("apfs", "hfsplus") for cycle in (0, 1, 2, 5)
}


@pytest.fixture
def site_for(make_site, tmp_path, monkeypatch):
    rows = [made.keys(*where) | {"trace": traces.encode(trace)} for where, trace in TRACES.items()]
    made.write(tmp_path / "kept/small", traces=rows)
    monkeypatch.setenv("FSLAB_KEPT_RUNS", str(tmp_path / "kept"))

    def make(settings=None, study=None, **others):
        section = {"replay": {"when": "always", "run": "small", "seconds": 3600} | (settings or {})}
        return make_site("fs-replay", study={"enumeration": section | (study or {})}, **others)

    return make


def unit_of(site):
    return next((unit for unit in enumeration.units(site) if unit.name == "replay"), None)


def as_run(folder, rows):
    write_run(folder, {"units": []}, {"enumeration_replays": rows})
    return load_run(folder, "current")


def test_each_stretch_is_read_cold_and_kept_as_it_was_issued(site_for, tmp_path):
    site = site_for({"depths": [1, 4]})
    unit = unit_of(site)
    rows = [row.values for step in unit.steps for row in step.work()]
    assert unit.scratch_bytes == 1199 * BLOCK
    assert len({step.name for step in unit.steps}) == len(rows) == 2 * 3 * 2 * 2
    for row in rows:
        whole, issued = TRACES[row["filesystem"], row["cycle"]], traces.decode(row["trace"])
        assert list(issued.start + FAR) == list(whole.start[row["first_request"] :][:50])
        assert row["cold"] and row["read_bytes"] >= row["bytes"] == 50 * BLOCK
        assert row["pause_seconds"] == (1e-4 if row["depth"] == 1 else 0)
    # Together, a file system's stretches cover the enumeration once.
    firsts = sorted(row["first_request"] for row in rows if row["filesystem"] == "apfs")
    assert firsts == list(range(0, 600, 50))

    stretches = disk_validation.replayed_stretches(as_run(tmp_path / "run", rows), "laptop-2009")
    assert not unexplained_columns(tmp_path / "run")
    first = traces.decode(rows[0]["trace"])
    laptop = disk.profiles()["laptop-2009"]
    assert stretches.modelled_seconds[0] == pytest.approx(disk.replay(first, laptop, depth=rows[0]["depth"]))
    assert stretches.modelled_seconds.between(stretches.modelled_low, stretches.modelled_high).all()
    assert len(disk_validation.replayed_traces(stretches)) == 12


def test_a_stretch_that_runs_out_of_time_keeps_only_what_was_read(site_for):
    unit = unit_of(site_for({"seconds": 1, "pause_ms": 100}))
    (row,) = unit.steps[0].work()
    assert row.values["requests"] == len(traces.decode(row.values["trace"])) == 1
    assert sum(step.seconds for step in unit.steps) == pytest.approx(1, abs=0.1)


@pytest.fixture
def in_memory():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield folder


@linux_only
def test_a_scratch_in_memory_is_skipped_by_name(in_memory, site_for):
    with pytest.raises(Unavailable, match="its file cannot be read cold"):
        list(unit_of(site_for(scratch=[in_memory])).steps[0].work())


@pytest.mark.parametrize(
    ("found", "study", "medium"),
    [
        ("rotating", {}, "hard-disk"),
        ("ssd", {}, "ssd"),
        ("virtual", {}, "virtual"),
        (None, {}, "unknown"),
        (None, {"medium": "hard-disk"}, "hard-disk"),
        ("rotating", {"medium": "ssd"}, "ssd"),
        ("ssd", {"medium": "hard-disk", "volumes": ["/mine"]}, "ssd"),
    ],
)
def test_unasked_it_runs_only_on_a_hard_disk(site_for, monkeypatch, found, study, medium):
    monkeypatch.setattr(machine, "storage", lambda *_: {"disk_medium": found})
    (unit,) = replay.on_scratch(site_for({"when": "auto"}, study))
    assert unit.steps[0].subject.medium == medium
    obstacle = unit.steps[0].obstacle()
    assert obstacle is None if medium == "hard-disk" else "replay.when=always" in obstacle


def test_it_can_be_turned_off_and_a_missing_run_is_named(site_for):
    site = site_for({"when": "never"})
    assert unit_of(site) is None
    site.config.study["enumeration"]["replay"] |= {"when": "auto", "run": replay.USUAL_RUN}
    assert unit_of(site) is None
    site.config.study["enumeration"]["replay"]["run"] = "typo"
    with pytest.raises(UserError, match="no kept run called typo"):
        unit_of(site)


def test_a_trace_is_rebased_with_its_gaps_and_long_reads_are_split():
    trace = Trace.of([(5000, 200), (5200, 400), (100, 1), (101, 1)])
    joined, single = (replay.commands(trace, join) for join in (True, False))
    assert list(zip(joined.start, joined.length, strict=True)) == [
        (4900, 256),
        (5156, 256),
        (5412, 88),
        (0, 2),
    ]
    assert list(single.length) == [200, 256, 144, 1, 1]


def test_the_default_stretches_stand_for_the_whole_million_file_traces(make_site, tmp_path):
    """A disk that is twice as slow as the model, read for the default five minutes, is found to be so."""
    settings = make_site(scale="default").config.study["enumeration"]["replay"]
    kept, desktop = replay._kept_traces(settings), disk.profiles()["desktop"]
    rows = []
    for repetition in range(settings["repetitions"]):
        for stretch in replay._stretches(kept, settings, repetition):
            reads = stretch.reads[:400]
            seconds = 2 * disk.replay(reads, replace(desktop, join_adjacent=False))
            found = {"requests": len(reads), "seconds": seconds, "trace": traces.encode(reads)}
            rows.append(stretch.columns | {"scratch": "disk", "medium": "hard-disk"} | found)
    table = disk_validation.replayed_traces(disk_validation.replayed_stretches(as_run(tmp_path, rows)))
    table = table.set_index(["filesystem", "variant", "cycle"])
    assert len(table) == len(kept) == 6
    for columns, whole in kept:
        row = table.loc[columns["filesystem"], columns["variant"], columns["cycle"]]
        assert row.measured_over_modelled.value == pytest.approx(2)
        assert row.measured.value == pytest.approx(2 * disk.replay(whole, desktop), rel=0.15)


def test_a_run_without_replays_gives_empty_tables(tmp_path):
    write_run(tmp_path, {"units": []}, {})
    stretches = disk_validation.replayed_stretches(load_run(tmp_path, "current"))
    assert stretches.empty and disk_validation.replayed_traces(stretches).empty
