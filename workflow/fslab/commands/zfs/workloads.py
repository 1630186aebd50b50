"""What files are for, and the recordsize that suits each use. The source is OpenZFS's "Workload Tuning"."""

import posixpath
from collections import Counter, defaultdict
from dataclasses import dataclass

from fslab.hosts.base import Record

K = 1024


@dataclass(frozen=True)
class Workload:
    name: str
    words: str
    recordsizes: tuple[int, ...]  # the one to advise, and any that is worth comparing with it
    why: str
    random_io: bool = False
    wants_lz4: bool = True  # whatever another codec would save

    @property
    def recordsize(self) -> int:
        return self.recordsizes[0]


_ALL = (
    Workload(
        "general",
        "other files",
        (128 * K, 1024 * K),
        "Nothing shows how these files are written, so the recordsize stays. If they are only ever read and "
        "written whole, give --workload media.",
        wants_lz4=False,
    ),
    Workload(
        "mail",
        "mail",
        (128 * K,),
        "A message smaller than a record is one block of its own size, so the default recordsize suits mail.",
        wants_lz4=False,
    ),
    Workload(
        "media",
        "media and archives",
        (1024 * K, 128 * K),
        "OpenZFS advises 1M records for files that are read and written whole.",
    ),
    Workload(
        "postgresql",
        "PostgreSQL",
        (32 * K, 128 * K),
        "OpenZFS advises 32K records for PostgreSQL, which compress well and are cheap to rewrite.",
        random_io=True,
    ),
    Workload(
        "postgresql-log",
        "PostgreSQL's log",
        (32 * K, 128 * K),
        "OpenZFS advises 32K records for PostgreSQL's log, in a dataset of its own.",
    ),
    Workload(
        "innodb",
        "InnoDB",
        (16 * K, 128 * K),
        "OpenZFS advises 16K records for InnoDB, the size of its pages.",
        random_io=True,
    ),
    Workload("innodb-log", "InnoDB's log", (128 * K,), "OpenZFS advises 128K records for InnoDB's log."),
    Workload(
        "sqlite",
        "SQLite",
        (64 * K, 16 * K),
        "OpenZFS advises 64K records for SQLite, with pages of the same size (PRAGMA page_size).",
        random_io=True,
    ),
    Workload(
        "vm",
        "disk images",
        (16 * K, 64 * K),
        "OpenZFS advises small records for virtual machines. 16K is its default for a zvol: the guest's own "
        "4K would leave no room to compress on 4K sectors.",
        random_io=True,
    ),
    Workload(
        "qcow2",
        "qcow2 images",
        (64 * K, 16 * K),
        "64K records match qcow2's usual clusters. OpenZFS advises a raw image or a zvol, which cost less.",
        random_io=True,
    ),
    Workload(
        "mixed",
        "databases and disk images",
        (128 * K,),
        "No one recordsize suits all of these, so the default is for what remains once they are apart.",
        random_io=True,
    ),
)
WORKLOADS = {workload.name: workload for workload in _ALL}
GENERAL = WORKLOADS["general"]

# A dataset of its own is worth this share of the files and these bytes. For a database or an image, half the
# share or the bytes alone will do.
WORTH_SHARE = 0.1
WORTH_BYTES = 64_000_000


@dataclass(frozen=True)
class Part:
    """A folder, or a file among others of another kind, that deserves a dataset of its own."""

    path: str
    workload: Workload
    bytes: int


def amounts(files: list[Record]) -> Counter[str]:
    """The bytes of each workload, in the sample that `identify` gives."""
    found: Counter[str] = Counter()
    for file in files:
        found[file["workload"]] += file["bytes"]
    return found


def main_workload(files: list[Record]) -> Workload:
    """That of over half of the bytes. A database's log, which may be the larger, counts towards it."""
    found = amounts(files)
    for name, workload in WORKLOADS.items():  # A database comes before its log.
        if found[name] and 2 * (found[name] + found[f"{name}-log"]) > found.total():
            return workload
    random_io = sum(size for name, size in found.items() if WORKLOADS[name.removesuffix("-log")].random_io)
    return WORKLOADS["mixed"] if 2 * random_io > found.total() else GENERAL


def _shared_folder(files: list[Record]) -> str:
    """The deepest folder that holds them all, with its last slash."""
    prefix: str = posixpath.commonprefix([file["path"] for file in files])
    return prefix[: prefix.rindex("/") + 1]


def _branches(files: list[Record], folder: str) -> list[list[Record]]:
    """The files, grouped by the entry of the folder that they lie in."""
    groups = defaultdict(list)
    for file in files:
        groups[file["path"].removeprefix(folder).partition("/")[0]].append(file)
    return list(groups.values()) if len(groups) > 1 else []


def _place(branch: list[Record], workload: Workload, above: str) -> str:
    """The deepest folder with all of the branch's files of that workload. A loose file is its own place."""
    folder = _shared_folder([file for file in branch if file["workload"].startswith(workload.name)] or branch)
    return branch[0]["path"] if folder == above else folder.removesuffix("/")


def parts(files: list[Record], main: Workload) -> list[Part]:
    """What should not share the dataset of the files around it, largest first."""
    worth = WORTH_SHARE * amounts(files).total()
    found, waiting = [], [(files, main)] if files else []
    while waiting:
        files, outer = waiting.pop()
        above = _shared_folder(files)
        for branch in _branches(files, above):
            inner, size = main_workload(branch), amounts(branch).total()
            is_log = inner.name == f"{outer.name}-log"
            least = min(worth / 2, WORTH_BYTES) if inner.random_io or is_log else max(worth, WORTH_BYTES)
            differs = is_log or (inner.recordsize != outer.recordsize and inner.name != "mixed")
            apart = differs and size >= least
            if apart:
                found.append(Part(_place(branch, inner, above), inner, size))
            waiting.append((branch, inner if apart else outer))
    return sorted(found, key=lambda part: -part.bytes)
