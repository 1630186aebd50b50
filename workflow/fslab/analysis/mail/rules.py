"""The rules of claims M1 to M5, as data/published/mail.yaml states them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from fslab.analysis import claims, stats
from fslab.analysis.choice import per_run
from fslab.analysis.claims import Finding, Part, decisive, published
from fslab.analysis.mail import data, post
from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

ONE, TWO = "one writer", "two duplicating"
GZIP = tuple(f"gzip-{level}" for level in range(1, 10))
UNITS = {
    "M1": "× the next",
    "M2": "× mean gzip",
    "M3": "× (gzip-5)",
    "M4": "× one writer",
    "M5": "× as fast",
}


@dataclass(frozen=True)
class Efficiencies:
    """The post's own table or one of our runs: which settings each workload has, and how to compare two."""

    settings: dict[str, list[str]]
    lead: Callable[[str, str, str, float], Estimate]  # workload, setting, rival, confidence

    @classmethod
    def of_post(cls) -> "Efficiencies":
        return cls({workload: list(rows) for workload, rows in published("mail")["table"].items()}, post.lead)

    @classmethod
    def of_times(cls, times: pd.DataFrame) -> "Efficiencies":
        samples = {
            kind: data.by_repetition(times[times.workload == kind], "efficiency") for kind in (ONE, TWO)
        }

        def lead(workload: str, setting: str, rival: str, confidence: float) -> Estimate:
            own = samples[workload]
            other = (
                own.filter(like="gzip-").mean(axis="columns", skipna=False) if rival == "gzip" else own[rival]
            )
            pairs = pd.DataFrame({"top": own[setting], "bottom": other}).dropna()
            return stats.ratio(pairs.top, pairs.bottom, confidence, paired=True)

        return cls({workload: list(own.columns) for workload, own in samples.items()}, lead)

    def leads(
        self, workload: str, setting: str, rivals: Sequence[str], confidence: float
    ) -> dict[str, Estimate]:
        """A setting's lead over each rival that is present, at a level corrected for their number."""
        present = self.settings[workload]
        others = [rival for rival in rivals if rival in present and rival != setting and setting in present]
        level = stats.corrected(confidence, len(others))
        return {rival: self.lead(workload, setting, rival, level) for rival in others}


@dataclass(frozen=True)
class Answer:
    holds: bool | None
    estimate: Estimate
    note: str
    unit: str = ""  # if it is not the claim's usual one


def unseen_lead(lead: Estimate) -> float:
    """The least lead, as a share, whose interval would exclude a tie if it were as wide as this one."""
    return lead.value / lead.low - 1


def gzip5_is_best(source: Efficiencies, confidence: float) -> Answer | None:
    one, two = (source.leads(workload, "gzip-5", ("lzjb", *GZIP), confidence) for workload in (ONE, TWO))
    if not one:
        return None
    rival = min(one, key=lambda name: one[name].value)
    with_two = [lead.above(1) for lead in two.values()] or [None]
    holds = stats.all_of(*(lead.above(1) for lead in one.values()), *with_two)
    note = f"gzip-5's efficiency over that of {rival}, its best rival of {len(one)}"
    if holds is None and not two:
        note += " (it was not compared with any under two writers)"
    elif holds is None and not math.isnan(unseen := unseen_lead(one[rival])):
        note += f" (a lead under {unseen:.0%} could not have been told from noise)"
    return Answer(holds, one[rival], note)


def lzjb_is_worst(source: Efficiencies, confidence: float) -> Answer | None:
    levels = [name for name in source.settings[ONE] if name in GZIP]
    if not (levels and "lzjb" in source.settings[ONE]):
        return None
    lead = source.lead(ONE, "lzjb", "gzip", confidence)
    return Answer(lead.below(1), lead, f"lzjb's efficiency over the mean of gzip's at {len(levels)} levels")


def two_writers_lose(share: Estimate) -> Answer | None:
    """`share` is one writer's time over that of two who each copy everything, and so write twice as much."""
    if math.isnan(share.value):
        return None
    by_bytes = share.scaled(2)
    note = "the bytes a second of two writers that each copy everything, over one writer's"
    return Answer(by_bytes.below(claims.rule("mail", "M4")["most"]), by_bytes, note)


