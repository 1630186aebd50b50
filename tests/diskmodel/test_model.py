"""The disk model against data sheets, a published seek curve and a plain simulation of its rules."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fslab.analysis.disk import (
    Disk,
    Placement,
    all_variants,
    cost,
    parameters,
    profiles,
    replay,
    sampled_cost,
    seconds_range,
    serve,
    variants,
)
from fslab.diskmodel.service import SAMPLED_RUNS
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from fslab.traces import BLOCK, Trace, decode

LAPTOP = profiles()["laptop-2009"]
TURN = 60 / 5400


def scattered(span_bytes, count=20_000):
    starts = np.random.default_rng(1).integers(0, span_bytes // BLOCK, count)
    return Trace(starts, np.ones_like(starts))


@pytest.mark.parametrize(("profile", "seek_ms"), [("laptop-2009", 12), ("desktop", 11), ("modern-7200", 8.2)])
def test_random_reads_take_the_average_seek_and_half_a_turn(profile, seek_ms):
    disk = profiles()[profile]
    spent = cost(scattered(int(disk.capacity)), disk)
    assert spent.seek / spent.seeks * 1e3 == pytest.approx(seek_ms, rel=0.02)
    assert spent.rotation / spent.seeks * 1e3 == pytest.approx(30e3 / disk.rpm, rel=0.02)


@pytest.mark.parametrize(("profile", "rate"), [("laptop-2009", 58e6), ("desktop", 100e6), ("ssd", 500e6)])
def test_a_sequential_read_runs_at_the_sustained_rate(profile, rate):
    trace = Trace.of((block, 32) for block in range(0, 320_000, 32))
    assert 320_000 * BLOCK / replay(trace, profiles()[profile]) == pytest.approx(rate, rel=0.01)


def test_the_inner_edge_is_slower():
    trace = Trace.of([(0, 50_000)])
    ratio = replay(trace, LAPTOP) / replay(trace, LAPTOP, Placement(offset=0.999))
    assert ratio == pytest.approx(31.0 / 64.8, rel=0.02)


def test_the_seek_curve_passes_through_the_data_sheet():
    assert LAPTOP.seek(np.array([0.0, 1.0])) == pytest.approx([1e-3, 20e-3])


def test_three_figures_recover_the_measured_curve_of_the_hp_97560():
    cylinders = np.arange(1, 1962)
    measured = np.where(cylinders <= 383, 3.24 + 0.4 * np.sqrt(cylinders), 8 + 0.008 * cylinders)
    average = np.average(measured, weights=1962 - cylinders)
    disk = replace(LAPTOP, track_seek=measured[0], average_seek=average, full_seek=measured[-1])
    # This drive had no part in the curve's shape. The worst errors are on seeks of a few cylinders.
    errors = disk.seek((cylinders - 1) / 1960) / measured - 1
    assert np.abs(errors).max() < 0.135
    assert np.sqrt(np.mean(errors**2)) < 0.025


def test_a_short_skip_waits_for_the_platter_and_a_step_back_for_nearly_a_turn():
    disk = replace(LAPTOP, read_ahead=0)
    block_time = BLOCK / 58e6
    forward, back = (cost(Trace.of([(100, 1), (second, 1)]), disk) for second in (111, 91))
    assert forward.seeks == back.seeks == 1
    meanwhile = disk.host_time + disk.overhead
    assert forward.rotation - TURN / 2 == pytest.approx(10 * block_time - meanwhile, rel=1e-3)
    assert back.rotation - TURN / 2 == pytest.approx(TURN - 10 * block_time - meanwhile, rel=1e-3)


def requests(*rows):
    """Reads of (first block, blocks, idle seconds before it)."""
    first, blocks, idle = np.array(rows).T
    return pd.DataFrame({"offset": first * BLOCK, "bytes": blocks * BLOCK, "write": False, "idle": idle})


def is_hit(seconds, disk=LAPTOP):
    return seconds == pytest.approx(disk.overhead + BLOCK / disk.bus_rate)


def test_segments_serve_as_many_interleaved_streams_as_there_are_segments():
    trace = Trace.of((stream * 10**6 + block, 1) for block in range(50) for stream in range(4))
    patient = replace(LAPTOP, host_time=0.01)
    assert cost(trace, replace(patient, segments=4)).seeks == 4
    assert cost(trace, replace(patient, segments=3)).seeks == 200


def test_a_miss_does_not_pay_for_read_ahead():
    trace = scattered(10**10, 2000)
    greedy = replace(LAPTOP, read_ahead=2**20, segments=8)
    assert replay(trace, greedy) == pytest.approx(replay(trace, replace(LAPTOP, read_ahead=0)), rel=1e-3)


def test_read_ahead_gets_as_far_as_the_time_before_the_next_miss_allows():
    def comes_back_to(block, idle, disk=LAPTOP):
        return is_hit(serve(requests((0, 1, 0), (10**6, 1, idle), (block, 1, 0)), disk)[2])

    # At 58 MB/s, 1 ms and the overhead of 0.2 ms bring 16.99 blocks.
    assert comes_back_to(16, 1e-3) and not comes_back_to(17, 1e-3)
    assert comes_back_to(63, 1) and not comes_back_to(66, 1)
    greedy = replace(LAPTOP, read_ahead=2**30, segments=8)
    assert comes_back_to(255, 1, greedy) and not comes_back_to(258, 1, greedy)


def test_read_ahead_goes_on_during_hits_in_other_segments():
    hits = [(1, 1, 1e-3)] * 3
    times = serve(requests((0, 1, 0), (10**6, 1, 1), *hits, (10**6 + 40, 1, 0)), LAPTOP)
    assert all(map(is_hit, times[2:]))


def test_a_write_abandons_read_ahead_and_goes_to_the_platter():
    frame = requests((0, 1, 0), (1, 1, 1), (2, 1, 1)).assign(write=[False, True, False])
    assert not is_hit(serve(frame, LAPTOP)[1])
    assert is_hit(serve(frame.assign(write=False), LAPTOP)[1])
    assert not is_hit(serve(requests((0, 1, 0), (1, 1, 1)).assign(write=[True, False]), LAPTOP)[1])


@pytest.mark.parametrize(
    ("rule", "blocks"), [("read_behind", (1000, 990)), ("read_through", (1000, 1030, 1020))]
)
def test_a_cache_may_keep_what_passes_under_the_head(rule, blocks):
    frame = requests(*((block, 1, 0) for block in blocks))
    assert is_hit(serve(frame, replace(LAPTOP, **{rule: True}))[-1])
    assert not is_hit(serve(frame, LAPTOP)[-1])


def test_unjoined_requests_each_pay_the_host_and_the_overhead():
    trace = Trace.of((block, 1) for block in range(1000))
    assert cost(trace, LAPTOP).overhead == pytest.approx(3e-4)
    assert cost(trace, replace(LAPTOP, join_adjacent=False)).overhead == pytest.approx(0.3)


def plain_hits(reads, segments, window):
    """Which reads a cache holds if it has time to fill: segments are ranges of blocks, oldest first."""
    closed, current, hits = [], range(0), []
    for start, length in reads:
        first, end = start, start + length
        held = max((other for other in closed if other.start <= start), key=lambda r: r.start, default=None)
        if current and current.start <= start <= current.stop:
            hits.append(end <= current.stop)
            current = range(current.start, max(current.stop, end + window))
        elif held and end <= held.stop:
            hits.append(True)
            closed.remove(held)
            closed.append(held)
        else:
            hits.append(False)
            if held and start <= held.stop:
                closed.remove(held)
                first = held.start
            if current and not any(set(current) < set(other) for other in closed):
                closed = [other for other in closed if not set(other) <= set(current)] + [current]
            closed, current = closed[max(len(closed) - segments + 1, 0) :], range(first, end + window)
    return hits


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(1, 4)), min_size=1, max_size=40),
    st.integers(1, 5),
    st.integers(0, 8),
)
def test_the_cache_agrees_with_a_plain_simulation(reads, segments, window):
    # Read-ahead ends between two requests' boundaries, so that rounding decides nothing.
    reads, window = [(2 * start, 2 * length) for start, length in reads], 2 * window + 1
    disk = replace(LAPTOP, segments=segments, read_ahead=window * BLOCK, cache=2**30, bus_rate=1e15)
    times = serve(requests(*((start, length, 1) for start, length in reads)), disk)
    assert list(times < disk.overhead + 1e-6) == plain_hits(reads, segments, window)


def as_requests(trace, disk):
    frame = requests(*((start, length, 0) for start, length in zip(trace.start, trace.length, strict=True)))
    return frame.assign(idle=disk.host_time)


@pytest.mark.parametrize("variant", list(variants("desktop")))
def test_a_trace_takes_what_its_requests_are_served_in_and_the_hosts_time(variant):
    disk = variants("desktop", read_ahead=2**17)[variant]
    # Only the wait after a long jump differs: `cost` takes its mean.
    for trace, tolerance in ((scattered(400_000, 3000), 1e-9), (scattered(10**10), 0.01)):
        commands = trace.runs if disk.join_adjacent else trace
        served = serve(as_requests(commands, disk), disk).sum() + len(commands) * disk.host_time
        assert replay(trace, disk) == pytest.approx(served, rel=tolerance)


def test_a_short_traces_time_does_not_hang_on_the_angle_of_a_distant_sector():
    times = [replay(Trace.of([(0, 1), (10**7 + more, 1)]), LAPTOP) for more in range(0, 200, 20)]
    assert max(times) - min(times) < 1e-6


@pytest.mark.parametrize("depth", [2, 8, 32])
def test_a_queue_shortens_the_wait_as_the_nearest_of_that_many_sectors_would(depth):
    # With no seek to speak of, the queue's sectors are met in turn: at best `depth` of them in half a turn,
    # and at worst as the nearest of `depth` fresh angles.
    disk = replace(LAPTOP, read_ahead=0, overhead=0, track_seek=1e-9, average_seek=2e-9, full_seek=3e-9)
    trace = scattered(10**11, 3000)
    queued = cost(trace, disk, depth=depth)
    assert queued.transfer == pytest.approx(cost(trace, disk).transfer)
    assert TURN / (2 * depth) * 0.9 < queued.rotation / len(trace) < TURN / (depth + 1) * 1.1


def test_a_queue_leaves_a_sequential_read_in_order():
    disk = replace(LAPTOP, join_adjacent=False, host_time=0)
    trace = Trace.of((block, 1) for block in range(500))
    assert replay(trace, disk, depth=32) == pytest.approx(replay(trace, disk))


@pytest.mark.parametrize(("least", "hit"), [(0, False), (2**18, True)])
def test_a_miss_waits_for_the_least_read_ahead_which_a_later_read_then_finds(least, hit):
    disk = replace(LAPTOP, read_ahead=2**18, least_read_ahead=least, bus_rate=1e15)
    times = serve(requests((0, 1, 0), (10**6, 1, 0), (60, 1, 0)), disk)
    assert (times[2] < disk.overhead + 1e-6) == hit
    far = scattered(10**10)
    more = replay(far, disk) - replay(far, replace(disk, least_read_ahead=0))
    # Some of it is read while the host and the drive prepare the next command.
    extra = max(least / disk.rate - disk.overhead - disk.host_time, 0)
    assert more / len(far) == pytest.approx(extra, rel=0.05)


def kept_traces(name):
    return load_run(ROOT / "data/runs" / name, name).table("enumeration_traces")


def test_a_sample_stands_for_a_long_aged_trace_and_a_short_one_is_replayed_whole():
    rows = kept_traces("linux-enumeration").query("files == 1e6 and cycle == 20 and variant == 'plain'")
    disk = profiles()["desktop"]
    assert len(rows) == 2
    for trace in map(decode, rows.trace):
        sampled, whole = sampled_cost(trace, disk), cost(trace, disk)
        assert (sampled != whole) == (len(trace.runs) > SAMPLED_RUNS)
        assert vars(sampled) == pytest.approx(vars(whole), rel=0.03)
        for short in (trace[:1000], trace[:0]):
            assert sampled_cost(short, disk) == cost(short, disk)


def test_the_chosen_variants_span_the_aged_ratio_of_every_combination():
    rows = kept_traces("linux-ageing")
    aged = rows.query("cycle == 20 and repetition == 0 and state == 'aged' and variant == 'plain'")
    apfs, hfs = (decode(text) for text in aged.sort_values("volume").trace)
    chosen, every = (
        [replay(apfs, disk) / replay(hfs, disk) for disk in disks("desktop").values()]
        for disks in (variants, all_variants)
    )
    assert len(every) == 360
    assert (min(chosen), max(chosen)) == pytest.approx((min(every), max(every)), rel=0.02)


def test_the_variants_span_the_cache_and_the_host():
    disks = variants("desktop").values()
    assert {disk.host_time for disk in disks} == {2e-5, 1e-4, 1e-3}
    assert {disk.segments for disk in disks} == {8, 32, 128}
    assert {disk.rpm for disk in variants("desktop", rpm=7200).values()} == {7200}


@pytest.mark.parametrize("average", [0.0011, 0.005, 0.012, 0.0199])
def test_any_average_seek_gives_a_rising_curve_with_that_mean(average):
    stroke = (np.arange(10**6) + 0.5) / 10**6
    times = replace(LAPTOP, average_seek=average).seek(stroke)
    assert (np.diff(times) >= 0).all()
    assert np.average(times, weights=1 - stroke) == pytest.approx(average, rel=1e-3)


def test_the_first_thirteen_fields_are_positional():
    disk = Disk("old", 1e9, 5e6, 1e-3, 5400, 0.6, 1e-3, 9e-3, 18e-3, 4e6, 2**19, 2, 2**17)
    assert (disk.segments, disk.window, disk.host_time) == (2, 32, 0)


def test_stretching_a_volume_lengthens_seeks_and_keeps_their_number():
    trace = scattered(10**9, 2000)
    true, stretched = cost(trace, LAPTOP), cost(trace, LAPTOP, Placement.filling(10**9, LAPTOP, share=1))
    assert stretched.seeks == pytest.approx(true.seeks, rel=0.01)  # Inner tracks are shorter.
    assert true.seek / true.seeks < 3e-3
    assert stretched.seek / stretched.seeks == pytest.approx(12e-3, rel=0.05)


def test_a_solid_state_drive_does_not_care_how_far_a_jump_is():
    ssd = profiles()["ssd"]
    near, far = (replay(Trace.of([(0, 1), (second, 1)]), ssd) for second in (2, 10**7))
    assert near == far == pytest.approx(2 * (1e-4 + BLOCK / 500e6))


@pytest.mark.parametrize("profile", list(profiles()))
def test_the_range_surrounds_the_nominal_time(profile):
    trace = scattered(10**8, 500)
    nominal, low, high = seconds_range(trace, profile)
    assert low < nominal < high
    assert nominal == replay(trace, profiles()[profile])
    assert variants(profile)["nominal"] == profiles()[profile]
    assert seconds_range(Trace.of([]), profile) == (0, 0, 0)


def test_each_parameter_is_sourced_or_assumed_with_a_reason():
    table = parameters()
    assert ((table["source"] == "assumed") == (table["note"] != "")).all()
    assert table["value"].between(table["low"], table["high"]).all()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: replace(LAPTOP, average_seek=0.03), "average_seek < full_seek"),
        (lambda: replace(LAPTOP, rate=0), "rate must be above 0"),
        (lambda: replace(LAPTOP, segments=-1), "segments must be 0 or more"),
        (lambda: replace(LAPTOP, overhead=float("nan")), "overhead"),
        (lambda: Placement(offset=1), "offset < 1"),
        (lambda: replay(Trace.of([(10**9, 1)]), LAPTOP), "ends beyond the 2009 laptop disk"),
        (lambda: replay(Trace.of([(0, 1)]), LAPTOP, depth=0), "depth must be 1 or more"),
        (lambda: serve(requests((0, 1, 0)).drop(columns="idle"), LAPTOP), "lack idle"),
        (lambda: serve(requests((0, 1, np.nan)), LAPTOP), "idle must be a number"),
        (lambda: serve(requests((0, 1, 0)).assign(write="R"), LAPTOP), "True or False"),
        (lambda: serve(requests((10**9, 1, 0)), LAPTOP), "ends beyond"),
        (lambda: variants("floppy"), "Choose one of laptop-2009"),
    ],
)
def test_impossible_parameters_are_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
