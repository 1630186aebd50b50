"""How fast APFS's layout decays: under more or less churn, in a few folders, and on a nearly full volume."""

from collections.abc import Iterator
from dataclasses import replace

from fslab.config import Tree
from fslab.errors import UserError
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Unit
from fslab.studies.enumeration import conditions, costs, history, traced
from fslab.studies.enumeration.aged_tree import AgedTree, Trial
from fslab.volumes import scan


def patterns(site: Site) -> Unit:
    """Age a tree in each pattern, and count a cold walk's jumps after every cycle. No trace is kept."""
    settings = history.settings_for(site, "decay")
    trees = [
        (condition, trial)
        for trial in _trials(settings)
        for condition in conditions.traced(site, _capacity(settings, trial), conditions.Variants())
        if condition.filesystem == "apfs"
    ]
    programs = ("fs-tree", scan.PROGRAM)
    return history.untimed_unit("decay", settings, trees, _observe, programs, every_cycle=True)


def _trials(settings: Tree) -> Iterator[Trial]:
    if max(settings["churns"]) > settings["hot"]:
        raise UserError(
            "study.enumeration.decay.churns has a churn above decay.hot, so too few files can change."
            "\nLower that churn, or raise decay.hot."
        )
    for churn in settings["churns"]:
        yield from history.trials(settings, "uniform", churn=churn)
        yield from history.trials(settings, "clustered", churn=churn, hot=settings["hot"])
    yield from history.trials(settings, "full", fullness=settings["fullness"])


def _capacity(settings: Tree, trial: Trial) -> int:
    """A volume that is to be filled is no larger than ageing needs, since the filler must be written."""
    if trial.fullness:
        return history.capacity({**settings, "capacity_per_file": costs.room_per_file(trial)}, trial)
    return history.capacity(settings, trial)


def _observe(tree: AgedTree, _report: Record, _marked: bool) -> Iterator[Row]:
    for row in traced.trace_walk(tree, keep=False):
        counts = {key: value for key, value in row.values.items() if key != "trace"}
        yield replace(row, table="decay", values=counts | {"hot_share": tree.trial.hot})
