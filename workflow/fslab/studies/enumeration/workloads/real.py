"""Real trees with their real histories: a package's releases, a git repository, or a list of folders.

All are read on the machine that runs the pipeline. Only names and sizes reach a volume, and no content.
"""

import hashlib
import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from fslab.errors import Unavailable, UserError
from fslab.runtime import paths
from fslab.runtime.files import locked
from fslab.studies.enumeration.workloads.operations import Snapshot, Version

# For each package on PyPI: the most files that a release has, and its releases in order.
PACKAGES = {
    "ansible": (
        20_000,
        ["9.0.1", "9.1.0", "9.2.0", "9.3.0", "9.4.0", "9.5.1", "9.6.1", "9.7.0", "9.8.0", "9.9.0", "9.10.0"],
    ),
    "homeassistant": (40_000, [f"2024.{month}.0" for month in range(1, 12)]),
}


def _wheel(release: str) -> Path:
    """Downloaded once, and never installed or run."""
    folder = paths.cache() / "wheels" / release
    with locked(folder):
        if not any(map(zipfile.is_zipfile, folder.glob("*.whl"))):
            for damaged in folder.glob("*.whl"):
                damaged.unlink()
            options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", f"--dest={folder}"]
            argv = [sys.executable, "-m", "pip", "download", *options, release]
            if subprocess.run(argv, capture_output=True, check=False).returncode:
                raise Unavailable(f"pip could not download {release}. It needs the network once.")
        return next(folder.glob("*.whl"))


def of_package(name: str) -> Iterator[Snapshot]:
    for version in PACKAGES[name][1]:
        with zipfile.ZipFile(_wheel(f"{name}=={version}")) as wheel:
            members = [each for each in wheel.infolist() if not each.is_dir()]
        yield {each.filename: Version(each.file_size, each.CRC) for each in members}


def _git(repository: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=False)
    if done.returncode:
        raise UserError(
            f"Cannot read the history of {repository}: {done.stderr.decode(errors='replace').strip()}\n"
            "Set study.enumeration.workloads.repository to a git repository."
        )
    return done.stdout.decode(errors="replace")


def commits(repository: Path, cycles: int) -> list[str]:
    """Evenly spaced commits from the later half of the main line, since the first ones hold few files."""
    line = _git(repository, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    if len(line) < 2:
        raise UserError(f"{repository} has only one commit, so no history.\nFetch the rest of it.")
    later = line[(len(line) - 1) // 2 :]
    return list(dict.fromkeys(later[step * (len(later) - 1) // cycles] for step in range(cycles + 1)))


def of_commits(repository: Path, chosen: Sequence[str]) -> Iterator[Snapshot]:
    for commit in chosen:
        files = {}
        for line in filter(None, _git(repository, "ls-tree", "-rlz", "--full-tree", commit).split("\0")):
            facts, _, path = line.partition("\t")
            _mode, kind, blob, size = facts.split()
            if kind == "blob":
                files[path] = Version(int(size), blob)
        yield files


def plain_files(folder: Path) -> Iterator[Path]:
    """The files below a folder, without following or counting links."""

    def refuse(error: OSError) -> None:
        raise UserError(
            f"Cannot read {error.filename}: {error.strerror}.\nCheck study.enumeration.workloads.folders."
        )

    for parent, _, names in os.walk(folder, onerror=refuse):
        files = (Path(parent, name) for name in sorted(names))
        yield from (file for file in files if file.is_file() and not file.is_symlink())


def of_folders(folders: Sequence[Path]) -> Iterator[Snapshot]:
    """Each folder is one state of the tree. Unpacking changes a file's time, so its content is compared."""
    for folder in folders:
        files = {}
        for path in plain_files(folder):
            with path.open("rb") as file:
                version = Version(path.stat().st_size, hashlib.file_digest(file, "sha256").digest())
            files[os.fsencode(path.relative_to(folder)).decode(errors="replace")] = version
        yield files
