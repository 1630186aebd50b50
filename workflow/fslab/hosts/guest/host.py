"""The guest as a host."""

import errno
import hashlib
import os
import posixpath
import shlex
import shutil
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import wait
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from fslab.errors import CommandError, Unavailable
from fslab.hosts import native
from fslab.hosts.base import DEFAULT_TIMEOUT, Argument, Host, Record, checked
from fslab.hosts.guest.build import build
from fslab.hosts.guest.machine import Job, Machine
from fslab.hosts.local import LocalHost
from fslab.hosts.process import Process, Result
from fslab.runtime.files import locked
from fslab.runtime.paths import ROOT, cache

MEMORY_MIB = 2048
SIGNALS = ("TERM",) * 3 + ("KILL",) * 30  # One a second. The first may come before the process exists.


class GuestProcess(Process):
    """A command in the guest. Its streams are files, which the guest writes through to this machine."""

    def __init__(self, name: str, job: Job) -> None:
        self.name = name
        self._job = job
        self._taken = 0

    @property
    def running(self) -> bool:
        return not self._job.status.done()

    @property
    def stderr(self) -> str:
        """On a full disk the guest cannot write even its complaint, so this makes it."""
        file = self._job.file("err")
        full = "" if shutil.disk_usage(file).free else f"The scratch disk: {os.strerror(errno.ENOSPC)}"
        return file.read_text(errors="replace") or full

    def _unread(self) -> bytes:
        return self._job.file("out").read_bytes()[self._taken :]

    def readline(self, timeout: float) -> str:
        deadline = time.monotonic() + timeout
        while True:
            ended = wait([self._job.status], 0.02).done
            line, newline, _ = self._unread().partition(b"\n")
            if newline:
                self._taken += len(line) + 1
                return os.fsdecode(line)
            if ended:
                raise CommandError(
                    f"{self.name} ended early: {self.stderr.strip()}", self._job.status.result()
                )
            if time.monotonic() > deadline:
                raise CommandError(f"{self.name} did not answer within {timeout:.0f} s")

    def wait(self, timeout: float) -> Result:
        if not wait([self._job.status], timeout).done:
            raise CommandError(f"{self.name} did not finish within {timeout:.0f} s")
        return Result(self._job.status.result(), self._unread(), self.stderr)

    def stop(self) -> None:
        for signal in SIGNALS:
            if self.running:
                self._job.signal(signal)
                wait([self._job.status], 1)
        for stream in ("sh", "in", "out", "err"):
            self._job.file(stream).unlink(missing_ok=True)


class GuestLogin(Host):
    """One user's commands in a running guest."""

    emulated = True

    def __init__(self, machine: Machine, folder: Path, user: str) -> None:
        super().__init__()
        self.machine = machine
        self.folder = folder
        self.bin = f"/tmp/bin-{user}"
        self._user = user
        self._installed: set[str] = set()

    def launch(self, argv: Sequence[str]) -> list[str]:
        raise Unavailable("No command of this machine reaches into the guest. Use a local or an ssh target.")

    def start(self, argv: Sequence[Argument], *, root: bool = False, stdin: bytes = b"") -> Process:
        self.elevation(root and self._user != "root")  # The guest has no sudo, so this refuses.
        job = self.machine.submit(os.fsencode(self._script(argv)), stdin)
        return GuestProcess(posixpath.basename(str(argv[0])), job)

    def _script(self, argv: Sequence[Argument]) -> str:
        script = f"exec {shlex.join(map(str, argv))}"
        return script if self._user == "root" else f"exec su {self._user} -c " + shlex.quote(f"cd; {script}")

    def put(self, source: Path, path: str) -> None:
        timeout = DEFAULT_TIMEOUT + source.stat().st_size / 1e5
        with NamedTemporaryFile(dir=self.folder) as staged:
            shutil.copyfile(source, staged.name)
            # The shared folder may be closed to the user, so root opens the copy.
            copy = self._script(["sh", "-c", 'cat >"$1"', "sh", path])
            script = f"{copy} </shared/{Path(staged.name).name}"
            with GuestProcess("cat", self.machine.submit(os.fsencode(script), b"")) as process:
                checked(f"copying to {path}", process.wait(timeout))

    def install(self, names: Iterable[str], folder: str) -> None:
        """Copy static builds of our programs, made on this machine, to a folder of the guest."""
        built = cache() / "bin" / f"{hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:12]}-static"
        with locked(built):
            wanted = [name for name in names if f"{folder}/{name}" not in self._installed]
            if wanted:
                native.install(LocalHost(), wanted, str(built), ["-static", "-s"])
                self.mkdir(folder)
            for name in wanted:
                self.put(built / name, f"{folder}/{name}")
                self.run(["chmod", "755", f"{folder}/{name}"])
                self._installed.add(f"{folder}/{name}")

    def program(self, name: str, *operands: Argument, **options: Any) -> list[Record]:
        self.install([name], self.bin)
        return super().program(name, *operands, **options)


class Guest(GuestLogin):
    """A Linux guest with APFS and HFS+, and with OpenZFS if asked, booted on construction.

    Commands run as root. `folder`, which holds the guest's own files too, appears in it at the same path.
    """

    def __init__(self, folder: Path, zfs: bool = False, memory_mib: int = MEMORY_MIB) -> None:
        folder = folder.resolve()
        super().__init__(Machine(build(zfs), folder, memory_mib), folder, "root")
        try:
            self.sh('mkdir -p "$1" && mount --bind /shared "$1"', folder)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.machine.close()

    def as_user(self) -> GuestLogin:
        """The same guest for `user` (uid 1000), who cannot become root."""
        return GuestLogin(self.machine, self.folder, "user")
