"""What a run's report asks about enumeration. docs/report.md gives the rules."""

from collections.abc import Iterator

import pandas as pd

from fslab.analysis import latex, stats, text
from fslab.analysis.enumeration import data, post, replays, scans, workloads
from fslab.analysis.enumeration.comparison import select, spanning
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.enumeration.tables import disk_of
from fslab.analysis.run_report.model import Question, Reply
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

MUCH_SLOWER = 2
# A timed difference matters only if a million files would make it this long.
NOTICEABLE_SECONDS = 60

KEEP_APFS = (
    "Even so, keep backups on APFS: HFS+ has no snapshots, and Apple is withdrawing its encryption. Use an "
    "SSD, or allow the time."
)


def _aged(run: Run, name: str, parameters: Parameters) -> "pd.Series[float]":
    if not run.has(workloads.TABLE):
        return pd.Series(dtype=float)
    return workloads.aged_ratios(run, name, data.Model.of(parameters))


def _modelled(parameters: Parameters) -> str:
    """The usual disk needs no name, since the questions speak of it."""
    model = data.Model.of(parameters)
    return "modelled" if model == data.Model() else f"modelled {model.label}"


def _slower(ratio: Estimate, meaning: str, disk: str = "") -> Reply:
    holds = ratio.above(MUCH_SLOWER)
    return Reply(holds, text.interval(ratio, "×", 2), meaning, disk, KEEP_APFS if holds else "")


def in_name_order(run: Run, parameters: Parameters) -> Iterator[Reply]:
    """From the post's workload, or else from the run's main tree, which is made in the same order."""
    if len(ratios := _aged(run, "post", parameters)):
        yield _slower(spanning(ratios), f"as long ({_modelled(parameters)})")
        return
    for each in data.comparisons([run], "traces", parameters):
        ratio = each.slowdown(cycle=each.last_cycle())
        yield _slower(ratio, f"as long for {each.files:,} files ({_modelled(parameters)})")


def as_mail_arrives(run: Run, parameters: Parameters) -> Iterator[Reply]:
    named, mail = (_aged(run, name, parameters) for name in ("post", "mail"))
    if len(named) and len(mail):
        holds = spanning(named / mail).above(MUCH_SLOWER)
        meaning = f"in place of {latex.rough(spanning(named).value)}× ({_modelled(parameters)})"
        yield Reply(holds, text.interval(spanning(mail), "×", 2), meaning)


def own_history(run: Run, parameters: Parameters) -> Iterator[Reply]:
    for name in (name for name in workloads.LABELS if name.startswith(("repository", "folders"))):
        if len(ratios := _aged(run, name, parameters)):
            ratio, label = spanning(ratios), workloads.LABELS[name]
            meaning = f"as long for y{label[1:]} ({_modelled(parameters)})"
            yield Reply(ratio.above(MUCH_SLOWER), text.interval(ratio, "×", 2), meaning)


def timed(run: Run, parameters: Parameters) -> Iterator[Reply]:
    """The slowest volume against the fastest, after the last cycle that all of them reached."""
    walks = data.table(run, "walks")
    cold = select(walks[data.proved(walks)]) if len(walks) else walks
    if cold.empty or cold.condition.nunique() < 2:
        return
    last = cold[cold.cycle == cold.groupby("condition").cycle.max().min()]
    times = {str(name): own.seconds for name, own in last.groupby("condition")}
    fastest, *_, slowest = sorted(times, key=lambda name: times[name].median())
    ratio = stats.ratio(
        times[slowest], times[fastest], stats.corrected(parameters.confidence, len(times) - 1)
    )
    a_million = times[fastest].median() * 1e6 / last.files.max()
    holds = ratio.above(max(MUCH_SLOWER, 1 + NOTICEABLE_SECONDS / a_million))
    meaning = f"as long on {slowest} as on {fastest}, which takes {latex.rough(times[fastest].median())} s"
    advice = KEEP_APFS if holds and "APFS" in slowest and "HFS+" in fastest else ""
    yield Reply(holds, text.interval(ratio, "×", 2), meaning, disk_of(run, set(walks.volume)), advice)


def replayed(run: Run, parameters: Parameters) -> Iterator[Reply]:
    rows = replays.stretches(run, parameters)
    for disk, own in [] if rows.empty else rows[rows.medium == "hard-disk"].groupby("scratch", sort=False):
        ratios = replays.ratios(own, parameters.confidence)
        for last in ratios[ratios.cycle == own.cycle.max()].itertuples():
            meaning = f"as long, for {own.files.max():,} files made in name order"
            yield _slower(Estimate(last.value, last.low, last.high), meaning, str(disk))


def scanned(run: Run, parameters: Parameters) -> Iterator[Reply]:
    for each in scans.of_run(run, parameters):
        slow = each.walk.value >= scans.NOTICEABLE_SECONDS and each.slowdown.above(scans.WORTHWHILE_GAIN)
        advice = " ".join([scans.verdict(each), *scans.notes(each)])
        figure = text.interval(each.slowdown, "×", 2)
        yield Reply(slow, figure, "as long as in disk order (modelled)", f"scanned {each.label}", advice)


POSTS_RATIO = "{low:g} to {high:g}×".format(**post.ratios().iloc[-1])

QUESTIONS = (
    Question(
        "Does a hard disk list aged APFS far slower than HFS+, for files in name order?",
        in_name_order,
        POSTS_RATIO,
        True,
        led_by="linux-workloads",
    ),
    Question("Is the gap far smaller if files arrive in many folders, as mail does?", as_mail_arrives),
    Question("On a hard disk, is APFS far slower than HFS+ after your own history?", own_history),
    Question("Timed here, is one volume so much slower to list that it matters?", timed, timed_in=("timed",)),
    Question(
        "Replayed on your hard disk, are aged APFS's reads far slower than HFS+'s?",
        replayed,
        POSTS_RATIO,
        True,
        timed_in=("replay",),
    ),
    Question("Is the scanned volume slow because of its layout?", scanned),
)
