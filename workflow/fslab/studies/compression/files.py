"""The files of the study: the post's, the sweeps and the user's own, and their staging on the target."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from fslab.errors import UserError
from fslab.hosts.base import Host, Record
from fslab.hosts.file_stamps import stamp
from fslab.hosts.site import Site
from fslab.studies.base import shuffled
from fslab.studies.compression import contents
from fslab.volumes.base import PROGRAM_TIMEOUT

KINDS = ("text", "executable", "pdf", "compressed")
POST = (("text", 80), ("executable", 8192), ("text", 45_000), ("pdf", 5_168_509), ("pdf", 404_000_000))

# With its marker byte, incompressible data of the first size just fits in the attribute.
INLINE_LIMIT = (("compressed", 3785), ("compressed", 3786))


@dataclass(frozen=True)
class File:
    """A file to store and read. One of the user's has kind `own`, and its path in `origin`.

    With a `folder`, it is joined from the real files of its kind there. Any other is synthetic.
    """

    name: str
    kind: str
    size: int
    origin: str = field(default="", repr=False)
    folder: str = field(default="", repr=False)

    def columns(self) -> Record:
        post = (self.kind, self.size) in POST
        real = bool(self.origin or self.folder)
        return {"file": self.name, "kind": self.kind, "bytes": self.size, "in_post": post, "real": real}


@dataclass(frozen=True)
class Source:
    """A file, made or copied into the scratch folder."""

    file: File
    path: str
    checksum: int

    def columns(self) -> Record:
        """An upgrade changes the files in a `folder`, and the checksum shows that when runs are compared."""
        return self.file.columns() | {"checksum": f"{self.checksum:x}" if self.file.folder else None}


def seeded(settings: Mapping[str, Any]) -> list[File]:
    """The post's files, the sweep of sizes in text, and every kind at a few sizes."""
    sweep = [("text", size) for size in settings["sweep"]]
    kinds = [(kind, size) for kind in KINDS for size in settings["kind_sizes"]]
    wanted = sorted({*POST, *INLINE_LIMIT, *sweep, *kinds})
    return [File(f"{kind}-{size}", kind, size) for kind, size in wanted if size <= settings["largest"]]


def with_real_content(site: Site, files: Iterable[File], size: int) -> list[File]:
    """Those of this size are made real, if `contents` has a folder for their kind. The post's stay."""
    folders = site.config.study["compression"]["contents"]
    return [
        replace(file, name=f"real-{file.name}", folder=site.host.absolute(folders[file.kind]))
        if file.size == size and folders.get(file.kind) and (file.kind, size) not in POST
        else file
        for file in files
    ]


def own(host: Host, settings: Mapping[str, Any], seed: int) -> list[File]:
    """A seeded sample of the user's folder. Links, empty files and those above `largest` are passed over."""
    if not settings["own_folder"]:
        return []
    folder = host.absolute(settings["own_folder"])
    sized = ["-type", "f", "-size", "+0c", "-size", f"-{settings['largest'] + 1}c"]
    listing = host.run(["find", f"{folder}/", *sized, "-print0"], check=False)
    paths = sorted(os.fsdecode(path) for path in listing.output.split(b"\0") if path)
    if not listing.ok or not paths:
        cause = listing.stderr.partition("\n")[0] or f"It holds no file of 1 to {settings['largest']} bytes"
        raise UserError(
            f"Cannot take files from {folder}. {cause}.\n"
            "Set study.compression.own_folder to a folder on the target that you can read."
            + (" On a Mac, give your terminal Full Disk Access." if "not permitted" in cause else "")
        )
    paths = shuffled(paths, seed)[: settings["own_files"]]
    sizes = host.sh('for file; do wc -c <"$file" || exit; done', *paths).stdout.split()
    return [
        File(f"own-{number}", "own", int(size), path)
        for number, (path, size) in enumerate(zip(paths, sizes, strict=True), 1)
    ]


def chosen(site: Site) -> list[File]:
    """All the files that the settings ask for."""
    settings = site.config.study["compression"]
    if max([*settings["sweep"], *settings["kind_sizes"]]) > settings["largest"]:
        raise UserError(
            "study.compression has a size in sweep or kind_sizes that is above largest.\n"
            "Raise largest, or remove that size."
        )
    return [*seeded(settings), *site.cached(own, lambda: own(site.host, settings, site.config.seed))]


def total_bytes(files: Iterable[File]) -> int:
    return sum(file.size for file in files)


def names(files: Iterable[File]) -> list[str]:
    return [file.name for file in files]


def own_identity(site: Site, files: Sequence[File]) -> Record:
    """What stands in a unit's key for the user's files among these."""
    paths = [file.origin for file in files if file.origin]
    return {"own": paths, "stamp": stamp(site.host, paths), "folders": [file.folder for file in files]}


@contextmanager
def _stage(site: Site, file: File, path: str) -> Iterator[Source]:
    if file.origin:
        (made,) = site.host.program("fs-sample", "write", file.origin, path, timeout=PROGRAM_TIMEOUT)
    elif file.folder:
        contents.join(site, file.kind, file.folder, file.size, path)
        (made,) = site.host.program("fs-read", path, timeout=PROGRAM_TIMEOUT)
    else:
        options: Record = {"kind": file.kind, "size": file.size, "seed": site.config.seed}
        (made,) = site.host.program("fs-sample", "make", path, timeout=PROGRAM_TIMEOUT, **options)
    if made["bytes"] != file.size:
        raise UserError(
            f"The file {file.name}, or one that it is made from, has changed.\nRun again when it is at rest."
        )
    yield Source(file, path, made["checksum"])


def sources(site: Site, files: Sequence[File]) -> list[Source]:
    """The files in the scratch folder. They are made once, and stay until the unit ends."""
    folder = site.shared(Source, lambda: site.scratch.folder("sources"))
    return [site.shared(file, partial(_stage, site, file, f"{folder}/{file.name}")) for file in files]
