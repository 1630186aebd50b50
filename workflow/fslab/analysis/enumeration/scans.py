"""The volumes that `fslab scan` has read: how their metadata lies, and what that costs on a modelled disk."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fslab.analysis import disk, latex
from fslab.analysis.choice import per_run
from fslab.analysis.enumeration import data
from fslab.analysis.enumeration.comparison import NOMINAL, over_variants
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run
from fslab.traces import BLOCK, Trace, counts

TABLE = "enumeration_scans"

# Below these a remedy is not worth advising: a walk's time, and how many times faster it would become.
NOTICEABLE_SECONDS = 10
WORTHWHILE_GAIN = 2

# A walk with more jumps is timed from a sample of this many.
SAMPLED_JUMPS = 30_000


@dataclass(frozen=True)
class Layout:
    """One volume. Each time is modelled, with its range over the variants of the disk."""

    volume: str
    system: str
    evidence: str
    files: int
    dirs: int
    snapshots: int
    time_machine: bool
    encrypted: bool
    score: float
    jump_share: float  # of a walk's reads. Unlike the score it goes from 0 to 1 for nodes of any size.
    metadata_bytes: int  # the nodes that a walk reads, each counted once
    spread_bytes: int
    disk: str
    walk: Estimate
    ordered: Estimate  # the same nodes, each read once and in address order
    slowdown: Estimate  # the walk's time over that, on the same variant
    scan: Estimate
    gain: Estimate  # the walk's time over the scan's, on the same variant
    walk_on_ssd: Estimate

    @property
    def label(self) -> str:
        return f"{self.volume.replace('-', ' ')} ({self.system})"


def spread_bytes(trace: Trace) -> int:
    """The width of the stretch that holds the middle 90% of the requests. A stray one does not count."""
    if not len(trace):
        return 0
    low, high = np.quantile(trace.start, 0.05, method="lower"), np.quantile(trace.end, 0.95, method="higher")
    return int(high - low) * BLOCK


def _with_room(model: data.Model, capacity: int) -> data.Model:
    """The model, with a larger disk if the volume would not fit on it."""
    needed = capacity * model.placement.stretch / (1 - model.placement.offset)
    if needed <= model.disks()[NOMINAL].capacity:
        return model
    return replace(model, changes={**model.changes, "capacity": int(needed) + 2 * BLOCK})


def _seconds(model: data.Model, trace: Trace) -> "pd.Series[float]":
    return pd.Series(
        {
            name: disk.sampled_cost(trace, drive, model.placement, size=SAMPLED_JUMPS).seconds
            for name, drive in model.disks().items()
        }
    )


def layout(facts: Mapping[str, Any], walk: Trace, scan: Trace, model: data.Model) -> Layout:
    """One volume, from its columns in the table of scans and its two traces."""
    model = _with_room(model, int(facts["capacity_bytes"]))
    starts, first = np.unique(walk.start, return_index=True)
    nodes = Trace(starts, walk.length[first])
    walked, ordered, scanned = (_seconds(model, each) for each in (walk, nodes, scan))
    counted = counts(walk)
    return Layout(
        volume=facts["volume"],
        system=data.NAMES[facts["filesystem"]],
        evidence=facts["evidence"],
        files=int(facts["files"]),
        dirs=int(facts["dirs"]),
        snapshots=int(facts["snapshots"]),
        time_machine=bool(facts.get("time_machine")),  # Older runs lack these two.
        encrypted=bool(facts.get("encrypted")),
        score=counted["layout_score"],
        jump_share=counted["jumps"] / max(len(walk) - 1, 1),
        metadata_bytes=int(nodes.length.sum()) * BLOCK,
        spread_bytes=spread_bytes(walk),
        disk=model.label,
        walk=over_variants(walked),
        ordered=over_variants(ordered),
        slowdown=over_variants((walked / ordered).fillna(1)),
        scan=over_variants(scanned),
        gain=over_variants(walked / scanned),
        walk_on_ssd=over_variants(_seconds(data.Model("ssd"), walk)),
    )


@per_run
def of_run(run: Run, parameters: Parameters) -> list[Layout]:
    """Each volume that a run has scanned."""
    if not run.has(TABLE):
        return []
    model = data.Model.of(parameters)
    volumes = (rows.set_index("way") for _, rows in run.table(TABLE).groupby("volume", sort=False))
    return [
        layout(rows.loc["walk"], data.decode(rows.trace["walk"]), data.decode(rows.trace["scan"]), model)
        for rows in volumes
    ]


def _roughly(seconds: float) -> str:
    if seconds < 1.5:
        return "under a second" if seconds < 1 else "about a second"
    unit, length = ("seconds", 1) if seconds < 120 else ("minutes", 60) if seconds < 7200 else ("hours", 3600)
    return f"about {float(f'{seconds / length:.2g}'):,.0f} {unit}"


def _ssd_helps(layout: Layout) -> bool:
    return layout.walk.value >= max(NOTICEABLE_SECONDS, WORTHWHILE_GAIN * layout.walk_on_ssd.value)


def _remedy(layout: Layout) -> str:
    """What an SSD would do and cost, as the end of a sentence. A copy of the files would drop any history."""
    if not _ssd_helps(layout):
        return ""
    gain = f"; an SSD would take {_roughly(layout.walk_on_ssd.value)}"
    if layout.time_machine:
        return f"{gain}, but use one only for new backups, and keep this disk for the old ones"
    if layout.snapshots:
        return f"{gain}, but keep this disk, since its snapshots would not move with the files"
    return f"{gain}, if you copy the files to one with {'encrypted ' if layout.encrypted else ''}APFS"


def verdict(layout: Layout, subject: str = "This volume") -> str:
    """One sentence: whether the layout makes the volume slow, how slow, and what would help."""
    listing = f"listing its files takes {_roughly(layout.walk.value)} on a modelled {layout.disk}"
    scattered = layout.slowdown.value >= WORTHWHILE_GAIN
    times = f"{latex.number(layout.slowdown.value, 2)} times" if scattered else "less than twice"
    compared = f"{listing}, {times} as long as in disk order"
    if layout.walk.value < NOTICEABLE_SECONDS:
        if scattered and layout.walk.value >= 1:
            return f"{subject} is slowed by its layout, but too little to be worth mending: {compared}."
        return f"{subject} is not slow: {listing}, so there is nothing to mend."
    # The variants of the disk may fall on both sides.
    probably = "probably " if layout.slowdown.above(WORTHWHILE_GAIN) is None else ""
    answer = "slow because of its layout" if scattered else "not slowed much by its layout"
    return f"{subject} is {probably}{answer}: {compared}{_remedy(layout)}."


def notes(layout: Layout) -> Iterator[str]:
    """What else the owner should know, in whole sentences."""
    if layout.time_machine and layout.system == "APFS":
        yield (
            "It is a Time Machine volume, and only its live tree was walked. Each backup is a snapshot, so a "
            "copy of the files drops every backup but the last."
        )
    elif layout.time_machine:
        yield (
            "It is a Time Machine volume, whose backups share folders by hard links that APFS cannot hold. "
            "All backups are in the live tree that was walked, and a shared folder is timed once."
        )
    if _ssd_helps(layout):
        yield "Encryption does not move with the files, so choose it for any new disk that needs it."
    if layout.walk.value >= NOTICEABLE_SECONDS and layout.gain.low >= WORTHWHILE_GAIN:
        yield (
            f"`fslab scan --list` and `--ncdu` read in disk order, for which that disk needs "
            f"{_roughly(layout.scan.value)}."
        )


def sections(run: Run, parameters: Parameters) -> Iterator[Section]:
    """One section for each volume."""
    for each in of_run(run, parameters):
        jumps = f"{each.jump_share:.0%} of its reads are jumps."
        workload = f"{each.files:,} files in {each.dirs:,} folders"
        sizes = {"read by a walk": each.metadata_bytes, "spread of the middle 90%": each.spread_bytes}
        metadata = [Measure.exact(name, "size", size / 1e6) for name, size in sizes.items()]
        ways = {"ordinary walk": each.walk, "the same reads in order": each.ordered, "fs-scan": each.scan}
        times = [Measure(way, "time", seconds) for way, seconds in ways.items()]
        tables = [
            Table("Metadata", "MB", each.evidence, metadata, workload),
            Table(f"Time to enumerate on a {each.disk}", "s", "modelled", times, workload, "Way"),
        ]
        yield Section(f"scanned {each.label}", tables, [jumps])


def overview(runs: Iterable[Run], parameters: Parameters) -> pd.DataFrame:
    """One row for each scanned volume of these runs."""
    return pd.DataFrame(
        {
            "Run": run.name,
            "Volume": each.label,
            "Layout's evidence": each.evidence,
            "Files": each.files,
            "Reads that jump (%)": 100 * each.jump_share,
            "Metadata (MB)": each.metadata_bytes / 1e6,
            "Spread (MB)": each.spread_bytes / 1e6,
            "Walk (s)": each.walk,
            "In disk order (s)": each.ordered,
            "Scan (s)": each.scan,
        }
        for run in runs
        for each in of_run(run, parameters)
    )
