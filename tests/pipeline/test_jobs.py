"""Splitting a unit into jobs, what they cost together, and the one record that they add up to."""

import json

import pytest

from fslab import config
from fslab.errors import CommandError
from fslab.hosts.site import Site
from fslab.pipeline import plan, stored
from fslab.pipeline.assemble import assemble
from fslab.pipeline.capacity import Capacity
from fslab.pipeline.measure import Measurement
from fslab.pipeline.merge import unit_records
from fslab.studies.base import Row, Step, Unit
from support.environment import linux_only

GB = 10**9


@pytest.fixture
def site(scratch_parent):
    with Site(config.load({"scale": "full", "scratch": [str(scratch_parent)]})) as site:
        yield site


def planned(name, steps, scratch_bytes=0):
    return plan.Planned("mail", Unit(name, {"size": 1}, steps, [], scratch_bytes), f"{name}-0", {})


@linux_only
def test_each_traced_volume_and_seed_is_a_job_and_a_timed_unit_is_one(site):
    units = {
        unit.name: plan.Planned("enumeration", unit, "k", {}) for unit in plan._units(site, "enumeration")
    }
    volumes = {step.label for step in units["traced"].unit.steps}
    assert {job.job for job in units["traced"].jobs} == {f"{v}-{seed}" for v in volumes for seed in "123"}
    assert all(job.memory_bytes > 4 * GB for job in units["traced"].jobs)
    assert [job.job for job in units["timed"].jobs] == [""]


def test_a_unit_that_cannot_run_takes_one_job():
    steps = [Step("volume", name, list, 1, job=name) for name in "abc"]
    assert len(plan.Planned("mail", Unit("sizes", {}, steps, [], 0), "k", {"volume": "No."}).jobs) == 1


def test_estimates_follow_what_fits_side_by_side():
    work = 100 - plan.START_SECONDS
    untimed = planned("sizes", [Step("v", name, list, work, job=name) for name in "abcdef"], 10 * GB)
    jobs = plan.all_jobs([untimed, planned("times", [Step("v", "t", list, work)], 15 * GB)])
    roomy, small_disk = Capacity(64 * GB, 500 * GB), Capacity(64 * GB, 19 * GB)
    assert (roomy.seconds(jobs), roomy.peak_bytes(jobs), roomy.at_once(jobs, 16)) == (400, 40 * GB, 16)
    assert (small_disk.seconds(jobs), small_disk.at_once(jobs, 16)) == (700, 1)
    assert small_disk.peak_bytes(jobs) == 15 * GB
    assert Capacity(3 * plan.JOB_MEMORY_BYTES, 500 * GB).at_once(jobs, 16) == 3


def test_jobs_add_up_to_one_unit_whatever_order_they_ran_in(site, tmp_path, monkeypatch):
    # A reading between the first and the last is kept too if the load happens to peak there.
    monkeypatch.setattr("fslab.hosts.machine.conditions", lambda host: {"load": 1.0})

    def step(volume, seed):
        def work():
            if (volume, seed) == ("b", 1):
                raise CommandError("broken")
            return [Row("sizes", "native", {"seed": seed})]

        return Step(volume, f"seed {seed}", work, 0, job=f"{volume}/{seed}")

    jobs = planned("sizes", [step(volume, seed) for seed in (1, 2) for volume in "ab"]).jobs
    folders = [tmp_path / job.folder.name for job in jobs]
    for job, folder in reversed(list(zip(jobs, folders, strict=True))):
        Measurement(site, job, folder).run()
    assert [stored.is_finished(folder) for folder in folders] == [True, False, True, True]

    assemble(site.config, folders, tmp_path / "run")
    info = json.loads((tmp_path / "run/run.json").read_text())
    (unit,) = info["units"]
    assert (unit["name"], unit["parameters"], len(unit["conditions"])) == ("sizes", {"size": 1}, 2)
    assert [(volume["name"], volume["status"]) for volume in unit["volumes"]] == [
        ("a", "ok"),
        ("b", "failed"),
    ]
    assert not unit.keys() & {"job", "spans", "software", "rows_sha256"}
    assert [gap["volume"] for gap in info["failed"]] == ["b"]
    rows = (tmp_path / "run/mail_sizes.csv").read_text().splitlines()[1:]
    assert rows == ["sizes,a,native,1", "sizes,a,native,2", "sizes,b,native,2"]


def test_time_that_jobs_shared_is_counted_once():
    def record(name, *spans):
        same = {"study": "s", "job": "j", "date": "", "estimated_seconds": 0, "stand_in": False}
        return same | {"name": name, "spans": spans, "machine": [], "conditions": [], "volumes": []}

    records = [record("a", (0, 30)), record("a", (0, 10), (10, 30)), record("b", (0, 40), (900, 905))]
    assert [unit["seconds"] for unit in unit_records(records)] == [20, 25]
