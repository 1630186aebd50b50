"""Choosing a compression setting from the predicted rows, and saying why."""

from dataclasses import dataclass

from fslab.commands.zfs.workloads import Workload
from fslab.hosts.base import Record

# Settings this close to the smallest are told apart by their CPU time.
TOLERANCE = 0.05


@dataclass(frozen=True)
class Advice:
    row: Record
    reason: str


def _seconds(row: Record) -> float:
    return float((row["compress_seconds"] or 0) + (row["decompress_seconds"] or 0))


def _trade(row: Record, other: Record) -> str:
    """What `row` saves over `other`, and at what cost."""
    cost = _seconds(row) / _seconds(other) if _seconds(other) else 0
    saving = f"{1 - row['used_bytes'] / other['used_bytes']:.1%} less space than {other['compression']}"
    return saving + (f", for {cost:.1f} times the CPU time." if cost else ".")


def recommend(rows: list[Record], workload: Workload) -> Advice:
    """The cheapest setting that comes close to the smallest, among rows that differ in nothing else."""
    smallest = min(rows, key=lambda row: (row["used_bytes"], _seconds(row)))
    close = [row for row in rows if row["used_bytes"] <= smallest["used_bytes"] * (1 + TOLERANCE)]
    lz4 = next((row for row in rows if row["compression"] == "lz4"), None)
    # Even where lz4 saves nothing today, it costs little and suits whatever is stored later.
    if lz4 and (workload.wants_lz4 or lz4 in close):
        choice, reason = lz4, "lz4 is OpenZFS's quick default."
        if workload.wants_lz4:
            reason = f"lz4 is the quick codec that OpenZFS advises for {workload.words}."
    else:
        choice = min(close, key=lambda row: (_seconds(row), row["used_bytes"]))
        others = [row for row in rows if row not in close]
        rival = lz4 or min(others, key=lambda row: row["used_bytes"], default=None)
        reason = f"{choice['compression']} takes {_trade(choice, rival)}" if rival else ""
    if smallest["used_bytes"] < 0.999 * choice["used_bytes"]:
        reason += f" {smallest['compression']} would take {_trade(smallest, choice)}"
    return Advice(choice, reason.strip())
