"""Put each workload through APFS and HFS+, and count the jumps of a cold walk as the tree ages."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

from fslab import traces
from fslab.config import Tree
from fslab.errors import FslabError, UserError
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit
from fslab.studies.enumeration import conditions, costs, history
from fslab.studies.enumeration.aged_tree import TOP, Trial
from fslab.studies.enumeration.conditions import Condition
from fslab.studies.enumeration.workloads import forecast, operations, real, synthetic
from fslab.studies.enumeration.workloads.operations import History, Operation, Snapshot
from fslab.volumes import scan
from fslab.volumes.base import Image

ORDERS = {"name": operations.name_order, "listing": operations.listing_order}

# A Mac caches about 128 MB of nodes. The second walk has as much for each file as that gives a million.
CACHE_BYTES_PER_FILE = 128


@dataclass(frozen=True)
class Workload:
    """`trial` has its seed, and the numbers of files and cycles by which its volume is sized."""

    name: str
    trial: Trial
    history: Callable[[], History]


def ageing(site: Site) -> Unit:
    """A step for each workload, seed and file system. Nothing is timed, so they run side by side."""
    settings = history.settings_for(site, "workloads")
    workloads, private = _chosen(settings) if settings["repetitions"] else ([], {})
    steps, scratch_bytes = [], 0
    for workload in workloads:
        trial = workload.trial
        size = history.capacity(settings, trial)
        for condition in conditions.traced(site, size, conditions.Variants()):
            if condition.filesystem not in settings["filesystems"]:
                continue
            condition.volume.name += f"-{workload.name}"
            work = partial(_measure, settings, condition, workload)
            cost = costs.of_workload(settings, condition, trial)
            job = f"{condition.filesystem}-{trial.repetition + 1}"
            steps.append(Step(condition.volume, f"seed {trial.repetition + 1}", work, *cost, job=job))
            scratch_bytes = max(scratch_bytes, size)
    unit = history.unit("workloads", settings, steps, scratch_bytes, ("fs-apply", scan.PROGRAM))
    public = {key: value for key, value in unit.parameters.items() if key not in ("repository", "folders")}
    return replace(unit, parameters=public, private=private)


def _chosen(settings: Tree) -> tuple[list[Workload], Record]:
    """The workloads that the settings name, and what identifies the user's own histories."""
    trials = history.trials(settings, "workloads")
    workloads: list[Workload] = []
    private: Record = {}

    def in_both_orders(
        name: str, files: int, states: int, snapshots: Callable[[], Iterator[Snapshot]]
    ) -> None:
        trial = replace(trials[0], files=max(files, 1), cycles=states - 1)
        for word, order in ORDERS.items():
            copy = partial(_copied, snapshots, order, trial.max_size)
            workloads.append(Workload(f"{name}-by-{word}", trial, copy))

    for name in settings["names"]:
        if name in real.PACKAGES:
            files, releases = real.PACKAGES[name]
            in_both_orders(name, files, len(releases), partial(real.of_package, name))
        else:
            workloads += [
                Workload(name, trial, partial(synthetic.WORKLOADS[name], trial)) for trial in trials
            ]
    if settings["repository"]:
        repository = Path(settings["repository"]).expanduser()
        commits = real.commits(repository, settings["cycles"])
        private["repository"] = [str(repository), commits]
        files = max(map(len, real.of_commits(repository, commits)))
        in_both_orders("repository", files, len(commits), partial(real.of_commits, repository, commits))
    if folders := [Path(folder).expanduser() for folder in settings["folders"]]:
        if len(folders) < 2:
            raise UserError(
                "study.enumeration.workloads.folders has one folder.\nGive two or more, oldest first."
            )
        stamps = [[(file, file.stat().st_mtime_ns) for file in real.plain_files(each)] for each in folders]
        private["folders"] = [*map(str, folders), hashlib.sha256(repr(stamps).encode()).hexdigest()]
        in_both_orders("folders", max(map(len, stamps)), len(folders), partial(real.of_folders, folders))
    return workloads, private


def _copied(snapshots: Callable[[], Iterator[Snapshot]], order: operations.Order, max_size: int) -> History:
    cycles = operations.copied(snapshots(), order)
    return [[each._replace(size=min(each.size, max_size)) for each in cycle] for cycle in cycles]


def _apply(volume: Image, changes: list[Operation]) -> None:
    listed = f"{volume.home}/operations"
    volume.site.host.write_text(listed, operations.as_list(changes))
    volume.run("fs-apply", listed, f"{volume.path}/{TOP}")


def _walks(volume: Image, expected: Record) -> dict[int | None, traces.Trace]:
    """A cold walk's reads, with a cache that forgets nothing and with a small one."""
    caches = (None, max(CACHE_BYTES_PER_FILE * expected["files"], 2**16))
    with volume.detached() as image:
        walks = {cache: scan.walk(volume.site.host, image, TOP, cache_bytes=cache) for cache in caches}
    if (seen := {key: walks[None][key] for key in expected}) != expected:
        raise FslabError(f"The walk saw {seen}, and not {expected}.\nThe volume is damaged. Measure again.")
    return {cache: walk["walk_trace"] for cache, walk in walks.items()}


def _measure(settings: Tree, condition: Condition, workload: Workload) -> Iterator[Row]:
    cycles = operations.storable(workload.history())
    last, written = len(cycles) - 1, 0
    about = {"workload": workload.name, "repetition": workload.trial.repetition}
    with cast(Image, condition.volume) as volume:
        volume.host.mkdir(f"{volume.path}/{TOP}")
        for cycle, (files, folders) in enumerate(operations.states(cycles)):
            _apply(volume, cycles[cycle])
            if cycle:
                written += sum(each.word in ("add", "rewrite") for each in cycles[cycle])
            if cycle not in (0, 1, last, *settings["marks"]):
                continue
            size = sum(version.size for version in files.values())
            walks = _walks(volume, {"files": len(files), "dirs": len(folders), "bytes": size})
            tree = about | {"filesystem": condition.filesystem, "cycle": cycle, "written_files": written}
            tree |= {"files": len(files), "dirs": len(folders), "tree_bytes": size}
            for cache, trace in walks.items():
                kept = {"cache_bytes": cache, "trace": traces.encode(trace) if cycle in (0, last) else None}
                yield Row("workloads", condition.evidence, tree | traces.counts(trace) | kept)
            if cycle == 0 and condition.filesystem == "apfs":
                yield from _forecasts(cycles, walks[None], about | {"input_evidence": condition.evidence})
        sample = list(files.items())[:: settings["verify_every"]]
        _apply(volume, [Operation("check", path, version.size) for path, version in sample])
        if len(files) <= settings["fsck_limit"]:
            volume.check()


def _forecasts(cycles: History, new: traces.Trace, about: Record) -> Iterator[Row]:
    """Made before any ageing, from the operations and the new tree's walk alone."""
    score = traces.counts(new)["layout_score"]
    for cycle, share in enumerate(forecast.kept_shares(cycles, leaves=len(new))):
        yield Row("forecasts", "modelled", about | {"cycle": cycle, "layout_score": score * share})
