"""The volume seam: a directory on a host that can be flushed, made cold and measured, and cleans up."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from fslab.errors import Unavailable
from fslab.hosts.base import Argument, Host, Record
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes.counters import device_bytes_read
from fslab.volumes.mounts import require_on_device

# Long enough for a million files on a hard disk. Pass `timeout` where the work is known to be smaller.
PROGRAM_TIMEOUT = 6 * 3600.0


class Volume(ABC):
    """Making the object does nothing. Each `with` makes a fresh volume at `path`, and removes it again.

    `name` labels the volume in a run: it is unique within a unit, and holds no path.
    """

    kind: str

    def __init__(self, site: Site, name: str, scratch: Scratch | None = None) -> None:
        self.site = site
        self.name = name
        self.scratch = scratch or site.scratch
        self.host: Host = site.host  # `open` may replace it, with a guest or a namespace
        self.home = ""  # while open: a private folder in the scratch, for backing files and mount points
        self.path = ""  # while open: the directory to measure in, which the user can write to
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        if obstacle := self.obstacle():
            raise Unavailable(obstacle)
        with ExitStack() as stack:
            self.make_home(stack)
            self.open(stack)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def memory_bytes(self) -> int:
        """The memory that it takes on the pipeline's machine, such as a guest's."""
        return 0

    def obstacle(self) -> str | None:
        """Why this cannot run here and how to enable it, or None. It is quick, and writes nothing."""
        return None

    def make_home(self, stack: ExitStack) -> None:
        self.home = stack.enter_context(self.scratch.folder(self.kind))

    @abstractmethod
    def open(self, stack: ExitStack) -> None:
        """Make the volume and set `path`. Enter `self.scratch.journal.record(...)` on `stack` first."""

    @abstractmethod
    def make_cold(self) -> None:
        """Flush, then empty every cache that can be emptied between the volume and the real device."""

    def run(
        self, program: str, *operands: Argument, timeout: float = PROGRAM_TIMEOUT, **options: Any
    ) -> list[Record]:
        """Run one of our programs on the volume's host. See `Host.program`."""
        return self.host.program(program, *operands, timeout=timeout, **options)

    def flush_command(self) -> list[str]:
        """What a timed write must end with, where the system's own flush is not enough. It is for one use."""
        return []

    def flush(self) -> None:
        self.run("fs-sys", "flush", self.path)

    def space(self) -> Record:
        """`total_bytes`, `used_bytes` and `free_bytes`, as seen from inside."""
        (volume,) = self.run("fs-sys", "volume", self.path)
        return {key: volume[key] for key in ("total_bytes", "used_bytes", "free_bytes")}

    def bytes_read(self) -> int | None:
        """A running count of bytes read from the volume's own device, or None where there is none."""
        return device_bytes_read(self.host, self.path)

    def backing_bytes_read(self) -> int | None:
        """The same for the real device under the scratch folder. Other processes' reads count too."""
        return device_bytes_read(self.site.host, self.scratch.root)

    def describe(self) -> Record:
        """What the volume is, for the run's record. It works while closed, and holds no path."""
        return {"kind": self.kind, "scratch": self.scratch.label}


class Image(Volume):
    """A volume inside a file or bundle, `image`, which can be detached and attached again."""

    suffix = ".img"

    def __init__(self, site: Site, name: str, size: int, scratch: Scratch | None = None) -> None:
        super().__init__(site, name, scratch)
        self.size = size
        self.image = ""  # while open: the file or bundle, on the site's host
        self.device = ""  # while attached: what its file system is on
        self.source: str | None = None  # if set, opening starts from this copy made by `save`
        self._attachment = ExitStack()

    @abstractmethod
    def create(self) -> None:
        """Make `image`, formatted and detached."""

    @abstractmethod
    def mount(self, stack: ExitStack) -> None:
        """Attach `image`, mount it and set `path` and `device`, with the undoing on `stack`."""

    @abstractmethod
    def check(self) -> None:
        """Run the file system's checker, detaching as needed, and raise if it finds damage."""

    def open(self, stack: ExitStack) -> None:
        self.image = f"{self.home}/image{self.suffix}"
        if self.source:
            self._copy(self.source, self.image)
        else:
            self.create()
        stack.callback(self.detach)
        self.attach()

    def attach(self) -> None:
        self.mount(self._attachment)
        require_on_device(self.host, self.path, self.device)

    def detach(self) -> None:
        self._attachment.close()

    @contextmanager
    def detached(self) -> Iterator[str]:
        """Yield `image` with nothing attached, and attach it again if all goes well."""
        self.detach()
        yield self.image
        self.attach()

    def make_cold(self) -> None:
        with self.detached() as image:
            self.site.host.program("fs-sys", "evict", image, timeout=PROGRAM_TIMEOUT)

    def trim(self) -> bool:
        """Tell the image which blocks are free. False if this kind has no such step."""
        return False

    def compact(self) -> bool:
        """Give free blocks back to the host volume. False if this kind cannot."""
        return False

    def footprint(self) -> Record:
        """`allocated_bytes` and `apparent_bytes` on the host volume; a bundle adds `bands`, `band_size`."""
        host = self.site.host
        (under,) = host.program("fs-sys", "volume", self.image)
        if under["type"] == "zfs":  # A file's st_blocks changes only with the next transaction group.
            host.run(["zpool", "sync", under["device"].partition("/")[0]], timeout=PROGRAM_TIMEOUT)
        (usage,) = host.program("fs-sys", "usage", self.image)
        return {"allocated_bytes": usage["allocated_bytes"], "apparent_bytes": usage["bytes"]}

    def save(self, path: str) -> None:
        """Copy the image to a new path in the scratch, such as a checkpoint, whole or not at all."""
        draft = self.scratch.require_inside(path) + ".partial"
        self.scratch.remove(draft)
        with self.detached() as image:
            self._copy(image, draft)
        self.site.host.program("fs-sys", "flush", self.scratch.root, timeout=PROGRAM_TIMEOUT)
        self.scratch.remove(path)
        self.site.host.write_text(f"{path}.length", self._length(draft))
        self.site.host.run(["mv", draft, path])

    def is_saved(self, path: str) -> bool:
        """Whether `save` made the copy at this path, and it has not been cut short since."""
        return self.site.host.run(["cat", f"{path}.length"], check=False).stdout == self._length(path)

    def _length(self, path: str) -> str:
        return str(self.site.host.program("fs-sys", "usage", path)[0]["bytes"])

    def _copy(self, source: str, copy: str) -> None:
        # Each system's cp keeps holes: Linux's and FreeBSD's by default, and macOS's where the volume can.
        self.site.host.run(["cp", "-R", source, copy], timeout=PROGRAM_TIMEOUT)

    def describe(self) -> Record:
        return super().describe() | {"capacity_bytes": self.size}
