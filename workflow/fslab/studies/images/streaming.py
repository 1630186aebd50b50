"""Streaming: compress one large file from and to the same volume, with controls that write elsewhere."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from fslab.config import Tree
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Unit, shuffled
from fslab.studies.images import conditions, costs
from fslab.studies.images.files import File, Folder
from fslab.studies.images.protocol import (
    fresh,
    interleaved_steps,
    reattach,
    roomy,
    settle,
    unit_parameters,
    with_proof,
)
from fslab.volumes.base import Image, Volume
from fslab.volumes.directory import Directory

# The post's input was already compressed. A few zeros in each page make ours almost incompressible too.
ZEROS_PERCENT = 5

MOST_THREADS = 256


class Task(NamedTuple):
    """`destination` is the `same` volume, an `other` one or `nowhere`. The `source` is `disk` or `memory`."""

    threads: int
    destination: str
    source: str = "disk"


def all_threads(site: Site) -> int:
    return min(site.host.facts.cores, MOST_THREADS)


def other_volume(volume: Volume) -> Directory | None:
    """A bare volume at another location. Failing that, an image's own host, which shares its disk."""
    elsewhere = [scratch for scratch in volume.site.scratches if scratch is not volume.scratch]
    if not elsewhere and not isinstance(volume, Image):
        return None
    return Directory(volume.site, "other", elsewhere[0] if elsewhere else volume.scratch)


def compress(folder: Folder, source: File, task: Task, output: list[str]) -> Record:
    volume = folder.volume
    if task.source == "memory":
        folder.check([source])
    else:
        volume.make_cold()
    operands = ["compress", folder.path_of(source), *output]
    stream = partial(volume.run, "fs-stream", *operands, threads=task.threads)
    (record,) = with_proof(volume, stream, cold=task.source == "disk")
    return task._asdict() | record


def perform(volume: Volume, size: int, tasks: Sequence[Task]) -> list[Record]:
    """Write the input to a fresh volume, and run the tasks in the order given.

    Every output stays until the end, so that no task writes to blocks that the image has already allocated.
    """
    source = File(0, size)
    with ExitStack() as stack:
        folder = stack.enter_context(fresh(volume, ZEROS_PERCENT))
        places = {"same": folder}
        if any(task.destination == "other" for task in tasks) and (other := other_volume(volume)):
            places["other"] = stack.enter_context(fresh(other))
        outputs = [
            [f"{places[task.destination].path}/{position}.out"] if task.destination != "nowhere" else []
            for position, task in enumerate(tasks)
        ]
        settle(volume)
        (write,) = folder.write([source])
        records = [
            compress(folder, source, task, output) for task, output in zip(tasks, outputs, strict=True)
        ]
        footprint = volume.footprint() if isinstance(volume, Image) else {}
        reattach(volume)
        folder.check([source])
        for output in filter(None, outputs):
            volume.run("fs-stream", "check", folder.path_of(source), *output)
    common = {"write_seconds": write["seconds"]} | {key: footprint.get(key) for key in ("band_size", "bands")}
    return [{"position": position} | record | common for position, record in enumerate(records)]


def tasks_for(volume: Volume, threads: Sequence[int]) -> list[Task]:
    """The sweep, and at its top the controls. The bare volume also gives the rate of the processors alone."""
    most = max(threads)
    tasks = [*(Task(count, "same") for count in threads), Task(most, "nowhere")]
    if other_volume(volume):
        tasks.append(Task(most, "other"))
    if not isinstance(volume, Image):
        tasks += [Task(count, "nowhere", "memory") for count in threads]
    return tasks


def measure_volume(plan: Tree, condition: conditions.Condition, repetition: int) -> list[Record]:
    volume = condition.volume
    tasks = shuffled(tasks_for(volume, plan["threads"]), plan["seed"], volume.name, repetition)
    return perform(volume, plan["size"], tasks)


def unit(site: Site) -> Unit:
    plan = site.config.study["images"]["streaming"] | {"seed": site.config.seed}
    most = all_threads(site)
    plan["threads"] = sorted(plan["threads"] or {most, *(1 << power for power in range(most.bit_length()))})
    # The input, an output for each number of threads, and one on the other volume.
    written = (len(plan["threads"]) + 2) * plan["size"]
    plain = [format for format in conditions.formats(site) if not format.encrypted]
    compared = conditions.at_every_location(site, [conditions.HOST, *plain], roomy(written - plan["size"]))
    steps = interleaved_steps(
        compared, plan["repetitions"], "streaming", partial(measure_volume, plan), costs.streaming(written)
    )
    programs = ["fs-xfer", "fs-stream", *conditions.programs(site)]
    return Unit("streaming", unit_parameters(plan, compared), steps, programs, roomy(written))
