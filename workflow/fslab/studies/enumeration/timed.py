"""Time a cold enumeration, as a tree ages."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit, shuffled, warn_not_cold
from fslab.studies.enumeration import conditions, costs, history
from fslab.studies.enumeration.aged_tree import AgedTree
from fslab.volumes.mounted import MountedVolume

TIMES = ("seconds", "user_seconds", "system_seconds")

# No file system keeps a name and its attributes in less, so a walk that read less found them in a cache.
LEAST_BYTES_PER_FILE = 8


def ageing(site: Site) -> Unit:
    """Within a repetition all volumes age side by side, in a new random order for each cycle."""
    settings = history.settings_for(site, "timed")
    variants = conditions.Variants(settings["variants"], settings["snapshot_command"])
    observe = partial(_observe, settings["medium"])
    steps: list[Step] = []
    scratch_bytes = 0
    for trial in history.trials(settings, "ageing"):
        if settings["volumes"]:
            compared = conditions.mounted(site, settings["volumes"], trial.files * costs.room_per_file(trial))
        else:
            capacity = history.capacity(settings, trial)
            compared = conditions.timed(site, capacity, variants)
            scratch_bytes = sum(costs.scratch_bytes(settings, each, trial, capacity) for each in compared)
        histories = [history.steps(settings, condition, trial, observe) for condition in compared]
        for number in range(max(map(len, histories))):
            due = [own[number] for own in histories if number < len(own)]
            steps += shuffled(due, trial.seed, number)
    unit = history.unit("timed", settings, steps, scratch_bytes, ("fs-tree", "fs-walk"))
    parameters = {**unit.parameters, "medium": settings["medium"], "remount": site.config.remount}
    return replace(unit, parameters=parameters, private={**unit.private, "volumes": settings["volumes"]})


def _observe(medium: str, tree: AgedTree, report: Record, marked: bool) -> Iterator[Row]:
    yield time_of_writing(tree, report, medium)
    if marked:
        yield from time_walks(tree, medium, every_way=tree.cycle == tree.trial.cycles and not tree.fresh)


def time_of_writing(tree: AgedTree, report: Record, medium: str) -> Row:
    """The time that fs-tree took to create or age the tree."""
    values = {"medium": medium, "written_bytes": report["handled_bytes"]}
    return tree.row("writes", values | {key: report[key] for key in TIMES})


def time_walks(tree: AgedTree, medium: str, every_way: bool) -> Iterator[Row]:
    """A cold walk with attributes, by the system's best method; with `every_way`, the other walks too."""
    usual = _walk(tree, medium, "usual")
    yield usual
    if every_way:
        yield _walk(tree, medium, "warm")
        yield _walk(tree, medium, "names")
        if usual.values["method"] != "readdir":
            yield _walk(tree, medium, "readdir")


def _walk(tree: AgedTree, medium: str, way: str) -> Row:
    volume = tree.volume
    extent = tree.extent()
    if way != "warm":
        volume.make_cold()
    before = volume.bytes_read(), volume.backing_bytes_read()
    method = "readdir" if way == "readdir" else None
    (walk,) = volume.run("fs-walk", tree.root, names=way == "names", method=method)
    device, backing = map(_growth, before, (volume.bytes_read(), volume.backing_bytes_read()))
    tree.expect(files=walk["files"], dirs=walk["dirs"], bytes=walk["bytes"])

    read = walk["read_bytes"] if device is None else device
    least = LEAST_BYTES_PER_FILE * walk["files"]
    proof = {
        "read_bytes": read,
        "backing_read_bytes": backing,
        "cold": read is not None and read >= least and (backing is None or backing >= least),
    }
    if way != "warm" and not proof["cold"]:
        own = isinstance(volume, MountedVolume) and not volume.site.config.remount
        warn_not_cold(volume, "Set remount=true, so that its cache can be emptied." * own)
    how = {"medium": medium, "way": way, "method": walk["method"]}
    return tree.row("walks", how | extent | {key: walk[key] for key in TIMES} | proof)


def _growth(before: int | None, after: int | None) -> int | None:
    return None if before is None or after is None else after - before
