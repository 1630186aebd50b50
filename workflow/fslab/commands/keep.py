"""Keeping a run."""

import re
import shutil
from pathlib import Path

from fslab.errors import UserError
from fslab.pipeline import current
from fslab.runs.reading import load_run
from fslab.runs.writing import CURRENT
from fslab.runtime.paths import ROOT


def require_new_name(runs: Path, name: str) -> None:
    """Refuse a name that a run cannot have, or that one in `runs` or one of fslab's own has."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}", name) or name.lower() == CURRENT:
        raise UserError(
            f"A run cannot be called '{name}'.\n"
            f"Use up to 40 letters, digits, dots, hyphens and underscores, and not '{CURRENT}'."
        )
    if (runs / name).exists():
        raise UserError(f"{runs / name} exists already.\nChoose another name, or delete that folder first.")
    if (ROOT / "data" / "runs" / name).exists():
        raise UserError(
            f"fslab comes with a run called {name}, which yours would hide.\nChoose another name."
        )


def keep_last_run(runs: Path, name: str) -> Path:
    """Keep the working folder's run, unless it is an earlier one than the user has in mind."""
    require_new_name(runs, name)
    if current.UNFINISHED.exists():
        raise UserError(
            f"The last run did not finish, so it is not in {current.FOLDER}.\n"
            "Give the same command again to resume it, and then keep it."
        )
    if not current.RECORD.exists():
        raise UserError(f"There is no run in {current.FOLDER}.\nMeasure first, with ./run or `fslab run`.")
    for kept in sorted(runs.glob("[!.]*/run.json")):
        if kept.read_bytes() == current.RECORD.read_bytes():
            raise UserError(
                f"This run is already kept as {kept.parent.name}, and nothing has been measured since.\n"
                "To measure again with the same settings, delete results/units and run again."
            )
    return copy_run(current.FOLDER, runs, name)


def keep_run(source: Path, runs: Path, name: str) -> Path:
    """Keep the run in `source` under a new name. An earlier run is never replaced."""
    require_new_name(runs, name)
    return copy_run(source, runs, name)


def copy_run(source: Path, runs: Path, name: str) -> Path:
    """Copy a whole, real run to `runs/name`."""
    run = load_run(source, CURRENT)
    if run.info["stand_in"]:
        raise UserError("This run used the tests' stand-ins for system tools, so it cannot be kept.")
    draft = runs / f".{name}"
    shutil.rmtree(draft, ignore_errors=True)  # An interrupted copy of another run may be there.
    for file in ("run.json", *run.files):
        (draft / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, draft / file)
    return draft.rename(runs / name)
