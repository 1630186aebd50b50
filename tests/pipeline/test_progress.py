"""The one progress bar of a run, and what a default run asks of each kind of target."""

import os
import sys

import pytest

from fslab import config
from fslab.hosts.site import Site
from fslab.pipeline import progress
from fslab.pipeline.plan import plan
from fslab.runtime.console import say
from support.environment import linux_only


@pytest.fixture
def clock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    progress.FILE.parent.mkdir()
    now = [1000.0]
    monkeypatch.setattr(progress.time, "time", lambda: now[0])
    return now


def test_without_a_terminal_it_prints_at_each_tenth_with_the_time_left_at_the_runs_own_pace(clock, capsys):
    progress.begin(6000)
    for _ in range(100):
        clock[0] += 120
        progress.starting("mail/sizes", "one step")
        progress.advance(60)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 10 and "one step" not in lines[0]
    assert lines[4] == "[##########..........]  50%, about 1 hour and 39 minutes left"


def test_on_a_terminal_it_stays_on_one_line_which_a_message_replaces(clock, monkeypatch):
    screen, terminal = os.openpty()
    with open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        progress.begin(600)
        for _ in range(3):
            progress.starting("mail/sizes")
            progress.advance(100)
        say("A warning.")
        shown = b""
        while not shown.endswith(b"\n"):
            shown += os.read(screen, 4096)
    os.close(screen)
    assert shown.count(b"left: mail/sizes") == 3 and shown.count(b"\n") == 1
    assert shown.endswith(b"\x1b[K\rA warning.\r\n")


def titles(scratch, **settings):
    with Site(config.load({"scratch": [str(scratch)], "studies": "images,enumeration"}, settings)) as site:
        return {planned.title for planned in plan(site)} - {"enumeration/replay"}


@linux_only
def test_the_default_scale_leaves_out_an_experiment_until_any_of_its_settings_is_given(scratch_parent):
    usual = titles(scratch_parent)
    assert usual == {"images/banding", "enumeration/workloads"}
    asked = titles(scratch_parent, study={"images": {"space": {"repetitions": 3}}})
    assert asked - usual == {"images/space"}
    assert titles(scratch_parent, scale="full") > asked | {"images/transfer", "enumeration/sweeps"}
