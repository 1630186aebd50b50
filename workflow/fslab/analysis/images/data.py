"""A run's rows, divided into sets that may be compared, and reduced to one sample for each repetition."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import linregress

from fslab.analysis.choice import NoData, RunChoice, per_run
from fslab.analysis.parameters import require_choice
from fslab.runs.drivers import FINDER_DRIVER, OLD_DRIVER
from fslab.runs.reading import Run

TABLES = ("transfer", "space", "streaming", "bands")

# A kind is a layout, with this after it if it is encrypted.
ENCRYPTED = " AES"
KINDS = (
    "host",
    *(layout + suffix for layout in ("flat", "growing", "banded", "asif") for suffix in ("", ENCRYPTED)),
)

MIB = 1 << 20
DEFAULT_BAND = 8 * MIB

SYSTEMS = {"darwin": "macOS", "linux": "Linux", "freebsd": "FreeBSD"}

# An empty table still answers to every column that the analysis selects by.
COLUMNS = (
    *("location", "filesystem", "format", "layout", "encrypted", "evidence", "capacity_bytes", "repetition"),
    *("operation", "cache", "bytes", "seconds", "unflushed_seconds", "write_seconds", "stage"),
    *("threads", "destination", "source", "band_size", "bands", "position", "allocated_bytes"),
)


def slope_speed(sizes: pd.Series, seconds: pd.Series) -> float:
    """Bytes a second, from the slope of time against size. NaN if time does not grow with size."""
    slope = linregress(sizes, seconds).slope if sizes.nunique() > 1 else math.nan
    return float(1 / slope) if slope > 0 else math.nan


def proved(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows whose cache was not shown to be other than intended."""
    opposite = np.where(rows["source"] == "memory", "cold", "warm")
    return rows[(rows["cache"] != opposite) & (rows["cache"] != "mixed")]


@dataclass(frozen=True)
class Setting:
    """The images with one file system at one scratch location, and the bare volume there.

    Its tables have `kind` and `name` (the format, with AES if encrypted). Timed ones have `rate` in bytes a
    second, and leave out the reads that came from a cache.
    """

    run: Run
    location: str
    filesystem: str

    def _rows(self, table: str) -> pd.DataFrame:
        rows = self.run.table(f"images_{table}")
        rows = rows.reindex(columns=list(dict.fromkeys([*rows.columns, *COLUMNS])))
        inside = (rows["filesystem"] == self.filesystem) | (rows["layout"] == "host")
        rows = rows[(rows["location"] == self.location) & inside]
        suffixes = pd.Series(np.where(rows["encrypted"], ENCRYPTED, ""), rows.index, dtype=str)
        return rows.assign(
            kind=rows["layout"].astype(str) + suffixes,
            name=rows["format"].astype(str) + suffixes,
            rate=rows["bytes"] / rows["seconds"],
        )

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        return {table: self._rows(table) for table in TABLES}

    @cached_property
    def transfer(self) -> pd.DataFrame:
        return proved(self._tables["transfer"])

    @property
    def space(self) -> pd.DataFrame:
        return self._tables["space"]

    @cached_property
    def streaming(self) -> pd.DataFrame:
        return proved(self._tables["streaming"])

    @cached_property
    def bands(self) -> pd.DataFrame:
        return proved(self._tables["bands"])

    @property
    def reads(self) -> pd.DataFrame:
        """The `name` and `cache` of every read, and whether it is `proved`, by table and row of the run."""
        marked = {
            table: rows[["name", "cache"]].assign(proved=rows.index.isin(proved(rows).index))
            for table, rows in self._tables.items()
            if len(rows)
        }
        return pd.concat(marked).dropna(subset="cache")

    @cached_property
    def names(self) -> dict[str, str]:
        """The name of each kind that was measured, in the order of `KINDS`."""
        pairs = (zip(rows["kind"], rows["name"], strict=True) for rows in self._tables.values())
        found = {kind: name for table in pairs for kind, name in table}
        return {kind: found[kind] for kind in KINDS if kind in found}

    @cached_property
    def drivers(self) -> dict[str, str]:
        """On a Mac, the driver that served each kind of image, or both if its samples are a mix.

        Runs that do not record it attached everything but ASIF with hdiutil.
        """
        if self.run.system != "darwin":
            return {}
        recorded: dict[str, set[str]] = {}
        for volume in (volume for unit in self.run.units("images") for volume in unit.get("volumes", ())):
            if "driver" in volume and (volume["scratch"], volume["filesystem"]) == (
                self.location,
                self.filesystem,
            ):
                recorded.setdefault(volume["format"] + ENCRYPTED * volume["encrypted"], set()).add(
                    volume["driver"]
                )
        return {
            kind: " and ".join(
                sorted(recorded.get(name, [FINDER_DRIVER if name.startswith("ASIF") else OLD_DRIVER]))
            )
            for kind, name in self.names.items()
            if kind != "host"
        }

    @property
    def odd_drivers(self) -> list[str]:
        """The kinds that another driver served than most. Their speeds cannot be ranked with the rest.

        UDSP on the older driver is not odd: no other opens it, so that is what its users get.
        """
        chosen = {
            kind: driver
            for kind, driver in self.drivers.items()
            if not (kind.startswith("growing") and driver == OLD_DRIVER)
        }
        usual = max((FINDER_DRIVER, OLD_DRIVER), key=list(chosen.values()).count)
        return [kind for kind, driver in chosen.items() if driver != usual]

    @property
    def evidence(self) -> str:
        return str(next(rows["evidence"].iloc[0] for rows in self._tables.values() if len(rows)))

    @property
    def label(self) -> str:
        return f"{self.filesystem} images on {self.location}" if self.filesystem else self.location

    @property
    def origin(self) -> str:
        """The run, and the place within it if the run has several."""
        return f"{self.run.label}, {self.label}" if len(settings(self.run)) > 1 else self.run.label

    def speeds(self, operation: str, clock: str = "seconds") -> dict[str, pd.Series]:
        """For each kind, the speed that each repetition's regression gives, by repetition."""
        if (operation, clock) not in self._speeds:
            self._speeds[operation, clock] = self._fit_speeds(operation, clock)
        return self._speeds[operation, clock]

    @cached_property
    def _speeds(self) -> dict[tuple[str, str], dict[str, pd.Series]]:
        return {}

    def _fit_speeds(self, operation: str, clock: str) -> dict[str, pd.Series]:
        rows = self.transfer[self.transfer["operation"] == operation]
        found = {}
        for kind, own in rows.groupby("kind"):
            slopes = {n: slope_speed(part["bytes"], part[clock]) for n, part in own.groupby("repetition")}
            found[kind] = pd.Series(slopes).dropna()
        return {kind: found[kind] for kind in KINDS if len(found.get(kind, ()))}

    def mixed_speeds(self, write_share: float) -> dict[str, pd.Series]:
        """The same for work in which `write_share` of the bytes are written, and the rest are read cold."""
        writes, reads = self.speeds("write"), self.speeds("read")
        if write_share == 1:
            return writes
        mixed = {
            kind: (1 / (write_share / writes[kind] + (1 - write_share) / reads[kind])).dropna()
            for kind in writes
            if kind in reads
        }
        return {kind: speeds for kind, speeds in mixed.items() if len(speeds)}

    def streams(self, kind: str, destination: str = "same") -> pd.DataFrame:
        """The cold streaming samples of a kind on the most threads, by repetition."""
        rows = self.streaming
        chosen = (rows["kind"] == kind) & (rows["destination"] == destination) & (rows["source"] == "disk")
        return rows[chosen & (rows["threads"] == rows["threads"].max())].set_index("repetition")

    def size_samples(self, kind: str) -> dict[str, pd.Series]:
        """The size on disk of a kind at each stage of its life, by repetition."""
        rows = self.space[self.space["kind"] == kind].set_index("repetition")
        return {str(stage): own for stage, own in rows.groupby("stage", sort=False)["allocated_bytes"]}

    def sizes(self, kind: str) -> dict[str, float]:
        """The median of each."""
        return {stage: float(own.median()) for stage, own in self.size_samples(kind).items()}

    def band_rates(self) -> dict[int, dict[int, pd.Series]]:
        """The streaming rates at each capacity, for each band size obtained."""
        bundles = self.bands[self.bands["kind"] == "banded"]
        return {
            int(capacity): {int(size): part["rate"] for size, part in own.groupby("band_size")}
            for capacity, own in bundles.groupby("capacity_bytes")
        }


