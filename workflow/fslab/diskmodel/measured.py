"""Real drives: a folder of DiskSim's validation traces and seek curves. docs/disk-model.md has the format."""

import lzma
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fslab.diskmodel.drive import Disk
from fslab.errors import UserError
from fslab.runtime.paths import ROOT

SECTOR = 512
DESCRIPTIONS = ROOT / "data" / "published" / "drives.csv"
_CURE = "docs/disk-model.md gives the format, and says where DiskSim publishes such traces."


@dataclass(frozen=True)
class MeasuredDrive:
    """A real drive, and what was measured on it."""

    disk: Disk
    requests: pd.DataFrame  # What `serve` takes, and the measured `seconds`.
    seeks: pd.DataFrame | None  # `stroke`, from 0 for one track to 1, and `seconds`.


def _descriptions(folder: Path) -> Path:
    return folder / "drives.csv" if (folder / "drives.csv").exists() else DESCRIPTIONS


def _find(folder: Path) -> list[tuple[Disk, Path, Path | None]]:
    """Each described drive that has a trace, with its seek curve if it has one."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.\nSet drive_traces to a folder of traces. {_CURE}")
    table = _descriptions(folder)
    try:
        rows = pd.read_csv(table, dtype={"label": str}, skipinitialspace=True).to_dict("records")
        disks = [Disk(**row) for row in rows]
    except (ValueError, TypeError, OSError) as error:
        raise UserError(f"{table} does not describe drives: {error}\n{_CURE}") from None
    if len({disk.label for disk in disks if disk.rpm}) < len(disks):
        raise UserError(f"Each drive in {table} needs a label of its own, and an rpm.\n{_CURE}")
    found = []
    for disk in disks:
        plain, packed, curve = (folder / f"{disk.label}.{end}" for end in ("trace", "trace.xz", "seek"))
        if plain.exists() or packed.exists():
            found.append((disk, plain if plain.exists() else packed, curve if curve.exists() else None))
        elif table != DESCRIPTIONS:
            raise UserError(
                f"{table} describes {disk.label}, but there is no {plain}.\nAdd it, or drop the row."
            )
    if not found:
        raise UserError(f"{folder} has no NAME.trace for any drive in {table}.\n{_CURE}")
    return found


def files(folder: Path) -> list[Path]:
    """The files that `load` reads."""
    return [_descriptions(folder), *(path for _, *paths in _find(folder) for path in paths if path)]


def load(folder: Path) -> list[MeasuredDrive]:
    """The drives of a folder: those of its drives.csv, or else of data/published/drives.csv."""
    return [
        MeasuredDrive(disk, _requests(trace, disk), _seeks(curve) if curve else None)
        for disk, trace, curve in _find(folder)
    ]


def _requests(path: Path, disk: Disk) -> pd.DataFrame:
    try:
        lines = pd.read_csv(path, sep=r"\s+", header=None)
        kind, (sector, sectors, service, idle) = lines[0], lines.iloc[:, 2:].to_numpy(float).T
    except (ValueError, OSError, EOFError, lzma.LZMAError) as error:
        raise UserError(f"{path} is not a trace with six columns: {error}\n{_CURE}") from None
    good = kind.isin(["R", "W"]) & (sector >= 0) & (sectors > 0) & (service > 0) & (idle >= 0)
    good &= np.isfinite(service + idle) & ((sector + sectors) * SECTOR <= disk.capacity)
    if not good.all():
        raise UserError(
            f"Request {good.argmin() + 1} of {path} is not a timed read or write within the drive.\n{_CURE}"
        )
    return pd.DataFrame(
        {
            "offset": sector * SECTOR,
            "bytes": sectors * SECTOR,
            "write": kind == "W",
            "idle": np.append(0, idle[:-1]) / 1e6,  # A line gives the idle time before the next request.
            "seconds": service / 1e6,
        }
    )


def _seeks(path: Path) -> pd.DataFrame:
    try:
        cylinders, milliseconds = pd.read_csv(path, skiprows=1, header=None).to_numpy(float).T
    except (ValueError, OSError) as error:
        raise UserError(f"{path} is not a seek curve with two columns: {error}\n{_CURE}") from None
    if not ((cylinders >= 1).all() and (milliseconds > 0).all() and cylinders.min() == 1 < cylinders.max()):
        raise UserError(f"{path} must give times above 0, from one cylinder to the full stroke.\n{_CURE}")
    return pd.DataFrame({"stroke": (cylinders - 1) / (cylinders.max() - 1), "seconds": milliseconds / 1e3})
