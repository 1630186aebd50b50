"""A tree in the JSON format that `ncdu -f` opens, written as its paths arrive."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fslab.hosts.base import Record

_ENCODER = json.JSONEncoder(ensure_ascii=False)


def _item(item: Record) -> str:
    """ncdu takes a name's bytes as they are, but for control characters. JSON does not count DEL as one."""
    return _ENCODER.encode(item).replace("\x7f", "\\u007f")


class Export:
    """A folder is a list of itself and its content. Paths must come depth first, each after its folder."""

    def __init__(self, file: TextIO, image: str, several_volumes: bool) -> None:
        self._file, self._several = file, several_volumes
        self._depth = 0  # of the folder that is open, below the top
        header = {"progname": "fslab", "timestamp": int(time.time())}
        file.write(f"[1, 0, {_item(header)},\n[{_item({'name': image})}")

    def _add(self, depth: int, item: Record, is_folder: bool) -> None:
        self._file.write(f"{']' * (self._depth - depth + 1)},\n{'[' if is_folder else ''}{_item(item)}")
        self._depth = depth if is_folder else depth - 1

    def start_volume(self, number: int) -> None:
        if self._several:
            self._add(1, {"name": f"volume {number}", "dev": number}, is_folder=True)

    def add(self, line: Record) -> None:
        path = line["path"]
        item = {"name": path.rpartition("/")[2], "asize": line["bytes"], "dsize": line["used_bytes"]}
        if "link" in line:
            item |= {"ino": line["link"], "hlnkc": True}
        if line["type"] in ("symlink", "other"):
            item["notreg"] = True
        self._add(path.count("/") + self._several, item, line["type"] == "folder")

    def finish(self) -> None:
        self._file.write("]" * self._depth + "]]\n")


@contextmanager
def exporting(path: Path, image: str, several_volumes: bool) -> Iterator[Export]:
    """The file appears only when it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", errors="surrogateescape") as file:
            export = Export(file, image, several_volumes)
            yield export
            export.finish()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
