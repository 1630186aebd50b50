"""All that the article and the notebook may say of compression: values, and checks on their sentences."""

from collections.abc import Callable
from functools import cached_property, partial

import pandas as pd

from fslab.analysis import latex, stats, text
from fslab.analysis.article import Checks, Values
from fslab.analysis.choice import NoData
from fslab.analysis.claims import published
from fslab.analysis.compression import data, model, paced_values, post, rules, sweep
from fslab.analysis.compression.data import TimedVolume
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.stats import Estimate
from fslab.analysis.study import Study
from fslab.runs.reading import Run

FLOATS = (
    "fragments",
    "speedup",
    "regimes",
    "files",
    "variants",
    "signs",
    "break-even",
    "codecs",
    "writes",
    "paced",
)

CACHE_WORDS = {
    "primed": "after reading another compressed file, as launching a compressed cat would",
    "cold": "straight after mounting",
}
WRITERS = {
    "native": "Apple’s drivers wrote these volumes.",
    "analogue": "Linux’s drivers cannot compress, so we completed each file in the unmounted volume.",
}


def _times(estimate: Estimate) -> str:
    return text.interval(estimate, "×")


def _signed(count: Estimate) -> str:
    if pd.isna(count.value):
        raise NoData("a count")
    value, low, high = (f"{n:+g}".replace("-", "−") if n else "0" for n in vars(count).values())
    return f"{value} [{low}, {high}]" if count.low < count.high else value


class _Traced:
    """The traces that the text is about, on the modelled hard disk."""

    def __init__(self, study: Study[Parameters]) -> None:
        self.runs, self.parameters = study.runs, study.parameters
        self.confidence = study.parameters.confidence

    @property
    def run(self) -> Run:
        return self.runs.first_with(data.TRACES)

    def on(self, filesystem: str) -> pd.DataFrame:
        frame = data.where(model.on_hard_disk(self.run, self.parameters), "filesystem", filesystem)
        if frame.empty:
            raise NoData(filesystem)
        return frame

    def bystanders(self) -> int:
        units = {unit["name"]: unit for unit in self.run.units("compression")}
        return int(units["traced"]["parameters"]["bystanders"])

    def gain(self, file: str) -> Estimate:
        """The speed-up on HFS+ in the central case, with its range over the assumptions."""
        self.swept(file)
        return sweep.speedup(self.run, self.parameters, file)

    def goes_as_posted(self, *files: str) -> bool | None:
        """Whether these files gain or lose as in the post, in the central case."""
        gains = {file: data.speedup(self.on("hfsplus"), file, self.confidence) for file in files}
        return stats.all_of(
            *(gain.above(1) if sweep.GAINED_IN_POST[file] else gain.below(1) for file, gain in gains.items())
        )

    def seeks(self, filesystem: str, file: str) -> Estimate:
        return data.extra(self.on(filesystem), file, "seeks", self.confidence)

    def explanation(self) -> rules.Explanation:
        return rules.explanation(self.on("hfsplus"), self.parameters.drive, self.confidence)

    def swept(self, file: str, **levels: object) -> pd.Series:
        """A file's speed-up on HFS+ under each set of assumptions that has these levels."""
        chosen = sweep.gains(self.run, self.parameters)
        for assumption, level in ({"file": file} | levels).items():
            chosen = data.where(chosen, assumption, level)
        if chosen.empty:
            raise NoData(file)
        return chosen.gain

    @cached_property
    def signs(self) -> pd.DataFrame:
        self.swept(post.PDF)
        return sweep.signs(sweep.gains(self.run, self.parameters))

    def central_case(self) -> str:
        chosen = self.parameters
        distance = f"the data {text.size(chosen.distance * chosen.drive.capacity)} from the catalog"
        place = distance if chosen.distance else "the image as traced"
        launch = (
            f"{1000 * chosen.launch_seconds:g}\N{NO-BREAK SPACE}ms" if chosen.launch_seconds else "no time"
        )
        return latex.listed(
            [
                f"the image spread over {chosen.spread:.0%} of the disk" if chosen.spread else place,
                "the attribute tree’s index cached" if chosen.cache == "primed" else "nothing cached",
                f"{launch} to launch cat",
                "decoding overlapped" if chosen.overlap else "decoding after reading",
            ]
        )