def ratios_match(frame: pd.DataFrame) -> Answer | None:
    """For measured or predicted sizes of one pool. A sampled prediction brings its interval along."""
    rule, ratios = claims.rule("mail", "M3"), {}
    for row in frame[frame.compression.isin(("lzjb", *GZIP))].to_dict("records"):
        low, high = (row["used_bytes"] / row.get(end, row["used_bytes"]) for end in ("used_high", "used_low"))
        ratios[row["compression"]] = Estimate(1, low, high).scaled(row["compressratio"])
    if not {"lzjb", "gzip-5"} <= ratios.keys():
        return None
    ranges = {name: rule[data.family(name)] for name in ratios}
    holds = stats.all_of(
        *(
            ratios[name].within(least * (1 - rule["tolerance"]), most * (1 + rule["tolerance"]))
            for name, (least, most) in ranges.items()
        )
    )
    first, gzip = frame.iloc[0], ratios["gzip-5"]
    note = f"gzip-5's compressratio (lzjb's is {ratios['lzjb'].value:.2f})"
    if "used_low" not in frame and first.messages < first.get("source_messages", 0):
        return Answer(None, Estimate(gzip.value), f"{note} in a sample of {first.messages:,} messages")
    return Answer(holds, gzip, note)


@per_run
def reader_parts(run: Run, confidence: float) -> dict[str, Part] | None:
    """Each part of M5, if the run timed all the codecs that it compares."""
    seconds = data.compress_seconds(run)
    if not {"lz4", "gzip-5", "lz4hc-3", "lz4hc-9", "lzma-3", "lzma-9"} <= seconds.keys():
        return None

    def over(top: str, bottom: str, comparisons: int) -> Estimate:
        return stats.ratio(
            seconds[top], seconds[bottom], stats.corrected(confidence, comparisons), paired=True
        )

    # zle only drops runs of zeros, of which mail has none.
    rivals = [name for name in seconds if name not in ("lz4", "zle")]
    leads = [over(name, "lz4", len(rivals)) for name in rivals]
    sizes = data.predicted(run)
    used = sizes[sizes.ashift == sizes.ashift.min()].set_index("compression")
    kept = [
        Estimate(
            high.used_bytes / low.used_bytes, high.used_low / low.used_high, high.used_high / low.used_low
        )
        for low, high in ((used.loc[f"{codec}-3"], used.loc[f"{codec}-9"]) for codec in ("lz4hc", "lzma"))
    ]
    least = 1 - claims.rule("mail", "M5")["least_saving"]

    def fast(setting: str, name: str) -> Part:
        time = over(setting, "gzip-5", 2)
        return Part(time.below(1), time, "× gzip-5's time", f"the time of {name} at level 3")

    return {
        "lz4 is fastest": Part(
            stats.all_of(*(lead.above(1) for lead in leads)),
            min(leads, key=lambda lead: lead.value),
            UNITS["M5"],
            "lz4's speed over the next codec's",
        ),
        "LZ4HC level 3 is fast": fast("lz4hc-3", "LZ4HC"),
        "LZMA level 3 is fast": fast("lzma-3", "LZMA"),
        "level 9 does not pay": Part(
            stats.all_of(*(share.above(least) for share in kept)),
            min(kept, key=lambda share: share.value),
            "× level 3's space",
            "the space at level 9, where it gains most",
        ),
    }


def _reader_is_right(run: Run, confidence: float) -> Answer | None:
    if not (parts := reader_parts(run, confidence)):
        return None
    words = {True: "yes", False: "no", None: "unclear"}
    detail = "; ".join(f"{name}: {words[part.holds]}" for name, part in parts.items())
    shown = decisive(*parts.values(), parts["lz4 is fastest"])
    return Answer(shown.holds, shown.estimate, f"{shown.note} ({detail})", shown.unit)


def _finding(
    claim: str, run: str, evidence: str, answer: Answer, setting: str, input_evidence: str = ""
) -> Finding:
    note = f"{answer.note}, {setting}"
    return Finding(
        claim, run, evidence, answer.holds, answer.estimate, answer.unit or UNITS[claim], note, input_evidence
    )


