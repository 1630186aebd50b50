"""How each program's time and memory grow, from its input at the default scale to ten times that."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bench.harness import Bench, Command, Line, peak_bytes, remove, run
from fslab import config
from fslab.analysis import latex, stats
from fslab.studies.mail import corpus

FACTOR = 10
LINEAR = 1.25 * FACTOR  # Room for the processor's caches, which hold more of a small input.


def commands(bench: Bench, folder: Path, factor: int) -> dict[str, Callable[[Path], Command]]:
    """Make the inputs of one size in `folder`. Each command takes a path that it may write."""
    study = config.load({"scale": "default"}).study
    files = bench.scaled(factor * study["enumeration"]["traced"]["files"])
    size = bench.scaled(factor * study["images"]["streaming"]["size"])
    tree, mail, program = folder / "tree", folder / "mail", bench.program
    folder.mkdir()
    run([program("fs-tree"), "create", f"--files={files}", tree])
    run([program("fs-mail"), "synth", f"--messages={bench.scaled(factor * corpus.MESSAGES)}", mail])
    run([program("fs-xfer"), "write", folder, f"0:{size}"])
    return {
        "fs-tree create": lambda out: [program("fs-tree"), "create", f"--files={files}", out],
        "fs-walk": lambda _: [program("fs-walk"), tree],
        "fs-copy": lambda out: [program("fs-copy"), mail, out],
        "fs-zsize": lambda _: [program("fs-zsize"), "--compression=lz4,zstd-1", mail],
        "fs-xfer read": lambda _: [program("fs-xfer"), "read", folder, f"0:{size}"],
        "fs-stream": lambda out: [program("fs-stream"), "compress", folder / "0.bin", out],
    }


def cases(bench: Bench) -> Iterator[Line]:
    sizes = [commands(bench, bench.memory / str(factor), factor) for factor in (1, FACTOR)]
    out = bench.memory / "out"

    for name in sizes[0]:
        small, large = (each[name](out) for each in sizes)
        times = bench.race({"small": small, "large": large}, lambda: remove(out))
        growth = stats.median([b / a for a, b in zip(times["small"], times["large"], strict=True)])
        peaks = []
        for command in (small, large):
            peaks.append(peak_bytes(command))
            remove(out)
        memory = peaks[1] / peaks[0]
        result = f"{latex.interval(growth, '×')} the time, {memory:.1f}× the memory"
        met = stats.all_of(growth.below(LINEAR), memory <= FACTOR)
        yield Line(f"`{name}`, ten times the default input", result, f"{LINEAR:g}×; {FACTOR}×", met)
