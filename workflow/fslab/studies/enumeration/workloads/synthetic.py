"""Seeded workloads. docs/studies/enumeration.md says what each stands for."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fslab.studies.enumeration.aged_tree import Trial
from fslab.studies.enumeration.workloads.operations import (
    History,
    Operation,
    adding,
    copied,
    listing_order,
    states,
)

FILES_IN_A_MAIL_FOLDER = 100


def _size(trial: Trial, rng: random.Random) -> int:
    """As in fs-tree, the density of sizes falls as 1/x²."""
    return int(1 / rng.uniform(1 / trial.max_size, 1 / trial.min_size))


def _folder(number: int) -> str:
    return f"{number // 100:04}/{number // 10 % 10}/{number % 10}"


def post(trial: Trial, in_a_folder: int = 10, suffix: str = "", added: int = 0) -> History:
    """Files made in name order. Each cycle rewrites or replaces some at random, and adds `added` more."""
    rng, serials = random.Random(trial.seed), Counter[int]()
    count = -(-trial.files // in_a_folder)
    folders: set[str] = set()
    paths: list[str] = []

    def new_file(folder: int) -> list[Operation]:
        paths.append(f"{_folder(folder)}/{folder:07}-{serials[folder]:04}{suffix}.dat")
        serials[folder] += 1
        return list(adding(paths[-1], _size(trial, rng), folders))

    history = [[each for number in range(trial.files) for each in new_file(number // in_a_folder)]]
    for _ in range(trial.cycles):
        rng.shuffle(paths)
        drawn = round(trial.churn * trial.files)
        rewritten, replaced = paths[: drawn // 2], paths[drawn // 2 : drawn]
        del paths[drawn // 2 : drawn]
        changes = [[Operation("rewrite", path, _size(trial, rng))] for path in rewritten]
        changes += [[Operation("remove", path), *new_file(rng.randrange(count))] for path in replaced]
        changes += [new_file(rng.randrange(count)) for _ in range(added)]
        rng.shuffle(changes)
        history.append([each for change in changes for each in change])
    return history


def post_growing(trial: Trial) -> History:
    """The post's workload on a tree that triples in size, which splits HFS+'s half-full nodes."""
    first = trial.files // 3
    return post(replace(trial, files=first), added=(trial.files - first) // trial.cycles)


def backup(trial: Trial) -> History:
    """A copy of the post's tree, made and then updated in the order in which APFS lists its source."""
    return copied((files for files, _ in states(post(trial))), listing_order)


def mail(trial: Trial) -> History:
    """Messages that arrive in random folders. Each cycle deletes some at random, and as many arrive."""
    rng, arrivals = random.Random(trial.seed), iter(range(10**9))
    count = -(-trial.files // FILES_IN_A_MAIL_FOLDER)
    folders: set[str] = set()
    paths: list[str] = []

    def arrival() -> list[Operation]:
        name = (
            f"{1_700_000_000 + 60 * next(arrivals)}.M{rng.randrange(10**6):06}P{rng.randrange(10**5):05}.mail"
        )
        paths.append(f"{_folder(rng.randrange(count))}/{name}")
        return list(adding(paths[-1], _size(trial, rng), folders))

    history = [[each for _ in range(trial.files) for each in arrival()]]
    for _ in range(trial.cycles):
        history.append([])
        for _ in range(round(trial.churn * trial.files)):
            history[-1] += [Operation("remove", paths.pop(rng.randrange(len(paths)))), *arrival()]
    return history


WORKLOADS: dict[str, Callable[[Trial], History]] = {
    "post": post,
    "post-growing": post_growing,
    "backup": backup,
    "mail": mail,
    "small-folders": partial(post, in_a_folder=3),
    "large-folders": partial(post, in_a_folder=100),
    "long-names": partial(post, suffix="-" + "n" * 63),
}
