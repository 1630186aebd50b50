"""The paper's account of its own making: machines, commands, costs and gaps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.claims import published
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


def keys_by_run(floats: dict[str, list[str]]) -> dict[str, list[str]]:
    """For each run, the keys of the figures and tables that were drawn from it."""
    keys = defaultdict(list)
    for key, names in floats.items():
        for name in dict.fromkeys(names):
            keys[name].append(key)
    return keys


def artifact_text(runs: Sequence[Run], floats: dict[str, list[str]]) -> str:
    """A paragraph for each machine, and under it each run's command, cost, figures and tables."""
    by_machine = defaultdict(list)
    for run in runs:
        by_machine[machine(run)].append(run)
    lines = []
    for description, members in by_machine.items():
        lines.append(f"\\paragraph{{Machine.}}{latex.escape(description)}.\\begin{{itemize}}\\raggedright")
        for run in members:
            origin = ", ".join(filter(None, [run.info["date"], run.info["commit"]]))
            cost = latex.escape(f"({origin}), {latex.number(minutes(run), 2)} min")
            drawn = "".join(
                f"\\ifcsdef{{shown@{key}}}{{, \\floatref{{{key}}}}}{{}}" for key in floats.get(run.name, ())
            )
            name, typed = latex.escape(run.label), latex.escape(command(run))
            lines.append(f"\\item\\emph{{{name}}} {cost}{drawn}:\\\\{{\\scriptsize\\texttt{{{typed}}}}}")
        lines.append("\\end{itemize}")
    return "\n".join(lines)


def gaps(runs: Sequence[Run], studies: Iterable[str]) -> pd.DataFrame:
    """What these runs skipped or failed, with the runs and volumes that share a reason on one line."""
    rows = [gap | {"run": run.label} for study in studies for run in runs for gap in run.not_measured(study)]
    frame = pd.DataFrame(rows, columns=["run", "study", "status", "reason", "volume"])
    grouped = frame.groupby(["study", "status", "reason"], sort=False)[["run", "volume"]]
    return grouped.agg(lambda names: list(dict.fromkeys(names))).reset_index()


def gaps_text(found: pd.DataFrame) -> str:
    if found.empty:
        return "Nothing."
    items = [
        "\\item{}" + latex.escape(f"{published(gap.study)['title']}, in {listed(gap.run)}: {gap.reason}")
        for gap in found.itertuples()
    ]
    return "\\leavevmode\\begin{itemize}\\raggedright\\footnotesize" + "\n".join(items) + "\\end{itemize}"
