"""Estimates of the time and space that the study needs."""

from collections.abc import Sequence

from fslab.studies.compression.conditions import Condition
from fslab.studies.compression.files import File, total_bytes
from fslab.studies.compression.layout import BYSTANDER_BYTES

# By kind of volume: the seconds to make one, and to make it cold.
TIMED_SECONDS = {"apple-image": (5, 2), "zfs-pool": (3, 0.5), "zfs-dataset": (3, 0.5)}
USUAL_TIMED_SECONDS = (1, 0.1)
TRACED_OPENING_SECONDS = {"apple-image": 7, "guest": 3}


def _written_bytes(condition: Condition, files: Sequence[File], bystanders: int) -> int:
    return len(condition.methods) * total_bytes(files) + BYSTANDER_BYTES * bystanders


def of_timing(condition: Condition, files: Sequence[File], bystanders: int) -> tuple[float, int]:
    """The seconds, and the bytes written, of one timed repetition."""
    forms = len(condition.methods)
    opening, cooling = TIMED_SECONDS.get(condition.volume.kind, USUAL_TIMED_SECONDS)
    fixed = opening + (forms + 1) * cooling + bystanders / 10_000
    seconds = fixed + forms * (0.09 * len(files) + total_bytes(files) / 60e6)
    return seconds, _written_bytes(condition, files, bystanders)


def of_tracing(condition: Condition, files: Sequence[File], bystanders: int) -> tuple[float, int]:
    """The same for one traced repetition."""
    opening = TRACED_OPENING_SECONDS[condition.volume.kind]
    seconds = opening + bystanders / 400 + 0.45 * len(files) + total_bytes(files) / 20e6
    return seconds, _written_bytes(condition, files, bystanders)


def of_pacing(files: Sequence[File], forms: int, rates: Sequence[int]) -> tuple[float, int]:
    """The same for reading every form at every rate."""
    stored = forms * total_bytes(files)
    return 1 + stored / 60e6 + sum(0.3 + stored / 500e6 + 0.6 * stored / rate for rate in rates), stored


def codec_seconds(files: Sequence[File]) -> float:
    return 0.05 + total_bytes(files) / 80e6


def scratch_bytes(volume_bytes: int, files: Sequence[File], copies: int) -> int:
    """A full volume, and so many copies of the files beside it."""
    return volume_bytes + copies * total_bytes(files)
