"""A run's reads and writes as tidy frames, and comparisons between the plain and the compressed copies.

A frame of samples has a row for each `source` (a volume, or a file system on a modelled disk), `file`,
`method` and `repetition`, with `seconds`, `device_bytes` and how the copy is stored. `label` names the source
for a reader, and in timed frames `disk` is the label of the scratch folder that it was in.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fslab import traces
from fslab.analysis import stats
from fslab.analysis.choice import per_run
from fslab.analysis.compression import post
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

PLAIN = "plain"
OWN = "own"  # The kind of the reader's own files, and the `file` of their total.
KINDS = {"text": "text", "executable": "executable", "pdf": "PDF", "compressed": "incompressible"}

READS, COPIES, TRACES, RATES = (f"compression_{name}" for name in ("reads", "copies", "traces", "rates"))

# The codec of the post, and of the traced copies, by its name in the table of rates.
ZLIB = "zlib-5"

# Half a turn at 15,000 rpm. No rotating disk serves a cold read faster, but an image on an SSD may be slower.
SEEKING_SECONDS = 0.002


def _disks(run: Run) -> dict[str, str]:
    """Where each unit's volumes lay: in a scratch folder, or in the reader's own dataset."""
    in_scratch = {
        unit["name"]: volume["scratch"]
        for unit in run.units("compression")
        for volume in unit.get("volumes", ())
        if "scratch" in volume
    }
    return in_scratch | {"timed-dataset": "your ZFS dataset"}


def _media(run: Run) -> dict[str, str | None]:
    """What the system reported under each scratch folder: ssd, rotating, virtual, or None."""
    machines = run.info.get("machine", ())
    return {label: each["disk_medium"] for label, each in zip(run.scratch_labels, machines, strict=False)}


def _with_source(run: Run, table: str) -> pd.DataFrame:
    frame = run.table(table)
    if frame.empty:
        return frame
    several = frame.groupby("volume")["unit"].transform("nunique") > 1
    disks = frame.unit.replace(_disks(run))
    return frame.assign(
        source=frame.volume.mask(several, frame.volume + " (" + frame.unit + ")"),
        label=frame.volume.mask(several, frame.volume + " on " + disks),
        disk=disks,
        medium=disks.map(_media(run)),
    )


def copies(run: Run) -> pd.DataFrame:
    """How each timed copy is stored, and what it cost to write and to change."""
    return _with_source(run, COPIES)


@per_run
def all_reads(run: Run) -> pd.DataFrame:
    """Every timed read, whether or not it proved cold, with how its copy is stored."""
    if not (run.has(READS) and run.has(COPIES)):
        return pd.DataFrame()
    key = ["unit", "volume", "file", "method", "repetition"]
    reads = _with_source(run, READS).merge(copies(run)[[*key, "codec", "regime", "stored_bytes"]], on=key)
    reads["cpu_seconds"] = reads.user_seconds + reads.system_seconds + reads.kernel_seconds.fillna(0)
    return reads


def timed(run: Run, cache: str = "cold") -> pd.DataFrame:
    """The timed reads. A read that was meant to be cold is here only if it proved so."""
    reads = all_reads(run)
    return reads if reads.empty else reads[(reads.cache == cache) & (reads.cold | (cache == "warm"))]


@per_run
def traced(run: Run) -> pd.DataFrame:
    """The traced reads, with their raw counts. A seek is any read that does not continue the one before."""
    frame = run.table(TRACES)
    if frame.empty:
        return frame
    reads = [traces.decode(text) for text in frame.trace]
    return frame.assign(
        source=frame.volume,
        label=frame.volume,
        trace=pd.Series(reads, dtype=object),
        seeks=[len(trace.runs) for trace in reads],
        device_bytes=[traces.counts(trace)["bytes"] for trace in reads],
    )


def where(frame: pd.DataFrame, column: str, value: object) -> pd.DataFrame:
    """The rows with that value. The frame of a missing table has no columns, and gives no rows."""
    return frame if frame.empty else frame[frame[column] == value]


def file_label(kind: str, size: int) -> str:
    """Such as `text, 45,000 B`. The size is exact, since some files differ by one byte."""
    return f"{KINDS.get(kind, 'your file')}, {size:,}\N{NO-BREAK SPACE}B"


def own_total(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """One source's sum over the reader's own files, as samples of the file `OWN`, with the number of `files`.

    A file counts only if it has a value for every method and repetition, so each sum has the same files.
    """
    own = where(frame, "kind", OWN)
    if own.empty:
        return own
    cells = own.pivot_table(column, ["file", "bytes"], ["method", "repetition"])
    cells = cells.reindex(columns=pd.MultiIndex.from_product(cells.columns.levels)).dropna()
    if cells.empty:
        return own.iloc[:0]
    size = sum(cells.index.get_level_values("bytes"))
    return cells.sum().rename(column).reset_index().assign(file=OWN, kind=OWN, bytes=size, files=len(cells))


def by_source(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The samples of each source, by name."""
    return {} if frame.empty else dict(list(frame.groupby("source")))


