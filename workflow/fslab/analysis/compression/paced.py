"""The speed-up of a compressed file on a disk of a set speed, beside the formula that should predict it."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fslab.analysis import stats
from fslab.analysis.choice import per_run
from fslab.analysis.compression.data import PLAIN
from fslab.runs.reading import Run

TABLE = "compression_paced"
CPU_TIMES = ("user_seconds", "system_seconds", "kernel_seconds")


@dataclass(frozen=True)
class PacedFile:
    """`pairs` has, for each repetition and set `rate`, the plain read's `speed` and the compressed `gain`."""

    size: int
    saving: float
    decoding_rate: float  # in memory, on one thread
    pairs: pd.DataFrame
    busy_cores: float  # while the compressed file is read from the fastest disk

    def predicted_gain(self, speed: ArrayLike, overlap: bool) -> np.ndarray:
        reading, decoding = 1 - self.saving, np.asarray(speed) / self.decoding_rate
        return np.asarray(1 / (np.maximum(reading, decoding) if overlap else reading + decoding))

    def curve(self, confidence: float) -> pd.DataFrame:
        """The median `speed` at each rate, and the gain's `value`, `low` and `high`."""
        return pd.DataFrame(
            {"speed": own.speed.median()} | vars(stats.median(own.gain, confidence))
            for _, own in self.pairs.groupby("rate")
        )


def crossing(pairs: pd.DataFrame) -> float:
    """The speed at which one repetition's gain first falls to 1, interpolated in logarithms, or else NaN."""
    speeds, gains = (np.log(pairs.sort_values("rate")[column].to_numpy()) for column in ("speed", "gain"))
    losing = np.flatnonzero(gains <= 0)
    if not losing.size or losing[0] == 0:
        return math.nan
    pair = slice(losing[0] - 1, losing[0] + 1)
    return float(np.exp(np.interp(0, -gains[pair], speeds[pair])))


@per_run
def files(run: Run) -> dict[str, PacedFile]:
    """By kind of content. A pair counts only if both of its reads proved cold."""
    rows, found = run.table(TABLE), {}
    for kind, own in rows[rows.cold].groupby("kind", sort=False):
        plain, packed = (
            own[(own.method == PLAIN) == is_plain].set_index(["repetition", "rate"])
            for is_plain in (True, False)
        )
        pairs = pd.DataFrame({"speed": plain.bytes / plain.seconds, "gain": plain.seconds / packed.seconds})
        if len(pairs := pairs.dropna().reset_index()):
            saving = 1 - packed.stored_bytes.median() / plain.stored_bytes.median()
            decoding = (own.bytes / own.decode_seconds).median()
            fastest = packed.xs(pairs.rate.max(), level="rate")
            busy = (fastest[list(CPU_TIMES)].sum(axis="columns") / fastest.seconds).median()
            found[str(kind)] = PacedFile(int(own.bytes.iloc[0]), saving, decoding, pairs, busy)
    return dict(sorted(found.items(), reverse=True))
