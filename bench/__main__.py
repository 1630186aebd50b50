"""`./run bench [NAME...]`: print the figures of docs/performance.md, each beside its goal."""

import importlib
import pkgutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from bench.harness import Bench
from fslab.errors import Unavailable, UserError
from fslab.runtime.guard import guarded
from fslab.runtime.paths import ROOT

NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in ("__main__", "harness", "made_up_apfs")
]
MARKS = {True: "met", False: "missed", None: "within noise"}


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"Some of: {', '.join(NAMES)}.")] = None,
    size: Annotated[float, typer.Option(min=1e-4, max=10, help="Scale every input by this.")] = 1.0,
    pairs: Annotated[int, typer.Option(min=1, max=100, help="How many times to run each command.")] = 10,
    disk: Annotated[Path, typer.Option(exists=True, help="A folder on a disk.")] = Path("/var/tmp"),
    memory: Annotated[Path, typer.Option(exists=True, help="A folder on tmpfs.")] = Path("/dev/shm"),
) -> None:
    """Time each program beside its peers. Nothing else should run meanwhile."""
    if unknown := set(names or ()) - set(NAMES):
        raise UserError(f"There is no benchmark {', '.join(unknown)}.\nChoose from {', '.join(NAMES)}.")
    print("| Work | Result | Goal | |\n|---|---|---|---|")
    for name in names or NAMES:
        with (
            tempfile.TemporaryDirectory(prefix="fslab-bench-", dir=disk) as on_disk,
            tempfile.TemporaryDirectory(prefix="fslab-bench-", dir=memory) as in_memory,
        ):
            bench = Bench(Path(on_disk), Path(in_memory), ROOT / "build" / "bin", size, pairs)
            try:
                for line in importlib.import_module(f"bench.{name}").cases(bench):
                    print(f"| {line.work} | {line.result} | {line.goal} | {MARKS[line.met]} |", flush=True)
            except Unavailable as reason:
                print(f"| {name} | skipped: {reason} | | |", flush=True)


with guarded():
    typer.run(main)
