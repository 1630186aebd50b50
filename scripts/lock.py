"""Write locks/ from the conda environment that runs this, on Linux x86-64. See docs/setup.md."""

import importlib.metadata
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADER = "# Written by scripts/lock.py: see docs/setup.md.\n"


def conda_packages() -> list[str]:
    """Each package's version and build. Those that every platform should share are marked `portable`."""
    named = re.findall(r"^  - ([\w.-]+)", (ROOT / "environment.yml").read_text(), re.MULTILINE)
    lines = []
    for file in sorted(Path(sys.prefix, "conda-meta").glob("*.json")):
        package = json.loads(file.read_bytes())
        portable = package["name"] in named or any("site-packages/" in path for path in package["files"])
        lines.append("{name}={version}={build}".format(**package) + " portable" * portable)
    return lines


def python_packages(installer: str | None = None) -> list[str]:
    """The version of each Python package, or of each one that `installer` put here."""
    return sorted(
        f"{package.name.lower().replace('_', '-')}=={package.version}"
        for package in importlib.metadata.distributions()
        if installer in (None, (package.read_text("INSTALLER") or "").strip())
    )


def venv_packages() -> list[str]:
    """This environment's versions, and others where a platform or a release of Python cannot have them."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", folder, "uv"], check=True)
        # uv prefers the versions that its output file already holds.
        output = Path(folder, "venv.txt")
        output.write_text("\n".join(python_packages()))
        options = ["--quiet", "--universal", "--python-version=3.11", "--all-extras", "--no-annotate"]
        compile = [f"{folder}/bin/uv", "pip", "compile", *options, "--no-header"]
        subprocess.run([*compile, "--output-file", output, ROOT / "pyproject.toml"], check=True)
        return output.read_text().splitlines()


if __name__ == "__main__":
    locks = {"conda": conda_packages(), "conda-pip": python_packages("pip"), "venv": venv_packages()}
    for name, lines in locks.items():
        (ROOT / "locks" / f"{name}.txt").write_text(HEADER + "".join(f"{line}\n" for line in lines))
