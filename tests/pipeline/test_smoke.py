"""From nothing to the PDF, with real measurements, and what a second run then does."""

import json
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from fslab.analysis.claims import COLUMNS, published
from fslab.config import STUDIES
from fslab.runtime.paths import ROOT
from support.columns import unexplained_columns
from support.pipeline import fslab, leftovers, pdf_text, stamps, typesetting_faults

pytestmark = [pytest.mark.root, pytest.mark.xdist_group("smoke")]


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke") / "my résumé's $folder"
    shutil.copytree(ROOT / "notebooks", folder / "notebooks")
    with (
        tempfile.TemporaryDirectory(prefix="fslab smoke ", dir="/var/tmp") as scratch,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("FSLAB_LOCK", str(folder.parent))
        settings = ["--config", "scale=smoke", f"scratch={scratch}"]
        yield SimpleNamespace(
            folder=folder, scratch=Path(scratch), settings=settings, output=fslab(folder, "run", *settings)
        )


def test_it_ends_with_a_paper_about_this_run(smoke):
    assert "The paper is results/paper.pdf" in smoke.output
    assert "Your run was measured on Linux" in pdf_text(smoke.folder)
    assert "Does zstd take clearly less space than lz4" in smoke.output
    assert "Does zstd take clearly less space than lz4" in pdf_text(smoke.folder)
    assert 0 < smoke.output.count(" left\n") <= 10 and "repetition 1" not in smoke.output
    assert "fslab report --all has each" in pdf_text(smoke.folder)
    assert "The text rests on your run" not in pdf_text(smoke.folder)
    assert "The paper marks these sentences" not in smoke.output
    assert not typesetting_faults(smoke.folder)
    assert not leftovers(smoke.scratch)


def test_every_claim_has_a_verdict_from_this_run(smoke):
    claims = pd.read_csv(smoke.folder / "results/claims.csv")
    assert tuple(claims.columns) == COLUMNS
    ours = claims[claims.run == "current"]
    assert set(ours.id) == {claim["id"] for study in STUDIES for claim in published(study)["claims"]}
    assert set(ours[ours.evidence == "native"].study) == {"mail"}


def test_the_run_names_no_path_and_no_message(smoke):
    text = "".join(path.read_text() for path in (smoke.folder / "results/run").glob("*.*"))
    assert not [word for word in ("/var/tmp", str(Path.home()), "easy-ham", "résumé") if word in text]


def test_the_manual_explains_every_column(smoke):
    assert not unexplained_columns(smoke.folder / "results/run")


def test_a_second_run_rebuilds_nothing(smoke):
    before = stamps(smoke.folder)
    assert "The paper is" in fslab(smoke.folder, "run", *smoke.settings)
    assert stamps(smoke.folder) == before


def test_a_notebooks_parameter_reaches_the_pdf_and_measures_nothing(smoke):
    before, text = stamps(smoke.folder), pdf_text(smoke.folder)
    notebook = smoke.folder / "notebooks/mail.ipynb"
    notebook.write_text(notebook.read_text().replace("confidence = 0.95", "confidence = 0.7"))
    fslab(smoke.folder, "run", *smoke.settings)
    changed = {path for path, stamp in stamps(smoke.folder).items() if before.get(path) != stamp}
    assert pdf_text(smoke.folder) != text
    assert not [path for path in changed if path.startswith(("results/units", "results/run", "build/bin"))]


def test_the_article_can_be_about_this_run(smoke):
    output = fslab(smoke.folder, "run", *smoke.settings, "article=current")
    assert "The text rests on your run" in pdf_text(smoke.folder)
    assert "The paper marks these sentences" in output


def test_the_report_has_the_papers_captions(smoke):
    fslab(smoke.folder, "run", "--report", "report.html", *smoke.settings)
    page = (smoke.folder / "report.html").read_text()
    assert [
        word for word in ("evidence: ", "mail.ipynb", "summary.ipynb", "mail_times.csv") if word not in page
    ] == []


def test_doctor_knows_what_is_measured_and_tries_each_kind(smoke):
    output = fslab(smoke.folder, "doctor", "--probe", *smoke.settings)
    assert output.count(" measured ") == len(
        json.loads((smoke.folder / "results/run/run.json").read_text())["units"]
    )
    assert output.count(") works") >= 8
    assert not leftovers(smoke.scratch)
