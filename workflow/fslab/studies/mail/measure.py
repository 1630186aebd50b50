"""What is done on a fresh ZFS dataset: size the mail, or time one workload."""

from collections.abc import Iterator

from fslab.errors import FslabError
from fslab.hosts.base import Record
from fslab.studies.base import Row, warn_not_cold
from fslab.studies.mail.archive import Sample
from fslab.volumes.zfs import ZfsPool, ZfsVolume
from fslab.zfsmodel.pool import Pool, inspect

# The options of fs-copy. The post's two writers each copied everything, from opposite ends.
COPIES: dict[str, Record] = {
    "one writer": {"writers": 1},
    "two duplicating": {"writers": 2, "duplicate": True},
    "two sharing": {"writers": 2},
}
DELIVERY, COLD_READ = SERVICES = ("delivery", "cold read")

# A read is cold if at least this share of the data provably came from below the caches.
COLD_SHARE = 0.5


def pool_of(volume: ZfsVolume) -> Pool:
    """The layout under an open volume: the one that we asked for, or what the user's pool says."""
    if isinstance(volume, ZfsPool):
        return Pool(ashift=volume.ashift, layout_known=True)
    return volume.site.cached(Pool, lambda: inspect(volume.host, volume.path))


def conditions(volume: ZfsVolume, sample: Sample) -> Record:
    place = volume.kind.removeprefix("zfs-")
    zfs = {"place": place, "zfs_version": volume.version, "ashift": pool_of(volume).ashift}
    return sample.columns | zfs | {"compression": volume.compression}


def verified(volume: ZfsVolume, sample: Sample) -> Record:
    """Read the copy back, and return its space."""
    space = volume.accounting()
    (audit,) = volume.run("fs-mail", "check", f"{volume.path}/mail")
    if audit["checksum"] != sample.checksum:
        raise FslabError(f"The mail on {volume.name} does not read back as it was written.")
    # ZFS adds one 512-byte unit to every file for its dnode.
    return space | {"allocated_bytes": (audit["blocks"] - audit["messages"]) * 512}


def copy(volume: ZfsVolume, sample: Sample, **options: int) -> Record:
    source = volume.reach(sample.path)
    operands = (source, f"{volume.path}/mail", *volume.flush_command())
    return volume.host.program("fs-copy", *operands, root=False, timeout=_limit(sample), **options)[0]


def _limit(sample: Sample) -> float:
    """A time limit that allows a quarter of a second for each message and 100 kB a second."""
    return float(600 + sample.columns["messages"] / 4 + sample.columns["input_bytes"] / 1e5)


def size(volume: ZfsVolume, sample: Sample) -> Iterator[Row]:
    with volume:
        copy(volume, sample)
        yield Row("sizes", "native", conditions(volume, sample) | verified(volume, sample))


def _idle_seconds(volume: ZfsVolume) -> float:
    """The time to copy nothing and flush: the part of every write's time that no setting can change."""
    empty = f"{volume.path}/empty"
    volume.host.mkdir(empty)
    return float(volume.run("fs-copy", empty, f"{empty}-copy", *volume.flush_command())[0]["seconds"])


def _deliver(volume: ZfsVolume, sample: Sample) -> Record:
    operands = (sample.path, f"{volume.path}/mail", *volume.flush_command())
    return volume.run("fs-mail", "deliver", *operands, timeout=_limit(sample))[0]


def _read_cold(volume: ZfsVolume, sample: Sample) -> Record:
    with volume.filling_uncached():
        copy(volume, sample)
    volume.make_cold()
    before = volume.bytes_read(), volume.data_misses()
    (timing,) = volume.run("fs-mail", "read", f"{volume.path}/mail", timeout=_limit(sample))
    after = volume.bytes_read(), volume.data_misses()
    device_bytes, data_misses = (
        None if a is None or b is None else b - a for a, b in zip(before, after, strict=True)
    )
    return timing | {"device_bytes": device_bytes, "data_misses": data_misses}


def proves_cold(
    device_bytes: int | None, data_misses: int | None, stored_bytes: float, messages: int
) -> bool:
    """Every counter that the volume has must show it, and it must have one."""
    proofs = ((device_bytes, stored_bytes), (data_misses, messages))
    shown = [count >= COLD_SHARE * expected for count, expected in proofs if count is not None]
    return bool(shown) and all(shown)


def time(volume: ZfsVolume, sample: Sample, workload: str, repetition: int) -> Iterator[Row]:
    with volume:
        # The source is read once first, so that the time is the dataset's and not the scratch disk's.
        volume.site.host.program("fs-mail", "read", sample.path, timeout=_limit(sample))
        idle_seconds = _idle_seconds(volume)
        if workload in COPIES:
            timing = copy(volume, sample, **COPIES[workload])
        else:
            timing = (_deliver if workload == DELIVERY else _read_cold)(volume, sample)
        row: Record = conditions(volume, sample) | {"workload": workload, "repetition": repetition}
        row |= {key: timing.get(key) for key in ("seconds", "flush_seconds", "device_bytes", "data_misses")}
        row |= verified(volume, sample) | {"idle_seconds": idle_seconds, "cold": None}
        if workload == COLD_READ:
            stored = row["input_bytes"] / row["compressratio"]
            row["cold"] = proves_cold(row["device_bytes"], row["data_misses"], stored, row["messages"])
            if not row["cold"]:
                warn_not_cold(volume)
        yield Row("times", "native" if volume.on_real_disks else "analogue", row)
