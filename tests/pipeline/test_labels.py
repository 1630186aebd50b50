"""The names that users give their scratch folders."""

import re

import pytest

from fslab import config
from fslab.errors import UserError
from fslab.hosts.site import Site
from fslab.pipeline.plan import plan
from fslab.studies.images import conditions

AWKWARD = ["a/../../b $(x) \"; '", "Büro #2 & 50% {_}"]


def labels(*layers):
    return config.load(*layers).scratch_labels


def test_folders_are_numbered_unless_they_are_labelled():
    assert labels({"scratch": "/a,/b"}) == ["scratch 1", "scratch 2"]
    assert labels({"scratch": "/a,/b", "labels": "External SSD, 007"}) == ["External SSD", "007"]


def test_labels_do_not_pass_to_other_folders():
    file = {"scratch": ["/a", "/b"], "labels": ["SSD", "Disk"]}
    assert labels(file, {"seed": 2}) == ["SSD", "Disk"]
    assert labels(file, {"scratch": "/b,/a"}) == ["scratch 1", "scratch 2"]
    assert labels(file, {"scratch": "/c", "labels": "Stick"}) == ["Stick"]
    assert labels({"labels": "Stick"}, {"scratch": "/c"}) == ["Stick"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (["SSD"], "one label for each scratch folder"),
        (["SSD", "SSD"], "A different name"),
        *((["SSD", bad], "one line of up to 32") for bad in ("", "x" * 33, "a\nb", "a\n", "SSD ", "=1+1")),
    ],
)
def test_a_bad_label_is_refused(given, words):
    with pytest.raises(UserError, match=words):
        labels({"scratch": "/a,/b", "labels": given})


@pytest.fixture
def labelled(scratch_parent):
    folders = [scratch_parent / name for name in "12"]
    for folder in folders:
        folder.mkdir()
    return {"scale": "smoke", "scratch": list(map(str, folders)), "labels": AWKWARD}


def test_a_label_names_no_unit(labelled):
    with Site(config.load(labelled, {"studies": "images"})) as site:
        units = plan(site)
    assert units
    assert all(re.fullmatch("[a-z0-9-]+", planned.folder.name) for planned in units)


def test_a_label_reaches_the_run_but_no_path(labelled, make_site):
    site = make_site(**labelled)
    for label, each in zip(AWKWARD, conditions.at_every_location(site, [conditions.HOST], 1), strict=True):
        assert each.columns["location"] == each.volume.describe()["scratch"] == label
        with each.volume as volume:
            assert re.fullmatch(r"[\w/-]+", volume.path.removeprefix(volume.scratch.work), re.ASCII)
