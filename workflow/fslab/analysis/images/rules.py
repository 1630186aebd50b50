"""The rules of claims I1 to I9, as data/published/images.yaml states them."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import pandas as pd

from fslab.analysis import latex, stats
from fslab.analysis.claims import Finding, published, threshold
from fslab.analysis.images import post, served
from fslab.analysis.images.data import (
    DEFAULT_BAND,
    ENCRYPTED,
    Setting,
    mebibytes,
    preference,
    scatter,
    settings,
)
from fslab.analysis.images.parameters import Parameters
from fslab.analysis.images.served import KneeCase
from fslab.analysis.stats import Estimate, all_of
from fslab.runs.drivers import FINDER_DRIVER, OLD_DRIVER
from fslab.runs.reading import Run

T = TypeVar("T")

MARGIN: float = published("images")["margin"]


class Untested(Exception):
    """The setting lacks what a rule needs. The message says what."""


class Answer(NamedTuple):
    holds: bool | None
    estimate: Estimate
    unit: str
    note: str


def _need(found: Mapping[str, T], what: str, *keys: str) -> list[T]:
    if missing := [key for key in keys if key not in found]:
        raise Untested(f"It needs {what}: {', '.join(missing)}.")
    return [found[key] for key in keys]


def _streams(setting: Setting, kind: str, destination: str = "same") -> pd.DataFrame:
    rows = setting.streams(kind, destination)
    if rows.empty:
        raise Untested(f"It needs cold streaming samples: {kind}.")
    return rows


def _need_one_driver(setting: Setting, *kinds: str) -> None:
    alike = {setting.drivers.get(kind) for kind in kinds} in ({None}, {FINDER_DRIVER}, {OLD_DRIVER})
    if not alike and set(kinds) & set(setting.odd_drivers):
        served = latex.listed([f"{setting.names[kind]} by {setting.drivers[kind]}" for kind in kinds])
        raise Untested(f"It needs one driver for the images that it compares, and this Mac served {served}.")


def _times(estimate: Estimate) -> str:
    return latex.interval(estimate, "×")


def bundle_over_flat(setting: Setting, operation: str, confidence: float) -> Estimate:
    banded, flat = _need(setting.speeds(operation), f"{operation} speeds", "banded", "flat")
    return stats.ratio(banded, flat, confidence)


def bundle_writes_faster(setting: Setting, confidence: float) -> Answer:
    write, read = (bundle_over_flat(setting, operation, confidence) for operation in ("write", "read"))
    _need_one_driver(setting, "banded", "flat")
    least = threshold("images", "I1", "least_ratio")
    holds = all_of(write.above(least), read.within(1 - MARGIN, 1 + MARGIN))
    names = setting.names
    note = f"Write speed of {names['banded']} over {names['flat']}; reading, {_times(read)}"
    return Answer(holds, write, f"× {names['flat']}", note)


def growing_is_worst(setting: Setting, confidence: float) -> Answer:
    growing, *rivals = _need(setting.speeds("read"), "read speeds", "growing", "flat", "banded")
    writes = setting.speeds("write")
    (locked,) = _need(writes, "write speeds", "growing" + ENCRYPTED)
    _need_one_driver(setting, "growing", "growing" + ENCRYPTED, "flat", "banded")
    apart = ("host", "growing" + ENCRYPTED, *setting.odd_drivers)
    others = [speeds for kind, speeds in writes.items() if kind not in apart]
    level = stats.corrected(confidence, len(rivals) + len(others))
    reading = [stats.ratio(growing, rival, level) for rival in rivals]
    writing = [stats.ratio(locked, other, level) for other in others]
    read, write = (max(ratios, key=lambda ratio: ratio.value) for ratios in (reading, writing))
    name = setting.names["growing"]
    note = f"Write speed of encrypted {name} over the slowest other image; plain, it reads at {_times(read)}"
    if setting.drivers.get("growing") != setting.drivers.get("flat"):
        note += f"; as in the Finder, an older driver served {name} than the others"
    holds = all_of(*(ratio.below(1) for ratio in reading + writing))
    return Answer(holds, write, "× the next", note)


def encryption_is_cheap(setting: Setting, confidence: float) -> Answer:
    paired = [kind for kind in setting.names if kind + ENCRYPTED in setting.names]
    kinds = [kind for kind in paired if kind in ("flat", "banded")] or paired
    if not kinds:
        raise Untested("It needs an image both with and without encryption.")
    ratios, level = {}, stats.corrected(confidence, 2 * len(kinds))
    for operation in ("write", "read"):
        speeds = setting.speeds(operation)
        for kind in kinds:
            locked, plain = _need(speeds, f"{operation} speeds", kind + ENCRYPTED, kind)
            _need_one_driver(setting, kind + ENCRYPTED, kind)
            ratios[f"{operation} speed of {setting.names[kind]}"] = stats.ratio(locked, plain, level)
    worst = min(ratios, key=lambda name: ratios[name].value)
    holds = all_of(*(ratio.above(1 - post.encryption_gap()) for ratio in ratios.values()))
    return Answer(holds, ratios[worst], "× plain", f"The greatest loss to encryption, in the {worst}")


def flat_turns_sparse(setting: Setting, _confidence: float) -> Answer:
    if setting.evidence != "native":
        raise Untested("It needs a Mac: on other systems we create the flat image as a sparse file.")
    first, second = _need(setting.sizes("flat"), "the flat image's sizes", "created", "settled")
    capacity = setting.space["capacity_bytes"].iloc[0]
    note = f"Size on disk after the second mount; at the first it was {first / capacity:.0%}"
    full, sparse = (capacity * threshold("images", "I4", share) for share in ("full", "sparse"))
    holds = bool(first > full and second < sparse)
    return Answer(holds, Estimate.exact(100 * second / capacity), "% of capacity", note)


def space_is_equal(setting: Setting, _confidence: float) -> Answer:
    stages = ("write 5", "trimmed", "compacted")
    banded, trimmed, compacted = _need(setting.sizes("banded"), "the banded image's sizes", *stages)
    (flat,) = _need(setting.sizes("flat"), "the flat image's sizes", "write 5")
    reclaimed = 1 - compacted / trimmed
    ours, theirs = (setting.size_samples(kind)["write 5"] for kind in ("banded", "flat"))
    ratio = Estimate(banded / flat, ours.min() / theirs.max(), ours.max() / theirs.min())
    holds = all_of(ratio.within(1 - post.space_gap(), 1 + post.space_gap()), reclaimed < MARGIN)
    note = f"Size of {setting.names['banded']} after the churn"
    if len(ours) > 1:
        note += f", with its range over {len(ours)} trials"
    note += f"; compacting reclaimed {reclaimed:.1%}"
    return Answer(holds, ratio, f"× {setting.names['flat']}", note)


def stream_share(setting: Setting, kind: str, confidence: float) -> Estimate:
    """An image's streaming rate over its host's."""
    return stats.ratio(_streams(setting, kind)["rate"], _streams(setting, "host")["rate"], confidence)


def shortfall(setting: Setting, confidence: float) -> Estimate:
    """The banded image's streaming rate, over what its write speed predicts from the host's."""
    samples = (_streams(setting, kind) for kind in ("banded", "host"))
    banded, host = (rows["write_seconds"] / rows["seconds"] for rows in samples)
    return stats.ratio(banded, host, confidence)


def write_speed_misleads(setting: Setting, confidence: float) -> Answer:
    gap = shortfall(setting, confidence)
    predicts = gap.within(1 - MARGIN, 1 + MARGIN)
    note = (
        f"Streaming rate of {setting.names['banded']}, which is {_times(gap)} what its write speed predicts"
    )
    share = stream_share(setting, "banded", confidence).scaled(100)
    return Answer(None if predicts is None else not predicts, share, "% of host", note)


def knee_cases(setting: Setting, confidence: float) -> Iterator[KneeCase]:
    """In ascending order of threads."""
    for _, rows in setting.streaming[setting.streaming["kind"] == "host"].groupby("threads"):
        alone, same = rows[rows["source"] == "memory"], rows[rows["destination"] == "same"]
        if len(alone) and len(same):
            clocks = ("write_seconds", "seconds", "unflushed_seconds")
            yield KneeCase(*(stats.ratio(alone["seconds"], same[clock], confidence) for clock in clocks))


def there_is_a_knee(group: list[Setting], confidence: float) -> Answer:
    """The one rule that looks at all locations together. Its figure is for the one that writes fastest."""
    by_location = {setting.location: list(knee_cases(setting, confidence)) for setting in group}
    measured = {location: cases for location, cases in by_location.items() if cases}
    if not measured:
        raise Untested("It needs cold streaming samples: host.")
    fastest = max(measured, key=lambda location: measured[location][-1].write.value)
    volume = f"the fastest bare volume, {fastest}," if len(measured) > 1 else "the bare volume"
    cases = [case for own in measured.values() for case in own]
    return _knee(cases, measured[fastest][-1].stream, f"Streaming on {volume} with all threads")


def knee_on_a_paced_disk(run: Run, confidence: float) -> list[Finding]:
    if not run.has(served.PACED) or not (cases := served.knee_cases(run, confidence)):
        return []
    what = "Streaming on the fastest disk of a set speed, up to the flush"
    holds, estimate, unit, note = _knee(cases, cases[-1].unflushed_stream, what)
    return [Finding("I7", run.name, "analogue", holds, estimate, unit, f"{note}.")]


def _knee(cases: list[KneeCase], shown: Estimate, what: str) -> Answer:
    below = [case.stream.below(1 - MARGIN) for case in cases if case.write.below(1)]
    above = [case.unflushed_stream.above(1 - MARGIN) for case in cases if case.write.above(1)]
    note = (
        f"{what}, over the processors' own rate; "
        f"of {len(cases)} cases, {len(below)} lie below the knee and {len(above)} above it"
    )
    return Answer(all_of(all_of(*below), all_of(*above)), shown, "× CPU alone", note)


def count_effect(setting: Setting, confidence: float) -> Estimate:
    """The rate at the largest capacity over that at the smallest, for the band size where they differ most.

    A band size that is the same at both leaves only the number of bands to explain a difference.
    """
    sweeps = list(setting.band_rates().values())
    sizes = sorted(set(sweeps[0]) & set(sweeps[-1])) if len(sweeps) > 1 else []
    level = stats.corrected(confidence, len(sizes))
    ratios = [stats.ratio(sweeps[-1][size], sweeps[0][size], level) for size in sizes]

    def strength(ratio: Estimate) -> tuple[bool, float]:
        return bool(ratio.above(1) or ratio.below(1)), abs(math.log(ratio.value))

    return max(ratios, key=strength, default=Estimate(math.nan))


def default_band_is_slow(setting: Setting, confidence: float) -> Answer:
    sweeps = {capacity: rates for capacity, rates in setting.band_rates().items() if DEFAULT_BAND in rates}
    rivals = [
        (capacity, size) for capacity, rates in sweeps.items() for size in rates if size != DEFAULT_BAND
    ]
    if not rivals:
        raise Untested("It needs cold streaming samples in bundles with 8 MiB bands and with another size.")
    level = stats.corrected(confidence, len(rivals))
    gains = {(c, size): stats.ratio(sweeps[c][size], sweeps[c][DEFAULT_BAND], level) for c, size in rivals}
    capacity, size = max(gains, key=lambda key: (bool(gains[key].above(1)), gains[key].value))
    none_gains = all_of(*(gain.below(1 + MARGIN) for gain in gains.values()))
    holds = True if gains[capacity, size].above(1) else False if none_gains else None
    note = f"Streaming with the best other band size, {mebibytes(size)} in {latex.size(capacity)}"
    return Answer(holds, gains[capacity, size], "× default", note)


def other_volume_gain(setting: Setting, confidence: float) -> Estimate:
    """The banded image's streaming rate to another volume, over that to itself."""
    other, same = (_streams(setting, "banded", destination)["rate"] for destination in ("other", "same"))
    return stats.ratio(other, same, confidence)


