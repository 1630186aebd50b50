"""Space: an image's size on disk, from its creation through five rounds of churn to its compaction."""

from collections.abc import Iterator
from functools import partial

from fslab.config import Tree
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Unit, shuffled
from fslab.studies.images import conditions, costs
from fslab.studies.images.files import File, Folder, numbered, post_sizes
from fslab.studies.images.protocol import fresh, interleaved_steps, roomy, unit_parameters
from fslab.volumes.base import Image

ROUNDS = 5

# The post churned sets of 53.3 GB in an image of 125 GB.
HEADROOM = 125 / 53.3


def largest_quarter(count: int) -> slice:
    """The files that each round but the last deletes from its set, which is in ascending order."""
    return slice(count - count // 4, None)


def life(plan: Tree, image: Image, folder: Folder) -> Iterator[tuple[str, list[File]]]:
    """Take an image through the post's stages, yielding the name of each and the files then present."""
    sizes = post_sizes(plan["largest"], plan["copies"])
    present: list[File] = []
    yield "created", present
    image.trim()
    yield "settled", present
    for turn in range(1, ROUNDS + 1):
        files = numbered(sizes, first=turn * len(sizes))
        folder.write(shuffled(files, plan["seed"], turn))
        present = present + files
        yield f"write {turn}", present
        if turn < ROUNDS:
            doomed = files[largest_quarter(len(files))]
            folder.delete(doomed)
            present = present[: -len(doomed)]
            yield f"delete {turn}", present
    image.check()
    folder.check(present)
    folder.delete(present)
    yield "emptied", []
    if image.trim():
        yield "trimmed", []
    if image.compact():
        yield "compacted", []
    image.check()


def measure_volume(plan: Tree, condition: conditions.Condition, _repetition: int) -> Iterator[Record]:
    image = condition.volume
    assert isinstance(image, Image)
    with fresh(image) as folder:
        for position, (stage, files) in enumerate(life(plan, image, folder)):
            image.flush()
            content = {"files": len(files), "data_bytes": sum(file.bytes for file in files)}
            inside = {"used_bytes": image.space()["used_bytes"]}
            yield {"position": position, "stage": stage} | content | inside | image.footprint()


def unit(site: Site) -> Unit:
    plan = site.config.study["images"]["space"] | {"seed": site.config.seed}
    sizes = post_sizes(plan["largest"], plan["copies"])
    peak = ROUNDS * sum(sizes) - (ROUNDS - 1) * sum(sizes[largest_quarter(len(sizes))])
    capacity = max(roomy(peak), round(HEADROOM * sum(sizes)))
    plain = [format for format in conditions.formats(site) if not format.encrypted]
    compared = conditions.at_every_location(site, plain, capacity)
    steps = interleaved_steps(
        compared,
        plan["repetitions"],
        "space",
        partial(measure_volume, plan),
        costs.space(sizes, ROUNDS, peak),
    )
    programs = ["fs-xfer", *conditions.programs(site)]
    return Unit("space", unit_parameters(plan, compared), steps, programs, capacity)
