"""A run of the user's never takes the place of one that comes with fslab."""

import shutil

import pytest

from fslab.analysis.runs import load_runs
from fslab.commands.keep import keep_run
from fslab.errors import UserError
from fslab.runtime.paths import ROOT
from support.pipeline import fslab


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", [["keep"], ["scan", "disk.img", "--keep"]])
def test_the_name_of_a_reference_run_is_refused(tmp_path, smoke_copy, command):
    smoke_copy(tmp_path / "results/run")
    assert "yours would hide" in fslab(tmp_path, *command, "linux-mail", status=2)
    assert not (tmp_path / "data").exists()


def test_a_run_that_was_kept_under_such_a_name_is_refused_until_it_is_renamed(tmp_path, smoke_copy):
    own = keep_run(smoke_copy(tmp_path / "run"), tmp_path / "data/runs", "mine")
    hiding = own.rename(own.with_name("linux-mail"))
    with pytest.raises(UserError, match=f"{hiding} would hide .*\nRename"):
        load_runs()
    hiding.rename(own)
    assert [run.scale == "smoke" for run in load_runs(names=["mine", "linux-mail"])] == [True, False]


def test_a_copy_of_a_reference_run_hides_nothing(tmp_path):
    shutil.copytree(ROOT / "data/runs/linux-mail", tmp_path / "data/runs/linux-mail")
    assert [run.name for run in load_runs()].count("linux-mail") == 1
