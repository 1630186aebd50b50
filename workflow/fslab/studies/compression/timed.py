"""Time writing, reading and changing each form of each file."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from fslab.errors import FslabError, Unavailable
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit, shuffled, warn_not_cold
from fslab.studies.compression import conditions, costs
from fslab.studies.compression.conditions import Condition
from fslab.studies.compression.files import File, chosen, names, own_identity, sources, with_real_content
from fslab.studies.compression.layout import PRIMER, PROGRAMS, Copy, fill, volume_bytes
from fslab.studies.compression.methods.base import Stored
from fslab.volumes.apple import AppleImage
from fslab.volumes.base import Volume
from fslab.volumes.software import tool_checksums

COSTS = ("seconds", "user_seconds", "system_seconds", "kernel_seconds")


def units(site: Site) -> Iterator[Unit]:
    """A unit for each scratch folder, and one for the user's dataset.

    Each repetition takes the unit's volumes in a new order.
    """
    settings = site.config.study["compression"]
    files = with_real_content(site, chosen(site), max(settings["kind_sizes"]))
    bystanders, repetitions = settings["bystanders"], settings["repetitions"]
    parameters = {"files": names(files), "bystanders": bystanders, "repetitions": repetitions}
    size = volume_bytes(files, bystanders)

    def step(condition: Condition, repetition: int) -> Step:
        taken = [file for file in files if file.size <= condition.largest]
        work = partial(measure_volume, condition, taken, bystanders, repetition)
        cost = costs.of_timing(condition, taken, bystanders)
        return Step(condition.volume, f"repetition {repetition + 1}", work, *cost)

    def unit(name: str, compared: list[Condition], place: str) -> Unit:
        steps = [
            step(condition, repetition)
            for repetition in range(repetitions)
            for condition in shuffled(compared, site.config.seed, repetition)
        ]
        tools = tool_checksums(site, {tool for condition in compared for tool in condition.tools})
        private = own_identity(site, files) | {"place": place, "tools": tools}
        return Unit(name, parameters, steps, PROGRAMS, costs.scratch_bytes(size, files, copies=1), private)

    for number, scratch in enumerate(site.scratches, 1):
        yield unit(f"timed-{number}", conditions.timed(site, scratch, size), scratch.root)
    if dataset := settings["dataset"]:
        yield unit("timed-dataset", [conditions.in_dataset(site, dataset)], dataset)


def proves_cold(expected: int, *counts: int | None) -> bool:
    """Whether there is a counter, and each one saw at least nine tenths of what a cold read must fetch."""
    known = [count for count in counts if count is not None]
    return bool(known) and min(known) >= max(1, 0.9 * expected)


def _counters(condition: Condition) -> tuple[int | None, ...]:
    return condition.volume.bytes_read(), condition.volume.backing_bytes_read(), condition.cache_misses()


def timed_read(condition: Condition, copy: Copy, stored_bytes: int) -> Record:
    """Read a copy, with the cache as it is, and count what reached the devices."""
    before = _counters(condition)
    (result,) = condition.volume.run("fs-read", f"{condition.volume.path}/{copy.name}")
    device, backing, misses = (
        None if start is None or end is None else end - start
        for start, end in zip(before, _counters(condition), strict=True)
    )
    copy.verify(result["checksum"])
    if device is None and misses is not None:
        cold = proves_cold(condition.cache_blocks(copy.source.file.size), misses)
    else:
        device = result["read_bytes"] if device is None else device
        cold = proves_cold(stored_bytes, device, backing)
    proof = {"device_bytes": device, "backing_bytes": backing, "cache_misses": misses, "cold": cold}
    return {cost: result[cost] for cost in COSTS} | proof


def _rounds(copies: Sequence[Copy], seed: Sequence[object]) -> list[list[Copy]]:
    """The copies dealt into rounds that each hold one form of every file, in seeded order."""
    forms: dict[File, list[Copy]] = {}
    for copy in shuffled(copies, "forms", *seed):
        forms.setdefault(copy.source.file, []).append(copy)
    return [shuffled(hand, number, *seed) for number, hand in enumerate(zip(*forms.values(), strict=True))]


def _reads(
    condition: Condition, rounds: list[list[Copy]], primers: Sequence[Copy], stored: Mapping[Copy, Stored]
) -> Iterator[tuple[Copy, str, Record]]:
    """Read each copy cold and then warm. A read that does not prove cold is yielded too, and taken again."""
    volume = condition.volume

    def start_cold() -> None:
        volume.make_cold()
        for primer in primers:
            volume.run("fs-read", f"{volume.path}/{primer.name}")

    def read_cold(copy: Copy) -> Record:
        if isinstance(volume, AppleImage):  # The host may have read ahead in the image's file.
            volume.run("fs-sys", "evict", volume.image)
        return timed_read(condition, copy, stored[copy].stored_bytes)

    repeating_helps = True
    for hand in rounds:
        start_cold()
        failed = []
        for copy in hand:
            spent = read_cold(copy)
            yield copy, "cold", spent
            yield copy, "warm", timed_read(condition, copy, stored[copy].stored_bytes)
            # A file of a few blocks may be inline, and is then cached with its neighbours' metadata.
            if not spent["cold"] and stored[copy].regime != "inline":
                failed.append(copy)
        while failed and repeating_helps:
            start_cold()
            copy = failed.pop()
            spent = read_cold(copy)
            yield copy, "cold", spent
            if not (repeating_helps := spent["cold"]):
                warn_not_cold(volume, condition.cure)


def _change(volume: Volume, copy: Copy) -> Record:
    path = f"{volume.path}/{copy.name}"
    copy.method.select(volume)
    changed = copy.method.change(volume, path)
    if changed["checksum"] == copy.source.checksum or changed["bytes"] != copy.source.file.size:
        raise FslabError(f"The change to the {copy.method.name} copy of {copy.source.file.name} went wrong.")
    volume.flush()
    return {
        "change_seconds": changed["seconds"],
        "codec_after_change": copy.method.examine(volume, path).codec,
    }


def measure_volume(
    condition: Condition, files: Sequence[File], bystanders: int, repetition: int
) -> Iterator[Row]:
    """On a fresh volume: write every copy, read each one cold and then warm, and then change each."""
    site = condition.volume.site
    if obstacle := site.host.needs(*condition.tools, package=condition.package):
        raise Unavailable(obstacle)
    seed = (site.config.seed, repetition)
    common = {"filesystem": condition.filesystem, "repetition": repetition}
    staged = sources(site, [PRIMER, *files])
    with condition.volume as volume:
        with condition.filling():
            written = fill(condition, staged, bystanders, seed)
        primers = [copy for copy in written if copy.source.file == PRIMER]
        copies = [copy for copy in written if copy not in primers]
        stored = {copy: copy.method.examine(volume, f"{volume.path}/{copy.name}") for copy in copies}

        for copy, cache, spent in _reads(condition, _rounds(copies, seed), primers, stored):
            yield Row("reads", condition.evidence, common | copy.columns() | {"cache": cache} | spent)

        volume.make_cold()
        for copy in shuffled(copies, "changes", *seed):
            writes = {"write_seconds": copy.write_seconds} | _change(volume, copy)
            yield Row("copies", condition.evidence, common | copy.columns() | stored[copy]._asdict() | writes)
