"""Which units a config asks for, and the jobs that measure them."""

import importlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fslab.config import STUDIES
from fslab.errors import FslabError, UserError
from fslab.hosts import native
from fslab.hosts.site import Site
from fslab.pipeline.key import unit_key
from fslab.studies.base import Step, Unit
from fslab.volumes import apple_scratch
from fslab.volumes.base import Volume

UNITS = Path("results/units")

# Estimates of time are for a machine with this many cores, and an SSD.
ESTIMATED_CORES = 2
START_SECONDS = 2  # for a job to plan again and open the site
BOOT_SECONDS = 6  # for a guest to boot and get its programs

JOB_MEMORY_BYTES = 512 << 20  # for the job's own process, and an emulator's


@dataclass(frozen=True)
class Planned:
    """A unit, or with `job` the part of a unit that one untimed job measures."""

    study: str
    unit: Unit
    key: str
    obstacles: dict[str, str]  # for each volume that cannot run here, the reason
    job: str = ""

    @property
    def title(self) -> str:
        return f"{self.study}/{self.unit.name}" + (f" {self.job}" if self.job else "")

    @property
    def folder(self) -> Path:
        return UNITS / self.study / (f"{self.key}.{self.job}" if self.job else self.key)

    @property
    def _runnable(self) -> list[Step]:
        return [step for step in self.unit.steps if step.label not in self.obstacles]

    @property
    def jobs(self) -> list["Planned"]:
        """A job for each name that its steps give. One is enough to record that nothing can run."""
        if not self._runnable:
            return [self]
        groups: dict[str, list[Step]] = {}
        for step in self.unit.steps:
            groups.setdefault(re.sub("[^a-z0-9]+", "-", step.job.lower()), []).append(step)
        return [self._part(name, steps) for name, steps in groups.items()]

    def _part(self, job: str, steps: list[Step]) -> "Planned":
        labels = {step.label for step in steps}
        obstacles = {label: why for label, why in self.obstacles.items() if label in labels}
        return replace(self, unit=replace(self.unit, steps=steps), obstacles=obstacles, job=job)

    @property
    def _guests(self) -> set[int]:
        """The memory of each guest that a job boots. Volumes that need the same share one."""
        return {s.subject.memory_bytes for s in self._runnable if isinstance(s.subject, Volume)} - {0}

    @property
    def seconds(self) -> float:
        """How long a job takes. For a unit of several jobs, use `side_by_side`."""
        return START_SECONDS + BOOT_SECONDS * len(self._guests) + self.step_seconds

    def wall_seconds(self, seconds: float) -> float:
        """How much of the run's time so much of this job's takes, since untimed jobs run side by side."""
        return seconds / ESTIMATED_CORES if self.job else seconds

    @property
    def step_seconds(self) -> float:
        return sum(step.seconds for step in self._runnable)

    @property
    def memory_bytes(self) -> int:
        return JOB_MEMORY_BYTES + sum(self._guests)

    @property
    def written_bytes(self) -> int:
        return sum(step.written_bytes for step in self._runnable)

    @property
    def scratch_bytes(self) -> int:
        return self.unit.scratch_bytes if self._runnable else 0


def all_jobs(units: Sequence[Planned]) -> list[Planned]:
    return [job for planned in units for job in planned.jobs]


def side_by_side(jobs: Sequence[tuple[str, float]], at_once: int = ESTIMATED_CORES) -> float:
    """About how long jobs take, given each one's name and seconds. Those without a name run alone."""
    untimed = [seconds for name, seconds in jobs if name]
    return sum(seconds for name, seconds in jobs if not name) + max([sum(untimed) / at_once, *untimed])


def _units(site: Site, study: str) -> list[Unit]:
    return list(importlib.import_module(f"fslab.studies.{study}").units(site))


def _obstacles(unit: Unit) -> dict[str, str]:
    first_steps = {step.label: step for step in reversed(unit.steps)}
    return {label: why for label, step in sorted(first_steps.items()) if (why := step.obstacle())}


def plan_study(site: Site, study: str) -> list[Planned]:
    planned = []
    for unit in _units(site, study):
        obstacles = _obstacles(unit)
        planned.append(Planned(study, unit, unit_key(site, study, unit, obstacles), obstacles))
    return planned


def find_job(site: Site, study: str, folder_name: str) -> Planned:
    """The job that the Snakefile planned. Its key stands, though mail may have arrived since."""
    key = folder_name.partition(".")[0]
    for unit in _units(site, study):
        if unit.name == key.rpartition("-")[0]:
            for job in Planned(study, unit, key, _obstacles(unit)).jobs:
                if job.folder.name == folder_name:
                    return job
    raise FslabError(f"The target no longer offers {study}/{folder_name}.\nRun again to plan anew.")


def key_holds(site: Site, job: Planned) -> bool:
    """Whether planning now would give a job the same key. Give it a site that has cached nothing."""
    units = [unit for unit in _units(site, job.study) if unit.name == job.unit.name]
    return any(unit_key(site, job.study, unit, _obstacles(unit)) == job.key for unit in units)


def plan(site: Site) -> list[Planned]:
    """The units of the selected studies. It checks the target and the user's paths, and writes nothing."""
    native.compiler_system(site.host)
    if site.host.facts.os not in native.SYSTEMS:
        raise UserError(f"The target runs {site.host.facts.os}.\nMeasure a Mac, FreeBSD or Linux.")
    for scratch in site.scratches:
        apple_scratch.check(site.host, scratch.parent)
    return [each for study in STUDIES if study in site.config.studies for each in plan_study(site, study)]


def require_space(site: Site, units: Sequence[Planned]) -> None:
    """Refuse at once if any one job of these units would not fit."""
    if units:
        largest = max(units, key=lambda planned: planned.scratch_bytes)
        for scratch in site.scratches:
            scratch.require_space(largest.scratch_bytes, f"At scale {site.config.scale}, {largest.title}")
