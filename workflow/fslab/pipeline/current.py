"""The current run: the last one that was measured to its end in the working folder."""

from pathlib import Path

from fslab.config import Config
from fslab.errors import UserError
from fslab.runs.writing import CURRENT

FOLDER = Path("results/run")
RECORD = FOLDER / "run.json"

# Exists from the start of new measuring until that has been assembled. Meanwhile FOLDER has the run before.
UNFINISHED = Path("results/run-unfinished")


def folder_for_paper(config: Config) -> Path | None:
    """FOLDER, unless it has no run and none will be measured."""
    return FOLDER if config.measure or RECORD.exists() else None


def is_damaged() -> bool:
    if not RECORD.exists():
        return False
    # This loads pandas, which a first run can do without.
    from fslab.runs.reading import load_run

    try:
        load_run(FOLDER, CURRENT)
    except UserError:
        return True
    return False
