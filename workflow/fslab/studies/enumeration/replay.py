"""Time stretches of a kept run's traces on the disk under each scratch folder."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fslab import traces
from fslab.config import Tree
from fslab.errors import CommandError, Unavailable, UserError
from fslab.hosts import machine
from fslab.hosts.base import Record
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.runs.reading import load_run
from fslab.runtime.paths import kept_runs
from fslab.studies.base import Row, Step, Unit, shuffled
from fslab.traces import BLOCK, Trace
from fslab.volumes.directory import Directory

USUAL_RUN = "linux-enumeration"
REFUSED = 3  # fs-replay's status for a file that is badly fragmented, or cannot be read cold
LONGEST_READ = 256  # blocks
WRITE_RATE = 100e6  # bytes a second, for the estimate
KEPT_COLUMNS = ("experiment", "filesystem", "variant", "state", "files", "churn", "cycle")
RESULTS = ("requests", "bytes", "seconds", "user_seconds", "system_seconds", "read_bytes", "cold", "pieces")


class SpanFile(Directory):
    """A file in the scratch that is as long as the traces' span, with every block written."""

    kind = "replay"

    def __init__(self, site: Site, name: str, scratch: Scratch, size: int) -> None:
        super().__init__(site, name, scratch)
        self.size = size
        self.medium = _medium(site, scratch)

    def obstacle(self) -> str | None:
        if self.medium == "hard-disk" or self.site.config.study["enumeration"]["replay"]["when"] == "always":
            return None
        return (
            "The scratch folder is not known to be on a hard disk.\n"
            "Choose one that is, or set study.enumeration.replay.when=always to replay on this one."
        )

    def open(self, stack: ExitStack) -> None:
        super().open(stack)
        self._program("write", bytes=self.size)

    def read(self, reads: Trace, **options: Any) -> Record:
        """fs-replay's report on these reads."""
        pairs = zip((reads.start * BLOCK).tolist(), (reads.length * BLOCK).tolist(), strict=True)
        self.host.write_text(f"{self.path}/reads", "".join(f"{offset} {size}\n" for offset, size in pairs))
        self.flush()  # Otherwise the list would be written out during the reads.
        return self._program("read", f"{self.path}/reads", **options)

    def _program(self, command: str, *more: str, **options: Any) -> Record:
        try:
            return self.run("fs-replay", command, f"{self.path}/span", *more, **options)[0]
        except CommandError as error:
            if error.status == REFUSED:
                raise Unavailable(str(error).replace(f"{self.path}/span", "its file")) from None
            raise


@dataclass(frozen=True)
class Stretch:
    """Consecutive reads of a trace, and the columns that say where they come from."""

    reads: Trace
    columns: Record

    @property
    def name(self) -> str:
        return "{filesystem} {variant}, cycle {cycle}, depth {depth}, part {repetition}".format(
            **self.columns
        )


def on_scratch(site: Site) -> list[Unit]:
    """Within a repetition, one stretch of each trace at each depth, in a random order."""
    settings = site.config.study["enumeration"]["replay"]
    if settings["when"] == "never" or not (kept := _kept_traces(settings)):
        return []
    span = max(int(reads.end.max()) for _, reads in kept) * BLOCK
    stretches = [
        stretch
        for repetition in range(settings["repetitions"])
        for stretch in shuffled(_stretches(kept, settings, repetition), site.config.seed, repetition)
    ]
    limit = settings["seconds"] / len(stretches)
    steps = []
    for number, scratch in enumerate(site.scratches, 1):
        file = SpanFile(site, f"scratch-{number}", scratch, span)
        for stretch in stretches:
            written = span if stretch is stretches[0] else 0
            work = partial(_time, file, stretch, limit)
            steps.append(Step(file, stretch.name, work, limit + written / WRITE_RATE, written))
    parameters = {key: value for key, value in settings.items() if key != "when"}
    content = [(columns, hashlib.sha256(np.stack([r.start, r.length])).hexdigest()) for columns, r in kept]
    private = {"traces": content, "media": [_medium(site, scratch) for scratch in site.scratches]}
    return [Unit("replay", parameters, steps, ("fs-replay",), span, private)]


