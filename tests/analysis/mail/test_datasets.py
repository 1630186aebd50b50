"""The map of mail against the size of its messages, and the model's errors on other trees."""

import math

import pandas as pd
import pytest

from fslab.analysis.article import quoted_keys
from fslab.analysis.mail import datasets
from fslab.analysis.run_report.build import study_report
from fslab.analysis.runs import load_runs
from fslab.runs.writing import write_run
from fslab.studies.mail import trees
from support.sections import run_notebook


@pytest.mark.pipeline
@pytest.mark.parametrize(("misses", "passes"), [(1, True), (2, False)])
def test_the_model_passes_if_nine_cases_in_ten_are_close(tmp_path, misses, passes):
    def row(number, used, evidence):
        case = trees.DEFAULTS | {"tree": "source", "compression": f"zstd-{number}", "ashift": 9}
        case |= {"files": 1, "input_bytes": 1000, "zfs_version": "2.3.2"}
        return case | {"used_bytes": used, "disk_bytes": used, "special_bytes": 0, "evidence": evidence}

    measured = [row(number, 1000, "native") for number in range(10)]
    expected = [row(number, 970 if number < misses else 1010, "modelled") for number in reversed(range(10))]
    info = load_runs(names=["linux-datasets"])[0].info
    write_run(tmp_path, info, {"mail_trees": measured, "mail_trees_expected": expected})
    study = run_notebook("mail", {"current_run": tmp_path, "runs": ["current"]})["study"]
    assert study.checks["trees.predicts"] == passes
    texts = [str(study.values[f"trees.{key}"]) for key in ("close", "median", "worst")]
    assert texts == [str(10 - misses), "1.0%", "3.0%"]


@pytest.mark.parametrize(
    ("ratios", "size"),
    [
        ([1, 0.9, 0.7], 20 * 2**0.5),
        ([0.7, 0.6, 0.5], 10),
        ([1, 0.9, 0.85], math.nan),
        ([0.7, 0.9, 0.7], 20 * 2**0.5),
    ],
)
def test_advice_reverses_where_the_ratio_falls_below_its_limit_for_good(ratios, size):
    column = pd.Series(ratios, pd.Index([10, 20, 40], name="mean"))
    assert datasets.falls_below(column, 0.8) == pytest.approx(size, nan_ok=True)


def test_small_mail_is_advised_mirrors_and_told_where_that_ends():
    layout = study_report("mail", load_runs(names=["linux-attachments"])[0]).answers[-1]
    assert layout.holds is False and "Use mirrors" in layout.advice and "average over" in layout.advice


@pytest.mark.pipeline
def test_the_reference_runs_supply_every_value_and_bear_out_every_sentence():
    study = run_notebook("mail", {"current_run": ""})["study"]
    supplied = {key for key, value in study.values.items() if not value.missing}
    supplied |= {key for key, holds in study.checks.items() if holds}
    assert set(quoted_keys("mail")) - supplied == {"map"}
