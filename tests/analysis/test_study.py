"""What a notebook does with missing data, with mistakes, and with its parameters."""

import shutil

import pytest

from fslab.analysis.mail.parameters import Parameters
from fslab.analysis.run_report.build import study_report
from fslab.analysis.runs import load_runs
from fslab.analysis.study import Study
from fslab.errors import UserError
from fslab.runtime.paths import ROOT


@pytest.fixture
def study():
    return Study("mail", Parameters.saved(), ["linux-mail-times"])


def test_a_section_without_data_says_so_once_and_declares_only_its_own_keys(study, capsys, tmp_path):
    with study.section("trees"):
        study.value("trees.limit", "Limit", 2, "%")
        study.runs.first_with("mail_trees")
    assert capsys.readouterr().out.count("'The chosen runs lack the table mail_trees.'") == 1
    study.export(tmp_path)
    exported = (tmp_path / "analysis/mail/values.tex").read_text()
    assert r"\setval{mail.trees.limit}{2\%}" in exported
    assert r"\setmissing{mail.trees.worst}" in exported
    assert r"\setcheck{mail.trees.predicts}{unknown}" in exported
    assert r"\setfloat{mail.trees.cases}{}{}" in exported
    assert "mail.sizes" not in exported


def test_a_misspelt_column_is_not_taken_for_missing_data(study):
    with pytest.raises(KeyError, match="secnods"), study.section("times"):
        study.runs.first_with("mail_times").table("mail_times")["secnods"]


def test_a_mistyped_table_names_the_valid_ones(study):
    for use in (study.runs.first_with, study.runs.drawn, study.runs.text[0].table):
        with pytest.raises(UserError, match=r"(?s)'mail_size'.*mail_sizes, mail_times"), study.section():
            use("mail_size")


def test_a_mistyped_key_names_the_right_one(study):
    study.values["best-ratio"] = 2.5
    with pytest.raises(UserError, match="nearest are best-ratio"):
        study.say("{best-ration}")


def test_a_users_sentence_is_marked_unless_its_check_holds(study, capsys):
    study.values |= {"ratio": 2.5, "absent": None}
    study.checks |= {"up": True, "down": False}
    study.say("Up to {ratio}.", check="up")
    assert "'Up to 2.50.'" in capsys.readouterr().out
    study.say("Down to {ratio}.", check="down")
    assert "Down to 2.50. [This sentence is not true" in capsys.readouterr().out
    study.say("It is {absent}.")
    assert "It is" not in capsys.readouterr().out


@pytest.fixture
def save(tmp_path, monkeypatch):
    """`save(line)` puts a copy of the notebook in the working folder, with that line for its tolerance."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notebooks").mkdir()
    source = ROOT / "notebooks/mail.ipynb"
    copy = shutil.copy(source, tmp_path / "notebooks" / source.name)
    return lambda line: copy.write_text(source.read_text().replace("tolerance = 0.05", line))


@pytest.mark.parametrize("folder", [".", "notebooks"], ids=["fslab report", "JupyterLab"])
def test_a_report_uses_the_parameters_that_are_saved_in_the_notebook(save, monkeypatch, folder):
    (run,) = load_runs(names=["linux-mail"])
    assert "Use zstd" in study_report("mail", run).answers[0].advice
    save("tolerance = 1 / 4")
    monkeypatch.chdir(folder)
    assert "Keep lz4" in study_report("mail", run).answers[0].advice


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tolerance = open('ran', 'w').write('')", "is not a plain value"),
        ("tolerence = 0.1", "does not set tolerance"),
        ("tolerance = 5%", "invalid syntax"),
        ("tolerance = '1' / 4", "unsupported operand"),
    ],
)
def test_reading_the_parameters_runs_no_code_and_names_the_cause(save, tmp_path, line, cause):
    save(line)
    with pytest.raises(UserError, match=cause):
        Parameters.saved()
    assert not (tmp_path / "ran").exists()
