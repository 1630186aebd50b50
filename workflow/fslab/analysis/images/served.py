"""The experiments behind our own server: flat against banded images, and a task on a disk of a set speed."""

from typing import NamedTuple

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

BANDING, PACED = "images_banding", "images_paced"
NAMES = {"raw": "flat, no server", "served": "flat, served", "bands": "banded, served"}


def transfers(run: Run, operation: str) -> pd.DataFrame:
    """Each write, or each read that proved cold, with its `speed` and its image's `name`."""
    rows = run.table(BANDING)
    rows = rows[(rows.operation == operation) & ((rows.operation == "write") | (rows.cache == "cold"))]
    return rows.assign(speed=rows.bytes / rows.seconds, name=rows.format.map(NAMES))


def speed_ratio(rows: pd.DataFrame, top: str, bottom: str, confidence: float) -> Estimate:
    """One format's median speed over another's. The bootstrap resamples whole repetitions."""
    speeds = rows.pivot(index="repetition", columns="format", values="speed")
    speeds = speeds.reindex(columns=[top, bottom]).dropna()
    return stats.ratio(speeds[top], speeds[bottom], confidence, paired=True)


class KneeCase(NamedTuple):
    """The disk's write speed, and the task's rate with and without its flush, over the processors' rate."""

    write: Estimate
    stream: Estimate
    unflushed_stream: Estimate


def streams(run: Run) -> pd.DataFrame:
    """The paced tasks that proved cold. `alone` is the processor's rate, and `unflushed` the task's."""
    rows = run.table(PACED).query("cache == 'cold'")
    return rows.assign(alone=rows.bytes / rows.alone_seconds, unflushed=rows.bytes / rows.unflushed_seconds)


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
