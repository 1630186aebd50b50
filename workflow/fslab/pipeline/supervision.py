"""How Snakemake and its jobs stop together, and who tells the user why.

Snakemake would let its jobs finish after SIGTERM, and they would outlive it after SIGKILL. So it holds a lock
on a file while it wants them to run, and each job interrupts itself as soon as it can get that lock.
"""

import fcntl
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fslab.pipeline import full_disk
from fslab.runtime import guard
from fslab.runtime.console import say

FILE_VARIABLE = "FSLAB_RUNNING"
FILE = Path(".snakemake/fslab-running")


class Supervisor:
    """Snakemake's side. Make it when jobs are about to start, after Snakemake has set its own handlers."""

    def __init__(self) -> None:
        self._file = FILE.open("w")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        os.environ[FILE_VARIABLE] = str(FILE)
        guard.catch_signals(self._stop_jobs)

    def _stop_jobs(self) -> None:
        self._file.close()
        guard.announce_interruption()

    def explain_failure(self) -> None:
        """Exit as an interrupted command does, or speak for a job that could not."""
        if guard.interrupted():
            raise SystemExit(guard.INTERRUPTED)
        if complaint := full_disk.complaint():
            say(f"fslab: {complaint}")
        elif not FILE.stat().st_size:
            say(
                "fslab: A job ended without a message, as when it is killed for lack of memory.\n"
                "Run again to resume. With --verbose, Snakemake names the job; its log is in logs/."
            )


def _interrupt_when_unlocked(path: str, thread: int) -> None:
    with open(path) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
    signal.pthread_kill(thread, signal.SIGTERM)


@contextmanager
def supervised() -> Iterator[None]:
    """A job's side: stop when Snakemake does, and let it know if an error has been explained."""
    if not (path := os.environ.get(FILE_VARIABLE)):  # as with --no-hooks
        with guard.guarded():
            yield
        return
    try:
        with guard.guarded(announce=False):
            watch = (path, threading.get_ident())
            threading.Thread(target=_interrupt_when_unlocked, args=watch, daemon=True).start()
            yield
    except BaseException as ending:
        if getattr(ending, "code", None) != guard.INTERRUPTED:
            with suppress(OSError), open(path, "a") as file:
                file.write("A job has explained its failure.\n")
        raise
