"""The claims' rules, on runs whose answers are known."""

import math

import numpy as np
import pandas as pd
import pytest

from fslab.analysis.enumeration import data, rules
from fslab.analysis.enumeration.parameters import Parameters
from fslab.analysis.runs import load_runs
from fslab.errors import UserError
from fslab.runs.reading import load_run
from support import enumeration_runs as made
from support.enumeration_runs import flat, steep


@pytest.fixture
def judge(tmp_path):
    def verdicts(parameters=None, **rows):
        run = load_run(made.write(tmp_path, **rows), "current")
        found = rules.evaluate(run, parameters or Parameters.saved())
        return {finding.id: finding.verdict for finding in reversed(found)}

    return verdicts


def test_traces_like_the_posts_are_consistent_with_it(judge):
    verdicts = judge(
        Parameters.saved(disk_changes={"read_ahead": 0}), traces=made.traced(steep, flat, snapshot=1.4)
    )
    assert verdicts == dict.fromkeys(("E1", "E2", "E3", "E4", "E6"), "consistent") | {"E5": "untested"}


def test_reversed_traces_are_inconsistent_even_from_apples_drivers(judge):
    verdicts = judge(traces=made.traced(flat, steep, evidence="native", growth=lambda size: 5 - size))
    assert verdicts == dict.fromkeys(("E1", "E2", "E3", "E4", "E6"), "inconsistent") | {"E5": "untested"}


def test_an_answer_that_depends_on_the_disk_is_inconclusive(judge):
    # With this overhead, a jump's seek and rotation are over half of its time only on the slower variants.
    assert judge(Parameters.saved(disk_changes={"overhead": 0.007}), traces=made.traced(steep, flat))[
        "E4"
    ] == ("inconclusive")


def test_read_ahead_does_not_hide_that_jumps_cost_seeks(judge):
    assert judge(traces=made.traced(steep, flat))["E4"] == "consistent"


def test_the_decline_is_judged_against_files_and_not_against_cycles(judge):
    assert judge(traces=made.traced(lambda cycle: 500 - round(400 * 0.7**cycle), flat))["E3"] == "consistent"


def test_a_decline_that_levels_off_is_not_linear(judge):
    assert (
        judge(traces=made.traced(steep, flat, growth=lambda size: 4 - 9 * 0.3**size))["E3"] == "inconsistent"
    )


def test_a_modelled_ssd_says_nothing_of_hard_disks(judge):
    assert set(judge(Parameters.saved(disk="ssd"), traces=made.traced(steep, flat)).values()) == {"untested"}


@pytest.mark.parametrize(
    ("pair", "options", "expected"),
    [
        (("apfs", "hfs"), {}, "supported"),
        (("hfs", "apfs"), {}, "contradicted"),
        (("btrfs", "ext4"), {"evidence": "analogue"}, "consistent"),
        (("zfs", "hfs"), {}, "consistent"),
        (("apfs", "hfs"), {"medium": "ssd"}, "untested"),
        (("apfs", "hfs"), {"medium": "unknown"}, "untested"),
        (("apfs", "hfs"), {"cold": False}, "untested"),
        (("xfs", "ext4"), {}, "untested"),
    ],
)
def test_timed_walks_count_only_when_cold_on_a_hard_disk(judge, pair, options, expected):
    verdicts = judge(walks=made.timed(dict(zip(pair, (steep, flat), strict=True)), **options))
    assert [verdicts[claim] for claim in ("E1", "E2", "E4")] == [expected, expected, "untested"]


@pytest.mark.parametrize(
    ("seconds", "expected"), [(2.05, "supported"), (2.2, "inconclusive"), (3, "contradicted")]
)
def test_creating_is_about_as_fast_only_within_a_tenth(judge, seconds, expected):
    assert judge(writes=made.timed({"apfs": lambda _: seconds, "hfs": flat}, "ssd"))["E5"] == expected


def test_a_run_in_which_one_volume_failed_tests_nothing(judge):
    rows = [row for row in made.traced(steep, flat) if row["filesystem"] == "apfs"]
    assert set(judge(traces=rows).values()) == {"untested"}


def test_misfit_is_zero_for_a_line_or_a_steepening_curve_and_needs_four_points():
    x = np.arange(8)
    assert rules.misfit(x, 3 + 2 * x) == rules.misfit(x, x**2) == 0
    assert rules.misfit(x, np.minimum(x, 2)) > 10
    assert math.isnan(rules.misfit(x[:3], x[:3]))


def test_changing_the_disk_changes_every_variants_time(tmp_path):
    run = load_run(made.write(tmp_path, traces=made.traced(steep, flat)), "current")
    slow, fast = (data.modelled_times(run, data.Model(changes={"rpm": rpm})) for rpm in (5400, 15_000))
    assert (fast.seconds < slow.seconds).all()


@pytest.mark.parametrize(
    ("wrong", "cure"),
    [
        ({"disk": "laptop"}, "'laptop-2009', 'desktop'"),
        ({"confidence": 95}, "from 0.5 to"),
        ({"offset": 1}, "from 0 to"),
        ({"stretch": 0}, "0.001 or more"),
        ({"disk_changes": "rpm=7200"}, "Give a dictionary"),
        ({"disk_changes": {"speed": 7200}}, "keys from capacity, rate"),
        ({"disk_changes": {"rpm": "7200"}}, "Give a number"),
        ({"disk_changes": {"average_seek": 11}}, "average_seek < full_seek"),
    ],
)
def test_a_wrong_parameter_is_named_with_what_would_be_right(wrong, cure):
    with pytest.raises(UserError, match=f"(?s)The parameter {next(iter(wrong))}.*{cure}"):
        Parameters.saved(**wrong)


def modelled(folder, rows):
    return data.comparison(load_run(made.write(folder, traces=rows), "current"), "traces", Parameters.saved())


def test_linuxs_traces_give_the_ratio_of_a_mac_that_laid_the_tree_out_alike(tmp_path):
    linux, mac = (
        modelled(tmp_path / kind, made.traced(steep, flat, evidence=kind)) for kind in ("analogue", "native")
    )
    pd.testing.assert_frame_equal(linux.curve("cycle"), mac.curve("cycle"))
    assert list(linux.column("jumps", variant="lookups", cycle=20).unique()) == [202]
    assert mac.select(variant="lookups").empty


def test_a_cycle_without_apples_trace_has_no_ratio(tmp_path, judge):
    rows = made.traced(steep, flat, listed=[20])
    assert list(modelled(tmp_path / "gaps", rows).curve("cycle").cycle) == [20]
    assert judge(traces=rows)["E2"] == "untested"


def test_a_run_that_stopped_before_any_trace_in_apples_way_does_not_fall_back_on_linuxs(judge):
    assert judge(traces=made.traced(steep, flat, listed=[]))["E1"] == "untested"


def test_the_run_that_checks_the_model_has_no_findings():
    assert rules.evaluate(load_runs(names=["drive-validation"])[0], Parameters.saved()) == []


def test_a_changed_disk_is_named_with_its_changes():
    changed = Parameters.saved(disk_changes={"rpm": 7200, "read_ahead": 0}, stretch=10)
    assert data.Model.of(changed).label == "3.5-inch desktop disk (rpm=7200, read_ahead=0, stretch=10)"
    assert data.Model().label == "3.5-inch desktop disk"


def test_a_volume_stretched_beyond_the_disk_is_refused(judge):
    with pytest.raises(UserError, match="Lower offset or stretch"):
        judge(Parameters.saved(stretch=1000), traces=made.traced(steep, flat))
