"""The tables of `fslab zfs`: of settings, of layouts and recordsizes, and of special vdevs."""

import math

from rich.table import Table

from fslab.commands.zfs.plan import Plan, distinct, matching
from fslab.hosts.base import Record

UNITS = ("B", "kB", "MB", "GB", "TB", "PB")

# ZFS puts no data block on a special vdev that is this full.
SPECIAL_FULL = 0.75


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


def _estimated(row: Record, key: str) -> str:
    margin = max(row["used_high"] - row["used_bytes"], row["used_bytes"] - row["used_low"])
    return size(row[key], None if row["exact"] else margin * row[key] / row["used_bytes"])


def _seconds(seconds: float | None) -> str:
    if not seconds:
        return "-"
    return f"{seconds:,.{3 if seconds < 1 else 1 if seconds < 100 else 0}f}"


def _table(first: str, *headings: str) -> Table:
    table = Table(first, box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right")
    return table


def _at_each_ashift(rows: list[Record], like: Record) -> list[Record]:
    """The rows that differ from `like` in their ashift alone. Its own comes last."""
    keys = ("compression", "layout", "recordsize", "special_small_blocks")
    found = matching(rows, **{key: like[key] for key in keys})
    return sorted(found, key=lambda row: (row["ashift"] == like["ashift"], row["ashift"]))


def of_settings(rows: list[Record], plan: Plan, names: list[str]) -> Table:
    """Each of `names` on the chosen dataset."""
    ashift, redundant = plan.shape["ashift"], plan.rows[0]["redundancy"] > 0
    table = _table(
        "compression",
        *(f"used\nashift {row['ashift']}" for row in _at_each_ashift(rows, plan.rows[0])),
        *[f"on disks\nashift {ashift}"] * redundant,
        *(f"ratio\nashift {ashift}", "write\nCPU s", "read\nCPU s"),
    )
    for row in (row for row in plan.rows if row["compression"] in names):
        table.add_row(
            row["compression"] if row["in_zfs"] else f"({row['compression']})",
            *(_estimated(each, "used_bytes") for each in _at_each_ashift(rows, row)),
            *[size(row["disk_bytes"])] * redundant,
            f"{row['compressratio']:.2f}",
            _seconds(row["compress_seconds"]),
            _seconds(row["decompress_seconds"]),
            style="bold" if row is plan.row else None,
        )
    return table


def of_shapes(rows: list[Record], chosen: Record) -> Table | None:
    """The chosen setting on each layout and recordsize, if there are several."""
    alike = matching(rows, **{key: chosen[key] for key in ("compression", "ashift", "special_small_blocks")})
    if len(alike) < 2:
        return None
    name, ashift = chosen["compression"], chosen["ashift"]
    table = _table(
        "layout",
        *("disks that\nmay fail", "record\nsize"),
        *(f"{name}\nashift {row['ashift']}" for row in _at_each_ashift(rows, chosen)),
        *(f"off\nashift {ashift}", "a small\nwrite"),
    )
    layouts = distinct(alike, "layout")
    for row in sorted(alike, key=lambda row: (layouts.index(row["layout"]), row["recordsize"])):
        table.add_row(
            *(row["layout"], str(row["redundancy"]), block_size(row["recordsize"])),
            *(_estimated(each, "disk_bytes") for each in _at_each_ashift(rows, row)),
            *(size(row["off_disk_bytes"]), size(row["rewrite_bytes"])),
            style="bold" if row is chosen else None,
        )
    return table


def of_specials(rows: list[Record], chosen: Record) -> Table | None:
    """The chosen dataset with each special_small_blocks, if any was asked about."""
    alike = matching(rows, **{key: chosen[key] for key in ("compression", "ashift", "layout", "recordsize")})
    if distinct(alike, "special_small_blocks") == [None]:
        return None
    table = _table("special_small_blocks", "the special\nvdev holds", "and needs\nat least", "on all\ndisks")
    for row in alike:
        limit, held = row["special_small_blocks"], row["special_bytes"]
        needs = ("-", "-") if limit is None else (size(held), size(held / SPECIAL_FULL if limit else held))
        table.add_row(
            "no special vdev" if limit is None else block_size(limit),
            *needs,
            _estimated(row, "disk_bytes"),
            style="bold" if row is chosen else None,
        )
    return table