def zlib_method(frame: pd.DataFrame) -> str:
    """The method that uses the post's codec, or failing that any that compresses."""
    methods = sorted(set(frame.method.unique()) - {PLAIN})
    return next(
        (name for name in methods if name.startswith(("zlib", "gzip"))), methods[0] if methods else ""
    )


def pairs(frame: pd.DataFrame, file: str, column: str, method: str = "") -> pd.DataFrame:
    """One source's values for a file, as `plain` and `compressed`, in the repetitions that have both."""
    # A report calls this hundreds of times, and pandas' own filtering would be most of its cost.
    files, methods, repetitions, values = (
        frame[name].to_numpy() for name in ("file", "method", "repetition", column)
    )
    known = (files == file) & pd.notna(values)
    plain, compressed = (known & (methods == name) for name in (PLAIN, method or zlib_method(frame)))
    both, left, right = np.intersect1d(repetitions[plain], repetitions[compressed], return_indices=True)
    forms = {PLAIN: values[plain][left], "compressed": values[compressed][right]}
    return pd.DataFrame(forms, pd.Index(both, name="repetition"))


def speedup(frame: pd.DataFrame, file: str, confidence: float, method: str = "") -> Estimate:
    """The plain copy's time over the compressed one's."""
    both = pairs(frame, file, "seconds", method)
    return stats.ratio(both.plain, both.compressed, confidence, paired=True)


def central_speedup(frame: pd.DataFrame, file: str) -> float:
    """The same with no interval, for a modelled figure whose doubt lies in its assumptions."""
    medians = pairs(frame, file, "seconds").median()
    return float(medians.plain / medians.compressed)


def cost(frame: pd.DataFrame, file: str, column: str, confidence: float, method: str = "") -> Estimate:
    """The compressed copy's value over the plain one's."""
    both = pairs(frame, file, column, method)
    return stats.ratio(both.compressed, both.plain, confidence, paired=True)


def inverse(ratio: Estimate) -> Estimate:
    """A speed-up as a ratio of times."""
    return Estimate(1 / ratio.value, 1 / ratio.high, 1 / ratio.low)


def extra(frame: pd.DataFrame, file: str, column: str, confidence: float) -> Estimate:
    """The compressed copy's value less the plain one's."""
    both = pairs(frame, file, column)
    return stats.median(both.compressed - both.plain, confidence)


def saving(frame: pd.DataFrame, file: str, method: str = "") -> float:
    """The share of the plain copy's stored bytes that the compressed one does without."""
    both = pairs(frame, file, "stored_bytes", method)
    return float(1 - both.compressed.median() / both.plain.median()) if len(both) else math.nan


def plain_seconds(frame: pd.DataFrame, file: str) -> pd.Series:
    return frame.seconds[(frame.file == file) & (frame.method == PLAIN)]


def complete(reads: pd.DataFrame) -> list[pd.DataFrame]:
    """The timed volumes with cold reads of both the PDF and the 45 KB text, which verdicts rest on."""
    volumes = by_source(reads).values()
    return [own for own in volumes if all(len(pairs(own, file, "seconds")) for file in (post.PDF, post.TEXT))]


