"""The arithmetic on the post, the model's own part, and the rules for the claims."""

import pytest

from fslab.analysis import disk
from fslab.analysis.compression import data, model, post, rules
from fslab.analysis.compression.parameters import Parameters
from fslab.errors import UserError
from support.compression_runs import made_up_run

LAPTOP = disk.profiles()["laptop-2009"]


def leading(run, **changes):
    return {finding.id: finding for finding in reversed(rules.evaluate(run, Parameters.saved(**changes)))}


def outcomes(run, **changes):
    return {id: finding.verdict for id, finding in leading(run, **changes).items()}


@pytest.mark.parametrize(("as_posted", "verdict"), [(True, "consistent"), (False, "inconsistent")])
def test_each_verdict_follows_the_data(tmp_path, as_posted, verdict):
    # On a disk this slow, the PDF's saving outweighs its decoding under every assumption.
    found = outcomes(made_up_run(tmp_path, as_posted), disk_changes={"rate": 10e6})
    assert found == {f"C{number}": verdict for number in range(1, 8)}


def test_two_repetitions_settle_nothing_but_size(tmp_path):
    found = outcomes(made_up_run(tmp_path, True, repetitions=2))
    assert found == {"C1": "consistent"} | {f"C{number}": "inconclusive" for number in range(2, 8)}


def test_reads_that_did_not_prove_cold_test_nothing(tmp_path):
    run = made_up_run(tmp_path, True, ("reads", "copies"), change=lambda row: row | {"cold": False})
    assert outcomes(run) == {"C1": "consistent"} | {f"C{number}": "untested" for number in range(2, 8)}


@pytest.mark.parametrize(
    ("medium", "hard_disk_claim", "ssd_claim"),
    [
        ("rotating", "contradicted", "untested"),
        ("ssd", "untested", "supported"),
        (None, "untested", "untested"),
    ],
)
def test_the_recorded_medium_says_which_claims_a_slow_mac_tests(tmp_path, medium, hard_disk_claim, ssd_claim):
    def on_a_slow_mac(row):
        return row | {"evidence": "native", "seconds": row.get("seconds", 0) * 100}

    found = outcomes(made_up_run(tmp_path, True, ("reads", "copies"), change=on_a_slow_mac, medium=medium))
    assert [found[id] for id in ("C2", "C3", "C4", "C6")] == [
        hard_disk_claim,
        "supported",
        "contradicted",
        ssd_claim,
    ]


def test_decoding_is_hidden_only_behind_transfer(tmp_path):
    traced = data.traced(made_up_run(tmp_path, True, ["traces"], repetitions=1))
    traced = traced[traced.source == "HFS+"]

    def seconds(rate, overlap):
        frame = model.modelled(traced, LAPTOP, {"pdf": rate}, overlap=overlap)
        return frame.set_index(["file", "method"]).seconds

    free, in_turn, overlapped = seconds(1e18, False), seconds(1e8, False), seconds(1e8, True)
    assert (in_turn - free)[post.PDF, "zlib"] == pytest.approx(5168509 / 1e8)
    assert (overlapped - free)[post.PDF, "zlib"] == pytest.approx(5168509 / 1e8 / 79)
    assert (overlapped - free)[post.TEXT, "zlib"] == pytest.approx(45000 / 1e8)
    assert seconds(1e6, True)[post.PDF, "zlib"] > 5168509 / 1e6
    assert (in_turn - free)[post.PDF, "plain"] == (in_turn - free)["compressed-5168509", "zlib"] == 0


def test_the_modelled_ssd_takes_no_other_decoding_rate_for_the_runs_own(tmp_path):
    def at_level_1(row):
        return row | {"codec": "zlib-1"} if row["unit"] == "rates" else row

    def ssd_claim(name, tables, change=None):
        return leading(made_up_run(tmp_path / name, True, tables, repetitions=1, change=change))["C6"]

    assert ssd_claim("whole", ["traces", "rates"]).evidence == "modelled"
    for finding in (ssd_claim("none", ["traces"]), ssd_claim("other", ["traces", "rates"], at_level_1)):
        assert not finding.evidence and "needs the rate of zlib-5" in finding.note


def test_at_the_break_even_speed_both_forms_take_as_long(tmp_path):
    rates = data.break_even(made_up_run(tmp_path, True, ["rates"]), 0.95).set_index("kind")
    speed = rates.break_even["pdf"].value
    assert 0.72 / speed + 1 / 400e6 == pytest.approx(1 / speed, rel=1e-4)
    assert rates.break_even["compressed"].value == 0


@pytest.mark.parametrize(
    ("wrong", "cure"),
    [
        ({"hard_disk": "laptop"}, "Choose one of 'laptop-2009', 'desktop'"),
        ({"cache": "warm"}, "Choose one of 'primed', 'cold'"),
        ({"overlap": "no"}, "Choose one of True, False"),
        ({"spread": 50}, "from 0 to 1"),
        ({"distance": 80e9}, "from 0 to 1"),
        ({"launch_seconds": 70}, "from 0 to 1"),
        ({"confidence": 95}, "from 0.5 to"),
        ({"disk_changes": {"speed": 7200}}, "keys from label, capacity, rate"),
        ({"disk_changes": "rpm=7200"}, "Give a dict"),
        ({"disk_changes": {"rpm": "7200"}}, "Give numbers"),
        ({"disk_changes": {"rate": 0}}, "rate must be above 0"),
    ],
)
def test_a_wrong_parameter_is_named_with_what_would_be_right(wrong, cure):
    with pytest.raises(UserError, match=f"(?s)The parameter {next(iter(wrong))} cannot be.*{cure}"):
        Parameters.saved(**wrong)


def test_a_changed_disk_is_named_with_its_changes():
    drive = Parameters.saved(disk_changes={"rpm": 7200}).drive
    assert (drive.label, drive.rpm) == ("2009 laptop disk (rpm=7200)", 7200)


def test_a_capacity_given_in_gigabytes_is_refused(tmp_path):
    run = made_up_run(tmp_path, True, ["traces"], repetitions=1)
    with pytest.raises(UserError, match=r"Give a capacity of \d+ bytes or more"):
        rules.evaluate(run, Parameters.saved(disk_changes={"capacity": 250}))
