"""Time each codec in memory, which gives the disk speed at which it stops paying."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec

from fslab.errors import Unavailable
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit, shuffled
from fslab.studies.compression import costs
from fslab.studies.compression.files import (
    KINDS,
    File,
    names,
    own_identity,
    sources,
    total_bytes,
    with_real_content,
)


def unit(site: Site) -> Unit:
    """One file of each kind. Each repetition takes the codecs in a new order."""
    settings = site.config.study["compression"]
    size = max(settings["kind_sizes"])
    files = with_real_content(site, (File(f"{kind}-{size}", kind, size) for kind in KINDS), size)
    seconds = costs.codec_seconds(files)
    steps = [
        Step(codec, f"repetition {repetition + 1}", partial(measure, site, codec, files, repetition), seconds)
        for repetition in range(settings["repetitions"])
        for codec in shuffled(settings["codecs"], site.config.seed, repetition)
    ]
    parameters = {"files": names(files), "codecs": settings["codecs"], "repetitions": settings["repetitions"]}
    return Unit(
        "rates", parameters, steps, ["fs-sample", "fs-read"], total_bytes(files), own_identity(site, files)
    )


def _open_source_lzfse(site: Site) -> str | None:
    """The environment's build of Apple's code, which a Linux target can load if it is this machine."""
    module = find_spec("lzfse") if site.host.local and site.host.facts.os == "linux" else None
    return module.origin if module else None


def measure(site: Site, codec: str, files: Sequence[File], repetition: int) -> Iterator[Row]:
    for source in shuffled(sources(site, files), site.config.seed, codec, repetition):
        (rate,) = site.host.program(
            "fs-sample", "rate", source.path, codec=codec, lzfse=_open_source_lzfse(site)
        )
        if "missing" in rate:
            raise Unavailable(rate["missing"])
        yield Row("rates", "analogue", source.columns() | {"codec": codec, "repetition": repetition} | rate)
