"""Is it copy-on-write, or one allocator? The same tree on five file systems, as their kernel reads it."""

import pandas as pd

from fslab.analysis.choice import per_run
from fslab.analysis.enumeration import data
from fslab.runs.reading import Run

TABLE = "enumeration_controls"


def counts(run: Run) -> pd.DataFrame:
    """The run's rows, with `jumping`: the jumps for 1,000 files."""
    rows = data.table(run, "controls")
    return rows.assign(jumping=1000 * rows.jumps / rows.files)


@per_run
def times(run: Run, model: data.Model) -> pd.DataFrame:
    """The new and the aged tree on each variant of the disk."""
    return model.replay(counts(run)).set_index(["disk", "repetition"])
