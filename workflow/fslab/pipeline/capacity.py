"""How many untimed jobs fit side by side, and so what a list of jobs costs in time and space."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from fslab.hosts.site import Site
from fslab.pipeline.plan import ESTIMATED_CORES, Planned, side_by_side

USUAL_CORES = 4  # what `./run` and `fslab run` give Snakemake

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_memory() -> int:
    """The bytes that this machine can give without swapping, within a container's limit."""
    available = int(psutil.virtual_memory().available)
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
    return available if limit == "max" else min(available, int(limit))


@dataclass(frozen=True)
class Capacity:
    """What all the jobs that run at one time may take together."""

    memory_bytes: int
    scratch_bytes: int

    @classmethod
    def of(cls, site: Site) -> Self:
        return cls(available_memory(), min(scratch.free_bytes for scratch in site.scratches))

    def at_once(self, jobs: Sequence[Planned], cores: int) -> int:
        """How many of the largest untimed job fit. One always runs."""
        untimed = [job for job in jobs if job.job]
        by_memory = [self.memory_bytes // job.memory_bytes for job in untimed]
        by_space = [self.scratch_bytes // job.scratch_bytes for job in untimed if job.scratch_bytes]
        return max(1, min([cores, *by_memory, *by_space]))

    def seconds(self, jobs: Sequence[Planned]) -> float:
        return side_by_side([(job.job, job.seconds) for job in jobs], self.at_once(jobs, ESTIMATED_CORES))

    def peak_bytes(self, jobs: Sequence[Planned]) -> int:
        """About the most scratch space that is held at one time, with the usual number of cores."""
        untimed = sorted((job.scratch_bytes for job in jobs if job.job), reverse=True)
        together = 0
        for size in untimed[:USUAL_CORES]:
            together += size if together + size <= self.scratch_bytes else 0
        return max([together, *(job.scratch_bytes for job in jobs)])
