"""The rules of data/published/enumeration.yaml, applied to each comparison of a run."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fslab.analysis import latex
from fslab.analysis.claims import Finding, published
from fslab.analysis.enumeration import controls, data, decay, validation
from fslab.analysis.enumeration.comparison import Comparison
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.enumeration.post import threshold
from fslab.analysis.stats import Estimate, all_of
from fslab.runs.reading import Run

TABLES = ("walks", "traces", "writes")
FEWEST_POINTS = 4
VARIANTS = ("snapshot", "defragment")

# From a curve that is level almost at once to one that is almost straight, as shares of the range of x.
TIME_CONSTANTS = np.geomspace(0.01, 100, 60)


def misfit(x: ArrayLike, y: ArrayLike) -> float:
    """How much worse a line fits than a + b exp(-x/t): the excess of its error, in percent of y's range."""
    steps, times = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if len(steps) < FEWEST_POINTS:
        return math.nan
    if not np.ptp(times):
        return 0.0
    steps = (steps - steps.min()) / np.ptp(steps)

    def error(basis: Any) -> float:
        return float(np.std(times - np.polyval(np.polyfit(basis, times, 1), basis)))

    curve = min(error(np.exp(-steps / constant)) for constant in TIME_CONSTANTS)
    return 100 * max(0.0, error(steps) - curve) / float(np.ptp(times))


def linearity(source: Comparison, along: str) -> tuple[Estimate, bool | None]:
    """The subject's misfit against `cycle` or `files`, and whether its time rises in a straight line."""
    where: dict[str, Any] = {"role": "subject"}
    if along == "files":
        where |= {"experiment": "count", "cycle": source.last_cycle("count")}
    rows = source.select(**where)
    if rows[along].nunique() < FEWEST_POINTS:
        return Estimate(math.nan), None
    series = rows.groupby(["disk", "repetition"])[[along, "seconds"]]
    excess = source.summarise(series.apply(lambda points: misfit(points[along], points.seconds)))
    rise = source.ratio(where | {along: rows[along].max()}, where | {along: rows[along].min()})
    return excess, all_of(rise.above(1), excess.below(threshold("E3", "misfit_percent")))


def variant_effects(source: Comparison) -> dict[str, Estimate]:
    """The subject's time after the last cycle with each variant, over its time without."""
    plain = {"role": "subject", "cycle": source.last_cycle()}
    effects = {variant: source.ratio(plain | {"variant": variant}, plain) for variant in VARIANTS}
    return {variant: effect for variant, effect in effects.items() if not math.isnan(effect.value)}


def _finding(
    claim: str, source: Comparison, holds: bool | None, value: Estimate, unit: str, note: str, files: int = 0
) -> Finding:
    if math.isnan(value.value):
        return Finding.untested(claim, source.run.name, f"The run lacks the samples for this: {note}.")
    files = files or source.files
    note = f"{note}; {source.subject} and {source.baseline}, {latex.number(files)} files, on {source.setting}"
    input_evidence = source.measured if source.modelled else ""
    share = files / published("enumeration")["setup"]["files"]
    return Finding(claim, source.run.name, source.evidence, holds, value, unit, note, input_evidence, share)


def slower_when_aged(source: Comparison) -> Finding:
    last, least = source.last_cycle(), threshold("E1", "least_ratio")
    first, aged = source.slowdown(cycle=1), source.slowdown(cycle=last)
    if not last:
        return Finding.untested("E1", source.run.name, "The run did not age both file systems.")
    holds = all_of(first.within(least, math.inf), aged.within(least, math.inf))
    note = f"ratio after cycle {last}; {latex.interval(first, '×')} after the first"
    return _finding("E1", source, holds, aged, f"× {source.baseline}", note)


def behind_from_the_start(source: Comparison) -> Finding:
    new = source.slowdown(cycle=0)
    if math.isnan(new.value):
        return Finding.untested("E2", source.run.name, "It has no such walk of both new trees.")
    return _finding("E2", source, new.above(1), new, f"× {source.baseline}", "ratio before any ageing")


