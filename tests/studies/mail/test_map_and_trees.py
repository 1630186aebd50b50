"""The map of layouts and the test of the model on other trees."""

import base64
import json
import os
import random
from functools import partial

import pandas as pd
import pytest

from fslab.errors import Unavailable
from fslab.studies import mail
from fslab.studies.mail import trees
from fslab.studies.mail.experiments import PROGRAMS
from support.columns import explained_columns
from support.environment import require


def steps_of(site, name):
    return [step for unit in mail.units(site) if unit.name == name for step in unit.steps]


def mapped(make_site, put, folder, *mixes):
    """The rows of a map of 128 messages, each with 1 KiB that does not shrink."""
    text = (base64.encodebytes(random.Random(number).randbytes(1024))[:1010] for number in range(128))
    put(folder, {f"cur/{number}": b"Subject: hi\n\n" + body + b"\n" for number, body in enumerate(text)})
    plan = {"compressions": ["off"], "ashifts": [12], "layouts": ["single", "raidz2:6"], "mixes": [*mixes]}
    site = make_site(*PROGRAMS, mail=str(folder), study={"mail": {"mapped": plan}})
    rows = [row.values for step in steps_of(site, "map") for row in step.work()]
    assert all(row.keys() <= explained_columns("mail_map") for row in rows)
    return pd.DataFrame(rows)


def test_attachments_bring_raidz_from_a_mirrors_cost_towards_its_own(make_site, put, tmp_path):
    rows = mapped(make_site, put, tmp_path, {}, {"every": 4, "size": "128KB"})
    space = rows.pivot(index="attach_every", columns="layout", values="disk_bytes")
    small, large = space["raidz2:6"] / space["single"]
    assert 2.7 < small <= 3 and 1.5 < large < 1.8
    assert set(rows.messages) == {128}
    assert rows.input_bytes.max() - 128 * 1024 == pytest.approx(32 * 128_000, rel=0.4)


def test_dovecot_packs_the_mail_and_keeps_what_is_expunged_until_the_purge(make_site, put, tmp_path):
    require("doveadm")
    rows = mapped(make_site, put, tmp_path, {"mdbox": True}).query("layout == 'raidz2:6'")
    maildir, delivered, expunged, purged = rows.itertuples()
    assert (delivered.messages, delivered.input_bytes) == (128, 128 * 1024)
    assert (
        (purged.messages, purged.input_bytes) == (86, 86 * 1024) == (expunged.messages, expunged.input_bytes)
    )
    assert delivered.disk_bytes < maildir.disk_bytes / 2
    assert purged.disk_bytes < expunged.disk_bytes >= delivered.disk_bytes
    assert 1 < purged.rewritten_bytes / purged.input_bytes < 1.3


def test_dovecot_works_for_a_user_who_is_not_root(sshd, make_site, put):
    require("doveadm")
    make = partial(make_site, target="as-sh", scratch=[str(sshd.home)])
    rows = mapped(make, put, sshd.home / "mail", {"mdbox": True}).query("layout == 'single'")
    assert list(rows.messages) == [128, 128, 86, 86]


def test_a_missing_tree_is_skipped_with_the_cure(make_site, tmp_path):
    checked = {"trees": {"source": str(tmp_path / "absent")}, "cases": [{"compression": "lz4", "ashift": 9}]}
    (step,) = steps_of(make_site(study={"mail": {"checked": checked}}), "trees")
    with pytest.raises(Unavailable, match=r"checked\.trees\.source"):
        list(step.work())


@pytest.mark.guest
def test_a_tree_is_predicted_encrypted_and_with_a_special_vdev(make_site, put, tmp_path):
    generator = random.Random(0)
    words = [generator.randbytes(generator.randint(1, 4)).hex().encode() for _ in range(2000)]
    sizes = [int(generator.lognormvariate(6.5, 1.8)) for _ in range(300)]
    files = {f"secret{n % 40}/{n}": b" ".join(generator.choices(words, k=k)) for n, k in enumerate(sizes)}
    put(tmp_path, files)
    os.link(tmp_path / "secret0/0", tmp_path / "hard")
    os.symlink("secret0", tmp_path / "soft")
    special = {"layout": "raidz2:6", "special_small_blocks": 8192}
    cases = [
        {"compression": "lz4", "ashift": 9, "encrypted": True},
        {"compression": "lz4", "ashift": 12, **special},
    ]
    site = make_site(
        "fs-zsize", study={"mail": {"checked": {"trees": {"other": str(tmp_path)}, "cases": cases}}}
    )
    for step in trees.checked(site).steps:
        if obstacle := step.obstacle():
            pytest.skip(obstacle)
        measured, expected = (row.values for row in step.work())
        assert expected["used_bytes"] == pytest.approx(measured["used_bytes"], rel=0.02)
        # The pool's own records are on the special vdev too.
        assert measured["special_bytes"] - expected["special_bytes"] == pytest.approx(0, abs=400_000)
        assert measured["files"] == 300 and "secret" not in json.dumps([measured, expected])
