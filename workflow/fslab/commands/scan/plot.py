"""Where each read of a listing lies on the disk, for the scanned volumes and for the paper's trees."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from fslab import traces
from fslab.analysis import style
from fslab.analysis.enumeration.data import NAMES
from fslab.errors import UserError
from fslab.hosts.base import Record
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT

OURS = "linux-enumeration"
DOTS = 4000


def require_format(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise UserError("The name after --plot does not end with a picture's format. Use .png, .pdf or .svg.")


def _ours(filesystem: str) -> Iterator[tuple[str, traces.Trace]]:
    """The paper's tree when new and after its last cycle."""
    rows = load_run(ROOT / "data" / "runs" / OURS, OURS).table("enumeration_traces").dropna(subset="trace")
    rows = rows[(rows.experiment == "ageing") & (rows.filesystem == filesystem)]
    for age, cycle in (("new", 0), ("aged", rows.cycle.max())):
        row = rows[rows.cycle == cycle].iloc[0]
        yield f"Ours, {age}: {row.files:,} files", traces.decode(row.trace)


def figure(volumes: Sequence[Record]) -> Figure:
    """One row for each volume: its own walk, and ours on the same file system."""
    style.use()
    drawn = Figure(figsize=(style.WIDE, 0.5 + 2 * len(volumes)))
    grid = drawn.subplots(len(volumes), 3, sharex=True, sharey=True, squeeze=False)
    for row, volume in zip(grid, volumes, strict=True):
        system = NAMES[volume["filesystem"]]
        own = f"Volume {volume['volume']}, {system}: {volume['files']:,} files", volume["walk_trace"]
        for axes, (title, trace) in zip(row, [own, *_ours(volume["filesystem"])], strict=True):
            count = len(trace)
            shown = np.random.default_rng(0).choice(count, min(count, DOTS), replace=False)
            rank = np.searchsorted(np.sort(trace.start), trace.start[shown])
            scale, colour = 100 / max(count - 1, 1), style.palette([system])[system]
            axes.scatter(shown * scale, rank * scale, s=2 if count > 200 else 8, color=colour, linewidth=0)
            axes.set_title(title)
        row[0].set_ylabel("Order on the disk (%)")
    drawn.supxlabel("Progress of the listing (%)", fontsize=7.5)
    drawn.suptitle(
        f"Each dot is one of up to {DOTS:,} reads. A line is reading in disk order, and a cloud is jumping.\n"
        f"Ours were written by Linux's drivers, in the run {OURS}.",
        fontsize=7.5,
    )
    return drawn
