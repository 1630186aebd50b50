"""The rules of data/published/compression.yaml, applied to a run."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.claims import Finding, Part, decisive, threshold
from fslab.analysis.compression import data, model, post, sweep
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.stats import Estimate, all_of
from fslab.runs.reading import Run

NO_GAIN = threshold("compression", "C6", "no_gain")
NO_SAVING = threshold("compression", "C7", "no_saving")
SPEEDUP = "× speed"

REASONS = {
    "C2": "No HFS+ image was traced, and no timed volume lay on a disk known to rotate.",
    "C3": "No HFS+ image was traced, and no Mac was timed.",
    "C4": "No HFS+ image was traced, and no volume with inline files was timed.",
    "C6": "No image was traced, and no volume without seeks was timed.",
}


def _finding(
    id: str, frame: pd.DataFrame, holds: bool | None, value: Estimate, unit: str, note: str
) -> Finding:
    first = frame.iloc[0]
    where = f"{note}; {first.label}, {data.zlib_method(frame)}"
    return Finding(id, first.run, first.evidence, holds, value, unit, where, first.get("input_evidence", ""))


def saves_space(frame: pd.DataFrame, confidence: float) -> Finding:
    saved = data.saving(frame, post.PDF)
    note = "5.2 MB file, whose content is made to compress like the post's"
    return _finding("C1", frame, saved > 0, Estimate.exact(100 * saved), "% saved", note)


def _gain(frame: pd.DataFrame, file: str, confidence: float, swept: pd.DataFrame) -> Estimate:
    """A file's speed-up. If it is modelled, its range spans the assumptions in `swept`."""
    gain = data.speedup(frame, file, confidence)
    return sweep.spanned(gain, swept, file) if _is_modelled(frame) else gain


def _is_modelled(frame: pd.DataFrame) -> bool:
    return bool(frame.evidence.iloc[0] == "modelled")


def _noted(note: str, frame: pd.DataFrame) -> str:
    return f"{note}, with its range over our assumptions" if _is_modelled(frame) else note


def faster_on_a_hard_disk(frame: pd.DataFrame, confidence: float, swept: pd.DataFrame) -> Finding:
    gain = _gain(frame, post.PDF, confidence, swept)
    holds = all_of(gain.above(1), data.saving(frame, post.PDF) > 0)
    return _finding("C2", frame, holds, gain, SPEEDUP, _noted("5.2 MB PDF on a hard disk", frame))


def text_is_slower(frame: pd.DataFrame, confidence: float, swept: pd.DataFrame) -> Finding:
    loss = data.inverse(_gain(frame, post.TEXT, confidence, swept))
    return _finding("C3", frame, loss.above(1), loss, "× the time", _noted("45 KB text", frame))


def inline_files_gain(frame: pd.DataFrame, confidence: float, swept: pd.DataFrame) -> Finding:
    level = stats.corrected(confidence, 2)
    gains = [_gain(frame, file, level, swept) for file in (post.TINY, post.EXECUTABLE)]
    holds = all_of(*(gain.above(1) for gain in gains))
    least = min(gains, key=lambda gain: (math.isnan(gain.value), gain.value))
    note = _noted("the lesser gain of the 80-byte and the 8 KB file", frame)
    return _finding("C4", frame, holds, least, SPEEDUP, note)


def inlining_gains(frame: pd.DataFrame, confidence: float) -> Finding:
    """On two volumes that differ only in whether they inline."""
    tiny = frame[(frame.file == post.TINY) & (frame.method == data.PLAIN)]
    inline = tiny.regime == "inline"
    gain = stats.ratio(tiny.seconds[~inline], tiny.seconds[inline], confidence)
    note = f"80-byte text on btrfs, inline against a block of its own; {frame.disk.iloc[0]}"
    return Finding("C4", frame.run.iloc[0], "analogue", gain.above(1), gain, SPEEDUP, note)


def costs_cpu(frame: pd.DataFrame, confidence: float) -> Finding:
    more = data.cost(frame, post.PDF, "cpu_seconds", confidence)
    return _finding("C5", frame, more.above(1), more, "× the CPU", "5.2 MB PDF, cold")


def no_gain_without_seeks(frame: pd.DataFrame, confidence: float) -> Finding:
    gain = data.speedup(frame, post.PDF, confidence)
    return _finding(
        "C6", frame, gain.below(NO_GAIN), gain, SPEEDUP, "5.2 MB PDF on a disk that does not seek"
    )


