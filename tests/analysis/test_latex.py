import subprocess

import pandas as pd
import pytest

from fslab.analysis import latex
from fslab.analysis.stats import Estimate
from support.environment import require

TEXT = r"50% of $x_1 & {y} #2 \input{z} a--b <c> [d] " + '"e"'


def test_any_text_is_printed_and_never_obeyed(tmp_path):
    require("pdflatex", "pdftotext")
    table = latex.tabular(pd.DataFrame({"a_b": [TEXT, "[x]", "café 日 ^~"]}))
    (tmp_path / "t.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{mathptmx,booktabs}"
        rf"\begin{{document}}{table}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, check=True)
    printed = subprocess.run(
        ["pdftotext", tmp_path / "t.pdf", "-"], capture_output=True, text=True, check=True
    )
    assert all(part in printed.stdout for part in ("a_b", TEXT, "[x]", "café (U+65E5)"))


@pytest.mark.parametrize(
    ("value", "text"),
    [(1.2345, "1.23"), (0.9996, "1.00"), (273273, "273,273"), (1234.5, "1,234"), (-0.5, "−0.500")],
)
def test_numbers(value, text):
    assert latex.number(value) == text


def test_sizes_and_intervals():
    assert [latex.size(n).split() for n in (80, 5_168_509, 999_999)] == [
        ["80", "B"],
        ["5.17", "MB"],
        ["1,000", "KB"],
    ]
    assert latex.interval(Estimate(2.0, 1.5, 2.5), "×").split() == ["2.00×", "[1.50,", "2.50]"]
    assert latex.interval(Estimate.exact(27.7), "%") == "27.7%"
