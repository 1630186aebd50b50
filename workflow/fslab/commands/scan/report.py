"""What `fslab scan` prints about each volume."""

import shutil
import textwrap
from collections.abc import Iterator

from fslab.analysis import latex
from fslab.analysis.enumeration import data, scans
from fslab.commands.scan import stored
from fslab.hosts.base import Record
from fslab.runtime.console import WIDEST, printable

SYSTEMS = data.NAMES | {"corestorage": "Core Storage", "classic_hfs": "the original HFS"}
FORMS = {"bundle": "sparse bundle", "packed": "compressed or sparse image"}


def _layout(volume: Record, model: data.Model) -> scans.Layout:
    return scans.layout(stored.facts(volume), volume["walk_trace"], volume["scan_trace"], model)


def record(volume: Record, model: data.Model) -> Record:
    """A volume's object in the JSON. A refused one has no counts."""
    own = {key: value for key, value in volume.items() if key not in ("kind", "walk_trace", "scan_trace")}
    if "refused" in volume:
        return own | dict.fromkeys(("files", "dirs", "bytes"))
    layout = _layout(volume, model)
    modelled = {
        "walk_seconds": layout.walk,
        "ordered_walk_seconds": layout.ordered,
        "scan_seconds": layout.scan,
        "ssd_walk_seconds": layout.walk_on_ssd,
        "slowdown": layout.slowdown,
    }
    return own | {
        "verdict": scans.verdict(layout),
        "jump_share": layout.jump_share,
        "layout_score": layout.score,
        "metadata_bytes": layout.metadata_bytes,
        "spread_bytes": layout.spread_bytes,
        "modelled_disk": layout.disk,
        **{
            f"modelled_{name}{suffix}": value
            for name, estimate in modelled.items()
            for suffix, value in {"": estimate.value, "_low": estimate.low, "_high": estimate.high}.items()
        },
    }


def _paragraph(*sentences: str) -> str:
    width = min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST)
    return textwrap.fill(" ".join(sentences), width, break_on_hyphens=False)


def _facts(volume: Record, layout: scans.Layout) -> dict[str, str]:
    cache = f"a cache of {volume['cache_bytes'] >> 20:,} MiB" if volume["cache_bytes"] else "an endless cache"
    return {
        "Files": f"{volume['files']:,}, of {latex.size(volume['bytes'])}; "
        f"they use {latex.size(volume['used_bytes'])}",
        "Folders": f"{volume['dirs']:,}",
        "Snapshots": f"{volume['snapshots']:,}",
        "Last written by": printable(volume["written_by"]),
        "Metadata": f"{latex.size(layout.metadata_bytes)}, spread over {latex.size(layout.spread_bytes)}",
        "Reads that jump": f"{layout.jump_share:.0%} of {len(volume['walk_trace']):,}, with {cache}",
        "Ordinary walk": f"{latex.interval(layout.walk, 's')} on a modelled {layout.disk}",
        "In disk order": f"{latex.interval(layout.ordered, 's')}; the walk takes "
        f"{latex.interval(layout.slowdown, '×', 2)} as long",
        "This scan": f"{latex.interval(layout.scan, 's')} on that disk; {volume['seconds']:.2f} s here",
    }


def _parts(volume: Record, model: data.Model) -> Iterator[str]:
    name = f", “{printable(volume['name'])}”" if volume["name"] else ""
    system = f"{'encrypted ' if volume['encrypted'] else ''}{SYSTEMS[volume['filesystem']]}"
    heading = f"Volume {volume['volume']}{name}: {system} in {latex.size(volume['capacity_bytes'])}"
    if "refused" in volume:
        yield f"{heading}\n  Not read. {volume['refused']}"
        return
    layout = _layout(volume, model)
    notes = list(scans.notes(layout))
    if (form := FORMS.get(volume["image_form"])) and layout.walk.value >= 1:
        notes.append(f"The times are for a volume directly on the disk, and leave out what a {form} adds.")
    yield _paragraph(scans.verdict(layout, f"Volume {volume['volume']}"), *notes)

    facts = {"Read from": printable(volume["image"]), **_facts(volume, layout)}
    yield "\n".join([heading, *(f"  {label:<17}{fact}" for label, fact in facts.items())])
    if folders := volume["largest_folders"]:
        rows = (f"  {latex.size(each['used_bytes']):>8}  {printable(each['path'])}" for each in folders)
        yield "\n".join(["Largest folders", *rows])
    if snapshots := volume["snapshot_list"]:
        rows = (f"  {each['created']}  {printable(each['name'])}" for each in snapshots)
        yield "\n".join(["Snapshots, which were not walked", *rows])


def text(volume: Record, model: data.Model) -> str:
    return "\n\n".join(_parts(volume, model)).replace("\N{NO-BREAK SPACE}", " ")
