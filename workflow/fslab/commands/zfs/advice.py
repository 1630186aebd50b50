"""Choosing a setting from the predicted rows, and saying why."""

from dataclasses import dataclass

from fslab.hosts.base import Record

# Settings this close to the smallest are told apart by their CPU time.
TOLERANCE = 0.05


@dataclass(frozen=True)
class Advice:
    compression: str
    smallest: str
    reason: str


def _seconds(row: Record) -> float:
    return float((row["compress_seconds"] or 0) + (row["decompress_seconds"] or 0))


def recommend(rows: list[Record]) -> Advice | None:
    """The cheapest setting that comes close to the smallest, among the rows of one ashift that ZFS offers."""
    offered = {row["compression"]: row for row in rows if row["in_zfs"]}
    if len(offered) < 2:
        return None
    smallest = min(offered.values(), key=lambda row: (row["used_bytes"], _seconds(row)))
    limit = smallest["used_bytes"] * (1 + TOLERANCE)
    close = {name: row for name, row in offered.items() if row["used_bytes"] <= limit}
    # Even where lz4 saves nothing today, it costs little and suits whatever is stored later.
    if "lz4" in close:
        reason = f"it is OpenZFS's quick default, and within {TOLERANCE:.0%} of the smallest."
        return Advice("lz4", smallest["compression"], reason)
    choice = min(close.values(), key=lambda row: (_seconds(row), row["used_bytes"]))
    if len(close) == 1:
        reason = f"every other setting takes over {TOLERANCE:.0%} more space."
    else:
        reason = f"of the settings within {TOLERANCE:.0%} of the smallest, it takes the least CPU time."
    if choice is not smallest:
        saving = 1 - smallest["used_bytes"] / choice["used_bytes"]
        cost = f" for {_seconds(smallest) / _seconds(choice):.1f} times as much" if _seconds(choice) else ""
        reason += f" The smallest, {smallest['compression']}, would save {saving:.1%} more{cost}."
    return Advice(choice["compression"], smallest["compression"], reason)
