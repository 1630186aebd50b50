"""Medians and ratios with their intervals, and the rules that turn an interval into an answer.

An answer is True, False, or None when the interval allows both or there are too few samples for one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # Loads scipy.stats on first use, which saves `fslab scan` half a second.
from numpy.typing import ArrayLike

RESAMPLES = 4999

# With fewer samples a bootstrap interval is far too narrow.
FEWEST_SAMPLES = 5


@dataclass(frozen=True)
class Estimate:
    """A value and its interval, which is NaN where none can be given."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        """A count or a size, which has no sampling error."""
        return cls(float(value), float(value), float(value))

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def above(self, threshold: float) -> bool | None:
        return True if self.low > threshold else False if self.high <= threshold else None

    def below(self, threshold: float) -> bool | None:
        return True if self.high < threshold else False if self.low >= threshold else None

    def side(self, threshold: float) -> str:
        """Where the whole interval lies: above, below or neither."""
        return "above" if self.above(threshold) else "below" if self.below(threshold) else "neither"

    def within(self, least: float, most: float) -> bool | None:
        if least <= self.low and self.high <= most:
            return True
        return False if self.high < least or self.low > most else None


def all_of(*answers: bool | None) -> bool | None:
    """False if any part is, and otherwise True only if every part is."""
    if any(answer is not None and not answer for answer in answers):
        return False
    return None if not answers or None in answers else True


def median(samples: ArrayLike, confidence: float = 0.95) -> Estimate:
    """The median, with the distribution-free interval from order statistics (6 samples or more at 95%)."""
    values = np.asarray(samples, dtype=float)
    if not values.size:
        return Estimate(math.nan)
    low, high = scipy.stats.quantile_test(values, p=0.5).confidence_interval(confidence)
    return Estimate(float(np.median(values)), float(low), float(high))


def _ratio_of_medians(top: Any, bottom: Any, axis: int = -1) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.median(top, axis=axis) / np.median(bottom, axis=axis)


def ratio(top: ArrayLike, bottom: ArrayLike, confidence: float = 0.95, paired: bool = False) -> Estimate:
    """The ratio of two medians, with a seeded percentile bootstrap interval."""
    data = (np.asarray(top, dtype=float), np.asarray(bottom, dtype=float))
    fewest = min(values.size for values in data)
    value = float(_ratio_of_medians(*data)) if fewest else math.nan
    if fewest < FEWEST_SAMPLES or not math.isfinite(value):
        return Estimate(value)
    interval = scipy.stats.bootstrap(
        data,
        _ratio_of_medians,
        n_resamples=RESAMPLES,
        paired=paired,
        confidence_level=confidence,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Estimate(value, float(interval.low), float(interval.high))


def corrected(confidence: float, comparisons: int) -> float:
    """The level for each of several intervals, so that all hold together (Bonferroni)."""
    return 1 - (1 - confidence) / max(1, comparisons)


def contenders(groups: Mapping[Any, ArrayLike], confidence: float = 0.95) -> list[Any]:
    """The group with the highest median, then all that it does not beat once comparisons are allowed for."""
    order = sorted(groups, key=lambda name: float(np.median(np.asarray(groups[name]))), reverse=True)
    level = corrected(confidence, len(order) - 1)
    return order[:1] + [
        name for name in order[1:] if not ratio(groups[order[0]], groups[name], level).above(1)
    ]
