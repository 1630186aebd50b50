"""Scanning a million-file image beside libfsapfs or libfshfs, and replaying its trace on a changed disk.

Making the images in the guest takes a quarter of an hour. To time aged ones that you already have, such as
checkpoints, list their paths in FSLAB_BENCH_IMAGES, separated by colons.
"""

import os
import resource
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.harness import Bench, Command, Line, peak_bytes, run, seconds, under
from fslab import config
from fslab.analysis import disk, latex
from fslab.errors import FslabError
from fslab.hosts.base import Host, Record
from fslab.hosts.local import LocalHost
from fslab.hosts.site import Site
from fslab.volumes import scan, trace
from fslab.volumes.guest import GuestImage

NAMES = {"apfs": "APFS", "hfsplus": "HFS+"}
LIBRARIES = {"apfs": "libfsapfs", "hfsplus": "libfshfs"}
SPEED_GOALS = {"apfs": 20, "hfsplus": 1}
REPETITIONS = 3


def images(bench: Bench) -> Iterator[Path]:
    if given := os.environ.get("FSLAB_BENCH_IMAGES"):
        yield from map(Path, given.split(os.pathsep))
        return
    files = bench.scaled(1_000_000)
    # Small files keep the images small, and the trace reads none of their data.
    tree = {"files": files, "seed": 1, "max_size": 4096}
    with Site(config.load({"scratch": [str(bench.disk)]})) as site, site.open():
        for name in NAMES:
            with GuestImage(site, name, 2**28 + files * 2**14, filesystem=name) as volume:
                volume.run("fs-tree", "create", f"{volume.path}/tree", **tree)
                volume.run("fs-tree", "age", f"{volume.path}/tree", cycle=1, churn=0.05, **tree)
                volume.detach()
                yield Path(volume.image)


def cpu_seconds(work: Callable[[], object]) -> float:
    """User and system time, of this process and of the commands that it runs."""

    def spent() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before = spent()
    work()
    return spent() - before


def beside_the_library(bench: Bench, image: Path, found: Record, what: str) -> Iterator[Line]:
    """Both give the counts and the trace of Linux's walk, from the page cache."""
    command: Command = [bench.program(scan.PROGRAM), "--traces", "--as-linux", "--top=tree", image]
    ours = [cpu_seconds(lambda: run(command)) for _ in range(bench.pairs)]
    yield under(f"`fs-scan`, {what}: CPU time", ours, 2)
    yield under("The same: peak memory", [peak_bytes(command) / 1e6], 300, "MB")

    def library_walk() -> None:
        if trace.walk(image, "tree")[1:] != (found["files"], found["dirs"], found["bytes"]):
            raise FslabError(f"fs-scan and the library count {image} differently.")

    theirs = [cpu_seconds(library_walk) for _ in range(REPETITIONS)]
    own, peer = statistics.median(ours), statistics.median(theirs)
    result = (
        f"{latex.number(peer / own)}× {LIBRARIES[found['filesystem']]}, which takes {latex.number(peer)} s"
    )
    goal = SPEED_GOALS[found["filesystem"]]
    yield Line("The same: speed by CPU time", result, f"{goal}×", min(theirs) > goal * max(ours))


def trace_and_model(host: Host, image: Path) -> None:
    walked = scan.walk(host, str(image), "tree", as_linux=True)
    for profile in disk.profiles():
        disk.seconds_range(walked["walk_trace"], profile)


def cases(bench: Bench) -> Iterator[Line]:
    host = LocalHost()
    host.bin = str(bench.program(scan.PROGRAM).parent)
    traces = []
    for image in images(bench):
        found = scan.walk(host, str(image), "tree", as_linux=True)
        traces.append(found["walk_trace"])
        what = f"{found['files']:,} files on {NAMES[found['filesystem']]}"
        yield from beside_the_library(bench, image, found, what)
        times = [seconds(partial(trace_and_model, host, image)) for _ in range(REPETITIONS)]
        yield under(f"trace and all disk models, {what}", times, 30)

    # A different cache each time, since the model remembers what it has been asked.
    desktop = disk.profiles()["desktop"]
    changed = iter([replace(desktop, segments=33 + turn) for turn in range(bench.pairs)])

    def replay_all() -> None:
        drive = next(changed)
        for each in traces:
            disk.replay(each, drive)

    times = [seconds(replay_all) for _ in range(bench.pairs)]
    yield under(f"a change of the disk's cache, {sum(map(len, traces)):,} requests", times, 2)
