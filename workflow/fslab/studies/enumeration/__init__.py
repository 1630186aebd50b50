"""The enumeration study: age the same tree on each volume, and enumerate it cold as it ages."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, planned_by
from fslab.studies.enumeration import controls, decay, drives, replay, timed, traced
from fslab.studies.enumeration.history import PROGRAMS

__all__ = ["PROGRAMS", "units"]


def units(site: Site) -> list[Unit]:
    """The traced experiments, the timed ageing, the model's check, and the replay of kept traces."""
    untimed = (traced.ageing, traced.sweeps, decay.patterns, controls.ageing)
    return planned_by(site, *untimed, timed.ageing, drives.validate, replay.on_scratch)
