"""Is it the distance between APFS's reads, or their order? Change one thing at a time in an aged trace."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fslab.analysis import disk
from fslab.analysis.choice import NoData, RunChoice, per_run
from fslab.analysis.enumeration import data, scans
from fslab.analysis.enumeration.comparison import NOMINAL, over_variants, select
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run
from fslab.traces import BLOCK, Trace

TABLE = "enumeration_scan_reads"

WALK, SORTED, CLUSTERS, SCAN = "ordinary walk", "address order", "256 KiB clusters", "fs-scan"
CLUSTER_BLOCKS = 256 * 1024 // BLOCK
WALKERS = {f"{count} walkers": count for count in (2, 4, 8, 16, 32)}
MOST_WALKERS = [*WALKERS][-1]
REMEDIES = (SORTED, CLUSTERS, MOST_WALKERS)

SPREADS = 7
WORTHWHILE_GAIN = 3
# How many reads of each long trace are modelled. A queued one costs far more to model.
SAMPLE, QUEUED_SAMPLE = 3000, 1000


def blocks_of(trace: Trace) -> Trace:
    """The same reads, one block to a request."""
    within = np.arange(trace.length.sum()) - np.repeat(np.cumsum(trace.length) - trace.length, trace.length)
    start = np.repeat(trace.start, trace.length) + within
    return Trace(start, np.ones_like(start))


def spread_over(trace: Trace, blocks: int) -> Trace:
    """Each block moved to a seeded random place among so many. Their order on the disk stays the same."""
    single = blocks_of(trace)
    addresses, rank = np.unique(single.start, return_inverse=True)
    gaps = np.random.default_rng(0).integers(0, blocks - len(addresses), len(addresses), endpoint=True)
    return Trace(rank + np.sort(gaps)[rank], single.length)


def in_address_order(trace: Trace) -> Trace:
    order = np.argsort(trace.start)
    return Trace(trace.start[order], trace.length[order])


def in_clusters(trace: Trace) -> Trace:
    """What a host reads that fetches the whole aligned cluster around each miss, and forgets none."""
    start = pd.unique(blocks_of(trace).start // CLUSTER_BLOCKS) * CLUSTER_BLOCKS
    return Trace(start, np.full_like(start, CLUSTER_BLOCKS))


def among_walkers(trace: Trace, walkers: int) -> Trace:
    """The trace cut into equal parts, which take turns."""
    order = np.argsort(np.arange(len(trace)) % math.ceil(len(trace) / walkers), kind="stable")
    return Trace(trace.start[order], trace.length[order])


@dataclass(frozen=True)
class Cause:
    """Modelled `seconds` by `way` and variant of the `disk`: as traced, and for each `spread` in bytes."""

    run: Run
    files: int
    span: float  # the bytes that hold the middle 90% of the reads, as traced
    traced: pd.DataFrame
    spread: pd.DataFrame

    @property
    def spreads(self) -> list[float]:
        """From packed with no gaps to the whole disk."""
        return sorted(self.spread.spread.unique())

    def seconds(self, way: str, spread: float | None = None) -> "pd.Series[float]":
        rows = self.traced if spread is None else self.spread[self.spread.spread == spread]
        return rows[rows.way == way].set_index("disk").seconds

    def gain(self, way: str, spread: float | None = None) -> Estimate:
        """The ordinary walk's time over this way's, for the same layout."""
        return over_variants(self.seconds(WALK, spread) / self.seconds(way, spread))

    def moved(self, spread: float) -> Estimate:
        """The ordinary walk's time at this spread, over its time as traced."""
        return over_variants(self.seconds(WALK, spread) / self.seconds(WALK))

    def gain_ends(self, way: str) -> Estimate:
        """The spread from which a way gains less than `WORTHWHILE_GAIN`, interpolated in logarithms."""
        gains = pd.DataFrame(
            {each: self.seconds(WALK, each) / self.seconds(way, each) for each in self.spreads}
        )
        return over_variants(gains.apply(_crossing, axis="columns"))

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"Way": way, "Seconds": over_variants(self.seconds(way)), "Gain": self.gain(way)}
            for way in self.traced.way.unique()
        )


def _crossing(gains: "pd.Series[float]") -> float:
    """The least spread if no gain is worthwhile, and the greatest if the last one still is."""
    spreads, logs = np.log(gains.index.to_numpy(float)), np.log(gains.to_numpy() / WORTHWHILE_GAIN)
    last = max(np.flatnonzero(logs >= 0), default=0)
    pair = slice(last, last + 2)
    return float(np.exp(np.interp(0, -logs[pair], spreads[pair]) if logs[last] >= 0 else spreads[0]))


def _ways(trace: Trace, walkers: dict[str, int]) -> Iterator[tuple[str, Trace, int]]:
    yield WALK, trace, 1
    for name, count in walkers.items():
        yield name, among_walkers(trace, count), count
    yield CLUSTERS, in_clusters(trace), 1
    yield SORTED, in_address_order(trace), 1


def _timed(model: data.Model, ways: list[tuple[str, Trace, int]]) -> pd.DataFrame:
    disks = model.disks()
    return pd.DataFrame(
        {"way": way, "disk": name, "seconds": cost.seconds}
        for way, trace, depth in ways
        for name, drive in disks.items()
        for sample in [SAMPLE if depth == 1 else QUEUED_SAMPLE]
        for cost in [disk.sampled_cost(trace, drive, model.placement, depth, sample)]
    )


def _aged(rows: pd.DataFrame) -> pd.DataFrame:
    """The first seed's plain APFS after its last cycle, or no row."""
    rows = select(rows, filesystem="apfs", repetition=0) if len(rows) else rows
    return rows[rows.cycle == rows.cycle.max()].dropna(subset="trace") if len(rows) else rows


@per_run
def of_run(run: Run, model: data.Model) -> Cause | None:
    walks, reads = _aged(data.traced(run)), _aged(run.table(TABLE))
    if walks.empty or reads.empty:
        return None
    model.require_room(run)
    row = walks.iloc[0]
    trace, own = data.decode(row.trace), data.decode(reads.trace.iloc[0])
    traced = _timed(model, list(_ways(trace, WALKERS)))
    # fs-scan's reads differ too much in size for a sample to stand for them.
    scanned = [(SCAN, name, disk.replay(own, each, model.placement)) for name, each in model.disks().items()]
    traced = pd.concat([traced, pd.DataFrame(scanned, columns=traced.columns)], ignore_index=True)

    room = model.disks()[NOMINAL].capacity * (1 - model.placement.offset) / model.placement.stretch
    widths = np.geomspace(trace.length.sum(), room // BLOCK - CLUSTER_BLOCKS, SPREADS).round().astype(int)
    most = {MOST_WALKERS: WALKERS[MOST_WALKERS]}
    spread = pd.concat(
        _timed(model, list(_ways(spread_over(trace, width), most))).assign(spread=float(width * BLOCK))
        for width in widths
    )
    return Cause(run, int(row.files), scans.spread_bytes(trace), traced, spread)


def leading(runs: RunChoice, model: data.Model) -> Cause:
    """That of the first of the text's runs that has both an aged walk and fs-scan's reads."""
    for run in runs.having(TABLE):
        if found := of_run(run, model):
            return found
    raise NoData(TABLE)
