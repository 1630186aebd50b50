"""Is it the distance between APFS's reads, or their order? Change one thing at a time in an aged trace."""

import math
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fslab.analysis import disk
from fslab.analysis.choice import per_run
from fslab.analysis.enumeration import data
from fslab.analysis.enumeration.comparison import NOMINAL, select
from fslab.runs.reading import Run
from fslab.traces import BLOCK, Trace

TABLE = "enumeration_scan_reads"

WALK, SORTED, CLUSTERS, SCAN = "ordinary walk", "address order", "256 KiB clusters", "fs-scan"
CLUSTER_BLOCKS = 256 * 1024 // BLOCK
WALKERS = {f"{count} walkers": count for count in (2, 4, 8, 16, 32)}
MOST_WALKERS = [*WALKERS][-1]

SPREADS = 7
WORTHWHILE_GAIN = 3
# How many reads of each long trace are modelled. A queued one costs far more to model.
SAMPLE, QUEUED_SAMPLE = 3000, 1000


def blocks_of(trace: Trace) -> Trace:
    """The same reads, one block to a request."""
    within = np.arange(trace.length.sum()) - np.repeat(np.cumsum(trace.length) - trace.length, trace.length)
    start = np.repeat(trace.start, trace.length) + within
    return Trace(start, np.ones_like(start))


def shortest_stretch(trace: Trace, share: float) -> int:
    """The bytes of the shortest stretch of the volume in which this share of the requests start."""
    starts = np.sort(trace.start)
    inside = math.ceil(share * len(starts))
    return int((starts[inside - 1 :] - starts[: len(starts) - inside + 1]).min() + 1) * BLOCK


def spread_over(trace: Trace, blocks: int) -> Trace:
    """Each block moved to a seeded random place among so many. Their order on the disk stays the same."""
    single = blocks_of(trace)
    addresses, rank = np.unique(single.start, return_inverse=True)
    gaps = np.random.default_rng(0).integers(0, blocks - len(addresses), len(addresses), endpoint=True)
    return Trace(rank + np.sort(gaps)[rank], single.length)


def in_address_order(trace: Trace) -> Trace:
    order = np.argsort(trace.start)
    return Trace(trace.start[order], trace.length[order])


def in_clusters(trace: Trace, cache_bytes: float = math.inf) -> Trace:
    """What a host reads that fetches the whole aligned cluster around each miss, and keeps recent ones."""
    held: OrderedDict[int, None] = OrderedDict()
    fetched = []
    for cluster in (blocks_of(trace).start // CLUSTER_BLOCKS).tolist():
        if cluster not in held:
            fetched.append((cluster * CLUSTER_BLOCKS, CLUSTER_BLOCKS))
        held[cluster] = None
        held.move_to_end(cluster)
        if len(held) * CLUSTER_BLOCKS * BLOCK > cache_bytes:
            held.popitem(last=False)
    return Trace.of(fetched)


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


def gain_ends(gains: "pd.Series[float]") -> float:
    """Of gains indexed by spread: where they last fall below `WORTHWHILE_GAIN`, interpolated in logarithms.

    That is the least spread if no gain is worthwhile, and the greatest if the last one still is.
    """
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


def _times(model: data.Model, ways: Iterable[tuple[str, Trace, int]]) -> pd.DataFrame:
    disks = model.disks()
    rows = []
    for way, trace, depth in ways:
        sample = SAMPLE if depth == 1 else QUEUED_SAMPLE
        for name, drive in disks.items():
            rows.append((way, name, disk.sampled_cost(trace, drive, model.placement, depth, sample).seconds))
    return pd.DataFrame(rows, columns=["way", "disk", "seconds"])


def _aged(rows: pd.DataFrame) -> pd.DataFrame:
    """The first seed's plain APFS after its last cycle, or no row."""
    rows = select(rows, filesystem="apfs", repetition=0)
    if rows.empty:
        return rows
    return rows[(rows.cycle == rows.cycle.max()) & (rows.cycle > 0)].dropna(subset="trace")


@per_run
def of_run(run: Run, model: data.Model) -> Cause | None:
    """None unless the run has both a walk of aged APFS and fs-scan's reads."""
    walks, reads = _aged(data.traced(run)), _aged(run.table(TABLE))
    if walks.empty or reads.empty:
        return None
    model.require_room(run)
    row = walks.iloc[0]
    trace, own = data.decode(row.trace), data.decode(reads.trace.iloc[0])
    traced = _times(model, _ways(trace, WALKERS))
    # fs-scan's reads differ too much in size for a sample to stand for them.
    scanned = [(SCAN, name, disk.replay(own, each, model.placement)) for name, each in model.disks().items()]
    traced = pd.concat([traced, pd.DataFrame(scanned, columns=traced.columns)], ignore_index=True)

    room = model.disks()[NOMINAL].capacity * (1 - model.placement.offset) / model.placement.stretch
    widths = np.geomspace(trace.length.sum(), room // BLOCK - CLUSTER_BLOCKS, SPREADS).round().astype(int)
    most = {MOST_WALKERS: WALKERS[MOST_WALKERS]}
    spread = pd.concat(
        _times(model, _ways(spread_over(trace, width), most)).assign(spread=float(width * BLOCK))
        for width in widths
    )
    low, high = np.quantile(trace.start, 0.05, method="lower"), np.quantile(trace.end, 0.95, method="higher")
    return Cause(run, int(row.files), int(high - low) * BLOCK, traced, spread)
