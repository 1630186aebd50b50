"""Each study's claim rules and advice, for the code that serves all four."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fslab.analysis.choice import per_run
from fslab.analysis.claims import Finding
from fslab.analysis.compression import advice as compression_advice
from fslab.analysis.compression import rules as compression_rules
from fslab.analysis.compression.parameters import Parameters as CompressionParameters
from fslab.analysis.enumeration import advice as enumeration_advice
from fslab.analysis.enumeration import rules as enumeration_rules
from fslab.analysis.enumeration.parameters import Parameters as EnumerationParameters
from fslab.analysis.images import advice as images_advice
from fslab.analysis.images import rules as images_rules
from fslab.analysis.images.parameters import Parameters as ImagesParameters
from fslab.analysis.mail import advice as mail_advice
from fslab.analysis.mail import rules as mail_rules
from fslab.analysis.mail.parameters import Parameters as MailParameters
from fslab.analysis.parameters import NotebookParameters
from fslab.analysis.run_report.model import Section
from fslab.analysis.scope import in_scope
from fslab.runs.reading import Run


class Analysis(NamedTuple):
    parameters: type[NotebookParameters]
    derived: Callable[[Any], Iterable[Finding]]  # what follows from the post's own figures
    evaluate: Callable[[Run, Any], Iterable[Finding]]  # what a run says about each claim
    advise: Callable[[Run, Any], Iterable[Section]]  # what a run means for each disk


ANALYSES = {
    "compression": Analysis(
        CompressionParameters,
        compression_rules.derived,
        compression_rules.evaluate,
        compression_advice.sections,
    ),
    "images": Analysis(ImagesParameters, images_rules.derived, images_rules.evaluate, images_advice.sections),
    "mail": Analysis(MailParameters, mail_rules.derived, mail_rules.evaluate, mail_advice.sections),
    "enumeration": Analysis(
        EnumerationParameters,
        enumeration_rules.derived,
        enumeration_rules.evaluate,
        enumeration_advice.sections,
    ),
}


@per_run
def findings_of(run: Run, study: str, parameters: NotebookParameters) -> list[Finding]:
    """What one run says about each of a study's claims, as far as it bears on them."""
    return [in_scope(study, run, finding) for finding in ANALYSES[study].evaluate(run, parameters)]
