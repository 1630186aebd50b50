"""The streaming task on a disk of a set speed, which shows where the disk stops limiting it."""

from typing import NamedTuple

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

PACED = "images_paced"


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
