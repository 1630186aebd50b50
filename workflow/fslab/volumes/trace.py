"""Block traces from a detached raw image, with no driver.

libfsapfs and libfshfs read the image through a file object that notes the first touch of each block, which
is what a driver with a cold and ample cache asks of its disk.
"""

import copy
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from fslab.errors import FslabError
from fslab.traces import BLOCK, Trace
from fslab.volumes.apfs_nodes import cut_inode
from fslab.volumes.partitions import Partition, UnreadableImage, locate

# libfsapfs searches its cache of nodes linearly, so a long walk spends most of its time there. Going on with
# a freshly opened volume after this many files keeps that cache short, and reads no block that is new.
FILES_PER_OPENING = 1000


class Walk(NamedTuple):
    """A cold enumeration, counted as fs-walk counts it."""

    trace: Trace
    files: int
    dirs: int
    bytes: int


class FileRead(NamedTuple):
    """A cold read of one file. The first `lookup_requests` of the trace resolve its path."""

    trace: Trace
    lookup_requests: int
    data: bytes


class Recorder:
    """One partition of an image as a read-only file object, which notes each block's first read."""

    def __init__(self, descriptor: int, partition: Partition) -> None:
        self._descriptor = descriptor
        _, self._offset, self._size = partition
        self._position = 0
        self._seen = bytearray(self._size // BLOCK + 1)
        self._requests: list[tuple[int, int]] = []
        self.on_first_read: Callable[[bytes], object] = lambda _data: None

    def take(self) -> Trace:
        """The requests since the last call. Their blocks stay cached."""
        taken = Trace.of(self._requests)
        self._requests.clear()
        return taken

    def twin(self) -> "Recorder":
        """A file object with a position of its own, which shares this one's notes."""
        return copy.copy(self)

    def read(self, size: int) -> bytes:
        position = self._position
        data = os.pread(self._descriptor, max(min(size, self._size - position), 0), self._offset + position)
        self._position += len(data)
        end = -(-self._position // BLOCK) if data else 0
        while (first := self._seen.find(0, position // BLOCK, end)) >= 0:
            last = self._seen.find(1, first, end)
            length = (last if last >= 0 else end) - first
            self._seen[first : first + length] = b"\1" * length
            self._requests.append((first, length))
            self.on_first_read(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self._position = offset + (0, self._position, self._size)[whence]

    def tell(self) -> int:
        return self._position

    def get_size(self) -> int:
        return self._size


def unavailable() -> str | None:
    """Why images cannot be traced on this machine and what would help, or None if they can."""
    if find_spec("pyfsapfs") and find_spec("pyfshfs"):
        return None
    return "Tracing needs two libraries. Run `pip install libfsapfs-python libfshfs-python`."


def _open_volume(kind: str, recorder: Recorder) -> Any:
    import pyfsapfs  # Not at the top: FreeBSD has neither, and loads every module of this package.
    import pyfshfs

    handle = pyfsapfs.container() if kind == "apfs" else pyfshfs.volume()
    handle.open_file_object(recorder)
    return handle.get_volume(0) if kind == "apfs" else handle


@contextmanager
def opened(image: Path) -> Iterator[tuple[Any, Recorder]]:
    """The image's volume, as the library's object, and its recorder. What a mount reads is already taken."""
    partition = locate(image)
    with image.open("rb") as file:
        recorder = Recorder(file.fileno(), partition)
        try:
            volume = _open_volume(partition.kind, recorder)
            volume.get_root_directory()
            recorder.take()
            yield volume, recorder
        except OSError as error:
            if error.errno:  # The libraries' own errors carry no number.
                raise
            cause = str(error).split(". ")[0]
            raise UnreadableImage(
                f"{image} is damaged or still attached ({cause}). Make it again."
            ) from error


def walk(image: Path, top: str = "", as_linux: bool = True) -> Walk:
    """Enumerate the folder `top` with attributes, depth first.

    Linux's drivers read more than that needs: on HFS+ each file's thread record, and on APFS the record of
    its data stream, which follows the inode. `as_linux=False` leaves those reads out.
    """
    apfs = locate(image).kind == "apfs"

    def entries(folder: Any) -> Iterator[Any]:
        # Fetching an entry reads its inode, so each is fetched only when its turn comes. APFS orders names
        # by a hash, and Linux lists them from the last.
        indices = range(folder.get_number_of_sub_file_entries())
        return map(folder.get_sub_file_entry, indices[::-1] if apfs else indices)

    files = dirs = size = opened_at = 0
    with opened(image) as (mounted, recorder):
        volume = mounted
        cut: set[int | None] = set()  # The inodes whose stream record is in the next leaf.
        if as_linux and apfs:
            recorder.on_first_read = lambda data: cut.add(cut_inode(data))
        open_folders = [(volume, entries(_entry(image, volume, top)))]
        while open_folders:
            below, numbers = None, []
            owner, listing = open_folders[-1]
            for entry in listing:
                if stat.S_ISDIR(entry.get_file_mode()):
                    below = entry
                    break
                numbers.append(entry.get_identifier())
                size += entry.get_size()
                if numbers[-1] in cut:
                    entry.get_number_of_extents()
            files += len(numbers)
            if as_linux and not apfs:
                _read_thread_records(volume, numbers)
            if below is None:
                open_folders.pop()
                continue
            if apfs and files - opened_at >= FILES_PER_OPENING:
                volume, opened_at = _open_volume("apfs", recorder.twin()), files
            if owner is not volume:
                below = volume.get_file_entry_by_identifier(below.get_identifier())
            dirs += 1
            open_folders.append((volume, entries(below)))
        return Walk(recorder.take(), files, dirs, size)


def _read_thread_records(volume: Any, numbers: list[int]) -> None:
    """Read the catalog nodes that hold these files' thread records.

    A look-up is slow, and one inside a short run of consecutive numbers can reach no further node: those
    records are neighbours, and a node is born of a split with dozens of them.
    """
    present = set(numbers)
    for number in numbers:
        if not (number % 16 and number - 1 in present and number + 1 in present):
            volume.get_file_entry_by_identifier(number)


def read_file(image: Path, name: str) -> FileRead:
    """Open and read one file on a volume that has just been mounted. A compressed file is decoded."""
    with opened(image) as (volume, recorder):
        entry = _entry(image, volume, name)
        lookup = recorder.take()
        size = entry.get_size()
        data = entry.read_buffer(size) if size else b""
        return FileRead(lookup + recorder.take(), len(lookup), data)


def _entry(image: Path, volume: Any, name: str) -> Any:
    entry = volume.get_file_entry_by_path("/" + name.strip("/"))
    if entry is None:
        raise FslabError(f"{image} holds no {name}.")
    return entry
