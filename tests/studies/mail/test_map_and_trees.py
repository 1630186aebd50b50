"""The map of layouts and the test of the model on other trees."""

import json
import os
import random

import pytest

from fslab.errors import Unavailable
from fslab.studies import mail
from fslab.studies.mail import trees
from fslab.studies.mail.experiments import PROGRAMS
from support.columns import explained_columns


def steps_of(site, name):
    return [step for unit in mail.units(site) if unit.name == name for step in unit.steps]


def test_the_map_sizes_the_same_mail_as_files_and_as_mboxes(make_site, put, tmp_path):
    put(tmp_path, {f"cur/{number}": random.Random(number).randbytes(1024) for number in range(128)})
    mapped = {"compressions": ["off"], "ashifts": [12], "layouts": ["single", "raidz2:6"]}
    site = make_site(*PROGRAMS, mail=str(tmp_path), study={"mail": {"mapped": mapped}})
    (step,) = steps_of(site, "map")
    rows = {(row.values["store"], row.values["layout"]): row.values for row in step.work()}
    # 128 sectors or 32, and on RAIDZ2 each small file has two more of parity where a record has half.
    for layout, sectors in (("single", 128 - 32), ("raidz2:6", 3 * 128 - 48)):
        more = rows["Maildir", layout]["disk_bytes"] - rows["mbox", layout]["disk_bytes"]
        assert sectors <= more / 4096 <= 1.4 * sectors
    assert all(row.keys() <= explained_columns("mail_map") for row in rows.values())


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
