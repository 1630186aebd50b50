"""Which ZFS compression is best for email? Predict the space, measure it, and time five workloads."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, with_steps
from fslab.studies.mail import experiments, trees


def units(site: Site) -> list[Unit]:
    return with_steps(
        experiments.predicted(site),
        experiments.sizes(site),
        experiments.sizes_in_guest(site),
        experiments.times(site),
        *experiments.post_size(site),
        experiments.mapped(site),
        trees.checked(site),
    )
