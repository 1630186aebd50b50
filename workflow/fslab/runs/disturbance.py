"""Telling that other work disturbed a timing: from the processor time that was free, or from the load."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

CURE = "Stop the other work, delete the study's folder in results/units, and run again."

# On two cores, one busy process leaves at most three quarters.
LEAST_FREE_CPU = 0.8
# Medians withstand a few disturbed samples.
MOST_DISTURBED_SHARE = 0.1


def crowded(free_cpu: Sequence[float]) -> bool:
    """Whether other work took processor time from too many of these samples."""
    return sum(share < LEAST_FREE_CPU for share in free_cpu) > MOST_DISTURBED_SHARE * len(free_cpu)


def overloaded(conditions: Iterable[Mapping[str, Any]], cores: int) -> bool:
    """Whether the load passed what our own threads and the kernel's workers explain: see docs/method.md."""
    return any((each.get("load") or 0) > 1.5 * cores + 3 for each in conditions)
