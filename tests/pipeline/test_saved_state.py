"""What a job has stored is used only while it is whole and still holds."""

import os
from pathlib import Path

import pytest

from fslab import config
from fslab.commands.clean import last_settings
from fslab.errors import Unavailable
from fslab.hosts.site import Site
from fslab.pipeline import plan, stored
from fslab.pipeline.checkpoint import Checkpoint
from fslab.pipeline.jobconfig import LAST_CONFIG
from fslab.pipeline.measure import Measurement
from fslab.runtime.files import write_atomically
from fslab.studies.base import Row, Step, Unit
from fslab.studies.enumeration import conditions
from fslab.studies.enumeration.aged_tree import AgedTree, Trial


@pytest.fixture
def attempt(scratch_parent, tmp_path):
    """Do as a run does for one job, whose second volume needs a tool, and return the steps that ran."""
    folder = tmp_path / "job"

    def run():
        ran = []
        with Site(config.load({"scratch": [str(scratch_parent)]})) as site:

            def step(label, *tools):
                def work():
                    ran.append(label)
                    if obstacle := site.host.needs(*tools):
                        raise Unavailable(obstacle)
                    return [Row("sizes", "native", {})]

                return Step(label, "one", work, 0)

            if stored.needs_measuring(site, folder):
                stored.reopen(folder)
                stored.discard_if_outdated(folder)
                unit = Unit("trial", {}, [step("plain"), step("special", "rare-tool")], [], 0)
                Measurement(site, plan.Planned("mail", unit, "key", {}), folder).run()
        return ran

    run.folder = folder
    return run


@pytest.fixture
def install(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path / 'bin'}")
    return lambda name: (tmp_path / "bin" / name).touch(0o755)


def test_a_step_that_lacked_a_tool_runs_once_it_is_installed_and_nothing_else_does(attempt, install):
    assert attempt() == ["plain", "special"]
    assert attempt() == []
    install("another-tool")
    assert (attempt(), attempt()) == (["special"], [])
    install("rare-tool")
    assert attempt() == ["special"]
    assert [row["volume"] for row in stored.read_rows(attempt.folder)["mail_sizes"]] == ["plain", "special"]
    install("a-third-tool")
    assert attempt() == []


@pytest.mark.parametrize("name", [stored.ROWS, stored.RECORD])
@pytest.mark.parametrize("length", [0, 20])
def test_a_truncated_result_is_measured_again(attempt, install, name, length):
    install("rare-tool")
    attempt()
    os.truncate(attempt.folder / name, length)
    assert attempt() == ["plain", "special"]
    assert stored.is_finished(attempt.folder)


def test_results_of_an_input_that_changed_are_not_resumed(attempt):
    attempt()
    (attempt.folder / stored.OUTDATED).touch()
    assert (attempt(), attempt()) == (["plain", "special"], [])


@pytest.mark.parametrize("damage", [b'{"volume": "v\n', b"\0\0\0\0\n", b"{}\n", b"7\n", b"\xff\n"])
def test_a_damaged_line_of_a_checkpoint_is_dropped_with_all_after_it(tmp_path, damage):
    checkpoint = Checkpoint(tmp_path / "steps")
    for name in "123":
        checkpoint.add("volume", name, 1, [])
    first, _, third = checkpoint.path.read_bytes().splitlines(keepends=True)
    checkpoint.path.write_bytes(first + damage + third)
    Checkpoint(checkpoint.path).add("volume", "again", 1, [])
    assert [step["step"] for step in Checkpoint(checkpoint.path).steps] == ["1", "again"]


@pytest.mark.root
def test_a_truncated_checkpoint_image_is_passed_over(make_site):
    site = make_site("fs-tree")
    trial = Trial("ageing", 0, seed=1, files=20, churn=0.2, cycles=2, min_size=1024, max_size=4096)
    condition = conditions.timed(site, 2**25, conditions.Variants())[1]
    AgedTree(condition, trial, checkpoint_every=1).advance(1)
    site.release_shared()
    (image,) = Path(site.checkpoints()).glob("*/0")
    os.truncate(image, 2**20)
    resumed = AgedTree(condition, trial, checkpoint_every=1)
    resumed.advance(2)
    assert resumed.finish(verify_every=1, fsck=True).values["fsck"]


def test_clean_goes_on_without_the_last_settings_and_says_how_to_give_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    LAST_CONFIG.parent.mkdir()
    LAST_CONFIG.write_text('{"scratch": ["/va')
    assert last_settings() == {}
    assert "fslab clean scratch=" in capsys.readouterr().err


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_is_full(_):
        raise OSError("No space left on device")

    write_atomically(tmp_path / "state", b"old")
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "state", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"state": b"old"}
