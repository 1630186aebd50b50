"""A run's traces and timings as tidy frames, and as comparisons of two file systems."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fslab import traces
from fslab.analysis import disk, latex
from fslab.analysis.choice import per_run
from fslab.analysis.enumeration.comparison import NOMINAL, Comparison
from fslab.analysis.enumeration.parameters import Parameters
from fslab.errors import UserError
from fslab.runs.reading import Run

NAMES = {"apfs": "APFS", "hfs": "HFS+", "hfsplus": "HFS+", "zfs": "ZFS", "ufs": "UFS", "xfs": "XFS"}
COPY_ON_WRITE = ("APFS", "btrfs", "ZFS")
VARIANT_NAMES = {
    "snapshot": "snapshots",
    "defragment": "defragmentation",
    "listing": "listing only",
    "lookups": "Linux's look-ups",
}
WAY_NAMES = {"usual": "cold", "warm": "warm", "names": "names only", "readdir": "by readdir"}
REPLAYED_TABLES = (
    "enumeration_traces",
    "enumeration_scan_reads",
    "enumeration_controls",
    "enumeration_workloads",
)

# The disk model caches its slow step for each trace object.
decode = cache(traces.decode)


def table(run: Run, name: str) -> pd.DataFrame:
    """One of the study's tables, with printed names: `system` for a file system, `condition` for a volume."""
    frame = run.table(f"enumeration_{name}")
    return frame if frame.empty else _named(frame)


def _named(frame: pd.DataFrame) -> pd.DataFrame:
    system = frame.filesystem.replace(NAMES)
    image = system + frame.variant.map(lambda name: f", {VARIANT_NAMES[name]}" if name != "plain" else "")
    own = frame.volume.str.replace("-", " ") + " (" + system + ")"
    return frame.assign(system=system, condition=own.where(frame.volume.str.startswith("volume-"), image))


def as_apple_reads(rows: pd.DataFrame, evidence: str = "evidence") -> pd.DataFrame:
    """Traces relabelled, so that `plain` HFS+ is always read as Apple's driver reads it.

    A run with no `order` column follows Linux's driver, which also looks up each file's thread record. Those
    traces become the variant `lookups`, and those stored as `listing` become `plain`.
    """
    listing = rows.variant == "listing"
    linux = (rows.filesystem == "hfsplus") & (rows.variant == "plain") & (rows[evidence] != "native")
    if "order" in rows:
        linux &= rows["order"].isna()
    return _named(rows.assign(variant=rows.variant.mask(linux, "lookups").mask(listing, "plain")))


@per_run
def traced(run: Run) -> pd.DataFrame:
    """The run's traces and their counts, with Apple's way of reading HFS+ as the baseline."""
    rows = table(run, "traces")
    return rows if rows.empty else as_apple_reads(rows)


def drivers(evidence: str) -> str:
    """Whose drivers wrote the volumes, given their traces' kind of evidence."""
    return "Apple's" if evidence == "native" else "Linux's"


def proved(walks: pd.DataFrame) -> "pd.Series[bool]":
    """Which walks count. One that was meant to be cold must have proved so."""
    return walks.cold | (walks.way == "warm")


