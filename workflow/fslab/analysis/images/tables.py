"""All that was measured on one disk, as the tables of a run's report. The notebook shows them too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.images import served
from fslab.analysis.images.data import Setting, mebibytes, settings
from fslab.analysis.images.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.runs.reading import Run

MB = 1e6

SPEEDS = {
    "Write": ("write", "seconds"),
    "Write, no flush": ("write", "unflushed_seconds"),
    "Cold read": ("read", "seconds"),
}
STAGES = {
    "created": "New",
    "settled": "Settled",
    "write 5": "After the churn",
    "trimmed": "Emptied, trimmed",
    "compacted": "Compacted",
}
# By the source of the input, and the destination of the output.
TASKS = {
    ("disk", "same"): "To itself",
    ("disk", "other"): "To another volume",
    ("disk", "nowhere"): "To nowhere",
    ("memory", "nowhere"): "CPU alone",
}


def _name(setting: Setting, kind: str) -> str:
    if setting.filesystem == "hfsplus" and kind != "host":
        return f"{setting.names[kind]} HFS+"
    return setting.names[kind]


def _table(
    group: Sequence[Setting], title: str, unit: str, measures: Iterator[Measure], workload: str
) -> Table:
    # The bare volume is part of every setting.
    distinct = {(measure.row, measure.column): measure for measure in measures}
    return Table(title, unit, group[0].evidence, list(distinct.values()), workload, "Volume")


def _fullest(group: Sequence[Setting], table: str) -> pd.DataFrame:
    return max((getattr(setting, table) for setting in group), key=len)


def _one_file(rows: pd.DataFrame) -> str:
    return f"a file of {latex.size(rows['bytes'].max())} with {rows['codec'].iloc[0]}" if len(rows) else ""


def transfer(group: Sequence[Setting], confidence: float) -> Table:
    measures = (
        Measure.of_samples(_name(setting, kind), column, setting.speeds(*how)[kind] / MB, confidence)
        for setting in group
        for kind in setting.names
        for column, how in SPEEDS.items()
        if kind in setting.speeds(*how)
    )
    rows = _fullest(group, "transfer")
    workload = f"files of up to {latex.size(rows['bytes'].max())}" if len(rows) else ""
    return _table(group, "Transfer speed", "MB/s", measures, workload)


def space(group: Sequence[Setting]) -> Table:
    measures = (
        Measure.exact(_name(setting, kind), column, setting.sizes(kind)[stage] / MB)
        for setting in group
        for kind in setting.names
        for stage, column in STAGES.items()
        if stage in setting.sizes(kind)
    )
    rows = _fullest(group, "space")
    workload = f"images of {latex.size(rows['capacity_bytes'].max())}" if len(rows) else ""
    return _table(group, "Space taken on the host", "MB", measures, workload)


def streaming(group: Sequence[Setting], confidence: float) -> Table:
    def measures() -> Iterator[Measure]:
        for setting in group:
            for kind in setting.names:
                for threads, rows in setting.streaming[setting.streaming["kind"] == kind].groupby("threads"):
                    row = f"{_name(setting, kind)}, {threads} {'thread' if threads == 1 else 'threads'}"
                    for (source, destination), column in TASKS.items():
                        rates = rows["rate"][
                            (rows["source"] == source) & (rows["destination"] == destination)
                        ]
                        if len(rates):
                            yield Measure.of_samples(row, column, rates / MB, confidence)

    return _table(group, "Streaming compression", "MB/s", measures(), _one_file(_fullest(group, "streaming")))


def bands(group: Sequence[Setting], confidence: float) -> Table:
    def measures() -> Iterator[Measure]:
        for setting in group:
            cases = setting.bands.groupby(["kind", "band_size", "capacity_bytes"], dropna=False)
            for (kind, size, capacity), rows in cases:
                row = _name(setting, kind) + ("" if pd.isna(size) else f", {mebibytes(size)}")
                yield Measure.of_samples(
                    row, f"Capacity {latex.size(capacity)}", rows["rate"] / MB, confidence
                )

    title = "Streaming compression by band size"
    return _table(group, title, "MB/s", measures(), _one_file(_fullest(group, "bands")))


def of_disk(group: Sequence[Setting], confidence: float) -> list[Table]:
    """The tables of one disk's settings. Transfer speed decides the advice, so it is also drawn."""
    speeds = replace(transfer(group, confidence), plot=True)
    return [speeds, space(group), streaming(group, confidence), bands(group, confidence)]


def _discarded(group: list[Setting]) -> Iterator[str]:
    # The bare volume's rows belong to every setting of a disk, and must be counted once.
    rows = pd.concat([setting.reads for setting in group])
    rows = rows[~rows.index.duplicated()]
    if left_out := rows[~rows["proved"]]["name"].value_counts().sort_index().to_dict():
        counts = latex.listed([f"{count:,} on {name}" for name, count in left_out.items()])
        yield f"Reads that failed their cache check are left out: {counts}."
    if unknown := int((rows["cache"] == "unknown").sum()):
        yield f"Reads that no counter could prove cold are kept: {unknown:,}."


def _banding(run: Run, confidence: float) -> Table:
    measures = [
        Measure.of_samples(served.NAMES[name], column, own.speed / MB, confidence)
        for operation, column in (("write", "Write"), ("read", "Cold read"))
        for name, own in served.transfers(run, operation).groupby("format")
    ]
    workload = f"a file of {latex.size(run.table(served.BANDING).bytes.max())}"
    return Table(
        "Speed of flat and banded images", "MB/s", "analogue", measures, workload, "Image", plot=True
    )


def _unranked(group: list[Setting]) -> Iterator[str]:
    for setting in group:
        for kind in setting.odd_drivers:
            name, driver = setting.names[kind], setting.drivers[kind]
            yield f"{name} is not ranked, since another driver served it: {driver}."


def sections(run: Run, parameters: Parameters) -> list[Section]:
    """One section for each scratch folder, in the order in which the reader gave them."""
    disks = {disk: list(group) for disk, group in groupby(settings(run), lambda setting: setting.location)}
    found = {
        disk: Section(disk, of_disk(group, parameters.confidence), [*_unranked(group)], [*_discarded(group)])
        for disk, group in disks.items()
    }
    if run.has(served.BANDING):
        first = found.get(disk := run.scratch_labels[0], Section(disk, []))
        found[disk] = replace(first, tables=[*first.tables, _banding(run, parameters.confidence)])
    return list(found.values())
