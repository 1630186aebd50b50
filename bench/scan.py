"""How `fslab scan` grows to ten million files, and its finite cache against a kernel that has little memory.

To compare with another build of fs-scan, name it in FSLAB_BENCH_FS_SCAN.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from bench import made_up_apfs
from bench.harness import Bench, Command, Line, against, run
from bench.traces import cpu_seconds
from fslab import config
from fslab.errors import FslabError
from fslab.hosts.site import Site
from fslab.volumes import scan
from fslab.volumes.guest import GuestImage

FACTOR = 10
LINEAR = 1.5 * FACTOR  # The larger tree also misses the modelled cache more often.
MOST_BYTES = 2e9

FILL = """
cd "$1" && mkdir $(seq 100) && RANDOM=1 && for n in $(seq "$2"); do
    : >$((RANDOM % 100 + 1))/a-file-with-a-rather-long-name-that-fills-the-tree-$n
done
"""

# Prints how much of the limit was the page cache at the end.
WALK_IN_8_MIB = """
mkdir /cgroup && mount -t cgroup2 none /cgroup && cd /cgroup && echo +memory >cgroup.subtree_control &&
mkdir small && echo 8M >small/memory.max && echo $$ >small/cgroup.procs &&
"$1" "$2" >/dev/null && sed -n 's/^file //p' small/memory.stat
"""


def cost(command: Command) -> tuple[float, int]:
    """CPU seconds, and the most memory that it and its children held together, seen every 0.1 s."""
    before, peak = sum(os.times()[2:4]), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
    if process.returncode:
        raise FslabError(f"{command[0]} failed.")
    return sum(os.times()[2:4]) - before, peak


def growth(bench: Bench, images: list[Path], files: int) -> Iterator[Line]:
    command: Command = [sys.executable, "-m", "fslab", "scan"]
    ways: dict[str, Command] = {
        "fs-scan": [bench.program(scan.PROGRAM)],
        "fslab scan": command,
        "fslab scan --list --json": [*command, "--list", "--json"],
    }
    for name, words in ways.items():
        (small, _), (large, peak) = (cost([*words, image]) for image in images)
        result = f"{large:.3g} s of CPU, {large / small:.1f}× that of a tenth; {peak / 1e9:.2f} GB"
        met = large / small < LINEAR and peak < MOST_BYTES
        yield Line(f"`{name}`, {files:,} files", result, f"{LINEAR:g}×; {MOST_BYTES / 1e9:g} GB", met)


def against_the_kernel(bench: Bench) -> Line:
    """The model gets a cache as large as the kernel's page cache was."""
    with (
        Site(config.load({"scratch": [str(bench.disk)]})) as site,
        site.open([scan.PROGRAM]),
        GuestImage(site, "arrivals", 2**30, filesystem="apfs") as volume,
    ):
        volume.host.sh(FILL, volume.path, bench.scaled(40_000), timeout=3600)
        volume.host.install(["fs-walk"], volume.host.bin)
        volume.make_cold()
        with volume.host.machine.reads() as reads:
            held = volume.host.sh(WALK_IN_8_MIB, f"{volume.host.bin}/fs-walk", volume.path, timeout=3600)
        volume.detach()
        finite, endless = (
            len(scan.walk(site.host, volume.image, as_linux=True, cache_bytes=size)["walk_trace"])
            for size in (int(held.stdout), 0)
        )
    result = f"{finite:,}, against the kernel's {len(reads):,}; {endless:,} with an endless cache"
    return Line("The reads of a walk in 8 MiB", result, "within 15%", abs(finite / len(reads) - 1) < 0.15)


def cases(bench: Bench) -> Iterator[Line]:
    files = bench.scaled(10_000_000)
    images = [bench.disk / "small.img", bench.disk / "large.img"]
    for image, count in zip(images, (files // FACTOR, files), strict=True):
        made_up_apfs.write(image, count)
    run([sys.executable, "-m", "fslab", "scan", images[0]])  # This builds the programs.
    yield from growth(bench, images, files)
    if other := os.environ.get("FSLAB_BENCH_FS_SCAN"):
        builds = [
            partial(run, [each, "--traces", images[0]]) for each in (bench.program(scan.PROGRAM), other)
        ]
        ours, theirs = zip(*(map(cpu_seconds, builds) for _ in range(bench.pairs)), strict=True)
        yield against(f"`fs-scan`, {files // FACTOR:,} files: speed by CPU time", ours, {other: theirs}, 0.95)
    yield against_the_kernel(bench)
