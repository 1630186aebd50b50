"""Which code made a run."""

import importlib.metadata
import platform
import shutil
import subprocess
from collections.abc import Iterable

from fslab.runtime.paths import ROOT

TRACE_READERS = ("libfsapfs-python", "libfshfs-python")
LIBRARIES = ("fslab", "snakemake", *TRACE_READERS)


def commit() -> str | None:
    """The checkout's commit, ending in `-dirty` if tracked files differ; None for an installed package."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        return None
    describe = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    return subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip() or None


def installed(packages: Iterable[str]) -> dict[str, str]:
    """The version of each of these packages that is installed."""
    found = {name: next(iter(importlib.metadata.distributions(name=name)), None) for name in packages}
    return {name: distribution.version for name, distribution in found.items() if distribution}


def versions() -> dict[str, str]:
    """Python, and those installed packages that take part in measuring."""
    return {"python": platform.python_version()} | installed(LIBRARIES)
