"""All that the article and the notebook may say about mail: values, and checks on their sentences."""

from collections.abc import Callable
from functools import cache

import pandas as pd

from fslab.analysis.article import Checks, Values
from fslab.analysis.choice import NoData
from fslab.analysis.claims import Finding, published
from fslab.analysis.mail import data, datasets, post, rules
from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.stats import Estimate
from fslab.analysis.study import Study
from fslab.analysis.text import interval, number, percent, size
from fslab.runs.reading import Run

FLOATS = ("efficiency", "workloads", "sizes", "model", "frontier", *datasets.FLOATS)

Mail = Study[Parameters]


def _of_post(study: Mail, claim: str) -> Finding:
    return {finding.id: finding for finding in study.derived}[claim]


def _timed(study: Mail) -> Run:
    return study.runs.first_with("mail_times")


def _timed_finding(study: Mail, claim: str) -> Finding:
    return study.finding(claim, [_timed(study)])


def _sharing(study: Mail) -> Estimate:
    return data.rate_over_one_writer(data.times(_timed(study)), "two sharing", study.parameters.confidence)


def _pool(study: Mail) -> pd.DataFrame:
    return data.main_pool(study.runs.first_with("mail_sizes"))


def _sector_cost(study: Mail) -> float:
    """How much more space gzip-5 takes with 4 KiB sectors than with 512-byte ones, as a share."""
    return data.space_of(_pool(study), "gzip-5", 12) / data.space_of(_pool(study), "gzip-5", 9) - 1


def _level_gain(study: Mail) -> float:
    """How much less space gzip-9 takes than gzip-5, as a share."""
    return 1 - data.space_of(_pool(study), "gzip-9", 9) / data.space_of(_pool(study), "gzip-5", 9)


def _modelled(study: Mail) -> Run:
    return study.runs.first_with("mail_predicted")


def _offered(study: Mail, ashift: int) -> pd.DataFrame:
    predicted = data.predicted(_modelled(study))
    if (offered := predicted[predicted.in_zfs & (predicted.ashift == ashift)]).empty:
        raise NoData(f"ashift {ashift}")
    return offered


def _choice(study: Mail, ashift: int) -> pd.Series:
    return data.choice(_offered(study, ashift), study.parameters.tolerance)


def _choice_over(study: Mail, rival: str) -> float:
    """The chosen setting's space over a rival's, with 4 KiB sectors."""
    return float(_choice(study, 12).space) / data.space_of(_offered(study, 12), rival, 12)


def _post_values(study: Mail) -> Values:
    source, table = published("mail"), post.table(study.parameters.confidence)
    seconds = table[table.workload == rules.ONE].set_index("compression").seconds
    return {
        "post.messages": lambda: number(source["corpus"]["messages"]),
        "post.runs": lambda: number(source["runs"]),
        "post.hours": lambda: number(table.seconds.sum() * source["runs"] / 3600),
        "post.spread.least": lambda: percent(table.spread.min()),
        "post.spread.most": lambda: percent(table.spread.max()),
        "post.gzip-1": lambda: number(seconds["gzip-1"], "s"),
        "post.gzip-9": lambda: number(seconds["gzip-9"], "s"),
        "post.M1": lambda: interval(_of_post(study, "M1").estimate, "×"),
        "post.M2": lambda: interval(_of_post(study, "M2").estimate, "×"),
        "post.M4": lambda: interval(_of_post(study, "M4").estimate, "×"),
        "post.M1.lead": lambda: percent(_of_post(study, "M1").estimate.value - 1, 1),
    }


def _time_values(study: Mail) -> Values:
    confidence = study.parameters.confidence

    def times() -> pd.DataFrame:
        return data.times(_timed(study))

    def idle_share() -> float:
        one = times()[times().workload == rules.ONE]
        return float(one.idle_seconds.median() / one.seconds.median())

    def served() -> pd.DataFrame:
        return data.times(data.serving(study.runs)[0])

    def over_off(workload: str) -> Callable[[], str]:
        return lambda: interval(data.seconds_over_off(served(), workload, "gzip-5", confidence), "×")

    return {
        "times.run": lambda: _timed(study).label,
        "times.mail": lambda: data.describe(times()),
        "times.system": lambda: times().system.iloc[0],
        "served.system": lambda: served().system.iloc[0],
        "times.repetitions": lambda: number(times().repetition.nunique()),
        "times.idle": lambda: percent(idle_share()),
        "times.M1": lambda: interval(_timed_finding(study, "M1").estimate, "×"),
        "times.M1.unseen": lambda: percent(rules.unseen_lead(_timed_finding(study, "M1").estimate)),
        "times.M2": lambda: interval(_timed_finding(study, "M2").estimate, "×"),
        "times.M4": lambda: interval(_timed_finding(study, "M4").estimate, "×"),
        "times.sharing": lambda: interval(_sharing(study), "×"),
        "times.gzip.delivery": over_off("delivery"),
        "times.gzip.read": over_off("cold read"),
    }


