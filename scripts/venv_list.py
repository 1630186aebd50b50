"""Print all that defines the venv: this Python, its requirements, and the constraints from standard input."""

import importlib.metadata
import platform
import sys
import tomllib
from pathlib import Path


def is_installed(name: str) -> bool:
    """Whether the system has this package, even if this is a venv's Python."""
    system = f"{sys.base_prefix}/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    return any(importlib.metadata.distributions(name=name, path=[system]))


project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
requirements = project["dependencies"]
constraints = sys.stdin.read().splitlines()
if platform.system() == "FreeBSD":
    # pip would have to compile the checking tools, and any other version of a package that pkg has supplied.
    # Snakemake keeps its lock, since we use its private names, and it needs no compiler.
    constraints = [
        line
        for line in constraints
        if line.startswith("snakemake") or not is_installed(line.partition("==")[0])
    ]
else:
    requirements += [line for extra in project["optional-dependencies"].values() for line in extra]
print(f"# Python {sys.version_info.major}.{sys.version_info.minor} in {sys.base_prefix}")
print(*requirements, "# Constraints", *constraints, sep="\n")