def bands_contend(setting: Setting, confidence: float) -> Answer:
    reading = _streams(setting, "banded", "nowhere")
    apart = reading["seconds"] + reading["write_seconds"]
    together = stats.ratio(_streams(setting, "banded")["seconds"], apart, confidence)
    gain = other_volume_gain(setting, confidence)
    writes = scatter(setting.transfer[setting.transfer["kind"] == "banded"])
    if writes.empty:
        raise Untested("It needs write speeds: banded.")
    slowest_tenth = float(writes["relative"].quantile(0.1))
    gap = shortfall(setting, confidence)
    beyond_scatter = gap.below(slowest_tenth) if gap.below(1) else True
    note = (
        f"Time to stream in {setting.names['banded']}, over reading and then writing; "
        f"to another volume it is {_times(gain)} as fast; "
        f"a tenth of its large writes fall below {slowest_tenth:.0%} of the usual speed"
    )
    holds = all_of(together.above(1), gain.above(1), beyond_scatter)
    return Answer(holds, together, "× time apart", note)


RULES: dict[str, Callable[[Setting, float], Answer]] = {
    "I1": bundle_writes_faster,
    "I2": growing_is_worst,
    "I3": encryption_is_cheap,
    "I4": flat_turns_sparse,
    "I5": space_is_equal,
    "I6": write_speed_misleads,
    "I8": default_band_is_slow,
    "I9": bands_contend,
}