def _medium(site: Site, scratch: Scratch) -> str:
    """As declared, where the timed images lie in this scratch folder; or else as the system reports it."""
    settings = site.config.study["enumeration"]
    if scratch is site.scratch and not settings["volumes"] and settings["medium"] != "unknown":
        return str(settings["medium"])
    storage = site.cached((_medium, scratch.parent), partial(machine.storage, site.host, scratch.parent))
    return "hard-disk" if storage["disk_medium"] == "rotating" else storage["disk_medium"] or "unknown"


def _kept_traces(settings: Tree) -> list[tuple[Record, Trace]]:
    """The first seed's ageing at cycles 0, 1, the last and the marks: its columns, and what to read."""
    name, runs = settings["run"], kept_runs()
    rows = load_run(runs[name], name).table("enumeration_traces") if name in runs else None
    if rows is not None and not rows.empty:
        rows = rows.query("experiment == 'ageing' and state == 'aged' and repetition == 0")
        rows = rows[rows.variant.isin(["plain", "listing"]) & rows.trace.notna()]
    if rows is None or rows.empty:
        if settings["when"] == "auto" and name == USUAL_RUN:  # Nobody asked for it.
            return []
        raise UserError(
            f"There is no kept run called {name} with traces of ageing.\n"
            "Set study.enumeration.replay.run to one, or set study.enumeration.replay.when=never."
        )
    if "order" in rows:  # In the table of replays, `listing` marks Linux's HFS+ read without its look-ups.
        on_linux = (rows.filesystem == "hfsplus") & (rows.evidence != "native")
        rows = rows.assign(variant=rows.variant.mask(on_linux, "listing"))
    rows = rows[rows.cycle.isin([0, 1, rows.cycle.max(), *settings["marks"]])]
    return [
        (
            {key: row[key] for key in KEPT_COLUMNS}
            | {"source_run": name, "source_evidence": row["evidence"]},
            commands(traces.decode(row["trace"]), join=settings["join_adjacent"]),
        )
        for row in rows.to_dict("records")
    ]


def commands(trace: Trace, join: bool) -> Trace:
    """The reads that replay a trace: rebased to start at block 0, and none longer than 1 MiB."""
    reads = trace.runs if join else trace
    parts = -(-reads.length // LONGEST_READ)
    before = (np.arange(parts.sum()) - np.repeat(np.cumsum(parts) - parts, parts)) * LONGEST_READ
    start = np.repeat(reads.start - reads.start.min(), parts) + before
    return Trace(start, np.minimum(np.repeat(reads.length, parts) - before, LONGEST_READ))


def _stretches(kept: list[tuple[Record, Trace]], settings: Tree, repetition: int) -> Iterator[Stretch]:
    """One stretch of each trace at each depth.

    The traces of one file system read many of the same blocks, and the drive's own cache cannot be emptied.
    So they take turns along the enumeration, and no part of it is replayed twice.
    """
    for filesystem in dict.fromkeys(columns["filesystem"] for columns, _ in kept):
        own = [
            (*each, depth)
            for each in kept
            if each[0]["filesystem"] == filesystem
            for depth in settings["depths"]
        ]
        slots = len(own) * settings["repetitions"]
        for slot, (columns, reads, depth) in enumerate(own, repetition * len(own)):
            first, last = len(reads) * slot // slots, len(reads) * (slot + 1) // slots
            how = {
                "repetition": repetition,
                "depth": depth,
                "pause_seconds": settings["pause_ms"] / 1e3 if depth == 1 else 0.0,
                "join_adjacent": settings["join_adjacent"],
                "trace_requests": len(reads),
                "first_request": first,
            }
            yield Stretch(reads[first : max(last, first + 1)], columns | how)


def _time(file: SpanFile, stretch: Stretch, limit: float) -> Iterator[Row]:
    file.site.shared(file, lambda: file)
    columns = stretch.columns
    report = file.read(stretch.reads, depth=columns["depth"], pause=columns["pause_seconds"], seconds=limit)
    where = {"scratch": file.scratch.label, "medium": file.medium}
    results = {key: report[key] for key in (*RESULTS, "travel_ratio")}
    issued = traces.encode(stretch.reads[: report["requests"]])
    # The disk is real, but a list of reads stands in for the file system's driver.
    yield Row("replays", "analogue", columns | where | results | {"trace": issued})
