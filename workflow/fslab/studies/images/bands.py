"""Bands: the streaming task over band sizes, at two capacities so that size can be told from count."""

from functools import partial

from humanfriendly import format_size

from fslab.config import Tree
from fslab.errors import Unavailable, UserError
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit
from fslab.studies.images import conditions, costs
from fslab.studies.images.protocol import interleaved_steps, roomy, unit_parameters
from fslab.studies.images.streaming import Task, all_threads, perform


def measure_volume(plan: Tree, condition: conditions.Condition, _repetition: int) -> list[Record]:
    return perform(condition.volume, plan["size"], [Task(plan["threads"], "same")])


def no_bundles() -> list[Row]:
    raise Unavailable("This system has no banded image format. Measure a Mac or Linux.")


def bundles(site: Site, plan: Tree, format: conditions.Format) -> list[conditions.Condition]:
    def note(band_size: int, capacity: int) -> str:
        return f"{band_size / conditions.MIB:.12g} MiB in {capacity / 1e9:.12g} GB"

    return [
        conditions.at_location(
            site, scratch, format, capacity, note(band_size, capacity), band_size=band_size
        )
        for scratch in site.scratches
        for capacity in plan["capacities"]
        for band_size in plan["band_sizes"]
    ]


def unit(site: Site) -> Unit:
    plan = site.config.study["images"]["bands"] | {"seed": site.config.seed, "threads": all_threads(site)}
    written = 2 * plan["size"]
    smallest = min(plan["capacities"])
    if smallest < roomy(written):
        raise UserError(
            f"study.images.bands.capacities has {format_size(smallest)}, too little for the task.\n"
            f"Give each at least {format_size(roomy(written))}, or lower study.images.bands.size."
        )
    # The first plain format of each layout. The flat one is the yardstick, as in the post.
    plain = {format.layout: format for format in reversed(conditions.formats(site)) if not format.encrypted}
    if "banded" not in plain:
        return Unit("bands", plan, [Step("bands", "all", no_bundles, 0)], [], 0)
    compared = bundles(site, plan, plain["banded"]) + conditions.at_every_location(
        site, [plain["flat"]], smallest
    )
    steps = interleaved_steps(
        compared, plan["repetitions"], "bands", partial(measure_volume, plan), costs.bands(written)
    )
    programs = ["fs-xfer", "fs-stream", *conditions.programs(site)]
    return Unit("bands", unit_parameters(plan, compared), steps, programs, smallest)
