"""The changes made to a trace, and the law of decay, on cases whose answers are known."""

import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fslab.analysis import disk
from fslab.analysis.choice import NoData
from fslab.analysis.enumeration import cause, data, decay
from fslab.analysis.runs import load_runs
from fslab.traces import BLOCK, Trace

DISTINCT = st.lists(st.integers(0, 10**6), min_size=1, max_size=60, unique=True)


def single(blocks):
    return Trace.of((block, 1) for block in blocks)


@given(DISTINCT, st.integers(0, 1000))
def test_spreading_keeps_the_order_on_the_disk_and_stays_within_its_stretch(blocks, spare):
    moved = cause.spread_over(single(blocks), len(blocks) + spare).start
    assert list(np.argsort(moved)) == list(np.argsort(blocks))
    assert len(set(moved)) == len(blocks)
    assert 0 <= moved.min() <= moved.max() < len(blocks) + spare


def test_each_change_on_a_trace_worked_by_hand():
    trace = Trace.of([(130, 1), (63, 2), (5, 1), (300, 1), (129, 1)])
    assert list(cause.spread_over(trace, 6).start) == [4, 1, 2, 0, 5, 3]
    assert list(cause.in_address_order(trace).start) == [5, 63, 129, 130, 300]
    assert list(cause.in_clusters(trace).start) == [128, 0, 64, 256]
    assert list(cause.among_walkers(trace, 2).start) == [130, 300, 63, 129, 5]


def test_reading_a_sparse_stretch_in_order_takes_as_long_as_streaming_it():
    drive, width = disk.profiles()["desktop"], 10**6
    spread = cause.spread_over(single(range(width // 50)), width)
    seconds = disk.replay(cause.in_address_order(spread), drive)
    assert seconds == pytest.approx(width * BLOCK / drive.rate, rel=0.05)


@pytest.mark.parametrize(
    ("gains", "end"), [([30, 9, 1], 10**1.5), ([2, 9, 1], 10**1.5), ([2, 2, 1], 1), ([30, 9, 4], 100)]
)
def test_a_gain_ends_where_it_last_falls_below_three(gains, end):
    assert cause.gain_ends(pd.Series(gains, index=[1, 10, 100])) == pytest.approx(end)


def test_the_shortest_stretch_ignores_the_farthest_tenth():
    assert cause.shortest_stretch(single([60_000, *range(5000, 6001, 125)]), 0.9) == 1001 * BLOCK


def test_the_samples_stand_for_the_whole_traces_of_the_reference_run():
    (run,) = load_runs(names=["linux-enumeration"])
    rows, drive = (
        data.traced(run).query("experiment == 'ageing' and system == 'APFS'"),
        data.Model().disks()["nominal"],
    )
    trace = data.decode(rows[rows.cycle == rows.cycle.max()].trace.iloc[0])
    for changed in (trace, cause.in_address_order(trace), cause.in_clusters(trace)):
        sampled = disk.sampled_cost(changed, drive, size=cause.SAMPLE).seconds
        assert sampled == pytest.approx(disk.replay(changed, drive), rel=0.05)


def decayed(rate_of):
    """Observed scores that follow the law, at the rate that `rate_of(experiment, churn)` gives."""
    rows = [
        {"experiment": experiment, "churn": churn, "repetition": 0, "cycle": cycle, "files": 1000}
        | {"hot_share": hot, "layout_score": 0.4 * (1 - hot + hot * math.exp(-decayed_by))}
        for experiment, hot in (("uniform", 1), ("clustered", 0.1), ("full", 1))
        for churn in (0.001, 0.005, 0.02, 0.08)
        for cycle in range(6)
        for decayed_by in [rate_of(experiment, churn) * churn * cycle / hot]
    ]
    return decay.observations(SimpleNamespace(table=lambda _name: pd.DataFrame(rows)))


@pytest.mark.parametrize("rate", [2, 30, 200])
def test_the_fit_finds_the_rate(rate):
    rows = decayed(lambda *_: rate)
    found = decay.fit(rows[rows.group == decay.FITTED])
    assert found.value == pytest.approx(rate, rel=1e-3)
    assert decay.half_life(found).value == pytest.approx(math.log(2) / rate, rel=1e-3)
    assert decay.errors(rows, found.value).abs().max() < 1e-3


def test_trees_outside_the_fit_do_not_move_it_and_show_their_error():
    rows = decayed(lambda experiment, churn: 5 if experiment == "full" or churn == 0.08 else 30)
    found = decay.fit(rows[rows.group == decay.FITTED])
    assert found.value == pytest.approx(30, rel=1e-3)
    worst = decay.errors(rows, found.value).abs().groupby(rows.group).max()
    assert worst[decay.FULL] > 0.1 and worst[decay.OTHER_CHURNS] > 0.1


def test_trees_that_never_aged_give_no_rate():
    with pytest.raises(NoData):
        decay.fit(decayed(lambda *_: 30).query("cycle == 0"))
