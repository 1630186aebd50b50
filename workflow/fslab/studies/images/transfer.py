"""Transfer: write the post's files in random order, and read them back cold in the same order."""

from collections.abc import Iterator
from functools import partial

from fslab.config import Tree
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Unit, shuffled
from fslab.studies.images import conditions, costs
from fslab.studies.images.files import File, numbered, post_sizes, random_sizes
from fslab.studies.images.protocol import (
    fresh,
    interleaved_steps,
    reattach,
    roomy,
    settle,
    unit_parameters,
    with_proof,
)

# The post put 53.3 GB in an image of 100 GB.
HEADROOM = 100 / 53.3


def file_set(plan: Tree, repetition: int) -> list[File]:
    """The post's sizes, numbered first, and then the extra ones; shuffled, and the same for every volume."""
    extra = random_sizes(plan["largest"], plan["random_files"], plan["seed"], repetition)
    files = numbered(post_sizes(plan["largest"], plan["copies"]) + extra)
    return shuffled(files, plan["seed"], repetition)


def measure_volume(plan: Tree, condition: conditions.Condition, repetition: int) -> Iterator[Record]:
    volume = condition.volume
    files = file_set(plan, repetition)
    with fresh(volume) as folder:
        settle(volume)
        writes = folder.write(files)
        reattach(volume)
        volume.make_cold()
        reads = with_proof(volume, lambda: folder.read(files))
    for operation, records in (("write", writes), ("read", reads)):
        for position, record in enumerate(records):
            extra = record.pop("file") >= len(files) - plan["random_files"]
            yield {"operation": operation, "position": position, "random_size": extra} | record


def unit(site: Site) -> Unit:
    plan = site.config.study["images"]["transfer"] | {"seed": site.config.seed}
    repetitions = range(1, plan["repetitions"] + 1)
    total = max(sum(file.bytes for file in file_set(plan, repetition)) for repetition in repetitions or [1])
    capacity = max(roomy(total), round(HEADROOM * sum(post_sizes(plan["largest"], plan["copies"]))))
    compared = conditions.at_every_location(site, [conditions.HOST, *conditions.formats(site)], capacity)
    steps = interleaved_steps(
        compared, plan["repetitions"], "transfer", partial(measure_volume, plan), costs.transfer(total)
    )
    return Unit(
        "transfer", unit_parameters(plan, compared), steps, ["fs-xfer", *conditions.programs(site)], capacity
    )
