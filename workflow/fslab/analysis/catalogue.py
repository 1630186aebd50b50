"""Each study's claim rules, questions and tables, for the code that serves all four."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from fslab.analysis.choice import per_run
from fslab.analysis.claims import Finding
from fslab.analysis.compression import questions as compression_questions
from fslab.analysis.compression import rules as compression_rules
from fslab.analysis.compression import tables as compression_tables
from fslab.analysis.compression.parameters import Parameters as CompressionParameters
from fslab.analysis.enumeration import questions as enumeration_questions
from fslab.analysis.enumeration import rules as enumeration_rules
from fslab.analysis.enumeration import tables as enumeration_tables
from fslab.analysis.enumeration.parameters import Parameters as EnumerationParameters
from fslab.analysis.images import questions as images_questions
from fslab.analysis.images import rules as images_rules
from fslab.analysis.images import tables as images_tables
from fslab.analysis.images.parameters import Parameters as ImagesParameters
from fslab.analysis.mail import questions as mail_questions
from fslab.analysis.mail import rules as mail_rules
from fslab.analysis.mail import tables as mail_tables
from fslab.analysis.mail.parameters import Parameters as MailParameters
from fslab.analysis.parameters import NotebookParameters
from fslab.analysis.run_report.model import Question, Section
from fslab.analysis.scope import in_scope
from fslab.runs.reading import Run


class Analysis(NamedTuple):
    parameters: type[NotebookParameters]
    derived: Callable[[Any], Iterable[Finding]]  # what follows from the post's own figures
    evaluate: Callable[[Run, Any], Iterable[Finding]]  # what a run says about each claim
    questions: Sequence[Question]  # what a run's report asks
    sections: Callable[[Run, Any], Iterable[Section]]  # all that a run measured, by disk


ANALYSES = {
    "compression": Analysis(
        CompressionParameters,
        compression_rules.derived,
        compression_rules.evaluate,
        compression_questions.QUESTIONS,
        compression_tables.sections,
    ),
    "images": Analysis(
        ImagesParameters,
        images_rules.derived,
        images_rules.evaluate,
        images_questions.QUESTIONS,
        images_tables.sections,
    ),
    "mail": Analysis(
        MailParameters,
        mail_rules.derived,
        mail_rules.evaluate,
        mail_questions.QUESTIONS,
        mail_tables.sections,
    ),
    "enumeration": Analysis(
        EnumerationParameters,
        enumeration_rules.derived,
        enumeration_rules.evaluate,
        enumeration_questions.QUESTIONS,
        enumeration_tables.sections,
    ),
}


@per_run
def findings_of(run: Run, study: str, parameters: NotebookParameters) -> list[Finding]:
    """What one run says about each of a study's claims, as far as it bears on them."""
    return [in_scope(study, run, finding) for finding in ANALYSES[study].evaluate(run, parameters)]
