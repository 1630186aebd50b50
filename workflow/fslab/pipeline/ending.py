"""The last lines of a run: what it left out, its report, the sentences that the PDF marks, and its path."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fslab.analysis.exports import Export, read_exports, reports_on
from fslab.analysis.run_report.terminal import report_text
from fslab.analysis.run_report.whole import run_report
from fslab.analysis.runs import load_runs
from fslab.config import Config
from fslab.pipeline.current import FOLDER, UNFINISHED, folder_for_paper
from fslab.pipeline.summary import report_gaps
from fslab.runs.writing import CURRENT
from fslab.runtime.paths import ROOT

MARKS = {"false": "not true of this data", "unknown": "not shown by this data"}


def marked_sentences(checks: Mapping[str, str]) -> Iterator[str]:
    """The place of each checked sentence of the article whose check does not hold."""
    for file in sorted((ROOT / "paper").rglob("*.tex")):
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            for key in dict.fromkeys(re.findall(r"\\checked\{([^}]*)\}", line)):
                if mark := MARKS.get(checks.get(key, "")):
                    yield f"{file.relative_to(ROOT)}:{number}: {mark} (the check {key})"


def _advice(exports: dict[str, Export], current: Path | None) -> Iterator[str]:
    """The report on the current run, or without one, on the reader's kept runs."""
    names = (
        [CURRENT] if current else list(dict.fromkeys(name for e in exports.values() for name in e.reports))
    )
    for run in load_runs(current, names):
        ready = reports_on(run.name, exports)
        units = [unit for unit in run.info["units"] if unit["study"] in ready]
        yield report_text(run_report(replace(run, info=run.info | {"units": units}), ready))


def _what_it_holds(current: Path | None) -> str:
    if not current:
        return f"It is built from the kept runs alone, since there is no run in {FOLDER.absolute()}."
    if UNFINISHED.exists():
        return 'Your last run did not finish, so its last part, "Your run", is about the one before.'
    return 'Its last part, "Your run", has this report.'


def sum_up(config: Config, units: Sequence[Path], results: Path) -> bool:
    """Print the ending, and say whether nothing failed."""
    exports = read_exports(results / "analysis" / study for study in config.studies)
    current = folder_for_paper(config)
    healthy = report_gaps(units)
    for text in _advice(exports, current) if exports else ():
        print(f"\n{text}")
    checks = {key: state for export in exports.values() for key, state in export.checks.items()}
    if marked := list(marked_sentences(checks)):
        print("The paper marks these sentences in red, since they were written for other data or parameters:")
        print(*(f"  {place}" for place in marked), sep="\n")
    print(f"The paper is {results / 'paper.pdf'}. {_what_it_holds(current)}")
    return healthy
