"""What can run on a target, what cannot and why, and what it will cost."""

from collections.abc import Sequence

from humanfriendly import format_size
from rich.console import Console
from rich.table import Table

from fslab.commands.probe import probe_kinds
from fslab.config import Config
from fslab.errors import UserError
from fslab.hosts.site import Site
from fslab.pipeline.capacity import USUAL_CORES, Capacity
from fslab.pipeline.plan import Planned, all_jobs, plan, require_space
from fslab.pipeline.stored import needs_measuring
from fslab.pipeline.summary import gap_lines
from fslab.pipeline.typeset import engine
from fslab.runtime.console import duration


def _unmeasured(site: Site, units: Sequence[Planned]) -> list[Planned]:
    return [job for job in all_jobs(units) if needs_measuring(site, job.folder)]


def _cost_table(site: Site, units: Sequence[Planned], capacity: Capacity) -> Table:
    table = Table("Unit", "Volumes", "Time", "Space", "Written", box=None)
    for planned in units:
        volumes = len({step.label for step in planned.unit.steps})
        runnable = volumes - len(planned.obstacles)
        left = _unmeasured(site, [planned])
        time = duration(capacity.seconds(left)) if left else "measured"
        cost = (time, format_size(capacity.peak_bytes(planned.jobs)), format_size(planned.written_bytes))
        table.add_row(planned.title, f"{runnable} of {volumes}", *(cost if runnable else ("skipped",)))
    return table


def _skips(units: Sequence[Planned]) -> list[dict[str, str]]:
    return [
        {"study": planned.study, "volume": volume, "status": "cannot run", "reason": reason}
        for planned in units
        for volume, reason in planned.obstacles.items()
    ]


def examine(config: Config, probe: bool) -> bool:
    """Print the report, and say whether a run can go ahead."""
    with Site(config) as site:
        units = plan(site)
        facts = site.host.facts
        rights = "with" if site.host.privileged else "without"
        print(f"Target: {facts.os} {facts.release} on {facts.machine}, {facts.cores} cores, {rights} root.")
        print(*site.places(), sep="\n")
        capacity = Capacity.of(site)
        Console(markup=False, highlight=False).print(_cost_table(site, units, capacity))
        left = _unmeasured(site, units)
        print(
            f"At scale {config.scale}, measuring takes about {duration(capacity.seconds(left))} on two "
            f"cores and an SSD, holds up to {format_size(capacity.peak_bytes(left))}, "
            f"and writes {format_size(sum(job.written_bytes for job in left))}."
        )
        if untimed := sum(bool(job.job) for job in left):
            print(
                f"Memory and space here let {capacity.at_once(left, untimed)} of the {untimed} untimed jobs "
                f"run at once. --cores sets how many do, and the space above is for --cores {USUAL_CORES}."
            )
        for line in gap_lines(_skips(units)):
            print(line)
        ready = True
        for check in (lambda: require_space(site, left), engine):
            try:
                check()
            except UserError as problem:
                print(problem)
                ready = False
    return (probe_kinds(config) if probe else True) and ready
