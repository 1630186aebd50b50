"""Moving traced reads onto a full-size volume, and the range of each claim over the model's assumptions."""

import numpy as np
import pandas as pd
import pytest

from fslab.analysis.compression import data, layout, model, post, rules, sweep
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.runs import load_runs
from fslab.traces import BLOCK, Trace

IMAGE, DISK = 660 << 20, 250e9


@pytest.fixture(scope="module")
def run():
    return load_runs(names=["linux-compression"])[0]


def requests(trace):
    return list(zip(trace.start.tolist(), trace.length.tolist(), strict=True))


def three_reads():
    catalog, attribute = [(46000, 2), (45800, 2)], [(1200, 2), (1400, 2)]
    traces = [[*catalog, (9000, 11)], [*catalog, *attribute, (9011, 1), (9012, 4)], [(45700, 2), *attribute]]
    frame = pd.DataFrame(
        {
            "trace": pd.Series([Trace.of(each) for each in traces], dtype=object),
            "method": ["plain", "zlib", "zlib"],
            "regime": ["plain", "fork", "inline"],
            "stored_bytes": [45000, 17569, 88],
        }
    )
    return layout.parts(frame)


def test_a_read_is_taken_apart_into_catalog_attribute_and_content():
    plain, fork, inline = ([requests(p) for p in (r.catalog, r.attribute, r.content)] for r in three_reads())
    assert plain == [[(46000, 2), (45800, 2)], [], [(9000, 11)]]
    assert fork == [[(46000, 2), (45800, 2)], [(1200, 2), (1400, 2)], [(9011, 1), (9012, 4)]]
    assert inline == [[(45700, 2)], [(1200, 2), (1400, 2)], []]


def test_every_real_read_is_taken_apart_whole(run):
    for row in model.hfsplus_parts(run).itertuples():
        assert requests(layout.placed(row.parts, 0, IMAGE, DISK)) == requests(row.trace)
        assert bool(len(row.parts.attribute)) == (row.regime != "plain")
        assert row.parts.content.length.sum() == (row.regime != "inline") * -(-row.stored_bytes // BLOCK)


@pytest.mark.parametrize("distance", [0.02, 0.5, 1])
def test_a_placed_read_has_apples_order_and_keeps_its_requests(distance):
    moved = layout.placed(three_reads()[1], distance, IMAGE, DISK)
    _, catalog, attribute, _, content, _ = moved.start * BLOCK
    assert catalog - attribute == 11 * 147 * 2**20
    # The content lies somewhere in a copy of the image, and the nearest copy comes after the catalog's own.
    assert content - catalog == pytest.approx(distance * (DISK - catalog), abs=2 * IMAGE)
    assert moved.end.max() * BLOCK <= DISK
    assert moved.runs.length.tolist() == [2, 2, 2, 2, 5]


def gain(swept, file, **levels):
    chosen = {"distance": 0.5, "cached": "index", "launch": 0, "overlap": True, "variant": "nominal"} | levels
    return swept.set_index(["file", *chosen]).gain.sort_index()[file, *chosen.values()]


def test_each_assumption_acts_where_it_should(run):
    swept = sweep.gains(run, Parameters.saved())
    assert (np.diff([gain(swept, post.TINY, distance=each) for each in sweep.DISTANCES]) > 0).all()
    assert (np.diff([gain(swept, post.TEXT, cached=each) for each in ("none", "index", "all")]) > 0).all()
    assert gain(swept, post.PDF, overlap=False) < gain(swept, post.PDF)
    assert gain(swept, post.TEXT, overlap=False) == gain(swept, post.TEXT)
    assert gain(swept, post.TEXT) < gain(swept, post.TEXT, launch=0.14) < 1
    assert (
        sweep.signs(swept).groupby(["distance", "cached", "overlap", "variant"])["all"].nunique().max() == 1
    )


def test_the_inline_gain_is_the_seek_that_it_shortens(run):
    """Worked from the seek curve alone: the plain read crosses half the disk, and the inline one 1.7 GB."""
    drive, central = (
        Parameters.saved().drive,
        data.where(model.on_hard_disk(run, Parameters.saved()), "source", "HFS+"),
    )
    stroke = (1 - drive.radius(np.array([126e9, 1.7e9]))) / (1 - drive.inner_share)
    far, near = drive.seek(stroke - [stroke[1], 0])
    assert -data.extra(central, post.TINY, "seconds", 0.95).value == pytest.approx(far - near, rel=0.05)


@pytest.mark.parametrize(
    "chosen", [{"distance": 0.125, "launch_seconds": 0.07, "overlap": False}, {"distance": 0}]
)
def test_the_central_case_follows_the_parameters_and_agrees_with_the_sweep(run, chosen):
    central = data.where(model.on_hard_disk(run, Parameters.saved(**chosen)), "source", "HFS+")
    levels = {name.removesuffix("_seconds"): level for name, level in chosen.items()}
    for file in (post.TINY, post.TEXT, post.PDF):
        expected = gain(sweep.gains(run, Parameters.saved()), file, **levels)
        assert data.central_speedup(central, file) == pytest.approx(expected, rel=0.01)


def test_the_hard_disk_claims_span_the_assumptions(run):
    swept = sweep.gains(run, Parameters.saved())
    found = {each.id: each for each in rules.evaluate(run, Parameters.saved()) if each.evidence == "modelled"}
    spans = {"C2": swept.gain[swept.file == post.PDF], "C3": 1 / swept.gain[swept.file == post.TEXT]}
    spans["C4"] = swept.gain[swept.file == post.EXECUTABLE]
    for claim, values in spans.items():
        estimate = found[claim].estimate
        assert (estimate.low, estimate.high) == pytest.approx((values.min(), values.max()))
        assert found[claim].verdict == "inconclusive"
