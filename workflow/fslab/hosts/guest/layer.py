"""A built part of the guest, in the cache: a folder that is used only while its files match their hashes."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

from fslab.runtime.console import say

HASHES = "sha256.json"


@cache
def _sha256(path: Path, *_unchanged: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hashes(folder: Path) -> dict[str, str]:
    """The hash of each file. A process reads a file again only after it has changed."""
    files = {path: path.stat() for path in folder.iterdir() if path.name != HASHES}
    return {path.name: _sha256(path, s.st_ino, s.st_size, s.st_ctime_ns) for path, s in files.items()}


def is_whole(folder: Path) -> bool:
    """Whether the folder holds exactly what was built."""
    try:
        return bool(json.loads((folder / HASHES).read_bytes()) == _hashes(folder))
    except (OSError, ValueError):
        return False


def ensure(
    folder: Path, make: Callable[[Path], None], what: str, usable: Callable[[Path], bool] = is_whole
) -> Path:
    """Have `make` fill `folder`, unless it is usable. One process builds, and the others wait for it."""
    if usable(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not usable(folder):
            if folder.exists():
                say(f"{folder} is damaged or out of date.")
            say(f"Building {what}.")
            out = folder.with_suffix(".partial")
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            make(out)
            (out / HASHES).write_text(json.dumps(_hashes(out), indent=1))
            shutil.rmtree(folder, ignore_errors=True)
            out.rename(folder)
    return folder
