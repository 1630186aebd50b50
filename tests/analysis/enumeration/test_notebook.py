"""What the notebook's cells compute: on the reference runs, and on made-up runs whose answers are known."""

import math

import matplotlib.pyplot as plt
import pytest

from fslab import traces
from fslab.analysis.article import quoted_keys
from fslab.analysis.stats import Estimate
from fslab.errors import UserError
from support import enumeration_runs as made
from support.enumeration_runs import flat, steep
from support.sections import run_notebook

pytestmark = pytest.mark.pipeline


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    monkeypatch.setattr(plt.Figure, "savefig", lambda *_, **__: None)
    plt.switch_backend("agg")


@pytest.fixture
def analyse(tmp_path, monkeypatch):
    """The notebook's variables after it has run on a made-up run alone."""
    monkeypatch.setenv("FSLAB_KEPT_RUNS", str(tmp_path / "kept"))

    def variables(tables, **parameters):
        current = made.write(tmp_path / "current", **tables)
        return run_notebook("enumeration", {"runs": ["current"], "current_run": current} | parameters)

    return variables


def test_the_reference_runs_supply_every_value_and_bear_out_every_sentence():
    study = run_notebook("enumeration", {"current_run": ""})["study"]
    supplied = {key for key, value in study.values.items() if not value.missing}
    supplied |= {key for key, holds in study.checks.items() if holds}
    figures = {"map", "ageing", "workloads", "errors", "cause", "decay", "apple"}
    assert set(quoted_keys("enumeration")) - supplied == figures


def test_the_main_ratio_is_that_of_the_claim(analyse):
    rows = [
        row | {"repetition": seed}
        for seed in range(3)
        for row in made.traced(lambda cycle, seed=seed: steep(cycle) + 40 * seed**2, flat)
    ]
    study = analyse({"traces": rows})["study"]
    ratio = study.values["model.aged"].quantity
    assert ratio == next(each for each in study.findings(study.runs.text[0]) if each.id == "E1").estimate
    assert 1 < ratio.low < ratio.value < ratio.high


def test_a_volume_that_leaves_the_disk_is_refused_before_anything_is_shown(analyse, capsys):
    with pytest.raises(UserError, match="Lower offset or stretch"):
        analyse({"traces": made.traced(steep, flat)}, stretch=1000)
    assert capsys.readouterr().out == ""


def test_a_run_whose_apfs_failed_at_a_cycle_that_hfsplus_did_not_trace_gives_no_ratio(analyse):
    rows = made.traced(steep, flat, listed=[20])
    study = analyse({"traces": [row for row in rows if row["filesystem"] != "apfs" or row["cycle"] <= 5]})[
        "study"
    ]
    assert "model.aged" not in study.values and "model.slower" not in study.checks


def test_each_control_is_compared_with_its_own_new_tree(analyse):
    rows = [
        made.keys(filesystem, cycle, seed)
        | {"unit": "controls", "jumps": jumps, "requests": 400, "trace": traces.encode(made.trace(jumps))}
        for seed in range(3)
        for filesystem, by_cycle in {"btrfs": (100, 300 + seed), "ext4": (380 + seed, 380 + seed)}.items()
        for cycle, jumps in zip((0, 10), by_cycle, strict=True)
    ]
    found = analyse({"controls": rows})
    assert (found["added"]["btrfs"], found["added"]["ext4"]) == (Estimate(201, 200, 202), Estimate(0, 0, 0))
    assert found["jumping"]["ext4"].value == 0.95
    assert found["slowdown"]["ext4"] == Estimate(1, 1, 1)
    assert found["slowdown"]["btrfs"].value == pytest.approx(3, rel=0.2)
    # Each check needs a file system that this run lacks.
    assert found["study"].values["controls.apfs"].missing
    assert set(found["study"].checks.values()) == {None}


def test_the_law_says_nothing_of_trees_that_were_not_aged(analyse):
    rows = [
        made.keys("apfs", cycle, experiment="uniform", churn=churn)
        | {"hot_share": 1, "used_bytes": 1, "capacity_bytes": 2}
        | {"layout_score": 0.4 * math.exp(-30 * churn * cycle)}
        for churn in (0.001, 0.005, 0.02, 0.08)
        for cycle in range(6)
    ]
    study = analyse({"decay": rows})["study"]
    assert str(study.values["law.half-life"]) == "2.3%"
    assert {key for key, holds in study.checks.items() if holds is not None} == {"law.churns"}
    assert study.checks["law.churns"]
