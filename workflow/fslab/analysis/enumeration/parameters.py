"""What the enumeration notebook lets a reader change."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from fslab.analysis import disk as disks
from fslab.analysis.parameters import NotebookParameters, refuse, require_between, require_choice


@dataclass(frozen=True)
class Parameters(NotebookParameters):
    """The notebook's first cell says what each one means."""

    study = "enumeration"

    disk: str
    disk_changes: Mapping[str, Any]
    offset: float
    stretch: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("disk", self.disk, disks.profiles())
        require_between("offset", self.offset, 0, 0.9999)
        require_between("stretch", self.stretch, 0.001)
        self._require_disk_changes()

    def _require_disk_changes(self) -> None:
        changes = self.disk_changes
        kinds = {each.name: each.type for each in fields(disks.Disk) if each.name != "label"}
        if not isinstance(changes, Mapping) or not set(changes) <= {*kinds, "label"}:
            cure = f"Give a dictionary, such as {{'rpm': 7200}}, with keys from {', '.join(kinds)}."
            raise refuse("disk_changes", changes, cure)
        for name in kinds.keys() & changes.keys():
            if kinds[name] is bool:
                require_choice(f"disk_changes[{name!r}]", changes[name], (True, False))
            else:
                require_between(f"disk_changes[{name!r}]", changes[name], 0)
        try:
            disks.variants(self.disk, **changes)
        except ValueError as error:
            raise refuse("disk_changes", changes, f"On every variant of the disk, {error}.") from None
