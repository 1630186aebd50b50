"""Estimates of the time and space that the study needs."""

from collections.abc import Sequence

from humanfriendly import format_size

from fslab.errors import UserError
from fslab.studies.base import Step
from fslab.studies.mail.archive import COPIES_HELD, Archive, Extent
from fslab.volumes.zfs import ZfsChild, ZfsVolume
from fslab.volumes.zfs.guest import GuestZfsPool
from fslab.zfsmodel.predict import Request

# How many times the work of one copy each workload is.
EFFORT = {"one writer": 1, "two duplicating": 1.6, "two sharing": 1, "delivery": 3, "cold read": 1.7}
GUEST_SLOWDOWN = 10


def _copy_seconds(extent: Extent) -> float:
    return extent.messages / 3000 + extent.bytes / 40e6


def of_prediction(archive: Archive, request: Request) -> tuple[float, int]:
    """The seconds, and the bytes written, of running the model on a whole archive."""
    codecs = len(request.compressions) * (0.2 + request.repetitions * 0.02)
    return 2 + codecs + archive.extent.bytes / 50e6, archive.scratch_bytes


def of_sizing(volume: ZfsVolume, sample: Extent) -> tuple[float, int]:
    """The same for copying a sample to a dataset."""
    slowdown = GUEST_SLOWDOWN if isinstance(volume, GuestZfsPool) else 1
    return slowdown * (0.8 + 1.3 * _copy_seconds(sample)), sample.footprint


def of_checking(entries: int, size: int) -> tuple[float, int]:
    """The same for unpacking a tree in the guest, whose pool lies in memory."""
    return 5 + entries / 300 + size / 8e6, 0


def of_workload(workload: str, sample: Extent) -> tuple[float, int]:
    """The same for one timed workload."""
    return 0.6 + (0.3 + EFFORT[workload]) * _copy_seconds(sample), sample.footprint


def model_seconds(sample: Extent, settings: int) -> float:
    return 1 + settings * sample.bytes / 70e6


def scratch_bytes(sample: Extent, steps: Sequence[Step]) -> int:
    """The scratch space for the sample and a pool of ours. The user's pool is checked here too."""
    needed = COPIES_HELD * sample.footprint
    usable = [step.subject for step in steps if isinstance(step.subject, ZfsVolume) and not step.obstacle()]
    for volume in usable:
        if isinstance(volume, ZfsChild) and (free := int(volume.parent_properties()["available"])) < needed:
            raise UserError(
                f"The mail study needs {format_size(needed)} in {volume.parent}, which has "
                f"{format_size(free)} free.\nFree some space, or choose another dataset or scale."
            )
    return sample.footprint + needed if usable else 0
