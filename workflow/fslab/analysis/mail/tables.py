"""All that a run predicted, sized and timed of mail, as the tables of its report."""

from collections.abc import Iterator

import pandas as pd

from fslab.analysis.mail import data, datasets
from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

SPACE = "% of the mail's size"
OWN_DATASET = "your ZFS dataset"


def _predicted_space(rows: pd.DataFrame, title: str) -> Table:
    measures = [
        Measure(
            row.compression,
            data.ashift_name(row.ashift),
            Estimate(row.used_bytes, row.used_low, row.used_high).scaled(100 / row.input_bytes),
        )
        for row in rows.itertuples()
    ]
    workload = f"{data.describe(rows)} on {data.release(rows.zfs_version.iloc[0])}"
    return Table(title, SPACE, "modelled", measures, workload, "Setting")


def _codec_times(run: Run, confidence: float) -> Table:
    timings, predicted = run.table("mail_codecs"), data.predicted(run)
    milliseconds_per_mb = 1e9 / predicted.input_bytes.iloc[0]
    measures = [
        Measure.of_samples(name, work, seconds * milliseconds_per_mb, confidence)
        for work in ("compress", "decompress")
        if f"{work}_seconds" in timings
        for name, seconds in data.by_setting(timings, f"{work}_seconds").items()
    ]
    return Table(
        "CPU time of each codec", "ms per MB", "modelled", measures, data.describe(predicted), "Codec"
    )


def _map(run: Run) -> Table:
    rows = datasets.drawn(run).query("ashift == ashift.max() and stage == 'delivered'")
    measures = [
        Measure.exact(f"{row.store}, {row.mix}", datasets.layout_name(row.layout), row.space)
        for row in rows.itertuples()
    ]
    first = rows.iloc[0]
    workload = f"{first.compression} at ashift {first.ashift} on {data.release(first.zfs_version)}"
    return Table("Space on all the disks", SPACE, "modelled", measures, workload, "Mail", plot=True)


def _predictions(run: Run, confidence: float) -> Iterator[Table]:
    if run.has("mail_predicted"):
        yield _predicted_space(data.predicted(run), "Predicted space")
        if run.has("mail_codecs"):
            yield _codec_times(run, confidence)
    if run.has("mail_post_size"):
        yield _predicted_space(data.predicted(run, "mail_post_size"), "Predicted space at the post's size")
    if run.has("mail_map"):
        yield _map(run)


def _measured_space(sizes: pd.DataFrame) -> Iterator[Table]:
    """Each size, and beside it the model's by the rules of that same release."""
    for place, rows in sizes.groupby("place", sort=False):
        where = " in the guest" if place == "guest" else ""
        workload = f"{data.describe(rows)} on {rows.system.iloc[0]}"
        for title, evidence, space in (
            ("Measured space", "native", rows.space),
            ("Space predicted for that ZFS", "modelled", 100 * rows.expected_bytes / rows.input_bytes),
        ):
            measures = [
                Measure.exact(row.compression, data.ashift_name(row.ashift), row.space)
                for row in rows.assign(space=space).dropna(subset="space").itertuples()
            ]
            yield Table(title + where, SPACE, evidence, measures, workload, "Setting")


def _rates(times: pd.DataFrame, confidence: float) -> Table:
    measures = [
        Measure.of_samples(name, workload, rates, confidence)
        for workload, rows in times.groupby("workload")
        for name, rates in data.by_setting(rows, "rate").items()
    ]
    workload = f"{data.describe(times)} on {times.system.iloc[0]}"
    return Table(
        "Speed", "messages a second", times.evidence.iloc[0], measures, workload, "Setting", plot=True
    )


def _on_disk(run: Run, disk: str, places: list[str], confidence: float) -> Section:
    tables: list[Table] = []
    discarded = []
    if run.has("mail_sizes"):
        tables += _measured_space(data.sizes(run).loc[lambda rows: rows.place.isin(places)])
    if run.has("mail_times"):
        times = data.times(run).loc[lambda rows: rows.place.isin(places)]
        if len(times):
            tables.append(_rates(times, confidence))
        if warm := run.table("mail_times").place.isin(places).sum() - len(times):
            discarded.append(f"Reads that could not prove that they were cold are left out: {warm}.")
    return Section(disk, tables, discarded=discarded)


def sections(run: Run, parameters: Parameters) -> list[Section]:
    """The prediction, which holds for any disk; then the reader's dataset, and our pools in the scratch."""
    disks = {OWN_DATASET: ["dataset"], run.scratch_labels[0]: ["pool", "guest"]}
    measured = [_on_disk(run, disk, places, parameters.confidence) for disk, places in disks.items()]
    predicted = Section("", list(_predictions(run, parameters.confidence)))
    return [section for section in (predicted, *measured) if section.tables or section.discarded]
