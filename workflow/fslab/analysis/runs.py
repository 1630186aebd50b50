"""Finding runs by name: the current one, and those that are kept."""

import os
from collections.abc import Sequence
from pathlib import Path

from fslab.errors import UserError
from fslab.runs.reading import Run, load_run
from fslab.runs.writing import CURRENT
from fslab.runtime.paths import kept_runs


def load_runs(current: str | os.PathLike[str] | None = None, names: Sequence[str] | None = None) -> list[Run]:
    """The runs called `names`, in that order; by default the current one, if any, and then all kept ones."""
    kept = kept_runs()
    folders = {CURRENT: Path(current)} if current and (Path(current) / "run.json").exists() else {}
    folders |= kept
    for name in names or ():
        if name not in folders and name != CURRENT:
            raise UserError(f"There is no run called {name}.\nChoose from {', '.join([CURRENT, *kept])}.")
    return [
        load_run(folders[name], name) for name in (folders if names is None else names) if name in folders
    ]
