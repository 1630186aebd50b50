"""A run's mail tables, with the columns that figures and claims share."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from fslab.analysis import stats
from fslab.analysis.choice import NoData, per_run
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

FAMILIES = ("off", "zle", "lzjb", "lz4", "gzip", "zstd", "lz4hc", "lzma")
CORPORA = {"own": "private mail", "spamassassin": "the SpamAssassin corpus", "synthetic": "synthetic mail"}
PLACES = {"pool": "file-backed {}", "dataset": "the target's {}", "guest": "{} in the guest"}

ZSTD = "zstd-3"  # what `compression=zstd` means
WORTHWHILE_TIME = 0.75  # of zstd's, below which another setting is the better choice


def family(setting: str) -> str:
    return setting.partition("-")[0]


def in_order(settings: Iterable[str]) -> list[str]:
    """Distinct settings, by codec and then by level."""
    return sorted(
        set(settings), key=lambda name: (FAMILIES.index(family(name)), int(name.partition("-")[2] or 0))
    )


def release(version: str) -> str:
    return version if version == "zfs-fuse" else f"OpenZFS {version}"


def system(version: str, place: str) -> str:
    """Such as "OpenZFS 2.3.2 in the guest"."""
    return PLACES[place].format(release(version))


def _with_space(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(
        space=100 * frame.used_bytes / frame.input_bytes, family=frame.compression.map(family)
    )


def _with_system(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(system=[system(*pair) for pair in zip(frame.zfs_version, frame.place, strict=True)])


@per_run
def sizes(run: Run) -> pd.DataFrame:
    """Measured sizes, with `space` (% of the input) and the model's `error` in used bytes (%), if known."""
    measured = _with_system(_with_space(run.table("mail_sizes")))
    if not run.has("mail_expected"):
        return measured.assign(expected_bytes=math.nan, error=math.nan)
    # A run that was resumed on live mail may have had two samples, which must not be compared.
    keys = ["place", "ashift", "compression", "messages", "input_bytes"]
    expected = run.table("mail_expected")[[*keys, "used_bytes"]].rename(
        columns={"used_bytes": "expected_bytes"}
    )
    both = measured.merge(expected, on=keys, how="left")
    return both.assign(error=100 * (both.expected_bytes / both.used_bytes - 1))


@per_run
def predicted(run: Run, table: str = "mail_predicted") -> pd.DataFrame:
    """Predicted sizes, with `space` (% of the input) and `cpu` (ms to compress a MB)."""
    frame = _with_space(run.table(table))
    return frame.assign(cpu=frame.compress_seconds * 1e9 / frame.input_bytes)


@per_run
def times(run: Run) -> pd.DataFrame:
    """Timings, with `rate` (messages a second) and `efficiency`, less the reads not proved cold."""
    frame = _with_system(_with_space(run.table("mail_times")))
    frame = frame[(frame.workload != "cold read") | frame.cold.eq(True)]
    return frame.assign(rate=frame.messages / frame.seconds, efficiency=frame.compressratio / frame.seconds)


def by_setting(frame: pd.DataFrame, column: str) -> dict[str, pd.Series]:
    return {name: frame.loc[frame.compression == name, column] for name in in_order(frame.compression)}


def by_repetition(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """One workload's samples, with a row for each repetition and a column for each setting."""
    wide = frame.pivot_table(column, "repetition", "compression")
    return wide[in_order(frame.compression)]


def medians(frame: pd.DataFrame, column: str, confidence: float) -> pd.DataFrame:
    """The median of a column with its interval, as `value`, `low` and `high`, by workload and setting."""
    rows = [
        {"workload": workload, "compression": name, **vars(stats.median(samples, confidence))}
        for workload, group in frame.groupby("workload")
        for name, samples in by_setting(group, column).items()
    ]
    return pd.DataFrame(rows, columns=["workload", "compression", "value", "low", "high"])


def rate_over_one_writer(frame: pd.DataFrame, workload: str, confidence: float) -> Estimate:
    """A workload's rate over one writer's, for all the settings that had both in every repetition."""
    seconds = frame.pivot_table(index="repetition", columns=["workload", "compression"], values="seconds")
    seconds = seconds.dropna(axis="columns")
    shared = [name for kind, name in seconds.columns if kind == workload and ("one writer", name) in seconds]
    if not shared:
        return Estimate(math.nan)
    one, other = (seconds[kind][shared].sum(axis="columns") for kind in ("one writer", workload))
    return stats.ratio(one, other, confidence, paired=True)


def frontier(frame: pd.DataFrame, cost: str) -> pd.DataFrame:
    """The rows that no other beats in both `cost` and `space`, the cheapest first."""
    ordered = frame.sort_values([cost, "space"])
    return ordered[ordered.space < ordered.space.astype(float).cummin().shift(fill_value=math.inf)]


def choice(frame: pd.DataFrame, tolerance: float) -> pd.Series:
    """Of one ashift's predictions, the ZFS setting to use, among those within `tolerance` of the smallest.

    That is plain zstd, which alone of the quick levels gives up early on incompressible data, unless another
    takes far less time to write and to read back.
    """
    offered = frame[frame.in_zfs]
    close = offered[offered.space <= offered.space.min() * (1 + tolerance)]
    seconds = close.compress_seconds + close.decompress_seconds
    return close.iloc[int(seconds.mask(close.compression == ZSTD, WORTHWHILE_TIME * seconds).argmin())]


def main_pool(run: Run) -> pd.DataFrame:
    """The sizes of one ZFS: one with gzip-5 at both ashifts if there is one, and today's before zfs-fuse."""
    return max(
        (rows for _, rows in sizes(run).groupby("system")),
        key=lambda rows: (
            rows.compression.eq("gzip-5").sum(),
            rows.zfs_version.iloc[0] != "zfs-fuse",
            len(rows),
        ),
    )


def space_of(frame: pd.DataFrame, setting: str, ashift: int) -> float:
    """One setting's space, in percent of the mail's size."""
    rows = frame[(frame.compression == setting) & (frame.ashift == ashift)]
    if rows.empty:
        raise NoData(f"the space of {setting} at ashift {ashift}")
    return float(rows.space.iloc[-1])


def ashift_name(ashift: float) -> str:
    return "ashift unknown" if pd.isna(ashift) else f"ashift {ashift:.0f}"


def size_table(sizes: pd.DataFrame, settings: Sequence[str]) -> pd.DataFrame:
    """A row for each of `settings` that was measured (or else for all), and a column for each pool."""
    chosen = sizes[sizes.compression.isin(settings)]
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for row in (sizes if chosen.empty else chosen).to_dict("records"):
        error = "" if pd.isna(row["error"]) else f" ({row['error']:+.1f})".replace("-", "−")
        pool = (row["system"], ashift_name(row["ashift"]))
        cells.setdefault(pool, {})[row["compression"]] = f"{row['space']:.1f}{error}"
    table = pd.DataFrame(cells)
    table = table.loc[in_order(table.index)].fillna("–")
    table.insert(0, ("", "Setting"), table.index)
    return table


def compress_seconds(run: Run) -> dict[str, pd.Series]:
    """Each codec's times to compress the mail, in the order of the repetitions."""
    if not run.has("mail_codecs"):
        return {}
    return by_setting(run.table("mail_codecs").sort_values("repetition"), "compress_seconds")


def describe(rows: pd.DataFrame) -> str:
    """The mail behind these rows, such as "500 messages of the SpamAssassin corpus"."""
    first = rows.iloc[0]
    return f"{first.messages:,} messages of {CORPORA[first.corpus]}"
