"""What `fslab zfs` prints."""

import shlex
import textwrap
from collections.abc import Sequence

from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from fslab.commands.zfs import tables
from fslab.commands.zfs.advice import TOLERANCE
from fslab.commands.zfs.notes import omissions, premises
from fslab.commands.zfs.plan import USUAL_RECORDSIZE, Plan, choose, distinct, matching
from fslab.commands.zfs.tables import block_size, size
from fslab.hosts.base import Record
from fslab.zfsmodel.estimate import CONFIDENCE
from fslab.zfsmodel.pool import Pool
from fslab.zfsmodel.settings import parse_layout

__all__ = ["omissions", "premises", "show"]

LANDMARKS = {"off", "lzjb", "lz4", "gzip-1", "gzip-6", "gzip-9", "zstd-1", "zstd-3", "zstd-9", "zstd-19"}

SMALL_WRITE = 4096

# It is worth a sentence if `compressratio` overstates the saving by this share of the space.
MISLEADING = 0.05


def _legend(shown: list[Record], hidden: int) -> list[str]:
    lines = ["The ratio is ZFS's compressratio. CPU times are for all the files, scaled from a sample."]
    if not all(row["exact"] for row in shown):
        lines.append(
            f"± is the {CONFIDENCE:.0%} interval of a sample; --exact runs every codec on everything."
        )
    if not all(row["in_zfs"] for row in shown):
        lines.append("Settings in brackets are for comparison: this ZFS does not have them.")
    if hidden:
        lines.append(f"--json lists the other {hidden} settings too.")
    return lines


def _against(taken: int, name: str, other: int) -> str:
    change = taken / other - 1
    if round(100 * change) == 0:
        return f"as much as with {name}"
    share = f"{abs(change):.{1 if -0.99 > change > -0.9995 else 0}%}"
    return f"{share} {'less' if change < 0 else 'more'} than with {name} ({size(other)})"


def _saving(row: Record, lz4: list[Record]) -> list[str]:
    """What the choice saves, and whether `compressratio` will say otherwise."""
    rivals = {"off": row["off_disk_bytes"]}
    rivals |= {each["compression"]: each["disk_bytes"] for each in lz4 if each["in_zfs"]}
    rivals.pop(row["compression"], None)
    compared = ", and ".join(_against(row["disk_bytes"], name, other) for name, other in rivals.items())
    lines = [f"The files then take {size(row['disk_bytes'])} on the disks{': ' * bool(compared)}{compared}."]
    reported, real = 1 - 1 / row["compressratio"], 1 - row["disk_bytes"] / row["off_disk_bytes"]
    if reported - real > MISLEADING:
        padding = "whole sectors and RAIDZ rows" if row["raidz"] else "whole sectors"
        lines.append(
            f"compressratio will read {row['compressratio']:.2f}, as if {reported:.0%} were saved. "
            f"Padding to {padding}, and metadata, leave {real:.0%}."
        )
    return lines


def _shape_reasons(rows: list[Record], row: Record) -> list[str]:
    lines = []
    if len(distinct(rows, "layout")) > 1:
        lines.append(
            f"Use the layout {row['layout']}: of those that survive the most failures, it is the smallest."
        )
    several = len(distinct(rows, "recordsize")) > 1
    if several:
        lines.append(
            f"Use recordsize {block_size(row['recordsize'])}: of those within {TOLERANCE:.0%} of the "
            "smallest, it is the nearest to the usual one."
        )
    if (row["special_small_blocks"] or 0) >= row["recordsize"]:
        lines.append("With special_small_blocks this large, every block goes to the special vdev.")
    if several or row["recordsize"] > USUAL_RECORDSIZE:
        lines.append(
            f"A write of 4 KiB into a file rewrites its whole record: up to {size(row['rewrite_bytes'])} on "
            f"the disks, {row['rewrite_bytes'] / SMALL_WRITE:,.0f} times as much."
        )
    return lines


def _commands(row: Record, pool: Pool) -> list[str]:
    """How to change the dataset, and last how to make a new one."""
    dataset = shlex.quote(pool.dataset or "POOL/DATASET")
    now = f" It now has compression={pool.compression}." if pool.compression else ""
    properties = [f"compression={row['compression']}", f"recordsize={block_size(row['recordsize'])}"]
    if row["special_small_blocks"] is not None:
        properties.append(f"special_small_blocks={block_size(row['special_small_blocks'])}")
    if row["encrypted"]:
        properties += ["encryption=on", "keyformat=passphrase"]
    name = shlex.quote(f"{pool.dataset.partition('/')[0]}/NEW" if pool.dataset else "POOL/DATASET")
    layout = f" and {parse_layout(row['layout']).words}" if row["redundancy"] else ""
    return [
        f"A dataset takes a setting only for what is written afterwards.{now}",
        f"    zfs set compression={row['compression']} {dataset}",
        f"To get this space, copy the files to a new one, in a pool with ashift {row['ashift']}{layout}.",
        f"    zfs create {' '.join(f'-o {each}' for each in properties)} {name}",
    ]


def _print_table(title: str, table: Table | None) -> None:
    if table:
        print(f"\n{title}" if title else "")
        # A table wider than the terminal is better than numbers cut in two.
        Console(width=240, highlight=False).print(table)


def _print_advice(rows: list[Record], plan: Plan, row: Record, pool: Pool, lz4: list[Record]) -> None:
    _print_table("Space on all the disks, with parity and padding:", tables.of_shapes(rows, row))
    _print_table("A special vdev, for each of its disks:", tables.of_specials(rows, row))
    reason = (
        [f"At ashift {row['ashift']}, use {row['compression']}: {plan.advice.reason}"] if plan.advice else []
    )
    print()
    for paragraph in (_shape_reasons(rows, row), reason + _saving(row, lz4)):
        if paragraph:
            print(*textwrap.wrap(" ".join(paragraph), 90, break_on_hyphens=False), "", sep="\n")
    print(*_commands(row, pool), sep="\n")


def show(
    rows: list[Record],
    notes: list[str],
    pool: Pool,
    short: bool,
    baseline: Sequence[Record] = (),
) -> None:
    """Print the tables and the advice. A `short` table has the well-known settings and those advised on.

    `baseline` holds lz4's rows if `rows` does not. They are compared with, but neither shown nor advised.
    """
    plan = choose(rows, pool)
    advised = {plan.advice.compression, plan.advice.smallest} if plan.advice else set()
    notable = LANDMARKS | advised | {pool.compression, "lzma-6"}
    names = [row["compression"] for row in plan.rows if not short or row["compression"] in notable]

    print(f"Files: {rows[0]['files']:,}, holding {decimal(rows[0]['input_bytes'])}.", *notes, sep="\n")
    several = len(distinct(rows, "layout")) > 1 or len(distinct(rows, "recordsize")) > 1
    title = f"On {plan.shape['layout']}, at recordsize {block_size(plan.shape['recordsize'])}:"
    _print_table(title * several, tables.of_settings(rows, plan, names))
    shown = [row for row in rows if row["compression"] in names]
    print("", *_legend(shown, len(plan.rows) - len(names)), sep="\n")
    if plan.row:
        _print_advice(
            rows, plan, plan.row, pool, matching([*rows, *baseline], compression="lz4", **plan.shape)
        )
