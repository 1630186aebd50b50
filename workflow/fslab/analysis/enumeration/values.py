"""Everything that the article and the notebook may say about enumeration: values, and checks on sentences."""

import math
from functools import cached_property, partial

import pandas as pd

from fslab.analysis import disk, latex, text
from fslab.analysis.article import Checks, Values
from fslab.analysis.choice import NoData
from fslab.analysis.claims import Finding, published
from fslab.analysis.enumeration import ageing_values, data, rules, tables, validation
from fslab.analysis.enumeration.comparison import NOMINAL, Comparison
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.enumeration.post import ratios, setup, threshold
from fslab.analysis.stats import Estimate, all_of
from fslab.analysis.study import Study
from fslab.runs.reading import Run

FLOATS = (
    "counts",
    "map",
    "ageing",
    "sweeps",
    "fresh",
    "timed",
    "validation",
    "errors",
    *ageing_values.FLOATS,
)
ROLES = ("subject", "baseline")
CLOSE = 0.1  # The error of a drive's mean read up to which the text calls the model close.
SWEPT = {"count": "files", "churn": "churn"}


class _Text:
    """What the text is about. Each experiment comes from the first of the text's runs that has it."""

    def __init__(self, study: Study[Parameters]) -> None:
        self.study = study
        self.disk = data.Model.of(study.parameters)

    def every(self, table: str, **where: object) -> list[Comparison]:
        return data.comparisons(self.study.runs.text, table, self.study.parameters, **where)

    @cached_property
    def model(self) -> Comparison:
        return self.every("traces")[0]

    @cached_property
    def second(self) -> Comparison:
        return self.every("traces")[1]

    @cached_property
    def fresh(self) -> Comparison:
        return self.every("traces", state="fresh")[0]

    @cached_property
    def variants(self) -> Comparison:
        return [each for each in self.every("traces") if rules.variant_effects(each)][0]  # noqa: RUF015

    @cached_property
    def timed(self) -> Comparison:
        return self.every("walks")[0]

    @cached_property
    def create(self) -> Comparison:
        return self.every("writes", cycle=0)[0]

    @cached_property
    def by_disk(self) -> pd.DataFrame:
        return tables.ratios_by_disk(self.model)

    @property
    def drives(self) -> Run:
        return self.study.runs.first_with(validation.TABLE)

    def aged_seconds(self, role: str) -> Estimate:
        return self.model.summarise(self.model.column("seconds", role=role, cycle=self.model.last_cycle()))

    @cached_property
    def aged_reads(self) -> pd.DataFrame:
        return tables.reads(self.model, self.model.last_cycle())

    def sweep(self, experiment: str) -> Comparison:
        return self.every("traces", experiment=experiment)[0]

    def finding(self, claim: str, about: Comparison) -> Finding:
        """A claim's finding on this very comparison: a run may have both a modelled and a timed one."""
        for finding in self.study.findings(about.run):
            if (finding.id, finding.evidence) == (claim, about.evidence):
                return finding
        raise NoData(claim)


def _times(estimate: Estimate) -> str:
    return text.interval(estimate, "×", 2)


def _whole(count: float) -> str:
    return text.number(count if pd.isna(count) else round(count))


def _aged(comparison: Comparison) -> Estimate:
    return comparison.slowdown(cycle=comparison.last_cycle())


def _post() -> Values:
    first, last = ratios().itertuples()
    outside = published("enumeration")["outside"]
    return {
        "post.files": lambda: text.number(setup("files")),
        "post.bytes": lambda: text.size(setup("tree_bytes")),
        "post.first": lambda: f"{first.low}×",
        "post.last": lambda: f"{last.low} to {last.high}×",
        "post.cycles": lambda: str(last.cycle),
        "outside.git": lambda: text.number(outside["apfs"] / outside["hfsplus"], "×", 2),
        "least": lambda: f"{threshold('E1', 'least_ratio'):g}×",
    }


