"""The two controls behind our own image server: what bands cost, and where the disk stops limiting a task."""

from typing import NamedTuple

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

BANDING, PACED = "images_banding", "images_paced"

NAMES = {"raw": "flat, no server", "served": "flat, served", "bands": "banded, served"}


class KneeCase(NamedTuple):
    """The disk's write speed, and the task's rate with and without its flush, over the processors' rate."""

    write: Estimate
    stream: Estimate
    unflushed_stream: Estimate


def transfers(run: Run) -> pd.DataFrame:
    """Each write, and each read that proved cold, with its `speed` in bytes a second."""
    rows = run.table(BANDING)
    rows = rows[(rows.operation == "write") | (rows.cache == "cold")]
    return rows.assign(speed=rows.bytes / rows.seconds, name=rows.format.map(NAMES))


def speed_ratio(run: Run, operation: str, top: str, bottom: str, confidence: float) -> Estimate:
    """One format's speed over another's, paired by repetition."""
    rows = transfers(run).query("operation == @operation")
    speeds = rows.pivot(index="repetition", columns="format", values="speed")[[top, bottom]].dropna()
    return stats.ratio(speeds[top], speeds[bottom], confidence, paired=True)


def streams(run: Run) -> pd.DataFrame:
    """The paced tasks that proved cold. `alone` is the processor's rate, and `unflushed` the task's."""
    rows = run.table(PACED).query("cache == 'cold'")
    rows = rows.assign(alone=rows.bytes / rows.alone_seconds, unflushed=rows.bytes / rows.unflushed_seconds)
    return rows.assign(over_predicted=rows.unflushed / rows[["rate", "alone"]].min(axis="columns"))


def knee_cases(run: Run, confidence: float) -> list[KneeCase]:
    """From the slowest disk to the fastest."""
    return [
        KneeCase(
            *(
                stats.median(speed / own.alone, confidence)
                for speed in (own.rate, own.bytes / own.seconds, own.unflushed)
            )
        )
        for _, own in streams(run).groupby("rate")
    ]


def over_predicted(run: Run, confidence: float) -> list[Estimate]:
    """At each rate, the task's rate up to its flush over that of the slower of the disk and the processor."""
    return [stats.median(own.over_predicted, confidence) for _, own in streams(run).groupby("rate")]
