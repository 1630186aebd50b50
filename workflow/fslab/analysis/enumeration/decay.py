"""A law for the decay of APFS's layout score, and its errors on trees outside the fit."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar

from fslab.analysis.choice import NoData
from fslab.analysis.enumeration import data
from fslab.analysis.enumeration.comparison import select
from fslab.analysis.stats import Estimate
from fslab.diskmodel.drive import Floats
from fslab.runs.reading import Run

TABLE = "enumeration_decay"

# The groups of trees. The law is fitted to the first, and predicts the others.
FITTED = "fitted"
OTHER_CHURNS = "other churns"
CLUSTERED = "clustered"
FULL = "nearly full"
LARGER = "larger trees"
PREDICTED = (OTHER_CHURNS, CLUSTERED, FULL, LARGER)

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


def observations(run: Run) -> pd.DataFrame:
    """The score of each tree of the `decay` unit after each cycle, with the tree's `group`.

    The uniform trees are `FITTED`, without the least and the greatest churn if there are three or more.
    """
    rows = _histories(run.table(TABLE))
    churns = sorted(rows[rows.experiment == "uniform"].churn.unique())
    fitted = (rows.experiment == "uniform") & rows.churn.isin(churns[1:-1] or churns)
    names = {"uniform": OTHER_CHURNS, "clustered": CLUSTERED, "full": FULL}
    return rows.assign(group=rows.experiment.map(names).mask(fitted, FITTED))


def larger_trees(run: Run, files: int) -> pd.DataFrame:
    """The same for the run's traced APFS trees, if they have more files than this."""
    rows = select(data.traced(run), filesystem="apfs")
    if rows.empty or rows.files.max() <= files:
        return pd.DataFrame()
    return _histories(rows).assign(hot_share=1, group=LARGER)


def errors(rows: pd.DataFrame, rate: float) -> "pd.Series[float]":
    """The law's score minus the observed one."""
    return rows.new_score * remaining(rows.changed, rate, rows.hot_share) - rows.layout_score


def _least_squares(rows: pd.DataFrame) -> float:
    def squared_error(log_rate: float) -> float:
        return float((errors(rows, math.exp(log_rate)) ** 2).sum())

    # Over the logarithm, since the error is all but flat at high rates.
    return math.exp(minimize_scalar(squared_error, bounds=(-5, math.log(MOST_RATE))).x)


def fit(rows: pd.DataFrame) -> Estimate:
    """The rate with the least squared error in the score, and the range of each seed's own rate."""
    if not (rows.cycle > 0).any():
        raise NoData("a tree that was aged by changes in all its folders")
    rate = _least_squares(rows)
    by_seed = [_least_squares(own) for _, own in rows[rows.cycle > 0].groupby("repetition")]
    return Estimate(rate, min(rate, *by_seed), max(rate, *by_seed))


def half_life(rate: Estimate) -> Estimate:
    """The share of the files whose change halves the score."""
    return Estimate(math.log(2) / rate.value, math.log(2) / rate.high, math.log(2) / rate.low)
