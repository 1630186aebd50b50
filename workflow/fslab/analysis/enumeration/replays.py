"""Kept traces as fs-replay timed them on the reader's disks, beside the model's time for the same reads."""

import pandas as pd

from fslab.analysis import disk_validation, stats
from fslab.analysis.choice import per_run
from fslab.analysis.enumeration import data
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Table
from fslab.runs.reading import Run

BESIDE = "analogue beside modelled"
MEDIA = {"hard-disk": "a hard disk", "ssd": "an SSD", "virtual": "a virtual disk"}


def model_for(medium: str, parameters: Parameters) -> data.Model:
    """The modelled disk that stands beside a medium. It is never the reader's own drive."""
    return data.Model("ssd") if medium == "ssd" else data.Model(parameters.disk, parameters.disk_changes)


@per_run
def stretches(run: Run, parameters: Parameters) -> pd.DataFrame:
    """Each timed stretch with the model's time, and as `whole` its seconds scaled to the whole trace."""
    if not run.has("enumeration_replays"):
        return pd.DataFrame()
    parts = []
    for medium in run.table("enumeration_replays").medium.unique():
        model = model_for(medium, parameters)
        every = disk_validation.replayed_stretches(run, model.profile, **model.changes)
        parts.append(every[every.medium == medium])
    rows = data.as_apple_reads(pd.concat(parts), "source_evidence")
    return rows.assign(whole=rows.seconds * rows.trace_requests / rows.requests)


def beside_model(rows: pd.DataFrame, parameters: Parameters) -> Table:
    """Of one disk's stretches: each whole trace's time, as replayed and as modelled."""
    measures = []
    for (cycle, condition, depth), own in rows.groupby(["cycle", "condition", "depth"]):
        (trace,) = disk_validation.replayed_traces(own, parameters.confidence).itertuples()
        row = f"{condition}, cycle {cycle}" if cycle else f"{condition}, new"
        if trace.depth > 1:
            row += f", {depth} queued"
        measures += [
            Measure(row, "Replayed", trace.measured, own.whole.tolist()),
            Measure(row, "Modelled", trace.modelled),
        ]
    workload = f"{rows.files.max():,} files, scaled from stretches"
    return Table("Time to read a whole trace", "s", BESIDE, measures, workload, "Trace")


def ratios(rows: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Of one disk's stretches: APFS over HFS+, one read at a time, at each cycle that has both."""
    plain = rows[(rows.variant == "plain") & (rows.depth == 1)]
    points = []
    for cycle, own in plain.groupby("cycle"):
        apfs = own.filesystem == "apfs"
        points.append({"cycle": cycle, **vars(stats.ratio(own.whole[apfs], own.whole[~apfs], confidence))})
    return pd.DataFrame(points, columns=["cycle", "value", "low", "high"]).dropna(subset="value")
