"""What keeps a pool in sparse files from hanging when the disk under them fills.

ZFS suspends a pool whose writes fail. Every command that touches it then blocks and cannot be killed, and on
the kernel's ZFS so does the host's own `sync`. No `failmode` prevents that, and a copy-on-write disk cannot
promise the space beforehand. So long commands are watched, and a reserve gives the pool room to resume.
"""

import errno
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fslab.errors import CommandError, FslabError
from fslab.hosts.base import DEFAULT_TIMEOUT, Argument, Host, checked
from fslab.hosts.process import Process, Result
from fslab.hosts.scratch import Scratch

# A command that ends sooner, as most timed ones do, is never disturbed.
CHECK_SECONDS = 5.0
ANSWER_SECONDS = 10.0
RESUME_SECONDS = 20.0
LEAST_FREE_BYTES = 16 << 20
RESERVE_MIB = 64

# In `zpool status`. zfs-fuse calls a suspended pool ONLINE, so a count in the WRITE column tells too.
FAILED_STATUS = re.compile(r"^ *state: (SUSPENDED|UNAVAIL|FAULTED)|\sONLINE +\S+ +[1-9]", re.MULTILINE)

FULL = (
    f"The scratch disk under the ZFS pool is full ({os.strerror(errno.ENOSPC)}).\n"
    "Free some space, or set scratch to a larger disk, and run again."
)
WRITES_FAILED = (
    "The ZFS pool could not write to the scratch disk.\n"
    "See that the disk is sound and keeps enough free space, and run again."
)


class WatchedHost(Host):
    """Another host, on which `check` runs during a long command and after a failed one, and may end it."""

    def __init__(self, outer: Host, check: Callable[[], None] = lambda: None) -> None:
        super().__init__(outer.sudo)
        self.outer = outer
        self.bin, self.local = outer.bin, outer.local
        self.facts, self.privileged = outer.facts, outer.privileged
        self.check = check

    def launch(self, argv: Sequence[str]) -> list[str]:
        return self.outer.launch(argv)

    def run(
        self,
        argv: Sequence[Argument],
        *,
        root: bool = False,
        stdin: bytes = b"",
        timeout: float = DEFAULT_TIMEOUT,
        check: bool = True,
    ) -> Result:
        process = self.outer.start(argv, root=root, stdin=stdin)
        try:
            result = self._wait(process, timeout)
        finally:
            # A blocked command ends only once the pool is resumed or gone, which our caller sees to.
            stopping = threading.Thread(target=process.stop, daemon=True)
            stopping.start()
            stopping.join(CHECK_SECONDS)
        if not result.ok:
            self.check()
        return checked(process.name, result) if check else result

    def _wait(self, process: Process, timeout: float) -> Result:
        deadline = time.monotonic() + timeout
        while (left := deadline - time.monotonic()) > 0:
            try:
                return process.wait(min(left, CHECK_SECONDS))
            except CommandError as error:
                if error.status is not None:
                    raise
            self.check()
        raise CommandError(f"{process.name} did not finish within {timeout:.0f} s")


@contextmanager
def reserved_space(scratch: Scratch) -> Iterator[str]:
    """A file to delete when the disk is full. It is random, or a compressing disk would not store it."""
    with scratch.folder("zfs-reserve") as folder:
        file = f"{folder}/reserve"
        scratch.host.run(["dd", "if=/dev/urandom", f"of={file}", "bs=1048576", f"count={RESERVE_MIB}"])
        scratch.host.program("fs-sys", "flush", folder)
        yield file


@dataclass(frozen=True)
class DiskWatch:
    """A pool of ours on `host`, and a `folder` on the disk that holds its files."""

    host: Host
    folder: str
    pool: str

    def _zpool(self, *words: str) -> Result | None:
        """None if the command blocks."""
        host = self.host if self.host.emulated else WatchedHost(self.host)
        with suppress(CommandError):
            return host.run(["zpool", *words, self.pool], root=True, timeout=ANSWER_SECONDS, check=False)
        return None

    def _is_full(self) -> bool:
        (disk,) = self.host.program("fs-sys", "volume", self.folder)
        return bool(disk["free_bytes"] < LEAST_FREE_BYTES)

    def _has_failed(self) -> bool:
        # No answer proves nothing: an export holds ZFS's lock for as long as it writes.
        status = self._zpool("status")
        return bool(status and FAILED_STATUS.search(status.stdout))

    def require_room(self) -> None:
        if self._is_full():
            raise FslabError(FULL)

    def check(self) -> None:
        """Stop before the disk is quite full, or at least once the pool has failed to write."""
        self.require_room()
        if self._has_failed():
            raise FslabError(WRITES_FAILED)

    def resume(self, reserve: str) -> None:
        """Make the pool safe to destroy. Destroying one that cannot write would block every `zpool`."""
        if not (self._is_full() or self._has_failed()):
            return
        if reserve:
            self.host.run(["rm", "-f", reserve])
        # A copy-on-write disk gives the space back only after some seconds.
        deadline = time.monotonic() + RESUME_SECONDS
        while time.monotonic() < deadline:
            cleared = self._zpool("clear")
            time.sleep(1)  # for the writes to fail again, if they will
            if cleared and self._zpool("sync") and not self._has_failed():
                return
        raise FslabError(
            f"The pool {self.pool} is suspended, and `sync` on the target will hang until it is removed. "
            f"Free some space in {self.folder}, then run `fslab clean`"
        )