def _model(about: _Text) -> Values:
    def aged() -> pd.DataFrame:
        return about.model.select(cycle=about.model.last_cycle(), disk=NOMINAL)

    def with_lookups() -> Estimate:
        last = {"cycle": about.model.last_cycle()}
        return about.model.ratio(
            last | {"role": "subject"}, last | {"role": "baseline", "variant": "lookups"}
        )

    def first() -> str:
        return "at least " * about.model.bounded(1) + _times(about.model.slowdown(cycle=1))

    def alone(**changes: object) -> str:
        return text.number(tables.nominal_ratio(about.model, about.disk, **changes), "×", 2)

    def other_disks() -> str:
        names = [name for name, drive in disk.profiles().items() if drive.rpm]
        found = [tables.nominal_ratio(about.model, data.Model(name)) for name in names]
        return f"{text.number(min(found), '', 2)} to {text.number(max(found), '×', 2)}"

    def on_ssd() -> Estimate:
        return _aged(data.comparisons([about.model.run], "traces", Parameters(disk="ssd"))[0])

    def placement() -> str:
        offset, stretch = about.disk.placement.offset, about.disk.placement.stretch
        start = f"{offset:.0%} of the way in" if offset else "at the outer edge"
        return f"{start}, " + ("at its true size" if stretch == 1 else f"stretched {latex.number(stretch)}×")

    return {
        "model.setting": lambda: about.model.setting,
        "model.drivers": lambda: tables.drivers(about.model.measured),
        # Only traces from Linux's drivers need the paragraph on how those differ from Apple's.
        "model.linux": lambda: {"analogue": "Linux"}[about.model.measured],
        "model.files": lambda: text.number(about.model.files),
        "model.cycles": lambda: str(about.model.last_cycle()),
        "model.churn": lambda: f"{100 * aged().churn.max():g}%",
        "model.seeds": lambda: tables.seeds(about.model.select()),
        "model.bytes": lambda: text.size(aged().tree_bytes.median()),
        "model.capacity": lambda: text.size(aged().capacity_bytes.median()),
        "model.full": lambda: text.percent((aged().used_bytes / aged().capacity_bytes).median()),
        "model.placement": placement,
        "model.disks": lambda: str(len(about.disk.disks())),
        "model.new": lambda: _times(about.model.slowdown(cycle=0)),
        "model.first": first,
        "model.aged": lambda: _times(_aged(about.model)),
        "model.nominal": lambda: text.number(_aged(about.model).value, "×", 2),
        "model.subject": lambda: text.interval(about.aged_seconds("subject"), "s", 2),
        "model.baseline": lambda: text.interval(about.aged_seconds("baseline"), "s", 2),
        "model.read-through": partial(alone, read_through=True),
        "model.other-disks": other_disks,
        "model.seeking": lambda: text.interval(about.finding("E4", about.model).estimate, "%", 2),
        "model.lookups": lambda: _times(with_lookups()),
        # Only a run that lacks Apple's way at some cycles needs the sentences on what stands in for it.
        "model.gap": lambda: {True: "yes"}[about.model.inferred],
        "model.ssd": lambda: _times(on_ssd()),
        "second.files": lambda: text.number(about.second.files),
        "second.aged": lambda: _times(_aged(about.second)),
    }


def _stage(about: _Text, role: str, stage: str) -> pd.DataFrame:
    cycle = about.model.last_cycle() if stage == "aged" else 0
    return about.model.select(role=role, cycle=cycle, disk=NOMINAL)


def _jumping(about: _Text, stage: str) -> float:
    rows = _stage(about, "subject", stage)
    return float((rows.jumps / rows.requests).median())


def _layout(about: _Text) -> Values:
    """What the traces show with no model."""

    def jumps(role: str, stage: str) -> str:
        return _whole(_stage(about, role, stage).jumps.median())

    def requests(role: str) -> str:
        return _whole(_stage(about, role, "aged").requests.median())

    def spread(role: str) -> str:
        reads = about.aged_reads
        return text.size(tables.spread(reads[reads.system == getattr(about.model, role)].position))

    return {
        **{f"jumps.{role}.aged": partial(jumps, role, "aged") for role in ROLES},
        **{f"spread.{role}": partial(spread, role) for role in ROLES},
        **{f"requests.{role}": partial(requests, role) for role in ROLES},
        "jumps.ratio": lambda: _times(about.model.slowdown("jumps", cycle=about.model.last_cycle())),
        "jumping.new": lambda: text.percent(_jumping(about, "new")),
        "jumping.aged": lambda: text.percent(_jumping(about, "aged"), 4),
    }


def _swept(about: _Text, experiment: str) -> pd.DataFrame:
    sweep = about.sweep(experiment)
    curve = sweep.curve(SWEPT[experiment], experiment=experiment, cycle=sweep.last_cycle(experiment))
    if len(curve) < 2:
        raise NoData(experiment)
    return curve


