"""What a run's report says of fs-scan's reads, workloads, the rate of ageing, and other file systems."""

from collections.abc import Iterator

from fslab.analysis import latex
from fslab.analysis.enumeration import cause, controls, data, decay, workloads
from fslab.analysis.enumeration.comparison import over_seeds, select, spanning
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.run_report.model import Measure, Section, Table
from fslab.runs.reading import Run


def sections(run: Run, parameters: Parameters) -> Iterator[Section]:
    model = data.Model.of(parameters)
    if run.has(cause.TABLE):
        yield from _scanning(run, model)
    if run.has(workloads.TABLE):
        yield _workloads(run, model)
    if run.has(decay.TABLE):
        yield from _decay(run)
    if run.has(controls.TABLE):
        yield _controls(run, model)


def _workloads(run: Run, model: data.Model) -> Section:
    rows = workloads.times(run, model).query("cache == 'ample'")
    jumps, seconds = [], []
    for (name, system, stage), own in rows.groupby(["workload", "system", "stage"], sort=False):
        cell = (workloads.LABELS[name], f"{system}, {stage}")
        jumps.append(Measure(*cell, over_seeds(own.jumping)))
        seconds.append(Measure(*cell, spanning(own.set_index(["disk", "repetition"]).seconds)))
    size, evidence = f"trees of up to {rows.files.max():,} files", rows.evidence.iloc[0]
    tables = [
        Table("Jumps under each workload", "for 1,000 files", evidence, jumps, size, "Workload", plot=True),
        Table(f"Each workload on a {model.label}", "s", "modelled", seconds, size, "Workload"),
    ]
    return Section("", tables)


def _scanning(run: Run, model: data.Model) -> Iterator[Section]:
    rows = select(data.table(run, "scan_reads"), variant=None, state=None)
    if rows.empty:
        return
    times = model.replay(rows[rows.cycle == rows.groupby("condition").cycle.transform("max")])
    measures = [
        Measure(str(state), str(condition), spanning(own.set_index(["disk", "repetition"]).seconds))
        for (state, condition), own in times.groupby(["state", "condition"])
    ]
    title, workload = f"Time to enumerate with fs-scan on a {model.label}", f"{rows.files.max():,} files"
    yield Section("", [Table(title, "s", "modelled", measures, workload, "Tree")])


def _decay(run: Run) -> Iterator[Section]:
    rows = decay.observations(run)
    last = rows[rows.cycle == rows.cycle.max()]
    measures = [
        Measure(f"{100 * churn:g}%", str(pattern), over_seeds(own.layout_score))
        for (churn, pattern), own in last.groupby(["churn", "experiment"])
    ]
    workload = f"{last.files.max():,} files after {last.cycle.max()} cycles"
    table = Table("Layout score of aged APFS", "0 to 1", last.evidence.iloc[0], measures, workload, "Churn")
    notes = []
    if len(fitted := rows[(rows.group == decay.FITTED) & (rows.cycle > 0)]):
        rate = decay.fit(fitted)
        half_life = latex.interval(decay.half_life(rate).scaled(100), "%", 2)
        worst = decay.errors(rows, rate.value).abs().max()
        notes.append(
            f"APFS's layout score halves each time that {half_life} of the files change, if the changes fall "
            f"anywhere. On this run's trees that law is off by up to {worst:.2f} in the score."
        )
    yield Section("", [table], notes)


def _controls(run: Run, model: data.Model) -> Section:
    rows, times = controls.counts(run), controls.times(run, model)
    workload = f"{rows.files.max():,} files, traced from Linux's kernel"
    jumps = [
        Measure(str(system), f"cycle {cycle}" if cycle else "new", over_seeds(own.jumping))
        for (cycle, system), own in rows.groupby(["cycle", "system"])
    ]
    seconds = [
        Measure(str(system), "aged" if cycle else "new", spanning(own.seconds))
        for (cycle, system), own in times.groupby(["cycle", "system"])
    ]
    tables = [
        Table("Jumps on each file system", "for 1,000 files", "analogue", jumps, workload, "File system"),
        Table(f"Each file system on a {model.label}", "s", "modelled", seconds, workload, "File system"),
    ]
    return Section("", tables)
