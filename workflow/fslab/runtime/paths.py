"""Where the project's own files are."""

import filecmp
import os
from pathlib import Path

from fslab.errors import UserError

PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries the Snakefile, C sources, notebooks, paper and data inside the package.
ROOT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]


def cache() -> Path:
    """The folder for what is slow to fetch or build, shared by all checkouts of this user."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("FSLAB_CACHE") or base / "fslab").absolute()


def _are_copies(first: Path, second: Path) -> bool:
    same, _, _ = filecmp.cmpfiles(first, second, ["run.json"], shallow=False)
    return first == second or bool(same)


def kept_runs() -> dict[str, Path]:
    """The kept runs by name: the working folder's own, then the project's, or those in $FSLAB_KEPT_RUNS."""
    chosen = os.environ.get("FSLAB_KEPT_RUNS")
    runs: dict[str, Path] = {}
    for base in [Path(chosen)] if chosen else [Path.cwd() / "data" / "runs", ROOT / "data" / "runs"]:
        for folder in sorted(base.glob("[!.]*/")):
            first = runs.setdefault(folder.name, folder)
            if not _are_copies(first, folder):
                raise UserError(
                    f"{first} would hide the run of that name that comes with fslab.\nRename your folder."
                )
    return runs
