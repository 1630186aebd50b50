"""A law for the decay of APFS's layout score, its errors on trees outside the fit, and its advice."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import brentq, minimize_scalar

from fslab.analysis.choice import NoData, per_run
from fslab.analysis.enumeration import data
from fslab.analysis.enumeration.comparison import Comparison, over_variants, select
from fslab.analysis.stats import Estimate
from fslab.diskmodel.drive import Floats
from fslab.runs.reading import Run

TABLE = "enumeration_decay"
FITTED, OTHER_CHURNS, CLUSTERED, FULL, LARGER = (
    "fitted",
    "other churns",
    "clustered",
    "nearly full",
    "larger trees",
)
MOST_RATE = 1000


def remaining(changed: ArrayLike, rate: float, hot_share: ArrayLike = 1) -> Floats:
    """The share of the new tree's layout score that is left, when changes amount to a share of the files."""
    hot = np.asarray(hot_share, dtype=float)
    return np.asarray(1 - hot + hot * np.exp(-rate * np.asarray(changed, dtype=float) / hot))


def _histories(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with the share of the files `changed` so far, and the `new_score` of their own tree."""
    rows = rows.sort_values("cycle", kind="stable")
    new = rows.groupby(["experiment", "churn", "repetition"]).layout_score.transform("first")
    return rows.assign(changed=rows.cycle * rows.churn, new_score=new)


def fit(rows: pd.DataFrame) -> float:
    """The rate with the least squared error in the score."""

    def error(rate: float) -> float:
        return float(((rows.new_score * remaining(rows.changed, rate) - rows.layout_score) ** 2).sum())

    # Over the logarithm, since the error is all but flat at high rates.
    found = minimize_scalar(lambda log: error(math.exp(log)), bounds=(-5, math.log(MOST_RATE)))
    return math.exp(found.x)


@dataclass(frozen=True)
class Law:
    """The rate, with its range over the seeds, and every observation beside its `predicted` score."""

    run: Run
    rate: Estimate
    rows: pd.DataFrame
    runs: list[Run]  # all that have a row

    @property
    def half_life(self) -> Estimate:
        """The share of the files whose change halves the score."""
        rate = self.rate
        return Estimate(*(math.log(2) / each for each in (rate.value, rate.high, rate.low)))

    def group(self, name: str) -> pd.DataFrame:
        rows = self.rows[self.rows.group == name]
        if rows.empty:
            raise NoData(name)
        return rows

    def worst(self, *groups: str) -> float:
        """The greatest error in the score."""
        return max(float(self.group(name).error.abs().max()) for name in groups)

    def with_larger(self, runs: Iterable[Run]) -> "Law":
        """The same law, also set beside the plain APFS trees of these runs that have more files."""
        frames, sources = [self.rows], [self.run]
        for run in runs:
            rows = select(data.traced(run), filesystem="apfs")
            if len(rows) and rows.files.max() > self.rows.files.max():
                frames.append(_histories(rows).assign(hot_share=1, group=LARGER))
                sources.append(run)
        return Law(self.run, self.rate, _predicted(pd.concat(frames), self.rate.value), sources)

    def errors(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Trees": name,
                "Files": ", ".join(f"{files:,}" for files in sorted(own.files.unique())),
                "Observations": len(own),
                "RMS error": math.sqrt((own.error**2).mean()),
                "Greatest error": own.error.abs().max(),
            }
            for name, own in self.rows[self.rows.cycle > 0].groupby("group", sort=False)
        )


def _predicted(rows: pd.DataFrame, rate: float) -> pd.DataFrame:
    rows = rows.reset_index(drop=True)
    predicted = rows.new_score * remaining(rows.changed, rate, rows.hot_share)
    return rows.assign(predicted=predicted, error=predicted - rows.layout_score)


@per_run
def of_run(run: Run) -> Law:
    """Fit the uniform trees, without the least and the greatest churn if there are three or more."""
    rows = _histories(run.table(TABLE))
    churns = sorted(rows[rows.experiment == "uniform"].churn.unique())
    fitted = (rows.experiment == "uniform") & rows.churn.isin(churns[1:-1] or churns)
    names = {"uniform": OTHER_CHURNS, "clustered": CLUSTERED, "full": FULL}
    rows = rows.assign(group=rows.experiment.map(names).mask(fitted, FITTED))
    rate, by_seed = fit(rows[fitted]), [fit(own) for _, own in rows[fitted].groupby("repetition")]
    over_seeds = Estimate(rate, min(rate, *by_seed), max(rate, *by_seed))
    return Law(run, over_seeds, _predicted(rows, rate), [run])


def _walk_seconds(ageing: pd.DataFrame, changed: ArrayLike, rate: float) -> Floats:
    """A walk's time at the score that the law gives, interpolated between the cycles that kept a trace."""
    scores = ageing.layout_score.iloc[0] * remaining(changed, rate)
    ordered = ageing.sort_values("layout_score")
    return np.asarray(np.interp(scores, ordered.layout_score, ordered.seconds))


def _by_disk(source: Comparison) -> Iterable[tuple[str, pd.DataFrame]]:
    rows = source.select(role="subject", repetition=0).sort_values("cycle")
    return ((str(name), own) for name, own in rows.groupby("disk"))


def doubling_change(source: Comparison, rate: float) -> Estimate:
    """The share of the files whose change doubles the time of the new tree's walk."""

    def solve(ageing: pd.DataFrame) -> float:
        def excess(changed: float) -> float:
            return float(_walk_seconds(ageing, changed, rate) - 2 * ageing.seconds.iloc[0])

        if excess(1) <= 0:
            raise NoData("a walk that doubles")
        return float(brentq(excess, 0, 1))

    return over_variants(pd.Series({name: solve(own) for name, own in _by_disk(source)}))


def break_even_change(source: Comparison, rate: float, model: data.Model) -> Estimate:
    """The most that may change between walks, if copying the aged tree is to save more time than it takes.

    The copy is taken to be as good as the new tree, and to cost only one walk and the streaming of its bytes,
    in and out. So this is an upper bound.
    """
    least, walks = 1e-4, np.arange(1, 10_001)

    def solve(ageing: pd.DataFrame, bytes_per_second: float) -> float:
        cost = ageing.seconds.iloc[-1] + 2 * ageing.tree_bytes.iloc[-1] / bytes_per_second
        aged = _walk_seconds(ageing, math.inf, rate)

        def net(changed: float) -> float:
            return float((aged - _walk_seconds(ageing, changed * walks, rate)).sum() - cost)

        if net(least) <= 0 or net(1) >= 0:
            raise NoData("a copy that pays")
        return float(brentq(net, least, 1))

    disks = model.disks()
    return over_variants(pd.Series({name: solve(own, disks[name].rate) for name, own in _by_disk(source)}))
