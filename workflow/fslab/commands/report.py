"""A run's advice in the terminal, or two runs side by side."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from fslab.analysis.run_report import terminal
from fslab.analysis.run_report.compare import compare
from fslab.analysis.run_report.whole import RunReport, run_report
from fslab.errors import UserError
from fslab.runs.reading import load_run
from fslab.runs.writing import CURRENT
from fslab.runtime.console import harmless
from fslab.runtime.paths import kept_runs

LAST_RUN = Path("results/run")


def _report(word: str) -> RunReport:
    kept = kept_runs()
    named = {CURRENT: LAST_RUN, **kept}
    folder = named.get(word, Path(word))
    if word not in kept and not (folder / "run.json").exists():
        cause = (
            "Nothing has been measured in this folder"
            if word == CURRENT
            else f"There is no run called {word}"
        )
        choices = [name for name, path in named.items() if (path / "run.json").exists()]
        raise UserError(
            f"{cause}.\nMeasure with ./run, or name a run's folder or one of: {', '.join(choices)}."
        )
    report = run_report(load_run(folder, word))
    return report if word in named else replace(report, title=f"The run in {word}")


def report(words: Sequence[str], as_json: bool, whole: bool = False) -> str:
    """What `fslab report` prints."""
    reports = [_report(word) for word in words or [CURRENT]]
    pairs = compare(*reports) if len(reports) == 2 else None
    if as_json:
        comparison = {} if pairs is None else {"comparison": list(map(asdict, pairs))}
        text = json.dumps(
            {"runs": list(map(asdict, reports)), **comparison}, default=lambda scalar: scalar.item()
        )
        # JSON has no NaN, so a missing interval becomes null.
        return json.dumps(json.loads(text, parse_constant=lambda _: None), indent=1)
    if pairs is None:
        return "\n\n".join(terminal.report_text(each, whole) for each in reports)
    cautions = [harmless(f"{each.title}: {caution}") for each in reports for caution in each.cautions]
    return "\n".join([*cautions, terminal.comparison_text(words[0], words[1], pairs)])
