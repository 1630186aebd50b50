"""The notebooks as a reader runs them: on a run of their own, and again after a wrong parameter."""

import re

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbclient import NotebookClient

from fslab.analysis import display
from fslab.analysis.article import quoted_keys
from fslab.config import STUDIES
from fslab.runtime.paths import ROOT
from support.sections import run_notebook

pytestmark = pytest.mark.pipeline

OWN_RUNS = {
    "default": "data/runs/linux-all",
    "format 1": "tests/runs/format-1",
    "format 2": "tests/runs/format-2",
}


@pytest.mark.parametrize("folder", OWN_RUNS.values(), ids=OWN_RUNS)
def test_all_notebooks_run_on_the_readers_run_alone_and_retract_nothing(folder, tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr(display, "_show", lambda _markup, text: shown.append(text))
    monkeypatch.setattr(plt.Figure, "savefig", lambda *_, **__: None)
    monkeypatch.setenv("FSLAB_KEPT_RUNS", str(tmp_path / "none"))
    plt.switch_backend("agg")
    given = {"runs": ["current"], "current_run": ROOT / folder, "output": tmp_path}
    for study in STUDIES:
        run_notebook(study, given)
        exported = (tmp_path / "analysis" / study / "values.tex").read_text()
        assert [key for key in quoted_keys(study) if f"{{{study}.{key}}}" not in exported] == []
    run_notebook("summary", given | {"claim_files": list(tmp_path.glob("analysis/*/claims.csv"))})
    assert "in your run" in " ".join(shown)
    assert not re.findall(
        r"This sentence is not true|cannot confirm|\(not measured\)|\bnan\b", " ".join(shown)
    )


@pytest.mark.parametrize("wrong", ["runs = ['curent']", "runs = [current]", "runs = ['current'"])
def test_after_a_wrong_parameter_no_cell_goes_on_with_the_earlier_study(wrong):
    """JupyterLab may run every later cell even after an error, as `allow_errors` does here."""
    book = nbformat.read(ROOT / "notebooks/mail.ipynb", 4)
    opening = [cell.source for cell in book.cells if cell.cell_type == "code"][:3]
    again = [source.replace("runs = None", wrong) for source in opening]
    book.cells = list(map(nbformat.v4.new_code_cell, [*opening, "study.name", *again, "study.name"]))
    NotebookClient(book, allow_errors=True).execute()
    assert book.cells[3].outputs[0].data["text/plain"] == "'mail'"
    assert book.cells[-1].outputs[0].ename == "NameError"


@pytest.mark.parametrize("name", [*STUDIES, "summary"])
def test_each_notebook_first_forgets_its_last_run(name):
    cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
    assert next(cell for cell in cells if cell.cell_type == "code").source.endswith("\n%reset -f")