@dataclass(frozen=True)
class Model:
    """A disk profile, changes that hold for all its variants, and where the volume lies on it."""

    profile: str = "desktop"
    changes: Mapping[str, Any] = field(default_factory=dict)
    placement: disk.Placement = field(default_factory=disk.Placement)

    @classmethod
    def of(cls, parameters: Parameters) -> "Model":
        placement = disk.Placement(parameters.offset, parameters.stretch)
        return cls(parameters.disk, parameters.disk_changes, placement)

    def disks(self) -> dict[str, disk.Disk]:
        return disk.variants(self.profile, **self.changes)

    @property
    def label(self) -> str:
        """The disk's name, with each change as the notebook's parameters give it."""
        usual = vars(disk.Placement())
        moved = {name: value for name, value in vars(self.placement).items() if value != usual[name]}
        changes = ", ".join(f"{name}={value}" for name, value in {**self.changes, **moved}.items())
        label = disk.profiles()[self.profile].label
        return f"{label} ({changes})" if changes else label

    def require_room(self, run: Run) -> None:
        """Refuse a placement that pushes the run's volumes off the end of the disk."""
        drive = self.disks()[NOMINAL]
        texts = [text for name in REPLAYED_TABLES if run.has(name) for text in run.table(name).trace.dropna()]
        if not drive.rpm or not texts:
            return
        end = max(int(decode(text).end.max(initial=0)) for text in texts) * traces.BLOCK
        room = (1 - self.placement.offset) * drive.capacity / self.placement.stretch
        if end > room:
            raise UserError(
                f"The traces of {run.label} reach {latex.size(end)} into their volume, and with this offset "
                f"and stretch the {drive.label} has room for {latex.size(room)}.\n"
                "Lower offset or stretch, or raise the capacity in disk_changes."
            )

    def replay(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each kept trace on each variant `disk`: its `seconds`, and the part spent `positioning`."""
        kept = rows.dropna(subset="trace")
        disks = self.disks()
        costs = []
        for index, text in kept.trace.items():
            for name, drive in disks.items():
                cost = disk.cost(decode(text), drive, self.placement)
                costs.append((index, name, cost.seconds, cost.seek + cost.rotation))
        times = pd.DataFrame(costs, columns=["row", "disk", "seconds", "positioning"]).set_index("row")
        return kept.join(times).reset_index(drop=True)


def _paired(run: Run, rows: pd.DataFrame, **facts: Any) -> Comparison | None:
    """Pair the first copy-on-write volume with the first of another kind."""
    plain = rows[rows.variant == "plain"].sort_values("volume")
    copies_on_write = plain.system.isin(COPY_ON_WRITE)
    subjects, baselines = plain[copies_on_write], plain[~copies_on_write]
    if subjects.empty or baselines.empty:
        return None
    subject, baseline = subjects.iloc[0], baselines.iloc[0]
    rows = rows[rows.volume.isin([subject.volume, baseline.volume]) | (rows.variant != "plain")]
    rows = rows.assign(role=np.where(rows.system == subject.system, "subject", "baseline"))
    measured = subject.evidence if (subject.system, baseline.system) == ("APFS", "HFS+") else "analogue"
    return Comparison(run, rows, subject.system, baseline.system, measured, **facts)


@per_run
def modelled_times(run: Run, model: Model) -> pd.DataFrame:
    """The kept traces on every variant of a disk. Of sweeps and look-ups, only the last cycle is needed."""
    rows = traced(run)
    model.require_room(run)
    last = rows.cycle == rows.groupby(["experiment", "volume"]).cycle.transform("max")
    return model.replay(rows[last | ((rows.experiment == "ageing") & (rows.variant != "lookups"))])


def _modelled(run: Run, model: Model) -> Comparison | None:
    if traced(run).empty or traced(run).system.nunique() < 2:
        return None
    medium = "hard-disk" if model.disks()[NOMINAL].rpm else "ssd"
    facts = {"medium": medium, "setting": f"a modelled {model.label}", "modelled": True, "confidence": 1.0}
    return _paired(run, modelled_times(run, model), **facts)


def _timed(run: Run, name: str, confidence: float) -> Comparison | None:
    """The run's `walks` or `writes`."""
    rows = table(run, name)
    if rows.empty:
        return None
    medium = rows.medium.iloc[0]
    if name == "walks":
        rows = rows[proved(rows)]
    setting = {"hard-disk": "a hard disk", "ssd": "an SSD"}.get(medium, "a medium that was not declared")
    facts = {"medium": medium, "setting": setting, "modelled": False, "confidence": confidence}
    return _paired(run, rows.assign(disk=NOMINAL), **facts)


@per_run
def comparison(run: Run, name: str, parameters: Parameters) -> Comparison | None:
    """The run's modelled `traces`, or its timed `walks` or `writes`. None if it has no pair to compare."""
    if name == "traces":
        return _modelled(run, Model.of(parameters))
    return _timed(run, name, parameters.confidence)


def comparisons(runs: Iterable[Run], name: str, parameters: Parameters, **where: Any) -> list[Comparison]:
    """Those that have such rows for both file systems, or by default those in which both have aged."""
    every = [each for run in runs if (each := comparison(run, name, parameters))]
    if where:
        return [each for each in every if each.has_both(**where)]
    return [each for each in every if each.last_cycle() > 0 and each.has_both(cycle=each.last_cycle())]
