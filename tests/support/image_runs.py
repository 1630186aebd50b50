"""Made-up runs of the disk-image study, with known answers."""

import random

from fslab.runs.reading import load_run
from fslab.studies.images.files import POST_SIZES
from support.runs import write_run

MIB = 1 << 20
NAMES = {
    "darwin": {"host": "host", "flat": "UDRW", "growing": "UDSP", "banded": "UDSB"},
    "linux": {"host": "host", "flat": "raw", "growing": "qcow2", "banded": "bands"},
    "freebsd": {"host": "host", "flat": "md"},
}
FILESYSTEMS = {"darwin": "apfs", "linux": "ext4", "freebsd": "ufs"}

# In GB/s, `speeds` are for writing and reading, and `streams` to the same volume, another and none.
# `alone` and `host` are by thread count, and `sizes` are GB on disk at the stages below.
STAGES = ("created", "settled", "write 5", "trimmed", "compacted")
AS_POSTED = {
    "speeds": {
        "host": (6.5, 6.5),
        "flat": (1, 5.3),
        "growing": (2, 2.2),
        "banded": (4.8, 5.1),
        "flat AES": (1, 4.6),
        "growing AES": (0.1, 0.4),
        "banded AES": (4.2, 4.5),
    },
    "streams": {"flat": (0.9, 2, 2.5), "banded": (1.2, 2.4, 2.5)},
    "alone": {1: 2, 8: 9},
    "host": {1: 1.95, 8: 2.8},
    "sizes": {"flat": (125, 0.3, 91.6, 0.9), "banded": (0.01, 0.01, 104, 1.12, 1.06)},
    "bands": {2: 1.4, 8: 1.4, 16: 1.9, 64: 0.8},
}
REVERSED = {
    "speeds": {
        "host": (6.5, 6.5),
        "flat": (4.8, 3),
        "growing": (6, 6),
        "banded": (1, 2),
        "flat AES": (1, 1),
        "growing AES": (5, 5),
        "banded AES": (0.5, 0.5),
    },
    "streams": {"flat": (2, 2, 2.5), "banded": (0.43, 0.3, 0.5)},
    "alone": {1: 2, 8: 9},
    "host": {1: 1, 8: 2.8},
    "sizes": {"flat": (125, 125, 125, 125), "banded": (0.01, 0.01, 92, 50, 1)},
    "bands": {2: 1, 8: 2, 16: 1.5, 64: 0.8},
}


def transfer_rows(world, jitter):
    for kind, speeds in world["speeds"].items():
        for operation, speed in zip(("write", "read"), speeds, strict=True):
            for size in (*POST_SIZES, 333):
                seconds = 0.002 + jitter(size / 1000 / speed)
                cache = "cold" if operation == "read" else None
                row = {
                    "operation": operation,
                    "random_size": size == 333,
                    "bytes": size * 10**6,
                    "cache": cache,
                }
                yield kind, row | {"seconds": seconds, "unflushed_seconds": seconds / 2}


def stream_row(world, jitter, kind, rate, threads=8, destination="same", source="disk"):
    seconds = jitter(15 / rate)
    task = {"threads": threads, "destination": destination, "source": source, "codec": "lzfse"}
    times = {
        "seconds": seconds,
        "unflushed_seconds": seconds,
        "write_seconds": jitter(15 / world["speeds"][kind][0]),
    }
    return task | times | {"bytes": 15 * 10**9, "cache": "cold" if source == "disk" else "warm"}


def streaming_rows(world, jitter):
    for threads, rate in world["host"].items():
        yield "host", stream_row(world, jitter, "host", rate, threads)
        yield "host", stream_row(world, jitter, "host", world["alone"][threads], threads, "nowhere", "memory")
    for kind, rates in world["streams"].items():
        for destination, rate in zip(("same", "other", "nowhere"), rates, strict=True):
            yield kind, stream_row(world, jitter, kind, rate, destination=destination)


def band_rows(world, jitter):
    for capacity in (100 * 10**9, 400 * 10**9):
        for size, rate in world["bands"].items():
            geometry = {"band_size": size * MIB, "capacity_bytes": capacity}
            yield "banded", stream_row(world, jitter, "banded", rate) | geometry


def space_rows(world, _jitter):
    for kind, sizes in world["sizes"].items():
        for stage, size in zip(STAGES, sizes, strict=False):
            yield kind, {"stage": stage, "allocated_bytes": size * 1e9}


MAKERS = {"transfer": transfer_rows, "streaming": streaming_rows, "bands": band_rows, "space": space_rows}


def made_up_run(folder, world, system="darwin", noise=0.01, repetitions=7, change=lambda row: row):
    """Write a run and open it. `change` edits each row, or drops it by returning None."""
    return run_on_disks(folder, {"scratch 1": world}, system, noise, repetitions, change)


def run_on_disks(folder, worlds, system="darwin", noise=0.01, repetitions=7, change=lambda row: row):
    """The same, with a world for each scratch folder's label."""
    generator = random.Random(1)

    def jitter(value):
        return value * generator.lognormvariate(0, noise)

    def identity(kind, location):
        layout = kind.removesuffix(" AES")
        return {
            "evidence": "native" if system == "darwin" else "analogue",
            "location": location,
            "format": NAMES[system][layout],
            "layout": layout,
            "encrypted": kind != layout,
            "filesystem": "" if kind == "host" else FILESYSTEMS[system],
            "capacity_bytes": 125 * 10**9,
        }

    tables = {
        f"images_{table}": [
            changed
            for location, world in worlds.items()
            for repetition in range(1, 2 if table == "space" else repetitions + 1)
            for kind, row in rows(world, jitter)
            if kind.removesuffix(" AES") in NAMES[system]
            and (changed := change(identity(kind, location) | {"repetition": repetition} | row))
        ]
        for table, rows in MAKERS.items()
    }
    labels = dict.fromkeys([*worlds, *(row["location"] for rows in tables.values() for row in rows)])
    config = {"scale": "full", "labels": list(labels)}
    info = {
        "system": system,
        "config": config,
        "units": [{"study": "images", "name": "transfer"}],
        "skipped": [],
        "failed": [],
    }
    write_run(folder, info, {name: rows for name, rows in tables.items() if rows})
    return load_run(folder, folder.name)


def host_only(row):
    """A `change` that leaves what a user without root measures."""
    return row if row["layout"] == "host" else None
