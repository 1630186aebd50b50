"""Trace the blocks that a cold enumeration reads, as a tree ages."""

from collections.abc import Iterator
from functools import partial
from typing import cast

from fslab import traces
from fslab.config import Tree
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Unit
from fslab.studies.enumeration import conditions, history
from fslab.studies.enumeration.aged_tree import TOP, AgedTree, Trial
from fslab.volumes import scan
from fslab.volumes.base import Image

# xnu keeps at most 16,384 buffers, which hold this much of HFS+'s nodes. APFS's limit is not published.
MACS_CACHE = 128 * 2**20


def ageing(site: Site) -> Unit:
    """Age one tree on each file system and variant, and trace it after every cycle."""
    settings = history.settings_for(site, "traced")
    variants = conditions.Variants(settings["variants"], settings["snapshot_command"])
    return _unit(site, "traced", settings, history.trials(settings, "ageing"), variants, every_cycle=True)


def sweeps(site: Site) -> Unit:
    """Age trees that differ in their number of files or in their churn, and trace them at the marks."""
    settings = history.settings_for(site, "sweeps")
    trials = [
        *(trial for files in settings["counts"] for trial in history.trials(settings, "count", files=files)),
        *(trial for churn in settings["churns"] for trial in history.trials(settings, "churn", churn=churn)),
    ]
    return _unit(site, "sweeps", settings, trials, conditions.Variants(), every_cycle=False)


def _unit(
    site: Site,
    name: str,
    settings: Tree,
    trials: list[Trial],
    variants: conditions.Variants,
    every_cycle: bool,
) -> Unit:
    trees = [
        (condition, trial)
        for trial in trials
        for condition in conditions.traced(site, history.capacity(settings, trial), variants)
        if condition.filesystem in settings.get("filesystems", [condition.filesystem])
    ]
    observe, programs = partial(_observe, every_cycle), ("fs-tree", scan.PROGRAM)
    return history.untimed_unit(name, settings, trees, observe, programs, every_cycle=every_cycle)


def _observe(every_cycle: bool, tree: AgedTree, _report: Record, marked: bool) -> Iterator[Row]:
    if marked or every_cycle:
        yield from trace_walk(tree, keep=marked)


def trace_walk(tree: AgedTree, keep: bool) -> Iterator[Row]:
    """The blocks that a cold enumeration with attributes reads: their counts and, if `keep`, the trace.

    Both file systems are walked in key order. The kept trace of the last cycle comes with the reads that
    fs-scan itself made, and with those of a walk whose cache is no larger than a Mac's.
    """
    extent, host = tree.extent() | {"order": "keys"}, tree.volume.site.host
    further: dict[str, traces.Trace] = {}
    with cast(Image, tree.volume).detached() as image:
        walk = scan.walk(host, image, TOP)
        if keep and tree.cycle == tree.trial.cycles:
            further["scan_reads"] = walk["scan_trace"]
            further["finite_cache"] = scan.walk(host, image, TOP, cache_bytes=MACS_CACHE)["walk_trace"]
    tree.expect(files=walk["files"], dirs=walk["dirs"], bytes=walk["bytes"])
    for table, reads in {"traces": walk["walk_trace"], **further}.items():
        yield tree.row(
            table, extent | traces.counts(reads) | {"trace": traces.encode(reads) if keep else None}
        )
