"""Naming a full disk under the results, which a user would otherwise look for under the scratch folder."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fslab.errors import FslabError

RESULTS = Path("results")

# Less than the notebooks and the PDF need. A full disk has a little free once a failed job is cleaned up.
LEAST_FREE_BYTES = 16 << 20


def _message(folder: Path) -> str:
    return f"The disk that holds {folder.absolute()} is full.\nFree some space, and run again to resume."


def complaint() -> str | None:
    """What to tell the user if there is no room for the results, or for the logs beside them."""
    for folder in (RESULTS, Path()):
        if folder.exists() and shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
            return _message(folder)
    return None


@contextmanager
def named() -> Iterator[None]:
    """For writes to the results. The system's own error names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise FslabError(_message(Path(error.filename or RESULTS))) from None
