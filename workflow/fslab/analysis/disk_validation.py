"""The disk model beside real drives, beside DiskSim, and beside replays on the reader's disk."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from fslab.analysis import disk, stats
from fslab.analysis.claims import published
from fslab.diskmodel.validation import LEFT_OUT, NOMINAL
from fslab.runs.reading import Run
from fslab.traces import decode

__all__ = [
    "LEFT_OUT",
    "NOMINAL",
    "beside_disksim",
    "drives",
    "errors",
    "quantiles",
    "replayed_stretches",
    "replayed_traces",
    "seek_errors",
    "summary",
]

_REPLAYED = ["scratch", "medium", "source_run", "filesystem", "variant", "files", "cycle", "depth"]


def drives(run: Run) -> dict[str, disk.Disk]:
    """The real drives of a run, as the model was given them."""
    names = {field.name for field in fields(disk.Disk)}
    return {
        row["drive"]: disk.Disk(row["drive"], **{name: row[name] for name in names & row.keys()})
        for row in run.table("enumeration_drives").to_dict("records")
    }


def errors(run: Run, model: str = NOMINAL) -> pd.DataFrame:
    """For each drive and kind of request: the measured and the modelled mean, its error, and the demerit."""
    rows = run.table("enumeration_drive_errors")
    columns = ["drive", "kind", "requests", "measured_seconds", "modelled_seconds", "error", "demerit"]
    return rows.loc[rows.model == model, columns].reset_index(drop=True)


def summary(run: Run) -> pd.DataFrame:
    """Over the drives, by model and kind: the median, least and greatest of the error and of the demerit."""
    groups = run.table("enumeration_drive_errors").groupby(["model", "kind"], sort=False)
    ends = {"": "median", "_low": "min", "_high": "max"}
    columns = {name + end: (name, how) for name in ("error", "demerit") for end, how in ends.items()}
    return groups.agg(drives=("drive", "size"), **columns)


def quantiles(run: Run, kind: str = "read") -> pd.DataFrame:
    """Each drive's measured and modelled time at 50 quantiles. A perfect model lies on the diagonal."""
    rows = run.table("enumeration_drive_quantiles")
    columns = ["drive", "quantile", "measured_seconds", "modelled_seconds"]
    return rows.loc[rows.kind == kind, columns].reset_index(drop=True)


def seek_errors(run: Run) -> pd.DataFrame:
    """Each measured seek curve against the model's, with the shared power and with that of the others."""
    rows = run.table("enumeration_drive_seeks")
    return rows.reindex(columns=["drive", "model", "seek_power", "short_error", "rms_error"])


def beside_disksim(validation: Run, traced: Run, **changes: Any) -> pd.DataFrame:
    """Our seconds and DiskSim's for the same traces on the same drives, and the error against DiskSim.

    `traced` is the run that `published("disks")["disksim"]` names; its `origin` belongs beside these figures.
    """
    sheet = published("disks")["disksim"]
    if traced.name != sheet["run"]:
        raise ValueError(f"DiskSim's times are for the traces of {sheet['run']}, and not of {traced.name}")
    rows = traced.table("enumeration_traces")
    for column, value in sheet["traces"].items():
        rows = rows[rows[column] == value]
    texts = rows.set_index(["filesystem", "cycle"]).trace
    found = [
        (name, filesystem, cycle, theirs, disk.replay(decode(texts[filesystem, cycle]), drive))
        for name, described in drives(validation).items()
        for drive in [replace(described, **sheet["drive_changes"] | changes)]
        for filesystem, times in sheet["seconds"].get(name, {}).items()
        for cycle, theirs in zip(sheet["cycles"], times, strict=True)
    ]
    table = pd.DataFrame(
        found, columns=["drive", "filesystem", "cycle", "disksim_seconds", "modelled_seconds"]
    )
    return table.assign(error=table.modelled_seconds / table.disksim_seconds - 1)


def replayed_stretches(run: Run, profile: str | None = None, **changes: Any) -> pd.DataFrame:
    """Each stretch that fs-replay timed, with the model's time for the same reads, pause and depth.

    It adds `profile`, `modelled_seconds`, and `modelled_low` and `modelled_high` over the profile's variants.
    The profile is not the reader's drive: by default it is `ssd` for an SSD, and otherwise `desktop`.
    """
    rows = run.table("enumeration_replays")
    if rows.empty:
        return rows
    rows = rows.assign(profile=profile or rows.medium.map({"ssd": "ssd"}).fillna("desktop"))
    modelled = []
    for row in rows.itertuples():
        # The stretch holds the reads as they were issued, so the model must not join them any further.
        fixed = {"host_time": row.pause_seconds, "join_adjacent": False}
        reads, disks = decode(row.trace), disk.variants(row.profile, **changes | fixed)
        times = {name: disk.replay(reads, each, depth=row.depth) for name, each in disks.items()}
        modelled.append((times[NOMINAL], min(times.values()), max(times.values())))
    columns = ["modelled_seconds", "modelled_low", "modelled_high"]
    return rows.drop(columns="trace").join(pd.DataFrame(modelled, rows.index, columns))


def replayed_traces(stretches: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """For each trace on each disk, from `replayed_stretches`: the whole trace's time, measured and modelled.

    Each stretch is scaled to the trace's number of requests. `measured` is the median of those, with its
    interval, and `modelled` the same with the range over the variants. `share` is how much was replayed.
    """
    found = []
    for keys, own in () if stretches.empty else stretches.groupby(_REPLAYED):
        scale = own.trace_requests / own.requests
        modelled = ((own[f"modelled_{end}"] * scale).median() for end in ("seconds", "low", "high"))
        found.append(
            (
                *keys,
                own.profile.iloc[0],
                own.requests.sum() / own.trace_requests.iloc[0],
                stats.median(own.seconds * scale, confidence),
                stats.Estimate(*modelled),
                stats.median(own.seconds / own.modelled_seconds, confidence),
            )
        )
    columns = [*_REPLAYED, "profile", "share", "measured", "modelled", "measured_over_modelled"]
    return pd.DataFrame(found, columns=columns)
