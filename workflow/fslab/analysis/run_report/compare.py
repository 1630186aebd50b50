"""Two runs side by side: every measure that they share, with the ratio of the second to the first."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import scipy

from fslab.analysis import stats
from fslab.analysis.run_report.model import Measure, Table
from fslab.analysis.run_report.whole import RunReport
from fslab.analysis.stats import Estimate

CONFIDENCE = 0.95
# A size or a count has no noise, so a change counts from this factor on.
LEAST_EXACT_CHANGE = 1.01
# Repetitions share a few minutes, and so hide the drift between runs. On our virtual machine that reached
# this factor with nothing changed, so a timing must move by more.
DRIFT = 1.5


@dataclass(frozen=True)
class Pair:
    """One measure in both runs. `changed` is None if there are too few repetitions to tell."""

    study: str
    disk: str
    title: str
    unit: str
    evidence: str
    row: str
    column: str
    first: Estimate
    second: Estimate
    ratio: Estimate
    changed: bool | None
    caveat: str  # set if the runs did not measure quite the same thing


def _tables(report: RunReport) -> dict[tuple[str, str, str, str], dict[str, Table]]:
    found: dict[tuple[str, str, str, str], dict[str, Table]] = defaultdict(dict)
    for study in report.studies:
        for section in study.sections:
            for table in section.tables:
                found[study.study, table.title, table.unit, table.evidence][section.disk] = table
    return found


def _same_disks(first: dict[str, Table], second: dict[str, Table]) -> list[tuple[str, Table, Table]]:
    """Disks are matched by label. Two runs of one disk each are compared whatever it is called."""
    if len(first) == len(second) == 1:
        (old,), (new,) = first.values(), second.values()
        return [(" against ".join(dict.fromkeys([*first, *second])), old, new)]
    return [(disk, table, second[disk]) for disk, table in first.items() if disk in second]


def _ratio(first: Measure, second: Measure) -> Estimate:
    old, new = first.estimate, second.estimate
    if old.value <= 0 or new.value < 0:
        return Estimate.exact(1) if old.value == new.value else Estimate(math.nan)
    if first.samples and second.samples:
        return stats.ratio(second.samples, first.samples, CONFIDENCE)
    # With no samples, the interval is the widest that the two intervals allow.
    ends = (new.low / old.high, new.high / old.low) if old.low > 0 else ()
    return Estimate(new.value / old.value, *ends)


def _p_value(first: Measure, second: Measure) -> float:
    """Welch's test on the logarithms, or NaN if the samples do not allow it."""
    groups = (first.samples, second.samples)
    if any(len(group) < stats.FEWEST_SAMPLES or min(group) <= 0 or np.ptp(group) == 0 for group in groups):
        return math.nan
    return float(scipy.stats.ttest_ind(*map(np.log, groups), equal_var=False).pvalue)


def _plainly_changed(ratio: Estimate) -> bool | None:
    if math.isnan(ratio.low):
        return None
    least = LEAST_EXACT_CHANGE if ratio.low == ratio.high else DRIFT
    return bool(ratio.low > least or ratio.high < 1 / least)


def compare(first: RunReport, second: RunReport) -> list[Pair]:
    """The shared measures. Among many timings some differ by chance, which `changed` allows for."""
    pairs, p_values = [], []
    others = _tables(second)
    for (study, title, unit, evidence), tables in _tables(first).items():
        for disk, old, new in _same_disks(tables, others.get((study, title, unit, evidence), {})):
            differ = old.workload and new.workload and old.workload != new.workload
            caveat = f"The first is for {old.workload}, and the second for {new.workload}." if differ else ""
            cells = {(measure.row, measure.column): measure for measure in new.measures}
            for measure in old.measures:
                if other := cells.get((measure.row, measure.column)):
                    ratio = _ratio(measure, other)
                    what = (study, disk, title, unit, evidence, measure.row, measure.column)
                    numbers = (measure.estimate, other.estimate, ratio, _plainly_changed(ratio))
                    pairs.append(Pair(*what, *numbers, caveat))
                    p_values.append(_p_value(measure, other))
    tested = [index for index, p in enumerate(p_values) if not math.isnan(p)]
    adjusted = scipy.stats.false_discovery_control([p_values[index] for index in tested])
    for index, p in zip(tested, adjusted, strict=True):
        pairs[index] = replace(pairs[index], changed=bool(pairs[index].changed and p < 1 - CONFIDENCE))
    return pairs


def headline(pairs: list[Pair]) -> str:
    """The answer to "did anything change?"."""
    if not pairs:
        return "The two runs share no measure. Measure the same studies, on disks with the same labels."
    changed = sum(pair.changed is True for pair in pairs)
    unknown = sum(pair.changed is None for pair in pairs)
    if unknown == len(pairs):
        return f"The {len(pairs)} shared measures have too few repetitions to show whether anything changed."
    text = f"{changed or 'None'} of the {len(pairs)} shared measures changed by more than noise and drift."
    if unlike := sum(bool(pair.changed and pair.caveat) for pair in pairs):
        text += f" For {unlike} of those, the two runs worked on different input, which may be the cause."
    return f"{text} For {unknown}, there are too few repetitions to tell." if unknown else text
