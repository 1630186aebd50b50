"""Check the disk model against the traces of real drives, on the machine that runs the pipeline."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fslab.diskmodel import measured, validation
from fslab.errors import UserError
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit

# The drives were real, but none was the post's.
MEASURED = "analogue"


def validate(site: Site) -> list[Unit]:
    """One unit if the config names a folder of traces. Its key covers their content."""
    named = site.config.study["enumeration"]["drive_traces"]
    if not named:
        return []
    folder = Path(named).expanduser()
    try:
        hashes = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in measured.files(folder)}
    except OSError as error:
        cure = "Make it readable, or leave study.enumeration.drive_traces out."
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.\n{cure}") from None
    step = Step("drives", "model against measurement", partial(rows, folder), seconds=2)
    return [Unit("drives", {}, [step], programs=(), scratch_bytes=0, private={"files": hashes})]


def rows(folder: Path) -> Iterator[Row]:
    """Each drive as the model was given it, and the model's errors."""
    drives = measured.load(folder)
    for drive in drives:
        parameters = asdict(drive.disk)
        yield Row("drives", MEASURED, {"drive": parameters.pop("label"), **parameters})
    for table, values in validation.rows(drives):
        yield Row(table, "modelled", {"input_evidence": MEASURED, **values})
