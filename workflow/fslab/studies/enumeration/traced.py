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

    Linux's HFS+ driver looks up each file's thread record, and Apple's does not. So a volume that Linux wrote
    is also traced without those reads, as the variant `listing`, which the analysis takes as its baseline.
    A kept trace comes with the reads that fs-scan itself made, in address order.
    """
    extent, condition = tree.extent(), tree.condition
    ways = {condition.variant: condition.as_linux}
    if condition.as_linux and condition.filesystem == "hfsplus":
        ways["listing"] = False
    with cast(Image, tree.volume).detached() as image:
        host = tree.volume.site.host
        walks = {variant: scan.walk(host, image, TOP, as_linux=linux) for variant, linux in ways.items()}
    for variant, walk in walks.items():
        tree.expect(files=walk["files"], dirs=walk["dirs"], bytes=walk["bytes"])
        kept = {"variant": variant, "trace": traces.encode(walk["walk_trace"]) if keep else None}
        yield tree.row("traces", extent | traces.counts(walk["walk_trace"]) | kept)
    if keep:
        reads = walks[condition.variant]["scan_trace"]
        yield tree.row("scan_reads", extent | traces.counts(reads) | {"trace": traces.encode(reads)})
