"""Which ZFS compression is best for email? Predict the space, measure it, and time five workloads."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, planned_by
from fslab.studies.mail import experiments, trees
from fslab.studies.mail.experiments import PROGRAMS

__all__ = ["PROGRAMS", "units"]


def units(site: Site) -> list[Unit]:
    return planned_by(
        site,
        experiments.predicted,
        experiments.sizes,
        experiments.sizes_in_guest,
        experiments.times,
        experiments.post_size,
        experiments.mapped,
        trees.checked,
    )
