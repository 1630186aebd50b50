"""What a run's report asks about compression. docs/report.md gives the rules."""

from collections.abc import Iterator

import pandas as pd

from fslab.analysis import latex, text
from fslab.analysis.compression import data, paced, post
from fslab.analysis.compression.data import OWN, TimedVolume
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.run_report.model import Question, Reply
from fslab.runs.reading import Run

WORTHWHILE_GAIN = 1.25
HARD_DISK_RATE = 200e6

APPLE_COMMANDS = {
    "ditto": "ditto --hfsCompression --noclone FILE COPY  # --noclone from macOS 14",
    "zlib": "build/bin/fs-decmpfs compress FILE COPY",
}


def _command(filesystem: str, method: str) -> str:
    if filesystem == "zfs":
        return f"zfs set compression={method} POOL/DATASET"
    if filesystem == "btrfs":
        return f"mount -o remount,compress-force={method} BTRFS-MOUNT-POINT"
    return APPLE_COMMANDS[method]


def on_each_disk(run: Run, parameters: Parameters) -> Iterator[Reply]:
    """From the largest text, with the method that loads it fastest."""
    for disk, (lead, *_) in data.disks(run).items():
        file = data.largest(lead.copies, "text")
        for method, gain in list(lead.gains(file, parameters.confidence).items())[:1]:
            holds, saved = gain.above(WORTHWHILE_GAIN), text.percent(data.saving(lead.copies, file, method))
            advice, command = "" if holds is None else "On this disk, compress only to save space.", ""
            if holds:
                writing = data.cost(lead.copies, file, "write_seconds", parameters.confidence, method)
                advice = (
                    "Compress large text that is mostly read. Writing it takes "
                    f"{latex.rough(writing.value)}× as long, and existing files stay as they are."
                )
                command = _command(lead.about("filesystem"), method)
            meaning = f"the speed and {saved} smaller, with {method} on {lead.about('volume')}"
            yield Reply(holds, text.interval(gain, "×", 2), meaning, disk, advice, command)


def of_own_files(run: Run, parameters: Parameters) -> Iterator[Reply]:
    """A file counts only if every read of it proved cold."""
    for disk, (lead, *_) in data.disks(run).items():
        stored, reads = data.own_total(lead.copies, "stored_bytes"), data.own_total(lead.reads, "seconds")
        gains = TimedVolume(stored, reads).gains(OWN, parameters.confidence) if len(reads) else {}
        for method, gain in list(gains.items())[:1]:
            saved, count = text.percent(data.saving(stored, OWN, method)), reads.files.iloc[0]
            meaning = f"the speed and {saved} smaller with {method}, for {count} of your files"
            yield Reply(gain.above(WORTHWHILE_GAIN), text.interval(gain, "×", 2), meaning, disk)


def _measured_break_even(reads: pd.DataFrame, confidence: float) -> Reply:
    codecs = dict(list(reads[reads.threads == reads.threads.max()].groupby("method")))
    slowest, *others = sorted(codecs, key=lambda name: paced.break_even(codecs[name], confidence).value)
    speeds = [f"{paced.in_words(codecs[name], confidence)} with {name}" for name in (slowest, *others)]
    holds = paced.break_even(codecs[slowest], confidence).above(HARD_DISK_RATE)
    further = "".join(f"and {speed} " for speed in speeds[1:])
    return Reply(holds, f"up to {speeds[0]}", f"{further}(measured)")


def from_a_hard_disk(run: Run, parameters: Parameters) -> Iterator[Reply]:
    """The measured break-even speed if there is one, and otherwise the formula's."""
    if run.has(paced.TABLE) and len(reads := paced.pairs(run).query("kind == 'text'")):
        yield _measured_break_even(reads, parameters.confidence)
        return
    rates = data.where(data.break_even(run, parameters.confidence), "kind", "text").set_index("codec")
    usual = {"darwin": "lzvn", "freebsd": "lz4"}.get(run.system, "zstd-3")
    for codec in [name for name in (usual, data.ZLIB) if name in rates.index][:1]:
        low, high = rates.break_even[codec].value, rates.decode[codec].value
        holds = True if low > HARD_DISK_RATE else False if high < HARD_DISK_RATE else None
        figure = f"up to a limit of {latex.rough(low / 1e6)} to {latex.rough(high / 1e6)} MB/s with {codec}"
        yield Reply(holds, figure, "(predicted)")


QUESTIONS = (
    Question(
        "Does compressed text load faster from disks as fast as a hard disk, 200 MB/s?",
        from_a_hard_disk,
        f"{latex.rough(post.PLAIN.seconds / post.COMPRESSED.seconds)}× for a PDF on a hard disk",
        True,
        timed_in=("paced", "rates"),
        led_by="linux-codecs",
    ),
    Question(
        "Does it load a quarter faster from this disk?",
        on_each_disk,
        timed_in=("timed",),
        led_by="linux-codecs",
    ),
    Question("Do your own files load a quarter faster when compressed?", of_own_files, timed_in=("timed",)),
)
