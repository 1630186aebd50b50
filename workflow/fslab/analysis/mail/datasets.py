"""Whole datasets: the map of the mail's space on each kind of pool, and the model's errors on other files."""

import pandas as pd

from fslab.analysis.choice import NoData, per_run
from fslab.runs.reading import Run
from fslab.zfsmodel.settings import Raidz, parse_layout

STORES = ("Maildir", "mbox")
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
    """The map, with `space` and `off` (% of the mail), and the shares `saved` and `reported` as saved."""
    frame = run.table("mail_map")
    frame = frame.assign(
        space=100 * frame.disk_bytes / frame.input_bytes, reported=1 - 1 / frame.compressratio
    )
    pool = [frame.store, frame.layout, frame.ashift]
    off = frame.space.where(frame.compression == "off").groupby(pool).transform("max")
    return frame.assign(off=off, saved=1 - frame.space / off)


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


def place(places: pd.DataFrame, store: str, layout: str, ashift: int) -> pd.Series:
    """One row of the map."""
    rows = places[(places.store == store) & (places.layout == layout) & (places.ashift == ashift)]
    if rows.empty:
        raise NoData(f"the space of a {store} on {layout} at ashift {ashift}")
    return rows.iloc[0]