def seeks(frame: pd.DataFrame) -> bool:
    """Whether a timed volume lay on a disk reported as rotating, and read no faster than one can."""
    return bool(frame.medium.iloc[0] == "rotating") and _slow(frame)


def never_seeks(frame: pd.DataFrame) -> bool:
    """Whether it lay on an SSD, or read faster than a rotating disk can. A slow unknown disk is neither."""
    return bool(frame.medium.iloc[0] == "ssd") or not _slow(frame)


def _slow(frame: pd.DataFrame) -> bool:
    return bool(plain_seconds(frame, post.TEXT).median() > SEEKING_SECONDS)


def largest(frame: pd.DataFrame, kind: str) -> str:
    """The name of the largest file of a kind, or an empty one."""
    files = frame[frame.kind == kind].sort_values("bytes").file
    return str(files.iloc[-1]) if len(files) else ""


@dataclass(frozen=True)
class TimedVolume:
    """One volume's `copies`, and those of its cold `reads` that proved cold."""

    copies: pd.DataFrame
    reads: pd.DataFrame

    def about(self, column: str) -> str:
        """What all its rows share, such as `label`, `disk`, `filesystem` or `evidence`."""
        return str(self.copies[column].iloc[0])

    @property
    def methods(self) -> list[str]:
        """Its ways to compress."""
        return sorted(set(self.copies.method) - {PLAIN})

    def gains(self, file: str, confidence: float) -> dict[str, Estimate]:
        """Each method's speed-up on a file, the greatest first. The intervals hold together."""
        level = stats.corrected(confidence, len(self.methods))
        measured = [method for method in self.methods if len(pairs(self.reads, file, "seconds", method))]
        gains = {method: speedup(self.reads, file, level, method) for method in measured}
        return dict(sorted(gains.items(), key=lambda item: -item[1].value))


@per_run
def disks(run: Run) -> dict[str, list[TimedVolume]]:
    """The timed volumes of each disk. A Mac's own volume leads, and otherwise the one with most files."""
    written, reads = copies(run), timed(run)
    none = written.iloc[:0].assign(seconds=math.nan, cpu_seconds=math.nan)
    found: dict[str, list[TimedVolume]] = {}
    for source, own in [] if written.empty else written.groupby("source", sort=False):
        volume = TimedVolume(own, none if reads.empty else where(reads, "source", source))
        found.setdefault(volume.about("disk"), []).append(volume)

    def rank(volume: TimedVolume) -> tuple[bool, int, str]:
        return volume.about("filesystem") != "host", -volume.copies.file.nunique(), volume.about("source")

    return {disk: sorted(volumes, key=rank) for disk, volumes in found.items()}


@per_run
def break_even(run: Run, confidence: float) -> pd.DataFrame:
    """For each codec and kind, its rates and the disk speed below which a large file loads faster.

    Reading and then decoding takes (1 - saving) / disk + 1 / decode for each byte, which is less than
    1 / disk while disk < saving * decode. If the two overlap fully, the limit is the decoding rate itself.
    """
    frame = run.table(RATES)
    rows = []
    for (codec, kind), passes in [] if frame.empty else frame.groupby(["codec", "kind"]):
        saved = float(1 - (passes.stored_bytes / passes.bytes).median())
        decode = stats.median(passes.bytes / passes.decompress_seconds, confidence)
        encode = stats.median(passes.bytes / passes.compress_seconds, confidence)
        rows.append((codec, kind, saved, encode, decode, decode.scaled(saved)))
    return pd.DataFrame(rows, columns=["codec", "kind", "saving", "encode", "decode", "break_even"])


def zlib_rates(run: Run) -> dict[str, float]:
    """The run's own decoding rate for each kind that the post's codec shrinks."""
    rates = break_even(run, 0.95)
    shrinking = rates[(rates.codec == ZLIB) & (rates.saving > 0.01)] if len(rates) else rates
    return {row.kind: row.decode.value for row in shrinking.itertuples()}
