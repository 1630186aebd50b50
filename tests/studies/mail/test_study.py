"""The protocol, from planning to rows."""

import json
import os

import pytest

from fslab import config
from fslab.errors import FslabError, UserError
from fslab.hosts.site import Site
from fslab.studies import mail
from fslab.studies.mail import archive, corpus, measure
from fslab.studies.mail.experiments import PROGRAMS
from support.environment import require

TINY = {
    "sized": {"compressions": ["gzip-5"], "ashifts": [9], "messages": 60},
    "timed": {"copied": ["lzjb"], "served": ["lzjb"], "messages": 30, "repetitions": 1},
    "predicted": {"compressions": ["lz4"], "repetitions": 1},
}


def plan(scratch, **settings):
    with Site(config.load({"scale": "smoke", "scratch": [str(scratch)]}, settings)) as site:
        return {unit.name: unit for unit in mail.units(site)}


def rows_of(site, *names):
    steps = [step for unit in mail.units(site) if unit.name in names for step in unit.steps]
    return [row for step in steps for row in step.work()]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "does not exist"),
        ("dangling", "does not exist"),
        ("fifo", "neither a file nor a folder"),
        ("nothing", "holds no mail"),
        ("indexes", "holds no mail"),
        ("maildir", "holds no mail"),
    ],
)
def test_a_bad_mail_path_is_refused_before_anything_is_written(put, tmp_path, scratch_parent, name, cause):
    put(tmp_path, {"nothing": b"", "indexes/.DS_Store": b"x", "indexes/dovecot.index": b"x"})
    put(tmp_path, {"maildir/cur/.keep": b"", "maildir/subscriptions": b"x", "maildir/tmp/1": b"x"})
    (tmp_path / "dangling").symlink_to("dangling")
    os.mkfifo(tmp_path / "fifo")
    with pytest.raises(UserError, match=f"{cause}(.*\n)+.*Set mail to"):
        plan(scratch_parent, mail=str(tmp_path / name))
    assert not os.listdir(scratch_parent)


@pytest.mark.parametrize("locked", ["", "folder", "folder/message"])
def test_unreadable_mail_is_refused(put, sshd, locked):
    root = put(sshd.home / "mail", {"fine": b"x", "folder/message": b"x"})
    (root / locked).chmod(0o700)
    with pytest.raises(UserError, match="cannot be read"):
        plan(sshd.home, mail="~/mail", target="as-sh")


def test_planning_counts_what_staging_finds(put, tmp_path, scratch_parent, fs_mail):
    names = ["-rf", "two words", "it's", "line\n-break 1 2 3 4", "Permission denied", "r\xe9sum\xe9/a"]
    root = put(
        tmp_path / "-my mail", dict.fromkeys([*names, ".hidden"], b"From: a") | {"Inbox.msf": b"index"}
    )
    (root / "loop").symlink_to(".")
    os.mkfifo(root / "fifo")
    staged = fs_mail("stage", root, tmp_path / "copy")
    private = plan(scratch_parent, mail=str(root))["sizes"].private
    assert (private["messages"], private["bytes"]) == (staged["messages"], staged["bytes"]) == (6, 42)


def test_the_study_says_what_it_left_out(make_site, put, tmp_path, capsys):
    put(tmp_path, {"Mail/1.eml": b"Subject: x\n", "prefs.js": b"x" * 1000, "abook.mab": b"x" * 2000})
    site = make_site("fs-zsize", mail=str(tmp_path), study={"mail": TINY})
    rows = [row.values for row in rows_of(site, "predicted") if row.table == "predicted"]
    assert {row["messages"] for row in rows} == {1}
    assert f"mail: 2, with 3 KB. The largest is '{tmp_path}/abook.mab'." in capsys.readouterr().err


