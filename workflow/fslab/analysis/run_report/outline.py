"""The short report, as paragraphs. The terminal and the PDF print these same ones."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple

from fslab.analysis.claims import published
from fslab.analysis.run_report.model import StudyReport
from fslab.analysis.run_report.whole import RunReport
from fslab.analysis.scorecard import PAPER_ORDER

KEY = "Brackets hold a figure's range. “Paper” is fslab's, and “Post” the blog's."


class Paragraph(NamedTuple):
    kind: Literal["caution", "key", "study", "question", "answer", "advice", "command", "closing"]
    text: str


def _study(report: StudyReport) -> Iterator[Paragraph]:
    several = len({answer.disk for answer in report.answers} - {""}) > 1
    yield Paragraph("study", published(report.study)["title"])
    for question, answers in groupby(report.answers, lambda answer: answer.question):
        yield Paragraph("question", question)
        yield from (
            Paragraph("answer", str(answer if several else replace(answer, disk=""))) for answer in answers
        )
    if not report.answers:
        reason = report.skipped[0] if report.skipped else "It measured nothing that the questions need."
        yield Paragraph("question", f"This run decides nothing here. {reason}")
    disks = {(answer.advice, answer.command): answer.disk for answer in report.answers if answer.advice}
    for (advice, command), disk in disks.items():
        given = sum(answer.advice == advice for answer in report.answers)
        yield Paragraph("advice", f"On {disk}: {advice}" if several and disk and given == 1 else advice)
        if command:
            yield Paragraph("command", command)


def _claims(report: RunReport) -> str:
    verdicts = [verdict.holds for study in report.studies for verdict in study.verdicts]
    claims = sum(len(published(study.study)["claims"]) for study in report.studies)
    agreeing, differing = verdicts.count(True), verdicts.count(False)
    return (
        f"Of {claims} claims in the posts, this run agrees with {agreeing}, differs on {differing}, and has "
        f"no verdict on {claims - agreeing - differing}. `fslab report --all` has each, and every table."
    )


def outline(report: RunReport) -> Iterator[Paragraph]:
    yield from (Paragraph("caution", caution) for caution in report.cautions)
    yield Paragraph("key", KEY)
    for study in sorted(report.studies, key=lambda study: PAPER_ORDER.index(study.study)):
        yield from _study(study)
    yield Paragraph("closing", _claims(report))
