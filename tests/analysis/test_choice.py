"""Which runs the text and the scorecard are about."""

import pandas as pd
import pytest

from fslab.analysis import scorecard
from fslab.analysis.choice import choose_runs, reference_runs
from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.study import Study
from fslab.analysis.summary import COMMITTED, Summary
from fslab.config import STUDIES
from fslab.errors import UserError
from fslab.runtime.paths import ROOT

EVIDENCE = ["native", "derived", "analogue", "modelled"]


def names(runs):
    return [run.name for run in runs]


@pytest.fixture
def current(tmp_path, monkeypatch, smoke_copy):
    """A working folder with a current run, and a kept one whose name sorts first."""
    monkeypatch.chdir(tmp_path)
    smoke_copy(tmp_path / "data/runs/007")
    return smoke_copy(tmp_path / "results/run")


def test_each_reference_run_is_kept_with_its_settings():
    assert tuple(reference_runs()) == STUDIES
    for study, listed in reference_runs().items():
        assert names(choose_runs(study).text) == listed
        assert all((ROOT / f"config/reference/{name}.yaml").exists() for name in listed)


@pytest.mark.parametrize("study", STUDIES)
def test_the_readers_runs_do_not_displace_the_reference_runs(current, study):
    choice = choose_runs(study, current_run=current)
    assert names(choice.text) == reference_runs()[study]
    assert names(choice.own)[:2] == ["current", "007"]
    assert names(choose_runs(study, article="current", current_run=current).text)[0] == "current"
    assert names(choose_runs(study, ["007"], current_run=current).text) == ["007"]


def test_the_current_run_joins_the_figures_once(current):
    assert names(choose_runs("mail", current_run=current).drawn("mail_times")) == [
        "linux-mail-times",
        "current",
    ]
    assert names(choose_runs("mail", ["current"], current_run=current).drawn("mail_times")) == ["current"]


@pytest.mark.parametrize("runs", ["linux-all", ["linux-al"]])
def test_wrong_runs_get_one_message_with_the_choices(runs):
    for start in (lambda: choose_runs("mail", runs), lambda: Summary(runs, EVIDENCE)):
        with pytest.raises(UserError, match=r"Give a list.*'linux-all'") as refusal:
            start()
        assert refusal.value._render_traceback_() == str(refusal.value).splitlines()


def test_an_unknown_kind_of_evidence_gets_the_choices():
    with pytest.raises(UserError, match="'analogue'"):
        Summary(None, ["analog"])


def test_a_choice_that_leaves_no_data_says_so(capsys):
    Study("mail", Parameters.saved(), ["linux-images"]).describe_runs()
    Summary(["current"], ["native"]).say_what_is_left_out()
    shown = capsys.readouterr().out
    assert "No chosen run has measured this study" in shown and "leave no finding" in shown


def test_runs_filters_the_scorecard():
    assert "linux-mail-times" in set(Summary(None, EVIDENCE).scorecard.run)
    rows = Summary(["linux-all"], EVIDENCE).scorecard
    assert set(rows.run) == {"linux-all", ""}
    assert rows.id.nunique() == pd.read_csv(COMMITTED).id.nunique()


def built_for_mail(current):
    """The claims of a build that selected only the mail study."""
    Study("mail", Parameters.saved(), current_run=current).claims_table().to_csv("mail.csv", index=False)
    scorecard.read_claims(["mail.csv"]).to_csv(current.with_name("claims.csv"), index=False)
    return Summary(None, EVIDENCE, current)


@pytest.mark.parametrize(
    ("evidence", "order"),
    [("native", ["current", "linux-mail-times", ""]), ("analogue", ["linux-mail-times", "current", ""])],
)
def test_the_readers_native_evidence_leads_the_scorecard_and_changes_no_text(
    tmp_path, monkeypatch, mail_run, evidence, order
):
    monkeypatch.chdir(tmp_path)
    summary = built_for_mail(
        mail_run(tmp_path / "results/run", lambda times: times.assign(evidence=evidence))
    )
    assert list(summary.scorecard.query("id == 'M4'").run) == order
    assert list(summary.verdicts_behind_the_text()) == list(
        Summary(None, EVIDENCE).verdicts_behind_the_text()
    )


def test_a_build_of_one_study_keeps_the_whole_scorecard_and_says_so(current, capsys):
    summary = built_for_mail(current)
    assert set(summary.scorecard.query("verdict != 'untested'").study) == set(STUDIES)
    summary.say_what_is_left_out()
    assert "The last build left out file compression, disk images and" in capsys.readouterr().out
