"""The patterns of decay and the other file systems, aged in the guest."""

import pandas as pd
import pytest

from fslab import traces
from fslab.errors import UserError
from fslab.hosts import guest
from fslab.studies import enumeration
from fslab.studies.enumeration.history import PROGRAMS
from support.environment import missing


@pytest.fixture
def measure(make_site):
    def run(name, **settings):
        site = make_site(*PROGRAMS, study={"enumeration": settings})
        (unit,) = (unit for unit in enumeration.units(site) if unit.name == name)
        if reason := guest.unavailable():
            missing(reason)
        rows = [row for step in unit.steps for row in step.work()]
        return (pd.DataFrame(row.values for row in rows if row.table == table) for table in (name, "checks"))

    return run


@pytest.mark.guest
def test_each_pattern_ages_apfs_as_it_says(measure):
    decay = {"files": 1000, "cycles": 2, "churns": [0.1], "hot": 0.2, "fullness": 0.6, "repetitions": 1}
    rows, checks = measure("decay", churn=0.1, decay=decay)
    aged = rows[rows.cycle == 2].set_index("experiment")
    assert aged.hot_share.to_dict() == {"uniform": 1, "clustered": 0.2, "full": 1}
    assert aged.layout_score["uniform"] < aged.layout_score["clustered"] < rows.layout_score[0]
    fullness = aged.used_bytes / aged.capacity_bytes
    assert fullness["full"] == pytest.approx(0.6, abs=0.02)
    assert fullness["uniform"] < 0.1
    assert list(checks.fsck) == [True] * 3
    assert "trace" not in rows


@pytest.mark.guest
def test_five_file_systems_hold_the_same_tree_and_are_traced_by_the_kernel(measure):
    rows, checks = measure("controls", cycles=2, controls={"files": 300, "repetitions": 1})
    assert list(checks.filesystem) == ["apfs", "hfsplus", "ext4", "xfs", "btrfs"]
    assert checks.fsck.all()
    assert {*checks.verified_bytes} == {checks.tree_bytes[0]}
    kept = rows.dropna(subset="trace")
    assert list(kept.cycle) == [0, 2] * 5
    assert [traces.counts(traces.decode(text))["bytes"] for text in kept.trace] == list(kept.bytes)
    assert (rows.bytes > 300 * 50).all()


def test_more_churn_than_the_hot_folders_hold_is_refused(measure):
    with pytest.raises(UserError, match=r"churn above decay\.hot"):
        measure("decay", decay={"churns": [0.2], "repetitions": 1})
