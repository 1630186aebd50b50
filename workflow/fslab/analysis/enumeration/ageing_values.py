"""What the article and the notebook may say of the cause of APFS's slowness, its rate, and the controls."""

from functools import cached_property, partial

from fslab.analysis import latex, text
from fslab.analysis.article import Checks, Values
from fslab.analysis.enumeration import cause, controls, data, decay, tables
from fslab.analysis.enumeration.comparison import Comparison, over_variants
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.stats import Estimate, all_of
from fslab.analysis.study import Study
from fslab.runs.reading import Run

FLOATS = ("cause", "decay", "controls", "snapshots")
WAYS = {"sorted": cause.SORTED, "clusters": cause.CLUSTERS, "walkers": cause.MOST_WALKERS}
GROUPS = {
    "churns": decay.OTHER_CHURNS,
    "clustered": decay.CLUSTERED,
    "full": decay.FULL,
    "larger": decay.LARGER,
}
SYSTEMS = {"apfs": "APFS", "hfsplus": "HFS+", "ext4": "ext4", "xfs": "XFS", "btrfs": "btrfs"}
COPY_ON_WRITE, IN_PLACE = ("APFS", "btrfs"), ("HFS+", "ext4", "XFS")
PREDICTED_ERROR = 0.05  # in the layout score: docs/apfs-ageing.md


class _Text:
    """Each experiment comes from the first of the text's runs that has it."""

    def __init__(self, study: Study[Parameters]) -> None:
        self.study = study
        self.disk = data.Model.of(study.parameters)

    @cached_property
    def cause(self) -> cause.Cause:
        return cause.leading(self.study.runs, self.disk)

    @cached_property
    def law(self) -> decay.Law:
        return decay.of_run(self.study.runs.first_with(decay.TABLE)).with_larger(self.study.runs.text)

    @cached_property
    def model(self) -> Comparison:
        return data.comparisons(self.study.runs.text, "traces", self.study.parameters)[0]

    @property
    def controls(self) -> Run:
        return self.study.runs.first_with(controls.TABLE)

    @property
    def scan_over_sorted(self) -> Estimate:
        return over_variants(self.cause.seconds(cause.SCAN) / self.cause.seconds(cause.SORTED))

    def last_score(self, experiment: str) -> Estimate:
        """The layout score after the last cycle at the greatest churn."""
        rows = self.law.rows[self.law.rows.experiment == experiment]
        last = rows[(rows.churn == rows.churn.max()) & (rows.cycle == rows.cycle.max())]
        return controls.over_seeds(last.layout_score)

    def added(self, system: str) -> Estimate:
        return controls.added_jumps(self.controls)[system]

    def slowdown(self, system: str) -> Estimate:
        return controls.slowdown(self.controls, self.disk, system)

    @property
    def least_jumping(self) -> float:
        """The least share of jumps among the requests of new ext4 and XFS."""
        return min(controls.jumping_when_new(self.controls, system).low for system in ("ext4", "XFS"))


def _times(estimate: Estimate) -> str:
    return text.interval(estimate, "×", 2)


def _percent(share: Estimate) -> str:
    return text.interval(share.scaled(100), "%", 2)


def _cause(about: _Text) -> Values:
    def gain(way: str, whole_disk: bool = False) -> str:
        return _times(about.cause.gain(way, about.cause.spreads[-1] if whole_disk else None))

    def ends(way: str) -> str:
        return text.interval(about.cause.gain_ends(way).scaled(1e-9), "GB", 2)

    def seconds(way: str) -> str:
        return text.interval(over_variants(about.cause.seconds(way)), "s", 2)

    return {
        "cause.drivers": lambda: tables.drivers(data.traced(about.cause.run).evidence.iloc[0]),
        "cause.files": lambda: text.number(about.cause.files),
        "cause.packed-size": lambda: text.size(about.cause.spreads[0]),
        "cause.disk-size": lambda: text.size(about.cause.spreads[-1]),
        "cause.packed": lambda: text.interval(about.cause.moved(about.cause.spreads[0]), "×"),
        "cause.scattered": lambda: _times(about.cause.moved(about.cause.spreads[-1])),
        "cause.worthwhile": lambda: f"{cause.WORTHWHILE_GAIN}×",
        "cause.scan": partial(gain, cause.SCAN),
        "cause.scan.over-sorted": lambda: _times(about.scan_over_sorted),
        "cause.scan.seconds": partial(seconds, cause.SCAN),
        "cause.walk.seconds": partial(seconds, cause.WALK),
        **{f"cause.{key}": partial(gain, way) for key, way in WAYS.items()},
        **{f"cause.{key}.scattered": partial(gain, way, whole_disk=True) for key, way in WAYS.items()},
        **{f"cause.{key}.ends": partial(ends, WAYS[key]) for key in ("sorted", "clusters")},
    }


