"""A verdict comes only from the system, the size and the quiet that its claim needs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fslab.analysis import scorecard
from fslab.analysis.catalogue import ANALYSES, findings_of
from fslab.analysis.claims import Part, claims_table, decisive
from fslab.analysis.images import advice, data
from fslab.analysis.run_report.build import study_report, verdicts
from fslab.analysis.run_report.whole import cautions
from fslab.analysis.stats import Estimate
from fslab.runs.drivers import FINDER_DRIVER, OLD_DRIVER
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from support.image_runs import AS_POSTED, REVERSED, made_up_run
from support.runs import write_run


def found(study, run):
    findings = findings_of(run, study, ANALYSES[study].parameters.saved())
    return {finding.id: finding for finding in reversed(findings)}


def kept(name):
    return load_run(ROOT / "data/runs" / name, name)


def at_load(run, unit, load):
    units = [
        each | {"conditions": [{"load": load}]} if each["name"] == unit else each
        for each in run.info["units"]
    ]
    return replace(run, info=run.info | {"units": units})


def test_linuxs_images_judge_only_the_claim_about_any_disk(tmp_path):
    findings = found("images", made_up_run(tmp_path, AS_POSTED, system="linux"))
    assert [id for id, each in findings.items() if each.verdict != "untested"] == ["I7"]
    assert findings["I1"].estimate.value == pytest.approx(4.8, rel=0.05)
    assert findings["I1"].note.endswith("A verdict needs Apple's images, on a Mac.")
    assert "(I1): measured, with no verdict." in next(verdicts("images", [findings["I1"]])).sentence
    rows = scorecard.scorecard_rows(claims_table("images", [findings["I1"]]))
    assert "I1" not in rows


@pytest.mark.parametrize(
    ("study", "run", "claim"),
    [("mail", "linux-mail", "M3"), ("enumeration", "linux-all", "E5"), ("compression", "linux-all", "C1")],
)
def test_another_product_gives_a_figure_and_no_verdict(study, run, claim):
    finding = found(study, kept(run))[claim]
    assert finding.verdict == "untested" and finding.estimate.value > 1


@pytest.mark.parametrize(("streamed", "verdict"), [(2 * 10**9, "supported"), (64 * 10**6, "consistent")])
def test_a_mac_must_stream_a_tenth_of_the_posts_bytes(tmp_path, streamed, verdict):
    run = made_up_run(
        tmp_path, AS_POSTED, change=lambda row: row | {"bytes": streamed} if "threads" in row else row
    )
    findings = found("images", run)
    assert findings["I6"].verdict == findings["I8"].verdict == verdict
    assert ("0.41% of the post's size" in findings["I6"].note) == (verdict == "consistent")
    assert findings["I1"].verdict == "supported"
    assert findings["I4"].verdict == "untested"


def test_a_disturbed_timing_gives_no_verdict_and_the_report_says_why():
    run = at_load(kept("linux-mail"), "times", 18)
    findings = found("mail", run)
    assert {findings[id].verdict for id in ("M1", "M2", "M4")} == {"untested"}
    assert "Other work disturbed the timing" in findings["M4"].note
    assert findings["M5"].verdict == "inconsistent"
    assert any("disturbed the timings of mail" in each for each in cautions(run))


@pytest.mark.parametrize(("crowded_share", "marked"), [(0.05, False), (0.2, True)])
def test_samples_that_had_to_share_the_processors_give_no_verdict_or_answer(
    tmp_path, mail_run, crowded_share, marked
):
    def crowd(times):
        return times.assign(free_cpu=np.where(times.index < crowded_share * len(times), 0.5, 0.97))

    run = load_run(mail_run(tmp_path / "run", crowd), "current")
    assert (found("mail", run)["M4"].verdict == "untested") == marked
    assert any("disturbed" in each for each in cautions(run)) == marked
    assert ["disturbed" in str(each) for each in study_report("mail", run).answers] == [False, False, marked]


def test_the_readers_verdicts_add_no_line_to_a_claim_that_a_kept_run_tests():
    ours = found("mail", kept("linux-mail"))["M4"]
    alone, joined = (
        scorecard.scorecard_rows(claims_table("mail", findings))
        for findings in ([ours], [ours, replace(ours, run="current", holds=True)])
    )
    assert joined.count("\n") == alone.count("\n")
    assert r"\badge{inconsistent} & \yourbadge{consistent}" in joined


def test_load_beside_untimed_work_does_not_matter():
    run = at_load(kept("linux-mail"), "sizes", 18)
    assert found("mail", run)["M4"].verdict == "inconsistent"
    assert not any("disturbed" in each for each in cautions(run))


def test_a_virtual_disk_is_said_to_have_a_cache_that_we_cannot_see():
    run = kept("linux-mail")
    real = [run.info["machine"][0] | {"disk_medium": "ssd", "model": "Mac14,3"}]
    assert "hypervisor" in " ".join(cautions(run))
    assert cautions(replace(run, info=run.info | {"machine": real})) == []


@pytest.mark.parametrize(
    ("answers", "shown"), [((True, None, False), 2), ((None, True, None), 0), ((True, True), 1)]
)
def test_the_figure_shown_is_the_one_that_sets_the_verdict(answers, shown):
    parts = [Part(holds, Estimate.exact(number), "", "") for number, holds in enumerate(answers)]
    assert decisive(*parts).estimate.value == shown


def test_the_readers_comment_shows_the_part_that_fails():
    finding = found("mail", kept("linux-mail"))["M5"]
    assert finding.note.startswith("the time of LZMA at level 3") and finding.estimate.above(1)


def served_by(run, *units):
    """The run with a unit for each list of the formats that the older driver served."""
    volumes = [
        [
            {"format": format, "encrypted": encrypted, "scratch": "scratch 1", "filesystem": "apfs"}
            | {"driver": OLD_DRIVER if format in older else FINDER_DRIVER}
            for format in ("UDRW", "UDSP", "UDSB")
            for encrypted in (False, True)
        ]
        for older in units
    ]
    return replace(run, info=run.info | {"units": [run.info["units"][0] | {"volumes": v} for v in volumes]})


def fastest(run):
    return advice.fastest_kinds(data.settings(run)[0], 0.95, 0.5, False)


@pytest.mark.parametrize("units", [[["UDSP", "UDSB"]], [["UDSP", "UDSB"], ["UDSP"]]])
def test_formats_that_different_drivers_served_are_not_compared(tmp_path, units):
    run = made_up_run(tmp_path, AS_POSTED)
    mixed = served_by(run, *units)
    for claim in ("I1", "I2"):
        finding = found("images", mixed)[claim]
        assert finding.verdict == "untested" and "UDSB by " in finding.note and OLD_DRIVER in finding.note
    assert [fastest(run), fastest(mixed)] == [["banded"], ["growing"]]


@pytest.mark.parametrize(
    ("world", "verdict", "best"), [(AS_POSTED, "supported", "banded"), (REVERSED, "contradicted", "growing")]
)
def test_udsp_is_judged_and_ranked_on_the_only_driver_that_opens_it(tmp_path, world, verdict, best):
    run = served_by(made_up_run(tmp_path, world), ["UDSP"])
    finding = found("images", run)["I2"]
    assert finding.verdict == verdict and "an older driver served UDSP" in finding.note
    assert fastest(run) == [best]


@pytest.mark.parametrize(("swing", "verdict"), [(1.0, "supported"), (1.17, "inconclusive")])
def test_space_is_equal_only_if_it_is_so_in_every_trial(tmp_path, swing, verdict):
    run = made_up_run(tmp_path, AS_POSTED)
    first = run.table("images_space")
    second = first.assign(repetition=2)
    second.loc[second.layout == "banded", "allocated_bytes"] *= swing
    write_run(tmp_path / "twice", run.info, {"images_space": pd.concat([first, second]).to_dict("records")})
    assert found("images", load_run(tmp_path / "twice", "twice"))["I5"].verdict == verdict
