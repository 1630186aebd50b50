"""Putting the selected units together as one run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fslab.config import Config
from fslab.pipeline.merge import unit_records
from fslab.pipeline.privacy import public_config
from fslab.pipeline.stored import read_record, read_rows
from fslab.runs.writing import write_run

# The same for all units, so the run gives them once.
COMMON = ("system", "machine", "versions", "stand_in")


def gaps(records: Sequence[dict[str, Any]], status: str, words: str = "reason") -> list[dict[str, str]]:
    """The volumes with a status. `words` is `reason` for the public text, or `detail` for all of it."""
    return [
        {
            "study": unit["study"],
            "unit": unit["name"],
            "volume": v["name"],
            "status": status,
            "reason": v[words],
        }
        for unit in records
        for v in unit["volumes"]
        if v["status"] == status
    ]


def _public_unit(record: dict[str, Any]) -> dict[str, Any]:
    volumes = [{key: value for key, value in v.items() if key != "detail"} for v in record["volumes"]]
    return {key: value for key, value in record.items() if key not in COMMON} | {"volumes": volumes}


def assemble(config: Config, units: Sequence[Path], folder: Path) -> None:
    records = unit_records([read_record(unit) for unit in units])
    tables: dict[str, list[dict[str, Any]]] = {}
    for unit in units:
        for name, rows in read_rows(unit).items():
            tables.setdefault(name, []).extend(rows)
    newest = max(records, key=lambda record: (bool(record["machine"]), record["date"]))
    info = {
        "config": public_config(config),
        **{key: newest[key] for key in ("date", "commit", *COMMON)},
        "stand_in": any(record["stand_in"] for record in records),
        "units": [_public_unit(record) for record in records],
        "skipped": gaps(records, "skipped"),
        "failed": gaps(records, "failed"),
    }
    write_run(folder, info, tables)
