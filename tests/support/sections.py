"""Running a study's notebook on made-up runs, and typesetting its part of the paper."""

import json
import shutil
import subprocess

import matplotlib.pyplot as plt

from fslab.runtime.paths import ROOT
from support.environment import require

PARTS = ("abstract", "section", "advice", "conclusion")


def run_notebook(study, parameters, folder=ROOT / "notebooks"):
    """Run a notebook in this process, and return its variables. What it shows is printed."""
    namespace = {}
    for cell in json.loads((folder / f"{study}.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(line for line in cell["source"] if not line.startswith("%")), namespace)
            if "parameters" in cell["metadata"].get("tags", []):
                namespace |= parameters
    plt.close("all")
    return namespace


def typesetter(study, base, monkeypatch):
    """A function that gives the article's text about the run in `base/current`, with `base/kept/` beside it.

    Its keyword arguments replace the notebook's parameters.
    """
    require("pdflatex", "pdftotext")
    monkeypatch.setenv("FSLAB_KEPT_RUNS", str(base / "kept"))
    # Drawing is most of a notebook's time, and these tests read only the words.
    monkeypatch.setattr(plt.Figure, "savefig", lambda *_, **__: None)
    plt.switch_backend("agg")

    def build(**parameters):
        folder = shutil.copytree(ROOT / "paper", base / "paper", dirs_exist_ok=True)
        paths = {"current_run": base / "current", "output": folder, "article": "current"}
        run_notebook(study, paths | parameters)
        shutil.copy(folder / f"analysis/{study}/values.tex", folder)
        (folder / "part.tex").write_text(
            (folder / "main.tex").read_text().partition(r"\begin{document}")[0]
            + r"\renewcommand{\includegraphics}[1]{}\begin{document}\pagestyle{empty}\hyphenpenalty=10000"
            + "".join(rf"\input{{{study}/{part}}}" for part in PARTS)
            + r"\end{document}"
        )
        for draft in (["-draftmode"], []):
            argv = ["pdflatex", *draft, "-halt-on-error", "part"]
            done = subprocess.run(argv, cwd=folder, capture_output=True, check=False)
            assert done.returncode == 0, done.stdout[-1000:]
        assert b"Warning: Reference" not in done.stdout
        text = subprocess.check_output(["pdftotext", "-raw", "part.pdf", "-"], cwd=folder, text=True)
        return " ".join(text.split())

    return build