class _Timed:
    """The timed volume that the text is about: the first whose cold reads can test the claims."""

    def __init__(self, study: Study[Parameters]) -> None:
        self.runs, self.confidence = study.runs, study.parameters.confidence

    def holding(self, file: str) -> tuple[Run, TimedVolume]:
        for run in self.runs.having(data.READS):
            for volumes in data.disks(run).values():
                for volume in volumes:
                    if data.complete(volume.reads) and (volume.reads.file == file).any():
                        return run, volume
        raise NoData(file)

    @cached_property
    def volume(self) -> TimedVolume:
        return self.holding(post.PDF)[1]

    def proofs(self, cache: str) -> pd.Series:
        """Whether each read that was meant to find the cache so proved cold."""
        return data.where(data.all_reads(self.holding(post.PDF)[0]), "cache", cache).cold

    def gain(self, file: str) -> Estimate:
        return data.speedup(self.volume.reads, file, self.confidence)

    def cpu(self) -> Estimate:
        return data.cost(self.volume.reads, post.PDF, "cpu_seconds", self.confidence)

    def writing(self, column: str, file: str = post.PDF, method: str = "") -> Estimate:
        return data.cost(self.volume.copies, file, column, self.confidence, method)

    @property
    def largest_text(self) -> str:
        return data.largest(self.volume.reads, "text")

    @cached_property
    def best(self) -> tuple[str, Estimate]:
        """The method with the greatest speed-up on the largest text, and that speed-up."""
        for method, gain in self.volume.gains(self.largest_text, self.confidence).items():
            return method, gain
        raise NoData(self.largest_text)


def _fragments(parameters: Parameters, pick: Callable[[list[int]], int]) -> str:
    if not parameters.drive.rpm:
        raise NoData("a rotating disk")
    each = post.seconds_per_fragment(parameters.drive).values()
    return text.number(pick([post.fragments_needed(seconds) for seconds in each]))


def _post_values(parameters: Parameters) -> Values:
    outside = published("compression")["outside"]
    return {
        "outside.ditto": lambda: text.number(outside["compressed"] / outside["plain"], "×", 2),
        "post.saving": lambda: text.percent(post.SAVING, 3),
        "post.speedup": lambda: text.number(post.SPEEDUP, "×", 2),
        "post.bound": lambda: text.number(post.BOUND, "×"),
        "post.rate": lambda: text.number(post.PLAIN.stored_bytes / post.PLAIN.seconds / 1e6, "MB/s", 2),
        "post.unexplained": lambda: text.number(post.UNEXPLAINED_SECONDS, "s", 2),
        "post.slower": lambda: text.percent(post.TEXT_SLOWDOWN - 1),
        "post.fragments.fewest": partial(_fragments, parameters, min),
        "post.fragments.most": partial(_fragments, parameters, max),
        "disk": lambda: parameters.drive.label,
        "disk.rate": lambda: text.number(parameters.drive.rate / 1e6, "MB/s", 2),
    }


def _traced_values(traced: _Traced) -> Values:
    def seeks(filesystem: str, file: str) -> str:
        return _signed(traced.seeks(filesystem, file))

    return {
        "traced.bystanders": lambda: text.number(traced.bystanders()),
        "traced.layouts": lambda: text.number(data.traced(traced.run).repetition.nunique()),
        "traced.writer": lambda: WRITERS[data.traced(traced.run).evidence.iloc[0]],
        "cache": lambda: CACHE_WORDS[traced.parameters.cache],
        "hfsplus.transfer": lambda: text.number(1000 * traced.explanation().transfer_saved, "ms", 2),
        **{
            f"{filesystem}.{name}.seeks": partial(seeks, filesystem, file)
            for filesystem in ("hfsplus", "apfs")
            for name, file in (("tiny", post.TINY), ("text", post.TEXT))
        },
    }


def _sweep_values(traced: _Traced) -> Values:
    return {
        "central": traced.central_case,
        "hfsplus.tiny": lambda: _times(traced.gain(post.TINY)),
        "hfsplus.executable": lambda: _times(traced.gain(post.EXECUTABLE)),
        "hfsplus.text": lambda: _times(data.inverse(traced.gain(post.TEXT))),
        "hfsplus.pdf": lambda: _times(traced.gain(post.PDF)),
        "sweep.cases": lambda: text.number(len(traced.signs)),
        "sweep.agreeing": lambda: text.number(traced.signs["all"].sum()),
        "sweep.pdf.in-turn": lambda: text.number(traced.swept(post.PDF, overlap=False).max(), "×"),
        "sweep.text.cached": lambda: text.percent(
            (1 / traced.swept(post.TEXT, cached="all") - 1).abs().max()
        ),
    }


