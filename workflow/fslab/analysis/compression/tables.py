"""All that a run measured of compression, as the tables of its report."""

import zlib
from collections.abc import Iterator

import pandas as pd

from fslab.analysis.compression import data, model, paced
from fslab.analysis.compression.data import OWN, PLAIN, TimedVolume
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run


def _own_files(total: pd.DataFrame) -> str:
    count = total.files.iloc[0]
    return "your 1 file" if count == 1 else f"your {count} files"


def _contents(frame: pd.DataFrame) -> str:
    """Which of the machine's files were measured. Synthetic files and older runs have no checksums."""
    checksums = "".join(sorted(frame.reindex(columns=["checksum"]).checksum.dropna().unique()))
    return checksums and f"real files with checksum {zlib.crc32(checksums.encode()):08x}"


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
    files = _contents(volume.copies)
    return [
        Table(f"Speed-up of a cold read on {name}", "× plain", evidence, gains, files, "File", plot=leads),
        Table(f"Space stored on {name}", "KB", evidence, stored, files, "File"),
        *(
            Table(f"{title} on {name}", "ms", evidence, _milliseconds(*source, confidence), files, "File")
            for title, source in times.items()
        ),
    ]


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
    return Section(
        disk,
        [table for volume in volumes for table in _timed_tables(run, volume, confidence, volume is lead)],
        list(_caveats(lead)),
        [sentence for volume in volumes for sentence in _discarded(run, volume)],
    )


def _paced_tables(run: Run, confidence: float) -> Iterator[Table]:
    if not run.has(paced.TABLE):
        return
    measures = [
        Measure.of_samples(
            f"{data.KINDS[kind]} at {rate / 1e6:,.0f} MB/s",
            method + (f", {threads} threads" if threads > 1 else ", 1 thread" if threads else ""),
            own.bytes / own.seconds / 1e6,
            confidence,
        )
        for (kind, rate, method, threads), own in paced.pairs(run).groupby(["kind", "rate", *paced.CASE[1:]])
    ]
    files = _contents(run.table(paced.TABLE))
    yield Table("Compressed read from a disk of a set speed", "MB/s", "analogue", measures, files, "File")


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
    files = _contents(passes)
    yield Table("Space saved by each codec", "%", "analogue", saved, files, "Codec")
    for title, column in (("Decoding", "decompress_seconds"), ("Encoding", "compress_seconds")):
        rates = [
            Measure.of_samples(codec, kind, own.bytes / own[column] / 1e6, confidence)
            for codec, kind, own in cells
        ]
        yield Table(f"{title} rate on one thread", "MB/s", "analogue", rates, files, "Codec")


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
    tables = [
        *_paced_tables(run, confidence),
        *_codec_tables(run, confidence),
        *_trace_tables(run, parameters),
    ]
    return found + ([Section("", tables)] if tables else [])
