"""What one run means for its reader: whether compression pays on each disk, and all that was measured."""

from collections.abc import Iterator

import pandas as pd

from fslab.analysis import latex, stats, text
from fslab.analysis.compression import data, model, post, sweep
from fslab.analysis.compression.data import OWN, PLAIN, TimedVolume
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

CONCLUSIONS = {
    "above": "Compress large files that shrink well and are mostly read: they load faster too.",
    "below": "Compress only to save space: here a compressed file loads more slowly.",
    "neither": "Compress to save space, and expect no clear change in load time.",
}
TOO_FEW = "Compression saves space, but there are too few cold reads to say whether it saves time."

APPLE_COMMANDS = {
    "ditto": "ditto --hfsCompression --noclone FILE COPY  # before macOS 14, leave out --noclone",
    "zlib": "build/bin/fs-decmpfs compress FILE COPY",
}


def _command(filesystem: str, method: str) -> str:
    if filesystem == "zfs":
        return f"zfs set compression={method} POOL/DATASET"
    if filesystem == "btrfs":
        return f"mount -o remount,compress-force={method} BTRFS-MOUNT-POINT"
    return APPLE_COMMANDS[method]


def _own_files(total: pd.DataFrame) -> str:
    count = total.files.iloc[0]
    return "your 1 file" if count == 1 else f"your {count} files"


