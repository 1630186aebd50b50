"""The times of two file systems side by side, whether they were modelled or timed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

Where = Mapping[str, Any]

NOMINAL = "nominal"
USUAL = {"experiment": "ageing", "variant": "plain", "state": "aged", "way": "usual"}


def select(frame: pd.DataFrame, **where: Any) -> pd.DataFrame:
    """The rows that match. What is not named is as in USUAL, and None matches anything."""
    for column, value in (USUAL | where).items():
        if value is not None and column in frame:
            frame = frame[frame[column] == value]
    return frame


def spanning(values: pd.Series) -> Estimate:
    """Of modelled values indexed by disk and repetition: the nominal disk's median, and the range of all."""
    return Estimate(float(values[NOMINAL].median()), float(values.min()), float(values.max()))


def over_seeds(values: "pd.Series[float]") -> Estimate:
    """Of counts, one for each seed: their median and their range."""
    return Estimate(float(values.median()), float(values.min()), float(values.max()))


def over_variants(values: "pd.Series[float]") -> Estimate:
    """Of modelled values indexed by disk: the nominal disk's, and the range of all."""
    return Estimate(float(values[NOMINAL]), float(values.min()), float(values.max()))


@dataclass(frozen=True)
class Comparison:
    """Times on a copy-on-write `subject` and an in-place `baseline`, which the column `role` tells apart."""

    run: Run
    rows: pd.DataFrame
    subject: str
    baseline: str
    measured: str  # the kind of evidence that was measured
    medium: str  # hard-disk, ssd or unknown
    setting: str  # in words, what the times are times on
    modelled: bool
    confidence: float

    @property
    def evidence(self) -> str:
        return "modelled" if self.modelled else self.measured

    @property
    def files(self) -> int:
        """The size of the tree that was aged."""
        return int(self.select().files.max())

    def select(self, **where: Any) -> pd.DataFrame:
        return select(self.rows, **where)

    def has_both(self, **where: Any) -> bool:
        """Whether both file systems have such rows."""
        return bool(self.select(**where).role.nunique() == 2)

    def last_cycle(self, experiment: str = "ageing") -> int:
        """The last cycle that both file systems reached, or -1."""
        last = self.select(experiment=experiment).groupby("role").cycle.max()
        return int(last.min()) if len(last) == 2 else -1

    def summarise(self, values: pd.Series) -> Estimate:
        """The median of values indexed by disk and repetition. A modelled interval spans them all."""
        values = values.dropna()
        if values.empty:
            return Estimate(math.nan)
        if self.modelled:
            return spanning(values)
        return stats.median(values, self.confidence)

    def column(self, name: str, **where: Any) -> pd.Series:
        """One value for each disk and repetition."""
        return self.select(**where).set_index(["disk", "repetition"])[name]

    def ratio(self, top: Where, bottom: Where, column: str = "seconds") -> Estimate:
        """The ratio of medians. Modelled, its interval spans every seed on every variant of the disk."""
        above, below = self.column(column, **top), self.column(column, **bottom)
        if not self.modelled or above.empty or below.empty:
            return stats.ratio(above, below, self.confidence)
        value = float(above[NOMINAL].median() / below[NOMINAL].median())
        pairs = above / below
        return Estimate(value, min(value, float(pairs.min())), max(value, float(pairs.max())))

    def slowdown(self, column: str = "seconds", **where: Any) -> Estimate:
        """The subject over the baseline."""
        return self.ratio(where | {"role": "subject"}, where | {"role": "baseline"}, column)

    def curve(self, along: str, **where: Any) -> pd.DataFrame:
        """The slowdown at each value of a column, with `low` and `high`."""
        steps = sorted(self.select(**where)[along].unique())
        points = [{along: step, **vars(self.slowdown(**where | {along: step}))} for step in steps]
        return pd.DataFrame(points, columns=[along, "value", "low", "high"]).dropna(subset="value")
