"""Timing two commands in alternation, on the same input."""

import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from fslab.analysis import latex, stats
from fslab.errors import CommandError, Unavailable
from fslab.hosts import native
from fslab.hosts.local import LocalHost

Command = Sequence[str | int | os.PathLike[str]]
Work = Command | Callable[[], object]

TIMEOUT = 3600


@dataclass(frozen=True)
class Line:
    """One line of the table."""

    work: str
    result: str
    goal: str
    met: bool | None


def run(command: Command) -> bytes:
    """Run a command that must succeed, and return its output."""
    argv = [str(word) for word in command]
    done = subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL, timeout=TIMEOUT, check=False)
    if done.returncode:
        raise CommandError(
            f"{argv[0]} failed: {done.stderr.decode(errors='replace')[-400:]}", done.returncode
        )
    return done.stdout


def remove(path: Path) -> None:
    """Delete a file or a tree, on all processors: that can take as long as making it did."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda part: run(["rm", "-rf", part]), path.glob("*")))
    run(["rm", "-rf", path])


def seconds(work: Work) -> float:
    """Wall time from start to exit, which is the same clock for us and for a peer."""
    began = time.perf_counter()
    if callable(work):
        work()
    else:
        run(work)
    return time.perf_counter() - began


def cpu_seconds(work: Work) -> float:
    """The CPU time of every process that the work starts."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    seconds(work)
    return spent() - before


def peer(name: str) -> str:
    """The system's own build of a tool, never the environment's."""
    if path := shutil.which(name, path="/usr/bin:/bin:/usr/local/bin"):
        return path
    raise Unavailable(f"{name} is not installed")


def peak_bytes(command: Command) -> int:
    """The most memory that a command holds."""
    with tempfile.NamedTemporaryFile() as report:
        run([peer("time"), "--format=%M", f"--output={report.name}", *command])
        return int(report.read()) * 1024


@dataclass(frozen=True)
class Bench:
    """`disk` and `memory` are empty folders on the scratch disk and on tmpfs. `size` scales every input."""

    disk: Path
    memory: Path
    bin: Path
    size: float = 1.0
    pairs: int = 10

    def scaled(self, full: int) -> int:
        return max(1, round(full * self.size))

    def program(self, name: str) -> Path:
        native.install(LocalHost(), [name], str(self.bin))
        return self.bin / name

    def race(
        self, entrants: Mapping[str, Work], reset: Callable[[], object] = lambda: None
    ) -> dict[str, list[float]]:
        """Time all entrants in turn, in an order that rotates, after one round that does not count."""
        names = list(entrants)
        times: dict[str, list[float]] = {name: [] for name in names}
        for turn in range(self.pairs + 1):
            for index in range(len(names)):
                name = names[(turn + index) % len(names)]
                reset()
                times[name].append(seconds(entrants[name]))
        reset()
        return {name: samples[1:] for name, samples in times.items()}


def against(work: str, ours: Sequence[float], peers: Mapping[str, Sequence[float]], goal: float) -> Line:
    """Our speed over that of the fastest peer: the median of the pairs' ratios, with its interval."""
    name = min(peers, key=lambda name: stats.median(peers[name]).value)
    speed = stats.median([theirs / mine for mine, theirs in zip(ours, peers[name], strict=True)])
    own = latex.number(stats.median(ours).value)
    return Line(work, f"{latex.interval(speed, '×')} {name}; {own} s", f"{goal:.3g}×", speed.above(goal))


def under(work: str, samples: Sequence[float], limit: float, unit: str = "s") -> Line:
    """A cost against a limit. With too few samples for an interval, the largest one decides."""
    cost = stats.median(samples)
    met = cost.below(limit) if len(samples) >= 6 else max(samples) < limit
    return Line(work, latex.interval(cost, unit), f"{limit:g} {unit}", met)
