"""From the sums and samples that fs-zsize prints to the space of a whole dataset."""

import math
from collections.abc import Sequence

import numpy as np

from fslab.hosts.base import Record
from fslab.zfsmodel.estimate import Estimate, estimate_total, scale_up
from fslab.zfsmodel.settings import Layout


def _sampled(total: Record, blocks: Sequence[Record]) -> tuple[Estimate, float, float]:
    """A slow setting's allocated, stored and special bytes, among the blocks that were read."""
    name = total["compression"]
    drawn = [block for block in blocks if name in block]
    sector = 2 ** total["ashift"]
    chances = np.minimum(1.0, np.array([block["weight"] for block in drawn]) * total["effort"])
    errors = np.array([block["error"] for block in drawn], float)
    usual = [key for key in total if key.startswith("guess")]

    def of(column: str, keys: list[str]) -> Estimate:
        # A guess of one sector for every block lets the blend treat small and large blocks differently.
        guesses = np.array([[sector, *(block[key] for key in keys)] for block in drawn], float)
        totals = np.array([sector * total["blocks"], *(total[key] for key in keys)], float)
        sizes = np.array([block[column] for block in drawn], float)
        return estimate_total(sizes, guesses, chances, totals, errors)

    data, special = of(name, usual), 0.0
    if total["special_small_blocks"]:
        keys = [key.replace("guess", "special") for key in usual]
        special = min(of(f"{name} special", [*keys, usual[-1]]).value, data.value)
    return data, of(f"{name} stored", usual).value, special


def _data(total: Record, blocks: Sequence[Record]) -> tuple[Estimate, float, float, float]:
    """The allocated, logical, stored and special bytes of all data blocks, read or not."""
    if total["stride"] > 1 and total["compression"] == "off":
        logical = total["whole_logical_bytes"]
        return Estimate(*[total["whole_bytes"]] * 3), logical, logical, total["whole_special_bytes"]
    if "data_bytes" in total:
        data, scatter = Estimate(*[total["data_bytes"]] * 3), total["scatter"]
        stored, special = total["stored_bytes"], total["special_bytes"]
    else:
        data, stored, special = _sampled(total, blocks)
        # Only the scout has seen enough blocks to say how much they differ.
        scatter = total["scatter"] * max(1.0, data.value / max(total["scout_bytes"], 1)) ** 2
    if total["stride"] == 1:
        return data, total["logical_bytes"], stored, special
    whole, seen = total["whole_bytes"], total["seen_bytes"]
    growth = total["whole_logical_bytes"] / total["seen_logical_bytes"]
    data = scale_up(data, seen, whole, total["stride"], scatter, total["largest_bytes"])
    return data, total["logical_bytes"] * growth, stored * growth, special * whole / seen


def space(total: Record, blocks: Sequence[Record]) -> Record:
    """What `zfs get` would say, for one `total` line and the `block` lines of its pool and recordsize."""
    data, logical, stored, special = _data(total, blocks)
    metadata, metadata_stored = total["metadata_bytes"], total["metadata_stored_bytes"]
    used = round(data.value) + metadata
    special = round(special) + total["metadata_special_bytes"]
    return {
        "data_bytes": round(data.value),
        "used_bytes": used,
        "used_low": math.floor(data.low) + metadata,
        "used_high": math.ceil(data.high) + metadata,
        "exact": "data_bytes" in total and (total["stride"] == 1 or total["compression"] == "off"),
        "raw_bytes": round((used - special) * total["raw_per_used"]) + special,
        # ZFS truncates it to two decimals.
        "compressratio": 100 * (logical + metadata_stored) // (stored + metadata_stored) / 100,
        "special_bytes": special,
    }


def on_disks(total: Record, found: Record, layout: Layout) -> Record:
    """What that space takes on all the disks of a layout, and how that compares with no compression."""

    def data_disks(used: int, special: int) -> int:
        main: int = round((used - special) * total["raw_per_used"])
        return main * layout.copies

    def disk(used: int, special: int) -> int:
        return data_disks(used, special) + special * (layout.redundancy + 1)

    taken = found["used_bytes"], found["special_bytes"]
    off = (
        total["whole_bytes"] + total["off_metadata_bytes"],
        total["whole_special_bytes"] + total["off_metadata_special_bytes"],
    )
    return {
        "layout": layout.name,
        "redundancy": layout.redundancy,
        "disk_bytes": disk(*taken),
        "off_disk_bytes": disk(*off),
        "data_disk_bytes": data_disks(*taken),
        "off_data_disk_bytes": data_disks(*off),
        "rewrite_bytes": disk(total["largest_bytes"], total["largest_special_bytes"]),
    }