def _growth(about: _Text) -> Values:
    def effects() -> str:
        found = rules.variant_effects(about.variants)
        return latex.listed([f"{_times(found[name])} with {data.VARIANT_NAMES[name]}" for name in found])

    def with_snapshots(column: str) -> Estimate:
        plain = {"role": "subject", "cycle": about.variants.last_cycle()}
        return about.variants.ratio(plain | {"variant": "snapshot"}, plain, column)

    return {
        "line.cycle": lambda: text.interval(rules.linearity(about.model, "cycle")[0], "%", 2),
        "count.least": lambda: _whole(_swept(about, "count").files.min()),
        "count.most": lambda: _whole(_swept(about, "count").files.max()),
        "churn.cycle": lambda: str(about.sweep("churn").last_cycle("churn")),
        "churn.least": lambda: f"{100 * _swept(about, 'churn').churn.min():g}%",
        "churn.most": lambda: f"{100 * _swept(about, 'churn').churn.max():g}%",
        "churn.least.ratio": lambda: text.number(_swept(about, "churn").value.iloc[0], "×", 2),
        "churn.most.ratio": lambda: text.number(_swept(about, "churn").value.iloc[-1], "×", 2),
        "fresh.files": lambda: text.number(about.fresh.files),
        "fresh.subject": lambda: _times(tables.against_fresh(about.fresh, "subject")),
        "fresh.baseline": lambda: _times(tables.against_fresh(about.fresh, "baseline")),
        "variants.files": lambda: text.number(about.variants.files),
        "variants.effects": effects,
        "variants.time": lambda: _times(with_snapshots("seconds")),
        "variants.jumps": lambda: text.interval(with_snapshots("jumps"), "×", 3),
    }


def _timed(about: _Text) -> Values:
    def unproved() -> str:
        walks = data.table(about.study.runs.first_with("enumeration_walks"), "walks")
        return f"{(~data.proved(walks)).sum()} of {(walks.way != 'warm').sum()}"

    return {
        "timed.subject": lambda: about.timed.subject,
        "timed.baseline": lambda: about.timed.baseline,
        "timed.setting": lambda: about.timed.setting,
        "timed.files": lambda: text.number(about.timed.files),
        "timed.cycles": lambda: str(about.timed.last_cycle()),
        "timed.new": lambda: _times(about.timed.slowdown(cycle=0)),
        "timed.aged": lambda: _times(_aged(about.timed)),
        "timed.unproved": unproved,
        "create": lambda: _times(about.finding("E5", about.create).estimate),
        "create.subject": lambda: about.create.subject,
        "create.baseline": lambda: about.create.baseline,
    }


def _validation(about: _Text) -> Values:
    def error(*kinds: str) -> str:
        return validation.span(validation.errors(about.drives, *kinds).error)

    def demerit(kind: str) -> str:
        return text.interval(validation.over_drives(validation.errors(about.drives, kind).demerit), "%", 2)

    return {
        "drives": lambda: str(len(validation.errors(about.drives, "read"))),
        "drives.error": partial(error, "read"),
        "drives.demerit": partial(demerit, "read"),
        "drives.far": partial(error, "far read"),
        "drives.near": partial(error, "sequential read", *validation.NEAR),
        "disksim.error": lambda: validation.span(validation.beside_disksim(about.study.runs)["error"]),
    }


def values(study: Study[Parameters]) -> Values:
    about = _Text(study)
    claims = _post() | _model(about) | _layout(about) | _growth(about) | _timed(about)
    return claims | _validation(about) | ageing_values.values(study)


def checks(study: Study[Parameters]) -> Checks:
    about = _Text(study)

    def holds(claim: str) -> bool | None:
        return about.finding(claim, about.model).holds

    def in_posts_range() -> bool:
        last = ratios().iloc[-1]
        return bool(last.low <= _aged(about.model).value <= last.high)

    def width(role: str) -> float:
        seconds = about.aged_seconds(role)
        return seconds.high / seconds.low

    def worst(*kinds: str) -> float:
        return float(validation.errors(about.drives, *kinds).error.abs().max())

    return ageing_values.checks(study) | {
        "slower": lambda: all_of(about.model.medium == "hard-disk", _aged(about.model).above(1)),
        "aged.reaches": lambda: _aged(about.model).within(threshold("E1", "least_ratio"), math.inf),
        "reaches.open": lambda: holds("E1") is None,
        "behind.open": lambda: holds("E2") is None,
        "seeking": partial(holds, "E4"),
        "in-posts-range": in_posts_range,
        "rises": lambda: bool((about.by_disk[about.model.last_cycle()] > about.by_disk[0]).all()),
        "baseline-doubt": lambda: width("baseline") > width("subject"),
        "drives.close": lambda: worst("read") <= CLOSE,
        "drives.near-worse": lambda: worst("sequential read", *validation.NEAR) > 2 * worst("far read"),
        "more-jumps": lambda: about.model.slowdown("jumps", cycle=about.model.last_cycle()).above(1),
        "levels-off": lambda: rules.linearity(about.model, "cycle")[0].above(
            threshold("E3", "misfit_percent")
        ),
        "linear-in-files": lambda: rules.linearity(about.sweep("count"), "files")[1],
        "fresh-faster": lambda: tables.against_fresh(about.fresh, "subject").above(1),
        "variants.open": lambda: about.finding("E6", about.variants).holds is None,
        "variants.small": lambda: all(
            abs(each.value - 1) < threshold("E6", "margin")
            for each in rules.variant_effects(about.variants).values()
        ),
    }
