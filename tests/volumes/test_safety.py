"""Nothing is unmounted, detached or deleted unless this project made it."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from fslab import config
from fslab.commands.clean import clean
from fslab.errors import FslabError, UserError
from fslab.hosts.site import Site
from fslab.volumes.loop import LoopImage, is_mounted

OURS = f"fslab-scratch-{os.getuid()}"


def settings(parent):
    return config.load({"scratch": [str(parent)]})


def loops_of(path):
    return subprocess.run(["losetup", "-j", path], capture_output=True, text=True, check=True).stdout


def test_a_link_in_place_of_our_folder_is_refused(scratch_parent, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / ".fslab-scratch").touch()
    (tmp_path / "work" / "thesis").touch()
    (scratch_parent / OURS).symlink_to(tmp_path)
    with pytest.raises(UserError, match="symbolic link"):
        clean(settings(scratch_parent))
    assert (tmp_path / "work" / "thesis").exists()


def test_an_unmarked_folder_of_our_name_is_refused(scratch_parent):
    (scratch_parent / OURS / "work").mkdir(parents=True)
    with pytest.raises(UserError, match="did not make it"):
        clean(settings(scratch_parent))
    assert (scratch_parent / OURS / "work").exists()


def test_a_linked_scratch_location_is_used_and_only_our_folder_is_removed(scratch_parent, tmp_path):
    (tmp_path / "link").symlink_to(scratch_parent)
    (scratch_parent / "thesis").touch()
    with Site(settings(tmp_path / "link")) as site, site.open():
        assert Path(site.scratch.root).parent == scratch_parent
    clean(settings(tmp_path / "link"))
    assert [path.name for path in scratch_parent.iterdir()] == ["thesis"]


def test_removal_follows_no_link_and_never_leaves_our_folder(make_site, tmp_path):
    scratch = make_site().scratch
    (tmp_path / "thesis").touch()
    Path(scratch.work, "link").symlink_to(tmp_path)
    for path in (f"{scratch.work}/link/thesis", f"{scratch.work}/../..", scratch.root, str(tmp_path)):
        with pytest.raises(FslabError, match="Refusing"):
            scratch.remove(path)
    scratch.remove(f"{scratch.work}/link")
    assert (tmp_path / "thesis").exists()
    assert not list(Path(scratch.work).iterdir())


def test_the_draft_of_a_journal_entry_does_not_stop_cleaning(scratch_parent):
    with Site(settings(scratch_parent)) as site:
        site.scratch.claim()
        Path(site.scratch.journal.folder, "000000001.json.new").touch()
    clean(settings(scratch_parent))
    assert not list(scratch_parent.iterdir())


def test_planning_against_a_site_writes_nothing(scratch_parent):
    with Site(settings(scratch_parent)) as site, pytest.raises(UserError, match=r"needs 1 EB .* free"):
        site.scratch.require_space(10**18, "This")
    assert not list(scratch_parent.iterdir())


def test_a_second_run_waits_for_the_first_and_says_so(scratch_parent, tmp_path, capsys):
    entered = threading.Event()

    def second():
        with Site(settings(tmp_path)) as site, site.open():
            entered.set()

    thread = threading.Thread(target=second)
    with Site(settings(scratch_parent)) as first, first.open():
        thread.start()
        while "Waiting for it" not in capsys.readouterr().err:
            assert not entered.wait(0.05)
    thread.join()
    assert entered.is_set()


@pytest.mark.root
@pytest.mark.parametrize("filesystem", ["ext4", "btrfs"])
def test_a_loop_image_reads_cold_and_cleans_up_after_an_error(make_site, filesystem):
    site = make_site()
    volume = LoopImage(site, "image", 200 << 20, filesystem=filesystem)
    with pytest.raises(ZeroDivisionError), volume:
        Path(volume.path, "file").write_bytes(content := os.urandom(1 << 20))
        volume.make_cold()
        before = volume.bytes_read()
        assert Path(volume.path, "file").read_bytes() == content
        assert volume.bytes_read() - before >= len(content)
        volume.check()
        with pytest.raises(FslabError):
            site.scratch.remove(volume.path)
        assert Path(volume.path, "file").exists()
        raise ZeroDivisionError
    assert not is_mounted(site.host, volume.path)
    assert not list(Path(site.scratch.work).iterdir())
    assert not list(Path(site.scratch.journal.folder).iterdir())


@pytest.mark.root
def test_a_loop_number_that_was_reused_is_left_alone(make_site, tmp_path):
    site = make_site()
    with LoopImage(site, "image", 64 << 20) as volume:
        entries = {path: path.read_text() for path in Path(site.scratch.journal.folder).iterdir()}
    theirs = tmp_path / "image.img"
    theirs.write_bytes(bytes(1 << 20))
    attach = subprocess.run(
        ["losetup", "--find", "--show", theirs], capture_output=True, text=True, check=True
    )
    try:
        for path, text in entries.items():
            assert volume.device not in text
            path.write_text(text)
        assert site.scratch.journal.recover() == ["linux-mount", "loop"]
        Path(site.scratch.journal.folder, "9.json").write_text(
            json.dumps({"kind": "loop", "fields": {"file": str(theirs)}})
        )
        with pytest.raises(FslabError, match="Refusing"):
            site.scratch.journal.recover()
        Path(site.scratch.journal.folder, "9.json").unlink()
        assert loops_of(theirs)
    finally:
        subprocess.run(["losetup", "--detach", attach.stdout.strip()], check=True)
