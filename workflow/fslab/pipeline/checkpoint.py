"""A job's finished steps, in a file that Snakemake does not own and so does not delete."""

import json
import os
import time
from itertools import takewhile
from pathlib import Path
from typing import Any

from fslab.pipeline import full_disk

STEP_FIELDS = {"volume", "step", "seconds", "ended", "rows"}
SETTING_FIELDS = {"machine", "conditions"}


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        entry = dict(json.loads(line))
    except (TypeError, ValueError):
        return None
    return entry if line.endswith(b"\n") and entry.keys() in (STEP_FIELDS, SETTING_FIELDS) else None


class Checkpoint:
    """One JSON line for each finished step, with its rows, and one for each reading of the machine's state.

    A line that was cut short or damaged is dropped. So are those after it, since steps build on each other.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.steps: list[dict[str, Any]] = []
        self.machine: list[dict[str, Any]] = []
        self.conditions: list[dict[str, Any]] = []  # of all the attempts at the job, in order
        self._done: set[tuple[str, str]] = set()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        lines = list(takewhile(_parse, path.read_bytes().splitlines(keepends=True)))
        # The conditions of attempts that finished no step bear on no row.
        if not any(json.loads(line).keys() == STEP_FIELDS for line in lines):
            lines = []
        os.truncate(path, sum(map(len, lines)))
        for line in lines:
            self._remember(json.loads(line))

    def _remember(self, entry: dict[str, Any]) -> None:
        if entry.keys() == STEP_FIELDS:
            self.steps.append(entry)
            self._done.add((entry["volume"], entry["step"]))
        else:
            self.machine = entry["machine"]
            self.conditions.append(entry["conditions"])

    def _append(self, entry: dict[str, Any]) -> None:
        # NumPy's scalars are not JSON until they are asked for their plain value.
        line = json.dumps(entry, default=lambda scalar: scalar.item())
        with full_disk.named(), self.path.open("a") as file:
            file.write(line + "\n")
            file.flush()
            os.fsync(file.fileno())
        self._remember(json.loads(line))

    def has(self, volume: str, step: str) -> bool:
        return (volume, step) in self._done

    def add(self, volume: str, step: str, seconds: float, rows: list[dict[str, Any]]) -> None:
        self._append({"volume": volume, "step": step, "seconds": seconds, "ended": time.time(), "rows": rows})

    def add_conditions(self, machine: list[dict[str, Any]], conditions: dict[str, Any]) -> None:
        self._append({"machine": machine, "conditions": conditions})
