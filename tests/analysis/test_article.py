"""The article's source, and the macros through which it reaches the results."""

import json
import re
import subprocess

import numpy as np
import pytest

from fslab.analysis import latex, scorecard
from fslab.analysis.article import Value, quoted_keys, value_lines
from fslab.analysis.stats import Estimate
from fslab.config import STUDIES
from fslab.pipeline.ending import marked_sentences
from fslab.runtime.paths import ROOT
from support.environment import require
from support.sections import run_notebook

DECLARED = r"\setval{a}{1}\setmissing{b}\setcheck{c}{false}\setfloat{d}{}{}"


def typeset(folder, body):
    require("pdflatex", "pdftotext")
    preamble = (
        r"\documentclass{article}\usepackage{etoolbox,xcolor,adjustbox}"
        + (ROOT / "paper/macros.tex").read_text()
    )
    (folder / "t.tex").write_text(rf"{preamble}{DECLARED}\begin{{document}}{body}\end{{document}}")
    argv = ["pdflatex", "-halt-on-error", "t"]
    return subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.pipeline
@pytest.mark.parametrize(
    "use",
    [
        r"\val{x}",
        r"\checked{x}{y}",
        r"\ifmeasured{x}{y}{n}",
        r"\showfloat{x}",
        r"\seefloat{x}",
        r"\floatref{x}",
    ],
)
def test_an_unknown_key_stops_the_build(tmp_path, use):
    done = typeset(tmp_path, use)
    assert done.returncode and "No notebook declares" in done.stdout


@pytest.mark.pipeline
def test_a_declared_key_without_data_is_marked(tmp_path):
    assert not typeset(
        tmp_path, r"\val{a} \val{b} \checked{c}{up}\seefloat{d} \ifmeasured{b}{y}{n}"
    ).returncode
    text = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=tmp_path, text=True)
    assert text.startswith("1 [not measured] up [not true of this data] n")


@pytest.mark.pipeline
def test_a_value_can_be_given_without_its_interval_or_as_its_range(tmp_path):
    values = "".join(value_lines({"x": Value(Estimate(1500, -2, 2000), "MB/s"), "y": "7%"}))
    assert not typeset(tmp_path, values + r"\central{x}; \range{x}; \central{y}; \range{b}").returncode
    text = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=tmp_path, text=True)
    assert text.startswith("1,500 MB/s; −2 to 2,000 MB/s; 7%; [not measured]")


@pytest.mark.parametrize("study", STUDIES)
def test_searching_the_notebook_for_a_key_of_the_paper_finds_its_cell(study):
    cells = json.loads((ROOT / f"notebooks/{study}.ipynb").read_text())["cells"]
    source = "".join(line for cell in cells if cell["cell_type"] == "code" for line in cell["source"])
    assert quoted_keys(study)
    assert [key for key in quoted_keys(study) if f'"{key}"' not in source] == []


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (Value(np.int64(72)), "72"),
        (Value(np.float64(101.7), "%", 2), "102%"),
        (Value(97.5, "%", digits=None), "97.5%"),
        (Value(1.84e8, "bytes"), "184 MB"),
        (Value((3.46, 50.2), "×", 2), "3.5 to 50×"),
        (Value(Estimate(19.2, 3.46, 50.2), "×", 2), "19× [3.5, 50]"),
    ],
)
def test_a_value_is_formatted_when_it_is_printed(value, printed):
    assert not value.missing
    assert str(value).replace("\N{NO-BREAK SPACE}", " ") == printed


@pytest.mark.parametrize("quantity", [None, np.nan, Estimate(np.nan), (1, np.nan)])
def test_a_missing_number_is_never_printed(quantity):
    assert list(value_lines({"x": quantity})) == ["\\setmissing{x}\n"]


def test_every_kept_finding_can_be_put_in_words():
    claims = scorecard.read_claims([ROOT / "paper/claims.csv"]).dropna(subset="value")
    for _, row in claims.iterrows():
        assert latex.number(row.value) in scorecard.finding_in_words(row)


def test_the_run_names_the_line_of_a_marked_sentence():
    (place,) = marked_sentences({"mail.times.no-lead": "false", "mail.post.no-lead": "true"})
    file, line = place.split(":")[:2]
    assert "does not settle it either" in (ROOT / file).read_text().splitlines()[int(line) - 1]


def test_the_text_has_few_branches():
    source = "".join(file.read_text() for file in (ROOT / "paper").rglob("*.tex"))
    assert 0 < len(re.findall(r"\\if[a-z]", source)) <= 40


@pytest.mark.pipeline
def test_the_manuals_example_adds_a_figure_and_a_paragraph(tmp_path):
    page = (ROOT / "docs/article.md").read_text()
    cell, paragraph = (re.search(f"(?s)```{kind}\n(.*?)```", page)[1] for kind in ("python", "latex"))
    namespace = run_notebook("mail", {})
    exec(cell, namespace)
    namespace["study"].export(tmp_path)
    values = (tmp_path / "analysis/mail/values.tex").read_text()
    assert not typeset(tmp_path, values + paragraph).returncode
    text = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=tmp_path, text=True)
    assert re.search(r"gzip-5 beats lzjb, and the best ratio is 2\.\d\d", text)
    assert "What ZFS reports" in text
