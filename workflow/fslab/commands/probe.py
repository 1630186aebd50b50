"""Trying each kind of volume for real: make it, write, make it cold, read back, check and remove it."""

import dataclasses
import time
from contextlib import nullcontext
from typing import cast

from fslab import config as configuration
from fslab.config import Config
from fslab.errors import FslabError, Unavailable
from fslab.hosts.site import Site
from fslab.pipeline.plan import plan, require_space
from fslab.volumes.base import Image, Volume
from fslab.volumes.directory import Directory
from fslab.volumes.guest import GuestImage
from fslab.volumes.zfs import ZfsChild, ZfsVolume
from fslab.volumes.zfs.backing import OnScratchDisk
from fslab.volumes.zfs.guest import GuestZfsPool

FILES = 100

# Volumes that differ only in other ways, such as size or compression, are one kind.
TRAITS = ("kind", "scratch", "filesystem", "format", "encrypted")


def _counters(volume: Volume) -> list[int | None]:
    misses = volume.data_misses() if isinstance(volume, ZfsVolume) else None
    arc = None if misses is None else misses * cast(ZfsVolume, volume).recordsize
    return [volume.bytes_read(), volume.backing_bytes_read(), arc]


def _reads_cold(volume: Volume, file: str) -> bool:
    """Read the file, and say whether there is a counter, and each one saw most of it fetched."""
    before = _counters(volume)
    (read,) = volume.run("fs-read", file)
    counts = [
        b - a for a, b in zip(before, _counters(volume), strict=True) if a is not None and b is not None
    ]
    # ZFS reads in threads of its own, so the process's count misses them.
    if read["read_bytes"] is not None and not isinstance(volume, ZfsVolume):
        counts.append(read["read_bytes"])
    return bool(counts) and min(counts) >= read["bytes"] / 2


def check_proof(volume: Volume) -> None:
    """Fail unless a cold read on this open volume proves cold, and a second one does not."""
    file = f"{volume.path}/cold"
    with volume.filling_uncached() if isinstance(volume, ZfsVolume) else nullcontext():
        volume.host.run(["dd", "if=/dev/urandom", f"of={file}", "bs=65536", "count=64"])
    volume.make_cold()
    if not _reads_cold(volume, file):
        raise FslabError(
            "A cold read did not prove cold, so its timed reads would be left out. "
            "Put scratch on a local disk, and not on tmpfs."
        )
    # A folder in an uncached dataset has no cache above it, so its second read is cold too.
    if not (isinstance(volume, Directory) and volume.uncached) and _reads_cold(volume, file):
        raise FslabError("A cached read passed as cold. Stop other work on the disk, and try again.")


def _try(volume: Volume, seed: int) -> str:
    """Raise unless the volume works, and return any limit that it has here."""
    never_cold = volume.why_never_cold() if isinstance(volume, OnScratchDisk) else None
    with volume:
        tree = f"{volume.path}/probe"
        volume.run("fs-tree", "create", tree, files=FILES, seed=seed)
        volume.make_cold()
        volume.run("fs-tree", "verify", tree, files=FILES, seed=seed)
        if not (never_cold or isinstance(volume, GuestImage | GuestZfsPool)):  # The guest gives no times.
            check_proof(volume)
        if isinstance(volume, Image):
            volume.check()
    return f", but only with a warm cache. {never_cold}" if never_cold else ""


def _kind(volume: Volume) -> str:
    description = volume.describe()
    parent = volume.parent if isinstance(volume, ZfsChild) else None
    return repr([parent, *(description.get(trait) for trait in TRAITS)])


def _at_smoke_scale(config: Config) -> Config:
    """The smoke scale's settings, with the user's own datasets."""
    datasets = {name: {"dataset": own["dataset"]} for name, own in config.study.items() if own.get("dataset")}
    smoke = configuration.load({"scale": "smoke", "study": datasets})
    return dataclasses.replace(config, scale="smoke", study=smoke.study)


def probe_kinds(config: Config) -> bool:
    """Print one line for each kind that the smoke scale would use, and say whether none failed."""
    healthy = True
    with Site(_at_smoke_scale(config)) as site:
        units = plan(site)
        require_space(site, units)
        kinds: dict[str, Volume] = {}
        for planned in units:
            for step in planned.unit.steps:
                if isinstance(step.subject, Volume) and step.label not in planned.obstacles:
                    kinds.setdefault(_kind(step.subject), step.subject)
        with site.open(
            {"fs-tree", "fs-read", *(name for planned in units for name in planned.unit.programs)}
        ):
            for volume in kinds.values():
                began = time.monotonic()
                try:
                    limit = _try(volume, config.seed)
                    outcome = f"works ({time.monotonic() - began:.1f} s){limit}"
                except Unavailable as reason:
                    outcome = f"cannot run. {reason}"
                except FslabError as error:
                    outcome, healthy = f"FAILED. {error}", False
                print(f"Probe: {volume.name} ({volume.kind}) {outcome}", flush=True)
    return healthy
