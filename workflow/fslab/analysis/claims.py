"""The posts' claims, and the verdict that each piece of evidence gives on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
import yaml

from fslab.analysis.latex import interval
from fslab.analysis.stats import Estimate
from fslab.runs.writing import CURRENT
from fslab.runtime.paths import ROOT

EVIDENCE = ("published", "derived", "native", "analogue", "modelled")
INDIRECT = ("analogue", "modelled")
COLUMNS = (
    *("id", "study", "run", "evidence", "input_evidence", "published"),
    *("value", "low", "high", "unit", "verdict", "note"),
)


@cache
def published(study: str) -> dict[str, Any]:
    """A post's figures and claims. Each claim has `id`, `short`, `published` and `rule`.

    For the paper it also has `in_full`, and `finding`: a sentence with a place for our figure.
    """
    return dict(yaml.safe_load((ROOT / "data" / "published" / f"{study}.yaml").read_bytes()))


def rule(study: str, claim: str) -> dict[str, Any]:
    """One claim, with the thresholds of its rule."""
    return dict(next(each for each in published(study)["claims"] if each["id"] == claim))


def threshold(study: str, claim: str, name: str) -> float:
    """A number in a claim's rule."""
    return float(rule(study, claim)[name])


@dataclass(frozen=True)
class Finding:
    """What one source of evidence says about one claim. `holds` is None if its interval allows both."""

    id: str
    run: str  # empty for evidence derived from the post itself
    evidence: str  # empty if untested
    holds: bool | None = None
    estimate: Estimate = field(default_factory=lambda: Estimate(math.nan))
    unit: str = ""  # such as "×", "%" or "× host": the scorecard prints it after the value
    note: str = ""  # what the value is, and on what; or why there is none
    input_evidence: str = ""
    share_of_post: float = math.nan  # the size of the experiment over the post's, where size matters
    withheld: bool = False  # set by `scope.in_scope`: the figure is reported, but gives no verdict
    too_small: bool = False  # likewise: native evidence, but from a small fraction of the post's size

    def __post_init__(self) -> None:
        if self.evidence and self.evidence not in EVIDENCE:
            raise ValueError(f"{self.id}: unknown kind of evidence {self.evidence}")
        if (self.evidence == "modelled") != bool(self.input_evidence):
            raise ValueError(f"{self.id}: modelled evidence, and only that, names the kind of its input")

    @classmethod
    def untested(cls, id: str, run: str, reason: str) -> "Finding":
        return cls(id, run, "", note=reason)

    @property
    def verdict(self) -> str:
        if self.withheld or not self.evidence:
            return "untested"
        if self.holds is None:
            return "inconclusive"
        if self.too_small or self.evidence in INDIRECT:
            return "consistent" if self.holds else "inconsistent"
        return "supported" if self.holds else "contradicted"


class Part(NamedTuple):
    """One of the conditions that a rule joins."""

    holds: bool | None
    estimate: Estimate
    unit: str
    note: str


def decisive(*parts: Part) -> Part:
    """The part that sets the verdict: the first that fails, else the first that is open, else the last."""
    failing = [part for part in parts if part.holds is not None and not part.holds]
    return [*failing, *(part for part in parts if part.holds is None), parts[-1]][0]


def claims_table(study: str, findings: Sequence[Finding], absent: str = "No run tests this.") -> pd.DataFrame:
    """One row for each finding, grouped by claim. A claim with none is untested, because of `absent`."""
    claims = published(study)["claims"]
    if unknown := {finding.id for finding in findings} - {claim["id"] for claim in claims}:
        raise ValueError(f"the {study} study has no claim {unknown}")
    rows = []
    for claim in claims:
        own = [finding for finding in findings if finding.id == claim["id"]]
        for finding in own or [Finding.untested(claim["id"], "", absent)]:
            source = (finding.id, study, finding.run, finding.evidence, finding.input_evidence)
            numbers = (finding.estimate.value, finding.estimate.low, finding.estimate.high)
            rows.append((*source, claim["published"], *numbers, finding.unit, finding.verdict, finding.note))
    return pd.DataFrame(rows, columns=COLUMNS)


def in_words(claims: pd.DataFrame) -> pd.DataFrame:
    """Rows of claims.csv for a reader: each claim spelled out once, and each figure with its unit."""
    rows = []
    for row, repeated in zip(claims.itertuples(), claims.id.duplicated(), strict=True):
        claim = rule(row.study, row.id)
        about = ("", "") if repeated else (f"{row.id}: {claim['short']}", claim["published"])
        ours = interval(Estimate(row.value, row.low, row.high), row.unit)
        origin = {CURRENT: "your run", "": "the post" if row.evidence else ""}.get(row.run, row.run)
        rows.append((*about, ours, row.verdict, row.evidence, origin, row.note))
    columns = ["Claim", "Published", "Ours", "Verdict", "Evidence", "From", "What the figure is"]
    return pd.DataFrame(rows, columns=columns)
