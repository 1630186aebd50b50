"""Opening one stored run, of any format, and reading its tables."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jsonschema import Draft202012Validator

from fslab import traces
from fslab.errors import UserError
from fslab.runs.tables import require_table
from fslab.runs.writing import CURRENT, FORMAT, TRACE, TRACE_FILE


@dataclass(frozen=True)
class Run:
    """One run: `info` is its run.json, and `name` is `current` or the name that it was kept under."""

    name: str
    folder: Path
    info: dict[str, Any] = field(repr=False)

    @property
    def label(self) -> str:
        """How prose and captions refer to it."""
        return "your run" if self.name == CURRENT else f"kept run {self.name}"

    @property
    def system(self) -> str:
        """linux, darwin or freebsd."""
        return str(self.info["system"])

    @property
    def scale(self) -> str:
        return str(self.info["config"]["scale"])

    @property
    def scratch_labels(self) -> list[str]:
        """What each scratch folder is called. Format 1 only numbers them."""
        numbered = [f"scratch {number + 1}" for number in range(len(self.info["machine"]) or 1)]
        return list(self.info["config"].get("labels", numbered))

    @property
    def files(self) -> dict[str, str]:
        """The SHA-256 of each table and trace, by its path within the folder."""
        tables = {f"{name}.csv": entry["sha256"] for name, entry in self.info["tables"].items()}
        return {**tables, **self.info.get("traces", {})}

    def has(self, table: str) -> bool:
        if table in self.info["tables"]:
            return True
        require_table(table)
        return False

    def table(self, name: str) -> pd.DataFrame:
        """A table such as `mail_sizes`, with a `run` column. It is empty if the run lacks it.

        In every format, a table's traces come in the column `trace`, as text that `traces.decode` reads.
        """
        if not self.has(name):
            return pd.DataFrame()
        # Only an empty cell is missing: a volume may be called "NA" or "007".
        text = dict.fromkeys(self.info["tables"][name]["text_columns"], str)
        frame = pd.read_csv(self.folder / f"{name}.csv", dtype=text, keep_default_na=False, na_values=[""])
        if TRACE_FILE in frame:
            frame[TRACE_FILE] = frame[TRACE_FILE].map(self._encoded_trace, na_action="ignore")
        return frame.rename(columns={TRACE_FILE: TRACE}).assign(run=self.name)

    def _encoded_trace(self, file: str) -> str:
        if file not in self.info["traces"]:
            raise _damaged(self.name, self.folder, f"run.json does not list {file}")
        return traces.from_file_content((self.folder / file).read_bytes())

    def units(self, study: str) -> list[dict[str, Any]]:
        """The records of a study's units: `name`, `parameters`, `seconds`, `volumes` and `conditions`."""
        return [unit for unit in self.info["units"] if unit["study"] == study]

    def not_measured(self, study: str) -> list[dict[str, str]]:
        """The `unit`, `volume`, `status` and `reason` of all that a study skipped or failed."""
        return [gap for gap in (*self.info["skipped"], *self.info["failed"]) if gap["study"] == study]


def _cure(name: str, folder: Path) -> str:
    if name == CURRENT:
        return f"Delete {folder} and run again. It is rebuilt from the finished units, with no new measuring."
    return f"Restore {folder} from Git or from a copy, or move it away."


def _damaged(name: str, folder: Path, fault: str) -> UserError:
    return UserError(f"The run {name} is damaged: {fault}.\n{_cure(name, folder)}")


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(yaml.safe_load(Path(__file__).with_name("schema.yaml").read_bytes()))


def _fault(info: Any) -> str | None:
    """What is wrong with the content of a run.json, if anything."""
    if error := next(_validator().iter_errors(info), None):
        place = "/".join(map(str, error.absolute_path))
        if error.validator == "required":
            key = next(key for key in error.validator_value if key not in error.instance)
            return f"run.json lacks {key}" + (f" in {place}" if place else "")
        return f"run.json has a wrong value in {place}"
    if not info["machine"] and any(unit["conditions"] for unit in info["units"]):
        return "run.json has loads, but no machine"
    return None


def _read_info(folder: Path, name: str) -> dict[str, Any]:
    try:
        info = json.loads((folder / "run.json").read_bytes())
        if info["format"] > FORMAT:
            raise UserError(
                f"The run {name} has format {info['format']}, and this release reads up to {FORMAT}.\n"
                "Update fslab."
            )
    except (ValueError, KeyError, TypeError):
        raise _damaged(name, folder, "run.json is truncated or changed") from None
    if fault := _fault(info):
        raise _damaged(name, folder, fault)
    return dict(info)


def load_run(folder: Path, name: str) -> Run:
    """Open a run, after checking that it is whole and of a format that this release knows."""
    try:
        run = Run(name, folder, _read_info(folder, name))
        for file, sha256 in run.files.items():
            content = (folder / file).read_bytes()
            if file.endswith(".csv"):
                content = content.replace(b"\r\n", b"\n")  # Git may have turned the line ends into CRLF.
            if hashlib.sha256(content).hexdigest() != sha256:
                raise _damaged(name, folder, f"{file} is truncated or changed")
    except OSError as error:
        cure = _cure(name, folder)
        raise UserError(f"The run {name} is incomplete: cannot read {error.filename}.\n{cure}") from None
    return run
