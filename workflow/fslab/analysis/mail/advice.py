"""What a run says about mail: the setting to choose, and all that was predicted, sized and timed."""

from collections.abc import Iterator

import pandas as pd

from fslab.analysis import latex, stats
from fslab.analysis.mail import data
from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.mail.rules import ONE
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.analysis.stats import Estimate
from fslab.analysis.text import number, percent
from fslab.runs.reading import Run
from fslab.zfsmodel.settings import Release

SPACE = "% of the mail's size"
SECTORS = {9: "512-byte", 12: "4 KiB", 13: "8 KiB"}
USUAL_ASHIFT = 12
OWN_DATASET = "your ZFS dataset"


def _recommendation(pool: pd.DataFrame, ashift: int, tolerance: float) -> str:
    chosen = data.choice(pool, tolerance)
    off = pool.space[pool.compression == "off"]
    gain = f"the mail takes {number(chosen.space, '%')} of its size"
    if len(off) and chosen.space < off.iloc[0]:
        gain += f", which is {percent(1 - chosen.space / off.iloc[0])} less than without compression"
    sectors = f"{SECTORS[ashift]} sectors (ashift {ashift})" if ashift in SECTORS else f"ashift {ashift}"
    return f"With {sectors}, use {chosen.compression}: {gain}."


def _predicted_space(rows: pd.DataFrame, title: str) -> Table:
    measures = [
        Measure(
            row.compression,
            data.ashift_name(row.ashift),
            Estimate(row.used_bytes, row.used_low, row.used_high).scaled(100 / row.input_bytes),
        )
        for row in rows.itertuples()
    ]
    return Table(title, SPACE, "modelled", measures, data.describe(rows), "Setting")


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


def _prediction(run: Run, parameters: Parameters) -> Section:
    predicted = data.predicted(run)
    pools = dict(list(predicted[predicted.in_zfs].groupby("ashift")))
    order = sorted(pools, key=lambda ashift: ashift != USUAL_ASHIFT)
    advice = [_recommendation(pools[ashift], ashift, parameters.tolerance) for ashift in order]
    advice.append(
        f"Each is the setting with the least CPU time among those within {parameters.tolerance * 100:g}% "
        f"of the smallest, as predicted for {data.describe(predicted)}."
    )
    if "lz4" not in set(predicted.compression) and Release.parse(predicted.zfs_version.iloc[0]).offers("lz4"):
        advice = [
            "No setting is advised, since lz4, OpenZFS's default, was not tried. "
            "Keep lz4 in study.mail.predicted.compressions."
        ]
    if predicted.corpus.iloc[0] != "own":
        advice.append("For your own mail, run: fslab zfs PATH")
    tables = [_predicted_space(predicted, "Predicted space")]
    if run.has("mail_codecs"):
        tables.append(_codec_times(run, parameters.confidence))
    if run.has("mail_post_size"):
        tables.append(
            _predicted_space(data.predicted(run, "mail_post_size"), "Predicted space at the post's size")
        )
    return Section("", advice, tables)


def _measured_space(sizes: pd.DataFrame) -> Iterator[tuple[str, Table]]:
    for place, rows in sizes.groupby("place", sort=False):
        measures = [
            Measure.exact(row.compression, data.ashift_name(row.ashift), row.space)
            for row in rows.itertuples()
        ]
        title = "Measured space in the guest" if place == "guest" else "Measured space"
        workload = f"{data.describe(rows)} on {rows.system.iloc[0]}"
        best = [
            f"{row.compression} at {data.ashift_name(row.ashift)} ({number(row.space, '%')} of the mail)"
            for row in rows.sort_values("space", kind="stable").drop_duplicates("ashift").itertuples()
        ]
        sentence = f"Of the settings sized on {rows.system.iloc[0]}, the smallest was {latex.listed(best)}."
        yield sentence, Table(title, SPACE, "native", measures, workload, "Setting")


def _fastest(times: pd.DataFrame, confidence: float) -> list[str]:
    rates = data.by_setting(times[times.workload == ONE], "rate")
    if len(rates) < 2:
        return []
    if min(map(len, rates.values())) < stats.FEWEST_SAMPLES:
        return ["There are too few repetitions to say which setting copies fastest."]
    best, *level = stats.contenders(rates, confidence)
    if not level:
        return [f"{best} copies fastest, at {number(rates[best].median())} messages a second."]
    return [f"No setting copies clearly fastest: {latex.listed([best, *level])} cannot be told apart."]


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
    advice, tables, discarded = [], [], []
    if run.has("mail_sizes"):
        for sentence, table in _measured_space(data.sizes(run).loc[lambda rows: rows.place.isin(places)]):
            advice.append(sentence)
            tables.append(table)
    if run.has("mail_times"):
        times = data.times(run).loc[lambda rows: rows.place.isin(places)]
        if len(times):
            advice += _fastest(times, confidence)
            tables.append(_rates(times, confidence))
        if warm := run.table("mail_times").place.isin(places).sum() - len(times):
            discarded.append(f"Reads that could not prove that they were cold are left out: {warm}.")
    return Section(disk, advice, tables, discarded)


def sections(run: Run, parameters: Parameters) -> list[Section]:
    """The prediction, which holds for any disk; then the reader's dataset, and our pools in the scratch."""
    disks = {OWN_DATASET: ["dataset"], run.scratch_labels[0]: ["pool", "guest"]}
    measured = [_on_disk(run, disk, places, parameters.confidence) for disk, places in disks.items()]
    predicted = [_prediction(run, parameters)] if run.has("mail_predicted") else []
    return predicted + [section for section in measured if section.tables or section.discarded]
