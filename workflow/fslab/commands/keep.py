"""Keeping a run."""

import re
import shutil
from pathlib import Path

from fslab.errors import UserError
from fslab.runs.reading import load_run
from fslab.runs.writing import CURRENT


def require_new_name(runs: Path, name: str) -> None:
    """Refuse a name that a run cannot have, or that one in `runs` has."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}", name) or name.lower() == CURRENT:
        raise UserError(
            f"A run cannot be called '{name}'.\n"
            f"Use up to 40 letters, digits, dots, hyphens and underscores, and not '{CURRENT}'."
        )
    if (runs / name).exists():
        raise UserError(f"{runs / name} exists already.\nChoose another name, or delete that folder first.")


def keep_run(source: Path, runs: Path, name: str) -> Path:
    """Copy a whole, real run to `runs/name`. An earlier run is never replaced."""
    require_new_name(runs, name)
    if not (source / "run.json").exists():
        raise UserError(f"There is no run in {source}.\nMeasure first, with ./run or `fslab run`.")
    run = load_run(source, CURRENT)
    if run.info["stand_in"]:
        raise UserError("This run used the tests' stand-ins for system tools, so it cannot be kept.")
    draft = runs / f".{name}"
    shutil.rmtree(draft, ignore_errors=True)  # An interrupted copy of another run may be there.
    for file in ("run.json", *run.files):
        (draft / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, draft / file)
    return draft.rename(runs / name)
