"""Which disk image is best? Four experiments on every format at every location, and two controls."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, with_steps
from fslab.studies.images import bands, served, space, streaming, transfer


def units(site: Site) -> list[Unit]:
    return with_steps(
        transfer.unit(site),
        space.unit(site),
        streaming.unit(site),
        bands.unit(site),
        *served.banding(site),
        *served.paced(site),
    )
