"""Choosing one dataset from all that were predicted: its layout, its recordsize and its compression."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fslab.commands.zfs.advice import TOLERANCE, Advice, recommend
from fslab.hosts.base import Record
from fslab.zfsmodel.pool import Pool

USUAL_ASHIFT = 12
USUAL_RECORDSIZE = 128 * 1024

# What tells one dataset from another, beside its compression.
SHAPE = ("ashift", "special_small_blocks", "layout", "recordsize")


@dataclass(frozen=True)
class Plan:
    """`rows` are the settings of the chosen shape. `row` is the one to use, if any can be advised."""

    rows: list[Record]
    row: Record | None
    advice: Advice | None  # None too if there was only one setting

    @property
    def shape(self) -> Record:
        return {key: self.rows[0][key] for key in SHAPE}


def matching(rows: Iterable[Record], **values: Any) -> list[Record]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def distinct(rows: Iterable[Record], key: str) -> list[Any]:
    return list(dict.fromkeys(row[key] for row in rows))


def _least(rows: list[Record]) -> int:
    """The least disk space that a setting of this ZFS reaches."""
    return int(min(row["disk_bytes"] for row in matching(rows, in_zfs=True) or rows))


def _at_best_recordsize(rows: list[Record], usual: int) -> list[Record]:
    """Of the recordsizes that come close to the smallest, the nearest to the usual one."""
    least = {size: _least(matching(rows, recordsize=size)) for size in distinct(rows, "recordsize")}
    close = [size for size, space in least.items() if space <= min(least.values()) * (1 + TOLERANCE)]
    return matching(rows, recordsize=min(close, key=lambda size: (abs(math.log2(size / usual)), size)))


def choose(rows: list[Record], pool: Pool) -> Plan:
    """Space is never bought with redundancy: the layout is the smallest of those that survive the most."""
    ashift = max(distinct(rows, "ashift"), key=lambda each: (each == (pool.ashift or USUAL_ASHIFT), each))
    rows = matching(rows, ashift=ashift, special_small_blocks=rows[0]["special_small_blocks"])
    layouts = [
        _at_best_recordsize(matching(rows, layout=layout), pool.recordsize or USUAL_RECORDSIZE)
        for layout in distinct(rows, "layout")
    ]
    best = min(layouts, key=lambda each: (-each[0]["redundancy"], _least(each)))
    advice, offered = recommend(best), matching(best, in_zfs=True)
    if advice:
        return Plan(best, matching(best, compression=advice.compression)[0], advice)
    return Plan(best, offered[0] if offered else None, None)
