"""All studies together, as the summary notebook drives it: the scorecard and "Your run"."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from fslab.analysis import display, latex, scorecard, style
from fslab.analysis.article import Quantity, Value, value_lines
from fslab.analysis.choice import is_reference, reference_runs, require_runs
from fslab.analysis.claims import EVIDENCE, published
from fslab.analysis.exports import Export, read_exports, reports_on
from fslab.analysis.parameters import require_list
from fslab.analysis.run_report import pages, terminal
from fslab.analysis.run_report.whole import SYSTEMS, RunReport, run_report
from fslab.analysis.runs import load_runs
from fslab.config import STUDIES
from fslab.runs.reading import Run
from fslab.runs.writing import CURRENT
from fslab.runtime.paths import ROOT

COMMITTED = ROOT / "paper" / "claims.csv"

Location = str | os.PathLike[str]


class Summary:
    """`claim_files` are the studies' own, or else the last build's beside `current_run`, or the committed."""

    def __init__(
        self,
        runs: Sequence[str] | None,
        evidence: Sequence[str],
        current_run: Location | None = None,
        claim_files: Iterable[Location] | None = None,
    ) -> None:
        require_runs(runs)
        require_list("evidence", evidence, EVIDENCE)
        style.use()
        built = [Path(current_run).with_name("claims.csv")] if current_run else []
        files = [Path(file) for file in claim_files or [next(filter(Path.exists, built), COMMITTED)]]
        self.names, self.evidence = runs, evidence
        self.runs = load_runs(current_run, runs)
        self.claims = scorecard.read_claims(files)
        self.studies = list(scorecard.selected(self.claims).study.unique())
        self._exports = read_exports(file.parent for file in files)
        self._values: dict[str, Value] = {}

    def _text_runs(self, study: str) -> list[str]:
        if self.names is not None:
            return list(self.names)
        return self._exports[study].text_runs if study in self._exports else reference_runs().get(study, [])

    def _findings(self, study: str, joining: Sequence[str]) -> pd.DataFrame:
        """A study's findings from the text's runs in their order, the `joining` runs, and the post."""
        loaded = {run.name: run for run in self.runs}
        if study not in self.studies:
            # The committed findings speak of the project's own runs, and of no others with their names.
            loaded = {
                name: run for name, run in loaded.items() if ROOT in run.folder.parents and name != CURRENT
            }
        source = self.claims if study in self.studies else scorecard.read_claims([COMMITTED])
        order = [name for name in dict.fromkeys([*self._text_runs(study), *joining]) if name in loaded]
        return scorecard.restricted(source, study, [*order, ""], self.evidence)

    @cached_property
    def scorecard(self) -> pd.DataFrame:
        """The leading findings on every claim. The reader's run joins them, and its native evidence leads."""
        return scorecard.native_first(pd.concat(self._findings(study, [CURRENT]) for study in STUDIES))

    def verdicts_behind_the_text(self) -> pd.Series:
        """Each claim's leading verdict. A post's own figures are no test of it, and do not count."""
        found = pd.concat((self._findings(study, []) for study in STUDIES), ignore_index=True)
        measured = scorecard.admitting(found, ("native", "analogue", "modelled"))
        return scorecard.leading(measured).drop_duplicates("id").verdict

    def value(self, key: str, label: str, quantity: Quantity) -> None:
        """Show a result beside its label, and keep it for `\\val`."""
        self._values[key] = value = Value(quantity)
        if not value.missing:
            display.labelled(label, str(value), f"summary.{key}")

    @property
    def text_runs(self) -> list[Run]:
        return [run for run in self.runs if any(run.name in self._text_runs(study) for study in self.studies)]

    @cached_property
    def reports(self) -> list[RunReport]:
        """A report on each run of the reader's. The current run and a kept copy of it count as one."""
        own = [run for run in self.runs if not is_reference(run.name)]
        current = next((run for run in own if run.name == CURRENT), None)
        copies = [run.name for run in own if current and run is not current and run.info == current.info]
        reports = [
            run_report(run, reports_on(run.name, self._exports)) for run in own if run.name not in copies
        ]
        if copies:
            reports[0] = replace(reports[0], title=f"{reports[0].title}, kept as {latex.listed(copies)}")
        return reports

    def say_what_is_left_out(self) -> None:
        if self.scorecard.verdict.eq("untested").all():
            display.answer("The chosen runs and kinds of evidence leave no finding.", "Choose others.")
        if others := [published(study)["title"].lower() for study in STUDIES if study not in self.studies]:
            display.caption(
                f"The last build left out {latex.listed(others)}: those rows are the committed paper's."
            )

    def show_reports(self) -> None:
        if not self.reports:
            display.paragraph("You have no run yet. Make one with ./run, and its advice will appear here.")
        for report in self.reports:
            print(terminal.report_text(report))

    def _announcement(self) -> str | None:
        if not self.reports:
            return None
        systems = {run.name: SYSTEMS[run.system] for run in self.runs}
        sentences = []
        for report in self.reports:
            sentences += [
                f"{report.title} was measured on {systems[report.run]} {report.how}.",
                *report.cautions,
            ]
        return " ".join(sentences)

    def _definitions(self, output: Path) -> Iterable[str]:
        yield from value_lines(self._values | {"yours": Value(self._announcement())}, "summary.")
        yield from value_lines({f"{study}.title": published(study)["title"] for study in STUDIES})
        bodies = {
            "scorecard": scorecard.scorecard_rows(self.scorecard, self.studies),
            "your-run": pages.pages(self.reports, output),
        }
        yield from (latex.define(f"summary.{key}", body) for key, body in bodies.items())
        in_order = [study for study in scorecard.PAPER_ORDER if study in self.studies]
        yield f"\\newcommand{{\\selectedstudies}}{{{','.join(in_order)}}}\n"

    def export(self, output: Location | None) -> None:
        """Write claims.csv and the paper's values under `output`. With None, write nothing."""
        if output:
            folder = Path(output, "analysis", "summary")
            folder.mkdir(parents=True, exist_ok=True)
            self.claims.to_csv(Path(output, "claims.csv"), index=False)
            (folder / "values.tex").write_text("".join(self._definitions(Path(output))))
            Export([run.name for run in self.text_runs], {}, {}, {}).write(folder)
