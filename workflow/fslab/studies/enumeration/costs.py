"""Estimates of the time and space that the study needs."""

import math
from typing import NamedTuple

from fslab.config import Tree
from fslab.studies.enumeration.aged_tree import AgedTree, Trial
from fslab.studies.enumeration.conditions import Condition
from fslab.volumes.apple import AppleImage
from fslab.volumes.base import Volume
from fslab.volumes.guest import GuestImage
from fslab.volumes.mounted import MountedVolume

BLOCK = 4096
EMPTY_IMAGE_BYTES = 64 * 2**20


class CostEstimate(NamedTuple):
    """Rough costs in seconds: of opening a volume and of starting a walk, and then of each file."""

    opening: float
    looking: float
    create: float
    change: float
    walk: float
    verify: float
    doubling_files: float = math.inf  # Writing takes twice as long in a tree of this many files.

    def writing(self, touched: float, files: int, creating: bool) -> float:
        work = touched * (1 + files / self.doubling_files)
        return self.opening + work * self.create if creating else work * self.change

    def enumerating(self, files: int) -> float:
        return self.looking + files * self.walk


GUEST = CostEstimate(
    opening=2, looking=0.4, create=4.5e-4, change=1.5e-3, walk=2e-6, verify=5e-4, doubling_files=3e5
)
LOOP = CostEstimate(opening=0.5, looking=0.25, create=5e-5, change=3e-4, walk=1.5e-5, verify=1e-4)
APPLE = CostEstimate(opening=8, looking=3, create=1.5e-4, change=4e-4, walk=3e-5, verify=2e-4)
HARD_DISK = CostEstimate(opening=1, looking=5, create=1e-3, change=1e-2, walk=1e-3, verify=5e-3)


def estimate_for(volume: Volume, medium: str) -> CostEstimate:
    if isinstance(volume, GuestImage):
        return GUEST
    if isinstance(volume, AppleImage):
        return APPLE
    return HARD_DISK if isinstance(volume, MountedVolume) and medium != "ssd" else LOOP


def file_bytes(trial: Trial) -> int:
    """About what a file occupies: the mean of the 1/x² law, rounded up to blocks, and its metadata."""
    return trial.min_size * (trial.max_size // trial.min_size).bit_length() * 7 // 10 + BLOCK


def room_per_file(trial: Trial) -> int:
    """The free space that a volume must have for each file, so that ageing does not fill it."""
    return 2 * file_bytes(trial)


def of_cycle(settings: Tree, tree: AgedTree, cycle: int, enumerated: bool) -> tuple[float, int]:
    """The seconds, and the bytes written, of bringing a tree to a cycle and observing it there."""
    trial, estimate = tree.trial, estimate_for(tree.volume, settings["medium"])
    creating = tree.fresh or cycle == 0
    touched = trial.files if creating else trial.files * trial.churn
    seconds = estimate.writing(touched, trial.files, creating)
    if enumerated:
        seconds += estimate.enumerating(trial.files)
    if cycle == trial.cycles:
        seconds += estimate.verify * trial.files / settings["verify_every"]
    return seconds, int(touched * file_bytes(trial))


def scratch_bytes(settings: Tree, condition: Condition, trial: Trial, capacity: int) -> int:
    """The most that an image and its checkpoints take.

    Freed blocks stay allocated in an image, and Apple's may take its whole capacity. While a checkpoint is
    saved, the one before it remains.
    """
    written = int(trial.files * file_bytes(trial) * (1 + trial.churn * trial.cycles)) + EMPTY_IMAGE_BYTES
    filled = isinstance(condition.volume, AppleImage) or trial.fullness
    image = capacity if filled else min(written, capacity)
    every = settings.get("checkpoint_every")
    copies = len(range(0, trial.cycles, every)[:2]) if every else 0
    return image * (1 + copies)