def test_without_the_corpus_the_mail_is_synthetic_and_says_so(scratch_parent, tmp_path, monkeypatch):
    monkeypatch.setenv("FSLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(corpus, "SOURCES", {})
    assert {unit.parameters["corpus"] for unit in plan(scratch_parent).values()} == {"synthetic"}


def test_each_repetition_has_every_condition_in_a_new_order(scratch_parent):
    steps = plan(scratch_parent, study={"mail": {"corpus": "synthetic"}})["times"].steps
    first, second = ([(s.label, s.name[:-2]) for s in steps if s.name.endswith(n)] for n in "01")
    assert first != second
    assert sorted(first) == sorted(second)


@pytest.mark.parametrize(
    ("device_bytes", "misses", "cold"),
    [
        (900, None, True),
        (None, 9, True),
        (0, None, False),
        (0, 10, False),
        (900, 0, False),
        (None, None, False),
    ],
)
def test_a_cold_read_needs_its_proof(device_bytes, misses, cold):
    assert measure.proves_cold(device_bytes, misses, 1000, 10) is cold


def test_the_prediction_at_the_posts_size_is_labelled_synthetic(make_site, monkeypatch):
    monkeypatch.setattr(mail.experiments, "POST_MESSAGES", 200)
    site = make_site(*PROGRAMS, study={"mail": {"predicted": {"compressions": ["lzjb"], "post_size": True}}})
    rows = rows_of(site, "post-size")
    labels = {(row.table, row.evidence, row.values["corpus"], row.values["messages"]) for row in rows}
    assert labels == {("post_size", "modelled", "synthetic", 200)}
    assert not os.listdir(site.scratch.work)


@pytest.mark.root
def test_a_users_mbox_is_measured_and_stays_private(make_site, put, tmp_path):
    require("zfs-fuse")
    message = b"From secret@example.org Sat Oct  5 17:23:18 2002\n\n" + b"a secret\n" * 300 + b"\n"
    box = put(tmp_path, {"secret box": message * 80}) / "secret box"
    site = make_site(*PROGRAMS, mail=str(box), study={"mail": TINY})
    rows = rows_of(site, "predicted", "sizes", "times")
    times = {row.values["workload"]: row for row in rows if row.table == "times"}
    assert times.keys() == {*measure.COPIES, *measure.SERVICES}
    assert {row.evidence for row in times.values()} == {"analogue"}
    assert times["cold read"].values["cold"] is True
    size, expected = (next(row.values for row in rows if row.table == name) for name in ("sizes", "expected"))
    assert (size["messages"], size["source_messages"], size["input_bytes"]) == (60, 80, 60 * len(message))
    assert size["allocated_bytes"] == expected["data_bytes"] == 60 * 512
    assert "secret" not in json.dumps([row.values for row in rows])
    assert box.read_bytes() == message * 80


@pytest.mark.root
def test_a_copy_that_differs_is_a_failure(make_site, put):
    require("zfs-fuse")
    site = make_site(*PROGRAMS, study={"mail": TINY | {"corpus": "synthetic"}})
    sample = archive.choose(site).sample(60, site.config.study["mail"]["sized"]["bytes"])
    os.truncate(f"{sample.path}/00000/00000007", 10)
    with pytest.raises(FslabError, match="does not read back"):
        rows_of(site, "sizes")


@pytest.mark.root
def test_sizes_over_ssh_equal_local_ones(sshd, scratch_parent):
    require("zfs-fuse")
    found = []
    for target in (None, "as-root"):
        settings = {
            "scale": "smoke",
            "scratch": [str(scratch_parent)],
            "target": target,
            "study": {"mail": TINY},
        }
        with Site(config.load(settings)) as site, site.open(PROGRAMS):
            found.append([dict(row.values) for row in rows_of(site, "sizes")])
    (local, local_model), (remote, remote_model) = found
    assert local_model == remote_model
    # ZFS compresses its metadata, which holds the time of day and random salts.
    assert local.pop("used_bytes") == pytest.approx(remote.pop("used_bytes"), abs=2048)
    assert local == remote


@pytest.mark.parametrize(("named", "doubled"), [(["gzip-5"], 1), (["gzip-9"], 2), ([], 2)])
def test_two_writers_copy_with_the_settings_named_or_else_with_all(scratch_parent, named, doubled):
    steps = plan(scratch_parent, study={"mail": {"timed": {"two_writers": named}}})["times"].steps
    names = [step.name for step in steps]
    assert (names.count("one writer 0"), names.count("two sharing 0")) == (2, doubled)
