"""What every experiment does to a tree: create it, age it cycle by cycle, check it, and copy it afresh."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, cast

from fslab.config import Tree
from fslab.errors import UserError
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit
from fslab.studies.enumeration import costs
from fslab.studies.enumeration.aged_tree import AgedTree, Trial
from fslab.studies.enumeration.conditions import Condition
from fslab.volumes.base import Image

PROGRAMS = ("fs-tree", "fs-walk", "fs-scan")
SHARED_KEYS = ("cycles", "churn", "min_size", "max_size", "capacity_per_file", "verify_every", "fsck_limit")
LEAST_CAPACITY = 256 * 2**20

# Observes a tree after a cycle, given fs-tree's report and whether the cycle is one of the marks.
Observer = Callable[[AgedTree, Record, bool], Iterator[Row]]


def settings_for(site: Site, unit: str) -> Tree:
    """The study's settings, with those of one unit's section over them."""
    settings = site.config.study["enumeration"]
    if settings["max_size"] < settings["min_size"]:
        raise UserError("study.enumeration.max_size is below min_size.\nRaise it, or lower min_size.")
    return {**settings, **settings[unit], "seed": site.config.seed}


def trials(settings: Tree, experiment: str, **changes: Any) -> list[Trial]:
    """One seeded history for each repetition."""
    recipe = {key: settings[key] for key in ("files", "churn", "cycles", "min_size", "max_size")} | changes
    seeds = random.Random(settings["seed"])
    return [
        Trial(experiment, number, seeds.getrandbits(32), **recipe)
        for number in range(settings["repetitions"])
    ]


def capacity(settings: Tree, trial: Trial) -> int:
    """The size of an image for this trial, in whole mebibytes."""
    needed = costs.room_per_file(trial)
    if settings["capacity_per_file"] < needed:
        raise UserError(
            "study.enumeration.capacity_per_file leaves too little room for files of these sizes.\n"
            f"Raise it to {needed} bytes or more, or lower min_size."
        )
    mebibytes = -(-trial.files * int(settings["capacity_per_file"]) // 2**20)
    return max(LEAST_CAPACITY, mebibytes * 2**20)


def steps(
    settings: Tree, condition: Condition, trial: Trial, observe: Observer, *, every_cycle: bool = False
) -> list[Step]:
    """A step for each cycle, and then one for a fresh copy of the aged tree.

    `every_cycle` tells the estimates that `observe` enumerates between the marks too.
    """
    marks = {0, 1, trial.cycles, *settings.get("marks", ())}

    def advance(tree: AgedTree, cycle: int) -> Iterator[Row]:
        yield from observe(tree, tree.advance(cycle), cycle in marks)
        if cycle == trial.cycles:
            yield tree.finish(settings["verify_every"], fsck=trial.files <= settings["fsck_limit"])

    def step(tree: AgedTree, cycle: int) -> Step:
        name = f"{trial.name}, {'fresh copy' if tree.fresh else f'cycle {cycle}'}"
        cost = costs.of_cycle(settings, tree, cycle, enumerated=every_cycle or cycle in marks)
        return Step(condition.volume, name, partial(advance, tree, cycle), *cost)

    aged = AgedTree(condition, trial, settings.get("checkpoint_every", 0))
    history = [step(aged, cycle) for cycle in range(trial.cycles + 1)]
    if settings.get("fresh_copy") and condition.variant == "plain":
        history.append(step(AgedTree(condition, trial, fresh=True), trial.cycles))
    return history


def untimed_unit(
    name: str,
    settings: Tree,
    trees: Iterable[tuple[Condition, Trial]],
    observe: Observer,
    programs: tuple[str, ...],
    *,
    every_cycle: bool = False,
) -> Unit:
    """The histories of trees in images. Nothing is timed, so each volume and seed is a job of its own."""
    every_step: list[Step] = []
    scratch_bytes = 0
    for condition, trial in trees:
        job = f"{condition.volume.name}-{trial.repetition + 1}"
        own = steps(settings, condition, trial, observe, every_cycle=every_cycle)
        every_step += [replace(step, job=job) for step in own]
        size = cast(Image, condition.volume).size
        scratch_bytes = max(scratch_bytes, costs.scratch_bytes(settings, condition, trial, size))
    return unit(name, settings, every_step, scratch_bytes, programs)


def unit(
    name: str, settings: Tree, steps: list[Step], scratch_bytes: int, programs: tuple[str, ...] = PROGRAMS
) -> Unit:
    parameters = {key: settings[key] for key in (*SHARED_KEYS, *settings[name], "seed")}
    private = {"snapshot_command": settings["snapshot_command"]}
    return Unit(name, parameters, steps, programs, scratch_bytes, private)
