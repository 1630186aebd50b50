"""The walks of each workload, as counts and as modelled times, and the forecasts beside them."""

import numpy as np
import pandas as pd

from fslab.analysis.choice import per_run
from fslab.analysis.enumeration import data
from fslab.runs.reading import Run

TABLE = "enumeration_workloads"

# What a reader would call each, from the order that suits HFS+ best to the one that suits it least.
LABELS = {
    "post": "The post's: made in name order",
    "small-folders": "The post's, with 3 files a folder",
    "large-folders": "The post's, with 100 files a folder",
    "long-names": "The post's, with long names",
    "ansible-by-name": "Ansible, copied in name order",
    "homeassistant-by-name": "Home Assistant, copied in name order",
    "repository-by-name": "Your repository, copied in name order",
    "folders-by-name": "Your folders, copied in name order",
    "backup": "The post's, copied in APFS's order",
    "ansible-by-listing": "Ansible, copied in APFS's order",
    "homeassistant-by-listing": "Home Assistant, copied in APFS's order",
    "repository-by-listing": "Your repository, copied in APFS's order",
    "folders-by-listing": "Your folders, copied in APFS's order",
    "post-growing": "The post's, growing to three times its size",
    "mail": "Mail: files arrive in many folders",
}


@per_run
def walks(run: Run) -> pd.DataFrame:
    """Each walk with its `system`, its `cache` (ample or small), and its `stage` (new, aged or between)."""
    rows = run.table(TABLE)
    last = rows.groupby("workload").cycle.transform("max")
    return rows.assign(
        system=rows.filesystem.replace(data.NAMES),
        cache=np.where(rows.cache_bytes.isna(), "ample", "small"),
        stage=np.select([rows.cycle == 0, rows.cycle == last], ["new", "aged"], "between"),
        jumping=1000 * rows.jumps / rows.files,
    )


@per_run
def times(run: Run, model: data.Model) -> pd.DataFrame:
    """The new and aged walks, with a row and its `seconds` for each variant of the modelled `disk`."""
    return model.replay(walks(run))


def aged_ratios(run: Run, name: str, model: data.Model) -> "pd.Series[float]":
    """One workload's time on APFS over that on HFS+, by variant of the `disk` and `repetition`."""
    rows = walks(run).query("workload == @name and stage == 'aged' and cache == 'ample'")
    if rows.system.nunique() < 2:
        return pd.Series(dtype=float)
    seconds = model.replay(rows).pivot(index=["disk", "repetition"], columns="system", values="seconds")
    return (seconds["APFS"] / seconds["HFS+"]).dropna()


def in_order(names: "pd.Series[str]") -> list[str]:
    return [name for name in LABELS if name in set(names)]


def beside_forecasts(run: Run) -> pd.DataFrame:
    """APFS's walks with an ample cache, each with its `forecast` score and its tree's `new_score`."""
    tree = ["workload", "repetition"]
    forecasts = run.table("enumeration_forecasts").rename(columns={"layout_score": "forecast"})
    rows = walks(run).query("system == 'APFS' and cache == 'ample'")
    rows = rows.merge(forecasts[[*tree, "cycle", "forecast"]], on=[*tree, "cycle"])
    return rows.assign(new_score=rows.sort_values("cycle").groupby(tree).layout_score.transform("first"))