def declines_linearly(source: Comparison) -> Finding:
    excess, holds = linearity(source, "files")
    if math.isnan(excess.value):
        needed = f"It needs trees of {FEWEST_POINTS} or more sizes, as in the traced sweeps."
        return Finding.untested("E3", source.run.name, needed)
    most = int(source.select(experiment="count").files.max())
    note = "how much worse a line fits than a curve that levels off, as the tree grows to its full size"
    return _finding("E3", source, holds, excess, "% misfit", note, most)


def caused_by_seeking(source: Comparison) -> Finding:
    if not source.modelled:
        return Finding.untested("E4", source.run.name, "A time does not show where it went.")
    last = source.last_cycle()

    def excess(column: str) -> pd.Series:
        subject, baseline = (source.column(column, role=role, cycle=last) for role in ("subject", "baseline"))
        return subject - baseline

    # Where the subject is not behind, there is no loss for seeking to explain.
    lost = excess("seconds")
    share = source.summarise((100 * excess("positioning") / lost).mask(lost <= 0, 0))
    holds = all_of(
        source.slowdown("jumps", cycle=last).above(1), share.above(threshold("E4", "least_percent"))
    )
    return _finding(
        "E4", source, holds, share, "% of the gap", "seek and rotation as a share of the extra time"
    )


def variants_matter(source: Comparison) -> Finding:
    effects, margin = variant_effects(source), threshold("E6", "margin")
    if not effects:
        return Finding.untested(
            "E6", source.run.name, "The run has no image with snapshots or defragmentation."
        )
    alike = all_of(*(effect.within(1 - margin, 1 + margin) for effect in effects.values()))
    variant = max(effects, key=lambda name: abs(math.log(effects[name].value)))
    holds = None if alike is None else not alike
    return _finding("E6", source, holds, effects[variant], "× plain", f"{variant} variant over plain")


def copies_as_fast(writes: Comparison) -> Finding:
    ratio, margin = writes.slowdown(cycle=0), threshold("E5", "margin")
    holds = ratio.within(1 - margin, 1 + margin)
    return _finding("E5", writes, holds, ratio, f"× {writes.baseline}", "time to create and flush the tree")


ON_A_HARD_DISK: dict[str, Callable[[Comparison], Finding]] = {
    "E1": slower_when_aged,
    "E2": behind_from_the_start,
    "E3": declines_linearly,
    "E4": caused_by_seeking,
    "E6": variants_matter,
}


def findings(
    run: Run, walks: Comparison | None, model: Comparison | None, writes: Comparison | None
) -> Iterator[Finding]:
    """What one run says of each claim, with the most direct evidence first."""
    sources = [source for source in (walks, model) if source and source.medium == "hard-disk"]
    sources.sort(key=lambda source: source.measured != "native")
    for claim, rule in ON_A_HARD_DISK.items():
        found = [rule(source) for source in sources if source.last_cycle() >= 0]
        absent = "The run has neither traces on a modelled hard disk nor cold walks on a real one."
        tested = [finding for finding in found if finding.evidence]
        yield from tested or found[-1:] or [Finding.untested(claim, run.name, absent)]
    yield (
        copies_as_fast(writes)
        if writes
        else Finding.untested("E5", run.name, "The run timed no pair of volumes.")
    )


def evaluate(run: Run, parameters: Parameters) -> list[Finding]:
    """The findings of a run's timed walks, its traces and its times of writing."""
    others = (validation.TABLE, decay.TABLE, controls.TABLE)
    if any(map(run.has, others)) and not any(run.has(f"enumeration_{name}") for name in TABLES):
        return []  # It asked questions that the post does not.
    walks, model, writes = (data.comparison(run, name, parameters) for name in TABLES)
    return list(findings(run, walks, model, writes))


def derived(_parameters: Parameters) -> list[Finding]:
    """The post gives two ratios and no times, so nothing follows from its figures alone."""
    return []
