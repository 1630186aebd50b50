"""Is it copy-on-write, or one allocator? The same tree on five file systems, as their kernel reads it."""

import pandas as pd

from fslab.analysis.choice import per_run
from fslab.analysis.enumeration import data
from fslab.analysis.enumeration.comparison import spanning
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

TABLE = "enumeration_controls"


def counts(run: Run) -> pd.DataFrame:
    """The run's rows, with `jumping`: the jumps for 1,000 files."""
    rows = data.table(run, "controls")
    return rows.assign(jumping=1000 * rows.jumps / rows.files)


def over_seeds(values: "pd.Series[float]") -> Estimate:
    return Estimate(float(values.median()), float(values.min()), float(values.max()))


def added_jumps(run: Run) -> dict[str, Estimate]:
    """For each file system, the jumps for 1,000 files that all the cycles added."""
    rows = counts(run)
    wide = rows.pivot_table("jumping", ["system", "repetition"], "cycle", sort=False)
    added = (wide[rows.cycle.max()] - wide[0]).dropna()
    return {str(system): over_seeds(own) for system, own in added.groupby("system", sort=False)}


def jumping_when_new(run: Run, system: str) -> Estimate:
    """The share of the new tree's requests that are jumps. Near 1, ageing has few jumps left to add."""
    rows = counts(run)
    new = rows[(rows.system == system) & (rows.cycle == 0)]
    if new.empty:
        raise KeyError(system)
    return over_seeds(new.jumps / new.requests)


@per_run
def times(run: Run, model: data.Model) -> pd.DataFrame:
    """The new and the aged tree on each variant of the disk."""
    return model.replay(counts(run)).set_index(["disk", "repetition"])


def seconds(run: Run, model: data.Model, system: str, *, aged: bool) -> "pd.Series[float]":
    rows = times(run, model)
    own = rows[(rows.system == system) & ((rows.cycle > 0) == aged)].seconds
    if own.empty:
        raise KeyError(system)
    return own


def slowdown(run: Run, model: data.Model, system: str) -> Estimate:
    """The aged tree's time over the new tree's, with the same seed on the same variant of the disk."""
    return spanning(seconds(run, model, system, aged=True) / seconds(run, model, system, aged=False))


def table(run: Run, model: data.Model) -> pd.DataFrame:
    rows = counts(run)
    new, aged = (rows[rows.cycle == cycle].groupby("system") for cycle in (0, rows.cycle.max()))
    return pd.DataFrame(
        {
            "File system": system,
            "Jumps, new": over_seeds(new.get_group(system).jumping),
            "Jumps added": added,
            "MB, aged": aged.get_group(system).bytes.median() / 1e6,
            "Seconds, new": spanning(seconds(run, model, system, aged=False)),
            "Seconds, aged": spanning(seconds(run, model, system, aged=True)),
            "Aged over new": slowdown(run, model, system),
        }
        for system, added in added_jumps(run).items()
    )
