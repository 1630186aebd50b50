"""The claims' rules and the advice, on made-up runs whose answers are known."""

import math

import pandas as pd
import pytest

from fslab.analysis.choice import NoData, RunChoice
from fslab.analysis.images import advice, post, rules
from fslab.analysis.images.data import ENCRYPTED, described, settings, slope_speed
from fslab.analysis.images.parameters import Parameters
from support.image_runs import AS_POSTED, REVERSED, host_only, made_up_run, run_on_disks

CLAIMS = [f"I{number}" for number in range(1, 10)]


def verdicts(run):
    return {each.id: each.verdict for each in rules.evaluate(run, Parameters.saved())}


def main_setting(runs, location=None):
    return described(RunChoice(runs, []), location)


def choice(setting, write_share=0.5):
    """The formats that contend, and the band size that beats the default."""
    kinds = advice.fastest_kinds(setting, 0.95, write_share, False)
    return [setting.names[kind] for kind in kinds], advice.better_band_size(setting, 0.95)


@pytest.mark.parametrize(("world", "verdict"), [(AS_POSTED, "supported"), (REVERSED, "contradicted")])
def test_every_verdict_follows_the_data(tmp_path, world, verdict):
    assert verdicts(made_up_run(tmp_path, world)) == dict.fromkeys(CLAIMS, verdict)


def test_linux_is_only_an_analogue(tmp_path):
    run = made_up_run(tmp_path, AS_POSTED, "linux")
    assert verdicts(run) == dict.fromkeys(CLAIMS, "consistent") | {"I4": "untested"}


def test_two_repetitions_decide_only_sizes(tmp_path):
    found = verdicts(made_up_run(tmp_path, AS_POSTED, repetitions=2))
    assert found == dict.fromkeys(CLAIMS, "inconclusive") | {"I4": "supported", "I5": "supported"}


def test_the_bare_volume_alone_tests_only_the_knee(tmp_path):
    run = made_up_run(tmp_path, AS_POSTED, change=host_only)
    assert verdicts(run) == dict.fromkeys(CLAIMS, "untested") | {"I7": "supported"}
    assert not advice.fastest_kinds(main_setting([run]), 0.95, 0.5, False)


def test_a_knee_needs_cases_on_both_sides(tmp_path):
    run = made_up_run(tmp_path, AS_POSTED | {"host": {8: 2.8}})
    assert verdicts(run)["I7"] == "inconclusive"


def test_the_knees_figure_is_the_fastest_disks_as_the_scorecard_says(tmp_path):
    slow = AS_POSTED | {"speeds": AS_POSTED["speeds"] | {"host": (0.5, 0.5)}, "host": {8: 0.45}}
    run = run_on_disks(tmp_path, {"USB": slow, "Inside": AS_POSTED}, change=host_only)
    (finding,) = (each for each in rules.evaluate(run, Parameters.saved()) if each.id == "I7")
    assert finding.estimate.value == pytest.approx(2.8 / 9, rel=0.02)
    assert "the fastest bare volume, Inside" in finding.note


def test_warm_reads_are_left_out(tmp_path):
    def warm_bundle(row):
        return row | {"cache": "warm"} if (row["layout"], row.get("operation")) == ("banded", "read") else row

    run = made_up_run(tmp_path, AS_POSTED, change=warm_bundle)
    assert verdicts(run)["I1"] == "untested"
    assert (~main_setting([run]).reads["proved"]).sum() == 2 * 7 * 17


def test_locations_and_file_systems_are_never_pooled(tmp_path):
    def spread(row):
        inside = "hfsplus" if row["filesystem"] and row["repetition"] == 2 else row["filesystem"]
        return row | {"location": f"scratch {1 + (row['repetition'] > 2)}", "filesystem": inside}

    found = settings(made_up_run(tmp_path, AS_POSTED, change=spread))
    counts = [(each.label, *(len(each.speeds("write")[kind]) for kind in ("host", "flat"))) for each in found]
    assert counts == [
        ("apfs images on scratch 1", 2, 1),
        ("hfsplus images on scratch 1", 2, 1),
        ("apfs images on scratch 2", 5, 5),
    ]


def test_a_run_with_images_is_preferred_to_one_without(tmp_path):
    bare = made_up_run(tmp_path / "bare", AS_POSTED, change=host_only)
    assert main_setting([bare, made_up_run(tmp_path / "whole", AS_POSTED)]).run.name == "whole"
    assert main_setting([bare]).names == {"host": "host"}
    with pytest.raises(NoData):
        main_setting([])


def test_a_speed_leaves_out_the_fixed_cost_of_a_file():
    sizes = pd.Series([1e6, 1e7, 1e8])
    assert slope_speed(sizes, 0.5 + sizes / 2e9) == pytest.approx(2e9)
    assert math.isnan(slope_speed(sizes, 1 / sizes))


def test_advice_names_the_format_the_band_size_and_the_command(tmp_path):
    setting = main_setting([made_up_run(tmp_path, AS_POSTED)])
    assert choice(setting) == (["UDSB"], 16 << 20)
    assert advice.create_command(setting, "banded", 0.95) == (
        "hdiutil create -size 100g -type SPARSEBUNDLE -fs APFS -imagekey sparse-band-size=32768 "
        "-volname Data Data.sparsebundle"
    )
    assert choice(setting, write_share=0)[0] == ["UDRW"]
    assert "-encryption AES-256" in advice.create_command(setting, "banded" + ENCRYPTED, 0.95)


def test_advice_follows_reversed_results(tmp_path):
    assert choice(main_setting([made_up_run(tmp_path, REVERSED)])) == (["UDSP"], None)


def test_equal_formats_and_bands_are_within_noise(tmp_path):
    level = {"speeds": dict.fromkeys(AS_POSTED["speeds"], (2, 2)), "bands": dict.fromkeys((2, 8, 16, 64), 1)}
    run = made_up_run(tmp_path, AS_POSTED | level, noise=0.2)
    formats, band_size = choice(main_setting([run]))
    assert len(formats) > 1 and band_size is None
    assert verdicts(run)["I8"] == "inconclusive"


@pytest.mark.parametrize("slowdown", [1, 2])
def test_band_count_is_told_from_band_size(tmp_path, slowdown):
    def many_bands(row):
        return row | {"seconds": slowdown * row["seconds"]} if row["capacity_bytes"] == 400 * 10**9 else row

    effect = rules.count_effect(main_setting([made_up_run(tmp_path, AS_POSTED, change=many_bands)]), 0.95)
    assert effect.value == pytest.approx(1 / slowdown, rel=0.03)


def test_the_posts_own_gap_in_space():
    assert post.space_gap() == pytest.approx(0.136, abs=0.001)
