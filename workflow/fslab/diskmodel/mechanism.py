"""Serve requests on a rotating drive. The simulation is in C: native/model/drive.h says how it works."""

import ctypes
import tempfile
from ctypes import c_bool, c_double, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from fslab.diskmodel.drive import Disk, Floats, Placement
from fslab.hosts import native
from fslab.hosts.local import LocalHost
from fslab.runtime import paths

LIBRARY = "model/serve"


class _Design(ctypes.Structure):
    _fields_ = (
        *((name, c_double) for name in ("turn", "overhead", "full_stroke", "average_seek")),
        *((name, c_double) for name in ("track_seek", "curved", "power", "linear")),
        ("segments", c_uint64),
        *((name, c_double) for name in ("segment_bytes", "read_ahead")),
        *((name, c_bool) for name in ("read_behind", "read_through", "mean_wait")),
    )


class _Positioning(ctypes.Structure):
    _fields_ = (("seeks", c_uint64), ("seeking", c_double), ("waiting", c_double))


@dataclass(frozen=True)
class Served:
    """The seconds of each command without its overhead, in the order of service, and where they went."""

    times: Floats
    seeks: int
    seeking: float
    waiting: float


@cache
def _library() -> ctypes.CDLL:
    """Compiling takes a fraction of a second, so each process does it, and there is no copy to go stale."""
    host = LocalHost()
    arguments = native.arguments(LIBRARY, native.compiler_system(host))
    paths.cache().mkdir(parents=True, exist_ok=True)
    # In the cache, since a server's temporary folder may forbid running code.
    with tempfile.TemporaryDirectory(prefix="model-", dir=paths.cache()) as folder:
        host.run(["cc", "-shared", "-fPIC", *arguments, "-o", f"{folder}/model.so"])
        library = ctypes.CDLL(f"{folder}/model.so")
    library.model_serve.argtypes = (ctypes.POINTER(_Design), c_void_p, c_size_t, c_size_t, c_void_p)
    library.model_serve.restype = _Positioning
    return library


def _locate(offset: Floats, size: Floats, disk: Disk, placement: Placement) -> tuple[Floats, ...]:
    """Where each request starts and ends, its time on the bus, and the seconds that a byte takes there."""
    origin, stretch = placement.offset * disk.capacity, placement.stretch
    first, last = origin + offset * stretch, origin + (offset + size) * stretch
    # A volume may fill the disk, whatever the rounding.
    if last.max(initial=0) > disk.capacity * (1 + 1e-12):
        raise ValueError(
            f"the volume ends beyond the {disk.label}. Raise its capacity or lower the placement."
        )
    start, end = disk.streaming_time(first) / stretch, disk.streaming_time(last) / stretch
    return start, end, size / disk.bus_rate, 1 / (disk.rate * disk.radius(last))


def run(
    disk: Disk,
    placement: Placement,
    offset: Floats,
    size: Floats,
    *,
    idle: ArrayLike,
    write: ArrayLike = False,
    depth: int = 1,
    mean_wait: bool = False,
) -> Served:
    """Serve requests, given in bytes from the start of a volume, from an empty cache."""
    count = len(offset)
    commands, times = np.empty((count, 6)), np.empty(count)
    for index, column in enumerate((*_locate(offset, size, disk, placement), idle, write)):
        commands[:, index] = column
    curved, power, linear = disk.seek_terms()
    design = _Design(
        turn=60 / disk.rpm,
        overhead=disk.overhead,
        full_stroke=float(disk.streaming_time(np.array(disk.capacity))) / placement.stretch,
        average_seek=disk.average_seek,
        track_seek=disk.track_seek,
        curved=curved,
        power=power,
        linear=linear,
        segments=max(int(min(disk.segments, count + 1)), 1),  # No more than that can fill.
        segment_bytes=disk.segment_bytes,
        read_ahead=disk.read_ahead,
        read_behind=disk.read_behind,
        read_through=disk.read_through,
        mean_wait=mean_wait,
    )
    spent = _library().model_serve(design, commands.ctypes.data, count, depth, times.ctypes.data)
    return Served(times, spent.seeks, spent.seeking, spent.waiting)
