"""The flat image behind our server, the disk of a set speed, and the experiments on them."""

import os
import random
import time

import pandas as pd
import pytest

from fslab.analysis.images import rules, served
from fslab.runs.reading import load_run
from fslab.studies.images import served as experiments
from fslab.volumes.served import FlatImage
from support.environment import linux_only
from support.runs import write_run

MIB = 1 << 20


@pytest.mark.root
def test_a_served_flat_file_holds_what_was_written_and_is_never_faster_than_its_rate(make_site):
    content, rate = random.Random(1).randbytes(2 * MIB), 8 * MIB
    with FlatImage(make_site("fs-bands", "fs-read"), "v", 64 * MIB) as image:
        with open(f"{image.path}/data", "wb") as file:
            file.write(content)
        image.set_rate(rate)
        image.make_cold()
        time.sleep(0.3)  # A token bucket would now let the whole file through at once.
        (read,) = image.run("fs-read", f"{image.path}/data")
        assert read["seconds"] >= len(content) / rate
        image.set_rate(None)
        image.check()
        with image.detached() as raw:  # e2fsprogs reads it with no server
            assert image.host.run(["debugfs", "-R", "cat /data", raw]).output == content
        os.remove(f"{image.path}/data")
        before = image.footprint()["allocated_bytes"]
        assert image.trim() and image.footprint()["allocated_bytes"] < before - len(content) / 2


@linux_only
def test_a_file_that_is_no_disk_is_refused(make_site, tmp_path):
    (tmp_path / "odd").write_bytes(b"x" * 100)
    host = make_site("fs-bands").host
    done = host.run([f"{host.bin}/fs-bands", "serve", tmp_path / "odd", tmp_path / "odd"], check=False)
    assert not done.ok and "multiple of 512" in done.stderr


@pytest.mark.root
def test_both_controls_give_cold_rows(make_site):
    plans = {"banding": {"repetitions": 1}, "paced": {"size": "2MB", "repetitions": 1}}
    site = make_site("fs-bands", "fs-xfer", "fs-stream", study={"images": plans})
    banding, paced = (
        pd.DataFrame(row.values for unit in planner(site) for step in unit.steps for row in step.work())
        for planner in (experiments.banding, experiments.paced)
    )
    assert dict(banding.query("operation == 'read'")[["format", "cache"]].values) == dict.fromkeys(
        ("raw", "served", "bands"), "cold"
    )
    assert sorted(paced.rate) == [20e6, 160e6] and set(paced.cache) == {"cold"}
    assert (paced.seconds >= (paced.bytes + paced.output_bytes) / paced.rate).all()


@pytest.mark.parametrize(
    ("task_rate", "rates", "verdict"),
    [
        (lambda disk: min(disk, 40), (10, 160), "consistent"),
        (lambda disk: 1 / (1 / disk + 1 / 40), (10, 160), "inconsistent"),
        (lambda disk: min(disk, 40), (10, 20), "inconclusive"),
    ],
)
def test_the_knee_needs_disks_on_both_sides_of_it(tmp_path, task_rate, rates, verdict):
    rows = [
        {"rate": rate, "repetition": repetition, "bytes": 1, "cache": "cold", "alone_seconds": 1 / 40}
        | {"unflushed_seconds": 1 / task_rate(rate), "seconds": 1 / task_rate(rate) + 1 / rate}
        for rate in rates
        for repetition in range(7)
    ]
    write_run(tmp_path, {"units": []}, {served.PACED: rows})
    (finding,) = rules.knee_on_a_paced_disk(load_run(tmp_path, "current"), 0.95)
    assert finding.verdict == verdict
