"""From what the user asks to a plan: look at the pool and the files, and predict the few likely datasets."""

from dataclasses import dataclass, replace
from typing import Any

from rich.console import Console
from rich.progress import Progress

from fslab.commands.zfs import notes, options
from fslab.commands.zfs.disks import Disks
from fslab.commands.zfs.plan import Goal, Plan, choose
from fslab.commands.zfs.tables import block_size
from fslab.commands.zfs.workloads import GENERAL, Workload, main_workload
from fslab.errors import UserError
from fslab.hosts.base import Host, Record
from fslab.zfsmodel.pool import Pool, inspect
from fslab.zfsmodel.predict import Prediction, Request, identify, predict
from fslab.zfsmodel.settings import ALIASES, ALL, BLOCK_SIZES, FAST, Release, canonical

USUAL_ASHIFT = 12

# The first sample, which for most trees settles the choice.
FIRST_READ_BYTES = 300_000_000


@dataclass(frozen=True)
class Question:
    request: Request
    given: dict[str, Any]  # the fields of the request that options set
    advises_named: bool  # settings were named, and so may be advised however slow they are
    workload: Workload | None
    disks: Disks | None
    survive: int

    def __post_init__(self) -> None:
        for layout in self.request.layouts:
            if self.disks and layout.disks > self.disks.count:
                raise UserError(f"{layout.name} needs {layout.disks} disks, and --disks gives fewer.")


@dataclass(frozen=True)
class Survey:
    pool: Pool
    files: list[Record]  # a sample, with each one's workload
    request: Request
    goal: Goal
    prediction: Prediction
    plan: Plan


def _ordinary(release: Release, pool: Pool) -> list[str]:
    """The settings that are quick enough to advise unasked."""
    return ["lz4" if release.offers("lz4") and "lz4_compress" not in pool.lacks else "lzjb"] + (
        ["zstd-3"] if release.offers("zstd-3") else []
    )


def _goal(question: Question, request: Request, pool: Pool, workload: Workload, grub: bool) -> Goal:
    release = Release.parse(request.version)
    if question.advises_named:
        names = list(map(canonical, request.compressions))
    else:
        names = [name for name in _ordinary(release, pool) if not (grub and name.startswith("zstd"))]
    return Goal(
        workload,
        # Whoever set another recordsize for files that we do not recognise may have known better.
        recordsize=(pool.recordsize if workload is GENERAL else None) or workload.recordsize,
        largest_record=GENERAL.recordsize if "large_blocks" in pool.lacks else release.largest_record,
        ashift=pool.ashift or USUAL_ASHIFT,
        survive=question.survive,
        compressions=tuple(name for name in names if f"{name.partition('-')[0]}_compress" not in pool.lacks),
        special="specials" in question.given or pool.special is not None,
    )


def _likely(goal: Goal, request: Request, pool: Pool, disks: Disks | None) -> dict[str, Any]:
    """What to try where no option says: what could be advised, and what the dataset has now."""
    now = ALIASES.get(pool.compression or "off", pool.compression)
    names = ["off", *_ordinary(Release.parse(request.version), pool), *([now] if now in ALL + FAST else [])]
    sizes = [goal.recordsize, *goal.workload.recordsizes, pool.recordsize or goal.recordsize]
    fields: dict[str, Any] = {
        "compressions": tuple(names),
        "recordsizes": tuple(min(size, goal.largest_record) for size in sizes),
    }
    if disks:
        fields |= {"ashifts": (USUAL_ASHIFT,), "layouts": tuple(disks.layouts())}
        fields["specials"] = (None, 0) if Release.parse(request.version).number else (None,)
    return fields


def _refuse_what_zfs_would(request: Request, goal: Goal) -> None:
    if min(request.all_recordsizes) > goal.largest_record:
        most = block_size(goal.largest_record)
        raise UserError(f"This pool or release takes no recordsize over {most}. List one that it takes.")
    if Release.parse(request.version).number < (2, 4):
        for limit in filter(None, request.specials):
            if limit not in BLOCK_SIZES or limit > goal.largest_record:
                raise UserError(
                    f"Before OpenZFS 2.4, special_small_blocks cannot be {block_size(limit)}. "
                    f"Choose 0, or a power of two from 512 to {block_size(goal.largest_record)}."
                )


def _predicted(host: Host, paths: list[str], request: Request, disks: Disks | None) -> Prediction:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Compressing", total=None)
        found = predict(
            host, paths, request, lambda done, of: progress.update(task, completed=done, total=of)
        )
    if not found.rows:
        raise UserError(" ".join(notes.omissions(found)))
    if not disks:
        return found
    file_bytes = found.archive["input_bytes"] - found.archive["hole_bytes"]
    return replace(found, rows=[row | disks.filled(row, file_bytes) for row in found.rows])


def survey(host: Host, paths: list[str], question: Question) -> Survey:
    """The host must have fs-sys and fs-zsize."""
    pool, given = inspect(host, paths[0]), question.given
    if question.disks:  # Of the present pool, only the system that runs it and the need for secrecy remain.
        pool = Pool(pool.dataset, pool.version, encrypted=pool.encrypted)
    request = replace(question.request, **(options.of_pool(pool) | given))
    if host.facts.os == "freebsd" and Release.parse(request.version).number < (2, 2):
        request = replace(request, xattr="dir")  # There it takes xattr=sa, but ignores it.
    files = identify(host, paths, request)
    workload = question.workload or main_workload(files)
    goal = _goal(question, request, pool, workload, grub=pool.boots and host.facts.os == "linux")
    request = replace(request, **(_likely(goal, request, pool, question.disks) | given))
    _refuse_what_zfs_would(request, goal)

    first = request if "read_bytes" in given else replace(request, read_bytes=FIRST_READ_BYTES)
    prediction = _predicted(host, paths, first, question.disks)
    plan = choose(prediction.rows, goal)
    if first != request and not plan.settled and any(each["stride"] > 1 for each in prediction.passes):
        prediction = _predicted(host, paths, request, question.disks)
        plan = choose(prediction.rows, goal)
    return Survey(pool, files, request, goal, prediction, plan)