def _size_values(study: Mail) -> Values:
    def errors() -> pd.Series:
        return data.sizes(study.runs.first_with("mail_sizes")).error.abs()

    def coarse() -> pd.Series:
        return _pool(study).query("compression == 'gzip-5' and ashift == 12").iloc[0]

    return {
        "sizes.system": lambda: _pool(study).system.iloc[0],
        "sizes.ashift": lambda: percent(_sector_cost(study)),
        "sizes.level": lambda: percent(_level_gain(study)),
        "sizes.coarse.space": lambda: number(coarse().space, "%"),
        "sizes.coarse.off": lambda: number(data.space_of(_pool(study), "off", 12), "%"),
        "sizes.error": lambda: number(errors().max(), "%", 2),
        "sizes.compared": lambda: number(errors().count()),
    }


def _model_values(study: Mail) -> Values:
    parameters = study.parameters

    def cpu() -> Estimate:
        return data.cpu_over(
            _modelled(study), _choice(study, 12).compression, "gzip-5", parameters.confidence
        )

    def lz4_lead() -> Estimate:
        if found := rules.reader_parts(_modelled(study), parameters.confidence):
            return found[1]
        raise NoData("M5")

    def large() -> pd.DataFrame:
        rows = data.predicted(study.runs.first_with("mail_post_size"), "mail_post_size")
        return rows[rows.compression == "gzip-5"].set_index("ashift")

    return {
        "model.mail": lambda: data.describe(data.predicted(_modelled(study))),
        "model.tolerance": lambda: f"{parameters.tolerance * 100:g}%",
        "model.weight": lambda: f"{parameters.space_weight:g}",
        "model.9.choice": lambda: _choice(study, 9).compression,
        "model.9.space": lambda: number(_choice(study, 9).space, "%"),
        "model.12.choice": lambda: _choice(study, 12).compression,
        "model.12.space": lambda: number(_choice(study, 12).space, "%"),
        "model.12.saving": lambda: percent(1 - _choice_over(study, "off")),
        "model.12.over-gzip": lambda: number(_choice_over(study, "gzip-5"), "×"),
        "model.12.cpu": lambda: interval(cpu(), "×", 2),
        "model.12.weighted": lambda: (
            data.weighted_choice(_offered(study, 12), parameters.space_weight) or "off"
        ),
        "model.M5": lambda: interval(lz4_lead(), "×"),
        "large.messages": lambda: number(large().messages.iloc[0]),
        "large.9": lambda: size(large().used_bytes[9]),
        "large.12": lambda: size(large().used_bytes[12]),
    }


def values(study: Mail) -> Values:
    own = _post_values(study) | _time_values(study) | _size_values(study) | _model_values(study)
    return own | datasets.values(study.runs)


def checks(study: Mail) -> Checks:
    @cache
    def reader() -> dict[str, bool | None]:
        found = rules.reader_parts(_modelled(study), study.parameters.confidence)
        return found[0] if found else {}

    def opposite(answer: bool | None) -> bool | None:
        return None if answer is None else not answer

    return {
        "post.no-lead": lambda: _of_post(study, "M1").holds is None,
        "times.no-lead": lambda: _timed_finding(study, "M1").holds is None,
        "times.lzjb-open": lambda: _timed_finding(study, "M2").holds is None,
        "post.lzjb-open": lambda: _of_post(study, "M2").holds is None,
        "post.two-lose": lambda: _of_post(study, "M4").holds,
        "times.two-gain": lambda: _timed_finding(study, "M4").estimate.above(1),
        "times.sharing-no-loss": lambda: not _sharing(study).below(1),
        "sizes.sector-dominates": lambda: _sector_cost(study) > _level_gain(study) >= 0,
        "model.saves": lambda: _choice_over(study, "off") < 1,
        "reader.fastest": lambda: reader()["lz4 is fastest"],
        "reader.lz4hc": lambda: reader()["LZ4HC level 3 is fast"],
        "reader.lzma-slow": lambda: opposite(reader()["LZMA level 3 is fast"]),
        "reader.levels": lambda: reader()["level 9 does not pay"],
        **datasets.checks(study.runs),
    }