def does_not_pay(reads: pd.DataFrame, copies: pd.DataFrame, confidence: float) -> Finding:
    packed = data.largest(copies, "compressed")
    writing = data.cost(copies, post.PDF, "write_seconds", confidence)
    saved, gain = data.saving(copies, packed), data.speedup(reads, packed, confidence)
    of_packed = "the largest file that is already compressed"
    part = decisive(
        Part(saved < NO_SAVING, Estimate.exact(100 * saved), "% saved", of_packed),
        Part(gain.below(NO_GAIN), gain, SPEEDUP, f"reading {of_packed}"),
        Part(writing.above(1), writing, "× to write", "5.2 MB PDF"),
    )
    return _finding("C7", copies, *part)


def _post_first(frame: pd.DataFrame) -> bool:
    return bool(frame.filesystem.iloc[0] != "hfsplus")


def _sources(frame: pd.DataFrame, file: str = post.PDF) -> list[pd.DataFrame]:
    """The sources that hold a file, with those of the post's file system first."""
    holding = [own for own in data.by_source(frame).values() if len(data.pairs(own, file, "bytes"))]
    return sorted(holding, key=_post_first)


def _hfsplus(frame: pd.DataFrame) -> pd.DataFrame:
    return data.where(frame, "filesystem", "hfsplus")


def _tested(run: Run, parameters: Parameters) -> Iterator[Finding]:
    confidence, swept = parameters.confidence, sweep.gains(run, parameters)
    laptop, ssd = model.on_hard_disk(run, parameters), model.on_ssd(run, parameters)
    reads, copies = data.timed(run), data.copies(run)
    volumes, hard_disk = sorted(data.complete(reads), key=_post_first), _hfsplus(laptop)
    apple = [volume for volume in _sources(reads, post.TEXT) if volume.evidence.iloc[0] == "native"]
    images = [own.assign(evidence=own.input_evidence, input_evidence="") for own in _sources(laptop)]
    rules: tuple[tuple[Callable[[pd.DataFrame, float], Finding], list[pd.DataFrame]], ...] = (
        (saves_space, [*_sources(copies), *images]),
        (partial(faster_on_a_hard_disk, swept=swept), [*filter(data.seeks, volumes), *_sources(hard_disk)]),
        (partial(text_is_slower, swept=swept), [*apple, *_sources(hard_disk, post.TEXT)]),
        (partial(inline_files_gain, swept=swept), [*apple, *_sources(hard_disk, post.TINY)]),
        (costs_cpu, volumes),
        (
            no_gain_without_seeks,
            [*filter(data.never_seeks, volumes), *_sources(_hfsplus(ssd))],
        ),
    )
    for rule, frames in rules:
        yield from (rule(frame, confidence) for frame in frames)
    for volume in volumes:
        yield does_not_pay(volume, copies[copies.source == volume.source.iloc[0]], confidence)
    for _, unit in [] if reads.empty else reads[reads.filesystem == "btrfs"].groupby("unit"):
        yield inlining_gains(unit, confidence)


def _why_untested(claim: str, run: Run) -> str:
    if claim == "C6" and len(model.hfsplus_parts(run)) and not data.zlib_rates(run):
        return f"No volume without seeks was timed, and the modelled SSD needs the rate of {data.ZLIB}."
    return REASONS.get(claim, "No cold read of the 5.2 MB PDF was timed.")


def evaluate(run: Run, parameters: Parameters) -> list[Finding]:
    """What a run says about each claim."""
    found = list(_tested(run, parameters))
    gaps = " ".join(dict.fromkeys(gap["reason"] for gap in run.not_measured("compression")))
    for id in sorted({f"C{number}" for number in range(1, 8)} - {finding.id for finding in found}):
        found.append(Finding.untested(id, run.name, f"{_why_untested(id, run)} {gaps}".strip()))
    return found


def derived(_parameters: Parameters) -> list[Finding]:
    """What the post's own figures show. Its CPU times are of one read each, and so have no interval."""
    return [
        Finding(
            "C1",
            "",
            "derived",
            post.SAVING > 0,
            Estimate.exact(100 * post.SAVING),
            "% saved",
            "the post's PDF",
        ),
        Finding(
            "C5", "", "derived", None, Estimate(post.CPU_RATIO), "× the CPU", "the post's one pair of reads"
        ),
    ]
