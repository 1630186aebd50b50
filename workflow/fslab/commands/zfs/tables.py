"""The tables of `fslab zfs`, and how it writes sizes and paragraphs."""

import math
import re
import textwrap
from collections.abc import Sequence

from fslab.commands.zfs.disks import special_needs
from fslab.commands.zfs.plan import Plan
from fslab.commands.zfs.workloads import Part
from fslab.hosts.base import Record
from fslab.runtime.console import printable

WIDTH = 80
UNITS = ("B", "kB", "MB", "GB", "TB", "PB")
MOST_PARTS = 8


def paragraph(text: str) -> str:
    """Text that fits the terminal. Neither a path nor a size is cut."""
    text = re.sub(r"(?<=[0-9]) (?=±|[kMGTP]?B\b)", "\N{NO-BREAK SPACE}", text.strip())
    lines = textwrap.fill(text, WIDTH, break_on_hyphens=False, break_long_words=False)
    return lines.replace("\N{NO-BREAK SPACE}", " ")


def size(count: float, margin: float | None = None) -> str:
    """Bytes to at least three figures in a unit of their own, so that large and small can share a table."""
    power = min((len(str(round(count))) - 1) // 3, len(UNITS) - 1)
    scaled = count / 1000**power
    digits = 0 if not power else 2 if scaled < 100 else 1
    step = 1000**power / 10**digits
    doubt = "" if margin is None else f" ±{math.ceil(margin / step) / 10**digits:.{digits}f}"
    return f"{scaled:.{digits}f}{doubt} {UNITS[power]}"


def block_size(count: int) -> str:
    """As ZFS writes it, such as 128K."""
    for shift, unit in ((20, "M"), (10, "K")):
        if count and count % (1 << shift) == 0:
            return f"{count >> shift}{unit}"
    return str(count)


def pool_name(row: Record) -> str:
    """Such as "2 x mirror:3 + 2 spare"."""
    groups = f"{row['groups']} x " if row.get("groups", 1) > 1 else ""
    spares = f" + {row['spare_disks']} spare" if row.get("spare_disks") else ""
    return f"{groups}{row['layout']}{spares}"


def estimated(row: Record, key: str) -> str:
    """One of a row's sizes, with the interval of its sample."""
    margin = max(row["used_high"] - row["used_bytes"], row["used_bytes"] - row["used_low"])
    return size(row[key], None if row["exact"] else margin * row[key] / row["used_bytes"])


def _seconds(seconds: float | None) -> str:
    if not seconds:
        return "-"
    return f"{seconds:,.{3 if seconds < 1 else 1 if seconds < 100 else 0}f}"


def _table(plan: Plan, rows: list[Record], columns: dict[str, Sequence[object]]) -> str:
    """A line for each of the rows, with a star at the chosen one. The first column names them."""
    cells = [[heading, *map(str, column)] for heading, column in columns.items()]
    first, *widths = (max(map(len, column)) for column in cells)
    stars = [" ", *("*" if row is plan.row and plan.reason is not None else " " for row in rows)]
    return "\n".join(
        "  ".join([f"{star} {name:{first}}", *map(str.rjust, rest, widths)])
        for star, name, *rest in zip(stars, *cells, strict=True)
    )


def _on_disks(rows: list[Record]) -> dict[str, Sequence[object]]:
    special = any(row["special_small_blocks"] is not None for row in rows)
    return {"on data disks" if special else "on disks": [estimated(row, "data_disk_bytes") for row in rows]}


def of_settings(plan: Plan) -> str:
    rows = plan.varying("compression")
    columns = {
        "compression": [row["compression"] if row["in_zfs"] else f"({row['compression']})" for row in rows],
        "used": [estimated(row, "used_bytes") for row in rows],
        **(_on_disks(rows) if plan.row["redundancy"] else {}),
        "ratio": [f"{row['compressratio']:.2f}" for row in rows],
        "CPU s: write": [_seconds(row["compress_seconds"]) for row in rows],
        "read": [_seconds(row["decompress_seconds"]) for row in rows],
    }
    return _table(plan, rows, columns)


def of_blocks(plan: Plan) -> str:
    """The other recordsizes and ashifts, one change at a time."""
    rows = sorted(plan.varying("recordsize"), key=lambda row: row["recordsize"])
    rows += [row for row in plan.varying("ashift") if row is not plan.row]
    columns = {
        "recordsize": [block_size(row["recordsize"]) for row in rows],
        "ashift": [row["ashift"] for row in rows],
        **_on_disks(rows),
        "a 4K write rewrites up to": [size(row["rewrite_bytes"]) for row in rows],
    }
    return _table(plan, rows, columns) if len(rows) > 1 else ""


def _if_known(count: int | None) -> str:
    return size(count) if count else "-"


def of_layouts(plan: Plan) -> str:
    rows = plan.varying("layout")
    columns: dict[str, Sequence[object]] = {
        "layout": [pool_name(row) for row in rows],
        "may fail": [row["redundancy"] for row in rows],
    }
    if "groups" not in plan.row:
        return _table(plan, rows, columns | _on_disks(rows)) if len(rows) > 1 else ""
    columns["holds"] = [_if_known(row["fits_bytes"]) for row in rows]
    columns["random reads"] = [f"{row['random_reads']}x" for row in rows]
    legend = "A pool holds this much of such files when full, and slows down before that. "
    legend += "Small random reads are relative to one disk's."
    return f"{_table(plan, rows, columns)}\n{paragraph(legend)}"


def of_specials(plan: Plan) -> str:
    rows = plan.varying("special_small_blocks")
    limits = [row["special_small_blocks"] for row in rows]
    columns = {
        "special_small_blocks": ["none" if limit is None else block_size(limit) for limit in limits],
        **_on_disks(rows),
        "special vdev needs": [_if_known(round(special_needs(row))) for row in rows],
    }
    if "groups" in plan.row:
        columns["when full"] = [_if_known(row["special_full_bytes"]) for row in rows]
    return _table(plan, rows, columns) if len(rows) > 1 else ""


def of_parts(parts: list[Part]) -> str:
    lines = [
        paragraph("Give each of these a dataset of its own. The figures here are for one that holds all.")
    ]
    for part in parts[:MOST_PARTS]:
        advice = f"recordsize={block_size(part.workload.recordsize)}"
        advice = f"compression=lz4 and {advice}" if part.workload.wants_lz4 else advice
        lines += [f"  {printable(part.path)}", f"    {size(part.bytes)} of {part.workload.words}: {advice}"]
    if len(parts) > MOST_PARTS:
        lines.append(f"  and {len(parts) - MOST_PARTS:,} smaller ones")
    return "\n".join(lines) if parts else ""
