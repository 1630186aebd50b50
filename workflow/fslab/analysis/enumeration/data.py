"""A run's traces and timings as tidy frames, and as comparisons of two file systems."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd

from fslab import traces
from fslab.analysis import disk, latex
from fslab.analysis.choice import RunChoice, per_run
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
TREE = ["experiment", "state", "files", "churn", "repetition", "cycle"]
WAY_NAMES = {"usual": "cold", "warm": "warm", "names": "names only", "readdir": "by readdir"}
AT_THE_EDGE = vars(disk.Placement())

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

    Linux's driver also looks up each file's thread record. Its traces become the variant `lookups`, and those
    stored as `listing` become `plain`. Older runs have a `listing` only for the last cycle. On a new
    tree the look-ups read nothing further, so there Linux's trace stands in, and is marked `inferred`.
    """
    listing = rows.variant == "listing"
    linux = (rows.filesystem == "hfsplus") & (rows.variant == "plain") & (rows[evidence] != "native")
    paired = listing.groupby([rows[column] for column in TREE]).transform("any")
    inferred = linux & (rows.cycle == 0) & ~paired
    variant = rows.variant.mask(linux, "lookups").mask(listing | inferred, "plain")
    return _named(rows.assign(variant=variant, inferred=inferred))


@per_run
def traced(run: Run) -> pd.DataFrame:
    """The run's traces and their counts, with Apple's way of reading HFS+ as the baseline."""
    rows = table(run, "traces")
    return rows if rows.empty else as_apple_reads(rows)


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
        changes = {**self.changes, **{k: v for k, v in vars(self.placement).items() if v != AT_THE_EDGE[k]}}
        spelled = ", ".join(f"{name}={value}" for name, value in changes.items())
        return disk.profiles()[self.profile].label + f" ({spelled})" * bool(spelled)

    def require_room(self, run: Run) -> None:
        """Refuse a placement that pushes the run's volumes off the end of the disk."""
        drive, rows = self.disks()[NOMINAL], traced(run)
        if not drive.rpm:
            return
        end = max(int(decode(text).end.max()) for text in rows.trace.dropna()) * traces.BLOCK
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
        costs = [
            (index, name, cost.seconds, cost.seek + cost.rotation)
            for index, text in kept.trace.items()
            for name, each in disks.items()
            for cost in [disk.cost(decode(text), each, self.placement)]
        ]
        times = pd.DataFrame(costs, columns=["row", "disk", "seconds", "positioning"]).set_index("row")
        return kept.join(times).reset_index(drop=True)


def _paired(run: Run, rows: pd.DataFrame, **facts: Any) -> Comparison | None:
    """Pair the first copy-on-write volume with the first of another kind."""
    plain = rows[rows.variant == "plain"].sort_values("volume")
    subjects, baselines = (plain[plain.system.isin(COPY_ON_WRITE) == side] for side in (True, False))
    if subjects.empty or baselines.empty:
        return None
    subject, baseline = subjects.iloc[0], baselines.iloc[0]
    rows = rows[rows.volume.isin([subject.volume, baseline.volume]) | (rows.variant != "plain")]
    rows = rows.assign(role=(rows.system == subject.system).map({True: "subject", False: "baseline"}))
    measured = subject.evidence if (subject.system, baseline.system) == ("APFS", "HFS+") else "analogue"
    return Comparison(run, rows, subject.system, baseline.system, measured, **facts)


def on_model(run: Run, model: Model, times: pd.DataFrame) -> Comparison | None:
    """The comparison in rows that `model.replay` gave."""
    medium = "hard-disk" if model.disks()[NOMINAL].rpm else "ssd"
    setting = f"a modelled {model.label}"
    return _paired(run, times, medium=medium, setting=setting, modelled=True, confidence=1.0)


@per_run
def modelled_times(run: Run, model: Model) -> pd.DataFrame:
    """The kept traces on every variant of a disk. Of sweeps and look-ups, only the last cycle is needed."""
    rows = traced(run)
    model.require_room(run)
    last = rows.cycle == rows.groupby(["experiment", "volume"]).cycle.transform("max")
    return model.replay(rows[last | ((rows.experiment == "ageing") & (rows.variant != "lookups"))])


def timed(run: Run, name: str, confidence: float) -> Comparison | None:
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
    if name != "traces":
        return timed(run, name, parameters.confidence)
    if traced(run).empty or traced(run).system.nunique() < 2:
        return None
    model = Model.of(parameters)
    return on_model(run, model, modelled_times(run, model))


def comparisons(runs: Iterable[Run], name: str, parameters: Parameters, **where: Any) -> list[Comparison]:
    """Those that have such rows for both file systems, or by default those in which both have aged."""
    every = (comparison(run, name, parameters) for run in runs)
    if not where:
        return [each for each in every if each and each.last_cycle() > 0]
    return [each for each in every if each and each.select(**where).role.nunique() == 2]


def drawn(
    runs: RunChoice, name: str, parameters: Parameters, kept: int = 1, **where: Any
) -> list[Comparison]:
    """What a figure shows: the first `kept` comparisons of the text's runs, and the reader's current run."""
    leading = [each.run for each in comparisons(runs.text, name, parameters, **where)[:kept]]
    return comparisons(runs.with_current(leading, f"enumeration_{name}"), name, parameters, **where)
