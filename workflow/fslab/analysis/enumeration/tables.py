"""All that a run timed, traced and modelled of enumeration, as the tables of its report."""

from collections.abc import Iterator

import pandas as pd

from fslab.analysis import disk_validation, latex
from fslab.analysis.enumeration import ageing_tables, data, replays, scans, validation
from fslab.analysis.enumeration.comparison import spanning
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.analysis.stats import Estimate
from fslab.runs.reading import Run

OWN_VOLUMES = "your own volumes"


def sections(run: Run, parameters: Parameters) -> list[Section]:
    """One section for each disk that was timed, one for what was only modelled, and one for each scan."""
    parts = [
        *_timed_section(run, parameters.confidence),
        *_replayed_sections(run, parameters),
        *_traced_section(run, parameters),
        *ageing_tables.sections(run, parameters),
        *_drives_section(run),
        *scans.sections(run, parameters),
    ]
    by_disk: dict[str, Section] = {}
    for part in parts:
        before = by_disk.get(part.disk, Section(part.disk, []))
        by_disk[part.disk] = Section(
            part.disk,
            [*before.tables, *part.tables],
            [*before.notes, *part.notes],
            [*before.discarded, *part.discarded],
        )
    return list(by_disk.values())


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows in a reader's order, each with the `tree` that it is about, in words."""

    def tree(row: pd.Series) -> str:
        age = "fresh copy" if row.state == "fresh" else f"cycle {row.cycle}" if row.cycle else "new"
        sweep = {"count": f"{row.files:,} files, ", "churn": f"churn of {100 * row.churn:g}%, "}
        way = row.get("way", "usual")
        how = "" if way == "usual" else f", {data.WAY_NAMES[way]}"
        return f"{sweep.get(row.experiment, '')}{age}{how}"

    rows = rows.sort_values(["experiment", "files", "churn", "state", "cycle", "condition"], kind="stable")
    return rows.assign(tree=[tree(row) for _, row in rows.iterrows()])


def _cells(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for (tree, condition), own in _labelled(rows).groupby(["tree", "condition"], sort=False):
        yield str(tree), str(condition), own


def _workload(rows: pd.DataFrame) -> str:
    ageing = rows[rows.experiment == "ageing"]
    return f"{ageing.files.max():,} files at a churn of {100 * ageing.churn.max():g}%" if len(ageing) else ""


def _evidence(rows: pd.DataFrame) -> str:
    return latex.listed(sorted(set(rows.evidence)))


def _walking(walks: pd.DataFrame, confidence: float) -> Table:
    measures = [Measure.of_samples(tree, name, own.seconds, confidence) for tree, name, own in _cells(walks)]
    return Table("Time to enumerate", "s", _evidence(walks), measures, _workload(walks), "Tree")


def _jumps(rows: pd.DataFrame) -> Table:
    """The median over the seeds, with their range."""
    measures = [
        Measure(tree, name, Estimate(round(own.jumps.median()), int(own.jumps.min()), int(own.jumps.max())))
        for tree, name, own in _cells(rows)
    ]
    return Table("Jumps in a cold enumeration", "count", _evidence(rows), measures, _workload(rows), "Tree")


def disk_of(run: Run, volumes: set[str]) -> str:
    """The label of the scratch folder that held these images."""
    records = [record for unit in run.units("enumeration") for record in unit["volumes"]]
    if any(name.startswith("volume-") for name in volumes):
        return OWN_VOLUMES
    labels = (each.get("scratch") for each in records if each["name"] in volumes and each.get("scratch"))
    return next(labels, "the scratch disk")


def _timed_section(run: Run, confidence: float) -> Iterator[Section]:
    walks, writes = data.table(run, "walks"), data.table(run, "writes")
    if walks.empty and writes.empty:
        return
    kept = walks[data.proved(walks)] if len(walks) else walks
    measured, discarded = [], []
    if len(kept):
        measured.append(_walking(kept, confidence))
    if len(writes):
        measured.append(_writing(writes, confidence))
    own = disk_of(run, set(pd.concat([walks, writes]).volume))
    if len(kept) < len(walks):
        cure = " Set remount=true to empty the cache." if own == OWN_VOLUMES else ""
        discarded.append(
            f"{len(walks) - len(kept)} of {(walks.way != 'warm').sum()} walks could not prove that they were "
            f"cold, and are left out.{cure}"
        )
    notes = []
    if run.system == "freebsd" and own != OWN_VOLUMES:
        notes.append(
            "Do not compare the write times: UFS's memory disk writes synchronously, and the pool does not."
        )
    yield Section(own, measured, notes, discarded)


def _writing(writes: pd.DataFrame, confidence: float) -> Table:
    """Creating the tree, all its cycles of ageing together, and writing its fresh copy."""
    step = pd.Series("all cycles of ageing", writes.index)
    step = step.mask(writes.cycle == 0, "creating the tree").mask(writes.state == "fresh", "the fresh copy")
    totals = writes.assign(step=step).groupby(["step", "condition", "repetition"], sort=False).seconds.sum()
    measures = [
        Measure.of_samples(str(row), str(column), own, confidence)
        for (row, column), own in totals.groupby(["step", "condition"], sort=False)
    ]
    return Table("Time to write and flush", "s", _evidence(writes), measures, _workload(writes), "Step")


def _replayed_sections(run: Run, parameters: Parameters) -> Iterator[Section]:
    rows = replays.stretches(run, parameters)
    if rows.empty:
        return
    for label, own in rows.groupby("scratch", sort=False):
        yield Section(str(label), [replays.beside_model(own, parameters)], [*_about_replay(own, parameters)])


def _about_replay(rows: pd.DataFrame, parameters: Parameters) -> Iterator[str]:
    medium = rows.medium.iloc[0]
    where = f"This is {replays.MEDIA[medium]}" if medium in replays.MEDIA else "The medium is not known"
    if medium != "hard-disk":
        where += ", so these times say nothing of hard disks"
    generic = replays.model_for(medium, parameters).label
    yield (
        f"{where}. The reads are stretches of the traces of kept run {rows.source_run.iloc[0]}, and no "
        f"driver took part. The modelled times are for a generic {generic}, and not for this drive."
    )
    if (rows.depth > 1).any():
        yield "No measured drive confirms the model's times for queued reads."


def _drives_section(run: Run) -> Iterator[Section]:
    if run.has(validation.TABLE):
        rows = disk_validation.errors(run)
        measures = [
            Measure(f"{row.drive}, {row.kind}", column, Estimate(1e3 * seconds))
            for row in rows.itertuples()
            for column, seconds in (("Measured", row.measured_seconds), ("Modelled", row.modelled_seconds))
        ]
        table = Table(
            "Mean service time of real drives", "ms", replays.BESIDE, measures, rows="Drive and request"
        )
        errors = validation.span(rows[rows.kind == "read"].error)
        yield Section(
            "", [table], [f"On the drives whose traces you gave, the model's mean read is off by {errors}."]
        )


def _traced_section(run: Run, parameters: Parameters) -> Iterator[Section]:
    rows, model = data.traced(run), data.Model.of(parameters)
    if rows.empty:
        return
    marked = rows.dropna(subset="trace")
    times = [
        Measure(tree, name, spanning(own.set_index(["disk", "repetition"]).seconds))
        for tree, name, own in _cells(data.modelled_times(run, model))
    ]
    measured = [
        _jumps(marked),
        Table(f"Time to enumerate on a {model.label}", "s", "modelled", times, _workload(rows), "Tree"),
    ]
    yield Section("", measured)
