"""One progress bar for a whole run. Each job adds its work to a shared file, and then draws the bar.

Nothing draws in between, so that a prompt for a password stays on the screen.
"""

import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from fslab.runtime import console

# When the run began and the estimated seconds of all its work, and then those of each finished piece.
FILE = Path(".snakemake/fslab-progress")

NOTEBOOK_SECONDS = 12
PAPER_SECONDS = 8

WIDTH = 20
# The estimates count for this long, before the run's own pace takes over.
TRUSTED_SECONDS = 60


def begin(seconds: float) -> None:
    FILE.write_text(f"{time.time()} {seconds}\n")


def _state() -> tuple[float, float]:
    """The share that is done, and the seconds that are left."""
    began, total, *pieces = map(float, FILE.read_text().split())
    done = min(sum(pieces), total)
    pace = (time.time() - began + TRUSTED_SECONDS) / (done + TRUSTED_SECONDS)
    return done / total if total else 1, (total - done) * pace


def _bar() -> str:
    share, left = _state()
    filled = int(share * WIDTH)
    rest = f"about {console.duration(round(left / 60) * 60)}" if left >= 60 else "under a minute"
    return f"[{'#' * filled}{'.' * (WIDTH - filled)}] {share:4.0%}, {rest} left"


def starting(title: str, detail: str = "") -> None:
    """Note a piece of work in the job's log, and on a terminal show it beside the bar."""
    console.log(f"{title}: {detail}" if detail else title)
    if sys.stderr.isatty():
        with suppress(OSError):  # With --no-hooks there is no file.
            console.status(f"{_bar()}: {title}"[: shutil.get_terminal_size().columns - 1])


def advance(seconds: float) -> None:
    """Count work of this estimate as done. Without a terminal, print the bar at each tenth of the run."""
    with suppress(OSError):
        before, _ = _state()
        with FILE.open("a") as file:
            file.write(f"{seconds}\n")
        if not sys.stderr.isatty() and int(10 * before) < int(10 * _state()[0]):
            console.say(_bar())
