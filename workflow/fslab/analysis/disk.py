"""The modelled disks of data/published/disks.yaml, and the range of times that their parameters allow."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from fslab.analysis.claims import published
from fslab.diskmodel.drive import AT_THE_EDGE, Disk, Placement
from fslab.diskmodel.service import Cost, cost, replay, sampled_cost, serve
from fslab.traces import Trace

__all__ = [
    "Cost",
    "Disk",
    "Placement",
    "Range",
    "all_variants",
    "cost",
    "parameters",
    "profiles",
    "replay",
    "sampled_cost",
    "seconds_range",
    "serve",
    "variants",
]

_UNITS = {"ms": 1e-3, "GB": 1e9, "MB/s": 1e6, "MiB": 2**20, "KiB": 2**10, "rpm": 1, "": 1}
_DELAYS = ("overhead", "track_seek", "average_seek", "full_seek")
_RATES = ("rate", "inner_share", "bus_rate")

# The assumptions of one group exclude each other.
_ALTERNATIVES = (
    ("few short segments", "few long segments", "many segments", "modern firmware"),
    ("read-behind",),
    ("read-through",),
    ("fast", "slow"),
    ("quick host", "slow host"),
    ("requests not joined",),
)
# A variant takes over a second on the kept traces, so these few stand for all combinations. The last three
# are the kindest and the harshest to a nearly sequential trace, and so bound its ratio to a scattered one.
_CHOSEN = (
    (),
    ("few short segments",),
    ("few long segments", "read-through"),
    ("many segments", "read-behind"),
    ("fast", "quick host"),
    ("slow", "slow host"),
    ("requests not joined",),
    ("modern firmware",),
    ("modern firmware", "quick host"),
    ("few long segments", "read-behind", "read-through", "fast", "quick host"),
    ("many segments", "read-behind", "slow", "slow host", "requests not joined"),
)


class Range(NamedTuple):
    """A modelled time, with the least and the greatest over a disk's variants."""

    nominal: float
    low: float
    high: float


def parameters() -> pd.DataFrame:
    """Every parameter of every profile: value, low, high, unit, and its source or "assumed"."""
    sheet = published("disks")
    return pd.DataFrame(
        {
            "profile": profile,
            "parameter": name,
            "value": entry["value"],
            "low": entry.get("low", entry["value"]),
            "high": entry.get("high", entry["value"]),
            "unit": entry.get("unit", ""),
            "source": sheet["sources"][entry["source"]] if "source" in entry else "assumed",
            "note": entry.get("assumed", ""),
        }
        for profile, disk in sheet["disks"].items()
        for name, entry in disk["parameters"].items()
    )


def _values(profile: str, bound: str) -> dict[str, Any]:
    disks = published("disks")["disks"]
    if profile not in disks:
        raise ValueError(f"there is no disk profile {profile!r}. Choose one of {', '.join(disks)}.")
    return {
        name: entry.get(bound, entry["value"]) * _UNITS[entry.get("unit", "")]
        for name, entry in disks[profile]["parameters"].items()
    }


def profiles() -> dict[str, Disk]:
    """Each profile at its nominal parameters. Change one with `dataclasses.replace`."""
    disks = published("disks")["disks"]
    return {name: Disk(disk["label"], **_values(name, "value")) for name, disk in disks.items()}


def _assumptions(profile: str) -> dict[str, dict[str, Any]]:
    """Each plausible departure from a profile's nominal parameters, by name."""
    low, high = _values(profile, "low"), _values(profile, "high")
    known: dict[str, dict[str, Any]] = {
        "fast": {name: (low if name in _DELAYS else high)[name] for name in _DELAYS + _RATES if name in low},
        "slow": {name: (high if name in _DELAYS else low)[name] for name in _DELAYS + _RATES if name in low},
        "requests not joined": {"join_adjacent": False},
    }
    if "rpm" not in low:
        return known
    return known | {
        "few short segments": {"segments": low["segments"], "read_ahead": low["read_ahead"]},
        "few long segments": {"segments": low["segments"], "read_ahead": high["read_ahead"]},
        "many segments": {"segments": high["segments"]},
        "modern firmware": published("disks")["modern_firmware"]["changes"],
        "read-behind": {"read_behind": True},
        "read-through": {"read_through": True},
        "quick host": {"host_time": low["host_time"]},
        "slow host": {"host_time": high["host_time"]},
    }


def _combine(profile: str, choices: Iterable[Iterable[str]], changes: dict[str, Any]) -> dict[str, Disk]:
    """The profile under each choice of assumptions, without those that do not apply to it."""
    assumptions, nominal = _assumptions(profile), profiles()[profile]
    disks = {}
    for choice in choices:
        names = [name for name in choice if name in assumptions]
        assumed = {key: value for name in names for key, value in assumptions[name].items()}
        disks[", ".join(names) or "nominal"] = replace(nominal, **assumed | changes)
    return disks


def variants(profile: str, **changes: Any) -> dict[str, Disk]:
    """The profile as "nominal", and with plausible changes to its cache, its mechanics and its host.

    `changes` hold for all of them. To put a range on a ratio, replay both traces on the same variant.
    """
    return _combine(profile, _CHOSEN, changes)


def all_variants(profile: str, **changes: Any) -> dict[str, Disk]:
    """Every combination of the assumptions in `variants`: 360 for a hard disk, too many for long traces."""
    return _combine(profile, product(*(("", *group) for group in _ALTERNATIVES)), changes)


def seconds_range(trace: Trace, profile: str, placement: Placement = AT_THE_EDGE) -> Range:
    """The time to serve `trace`, over all variants of a profile."""
    times = {name: replay(trace, disk, placement) for name, disk in variants(profile).items()}
    return Range(times["nominal"], min(times.values()), max(times.values()))
