"""fs-replay beside fio, on the same uncached reads of an aged APFS trace.

Each is taken at its own clock. The goal is agreement, and not speed: both should report the disk's time.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.harness import Bench, Line, peer, run
from fslab import config
from fslab.analysis import disk, latex, stats
from fslab.hosts.site import Site
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from fslab.traces import BLOCK, Trace, decode
from fslab.volumes.served import FlatImage

# The disk may be of any speed, so each replay is cut to about this many seconds.
SECONDS = 0.7
DEPTHS = (1, 8)
MARGIN = 0.05
SLOW_RATE = 500 * BLOCK
CLOCKS = {
    "its own CPU time for each read": ["user_seconds"],
    "the same with the kernel's, which any reader pays": ["user_seconds", "system_seconds"],
}


def aged_trace() -> Trace:
    rows = load_run(ROOT / "data/runs/linux-ageing", "linux-ageing").table("enumeration_traces")
    aged = rows.query("filesystem == 'apfs' and cycle == 20 and state == 'aged'").dropna(subset="trace")
    reads = decode(aged.trace.iloc[0]).runs
    return Trace(reads.start - reads.start.min(), reads.length)


def write_lists(reads: Trace, file: Path) -> None:
    """The same reads for fs-replay, and as fio's log."""
    lines = [
        f"{start * BLOCK} {length * BLOCK}" for start, length in zip(reads.start, reads.length, strict=True)
    ]
    file.with_suffix(".reads").write_text("\n".join(lines) + "\n")
    actions = ["add", "open", *(f"read {line}" for line in lines), "close"]
    file.with_suffix(".log").write_text(
        "fio version 2 iolog\n" + "".join(f"{file} {act}\n" for act in actions)
    )


def ours(bench: Bench, file: Path, *options: str) -> Any:
    return json.loads(run([bench.program("fs-replay"), "read", *options, file, file.with_suffix(".reads")]))


def fio(file: Path, depth: int) -> Any:
    job = ["--name=replay", f"--read_iolog={file.with_suffix('.log')}", "--direct=1", f"--iodepth={depth}"]
    engine = "psync" if depth == 1 else "libaio"
    output = run([peer("fio"), *job, f"--ioengine={engine}", "--output-format=json"])
    return json.loads(output[output.index(b"{") :])["jobs"][0]["read"]


def beside_fio(bench: Bench, whole: Trace, file: Path, where: str, single: list[Any]) -> Iterator[Line]:
    """Adds our results at depth 1 to `single`."""
    write_lists(whole, file)
    reads = whole[: ours(bench, file, f"--seconds={SECONDS * bench.size}")["requests"]]
    write_lists(reads, file)
    for depth in DEPTHS:
        ratios = []
        for turn in range(bench.pairs):
            theirs = fio(file, depth) if turn % 2 else None
            own = ours(bench, file, f"--depth={depth}")
            theirs = theirs or fio(file, depth)
            assert theirs["total_ios"] == own["requests"] == len(reads)
            ratios.append(own["seconds"] / (theirs["runtime"] / 1e3))
            if depth == 1:
                single.append(own)
        ratio = stats.median(ratios)
        work = f"`fs-replay`, {len(reads):,} reads at depth {depth}, {where}"
        agrees = ratio.within(1 - MARGIN, 1 + MARGIN)
        yield Line(work, f"{latex.interval(ratio, '×')} fio's time", f"within {MARGIN:.0%}", agrees)


def on_a_slow_disk(bench: Bench, whole: Trace, span: int) -> Iterator[Line]:
    """The program is meant for disks that take milliseconds. Making one needs root."""
    with Site(config.load({"scratch": [str(bench.disk)]})) as site:
        volume = FlatImage(site, "slow", 2 * span + 2**28)
        if volume.obstacle():
            return
        with site.open(["fs-bands"]), volume:
            file = Path(volume.path, "span")
            run([bench.program("fs-replay"), "write", f"--bytes={span}", file])
            volume.set_rate(SLOW_RATE)
            yield from beside_fio(bench, whole, file, "on a disk slowed to 2 ms a block", [])


def cases(bench: Bench) -> Iterator[Line]:
    whole, file = aged_trace(), bench.disk / "span"
    span = int(whole.end.max() * BLOCK)
    run([bench.program("fs-replay"), "write", f"--bytes={span}", file])
    single: list[Any] = []
    yield from beside_fio(bench, whole, file, "on the scratch disk", single)
    yield from on_a_slow_disk(bench, whole, span)

    # The cost is set against a read on the fastest modelled hard disk, whatever this machine has.
    fastest = replace(disk.profiles()["modern-7200"], host_time=0)
    a_read = disk.replay(whole, fastest) / len(whole)
    for whose, clocks in CLOCKS.items():
        costs = [sum(own[clock] for clock in clocks) / own["requests"] for own in single]
        share = stats.median([100 * cost / a_read for cost in costs])
        result = f"{latex.number(stats.median(costs).value * 1e6)} µs, {latex.interval(share, '%')}"
        yield Line(f"`fs-replay`, {whose}", f"{result} of a hard disk's time", "1%", share.below(1))
