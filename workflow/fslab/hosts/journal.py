"""The undo journal: each mount, device and pool is written down on the target before it is made."""

import importlib
import json
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from fslab.errors import FslabError

if TYPE_CHECKING:
    from fslab.hosts.scratch import Scratch

Undo = TypeVar("Undo", bound=Callable[..., None])

_UNDO: dict[str, Callable[..., None]] = {}


def undoes(kind: str) -> Callable[[Undo], Undo]:
    """Register `function(scratch, **fields)`, in a module of `fslab.volumes`, as the way to undo `kind`.

    It may run in a later process, for a thing that was never made or is already gone. So it finds the
    thing by a path or a random name of ours, never by a device number, and checks that it is ours.
    """

    def register(function: Undo) -> Undo:
        _UNDO[kind] = function
        return function

    return register


def _load_volume_kinds() -> None:
    package = importlib.import_module("fslab.volumes")
    for module in pkgutil.walk_packages(package.__path__, "fslab.volumes."):
        importlib.import_module(module.name)


class Journal:
    """One file for each thing that exists, numbered in the order of making."""

    def __init__(self, scratch: "Scratch", area: str = "") -> None:
        self._scratch = scratch
        self._area = area or scratch.root
        self._count = 0

    @property
    def folder(self) -> str:
        return f"{self._area}/journal"

    @contextmanager
    def record(self, kind: str, **fields: Any) -> Iterator[None]:
        """Write an entry now, and undo it on the way out. Make the thing inside the block."""
        self._count += 1
        entry = f"{self.folder}/{self._count:09d}.json"
        self._scratch.host.write_text(entry, json.dumps({"kind": kind, "fields": fields}) + "\n")
        try:
            yield
        finally:
            self._undo(entry, kind, fields)

    def _undo(self, entry: str, kind: str, fields: dict[str, Any]) -> None:
        if kind not in _UNDO:
            _load_volume_kinds()
        if kind not in _UNDO:
            raise FslabError(f"{entry} records a '{kind}', which this release cannot undo. Update fslab.")
        _UNDO[kind](self._scratch, **fields)
        self._scratch.host.run(["rm", "-f", entry])

    def recover(self) -> list[str]:
        """Undo whatever is still recorded, the newest first, and return the kinds that were undone."""
        host = self._scratch.host
        # A full disk or a kill can leave the draft of an entry. What it was to record was never made.
        names = host.sh('mkdir -p "$1" && cd "$1" && rm -f ./*.new && ls', self.folder).stdout.split()
        undone, problems = [], []
        for name in sorted((name for name in names if name.endswith(".json")), reverse=True):
            entry = f"{self.folder}/{name}"
            try:
                record = json.loads(host.read_text(entry))
                self._undo(entry, record["kind"], record["fields"])
                undone.append(record["kind"])
            except json.JSONDecodeError:
                problems.append(f"{entry} is damaged; delete it once nothing of ours is mounted")
            except FslabError as error:
                problems.append(str(error))
        if problems:
            raise FslabError(
                f"Could not undo everything in {self.folder}: {'; '.join(problems)}\n"
                "Close whatever uses these volumes, then run `fslab clean` with the same settings."
            )
        return undone
