"""Two controls that need our own image server, and so Linux.

`banding` serves a flat file and a bundle alike, which tells the cost of bands from that of the server.
`paced` sets the speed of the disk under the streaming task, which can then fall on either side of the knee.
"""

from collections.abc import Iterator
from functools import partial

from fslab.config import Tree
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Unit, shuffled
from fslab.studies.images import conditions, costs
from fslab.studies.images.conditions import Condition, Format
from fslab.studies.images.files import File
from fslab.studies.images.protocol import (
    fresh,
    interleaved_steps,
    reattach,
    roomy,
    settle,
    unit_parameters,
    with_proof,
)
from fslab.studies.images.streaming import ZEROS_PERCENT
from fslab.volumes.served import FlatImage

SERVED = Format("served", "flat", FlatImage, filesystem="ext4")

# A slow codec on one thread puts the knee well below the speed that the server can reach.
SLOW_TASK: Record = {"codec": "zlib-1", "threads": 1}


def write_and_read(plan: Tree, condition: Condition, _repetition: int) -> list[Record]:
    volume, files = condition.volume, [File(0, plan["size"])]
    with fresh(volume) as folder:
        settle(volume)
        (write,) = folder.write(files)
        reattach(volume)
        volume.make_cold()
        (read,) = with_proof(volume, lambda: folder.read(files))
    return [{"operation": "write"} | write, {"operation": "read"} | read]


def stream_at_each_rate(plan: Tree, condition: Condition, repetition: int) -> Iterator[Record]:
    """At each rate: time the task from a cold disk to the same disk, and then from memory to nowhere."""
    volume, source = condition.volume, File(0, plan["size"])
    assert isinstance(volume, FlatImage)
    with fresh(volume, ZEROS_PERCENT) as folder:
        folder.write([source])
        path = folder.path_of(source)
        outputs = {rate: f"{folder.path}/{rate}.out" for rate in plan["rates"]}
        for rate in shuffled(plan["rates"], plan["seed"], repetition):
            volume.set_rate(rate)
            volume.make_cold()
            task = partial(volume.run, "fs-stream", "compress", path, **SLOW_TASK)
            (record,) = with_proof(volume, partial(task, outputs[rate]))
            yield {"rate": rate, "alone_seconds": task()[0]["seconds"]} | record
        volume.set_rate(None)
        volume.check()
        for output in outputs.values():
            volume.run("fs-stream", "check", path, output, codec=SLOW_TASK["codec"])


def banding(site: Site) -> Iterator[Unit]:
    if site.host.facts.os == "linux":
        plan = site.config.study["images"]["banding"] | {"seed": site.config.seed}
        formats = [SERVED, *(format for format in conditions.LINUX if format.layout != "growing")]
        capacity = roomy(plan["size"])
        compared = [conditions.at_location(site, site.scratch, format, capacity) for format in formats]
        work = partial(write_and_read, plan)
        steps = interleaved_steps(
            compared, plan["repetitions"], "banding", work, costs.transfer(plan["size"])
        )
        yield Unit("banding", unit_parameters(plan, compared), steps, ["fs-xfer", "fs-bands"], capacity)


def paced(site: Site) -> Iterator[Unit]:
    if site.host.facts.os == "linux":
        plan = site.config.study["images"]["paced"] | {"seed": site.config.seed}
        capacity = roomy((len(plan["rates"]) + 1) * plan["size"])
        compared = [conditions.at_location(site, site.scratch, SERVED, capacity)]
        work, cost = partial(stream_at_each_rate, plan), costs.paced(plan["size"], plan["rates"])
        steps = interleaved_steps(compared, plan["repetitions"], "paced", work, cost)
        programs = ["fs-xfer", "fs-stream", "fs-bands"]
        yield Unit("paced", unit_parameters(plan, compared), steps, programs, capacity)
