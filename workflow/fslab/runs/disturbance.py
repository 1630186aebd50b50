"""Telling from a machine's load that other work disturbed a timing."""

from collections.abc import Iterable, Mapping
from typing import Any

CURE = "Stop the other work, delete the study's folder in results/units, and run again."


def load_limit(cores: int) -> float:
    """The most that our own threads and the kernel's workers explain. docs/method.md has the basis."""
    return 1.5 * cores + 3


def excess_load(conditions: Iterable[Mapping[str, Any]], cores: int) -> float | None:
    """The highest load among these readings, if it is over the limit."""
    highest = max((each.get("load") or 0 for each in conditions), default=0)
    return highest if highest > load_limit(cores) else None
