"""What the pipeline itself costs, apart from measuring."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Bench, Line, run, seconds, under
from fslab.runtime.paths import ROOT


def _pipeline(folder: Path, *settings: str) -> None:
    run([sys.executable, "-m", "fslab", "run", "--directory", folder, "--config", *settings])


def cases(bench: Bench) -> Iterator[Line]:
    from_clean = seconds(lambda: _pipeline(bench.disk / "clean", "measure=false"))
    yield under("Pipeline: `measure=false` from clean", [from_clean], 120)

    folder = bench.disk / "measured"
    notebooks = shutil.copytree(ROOT / "notebooks", folder / "notebooks")

    def build() -> None:
        _pipeline(folder, "scale=smoke", f"scratch={bench.disk}")

    def after_touching(notebook: Path) -> float:
        notebook.write_bytes(notebook.read_bytes() + b"\n")
        return seconds(build)

    yield under("Pipeline: the `smoke` scale, to the PDF", [seconds(build)], 300)
    yield under("Pipeline: nothing changed", [seconds(build) for _ in range(bench.pairs)], 5)
    edited = [after_touching(path) for path in sorted(notebooks.glob("*.ipynb"))]
    yield under("Pipeline: one notebook changed (the slowest)", [max(edited)], 40)
