"""The speed-up of a compressed file on a disk of a set speed, and the speed at which it breaks even."""

import math

import numpy as np
import pandas as pd

from fslab.analysis import latex, stats
from fslab.analysis.choice import per_run
from fslab.analysis.compression.data import PLAIN
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

TABLE = "compression_paced"
CPU_TIMES = ["user_seconds", "system_seconds", "kernel_seconds"]
CASE = ["kind", "method", "threads"]


@per_run
def pairs(run: Run) -> pd.DataFrame:
    """Each compressed read, with the `speed` of the plain read beside it. Both proved cold.

    Its `gain` is over that read, `decoding` is the codec's rate in memory on one thread, and `busy` counts
    the processors in use. `threads` is 0 in a run that did not limit them.
    """
    rows = run.table(TABLE).query("cold")
    rows = rows.assign(threads=rows.get("threads", 0), real=rows.get("real", False))
    read = ["kind", "threads", "repetition", "rate"]
    plain = rows[rows.method == PLAIN][[*read, "seconds", "stored_bytes"]]
    both = rows[rows.method != PLAIN].merge(plain, on=read, suffixes=("", "_plain"))
    return both.assign(
        speed=both.bytes / both.seconds_plain,
        gain=both.seconds_plain / both.seconds,
        saving=1 - both.stored_bytes / both.stored_bytes_plain,
        decoding=both.bytes / both.decode_seconds,
        busy=both[CPU_TIMES].sum(axis="columns") / both.seconds,
    )


def crossing(reads: pd.DataFrame) -> float:
    """The disk speed at which one repetition's gain first falls to 1, interpolated in logarithms.

    It is 0 if the file loses on the slowest disk, and infinite if it gains on all.
    """
    speeds, gains = (np.log(reads.sort_values("rate")[column].to_numpy()) for column in ("speed", "gain"))
    losing = np.flatnonzero(gains <= 0)
    if not losing.size or losing[0] == 0:
        return 0 if losing.size else math.inf
    pair = slice(losing[0] - 1, losing[0] + 1)
    return float(np.exp(np.interp(0, -gains[pair], speeds[pair])))


def break_even(reads: pd.DataFrame, confidence: float) -> Estimate:
    """Of one kind, codec and number of threads: the median of each repetition's crossing."""
    return stats.median([crossing(own) for _, own in reads.groupby("repetition")], confidence)


def in_words(reads: pd.DataFrame, confidence: float) -> str:
    """That speed to two figures, or the end of the speeds that were tried."""
    speeds, found = reads.groupby("rate").speed.median(), break_even(reads, confidence).value
    word, speed = {0: ("less than", speeds.min()), math.inf: ("at least", speeds.max())}.get(
        found, ("about", found)
    )
    return f"{word} {latex.with_unit(latex.rough(speed / 1e6), 'MB/s')}"


def curve(reads: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Of the same: the median `speed` at each rate, and the gain's `value`, `low` and `high`."""
    return pd.DataFrame(
        {"speed": own.speed.median()} | vars(stats.median(own.gain, confidence))
        for _, own in reads.groupby("rate")
    )
