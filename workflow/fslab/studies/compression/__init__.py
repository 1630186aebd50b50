"""Does a compressed file load faster? Timed reads, block traces, and the codecs' own rates."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, with_steps
from fslab.studies.compression import paced, rates, timed, traced


def units(site: Site) -> list[Unit]:
    traces = (
        [traced.unit(site)] if site.config.asks_for("compression.trace", "compression.own_folder") else []
    )
    return with_steps(*timed.units(site), rates.unit(site), *paced.units(site), *traces)
