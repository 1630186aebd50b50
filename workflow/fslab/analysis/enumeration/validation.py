"""How far the disk model can be trusted: its errors on real drives, and against DiskSim."""

import pandas as pd

from fslab.analysis import disk_validation, latex
from fslab.analysis.choice import NoData, RunChoice
from fslab.analysis.claims import published
from fslab.analysis.enumeration.data import NAMES
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

TABLE = "enumeration_drive_errors"
NEAR = ("near read, forward", "near read, backward")


def errors(run: Run, *kinds: str) -> pd.DataFrame:
    """Each drive's error and demerit on these kinds of request."""
    rows = disk_validation.errors(run)
    if not rows.kind.isin(kinds).any():
        raise NoData(kinds)
    return rows[rows.kind.isin(kinds)]


def span(shares: pd.Series) -> str:
    """Signed shares as `−6% to +5%`."""
    return " to ".join(
        f"{share:+z.0%}".replace("-", "−").replace("+0%", "0%") for share in (shares.min(), shares.max())
    )


def over_drives(shares: pd.Series) -> Estimate:
    """The median and the range, in percent."""
    return Estimate(shares.median(), shares.min(), shares.max()).scaled(100)


def by_kind(run: Run) -> pd.DataFrame:
    """For each kind of request: how many were measured, and the model's errors over the drives."""
    return pd.DataFrame(
        {
            "Kind": "all reads" if kind == "read" else kind,
            "Requests": int(own.requests.sum()),
            "Error of the mean": span(own.error),
            "Demerit": latex.interval(over_drives(own.demerit), "%", 2),
        }
        for kind, own in disk_validation.errors(run).groupby("kind", sort=False)
    )


def by_drive(run: Run) -> pd.DataFrame:
    """Each drive's mean read, measured and modelled."""
    reads = errors(run, "read")
    return pd.DataFrame(
        {
            "Drive": reads.drive,
            "Measured (ms)": 1e3 * reads.measured_seconds,
            "Modelled (ms)": 1e3 * reads.modelled_seconds,
            "Error (%)": 100 * reads.error,
            "Demerit (%)": 100 * reads.demerit,
        }
    )


def beside_disksim(runs: RunChoice) -> pd.DataFrame:
    """The model's seconds and DiskSim's. It is empty unless the text's runs have drives and traces."""
    traced = [run for run in runs.text if run.name == published("disks")["disksim"]["run"]]
    pairs = [disk_validation.beside_disksim(drives, run) for drives in runs.having(TABLE) for run in traced]
    rows = next((pair for pair in pairs if len(pair)), pd.DataFrame())
    return rows.replace({"filesystem": NAMES})
