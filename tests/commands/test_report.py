"""`fslab report`, and the command that a report gives for repeating its run."""

import json
import shlex
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from fslab import cli, config
from fslab.analysis.run_report.whole import command
from fslab.commands import report as reporting
from fslab.config.workflow import run_config
from fslab.errors import UserError
from fslab.pipeline.privacy import public_config
from fslab.runs.reading import load_run
from fslab.runtime.console import say
from fslab.runtime.paths import ROOT


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(*words):
    return CliRunner().invoke(cli.app, ["report", *map(str, words)], catch_exceptions=False).stdout


def flat(text):
    return " ".join(text.split())


def test_it_answers_in_one_screen_and_keeps_the_tables_and_claims_for_all(tmp_path, smoke_copy):
    smoke_copy(tmp_path / "results/run")
    short, whole = report(), flat(report("--all"))
    assert len(short.splitlines()) <= 50 and max(map(len, short.splitlines())) <= 80
    assert whole.startswith(flat(short))
    assert "Do: Use zstd" in short and "(M1)" not in short
    assert "Other work disturbed the timings of compression, images, mail and enumeration" in flat(short)
    assert "smoke scale only tests the pipeline" in flat(short)
    for title in ("File compression", "Disk images", "Mail on ZFS", "Listing many files"):
        assert f"{title}, on scratch 1" in whole
        assert f"{title}: the post's claims" in whole
    assert "“gzip-5 is the most efficient” (M1): measured, with no verdict." in whole
    assert "(M5): inconclusive." in whole


def test_a_figure_stands_beside_the_papers_and_the_posts(tmp_path):
    shutil.copytree(ROOT / "data/runs/linux-workloads", tmp_path / "results/run")
    (study,) = json.loads(report("--json"))["runs"][0]["studies"]
    name_order, mail = study["answers"]
    assert (name_order["holds"], name_order["paper_holds"], name_order["post"]) == (True, True, "15 to 20×")
    assert mail["holds"] and mail["paper"] == mail["figure"]
    assert f"Paper: {flat(name_order['paper'])}, also yes. Post: 15 to 20×, also yes." in flat(report())
    assert study["sections"][0]["advice"] == [name_order["advice"]]


@pytest.mark.parametrize(("factor", "marked"), [(1.15, False), (2, True)])
def test_drift_between_runs_is_no_change_but_half_the_speed_is(tmp_path, mail_run, factor, marked):
    def steady(times, factor=1):
        return times.assign(
            seconds=factor * np.random.default_rng(len(str(factor))).lognormal(0, 0.01, len(times))
        )

    mail_run(tmp_path / "data/runs/before", steady)
    mail_run(tmp_path / "data/runs/after", lambda times: steady(times, factor))
    pairs = json.loads(report("before", "after", "--json"))["comparison"]
    assert {pair["changed"] for pair in pairs if pair["title"] == "Speed"} == {marked}


def test_escape_sequences_in_a_run_do_not_reach_the_terminal(tmp_path, mail_run, capsys):
    escape = "\x1b]0;title\x07\x9b2J"
    machine = json.loads((ROOT / "data/runs/linux-mail/run.json").read_text())["machine"]
    folder = mail_run(tmp_path / f"run{escape}", machine=[machine[0] | {"cpu": f"Fast {escape}"}])
    say(f"Cannot read {folder}.")
    # Called directly, since Click's test runner would strip some sequences by itself.
    shown = [
        reporting.report(runs, False, whole=True) for runs in ([str(folder)], [str(folder), "linux-mail"])
    ]
    assert r"Fast \x1b]0;title\x07" in flat(shown[0])
    assert not set("".join([*shown, capsys.readouterr().err])) & set("\x1b\x07\x9b")


def test_a_run_is_a_kept_name_or_a_folder(tmp_path, mail_run):
    by_name, by_folder = (
        json.loads(report(run, "--json")) for run in ("linux-mail", mail_run(tmp_path / "a b"))
    )
    assert by_name["runs"][0]["studies"][0]["verdicts"] == by_folder["runs"][0]["studies"][0]["verdicts"]
    assert by_name["runs"][0]["command"] == "./run --configfile config/reference/linux-mail.yaml"


@pytest.mark.parametrize(
    ("words", "cause"), [((), "Nothing has been measured"), (["nope"], "no run called nope")]
)
def test_a_missing_run_gets_the_choices(words, cause):
    with pytest.raises(UserError, match=f"(?s){cause}.*linux-mail"):
        report(*words)


def test_two_runs_show_what_changed_and_nothing_else(tmp_path, mail_run):
    def upgrade(times):
        noise = np.random.default_rng(0).lognormal(0, 0.03, len(times))
        slower = (times.compression == "gzip-5") & (times.workload == "delivery")
        return times.assign(seconds=times.seconds * noise * np.where(slower, 4, 1))

    mail_run(tmp_path / "data/runs/before")
    mail_run(tmp_path / "data/runs/after", upgrade)
    pairs = json.loads(report("before", "after", "--json"))["comparison"]
    (changed,) = [pair for pair in pairs if pair["changed"]]
    assert (changed["row"], changed["column"]) == ("gzip-5", "delivery")
    assert changed["ratio"]["low"] < 0.25 < changed["ratio"]["high"] < 0.5
    text = flat(report("before", "after"))
    assert f"hypervisor's cache. 1 of the {len(pairs)} shared measures changed" in text
    assert "after / before" in text


def test_runs_of_different_sizes_or_studies_say_so(tmp_path, smoke_copy):
    assert "share no measure" in report("linux-mail", "linux-images")
    text = report("linux-mail", smoke_copy(tmp_path / "small"), "--json")
    assert "NaN" not in text
    speeds = [pair for pair in json.loads(text)["comparison"] if pair["title"] == "Speed"]
    assert {pair["changed"] for pair in speeds} == {None}
    assert all("500 messages" in pair["caveat"] and "100 messages" in pair["caveat"] for pair in speeds)


def test_the_printed_command_gives_the_same_settings(tmp_path, mail_run):
    public = {
        "scale": "smoke",
        "studies": "mail,enumeration",
        "seed": 7,
        "sudo": True,
        "labels": ["Joe's SSD, 2 TB", "50% & more"],
        "study.enumeration.churn": 0.05,
        "study.enumeration.traced.variants": [],
        "study.mail.timed.copied": ["off", "gzip-5"],
        "study.mail.predicted.zfs_version": "2.10",
        "study.images.transfer.largest": "20MB",
    }
    private = {"scratch": "/secret1,/secret2", "mail": "/secret3", "study.mail.dataset": "tank/secret4"}
    used = config.load(public, private)
    typed = command(load_run(mail_run(tmp_path / "run", config=public_config(used)), "current"))
    assert "secret" not in typed
    for word, value in zip(("FOLDER1,FOLDER2", "PATH", "DATASET"), private.values(), strict=True):
        typed = typed.replace(word, value)
    assert run_config(shlex.split(typed)[1:]) == used
