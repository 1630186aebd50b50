"""The four experiments, for real."""

import json
import os
import shutil
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest

from fslab import config
from fslab.errors import UserError
from fslab.hosts.site import Site
from fslab.pipeline.measure import Measurement
from fslab.pipeline.plan import Planned
from fslab.pipeline.stored import ROWS, read_record
from fslab.studies import images
from fslab.studies.images import bands, space, streaming, transfer
from fslab.studies.images.protocol import cache_state
from fslab.volumes.loop import LoopImage
from support.environment import require

MIB = 1 << 20


def site_in(*scratch, **settings):
    base = {"scale": "smoke", "scratch": [str(folder) for folder in scratch]}
    return Site(config.load(base, {"study": {"images": settings}}))


def measure(site, unit, folder):
    """The unit's volumes by name, and its table."""
    Measurement(site, Planned("images", unit, unit.name, {}), folder).run()
    volumes = {volume["name"]: volume for volume in read_record(folder)["volumes"]}
    return volumes, pd.DataFrame(json.loads((folder / ROWS).read_bytes())[f"images_{unit.name}"])


def only(unit, keep):
    return replace(unit, steps=[step for step in unit.steps if keep(step)])


@pytest.fixture
def run(scratch_parent, tmp_path, attached):
    require("qemu-img", "qemu-nbd", "nbdfuse")

    def experiment(module, **settings):
        with site_in(scratch_parent, **settings) as site:
            volumes, rows = measure(site, module.unit(site), tmp_path)
        assert [volume for volume in volumes.values() if volume["status"] != "ok"] == []
        assert attached() == []
        return rows

    return experiment


@pytest.mark.root
def test_transfer_reads_cold_in_the_order_written(run):
    rows = run(transfer, transfer={"repetitions": 1})
    orders = rows.groupby(["volume", "operation"])["bytes"].apply(tuple)
    assert set(rows["volume"]) == {"host", "raw", "qcow2", "qcow2 AES", "bands"}
    (order,) = set(orders)
    assert len(order) == 18 and list(order) != sorted(order)
    assert rows["random_size"].sum() == 2 * len(orders)
    assert set(rows.query("operation == 'read'")["cache"]) == {"cold"}


@pytest.mark.root
def test_space_follows_the_churn(run):
    rows = run(space).set_index(["volume", "stage"])
    assert list(rows.loc["bands"]["files"]) == [0, 0, 16, 12, 28, 24, 40, 36, 52, 48, 64, 0, 0, 0]
    for volume in ("raw", "qcow2", "bands"):
        size, data = rows.loc[volume]["allocated_bytes"], rows.loc[volume]["data_bytes"]["write 5"]
        assert size["created"] < 0.1 * data and size["trimmed"] < 0.2 * data
        assert data <= size["write 5"] <= size["emptied"]
    assert rows.loc["bands"]["bands"]["trimmed"] < rows.loc["bands"]["bands"]["write 5"]


@pytest.mark.root
def test_streaming_runs_the_sweep_and_the_controls(run):
    rows = run(streaming, streaming={"repetitions": 1, "threads": [3, 1]})
    tasks = {
        name: set(zip(own.threads, own.destination, own.source, strict=True))
        for name, own in rows.groupby("volume")
    }
    common = {(1, "same", "disk"), (3, "same", "disk"), (3, "nowhere", "disk")}
    assert tasks["bands"] == common | {(3, "other", "disk")}
    assert tasks["host"] == common | {(1, "nowhere", "memory"), (3, "nowhere", "memory")}
    assert set(zip(rows["source"], rows["cache"], strict=True)) == {("disk", "cold"), ("memory", "warm")}
    assert (rows["output_bytes"] / rows["bytes"]).between(0.9, 1).all()


