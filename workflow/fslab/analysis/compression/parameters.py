"""What a reader can change in notebooks/compression.ipynb, which says what each parameter means."""

from dataclasses import dataclass, fields, replace
from typing import Any

from fslab.analysis import disk
from fslab.analysis.parameters import NotebookParameters, refuse, require_between, require_choice

CACHE_STATES = ("primed", "cold")


@dataclass(frozen=True)
class Parameters(NotebookParameters):
    study = "compression"

    hard_disk: str
    disk_changes: dict[str, Any]
    cache: str
    overlap: bool
    spread: float
    distance: float
    launch_seconds: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("hard_disk", self.hard_disk, disk.profiles())
        require_choice("cache", self.cache, CACHE_STATES)
        require_choice("overlap", self.overlap, (True, False))
        require_between("spread", self.spread, 0, 1)
        require_between("distance", self.distance, 0, 1)
        require_between("launch_seconds", self.launch_seconds, 0, 1)
        self._check_disk_changes()

    def _check_disk_changes(self) -> None:
        changes, names = self.disk_changes, [each.name for each in fields(disk.Disk)]
        if not isinstance(changes, dict) or not set(changes) <= set(names):
            cure = f'Give a dict, such as {{"rpm": 7200}}, with keys from {", ".join(names)}.'
            raise refuse("disk_changes", changes, cure)
        if not all(isinstance(changes[name], int | float) for name in changes if name != "label"):
            raise refuse("disk_changes", changes, "Give numbers, in bytes, seconds and bytes a second.")
        try:
            _ = self.drive
        except ValueError as error:
            raise refuse("disk_changes", changes, f"Change it: {error}.") from None

    @property
    def drive(self) -> disk.Disk:
        """The modelled hard disk behind the verdicts. Its label spells out any changes."""
        profile = disk.profiles()[self.hard_disk]
        changed = ", ".join(f"{name}={value}" for name, value in self.disk_changes.items())
        label = f"{profile.label} ({changed})" if changed else profile.label
        return replace(replace(profile, label=label), **self.disk_changes)
