"""Choosing one dataset from all that were predicted: its layout, its recordsize and its compression."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fslab.commands.zfs.advice import TOLERANCE, recommend
from fslab.commands.zfs.workloads import Workload
from fslab.hosts.base import Record

# What tells one dataset from another.
CHOICES = ("ashift", "recordsize", "layout", "special_small_blocks", "compression")

# A special vdev is for what is small. One that takes more than this share of the space is a second pool.
SPECIAL_SHARE = 0.1


@dataclass(frozen=True)
class Goal:
    """What the choice aims at, and what it may choose from."""

    workload: Workload
    recordsize: int
    largest_record: int
    ashift: int
    survive: int  # failed disks in a group
    compressions: tuple[str, ...]
    special: bool  # whether a special vdev is there, or was asked for


@dataclass(frozen=True)
class Plan:
    rows: list[Record]  # all that were predicted
    row: Record  # the chosen one
    reason: str | None  # for its compression; None if none can be advised

    def varying(self, *keys: str) -> list[Record]:
        """The rows that differ from the chosen one in nothing but these."""
        return matching(self.rows, **{key: self.row[key] for key in CHOICES if key not in keys})

    @property
    def settled(self) -> bool:
        """Whether a larger sample could not change the chosen row by as much as would matter."""
        return bool(self.row["used_high"] - self.row["used_bytes"] <= TOLERANCE * self.row["used_bytes"])


def matching(rows: Iterable[Record], **values: Any) -> list[Record]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def distinct(rows: Iterable[Record], key: str) -> list[Any]:
    return list(dict.fromkeys(row[key] for row in rows))


def _special(rows: list[Record], goal: Goal) -> int | None:
    """The largest special_small_blocks that leaves most of the data on the other disks."""
    rows = [row for row in rows if row["special_small_blocks"] is not None]
    if not (goal.special and rows):
        return None
    modest = [
        row["special_small_blocks"]
        for row in rows
        if row["special_small_blocks"] < row["recordsize"]
        and row["special_bytes"] <= SPECIAL_SHARE * row["used_bytes"]
    ]
    return int(max(modest, default=min(distinct(rows, "special_small_blocks"))))


def _layout_rank(row: Record, goal: Goal) -> tuple[float, ...]:
    """Redundancy comes first: what was asked for, or else more, or else the most."""
    excess = row["redundancy"] - goal.survive
    slow = goal.workload.random_io and not row["layout"].startswith("mirror")
    return excess < 0, abs(excess), slow, -(row.get("fits_bytes") or 0), row["data_disk_bytes"]


def _layout(rows: list[Record], goal: Goal) -> str:
    """Layouts are compared with one setting, or else a poor one could win by making a slow codec pay."""
    rows = matching(rows, compression="lz4") or matching(rows, compression=rows[-1]["compression"])
    each_layout = [matching(rows, layout=layout) for layout in sorted(distinct(rows, "layout"))]
    pools = [matching(each, special_small_blocks=_special(each, goal))[0] for each in each_layout]
    return str(min(pools, key=lambda row: _layout_rank(row, goal))["layout"])


def choose(every: list[Record], goal: Goal) -> Plan:
    ashift = max(distinct(every, "ashift"), key=lambda each: (each == goal.ashift, each))
    recordsize = min(
        (size for size in distinct(every, "recordsize") if size <= goal.largest_record),
        key=lambda size: (abs(math.log2(size / goal.recordsize)), size),
    )
    rows = matching(every, ashift=ashift, recordsize=recordsize)
    advisable = [row for row in rows if row["in_zfs"] and row["compression"] in goal.compressions]
    rows = advisable or rows
    rows = matching(rows, layout=_layout(rows, goal))
    advice = {
        special: recommend(matching(rows, special_small_blocks=special), goal.workload)
        for special in distinct(rows, "special_small_blocks")
    }
    best = advice[_special([each.row for each in advice.values()], goal)]
    return Plan(every, best.row, best.reason if advisable else None)
