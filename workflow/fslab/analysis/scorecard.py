"""All claims in one table, as the paper's scorecard shows them."""

import os
from collections.abc import Iterable, Sequence

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.claims import claims_table, published, rule
from fslab.analysis.latex import listed
from fslab.analysis.stats import Estimate
from fslab.config import STUDIES
from fslab.runs.writing import CURRENT

NUMBERS = ("value", "low", "high")
TITLES = {study: published(study)["question"] for study in STUDIES}
VERDICTS = {
    "supported": "supported",
    "contradicted": "contradicted",
    "consistent": "consistent with indirect evidence",
    "inconsistent": "inconsistent with indirect evidence",
    "inconclusive": "inconclusive",
    "untested": "untested",
}
SOURCES = {
    "published": "the post",
    "derived": "the post",
    "native": "the real system",
    "analogue": "a substitute",
    "modelled": "a model",
}
# The paper leads with what it found. A study that is not named here comes last.
LEADING = ("enumeration", "mail", "compression")
PAPER_ORDER = [*LEADING, *(study for study in STUDIES if study not in LEADING)]
NOT_SELECTED = "The study was not selected."


def read_claims(files: Iterable[str | os.PathLike[str]]) -> pd.DataFrame:
    """The claims in these files, in the paper's order. Those of a study that is not there are untested."""
    missing = {column: [""] for column in NUMBERS}
    found = pd.concat(pd.read_csv(f, dtype=str, keep_default_na=False, na_values=missing) for f in files)
    parts = [
        found[found.study == study] if study in set(found.study) else claims_table(study, [], NOT_SELECTED)
        for study in STUDIES
    ]
    return pd.concat(parts, ignore_index=True).astype(dict.fromkeys(NUMBERS, float))


def selected(claims: pd.DataFrame) -> pd.DataFrame:
    return claims[claims.note != NOT_SELECTED]


def admitting(claims: pd.DataFrame, evidence: Iterable[str]) -> pd.DataFrame:
    """The claims, with every finding of another kind of evidence turned into an untested one."""
    rows = claims.copy()
    other = ~rows.evidence.isin(list(evidence))
    rows.loc[other, ["evidence", "input_evidence", "verdict"]] = ["", "", "untested"]
    rows.loc[other, list(NUMBERS)] = float("nan")
    return rows


def restricted(
    claims: pd.DataFrame, study: str, runs: Sequence[str], evidence: Iterable[str]
) -> pd.DataFrame:
    """A study's findings from these runs, in their order, and of these kinds. Other claims are untested.

    The run that a claim names as `led_by` comes first.
    """
    own = claims[(claims.study == study) & claims.run.isin(runs)]
    blank = claims_table(study, [], "None of the chosen runs tests this.").astype(
        dict.fromkeys(NUMBERS, float)
    )
    led_by = own.id.map({claim["id"]: claim.get("led_by") for claim in published(study)["claims"]})
    order = own.run.map(runs.index).mask(own.run == led_by, -1)
    rows = pd.concat([own.iloc[order.argsort(kind="stable")], blank])
    return admitting(
        rows.sort_values("id", key=lambda ids: ids.map(list(blank.id).index), kind="stable"), evidence
    )


def leading(claims: pd.DataFrame) -> pd.DataFrame:
    """For each claim: the first tested finding of the current run, of the kept runs, and of the post itself.

    A claim with none keeps one untested row.
    """
    origin = claims.run.map(lambda run: {CURRENT: "your run", "": "the post"}.get(run, "kept runs"))
    rows = claims.assign(origin=origin)
    tested = rows[rows.verdict != "untested"].drop_duplicates(["id", "origin"])
    rest = rows[~rows.id.isin(tested.id)].drop_duplicates("id").assign(origin="")
    return pd.concat([tested, rest]).sort_index()


def native_first(claims: pd.DataFrame) -> pd.DataFrame:
    """The leading findings. Native evidence from the reader's own run comes first for its claim."""
    rows = leading(claims.reset_index(drop=True))
    later = ~((rows.run == CURRENT) & (rows.evidence == "native"))
    order = rows.assign(claim=pd.factorize(rows.id)[0], later=later).sort_values(
        ["claim", "later"], kind="stable"
    )
    return rows.loc[order.index].reset_index(drop=True)


def tally_text(counts: pd.Series) -> str:
    """The counts as the end of a sentence."""
    return listed(
        [
            f"{counts[verdict]} {'is' if counts[verdict] == 1 else 'are'} {words}"
            for verdict, words in VERDICTS.items()
            if verdict in counts
        ]
    )


def finding_in_words(row: pd.Series) -> str:
    """A finding as its claim's `finding` phrases it. That may have a phrase for each unit."""
    estimate, phrase = Estimate(row.value, row.low, row.high), rule(row.study, row.id)["finding"]
    if not isinstance(phrase, str):
        phrase = phrase[row.unit]
    sign, _, of = row.unit.partition(" ")
    return str(phrase.format(latex.interval(estimate, sign), of=of))


def _finding_cells(row: pd.Series) -> list[str]:
    source, words = SOURCES[row.evidence], finding_in_words(row)
    if row.run == CURRENT:
        source += ", your run"
    elif not row.run:
        words = f"By the post's own figures: {words}"
    return [*map(latex.escape, (words, source)), f"\\badge{{{row.verdict}}}"]


def scorecard_rows(claims: pd.DataFrame, built: Sequence[str] = STUDIES) -> str:
    """The body of the scorecard: a heading for each study, and a line for each tested finding.

    The reader's verdict is a mark in the last column. It has a line only for a claim that no kept run tests.
    """
    lines, by_study = [], dict(list(leading(claims).query("verdict != 'untested'").groupby("study")))
    for study in filter(by_study.__contains__, PAPER_ORDER):
        where = f"Section~\\ref{{sec:{study}}}; measured timings have \\val{{{study}.confidence}} intervals"
        note = where if study in built else "not rebuilt in this copy; as in the committed paper"
        lines.append(f"\\scoreheading{{{latex.escape(TITLES[study])}}}{{{note}}}")
        for claim in published(study)["claims"]:
            cells = [claim["id"], latex.escape(claim["in_full"])]
            found = by_study[study][by_study[study].id == claim["id"]]
            yours, others = found[found.run == CURRENT], found[found.run != CURRENT]
            mark = "".join(f"\\yourbadge{{{verdict}}}" for verdict in yours.verdict)
            for _, row in (others if len(others) else yours[yours.verdict != "inconclusive"]).iterrows():
                lines.append(" & ".join([*cells, *_finding_cells(row), mark]) + r" \\")
                cells, mark = ["", ""], ""
    return "\n".join(lines)
