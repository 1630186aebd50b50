"""The post's files on a modelled HFS+ disk, under every combination of what we do not know of its laptop.

data/published/compression.yaml lists the levels of each assumption, with their reasons.
"""

from dataclasses import replace
from itertools import product

import pandas as pd

from fslab.analysis import disk
from fslab.analysis.choice import per_run
from fslab.analysis.claims import published
from fslab.analysis.compression import data, layout, model, post
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

_LEVELS = published("compression")["assumptions"]
DISTANCES: list[float] = _LEVELS["distance"]
LAUNCH_SECONDS: list[float] = _LEVELS["launch_seconds"]

# What is cached of the attribute tree, and so which of a cold look-up's nodes are still read.
NODES_READ = {"none": slice(None), "index": slice(-1, None), "all": slice(0)}

ASSUMPTIONS = ["distance", "cached", "launch", "overlap", "variant"]

# Whether the post found the compressed copy faster. Its fifth file is too large for the usual traces.
GAINED_IN_POST = {post.TINY: True, post.EXECUTABLE: True, post.TEXT: False, post.PDF: True}


def _disk_times(run: Run, parameters: Parameters) -> pd.DataFrame:
    """What the disk takes over each copy of the post's files, at each distance, cache and variant."""
    traced = model.hfsplus_parts(run)
    traced = traced[traced.file.isin(GAINED_IN_POST)]
    key = ["file", "method", "repetition"]
    cold = traced.loc[traced.cache == "cold", [*key, "parts"]]
    copies = traced[traced.cache == parameters.cache].merge(cold, on=key, suffixes=("", "_cold"))
    drives = disk.variants(parameters.hard_disk, **parameters.disk_changes)
    rows = []
    for copy, distance in product(copies.to_dict("records"), DISTANCES):
        nodes, costs = copy["parts_cold"].attribute, {}
        for cached, still_read in NODES_READ.items():
            read = replace(copy["parts"], attribute=nodes[still_read])
            if len(read.attribute) not in costs:  # A plain copy reads no node, whatever is cached.
                trace = layout.placed(read, distance, copy["volume_bytes"], parameters.drive.capacity)
                costs[len(read.attribute)] = {name: disk.cost(trace, drive) for name, drive in drives.items()}
            about = [copy[name] for name in (*key, "kind", "bytes", "stored_bytes")]
            for name, cost in costs[len(read.attribute)].items():
                rows.append((*about, distance, cached, name, cost.seconds, cost.transfer))
    columns = [*key, "kind", "bytes", "stored_bytes", "distance", "cached", "variant", "disk", "transfer"]
    return pd.DataFrame(rows, columns=columns)


@per_run
def gains(run: Run, parameters: Parameters) -> pd.DataFrame:
    """The `gain` of each `file` under each combination of `ASSUMPTIONS`, from the layouts' medians."""
    if model.hfsplus_parts(run).empty:
        return pd.DataFrame()
    model.require_room(run, parameters)
    times = _disk_times(run, parameters)
    frames = []
    for overlap in (True, False):
        seconds = times.disk + model.decoding_seconds(times, times.transfer, None, overlap)
        cases = ["file", "distance", "cached", "variant"]
        medians = times.assign(seconds=seconds).pivot_table("seconds", cases, "method", "median")
        plain, compressed = medians[data.PLAIN], medians[data.zlib_method(times)]
        frames += [
            ((plain + launch) / (compressed + launch))
            .reset_index(name="gain")
            .assign(overlap=overlap, launch=launch)
            for launch in LAUNCH_SECONDS
        ]
    return pd.concat(frames, ignore_index=True)


def spanned(central: Estimate, swept: pd.DataFrame, file: str) -> Estimate:
    """A file's speed-up, with its interval widened to hold that under every assumption in `swept`."""
    if swept.empty or pd.isna(central.low):
        return central
    own = swept.gain[swept.file == file]
    return Estimate(central.value, min(central.low, float(own.min())), max(central.high, float(own.max())))


@per_run
def speedup(run: Run, parameters: Parameters, file: str) -> Estimate:
    """A file's speed-up on HFS+ in the central case, with its range."""
    central = data.where(model.on_hard_disk(run, parameters), "filesystem", "hfsplus")
    return spanned(data.speedup(central, file, parameters.confidence), gains(run, parameters), file)


def signs(swept: pd.DataFrame) -> pd.DataFrame:
    """For each combination of `ASSUMPTIONS`, whether each file goes the post's way, and whether `all` do."""
    each = swept.pivot_table("gain", ASSUMPTIONS, "file")
    agrees = pd.DataFrame(
        {file: each[file] > 1 if up else each[file] < 1 for file, up in GAINED_IN_POST.items()}
    )
    return agrees.assign(all=agrees.all(axis="columns")).reset_index()
