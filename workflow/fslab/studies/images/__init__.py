"""Which disk image is best? Four experiments on every format at every location, and two controls."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, with_steps
from fslab.studies.images import bands, served, space, streaming, transfer


def units(site: Site) -> list[Unit]:
    """By default, Linux compares flat and banded images, and any other system its own formats."""
    units = [
        transfer.unit(site),
        space.unit(site),
        streaming.unit(site),
        bands.unit(site),
        *served.banding(site),
        *served.paced(site),
    ]
    usual = "banding" if site.host.facts.os == "linux" else "transfer"
    return with_steps(
        *(unit for unit in units if unit.name == usual or site.config.asks_for(f"images.{unit.name}"))
    )
