"""Failing, skipping and resuming, and the run that units add up to."""

import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from fslab import config
from fslab.analysis.scope import disturbed
from fslab.commands.keep import keep_run
from fslab.errors import CommandError, Unavailable, UserError
from fslab.hosts import machine
from fslab.hosts.site import Site
from fslab.pipeline import plan
from fslab.pipeline.assemble import assemble
from fslab.pipeline.checkpoint import Checkpoint
from fslab.pipeline.ending import sum_up
from fslab.pipeline.measure import Measurement
from fslab.pipeline.stored import is_finished, read_record
from fslab.runs.reading import load_run
from fslab.studies.base import Row, Step, Unit

LABELS = ['a "quoted", é\nlabel', "NA", "007", "50% $&_"]


@pytest.fixture
def site(scratch_parent):
    with Site(config.load({"scale": "smoke", "scratch": [str(scratch_parent)]})) as site:
        yield site


def measure(site, folder, steps):
    Measurement(site, plan.Planned("mail", Unit("trial", {}, steps, [], 0), "key", {}), folder).run()
    return {volume["name"]: volume["status"] for volume in read_record(folder)["volumes"]}


def step(label, name, calls, error=None):
    def work():
        calls.append((label, name))
        yield Row("sizes", "native", {"step": name})
        if error:
            raise error

    return Step(label, name, work, 0)


@pytest.mark.parametrize(("load", "warnings"), [(1000, 1), (0.5, 0)])
def test_a_busy_machine_is_named_before_the_first_step(site, tmp_path, monkeypatch, capsys, load, warnings):
    monkeypatch.setattr(machine, "conditions", lambda _: {"load": load})
    before = []
    measure(site, tmp_path, [Step("a", "one", lambda: before.append(capsys.readouterr().err) or [], 0)])
    assert before[0].count("Stop the other work") == warnings
    assert "Stop the other work" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("at_the_start", "at_ctrl_c", "finished_steps", "marked"),
    [(1000, 1000, 1, True), (1000, 1, 1, True), (1, 1000, 1, True), (1, 1, 1, False), (1000, 1000, 0, False)],
)
def test_steps_that_ran_under_load_stay_marked_when_the_rest_run_on_a_quiet_machine(
    site, tmp_path, monkeypatch, at_the_start, at_ctrl_c, finished_steps, marked
):
    monkeypatch.setattr(Measurement, "_look_at_cpu", lambda _: 1)
    loads = iter([at_the_start, at_ctrl_c])
    monkeypatch.setattr(machine, "conditions", lambda _: {"load": next(loads, 0.5)})
    first = [step("a", "one", [])] * finished_steps
    with pytest.raises(KeyboardInterrupt):
        measure(site, tmp_path / "unit", [*first, step("a", "two", [], KeyboardInterrupt())])
    loads = iter([])
    measure(site, tmp_path / "unit", [*first, step("a", "two", [])])
    assemble(site.config, [tmp_path / "unit"], tmp_path / "run")
    assert disturbed("mail", load_run(tmp_path / "run", "current"), ["trial"]) == marked


def test_busy_loops_beside_a_timed_step_are_seen_and_kept_with_its_rows(site, tmp_path, capsys):
    with ExitStack() as stack:
        for _ in range(2 * os.cpu_count()):
            loop = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(loop.kill)
        measure(site, tmp_path / "unit", [step("a", "one", [])])
    assemble(site.config, [tmp_path / "unit"], tmp_path / "run")
    run = load_run(tmp_path / "run", "current")
    assert disturbed("mail", run, ["trial"])
    assert run.table(next(iter(run.info["tables"]))).free_cpu.between(0.01, 0.79).all()
    assert "other work is disturbing its timings" in capsys.readouterr().err


@pytest.mark.parametrize(("stand_ins", "system"), [("mac", "darwin"), ("freebsd", "freebsd")])
def test_a_run_from_another_system_opens(request, stand_ins, system, scratch_parent, tmp_path):
    request.getfixturevalue(stand_ins)
    with Site(config.load({"scale": "smoke", "scratch": [str(scratch_parent)]})) as site:
        assert measure(site, tmp_path / "unit", [step("a", "one", [])]) == {"a": "ok"}
        assemble(site.config, [tmp_path / "unit"], tmp_path / "run")
    assert load_run(tmp_path / "run", "current").info["machine"][0]["os"] == system


def test_a_paper_without_a_run_of_yours_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert sum_up(config.load({"measure": False}), [], tmp_path)
    assert f"kept runs alone, since there is no run in {tmp_path}/results/run" in capsys.readouterr().out


