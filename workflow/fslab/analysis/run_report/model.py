"""The content of a run's report. All text is plain, and is escaped when it is printed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.claims import published
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run


def obtained(evidence: str) -> str:
    """A kind of evidence, or two side by side, in the paper's words."""
    return evidence.replace("native", "measured").replace("analogue", "measured on a substitute")


def heading(study: str, disk: str) -> str:
    """What a section is called."""
    title = str(published(study)["title"])
    return f"{title}, on {disk}" if disk else title


@dataclass(frozen=True)
class Measure:
    """One cell of a table. With `samples`, two runs' cells can be compared with an interval."""

    row: str
    column: str
    estimate: Estimate
    samples: Sequence[float] = ()

    @classmethod
    def of_samples(cls, row: str, column: str, samples: Iterable[float], confidence: float) -> "Measure":
        """The median of repetitions, with its interval."""
        values = [float(sample) for sample in samples]
        return cls(row, column, stats.median(values, confidence), values)

    @classmethod
    def exact(cls, row: str, column: str, value: float) -> "Measure":
        """A size or a count."""
        return cls(row, column, Estimate.exact(value))


@dataclass(frozen=True)
class Table:
    """Measures of one quantity. Keep to about four columns, and put the longer list in the rows.

    Two runs' measures are compared if the table's `title`, the row and the column are the same, so these hold
    nothing that differs from run to run. What was worked on, such as "600 messages", goes in `workload`.
    """

    title: str  # such as "Time to copy the mail"
    unit: str  # such as "s", "MB/s" or "% of the mail"
    evidence: str  # native, analogue or modelled
    measures: Sequence[Measure]
    workload: str = ""
    rows: str = ""  # what the rows are, such as "Setting"
    plot: bool = False  # whether the PDF draws it too: one table of a section, at most

    def frame(self) -> pd.DataFrame:
        """The estimates in rows and columns, each in the order in which it first appears."""
        cells = {(measure.row, measure.column): measure.estimate for measure in self.measures}
        rows, columns = (list(dict.fromkeys(key[axis] for key in cells)) for axis in (0, 1))
        body = [[row, *(cells.get((row, column)) for column in columns)] for row in rows]
        return pd.DataFrame(body, columns=[self.rows, *columns], dtype=object)

    @property
    def heading(self) -> str:
        workload = f", for {self.workload}" if self.workload else ""
        return f"{self.title} ({self.unit}){workload}; {obtained(self.evidence)}"


@dataclass(frozen=True)
class Section:
    """One study on one disk."""

    disk: str  # a scratch folder's label, or the reader's own volume; empty where no disk matters
    tables: Sequence[Table]
    notes: Sequence[str] = ()  # what a reader of the tables must know, in whole sentences
    discarded: Sequence[str] = ()  # samples that were left out, and why, likewise
    advice: Sequence[str] = ()  # these two repeat those of the study's answers about this disk
    commands: Sequence[str] = ()


@dataclass(frozen=True)
class Reply:
    """What one run says to a question, for one disk. `holds` is None if it cannot tell."""

    holds: bool | None
    figure: str  # short, since the paper's stands beside it: "31×"
    meaning: str  # the words after it, with how it was obtained: "as long as HFS+ (modelled)"
    disk: str = ""
    advice: str = ""  # only from a difference that matters, and with what it costs
    command: str = ""


@dataclass(frozen=True)
class Question:
    """Something that a run can decide. It is asked only of runs that give it a reply."""

    text: str
    replies: Callable[[Run, Any], Iterable[Reply]]
    post: str = ""  # the post's figure, if it has one
    post_holds: bool | None = None
    timed_in: Sequence[str] = ()  # the units whose times it rests on
    led_by: str = ""  # the reference run to try first for the paper's figure


@dataclass(frozen=True)
class Answer(Reply):
    """A reply, with its question and beside what the paper and the post found."""

    question: str = ""
    paper: str = ""
    paper_holds: bool | None = None
    post: str = ""
    post_holds: bool | None = None

    def _beside(self, source: str, figure: str, holds: bool | None) -> str:
        if not figure:
            return ""
        if holds is None or self.holds is None:
            return f" {source}: {figure}."
        return f" {source}: {figure}, {'also' if holds == self.holds else 'but'} {'yes' if holds else 'no'}."

    def __str__(self) -> str:
        word = "Cannot tell" if self.holds is None else "Yes" if self.holds else "No"
        where = f", on {self.disk}" if self.disk else ""
        others = self._beside("Paper", self.paper, self.paper_holds)
        others += self._beside("Post", self.post, self.post_holds)
        return f"{word}{where}: {self.figure} {self.meaning}.{others}"


@dataclass(frozen=True)
class Verdict:
    """One claim of a post, or several that were not tested for one reason."""

    sentence: str
    detail: str  # the figures, or the reason
    holds: bool | None = None  # by its leading finding; None if that gives no verdict

    def __str__(self) -> str:
        return f"{self.sentence} {self.detail}"


@dataclass(frozen=True)
class StudyReport:
    """One study in one run."""

    study: str
    answers: Sequence[Answer]
    sections: Sequence[Section]
    verdicts: Sequence[Verdict]
    skipped: Sequence[str]
