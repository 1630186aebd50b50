"""Age the same tree on other file systems, and trace every one of them from the guest's kernel."""

from collections.abc import Iterator
from typing import cast

from fslab import traces
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Unit
from fslab.studies.enumeration import conditions, history
from fslab.studies.enumeration.aged_tree import AgedTree
from fslab.volumes.guest import GuestImage

LEAST_CAPACITY = 512 * 2**20  # mkfs.xfs refuses a volume of under 300 MB.


def ageing(site: Site) -> Unit:
    """One history for each file system and seed, with a cold walk at the marks."""
    settings = history.settings_for(site, "controls")
    trees = [
        (condition, trial)
        for trial in history.trials(settings, "ageing")
        for size in [max(history.capacity(settings, trial), LEAST_CAPACITY)]
        for condition in conditions.controls(site, size, settings["filesystems"])
    ]
    return history.untimed_unit("controls", settings, trees, _observe, ("fs-tree", "fs-walk"))


def _observe(tree: AgedTree, _report: Record, marked: bool) -> Iterator[Row]:
    """Only the traces of the new and the fully aged tree are kept."""
    if marked:
        seen, trace = cast(GuestImage, tree.volume).traced_walk(tree.root)
        tree.expect(files=seen["files"], dirs=seen["dirs"], bytes=seen["bytes"])
        kept = traces.encode(trace) if tree.cycle in (0, tree.trial.cycles) else None
        yield tree.row("controls", tree.extent() | traces.counts(trace) | {"trace": kept})