def share_of_post(claim: str, setting: Setting) -> float:
    """The size of the experiment behind a claim over the post's, or NaN where size does not matter."""
    figures = published("images")
    if claim in ("I1", "I2", "I3"):
        writes = setting.transfer[setting.transfer["operation"] == "write"]
        written = writes.groupby(["kind", "repetition"])["bytes"].sum().median()
        return float(written / figures["transfer"]["total_bytes"])
    if claim == "I5":
        return float(setting.space["capacity_bytes"].max() / figures["space"]["capacity_bytes"])
    streamed = setting.bands if claim == "I8" else setting.streaming
    return math.nan if claim == "I4" else float(streamed["bytes"].max() / figures["streaming"]["bytes"])


def _judge(claim: str, setting: Setting, where: str, rule: Callable[[], Answer]) -> Finding:
    try:
        holds, estimate, unit, note = rule()
    except Untested as reason:
        return Finding.untested(claim, setting.run.name, str(reason))
    finding = Finding(claim, setting.run.name, setting.evidence, holds, estimate, unit, f"{note} ({where}).")
    return replace(finding, share_of_post=share_of_post(claim, setting))


def evaluate(run: Run, parameters: Parameters) -> list[Finding]:
    """What each setting of a run says about each claim, led by the setting that the figures show."""
    confidence, group = parameters.confidence, settings(run)
    found = knee_on_a_paced_disk(run, confidence)
    for setting in sorted(group, key=lambda setting: preference(setting, parameters.location)):
        found += [
            _judge(claim, setting, setting.label, partial(rule, setting, confidence))
            for claim, rule in RULES.items()
        ]
    if group:
        found.append(_judge("I7", group[0], "all locations", partial(there_is_a_knee, group, confidence)))
    return found


def derived(_parameters: Parameters) -> list[Finding]:
    """The posts give no samples, so nothing can be tested from their figures alone."""
    return []
