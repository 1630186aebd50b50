"""How the runs were made: machines, commands, costs and gaps."""

from collections.abc import Iterable, Sequence

import pandas as pd

from fslab.analysis.latex import listed
from fslab.analysis.run_report.whole import SYSTEMS, command, machine
from fslab.runs.reading import Run
from fslab.runs.writing import CURRENT


def sources(runs: Sequence[Run]) -> str:
    """The runs in a few words, such as `your run and 2 runs measured on Linux`."""
    kept = [run for run in runs if run.name != CURRENT]
    systems = listed(sorted({SYSTEMS[run.system] for run in kept}))
    parts = ["your run"] if len(kept) < len(runs) else []
    if kept:
        parts.append(f"{len(kept)} {'runs' if len(kept) > 1 else 'run'} measured on {systems}")
    return listed(parts) or "the published figures alone"


def costs(runs: Sequence[Run]) -> pd.DataFrame:
    """One line for each run."""
    rows = [
        (run.name, run.info["date"], run.info["commit"], minutes(run), command(run), machine(run))
        for run in runs
    ]
    return pd.DataFrame(rows, columns=["run", "date", "commit", "minutes", "command", "machine"])


def minutes(run: Run) -> float:
    return float(sum(unit["seconds"] for unit in run.info["units"]) / 60)


def gaps(runs: Sequence[Run], studies: Iterable[str]) -> pd.DataFrame:
    """What these runs skipped or failed, with the runs and volumes that share a reason on one line."""
    rows = [gap | {"run": run.label} for study in studies for run in runs for gap in run.not_measured(study)]
    frame = pd.DataFrame(rows, columns=["run", "study", "status", "reason", "volume"])
    grouped = frame.groupby(["study", "status", "reason"], sort=False)[["run", "volume"]]
    return grouped.agg(lambda names: list(dict.fromkeys(names))).reset_index()
