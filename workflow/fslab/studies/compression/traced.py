"""Record which blocks each read needs, in real images of HFS+ and APFS."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from fslab.errors import FslabError, Unavailable
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit, shuffled
from fslab.studies.compression import conditions, costs
from fslab.studies.compression.conditions import Condition
from fslab.studies.compression.files import File, chosen, names, own_identity, sources
from fslab.studies.compression.layout import PRIMER, PROGRAMS, fill, volume_bytes
from fslab.traces import encode
from fslab.volumes.base import Image
from fslab.volumes.compressed import reader


def unit(site: Site) -> Unit:
    """An image of each file system for each repetition. Nothing is timed, so each is a job of its own."""
    settings = site.config.study["compression"]
    files = [file for file in chosen(site) if file.size <= settings["trace_largest"] and traceable(file)]
    bystanders, repetitions = settings["trace_bystanders"], settings["trace_repetitions"]
    size = volume_bytes(files, bystanders)
    compared = conditions.traced(site, size)
    steps = [
        Step(
            condition.volume,
            f"repetition {repetition + 1}",
            partial(measure_volume, condition, files, bystanders, repetition),
            *costs.of_tracing(condition, files, bystanders),
            job=f"{condition.volume.name}-{repetition + 1}",
        )
        for repetition in range(repetitions)
        for condition in shuffled(compared, site.config.seed, repetition)
    ]
    parameters = {"files": names(files), "bystanders": bystanders, "repetitions": repetitions}
    scratch_bytes = costs.scratch_bytes(size, files, copies=2)  # as they are, and encoded
    return Unit("traced", parameters, steps, PROGRAMS, scratch_bytes, own_identity(site, files))


def traceable(file: File) -> bool:
    """False for the rare file that may be incompressible and has a size that the libraries then refuse."""
    return file.kind not in ("compressed", "own") or not reader.may_refuse(file.size)


def measure_volume(
    condition: Condition, files: Sequence[File], bystanders: int, repetition: int
) -> Iterator[Row]:
    """Fill a fresh image, and trace each copy's read twice: from a fresh mount, and after the primers."""
    volume, site = condition.volume, condition.volume.site
    assert isinstance(volume, Image)
    if obstacle := reader.obstacle(site.host):
        raise Unavailable(obstacle)
    common = {"filesystem": condition.filesystem, "repetition": repetition, "volume_bytes": volume.size}
    staged = sources(site, [PRIMER, *files])
    with volume:
        written = fill(condition, staged, bystanders, (site.config.seed, repetition))
        primers = [copy.name for copy in written if copy.source.file == PRIMER]
        copies = [copy for copy in written if copy.name not in primers]
        stored = {copy: copy.method.examine(volume, f"{volume.path}/{copy.name}") for copy in copies}
        common["used_bytes"] = volume.space()["used_bytes"]
        volume.detach()
        raw = Path(volume.image)
        for method in condition.methods:
            method.finish(raw)

        for copy in copies:
            original = site.host.run(["cat", copy.source.path]).output
            for cache, earlier in (("cold", []), ("primed", primers)):
                trace, data = reader.read(raw, copy.name, earlier)
                if data != original:
                    raise FslabError(
                        f"The {copy.method.name} copy of {copy.source.file.name} reads back wrong."
                    )
                traced = {"cache": cache, "trace": encode(trace)}
                yield Row(
                    "traces", condition.evidence, common | copy.columns() | stored[copy]._asdict() | traced
                )