@per_run
def settings(run: Run) -> list[Setting]:
    """What a run measured, in the order of its scratch folders. Without images, the bare volumes alone."""
    tables = [run.table(f"images_{table}") for table in TABLES if run.has(f"images_{table}")]
    if not tables:
        return []
    rows = pd.concat(table[["location", "filesystem"]].fillna("") for table in tables)
    inside = {str(location): set(own["filesystem"]) - {""} for location, own in rows.groupby("location")}
    # Format 1 stores no labels, and calls the folders "scratch 1", "scratch 2" and so on.
    order = run.info["config"].get("labels") or sorted(inside, key=lambda label: (len(label), label))
    return [
        Setting(run, location, filesystem)
        for location in order
        if location in inside
        for filesystem in sorted(inside[location]) or [""]
    ]


def preference(setting: Setting, location: str | None) -> tuple[bool, bool]:
    """A sort key that puts the reader's chosen location first, and images before a bare volume alone."""
    return setting.location != location, not setting.filesystem


def _preferred(runs: list[Run], location: str | None) -> list[Setting]:
    found = [setting for run in runs for setting in settings(run)]
    return sorted(found, key=lambda setting: preference(setting, location))[:1]


def require_location(runs: RunChoice, location: str | None) -> None:
    """Check the notebook's parameter `location` against the labels of the runs that it can draw."""
    drawable = [*runs.text, *filter(None, [runs.current])]
    labels = dict.fromkeys(setting.location for run in drawable for setting in settings(run))
    require_choice("location", location, [None, *labels])


def described(runs: RunChoice, location: str | None) -> Setting:
    """The setting that the text is about."""
    for setting in _preferred(runs.text, location):
        return setting
    raise NoData("a measurement of an image or a bare volume")


def drawn(runs: RunChoice, location: str | None) -> list[Setting]:
    """The settings that the figures show: the text's, and then one from the reader's current run."""
    first = _preferred(runs.text, location)
    yours = _preferred([runs.current], location) if runs.current else []
    return first + [setting for setting in yours if setting not in first]


def mebibytes(band_size: float) -> str:
    """A band size in the unit that it is set in."""
    return f"{band_size / MIB:.4g}\N{NO-BREAK SPACE}MiB"


def scatter(transfer: pd.DataFrame) -> pd.DataFrame:
    """The large writes, from a twentieth of the largest up, with their speed `relative` to the usual one.

    That is the median for the same kind and size, interpolated for the files of random size.
    """
    writes = transfer[transfer["operation"] == "write"].assign(relative=math.nan)
    for _, own in writes.groupby("kind"):
        usual = own[~own["random_size"]].groupby("bytes")["rate"].median()
        expected = np.interp(np.log(own["bytes"]), np.log(usual.index), usual)
        writes.loc[own.index, "relative"] = own["rate"] / expected
    return writes[writes["bytes"] >= writes["bytes"].max() / 20]