def _rows(frame: pd.DataFrame, column: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """The label and samples of each file, the smallest first, and last the total of the reader's files."""
    if frame.empty:
        return
    for _, own in frame[frame.kind != OWN].groupby(["bytes", "kind"]):
        yield data.file_label(own.kind.iloc[0], own.bytes.iloc[0]), own
    if len(total := data.own_total(frame, column)):
        yield f"{_own_files(total)}, in all", total


def _by_method(samples: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    order = sorted(set(samples.method), key=lambda method: (method != PLAIN, method))
    return [(method, samples[samples.method == method]) for method in order]


def _milliseconds(frame: pd.DataFrame, column: str, confidence: float) -> list[Measure]:
    return [
        Measure.of_samples(row, method, 1000 * own[column].dropna(), confidence)
        for row, samples in _rows(frame, column)
        for method, own in _by_method(samples)
    ]


def _medians(frame: pd.DataFrame, column: str, scale: float = 1) -> list[Measure]:
    return [
        Measure.exact(row, method, scale * own[column].median())
        for row, samples in _rows(frame, column)
        for method, own in _by_method(samples)
    ]


def _speedups(frame: pd.DataFrame, confidence: float) -> list[Measure]:
    return [
        Measure(row, method, data.speedup(samples, samples.file.iloc[0], confidence, method))
        for row, samples in _rows(frame, "seconds")
        for method in sorted(set(samples.method) - {PLAIN})
    ]


def _timed_tables(run: Run, volume: TimedVolume, confidence: float, leads: bool) -> list[Table]:
    name, evidence = volume.about("volume"), volume.about("evidence")
    warm = data.where(data.timed(run, "warm"), "source", volume.about("source"))
    times = {
        "Cold read time": (volume.reads, "seconds"),
        "CPU time of a cold read": (volume.reads, "cpu_seconds"),
        "Warm read time": (warm, "seconds"),
        "Time to write": (volume.copies, "write_seconds"),
        "Time to change 4 KiB": (volume.copies, "change_seconds"),
    }
    gains, stored = _speedups(volume.reads, confidence), _medians(volume.copies, "stored_bytes", 1e-3)
    return [
        Table(f"Speed-up of a cold read on {name}", "× plain", evidence, gains, rows="File", plot=leads),
        Table(f"Space stored on {name}", "KB", evidence, stored, rows="File"),
        *(
            Table(f"{title} on {name}", "ms", evidence, _milliseconds(*source, confidence), rows="File")
            for title, source in times.items()
        ),
    ]


def _as_fast(gain: Estimate) -> str:
    return f"{text.interval(gain, '×')} as fast"


def _choice(volume: TimedVolume, file: str, gains: dict[str, Estimate], confidence: float) -> Iterator[str]:
    """Whether to compress, from one file; and with which method, if one is clearly the fastest to load."""
    best, gain = next(iter(gains.items()))
    yield TOO_FEW if pd.isna(gain.low) else CONCLUSIONS[gain.side(1)]
    size = text.size(volume.copies.bytes[volume.copies.file == file].iloc[0])
    saved = text.percent(data.saving(volume.copies, file, best))
    writing = data.cost(volume.copies, file, "write_seconds", confidence, best)
    yield (
        f"On {volume.about('volume')}, {best} saves {saved} of "
        f"a {size} text, which then loads {_as_fast(gain)} as a plain copy and takes "
        f"{latex.interval(writing, '×')} as long to write."
    )
    if len(gains) > 1 and pd.notna(gain.low):
        reads = volume.reads[volume.reads.file == file]
        tied = stats.contenders({name: 1 / reads.seconds[reads.method == name] for name in gains}, confidence)
        yield (
            f"The load times of {latex.listed(tied)} cannot be told apart."
            if len(tied) > 1
            else f"{tied[0]} loads faster than {latex.listed([name for name in gains if name not in tied])}."
        )


def _about_own_files(volume: TimedVolume, confidence: float) -> Iterator[str]:
    stored, reads = data.own_total(volume.copies, "stored_bytes"), data.own_total(volume.reads, "seconds")
    if stored.empty:
        return
    savings = [f"{name} saves {text.percent(data.saving(stored, OWN, name))}" for name in volume.methods]
    sample = f"{_own_files(stored)} sampled from own_folder ({text.size(stored.bytes.iloc[0])} in all)"
    yield f"Of {sample}, {latex.listed(savings)}."
    speeds = TimedVolume(stored, reads).gains(OWN, confidence) if len(reads) else {}
    if not speeds:
        yield "None of them proved cold in every read, so they have no total load time."
        return
    count = reads.files.iloc[0]
    which = "they" if count == stored.files.iloc[0] else f"the {count} whose reads all proved cold"
    loads = latex.listed([f"{_as_fast(gain)} with {name}" for name, gain in speeds.items()])
    yield f"Together {which} load {loads}."


def _caveats(volume: TimedVolume) -> Iterator[str]:
    if volume.about("evidence") != "native":
        yield f"This is the compression of {volume.about('volume')}, which says nothing of a Mac's speed."
    by_ditto = volume.copies[volume.copies.method == "ditto"]
    if left := by_ditto.file[by_ditto.codec == "none"].nunique():
        yield f"ditto left {left} of {by_ditto.file.nunique()} files uncompressed, without saying so."


def _discarded(run: Run, volume: TimedVolume) -> Iterator[str]:
    reads, name = data.where(data.all_reads(run), "source", volume.about("source")), volume.about("volume")
    cold, warm = (data.where(reads, "cache", cache) for cache in ("cold", "warm"))
    if failed := len(data.where(cold, "cold", False)):
        yield f"On {name}, {failed} of {len(cold)} reads did not prove cold, and are left out."
    if passed := len(data.where(warm, "cold", True)):
        yield f"On {name}, {passed} of {len(warm)} warm reads passed as cold, perhaps from other I/O."


def _disk_section(run: Run, disk: str, volumes: list[TimedVolume], confidence: float) -> Section:
    lead = volumes[0]
    file = data.largest(lead.copies, "text")
    if gains := lead.gains(file, confidence):
        advice = list(_choice(lead, file, gains, confidence))
        commands = [_command(lead.about("filesystem"), next(iter(gains)))]
    else:
        name = lead.about("volume")
        advice, commands = (
            [f"On {name}, no read of the largest text proved cold, so only sizes and writes count."],
            [],
        )
    return Section(
        disk,
        [*advice, *_about_own_files(lead, confidence), *_caveats(lead)],
        [table for volume in volumes for table in _timed_tables(run, volume, confidence, volume is lead)],
        [sentence for volume in volumes for sentence in _discarded(run, volume)],
        commands,
    )


def _about_codecs(run: Run, confidence: float) -> Iterator[str]:
    on_text = data.where(data.break_even(run, confidence), "kind", "text")
    limits = [
        f"{text.number(speed.value / 1e6, 'MB/s', 2)} with {codec}"
        for codec, speed in zip(on_text.codec, on_text.break_even, strict=True)
    ]
    if limits:
        yield (
            "On this processor, a large text that is read and then decoded loads faster than a plain one if "
            f"the disk is slower than {latex.listed(limits)}."
        )


def _codec_tables(run: Run, confidence: float) -> Iterator[Table]:
    passes = run.table(data.RATES)
    if passes.empty:
        return
    cells = [
        (own.codec.iloc[0], data.KINDS[own.kind.iloc[0]], own) for _, own in passes.groupby(["codec", "kind"])
    ]
    saved = [
        Measure.exact(codec, kind, 100 * (1 - own.stored_bytes / own.bytes).median())
        for codec, kind, own in cells
    ]
    yield Table("Space saved by each codec", "%", "analogue", saved, rows="Codec")
    for title, column in (("Decoding", "decompress_seconds"), ("Encoding", "compress_seconds")):
        rates = [
            Measure.of_samples(codec, kind, own.bytes / own[column] / 1e6, confidence)
            for codec, kind, own in cells
        ]
        yield Table(f"{title} rate on one thread", "MB/s", "analogue", rates, rows="Codec")


def _about_the_model(run: Run, parameters: Parameters) -> Iterator[str]:
    if (swept := sweep.gains(run, parameters)).empty:
        return
    gains = [
        f"{post.NAMES[file]} {latex.interval(sweep.speedup(run, parameters, file), '×')}"
        for file in post.FILES
        if (swept.file == file).any()
    ]
    yield (
        f"Compressed with zlib on HFS+, and on a model of a {parameters.drive.label}, the post's "
        f"files give these speed-ups: {latex.listed(gains)}. No disk was timed for this, and any range "
        "is over the model's assumptions."
    )


def _about_traces(run: Run) -> Iterator[str]:
    for name, frame in data.by_source(data.where(data.traced(run), "cache", "cold")).items():
        if len(total := data.own_total(frame, "stored_bytes")):
            saved = text.percent(data.saving(total, OWN))
            yield f"On {name}, Apple's format saves {saved} of {_own_files(total)} sampled from own_folder."


def _trace_tables(run: Run, parameters: Parameters) -> Iterator[Table]:
    for name, frame in data.by_source(model.on_hard_disk(run, parameters)).items():
        evidence = frame.input_evidence.iloc[0]
        # An interval over the layouts would hide the far greater doubt about the model's assumptions.
        gains = [
            Measure(
                row, data.zlib_method(samples), Estimate(data.central_speedup(samples, samples.file.iloc[0]))
            )
            for row, samples in _rows(frame, "seconds")
        ]
        stored = _medians(frame, "stored_bytes", 1e-3)
        yield Table(f"Space stored on traced {name}", "KB", evidence, stored, rows="File")
        yield Table(
            f"Seeks of a read on traced {name}", "seeks", evidence, _medians(frame, "seeks"), rows="File"
        )
        yield Table(
            f"Speed-up on traced {name}",
            "× plain",
            "modelled",
            gains,
            f"one set of assumptions about a {parameters.drive.label}",
            "File",
        )


def sections(run: Run, parameters: Parameters) -> list[Section]:
    """One section for each timed disk, and one for the codecs and the traces, which depend on no disk."""
    confidence = parameters.confidence
    found = [_disk_section(run, disk, volumes, confidence) for disk, volumes in data.disks(run).items()]
    if tables := [*_codec_tables(run, confidence), *_trace_tables(run, parameters)]:
        found.append(
            Section(
                "",
                [*_about_codecs(run, confidence), *_about_the_model(run, parameters), *_about_traces(run)],
                tables,
            )
        )
    return found
