"""The enumeration study: age the same tree on each volume, and enumerate it cold as it ages."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, with_steps
from fslab.studies.enumeration import controls, decay, drives, replay, timed, traced
from fslab.studies.enumeration.workloads import protocol as workloads


def units(site: Site) -> list[Unit]:
    """The traced experiments, the timed ageing, the model's check, and the replay of kept traces."""
    return with_steps(
        traced.ageing(site),
        traced.sweeps(site),
        workloads.ageing(site),
        decay.patterns(site),
        controls.ageing(site),
        timed.ageing(site),
        *drives.validate(site),
        *replay.on_scratch(site),
    )
