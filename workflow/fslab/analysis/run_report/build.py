"""Making a run's report from each study's questions, tables and findings, and storing it between jobs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from fslab.analysis import latex
from fslab.analysis.catalogue import ANALYSES, findings_of
from fslab.analysis.choice import is_reference, reference_runs
from fslab.analysis.claims import Finding, published
from fslab.analysis.run_report.model import (
    Answer,
    Measure,
    Question,
    Reply,
    Section,
    StudyReport,
    Table,
    Verdict,
)
from fslab.analysis.scope import disturbed
from fslab.analysis.scorecard import SOURCES
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run, load_run
from fslab.runtime.paths import kept_runs


def _words(finding: Finding) -> str:
    if finding.withheld:
        return "measured, with no verdict"
    if finding.too_small and finding.holds is not None:
        return f"{finding.verdict} with a run far smaller than the post's"
    if finding.verdict in ("consistent", "inconsistent"):
        return f"{finding.verdict} with {SOURCES[finding.evidence]}"
    return finding.verdict


def _figure(finding: Finding, with_verdict: bool) -> str:
    value = latex.interval(finding.estimate, finding.unit)
    here = f"Here ({finding.verdict})" if with_verdict else "Here"
    if value != "–":
        here += f" {value}"
    return f"{here}: {finding.note.rstrip('.')}."


def _holds(findings: Sequence[Finding]) -> bool | None:
    decided = [each.holds for each in findings if not each.withheld and each.holds is not None]
    return bool(decided[0]) if decided else None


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
            yield Verdict(f"{name}: {'; '.join(words)}.", " ".join(figures), _holds(tested))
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


def _replies(question: Question, study: str, run: Run, parameters: Any) -> list[Reply]:
    replies = list(question.replies(run, parameters))
    if replies and disturbed(study, run, question.timed_in):
        note = ", but other work disturbed it"
        return [Reply(None, each.figure, each.meaning + note, each.disk) for each in replies]
    return [replace(each, holds=None if each.holds is None else bool(each.holds)) for each in replies]


def answers(study: str, run: Run, parameters: Any) -> Iterator[Answer]:
    """The run's reply to each question that it bears on, beside that of the first reference run with one."""
    names = [] if is_reference(run.name) else reference_runs().get(study, [])
    folders = kept_runs()
    load = cache(lambda name: load_run(folders[name], name))
    for question in ANALYSES[study].questions:
        if replies := _replies(question, study, run, parameters):
            in_order = sorted(names, key=question.led_by.__ne__)
            references = (load(name) for name in in_order if name in folders)
            ours = (reply for each in references for reply in _replies(question, study, each, parameters))
            paper = next(ours, Reply(None, "", ""))
            beside: dict[str, Any] = {"paper": paper.figure, "paper_holds": paper.holds}
            beside |= {"post": question.post, "post_holds": question.post_holds}
            yield from (Answer(**vars(reply) | beside, question=question.text) for reply in replies)


def study_report(study: str, run: Run, parameters: Any = None) -> StudyReport:
    """One study's part of a run's report, by default with the parameters that are saved in its notebook."""
    parameters = parameters or ANALYSES[study].parameters.saved()
    answered = list(answers(study, run, parameters))
    sections = [
        replace(
            section,
            tables=[table for table in section.tables if table.measures],
            advice=[each.advice for each in answered if each.disk == section.disk and each.advice],
            commands=[each.command for each in answered if each.disk == section.disk and each.command],
        )
        for section in ANALYSES[study].sections(run, parameters)
    ]
    found = findings_of(run, study, parameters)
    return StudyReport(study, answered, sections, list(verdicts(study, found)), list(skipped(study, run)))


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
    answered = [Answer(**each) for each in record["answers"]]
    judged = [Verdict(**each) for each in record["verdicts"]]
    return StudyReport(record["study"], answered, sections, judged, record["skipped"])
