"""What `fslab scan` prints about each volume."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.enumeration import scans
from fslab.analysis.enumeration.data import NAMES
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.run_report.terminal import WIDEST
from fslab.commands.scan import stored
from fslab.commands.scan.listing import printable
from fslab.hosts.base import Record


def _layouts(volumes: Sequence[Record], parameters: Parameters) -> dict[str, scans.Layout]:
    return {each.volume: each for each in scans.layouts(pd.DataFrame(stored.rows(volumes)), parameters)}


def _figures(layout: scans.Layout) -> Record:
    times = {"walk": layout.walk, "scan": layout.scan, "ssd_walk": layout.walk_on_ssd}
    return {
        "layout_score": layout.score,
        "metadata_bytes": layout.metadata_bytes,
        "spread_bytes": layout.spread_bytes,
        "modelled_disk": layout.disk,
        **{
            f"modelled_{way}_seconds{suffix}": value
            for way, time in times.items()
            for suffix, value in {"": time.value, "_low": time.low, "_high": time.high}.items()
        },
    }


def records(volumes: Sequence[Record], parameters: Parameters) -> list[Record]:
    """One object for each volume. A refused one has no counts."""
    layouts = _layouts(volumes, parameters)
    return [
        {key: value for key, value in each.items() if key not in ("kind", "walk_trace", "scan_trace")}
        | (
            dict.fromkeys(("files", "dirs", "bytes"))
            if "refused" in each
            else _figures(layouts[stored.label(each)])
        )
        for each in volumes
    ]


def _lines(volume: Record, layout: scans.Layout | None) -> Iterator[str]:
    name = f", “{printable(volume['name'])}”" * bool(volume["name"])
    system = NAMES.get(volume["filesystem"], "Core Storage")
    yield f"Volume {volume['volume']}{name}: {system} in {latex.size(volume['capacity_bytes'])}"
    if not layout:
        yield "  Not read."
        return
    facts = {
        "Files": f"{volume['files']:,}, of {latex.size(volume['bytes'])}",
        "Folders": f"{volume['dirs']:,}",
        "Snapshots": f"{volume['snapshots']:,}",
        "Last written by": printable(volume["written_by"]),
        "Layout score": f"{layout.score:.2f} (1 if a walk reads in sequence, 0 if every read jumps)",
        "Metadata": f"{latex.size(layout.metadata_bytes)}, spread over {latex.size(layout.spread_bytes)}",
        "Ordinary walk": f"{latex.interval(layout.walk, 's')} on a modelled {layout.disk}",
        "This scan": f"{latex.interval(layout.scan, 's')} on that disk; {volume['seconds']:.2f} s here",
    }
    yield from (f"  {label:<17}{fact}" for label, fact in facts.items())
    width = min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST)
    yield "\n" + textwrap.fill(
        " ".join(scans.remedies(layout)), width, initial_indent="  ", subsequent_indent="  "
    )


def text(volumes: Sequence[Record], parameters: Parameters) -> str:
    layouts = _layouts(volumes, parameters)
    parts = ("\n".join(_lines(each, layouts.get(stored.label(each)))) for each in volumes)
    return "\n\n".join(parts).replace("\N{NO-BREAK SPACE}", " ")
