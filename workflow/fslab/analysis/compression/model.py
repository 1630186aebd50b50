"""Traced reads replayed on a modelled disk, as frames of samples like those of timed reads."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fslab.analysis import disk
from fslab.analysis.choice import per_run
from fslab.analysis.compression import data, layout, post
from fslab.analysis.compression.parameters import Parameters
from fslab.analysis.parameters import refuse
from fslab.runs.reading import Run

CHUNK = 65536


def decoding_seconds(
    frame: pd.DataFrame, transfer: ArrayLike, decode_rates: Mapping[str, float] | None, overlap: bool
) -> pd.Series:
    """The time that decoding adds to each read; by default at the post's rate.

    With `overlap`, all chunks but the last are decoded during the `transfer` of the next.
    """
    rates = decode_rates or {}
    typical = np.median(list(rates.values())) if rates else post.DECODE_RATE
    shrunk = frame.stored_bytes < frame.bytes
    decoding = (frame.bytes / frame.kind.map(rates).fillna(typical)).where(shrunk, 0)
    early = decoding * (1 - 1 / np.ceil(frame.bytes / CHUNK))
    return pd.Series(decoding - np.minimum(early, transfer) if overlap else decoding)


def modelled(
    frame: pd.DataFrame,
    drive: disk.Disk,
    decode_rates: Mapping[str, float] | None = None,
    cache: str = "primed",
    overlap: bool = True,
    spread: float = 0,
) -> pd.DataFrame:
    """Traced reads replayed on a drive and decoded. A volume may be `spread` over a share of the drive."""
    if frame.empty:
        return frame
    frame = frame[frame.cache == cache]
    placement = (
        disk.Placement.filling(frame.volume_bytes.max(), drive, spread) if spread else disk.Placement()
    )
    costs = [disk.cost(trace, drive, placement) for trace in frame.trace]
    decoding = decoding_seconds(frame, [cost.transfer for cost in costs], decode_rates, overlap)
    seconds = decoding + [cost.seconds for cost in costs]
    return frame.assign(input_evidence=frame.evidence, evidence="modelled", seconds=seconds)


@per_run
def hfsplus_parts(run: Run) -> pd.DataFrame:
    """The run's HFS+ traces, each taken apart in the column `parts`."""
    frame = data.where(data.traced(run), "filesystem", "hfsplus")
    if frame.empty:
        return frame
    return pd.concat(image.assign(parts=layout.parts(image)) for _, image in frame.groupby("repetition"))


def require_room(run: Run, parameters: Parameters) -> None:
    """Refuse a changed disk that cannot hold the run's traced volumes."""
    frame = data.traced(run)
    if len(frame) and (needed := layout.least_capacity(frame.volume_bytes.max())) > parameters.drive.capacity:
        raise refuse("disk_changes", parameters.disk_changes, f"Give a capacity of {needed} bytes or more.")


@per_run
def on_hard_disk(run: Run, parameters: Parameters) -> pd.DataFrame:
    """The central case: the run's traces on the disk behind the verdicts, decoded at the post's rate.

    HFS+ is laid out as on a full-size volume, unless it is `spread`. APFS has no known layout to move to.
    """
    require_room(run, parameters)
    frame, drive, hfsplus = data.traced(run), parameters.drive, hfsplus_parts(run)
    if len(hfsplus) and not parameters.spread:
        moved = {
            index: layout.placed(read, parameters.distance, size, drive.capacity)
            for index, read, size in zip(hfsplus.index, hfsplus.parts, hfsplus.volume_bytes, strict=True)
        }
        traces = [moved.get(index, trace) for index, trace in frame.trace.items()]
        frame = frame.assign(trace=pd.Series(traces, frame.index, dtype=object))
    frame = modelled(frame, drive, None, parameters.cache, parameters.overlap, parameters.spread)
    return frame if frame.empty else frame.assign(seconds=frame.seconds + parameters.launch_seconds)


@per_run
def on_ssd(run: Run, parameters: Parameters) -> pd.DataFrame:
    """The run's traces on the modelled SSD, decoded at the run's own rate. No rows if it timed none."""
    drive, rates = disk.profiles()["ssd"], data.zlib_rates(run)
    if not rates:
        return pd.DataFrame()
    return modelled(data.traced(run), drive, rates, parameters.cache, parameters.overlap)
