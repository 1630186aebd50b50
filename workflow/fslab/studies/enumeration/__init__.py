"""The enumeration study: age the same tree on each volume, and enumerate it cold as it ages."""

from fslab.hosts.site import Site
from fslab.studies.base import Unit, with_steps
from fslab.studies.enumeration import controls, decay, drives, replay, timed, traced
from fslab.studies.enumeration.workloads import protocol as workloads


def units(site: Site) -> list[Unit]:
    """The traced experiments, the timed ageing, the model's check, and the replay of kept traces."""
    asks_for, linux = site.config.asks_for, site.host.facts.os == "linux"
    traces = asks_for("enumeration.traced", "enumeration.snapshot_command")
    # Linux's own file systems on its own disk say nothing of the post, so by default they are not timed.
    times = asks_for("enumeration.timed", "enumeration.volumes", "enumeration.medium") or not linux
    return with_steps(
        *([traced.ageing(site)] if traces else []),
        *([traced.sweeps(site)] if asks_for("enumeration.sweeps") else []),
        workloads.ageing(site),
        decay.patterns(site),
        controls.ageing(site),
        *([timed.ageing(site)] if times else []),
        *drives.validate(site),
        *replay.on_scratch(site),
    )
