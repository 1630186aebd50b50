"""Which disk image is best? Four experiments on every format at every location, and two controls."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, planned_by
from fslab.studies.images import bands, served, space, streaming, transfer


def units(site: Site) -> list[Unit]:
    return planned_by(
        site, transfer.unit, space.unit, streaming.unit, bands.unit, served.banding, served.paced
    )
