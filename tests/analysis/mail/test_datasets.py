"""What the notebook says of the model's errors on other trees."""

import pytest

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
