"""A drive's parameters and geometry, and where a volume lies on it."""

from dataclasses import dataclass, fields
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from fslab.traces import BLOCK

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Disk:
    """A drive and the host that reads it.

    With `rpm` 0 it is solid state, and has neither mechanics nor a cache.
    """

    label: str
    capacity: float
    rate: float  # Sustained, on the outermost track.
    overhead: float  # For each command.
    rpm: float = 0
    inner_share: float = 0.5  # The innermost track's rate as a share of `rate`.
    track_seek: float = 0
    average_seek: float = 0
    full_seek: float = 0
    bus_rate: float = 300e6
    cache: float = 0
    segments: int = 0
    read_ahead: float = 0
    seek_power: float = 0.34  # The shape of short seeks: one fit to five measured curves, for all drives.
    read_behind: bool = False  # Whether it caches what passes under the head before the wanted sector.
    read_through: bool = False  # Whether read-ahead goes on to a request that it has not yet reached.
    host_time: float = 0  # From the end of one command of a trace to the start of the next.
    join_adjacent: bool = True  # Whether adjacent requests of a trace reach the drive as one command.
    least_read_ahead: float = 0  # How much of `read_ahead` the drive finishes even if a miss is waiting.

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)[1:]):
            positive = name in ("capacity", "rate", "bus_rate", "inner_share", "seek_power")
            if not (getattr(self, name) > 0 if positive else getattr(self, name) >= 0):
                raise ValueError(f"a disk's {name} must be {'above 0' if positive else '0 or more'}")
        if self.inner_share >= 1:
            raise ValueError("a disk's inner_share must be below 1: inner tracks are the shorter ones")
        if self.rpm and not self.track_seek < self.average_seek < self.full_seek:
            raise ValueError("a rotating disk needs track_seek < average_seek < full_seek")

    def seek_terms(self) -> tuple[float, float, float]:
        """`curved`, `power` and `linear` in: track_seek + curved * stroke**power + linear * stroke.

        The curve passes through the single-track and the full-stroke time. Between two random cylinders the
        mean of stroke**p is 2 / ((p + 1)(p + 2)), so the average seek fixes the weight of each term. Where
        that would make a weight negative, one term is left and the average fixes its power instead.
        """
        span = self.full_seek - self.track_seek
        mean = (self.average_seek - self.track_seek) / span
        curved_mean, linear_mean = 2 / ((self.seek_power + 1) * (self.seek_power + 2)), 1 / 3
        if not linear_mean <= mean < curved_mean:
            return span, (sqrt(1 + 8 / mean) - 3) / 2, 0.0
        weight = (mean - linear_mean) / (curved_mean - linear_mean)
        return span * weight, self.seek_power, span * (1 - weight)

    def seek(self, stroke: Floats) -> Floats:
        """The time to move the arm over a share of its full stroke."""
        curved, power, linear = self.seek_terms()
        return self.track_seek + curved * np.power(stroke, power) + linear * stroke

    def radius(self, position: Floats) -> Floats:
        """The radius at a byte position, as a share of the outermost. A track holds in proportion to it."""
        return np.sqrt(1 - position / self.capacity * (1 - self.inner_share**2))

    def streaming_time(self, position: Floats) -> Floats:
        """The time that a sequential read from the start of the disk takes to reach a byte position."""
        return 2 * position / (self.rate * (1 + self.radius(position)))

    @property
    def segment_bytes(self) -> float:
        """What one segment of the cache holds. `read_ahead=0` turns the cache off."""
        return self.cache / self.segments if self.segments and self.read_ahead else 0

    @property
    def window(self) -> int:
        """The most blocks that are read ahead of a request: `read_ahead`, as far as one segment holds it."""
        return int(min(self.read_ahead, self.segment_bytes) // BLOCK)


@dataclass(frozen=True)
class Placement:
    """Where a volume lies on a disk. By default it starts at the outer edge and keeps its true size."""

    offset: float = 0.0  # The share of the disk that comes before the volume.
    stretch: float = 1.0  # Lengthens seeks, as on a larger volume. What is adjacent stays adjacent.

    def __post_init__(self) -> None:
        if not (0 <= self.offset < 1 and self.stretch > 0):
            raise ValueError("a placement needs 0 <= offset < 1 and stretch > 0")

    @classmethod
    def filling(cls, volume_bytes: float, disk: Disk, share: float = 0.5, offset: float = 0.0) -> "Placement":
        """The volume stretched over `share` of the disk."""
        return cls(offset, share * disk.capacity / volume_bytes)


AT_THE_EDGE = Placement()