def _timing_answers(source: Efficiencies, two_writers: Estimate, confidence: float) -> dict[str, Answer]:
    answers = {
        "M1": gzip5_is_best(source, confidence),
        "M2": lzjb_is_worst(source, confidence),
        "M4": two_writers_lose(two_writers),
    }
    return {claim: answer for claim, answer in answers.items() if answer}


def derived(parameters: Parameters) -> list[Finding]:
    """What the post's own table shows, once its spread is recovered."""
    confidence = parameters.confidence
    answers = _timing_answers(Efficiencies.of_post(), post.two_writers(confidence), confidence)
    return [_finding(claim, "", "derived", each, "from the post's table") for claim, each in answers.items()]


def _timed(run: Run, confidence: float) -> list[Finding]:
    if not run.has("mail_times") or (times := data.times(run)).empty:
        return []
    first = times.iloc[0]
    share = data.rate_over_one_writer(times, TWO, confidence)
    setting = f"on {first.system}, with {first.messages:,} messages of {data.CORPORA[first.corpus]}"
    answers = _timing_answers(Efficiencies.of_times(times), share, confidence)
    found = [_finding(claim, run.name, first.evidence, each, setting) for claim, each in answers.items()]
    size = first.messages / published("mail")["corpus"]["messages"]
    return [replace(each, share_of_post=size) for each in found]


@per_run
def ratio_sources(run: Run) -> list[tuple[pd.DataFrame, Answer, str]]:
    """The rows, answer and description of each pool that can test M3, and then of the model."""
    pools = (
        [pool for _, pool in data.sizes(run).groupby("system", sort=False)] if run.has("mail_sizes") else []
    )
    pools.sort(key=lambda pool: pool.ashift.fillna(math.inf).min())
    if run.has("mail_predicted"):
        pools.append(data.predicted(run).assign(system="the allocation model"))
    sources = []
    for pool in pools:
        finest = pool[~(pool.ashift > pool.ashift.min())]
        first = finest.iloc[0]
        if first.corpus != "synthetic" and (answer := ratios_match(finest)):
            ashift = "unknown" if pd.isna(first.ashift) else f"{first.ashift:.0f}"
            sources.append(
                (finest, answer, f"for {data.CORPORA[first.corpus]} ({first.system}, ashift {ashift})")
            )
    return sources


def _sized(run: Run) -> list[Finding]:
    return [
        _finding(
            "M3", run.name, pool.evidence.iloc[0], answer, setting, pool.iloc[0].get("input_evidence", "")
        )
        for pool, answer, setting in ratio_sources(run)
    ]


def _why_untested(run: Run, claim: str) -> str:
    table = {"M3": "mail_predicted", "M5": "mail_predicted"}.get(claim, "mail_times")
    if not run.has(table):
        unit = table.removeprefix("mail_")
        reasons = [gap["reason"] for gap in run.not_measured("mail") if gap["unit"] == unit]
        return reasons[0] if reasons else "The run did not measure this."
    if claim == "M3" and run.table(table).corpus.eq("synthetic").all():
        return "Synthetic mail compresses as it was built to. Name real mail with mail=PATH."
    if claim == "M5":
        return "It needs lz4 and gzip-5 among the predicted settings, and the target's liblz4 and liblzma."
    return "The run lacks settings that the claim compares. Include lzjb and gzip-5."


def evaluate(run: Run, parameters: Parameters) -> list[Finding]:
    """Every claim's findings from one run, the most direct first."""
    confidence = parameters.confidence
    found = _timed(run, confidence) + _sized(run)
    if answer := _reader_is_right(run, confidence):
        first = run.table("mail_codecs").iloc[0]
        setting = f"by CPU time outside ZFS on {data.CORPORA[first.corpus]}"
        found.append(_finding("M5", run.name, "modelled", answer, setting, "analogue"))
    if not found and run.has("mail_trees"):
        return []  # It tested the prediction of space, and none of the post's claims.
    missing = [claim for claim in UNITS if claim not in {finding.id for finding in found}]
    return found + [Finding.untested(claim, run.name, _why_untested(run, claim)) for claim in missing]
