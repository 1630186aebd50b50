"""Printing a volume's paths as they arrive, as lines of text or as JSON."""

import json
import os
import sys

from fslab.hosts.base import Record
from fslab.runtime.console import printable


def path_line(line: Record) -> str:
    """The volume's number, the size, the time and the path, between tabs. A folder ends with a slash."""
    path = printable(line["path"]) + "/" * (line["type"] == "folder")
    return f"{line['volume']}\t{line['bytes']}\t{line['modified']}\t{path}\n"


def print_line(line: Record) -> None:
    sys.stdout.buffer.write(os.fsencode(path_line(line)))


class JsonPaths:
    """One volume's object in the list that `--json` prints. Its paths come first, so none is held."""

    def __init__(self, is_first: bool) -> None:
        sys.stdout.write(f'{"[" if is_first else ","}{{"paths": [')
        self._separator = "\n"

    def add(self, line: Record) -> None:
        path = {key: line[key] for key in ("path", "type", "bytes", "modified")}
        sys.stdout.write(self._separator + json.dumps(path))
        self._separator = ",\n"

    def finish(self, record: Record, is_last: bool) -> None:
        print(f"\n],{json.dumps(record, indent=2).removeprefix('{')}{']' if is_last else ''}")
