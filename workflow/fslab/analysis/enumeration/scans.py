"""The volumes that `fslab scan` has read: how their metadata lies, and what that costs on a modelled disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fslab.analysis import latex
from fslab.analysis.choice import per_run
from fslab.analysis.enumeration import data
from fslab.analysis.enumeration.comparison import NOMINAL, over_variants
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run
from fslab.traces import BLOCK, Trace

TABLE = "enumeration_scans"

# Below these a remedy is not worth advising: the walk's time, and its ratio to the scan's.
NOTICEABLE_SECONDS = 1
WORTHWHILE_GAIN = 2


@dataclass(frozen=True)
class Layout:
    """One volume. Each time is modelled, with its range over the variants of the disk."""

    volume: str
    system: str
    evidence: str
    files: int
    dirs: int
    score: float
    metadata_bytes: int  # what an ordinary walk reads
    spread_bytes: int
    disk: str
    walk: Estimate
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


def _with_room(model: data.Model, rows: pd.DataFrame) -> data.Model:
    """The model, with a larger disk if the volume would not fit on it."""
    needed = int(rows.capacity_bytes.max()) * model.placement.stretch / (1 - model.placement.offset)
    drive = model.disks()[NOMINAL]
    if needed <= drive.capacity:
        return model
    return replace(model, changes={**model.changes, "capacity": int(needed) + 2 * BLOCK})


def _seconds(model: data.Model, rows: pd.DataFrame, way: str) -> "pd.Series[float]":
    return model.replay(rows[rows.way == way]).set_index("disk").seconds


def layouts(rows: pd.DataFrame, parameters: Parameters) -> Iterator[Layout]:
    """Each volume in the rows of a table of scans."""
    for volume, own in rows.groupby("volume", sort=False):
        model = _with_room(data.Model.of(parameters), own)
        walk, scan = (_seconds(model, own, way) for way in ("walk", "scan"))
        row = own[own.way == "walk"].iloc[0]
        yield Layout(
            volume=str(volume),
            system=data.NAMES[row.filesystem],
            evidence=row.evidence,
            files=int(row.files),
            dirs=int(row.dirs),
            score=float(row.layout_score),
            metadata_bytes=int(row.bytes),
            spread_bytes=spread_bytes(data.decode(row.trace)),
            disk=model.label,
            walk=over_variants(walk),
            scan=over_variants(scan),
            gain=over_variants(walk / scan),
            walk_on_ssd=over_variants(_seconds(_with_room(data.Model("ssd"), own), own, "walk")),
        )


@per_run
def of_run(run: Run, parameters: Parameters) -> list[Layout]:
    return list(layouts(run.table(TABLE), parameters)) if run.has(TABLE) else []


def remedies(layout: Layout) -> Iterator[str]:
    """What would help, in whole sentences."""
    if layout.walk.value < NOTICEABLE_SECONDS:
        yield "A cold walk takes under a second on that disk, so there is nothing to mend."
        return
    if layout.gain.value < WORTHWHILE_GAIN:
        yield "Reading the metadata in address order would not halve the time of a walk."
    else:
        yield (
            f"A walk takes {latex.interval(layout.gain, '×', 2)} as long as reading the metadata in address "
            "order. To list the files that way, unmount the volume and use `fslab scan --list`."
        )
    if layout.walk_on_ssd.value * WORTHWHILE_GAIN < layout.walk.value:
        yield f"On a modelled SSD the same walk takes {latex.interval(layout.walk_on_ssd, 's')}."
    yield (
        "If you move to another disk, keep this one. A copy of its files has no snapshots, so on a Time "
        "Machine disk it drops every backup but the last."
    )


def sections(run: Run, parameters: Parameters) -> Iterator[Section]:
    """One section for each volume."""
    for each in of_run(run, parameters):
        opening = (
            f"Its layout score is {each.score:.2f}, where 1 means that a walk reads in sequence and 0 that "
            f"every read jumps. A cold walk of its {each.files:,} files takes "
            f"{latex.interval(each.walk, 's')} on a modelled {each.disk}."
        )
        workload = f"{each.files:,} files in {each.dirs:,} folders"
        sizes = {"read by a walk": each.metadata_bytes, "spread of the middle 90%": each.spread_bytes}
        metadata = [Measure.exact(name, "size", size / 1e6) for name, size in sizes.items()]
        times = [Measure("ordinary walk", "time", each.walk), Measure("address order", "time", each.scan)]
        tables = [
            Table("Metadata", "MB", each.evidence, metadata, workload),
            Table(f"Time to enumerate on a {each.disk}", "s", "modelled", times, workload, "Way"),
        ]
        yield Section(f"scanned {each.label}", [opening, *remedies(each)], tables)


def overview(runs: Iterable[Run], parameters: Parameters) -> pd.DataFrame:
    """One row for each scanned volume of these runs."""
    return pd.DataFrame(
        {
            "Run": run.name,
            "Volume": each.label,
            "Layout's evidence": each.evidence,
            "Files": each.files,
            "Layout score": each.score,
            "Metadata (MB)": each.metadata_bytes / 1e6,
            "Spread (MB)": each.spread_bytes / 1e6,
            "Walk (s)": each.walk,
            "Scan (s)": each.scan,
        }
        for run in runs
        for each in of_run(run, parameters)
    )
