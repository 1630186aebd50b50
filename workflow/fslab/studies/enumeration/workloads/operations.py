"""A workload as lists of operations, and the two orders in which a program may copy a tree."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple


class Operation(NamedTuple):
    """One line of fs-apply's list."""

    word: str
    path: str
    size: int = 0


class Version(NamedTuple):
    """A file at one time. It has changed if either field has."""

    size: int
    fingerprint: object


Snapshot = Mapping[str, Version]
History = list[list[Operation]]  # the operations of each cycle, where cycle 0 makes the tree
Order = Callable[[str], Any]  # a path's place in a depth-first copy


@cache
def _crc32c_step(byte: int) -> int:
    for _ in range(8):
        byte = byte >> 1 ^ 0x82F63B78 * (byte & 1)
    return byte


@cache
def apfs_hash(name: str) -> int:
    """The number by which a case-insensitive APFS volume sorts a folder's names."""
    crc = 0xFFFFFFFF
    for byte in unicodedata.normalize("NFD", name.casefold()).encode("utf-32-le"):
        crc = crc >> 8 ^ _crc32c_step((crc ^ byte) & 0xFF)
    return crc & 0x3FFFFF


def name_order(path: str) -> list[str]:
    """The order of rsync, and nearly that in which HFS+ lists a folder."""
    return path.split("/")


def listing_order(path: str) -> list[int]:
    """The order in which APFS lists each folder, and so that of `cp -R` from an APFS volume."""
    return [apfs_hash(name) for name in path.split("/")]


def ancestors(path: str) -> list[str]:
    """The folders that lead to a path, from the top."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names))]


def adding(path: str, size: int, folders: set[str]) -> Iterator[Operation]:
    """Add a file, after any of its folders that are not yet among `folders`."""
    for folder in ancestors(path):
        if folder not in folders:
            folders.add(folder)
            yield Operation("mkdir", folder)
    yield Operation("add", path, size)


def copied(snapshots: Iterable[Snapshot], order: Order) -> History:
    """What a backup program does: delete what is gone, and then make each new or changed file anew."""
    history: History = []
    before: Snapshot = {}
    folders: set[str] = set()
    for after in snapshots:
        cycle = [Operation("remove", path) for path in sorted(before.keys() - after.keys(), key=order)]
        emptied = folders - {folder for path in after for folder in ancestors(path)}
        cycle += [Operation("rmdir", folder) for folder in sorted(emptied, key=order, reverse=True)]
        folders -= emptied
        for path in sorted((path for path in after if after[path] != before.get(path)), key=order):
            if path in before:
                cycle.append(Operation("remove", path))
            cycle += adding(path, after[path].size, folders)
        history.append(cycle)
        before = after
    return history


def storable(history: History) -> History:
    """The history without any name that has the hash of an earlier one in its folder.

    Such names may differ only in case, which neither file system allows. Linux's APFS driver misorders
    the rest.
    """
    first: dict[tuple[str, int], str] = {}

    def is_first(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return first.setdefault((folder, apfs_hash(name)), name) == name

    return [
        [each for each in cycle if all(map(is_first, [*ancestors(each.path), each.path]))]
        for cycle in history
    ]


def states(history: History) -> Iterator[tuple[dict[str, Version], set[str]]]:
    """The files and the folders after each cycle. A file's fingerprint is the cycle that last wrote it."""
    files: dict[str, Version] = {}
    folders: set[str] = set()
    for cycle, operations in enumerate(history):
        for word, path, size in operations:
            match word:
                case "add" | "rewrite":
                    files[path] = Version(size, cycle)
                case "remove":
                    del files[path]
                case "mkdir":
                    folders.add(path)
                case "rmdir":
                    folders.remove(path)
        yield dict(files), set(folders)


def as_list(operations: Iterable[Operation]) -> str:
    """The text that fs-apply reads."""
    return "".join(f"{word} {size} {path}\0" for word, path, size in operations)
