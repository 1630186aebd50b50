"""What a measuring job leaves in its folder, and whether that can be used as it is."""

import hashlib
import json
from pathlib import Path
from typing import Any

from fslab.hosts import software
from fslab.hosts.site import Site
from fslab.runtime.files import write_atomically

RECORD = "unit.json"
ROWS = "rows.json"
CHECKPOINT = "checkpoint.jsonl"  # The finished steps of a job that was interrupted, or in which one failed.
KEPT_STEPS = "steps.jsonl"  # The same for a finished job in which a step found something missing.
OUTDATED = "outdated"  # Marks results whose input changed after their key was computed.


def write_results(folder: Path, record: dict[str, Any], tables: dict[str, list[dict[str, Any]]]) -> None:
    """The record comes last, and vouches for the rows."""
    rows = json.dumps(tables).encode()
    write_atomically(folder / ROWS, rows)
    vouching = record | {"rows_sha256": hashlib.sha256(rows).hexdigest()}
    write_atomically(folder / RECORD, json.dumps(vouching, indent=1).encode())


def read_record(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / RECORD).read_bytes()))


def read_rows(folder: Path) -> dict[str, list[dict[str, Any]]]:
    return dict(json.loads((folder / ROWS).read_bytes()))


def is_damaged(folder: Path) -> bool:
    """Whether there is a record that cannot be read, or whose rows are not as they were written."""
    if not (folder / RECORD).exists():
        return False
    try:
        digest = hashlib.sha256((folder / ROWS).read_bytes()).hexdigest()
        return bool(read_record(folder).get("rows_sha256", digest) != digest)
    except (FileNotFoundError, TypeError, ValueError):
        return True


def is_finished(folder: Path) -> bool:
    """Whether a job has run with no failure, and its results are whole."""
    return (folder / RECORD).exists() and not (folder / CHECKPOINT).exists() and not is_damaged(folder)


def needs_measuring(site: Site, folder: Path) -> bool:
    """Whether a job is unfinished, or skipped a step for want of something that may be installed by now."""
    if not is_finished(folder) or (folder / OUTDATED).exists():
        return True
    then = read_record(folder).get("software")
    return bool(then) and then != site.cached(software, lambda: software.fingerprint(site.host))


def discard_if_outdated(folder: Path) -> None:
    if (folder / OUTDATED).exists():
        for name in (CHECKPOINT, KEPT_STEPS, OUTDATED):
            (folder / name).unlink(missing_ok=True)


def reopen(folder: Path) -> None:
    """Let the next attempt at a job start from the steps that it kept, and not from nothing."""
    if (folder / KEPT_STEPS).exists():
        (folder / KEPT_STEPS).replace(folder / CHECKPOINT)
