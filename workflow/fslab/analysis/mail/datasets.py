"""Whole datasets: the map of the mail's space on each kind of pool, and the model's errors on other files."""

import math

import numpy as np
import pandas as pd

from fslab.analysis import latex
from fslab.analysis.choice import per_run
from fslab.runs.reading import Run
from fslab.zfsmodel.settings import Raidz, parse_layout

# For each number of disks that may fail: a mirror, and the RAIDZ that it is compared with.
RIVALS = {1: ("mirror:2", "raidz1:4"), 2: ("mirror:3", "raidz2:6")}
MAIL = ["attach_bytes", "attach_every", "store", "stage"]
CASE = ["tree", "compression", "ashift", "layout", "recordsize", "encrypted", "special_small_blocks"]


def layout_name(name: str) -> str:
    """Such as "RAIDZ2 of 6"."""
    layout = parse_layout(name)
    if isinstance(layout, Raidz):
        return f"RAIDZ{layout.parity} of {layout.disks}"
    return f"Mirror of {layout.copies}" if layout.redundancy else "One disk"


def sector_name(ashift: int) -> str:
    return f"{2**ashift} B" if ashift < 10 else f"{2 ** (ashift - 10)} KiB"


@per_run
def mapped(run: Run) -> pd.DataFrame:
    """The map, with the `mix` in words, its `mean` size, `space` (% of the mail) and `cpu` (ms a MB)."""
    frame = run.table("mail_map")
    # Before attachments and mdbox were tried, the map had none of these.
    absent = {"attach_every": 0, "attach_bytes": 0, "stage": "delivered"}
    absent |= dict.fromkeys(("compress_seconds", "decompress_seconds", "rewritten_bytes"), math.nan)
    frame = frame.assign(**{column: value for column, value in absent.items() if column not in frame})
    attached = frame.attach_bytes.map(latex.size) + " on 1 in " + frame.attach_every.astype(str)
    return frame.assign(
        mix=attached.where(frame.attach_every > 0, "as it is"),
        mean=frame.input_bytes / frame.messages,
        space=100 * frame.disk_bytes / frame.input_bytes,
        cpu=1e9 * (frame.compress_seconds + frame.decompress_seconds) / frame.input_bytes,
    )


def drawn(run: Run) -> pd.DataFrame:
    """The map's rows for one setting: ZFS's own level of zstd if it is there, or else the smallest."""
    frame = mapped(run)
    totals = frame.groupby("compression").space.sum()
    return frame[frame.compression == ("zstd-3" if "zstd-3" in totals else totals.idxmin())]


@per_run
def errors(run: Run) -> pd.DataFrame:
    """Each measured case, with the model's `error` in used, `disk_error` and `special_error`, in percent."""
    both = run.table("mail_trees").merge(
        run.table("mail_trees_expected"), on=CASE, suffixes=("", "_expected")
    )

    def error(column: str) -> pd.Series:
        return 100 * (both[f"{column}_expected"] / both[column].where(both[column] > 0) - 1)

    return both.assign(
        error=error("used_bytes"), disk_error=error("disk_bytes"), special_error=error("special_bytes")
    )


def error_table(run: Run, close: float) -> pd.DataFrame:
    """A row for each tree, which counts its cases within `close` percent."""

    def row(rows: pd.DataFrame) -> dict[str, str]:
        worst = rows.error[rows.error.abs().idxmax()]
        return {
            "Tree": rows.tree.iloc[0],
            "Files": f"{rows.files.iloc[0]:,}",
            "MB": f"{rows.input_bytes.iloc[0] / 1e6:.0f}",
            f"Within {close}%": f"{rows.error.abs().le(close).sum()} of {len(rows)}",
            "Worst (%)": f"{worst:+.1f}".replace("-", "−"),
        }

    return pd.DataFrame([row(rows) for _, rows in errors(run).groupby("tree")])


def by_mix(rows: pd.DataFrame, columns: str, values: str = "space") -> pd.DataFrame:
    """The Maildirs among these rows, indexed by `attach_bytes` and `mean`, with the smallest mail first."""
    maildirs = rows[rows.store == "Maildir"]
    return maildirs.pivot_table(values, ["attach_bytes", "mean"], columns).sort_index(level="mean")


def falls_below(ratios: "pd.Series[float]", limit: float) -> float:
    """The mean size from which a column of `by_mix` stays below a limit, interpolated in logarithms.

    It is the smallest mail's if the ratio starts below, and NaN if the largest is not.
    """
    means, values = np.log(ratios.index.get_level_values("mean")), ratios.to_numpy()
    last = int(np.flatnonzero(values >= limit).max(initial=-1))
    if last == len(values) - 1:
        return math.nan
    pair = slice(max(last, 0), last + 2)
    return float(np.exp(np.interp(-limit, -values[pair], means[pair])))
