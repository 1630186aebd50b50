"""Making a run's report from each study's advice and findings, and storing it between jobs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fslab.analysis import latex
from fslab.analysis.catalogue import ANALYSES, findings_of
from fslab.analysis.claims import Finding, published
from fslab.analysis.run_report.model import Measure, Section, StudyReport, Table, Verdict
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

VERDICT_WORDS = {
    "consistent": "consistent with {evidence} evidence",
    "inconsistent": "inconsistent with {evidence} evidence",
}


def _words(finding: Finding) -> str:
    if finding.withheld:
        return "measured, with no verdict"
    if finding.too_small and finding.holds is not None:
        return f"{finding.verdict} with a run far smaller than the post's"
    return VERDICT_WORDS.get(finding.verdict, finding.verdict).format(evidence=finding.evidence)


def _figure(finding: Finding, with_verdict: bool) -> str:
    value = latex.interval(finding.estimate, finding.unit)
    here = f"Here ({finding.verdict})" if with_verdict else "Here"
    if value != "–":
        here += f" {value}"
    return f"{here}: {finding.note.rstrip('.')}."


def verdicts(study: str, findings: Sequence[Finding]) -> Iterator[Verdict]:
    """Each claim in words, with its findings. Claims with no figure are grouped by their reason."""
    untested = defaultdict(list)
    for claim in published(study)["claims"]:
        own = [finding for finding in findings if finding.id == claim["id"]]
        name = f"“{claim['short']}” ({claim['id']})"
        if tested := [finding for finding in own if finding.evidence]:
            words = dict.fromkeys(_words(finding) for finding in tested)
            figures = [
                f"The post: {claim['published']}.",
                *(_figure(each, len(words) > 1) for each in tested),
            ]
            yield Verdict(f"{name}: {'; '.join(words)}.", " ".join(figures))
        else:
            untested[own[0].note if own else "The run did not measure this."].append(name)
    for reason, names in untested.items():
        yield Verdict(f"Not tested: {latex.listed(names)}.", reason)


def skipped(study: str, run: Run) -> Iterator[str]:
    """One sentence for each reason why volumes gave no result."""
    volumes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for gap in run.not_measured(study):
        volumes[gap["status"], gap["reason"]][gap["volume"]] = None
    for (status, reason), names in volumes.items():
        shown = list(names) if len(names) <= 4 else [*list(names)[:3], f"{len(names) - 3} more"]
        yield f"{status.capitalize()}: {latex.listed(shown)}. {reason}"


def study_report(study: str, run: Run, parameters: Any = None) -> StudyReport:
    """One study's part of a run's report, by default with the parameters that are saved in its notebook."""
    parameters = parameters or ANALYSES[study].parameters.saved()
    sections = [
        replace(section, tables=[table for table in section.tables if table.measures])
        for section in ANALYSES[study].advise(run, parameters)
    ]
    found = findings_of(run, study, parameters)
    return StudyReport(study, sections, list(verdicts(study, found)), list(skipped(study, run)))


def from_record(record: dict[str, Any]) -> StudyReport:
    """The reverse of `dataclasses.asdict`."""

    def table(fields: dict[str, Any]) -> Table:
        cells = [Measure(**each) for each in fields["measures"]]
        estimates = [Estimate(**each["estimate"]) for each in fields["measures"]]
        measures = [replace(cell, estimate=value) for cell, value in zip(cells, estimates, strict=True)]
        return replace(Table(**fields), measures=measures)

    sections = [
        replace(Section(**each), tables=list(map(table, each["tables"]))) for each in record["sections"]
    ]
    return StudyReport(
        record["study"], sections, [Verdict(**each) for each in record["verdicts"]], record["skipped"]
    )
