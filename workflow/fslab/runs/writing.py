"""Writing a run: run.json, tidy CSV tables and trace files. docs/run-format.md describes it."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fslab import traces

FORMAT = 2

# The name of the run in results/run.
CURRENT = "current"

# What a run has in place of a scale if `fslab scan` made it.
SCAN = "scan"

# A row holds an encoded trace in TRACE. On disk, TRACE_FILE takes its place and names a file in TRACE_FOLDER.
TRACE = "trace"
TRACE_FILE = "trace_file"
TRACE_FOLDER = "traces"

Rows = Sequence[Mapping[str, Any]]


def _write_trace(folder: Path, text: str, hashes: dict[str, str]) -> str:
    """Store a trace under a name taken from its hash, so that equal traces share a file."""
    content = traces.to_file_content(text)
    sha256 = hashlib.sha256(content).hexdigest()
    name = f"{TRACE_FOLDER}/{sha256[:16]}.xz"
    (folder / TRACE_FOLDER).mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    hashes[name] = sha256
    return name


def _with_trace_files(folder: Path, rows: Rows, hashes: dict[str, str]) -> Rows:
    """The rows with each trace moved to a file, whose hash is added to `hashes`."""
    if not all(traces.is_encoded(row[TRACE]) for row in rows if row.get(TRACE)):
        return rows

    def stored(column: str, value: Any) -> tuple[str, Any]:
        return (
            (TRACE_FILE, value and _write_trace(folder, value, hashes))
            if column == TRACE
            else (column, value)
        )

    return [dict(stored(column, value) for column, value in row.items()) for row in rows]


def _cell(value: Any) -> Any:
    """Text gets plain line ends, and a leading apostrophe if a spreadsheet would take it for a formula."""
    if not isinstance(value, str):
        return value
    text = re.sub("\r\n?", "\n", value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _write_table(path: Path, rows: Rows) -> dict[str, Any]:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    content = text.getvalue().encode()
    path.write_bytes(content)
    return {
        "rows": len(rows),
        "sha256": hashlib.sha256(content).hexdigest(),
        "text_columns": [
            column for column in columns if any(isinstance(row.get(column), str) for row in rows)
        ],
    }


def write_run(folder: Path, info: Mapping[str, Any], tables: Mapping[str, Rows]) -> None:
    """Replace the run in `folder`. run.json comes last, and vouches for every table and trace."""
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (*folder.glob("run.json"), *folder.glob("*.csv"), *folder.glob(f"{TRACE_FOLDER}/*.xz")):
        stale.unlink()
    hashes: dict[str, str] = {}
    entries = {
        name: _write_table(folder / f"{name}.csv", _with_trace_files(folder, rows, hashes))
        for name, rows in sorted(tables.items())
    }
    # `info` may be that of a run which was read, with a format of its own.
    record = {"format": FORMAT, **info} | {"format": FORMAT, "tables": entries, "traces": hashes}
    (folder / "run.json").write_text(json.dumps(record, indent=1) + "\n")
