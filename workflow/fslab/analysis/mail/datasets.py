"""Whole datasets: the map of the mail's space on each kind of pool, and the model's errors on other files."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from fslab.analysis.article import Checks, Values
from fslab.analysis.choice import NoData, RunChoice, per_run
from fslab.analysis.mail import data
from fslab.analysis.text import number, percent, size
from fslab.runs.reading import Run
from fslab.zfsmodel.settings import Raidz, parse_layout

FLOATS = ("map", "trees")

# A prediction of `used` passes if it is within this many percent, and the model if this share of them pass.
CLOSE = 2
SHARE_CLOSE = 0.9

STORES = ("Maildir", "mbox")
CASE = ["tree", "compression", "ashift", "layout", "recordsize", "encrypted", "special_small_blocks"]

# The places on the map that the text may speak of: a store, a layout and an ashift.
PLACES = {
    "mirror": ("Maildir", "mirror:2", 12),
    "raidz1": ("Maildir", "raidz1:4", 12),
    "raidz2": ("Maildir", "raidz2:6", 12),
    "raidz2-fine": ("Maildir", "raidz2:6", 9),
    "raidz2-mbox": ("mbox", "raidz2:6", 12),
}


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


def error_table(run: Run) -> pd.DataFrame:
    """A row for each tree."""

    def row(rows: pd.DataFrame) -> dict[str, str]:
        worst = rows.error[rows.error.abs().idxmax()]
        return {
            "Tree": rows.tree.iloc[0],
            "Files": f"{rows.files.iloc[0]:,}",
            "MB": f"{rows.input_bytes.iloc[0] / 1e6:.0f}",
            f"Within {CLOSE}%": f"{rows.error.abs().le(CLOSE).sum()} of {len(rows)}",
            "Worst (%)": f"{worst:+.1f}".replace("-", "−"),
        }

    return pd.DataFrame([row(rows) for _, rows in errors(run).groupby("tree")])


def _place(runs: RunChoice, name: str) -> Any:
    frame = drawn(runs.first_with("mail_map")).set_index(["store", "layout", "ashift"])
    if PLACES[name] not in frame.index:
        raise NoData(f"{name} on the map")
    return frame.loc[PLACES[name]]


def _codec_spread(runs: RunChoice) -> float:
    """For a Maildir on RAIDZ2 with 4 KiB sectors: the worst codec's space over the best one's."""
    frame, (store, layout, ashift) = mapped(runs.first_with("mail_map")), PLACES["raidz2"]
    here = frame[(frame.store == store) & (frame.layout == layout) & (frame.ashift == ashift)]
    if len(codecs := here.space[here.compression != "off"]) < 2:
        raise NoData("two codecs on the map")
    return float(codecs.max() / codecs.min())


def _over(runs: RunChoice, name: str, other: str) -> float:
    return float(_place(runs, name).space / _place(runs, other).space)


def _on_fuse(runs: RunChoice, ashift: int) -> Any:
    """gzip-5 as measured on zfs-fuse, the nearest to the post's ZFS."""
    for run in runs.having("mail_sizes"):
        rows = data.sizes(run)
        rows = rows[
            (rows.zfs_version == "zfs-fuse") & (rows.compression == "gzip-5") & (rows.ashift == ashift)
        ]
        if len(rows):
            return rows.iloc[0]
    raise NoData("gzip-5 on zfs-fuse")


def _map_values(runs: RunChoice) -> Values:
    def space(name: str) -> Callable[[], str]:
        return lambda: number(_place(runs, name).space, "%")

    def fuse(ashift: int, column: str, unit: str) -> Callable[[], str]:
        return lambda: number(_on_fuse(runs, ashift)[column], unit)

    return {
        "map.setting": lambda: drawn(runs.first_with("mail_map")).compression.iloc[0],
        "map.sectors": lambda: number(_over(runs, "raidz2", "raidz2-fine"), "×"),
        "map.stores": lambda: number(_over(runs, "raidz2", "raidz2-mbox"), "×"),
        "map.codecs": lambda: number(_codec_spread(runs), "×"),
        **{f"map.{name}.space": space(name) for name in ("mirror", "raidz1", "raidz2", "raidz2-mbox")},
        "map.raidz2.saved": lambda: percent(_place(runs, "raidz2").saved),
        "map.raidz2.reported": lambda: percent(_place(runs, "raidz2").reported),
        "map.raidz2.ratio": lambda: number(_place(runs, "raidz2").compressratio, "×"),
        **{f"map.fuse.{ashift}.ratio": fuse(ashift, "compressratio", "×") for ashift in (9, 12)},
        **{f"map.fuse.{ashift}.space": fuse(ashift, "space", "%") for ashift in (9, 12)},
    }


def _tree_values(runs: RunChoice) -> Values:
    def cases() -> pd.DataFrame:
        return errors(runs.first_with("mail_trees"))

    return {
        "trees.count": lambda: number(cases().tree.nunique()),
        "trees.bytes": lambda: size(cases().drop_duplicates("tree").input_bytes.sum()),
        "trees.system": lambda: data.system(cases().zfs_version.iloc[0], "guest"),
        "trees.cases": lambda: number(len(cases())),
        "trees.limit": lambda: f"{CLOSE}%",
        "trees.close": lambda: number(cases().error.abs().le(CLOSE).sum()),
        "trees.median": lambda: number(cases().error.abs().median(), "%", 2),
        "trees.worst": lambda: number(cases().error.abs().max(), "%", 2),
        "trees.disk.median": lambda: number(cases().disk_error.abs().median(), "%", 2),
        "trees.disk.worst": lambda: number(cases().disk_error.abs().max(), "%", 2),
    }


def values(runs: RunChoice) -> Values:
    return {**_map_values(runs), **_tree_values(runs)}


def checks(runs: RunChoice) -> Checks:
    def share_close() -> float:
        return float(errors(runs.first_with("mail_trees")).error.abs().le(CLOSE).mean())

    def ratio_is_blind() -> bool:
        fine, coarse = _on_fuse(runs, 9), _on_fuse(runs, 12)
        return bool(abs(coarse.compressratio - fine.compressratio) < 0.02 and coarse.space > 1.1 * fine.space)

    return {
        "map.sectors-dominate": lambda: _over(runs, "raidz2", "raidz2-fine") > _codec_spread(runs),
        "map.raidz-no-saving": lambda: _over(runs, "raidz1", "mirror") > 0.9,
        "map.store-dominates": lambda: _over(runs, "raidz2", "raidz2-mbox") > _codec_spread(runs),
        "map.ratio-overstates": lambda: bool(_place(runs, "raidz2").reported > _place(runs, "raidz2").saved),
        "map.fuse-ratio-blind": ratio_is_blind,
        "trees.predicts": lambda: share_close() >= SHARE_CLOSE,
    }