def _law(about: _Text) -> Values:
    def churns(group: str) -> str:
        return latex.listed([f"{100 * each:g}%" for each in sorted(about.law.group(group).churn.unique())])

    def worst(group: str) -> str:
        return f"{about.law.worst(group):.3f}"

    def fullness() -> str:
        rows = about.law.group(decay.FULL)
        return text.percent((rows.used_bytes / rows.capacity_bytes).median())

    return {
        "law.run": lambda: about.law.run.label,
        "law.files": lambda: text.number(about.law.group(decay.FITTED).files.max()),
        "law.seeds": lambda: tables.seeds(about.law.group(decay.FITTED)),
        "law.fitted": partial(churns, decay.FITTED),
        "law.predicted": partial(churns, decay.OTHER_CHURNS),
        "law.hot": lambda: text.percent(about.law.group(decay.CLUSTERED).hot_share.max()),
        "law.fullness": fullness,
        "law.most-files": lambda: text.number(about.law.group(decay.LARGER).files.max()),
        "law.new-score": lambda: f"{about.law.group(decay.FITTED).new_score.median():.2f}",
        "law.clustered": lambda: text.number(about.last_score("clustered").value, "", 2),
        "law.uniform": lambda: text.number(about.last_score("uniform").value, "", 1),
        "law.rate": lambda: text.interval(about.law.rate),
        "law.half-life": lambda: _percent(about.law.half_life),
        **{f"law.error.{key}": partial(worst, group) for key, group in GROUPS.items()},
        "law.doubling": lambda: _percent(decay.doubling_change(about.model, about.law.rate.value)),
        "law.break-even": lambda: _percent(
            decay.break_even_change(about.model, about.law.rate.value, about.disk)
        ),
    }


def _controls(about: _Text) -> Values:
    def added(system: str) -> str:
        return text.interval(about.added(system), "", 2)

    def slowdown(system: str) -> str:
        return _times(about.slowdown(system))

    return {
        "controls.files": lambda: text.number(controls.counts(about.controls).files.max()),
        "controls.cycles": lambda: text.number(controls.counts(about.controls).cycle.max()),
        **{f"controls.{key}": partial(added, system) for key, system in SYSTEMS.items()},
        **{f"controls.{key}.slowdown": partial(slowdown, system) for key, system in SYSTEMS.items()},
        "controls.jumping": lambda: text.percent(about.least_jumping),
    }


def values(study: Study[Parameters]) -> Values:
    about = _Text(study)
    return _cause(about) | _law(about) | _controls(about)


def checks(study: Study[Parameters]) -> Checks:
    about = _Text(study)

    def order_outweighs_distance() -> bool | None:
        return about.cause.gain(cause.SCAN).above(about.cause.moved(about.cause.spreads[-1]).high)

    def no_gain_when_scattered() -> bool | None:
        gains = (about.cause.gain(way, about.cause.spreads[-1]) for way in cause.REMEDIES)
        return all_of(*(gain.below(cause.WORTHWHILE_GAIN) for gain in gains))

    def gains_as_predicted() -> bool:
        """On the nominal disk, by the thresholds in docs/apfs-ageing.md."""
        return about.cause.gain(cause.SORTED).value > 20 and about.cause.gain(cause.CLUSTERS).value > 10

    def predicts(*groups: str) -> bool:
        return about.law.worst(*groups) <= PREDICTED_ERROR

    def copy_on_write_adds_more() -> bool | None:
        most_in_place = max(about.added(system).high for system in IN_PLACE)
        return all_of(*(about.added(system).above(most_in_place) for system in COPY_ON_WRITE))

    def only_copy_on_write_slows() -> bool | None:
        return all_of(
            *(about.slowdown(system).above(1) for system in COPY_ON_WRITE),
            *(about.slowdown(system).below(1.5) for system in ("HFS+", "ext4")),
        )

    return {
        "controls.predicted": copy_on_write_adds_more,
        "controls.saturated": lambda: about.least_jumping > 0.9,
        "controls.slows": only_copy_on_write_slows,
        "controls.xfs-open": lambda: about.slowdown("XFS").above(1) is None,
        "cause.order": order_outweighs_distance,
        "cause.packing": lambda: abs(about.cause.moved(about.cause.spreads[0]).value - 1) < 0.1,
        "cause.walkers-open": lambda: about.cause.gain(cause.MOST_WALKERS).below(3) is None,
        "cause.gains-predicted": gains_as_predicted,
        "cause.scan-near-ideal": lambda: about.scan_over_sorted.below(3),
        "cause.no-gain": no_gain_when_scattered,
        **{f"law.{key}": partial(predicts, GROUPS[key]) for key in ("churns", "full", "larger")},
        "law.clustered-misses": lambda: not predicts(decay.CLUSTERED),
        "law.clustered-milder": lambda: about.last_score("clustered").above(
            2 * about.last_score("uniform").high
        ),
    }