def _timed_values(timed: _Timed) -> Values:

    def text_size() -> str:
        return text.size(data.where(timed.volume.copies, "file", timed.largest_text).bytes.iloc[0])

    return {
        "timed.run": lambda: timed.holding(post.PDF)[0].label,
        "timed.reads": lambda: text.number(len(timed.proofs("cold"))),
        "timed.warm": lambda: text.number((~timed.proofs("cold")).sum()),
        "timed.controls": lambda: text.number(len(timed.proofs("warm"))),
        "timed.false": lambda: text.number(timed.proofs("warm").sum()),
        "here": lambda: timed.volume.about("label"),
        "here.method": lambda: data.zlib_method(timed.volume.reads),
        "here.pdf": lambda: _times(timed.gain(post.PDF)),
        "here.cpu": lambda: _times(timed.cpu()),
        "here.write": lambda: _times(timed.writing("write_seconds")),
        "here.change": lambda: _times(timed.writing("change_seconds")),
        "best": lambda: timed.best[0],
        "best.size": text_size,
        "best.saving": lambda: text.percent(
            data.saving(timed.volume.copies, timed.largest_text, timed.best[0])
        ),
        "best.read": lambda: _times(timed.best[1]),
    }


def _codec(study: Study[Parameters], codec: str, kind: str, column: str) -> Estimate:
    """A codec's rate or break-even speed on a kind of content."""
    rates = data.break_even(study.runs.first_with(data.RATES), study.parameters.confidence)
    found: Estimate = rates.loc[rates.codec.str.startswith(codec) & (rates.kind == kind), column].iloc[0]
    return found


def _codec_values(study: Study[Parameters]) -> Values:
    def limit(kind: str) -> str:
        return text.number(_codec(study, "zlib", kind, "break_even").value / 1e6, "MB/s", 2)

    def lz4_over_zlib() -> str:
        lz4, zlib = (_codec(study, codec, "text", "decode").value for codec in ("lz4", "zlib"))
        return text.number(lz4 / zlib, "×", 2)

    return {
        "zlib.even.text": partial(limit, "text"),
        "zlib.even.pdf": partial(limit, "pdf"),
        "lz4": lz4_over_zlib,
    }


def values(study: Study[Parameters]) -> Values:
    """The text of each value."""
    traced = _Traced(study)
    measured = _traced_values(traced) | _sweep_values(traced) | _timed_values(_Timed(study))
    return _post_values(study.parameters) | measured | _codec_values(study) | paced_values.values(study)


def checks(study: Study[Parameters]) -> Checks:
    """Whether each sentence that states a direction is true."""
    traced, timed = _Traced(study), _Timed(study)

    def near_data_cancels_the_gain() -> bool:
        return bool(traced.swept(post.EXECUTABLE, distance=0, cached="index").median() <= 1)

    def each_range_holds_both_signs() -> bool:
        return all(traced.gain(file).side(1) == "neither" for file in sweep.GAINED_IN_POST)

    def lz4_is_faster() -> bool | None:
        return _codec(study, "lz4", "text", "decode").above(_codec(study, "zlib", "text", "decode").high)

    return paced_values.checks(study) | {
        "hfsplus.explanation": lambda: traced.explanation().holds,
        "hfsplus.tiny.no-seek-saved": lambda: traced.seeks("hfsplus", post.TINY).within(0, float("inf")),
        "apfs.text.no-extra": lambda: traced.seeks("apfs", post.TEXT).within(-float("inf"), 0),
        "apfs.tiny.seek-saved": lambda: traced.seeks("apfs", post.TINY).below(0),
        "central.signs": lambda: traced.goes_as_posted(*sweep.GAINED_IN_POST),
        "sweep.near.no-gain": near_data_cancels_the_gain,
        "sweep.pdf.needs-overlap": lambda: bool(traced.swept(post.PDF, overlap=False).max() < rules.NO_GAIN),
        "sweep.text.needs-a-miss": lambda: bool(
            traced.swept(post.TEXT, cached="all").between(1 / rules.NO_GAIN, rules.NO_GAIN).all()
        ),
        "sweep.undecided": each_range_holds_both_signs,
        "lz4.faster": lz4_is_faster,
        "best.costs-time": lambda: timed.best[1].below(1),
    }
