"""Building the PDF from the paper's source and the notebooks' values. Equal inputs give equal bytes."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fslab.errors import FslabError, UserError
from fslab.runtime.console import say
from fslab.runtime.paths import ROOT

TIMEOUT = 1800

ENGINES = {
    "latexmk": ["-pdf", "-norc", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"],
    "tectonic": ["--keep-logs", "--untrusted"],
}


def engine() -> str:
    """The first TeX driver that is installed."""
    for name in ENGINES:
        if shutil.which(name):
            return name
    raise UserError(
        "There is no TeX here, so the PDF cannot be built. The verdicts are in results/claims.csv.\n"
        "Install TeX Live with latexmk, or tectonic, and run again: nothing will be measured twice."
    )


def fetch_packages() -> None:
    """Have tectonic download what the paper needs now, so that a missing network shows before measuring."""
    if shutil.which("latexmk") or not shutil.which("tectonic"):
        return
    preamble = (ROOT / "paper" / "main.tex").read_text().partition(r"\input{macros}")[0]
    sample = r"$\times\bullet$ \textbf{a} \emph{a} \texttt{a} \textsf{a} \bibliographystyle{abbrv}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tex").write_text(rf"{preamble}\begin{{document}}{sample}\end{{document}}")
        done = _compile("tectonic", Path(folder))
    if done.returncode:
        say(
            f"fslab: tectonic could not fetch TeX's packages: {_errors(done)}\n"
            "Measuring goes on, but the PDF needs the network once, or TeX Live with latexmk."
        )


def _gather(results: Path, studies: Sequence[str], folder: Path) -> None:
    """Copy everything into one folder, so that TeX never sees a path of the user's."""
    shutil.rmtree(folder, ignore_errors=True)
    source = ROOT / "paper"
    for file in (*source.rglob("*.tex"), *source.glob("*.bib")):
        (folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.relative_to(source))
    for study in (*studies, "summary"):
        shutil.copytree(results / "figures" / study, folder / "figures" / study)
    values = [(results / "analysis" / name / "values.tex").read_text() for name in (*studies, "summary")]
    (folder / "values.tex").write_text("".join(values))


def _compile(name: str, folder: Path) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [name, *ENGINES[name], "main.tex"],
        cwd=folder,
        env=os.environ | {"SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1", "max_print_line": "500"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=TIMEOUT,
        check=False,
    )


def _errors(done: "subprocess.CompletedProcess[str]") -> str:
    return (
        " ".join(re.findall(r"^(?:!|error:|l\.\d+) .*", done.stdout, re.MULTILINE)[:3]) or done.stdout[-400:]
    )


def typeset(results: Path, studies: Sequence[str], folder: Path) -> None:
    """Build in `folder`, and leave the PDF in `results`."""
    name = engine()
    _gather(results, studies, folder)
    done = _compile(name, folder)
    if done.returncode:
        raise FslabError(f"{name} failed: {_errors(done)}\nSee {folder}/main.log.")
    shutil.copyfile(folder / "main.pdf", results / "paper.pdf")