@pytest.mark.root
def test_bands_crosses_sizes_with_capacities(run):
    rows = run(bands, bands={"repetitions": 1}).query("layout == 'banded'")
    assert len(rows) == len(rows.groupby(["band_size", "capacity_bytes"])) == 4
    assert (rows["bands"] * rows["band_size"] >= rows["bytes"] + rows["output_bytes"]).all()


@pytest.fixture
def small_disk(make_site, tmp_path_factory, monkeypatch):
    with LoopImage(make_site(), "small disk", 96 * MIB) as volume:
        monkeypatch.setenv("FSLAB_LOCK", str(tmp_path_factory.mktemp("inner lock")))
        yield volume


@pytest.mark.root
def test_a_full_disk_fails_clearly_and_keeps_what_was_finished(small_disk, tmp_path, attached):
    require("qemu-img", "qemu-nbd", "nbdfuse")
    filler = f"{small_disk.path}/filler"

    def on_a_full_disk(work):
        # This leaves enough to make and format an image, but not for its files.
        with open(filler, "wb") as file:
            small_disk.flush()
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(small_disk.path).free - 10 * MIB)
        return work()

    before = attached()
    with site_in(small_disk.path) as site:
        unit = only(transfer.unit(site), lambda step: "AES" not in step.label)
        first, second = unit.steps[:4], unit.steps[4:]
        doomed = [replace(step, work=partial(on_a_full_disk, step.work)) for step in second]
        volumes, kept = measure(site, replace(unit, steps=first + doomed), tmp_path)
        for volume in volumes.values():
            assert volume["status"] == "failed"
            assert volume["detail"].startswith("The disk that holds scratch 1 is full")
        assert set(kept["repetition"]) == {1} and kept["volume"].nunique() == 4
        assert attached() == before

        os.unlink(filler)
        volumes, rows = measure(site, unit, tmp_path)
    assert {volume["status"] for volume in volumes.values()} == {"ok"}
    assert list(rows["seconds"][: len(kept)]) == list(kept["seconds"]) and len(rows) == 2 * len(kept)


def test_the_full_scale_is_the_posts(scratch_parent):
    with Site(config.load({"scale": "full", "scratch": [str(scratch_parent)]})) as site:
        units = {unit.name: unit for unit in images.units(site)}
    files = transfer.file_set(units["transfer"].parameters | {"random_files": 0}, 1)
    assert (len(files), sum(file.bytes for file in files)) == (160, 53_300_000_000)
    assert units["space"].scratch_bytes == 125_000_000_000
    assert len(units["bands"].parameters["band_sizes"]) == 12


def test_each_location_has_its_own_volumes_and_writes_to_the_other(scratch_parent):
    folders = [scratch_parent / "internal", scratch_parent / "external"]
    for folder in folders:
        folder.mkdir()
    with site_in(*folders) as site:
        for unit in images.units(site):
            assert len({(step.label, step.name) for step in unit.steps}) == len(unit.steps)
        volumes = {step.label: step.subject for step in streaming.unit(site).steps}
    assert streaming.other_volume(volumes["host on scratch 1"]).scratch.label == "scratch 2"
    assert streaming.other_volume(volumes["host on scratch 2"]).scratch.label == "scratch 1"


def test_a_capacity_too_small_for_the_task_is_refused_while_planning(scratch_parent):
    with site_in(scratch_parent, bands={"size": "1GB"}) as site, pytest.raises(UserError, match="capacities"):
        images.units(site)


@pytest.mark.parametrize(
    ("own", "device", "in_image", "state"),
    [
        (1.0, 1.0, True, "cold"),
        (1.0, 0.0, True, "warm"),
        (0.0, 3.0, False, "warm"),
        (0.5, 1.0, False, "mixed"),
        (1.0, None, False, "cold"),
        (1.0, None, True, "unknown"),
        (None, 1.0, True, "cold"),
        (None, None, False, "unknown"),
    ],
)
def test_a_cold_read_needs_proof_from_the_real_device(own, device, in_image, state):
    assert cache_state(own, device, in_image) == state
