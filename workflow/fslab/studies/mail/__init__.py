"""Which ZFS compression is best for email? Predict the space, measure it, and time five workloads."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, with_steps
from fslab.studies.mail import experiments, trees


def units(site: Site) -> list[Unit]:
    """By default, copies are timed only on a kernel's ZFS. On zfs-fuse they cannot show the post's lead."""
    times = site.config.asks_for("mail.timed") or experiments.kernel_release(site)
    return with_steps(
        experiments.predicted(site),
        experiments.sizes(site),
        experiments.sizes_in_guest(site),
        *([experiments.times(site)] if times else []),
        *experiments.post_size(site),
        experiments.mapped(site),
        trees.checked(site),
    )