@pytest.fixture
def run(site, tmp_path):
    measure(site, tmp_path / "unit", [step(label, "one", []) for label in LABELS])
    assemble(site.config, [tmp_path / "unit"], tmp_path / "run")
    return tmp_path / "run"


def test_one_failure_loses_nothing_else_and_is_tried_again(site, tmp_path, capsys):
    def steps(calls, error):
        absent = Unavailable(f"No ZFS under {site.scratch.parent}/x.")
        trio = [("good", None), ("bad", error), ("absent", absent)]
        return [
            step(label, name, calls, why if name == "2" else None) for name in "123" for label, why in trio
        ]

    unit = tmp_path / "unit"
    error = CommandError("fs-copy: cannot write /home/ann/Maildir/love letter: No space left on device")
    assert measure(site, unit, steps([], error)) == {"good": "ok", "bad": "failed", "absent": "skipped"}
    assert not is_finished(unit)

    assemble(site.config, [unit], tmp_path / "run")
    run = load_run(tmp_path / "run", "current")
    assert run.table("mail_sizes").groupby("volume").size().to_dict() == {"good": 3, "bad": 1, "absent": 1}
    assert "No space left on device" in run.info["failed"][0]["reason"]
    public = json.dumps(run.info, ensure_ascii=False)
    assert not any(secret in public for secret in ("ann/", "letter", Path(site.scratch.parent).name))
    assert not sum_up(site.config, [unit], tmp_path)
    assert "FAILED bad" in capsys.readouterr().out

    calls = []
    assert measure(site, unit, steps(calls, None))["bad"] == "ok"
    assert calls == [("bad", "2"), ("absent", "2"), ("bad", "3")]
    assert is_finished(unit)


def test_checkpoint_images_outlive_an_interruption_but_not_their_unit(site, tmp_path):
    def save():
        Path(site.checkpoints(), "image").touch()
        return []

    steps = [Step("volume", "save", save, 0), step("volume", "age", [], KeyboardInterrupt())]
    with pytest.raises(KeyboardInterrupt):
        measure(site, tmp_path, steps)
    assert list(Path(site.scratch.checkpoints).glob("*/image"))
    measure(site, tmp_path, [steps[0], step("volume", "age", [])])
    assert not list(Path(site.scratch.checkpoints).iterdir())


def test_a_failure_in_cleaning_up_does_not_hide_ctrl_c(site, tmp_path):
    def work():
        try:
            raise KeyboardInterrupt
        finally:
            raise CommandError("still mounted")

    calls = []
    with pytest.raises(KeyboardInterrupt):
        measure(site, tmp_path, [Step("first", "one", work, 0), step("second", "one", calls)])
    assert not calls


def test_a_line_cut_short_by_a_kill_is_measured_again(tmp_path):
    first = Checkpoint(tmp_path / "steps")
    first.add("volume", "one", 1, [])
    first.add("volume", "two", 1, [])
    first.path.write_bytes(first.path.read_bytes()[:-9])
    Checkpoint(first.path).add("volume", "three", 1, [])
    assert [step["step"] for step in Checkpoint(first.path).steps] == ["one", "three"]


def test_a_row_without_a_kind_of_evidence_fails(site, tmp_path):
    steps = [Step("model", "one", lambda: [Row("sizes", "modelled", {"bytes": 1})], 0)]
    assert measure(site, tmp_path, steps) == {"model": "failed"}


def test_labels_come_back_from_csv_as_they_were(run):
    assert list(load_run(run, "current").table("mail_sizes").volume) == LABELS


def test_a_run_checked_out_with_crlf_is_whole(run):
    table = run / "mail_sizes.csv"
    table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))
    assert len(load_run(run, "current").table("mail_sizes")) == len(LABELS)


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("mail_sizes.csv", lambda text: text[: text.rindex("trial")], "mail_sizes.csv is truncated"),
        ("run.json", lambda text: text[:-20], "run.json is truncated"),
        ("run.json", lambda text: text.replace('"format": 2', '"format": 3'), "has format 3"),
    ],
)
def test_a_damaged_or_newer_run_is_refused_by_name(run, file, change, words):
    (run / file).write_text(change((run / file).read_text()))
    with pytest.raises(UserError, match=f"The run mine .*{words}"):
        load_run(run, "mine")


def test_keeping_never_replaces_a_run_or_leaves_its_folder(run, tmp_path):
    kept = keep_run(run, tmp_path / "runs", "mac-mini")
    assert load_run(kept, "mac-mini").info == load_run(run, "current").info
    for name, words in [
        ("mac-mini", "exists already"),
        ("../up", "cannot be called"),
        ("current", "cannot be"),
    ]:
        with pytest.raises(UserError, match=words):
            keep_run(run, tmp_path / "runs", name)
