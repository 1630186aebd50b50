"""The study's results as tables, for reading and for plotting."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fslab import traces
from fslab.analysis import disk, stats
from fslab.analysis.enumeration.comparison import NOMINAL, Comparison, select
from fslab.analysis.enumeration.data import VARIANT_NAMES, Model, decode, proved, table
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run


def _stages(source: Comparison) -> Iterator[tuple[str, dict[str, Any]]]:
    last = source.last_cycle()
    yield "new", {"cycle": 0}
    yield "aged", {"cycle": last}
    for variant, name in VARIANT_NAMES.items():
        yield f"aged, {name}", {"cycle": last, "variant": variant}
    yield "fresh copy", {"cycle": last, "state": "fresh"}


def counts(source: Comparison) -> pd.DataFrame:
    """What each file system reads, new and aged (medians over the seeds), and then the modelled time."""
    lines = []
    for system in (source.subject, source.baseline):
        for stage, where in _stages(source):
            rows = source.select(system=system, disk=NOMINAL, **where)
            if len(rows):
                lines.append(
                    {
                        "Tree": f"{system} {stage}",
                        "Requests": round(rows.requests.median()),
                        "MB": rows.bytes.median() / 1e6,
                        "Jumps": round(rows.jumps.median()),
                        "Layout": f"{rows.layout_score.median():.2f}",
                        "Seconds": source.summarise(source.column("seconds", system=system, **where)),
                    }
                )
    return pd.DataFrame(lines)


def ratios_by_disk(source: Comparison) -> pd.DataFrame:
    """The ratio of medians on each variant of the disk (rows) at each cycle that has both (columns)."""
    medians = source.select().pivot_table("seconds", ["role", "disk"], "cycle", aggfunc="median")
    return (medians.loc["subject"] / medians.loc["baseline"]).dropna(axis="columns")


def by_assumption(source: Comparison) -> pd.DataFrame:
    """On each variant of the disk: the aged times, and the ratios that they give (medians over the seeds)."""
    last = source.last_cycle()

    def seconds(role: str, **where: Any) -> pd.Series:
        return (
            source.select(**{"role": role, "cycle": last} | where)
            .groupby("disk", sort=False)
            .seconds.median()
        )

    columns = {
        f"Aged {source.subject} (s)": seconds("subject"),
        f"Aged {source.baseline} (s)": seconds("baseline"),
        "Ratio, aged": seconds("subject") / seconds("baseline"),
        "Ratio, new": seconds("subject", cycle=0) / seconds("baseline", cycle=0),
        "Aged, with Linux's look-ups": seconds("subject") / seconds("baseline", variant="lookups"),
    }
    return (
        pd.DataFrame(columns).dropna(axis="columns").reindex(seconds("subject").index).rename_axis("Variant")
    )


def nominal_ratio(source: Comparison, model: Model, **changes: Any) -> float:
    """The aged ratio on the nominal variant of another disk, with further changes to it."""
    drive = replace(model.disks()[NOMINAL], **changes)
    rows = source.select(cycle=source.last_cycle(), disk=NOMINAL)
    seconds = rows.trace.map(lambda text: disk.replay(decode(text), drive, model.placement))
    medians = seconds.groupby(rows.role).median()
    return float(medians["subject"] / medians["baseline"])


def sweeps(by_count: Iterable[Comparison], by_churn: Iterable[Comparison]) -> pd.DataFrame:
    """Each tree of the two sweeps after its last cycle: both times, and their ratio."""
    lines = []
    for experiment, sources in (("count", by_count), ("churn", by_churn)):
        for source in sources:
            last: dict[str, Any] = {"experiment": experiment, "cycle": source.last_cycle(experiment)}
            for (files, churn), _ in source.select(**last).groupby(["files", "churn"]):
                tree = last | {"files": files, "churn": churn}
                times = {
                    f"{system} (s)": source.summarise(source.column("seconds", system=system, **tree))
                    for system in (source.subject, source.baseline)
                }
                about = {"Run": source.run.label, "Files": int(files), "Churn": f"{100 * churn:g}%"}
                lines.append(about | times | {"Ratio": source.slowdown(**tree)})
    return pd.DataFrame(lines)


def walks(runs: Iterable[Run], confidence: float) -> pd.DataFrame:
    """The median time of the proved cold walks of each volume (rows) at each cycle (columns)."""
    lines = {}
    for run in runs:
        rows = table(run, "walks")
        for condition, own in select(rows[proved(rows)], variant=None).groupby("condition"):
            times = {n: stats.median(each.seconds, confidence) for n, each in own.groupby("cycle")}
            lines[run.label, condition] = times
    frame = pd.DataFrame.from_dict(lines, orient="index").sort_index(axis="columns")
    return frame.rename(columns="cycle {}".format).rename_axis(["Run", "Volume"]) if lines else frame


def reads(source: Comparison, cycle: int) -> pd.DataFrame:
    """Each request of the first seed's trace: its `progress` from 0 to 100, and its `position` in MB."""
    rows = source.select(cycle=cycle, disk=NOMINAL)
    frames = []
    for row in rows.sort_values("repetition", kind="stable").drop_duplicates("system").itertuples():
        position = decode(row.trace).start * traces.BLOCK / 1e6
        progress = np.linspace(0, 100, len(position))
        frames.append(pd.DataFrame({"system": row.system, "progress": progress, "position": position}))
    return pd.concat(frames, ignore_index=True)


def spread(positions: pd.Series, share: float = 0.9) -> float:
    """The bytes of the shortest stretch of the volume that holds this share of the requests."""
    ordered = np.sort(positions.to_numpy())
    inside = int(np.ceil(share * len(ordered)))
    return float((ordered[inside - 1 :] - ordered[: len(ordered) - inside + 1]).min() * 1e6) + traces.BLOCK


def against_fresh(source: Comparison, role: str) -> Estimate:
    """An aged tree's time over that of a fresh copy of itself."""
    aged = {"role": role, "cycle": source.last_cycle()}
    return source.ratio(aged, aged | {"state": "fresh"})


def drivers(evidence: str) -> str:
    """Whose drivers wrote volumes whose traces are this kind of evidence."""
    return "Apple's" if evidence == "native" else "Linux's"


def seeds(rows: pd.DataFrame) -> str:
    """How many seeds the rows come from, in words."""
    count = rows.repetition.nunique()
    return "one seed" if count == 1 else f"{count} seeds"
