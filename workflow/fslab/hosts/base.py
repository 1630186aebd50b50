"""The host seam: run an argument list, and move files."""

import json
import os
import posixpath
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Self

from fslab.errors import CommandError, Unavailable, UserError
from fslab.hosts.process import LIFELINE, Process, Result, require_connection

Argument = str | int | float | os.PathLike[str]
Record = dict[str, Any]

DEFAULT_TIMEOUT = 300.0
BUSY_PAUSES = (0.05, 0.2, 0.5, 2, 5)

# Tests put a command of this name on the PATH beside their stand-ins. Such a run can never be kept.
STAND_IN_MARKER = "fslab-stand-in"


@dataclass(frozen=True)
class Facts:
    """What a host is. `name` and `home` identify people, and never go into a run."""

    os: str  # linux, darwin or freebsd
    release: str
    machine: str
    name: str
    uid: int
    gid: int
    cores: int
    home: str
    folder: str  # where relative paths start


class Host(ABC):
    """A place where commands run. It needs `sh` and nothing else.

    A subclass says how to launch a command there. One with a transport of its own overrides `start`
    and `put` instead. Every command has a time limit, and dies with this process.
    """

    local = False  # its files are this machine's files
    emulated = False  # its clock is not real, so it gives no times

    def __init__(self, sudo: bool = False) -> None:
        self.sudo = sudo
        self.bin = ""  # the folder that holds its build of the programs
        self._tools: dict[str, bool] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:  # noqa: B027 - most hosts hold nothing
        """Release the connection."""

    @abstractmethod
    def launch(self, argv: Sequence[str]) -> list[str]:
        """The command on this machine that runs `argv` on the host."""

    def start(self, argv: Sequence[Argument], *, root: bool = False, stdin: bytes = b"") -> Process:
        """Start a command, such as a daemon in the foreground, that runs until it is stopped."""
        words = [str(word) for word in argv]
        launch = self.launch([*self.elevation(root), "/bin/sh", "-c", LIFELINE, "fslab", *words])
        return Process(posixpath.basename(words[0]), launch, stdin)

    def run(
        self,
        argv: Sequence[Argument],
        *,
        root: bool = False,
        stdin: bytes = b"",
        timeout: float = DEFAULT_TIMEOUT,
        check: bool = True,
    ) -> Result:
        """Run a command to its end. `stdin` is for a little input, such as a passphrase."""
        with self.start(argv, root=root, stdin=stdin) as process:
            result = process.wait(timeout)
        return checked(process.name, result) if check else result

    def run_with_retry(self, argv: Sequence[Argument], *, root: bool, timeout: float) -> Result:
        """Run a command that may find a volume busy for a moment, until it succeeds."""
        for pause in BUSY_PAUSES:
            if (result := self.run(argv, root=root, timeout=timeout, check=False)).ok:
                return result
            time.sleep(pause)
        return self.run(argv, root=root, timeout=timeout)

    def put(self, source: Path, path: str) -> None:
        """Copy a file of this machine to the host."""
        launch = self.launch(["/bin/sh", "-c", 'cat >"$1"', "fslab", path])
        with source.open("rb") as content:
            done = subprocess.run(
                launch,
                stdin=content,
                capture_output=True,
                timeout=DEFAULT_TIMEOUT + source.stat().st_size / 1e5,
                check=False,
            )
        said = done.stderr.decode(errors="replace")
        checked(f"copying to {path}", Result(require_connection(done.returncode, said), b"", said))

    def install(self, names: Iterable[str], folder: str) -> None:
        """Bring programs to an emulated host, which has no compiler. Others use `native.install`."""
        raise NotImplementedError

    def sh(
        self,
        script: str,
        *arguments: Argument,
        root: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        check: bool = True,
    ) -> Result:
        """Run a fixed script. Paths and other text go in `arguments`, as "$1" and so on."""
        return self.run(["sh", "-c", script, "sh", *arguments], root=root, timeout=timeout, check=check)

    def program(
        self,
        name: str,
        *operands: Argument,
        root: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        **options: Argument | bool | None,
    ) -> list[Record]:
        """Run one of our programs and return its JSON lines.

        `block_size=4` becomes `--block-size=4`, True a bare flag; False and None are left out.
        """
        flags = [
            f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
            for key, value in options.items()
            if value is not None and value is not False
        ]
        result = self.run([f"{self.bin}/{name}", *flags, "--", *operands], root=root, timeout=timeout)
        return [json.loads(line) for line in result.stdout.split("\n") if line]

    @cached_property
    def facts(self) -> Facts:
        script = "uname -s; uname -r; uname -m; uname -n; id -u; id -g; getconf _NPROCESSORS_ONLN || nproc; "
        lines = self.sh(script + 'printf "%s\\n" "$HOME"; pwd -P').stdout.split("\n")
        system, release, machine, name, uid, gid, cores, home, folder = lines[:9]
        return Facts(system.lower(), release, machine, name, int(uid), int(gid), int(cores), home, folder)

    @cached_property
    def privileged(self) -> bool:
        """Whether `root=True` is possible: as root, or with `sudo: true` and no password to type."""
        if self.facts.uid != 0 and self.sudo and not self.run(["sudo", "-n", "true"], check=False).ok:
            raise UserError(self._sudo_problem())
        return self.facts.uid == 0 or self.sudo

    def _sudo_problem(self) -> str:
        user = self.run(["id", "-un"], check=False).stdout.strip() or "USER"
        allow = f"add `{user} ALL=(root) NOPASSWD: ALL` with `visudo`"
        if not self.has("sudo"):
            install = "run `pkg install sudo`" if self.facts.os == "freebsd" else "install sudo"
            return f"The target has no sudo.\nAs root there, {install} and {allow}. Or go without sudo."
        return (
            "sudo on the target wants a password, or does not allow this user.\n"
            f"As root there, {allow}. Or go without sudo."
        )

    def elevation(self, root: bool) -> list[str]:
        """What to put before a command to run it as root."""
        if not root or self.facts.uid == 0:
            return []
        if obstacle := self.needs(root=True):
            raise Unavailable(obstacle)
        return ["sudo", "-n"]

    def has(self, tool: str) -> bool:
        """Whether a command is installed."""
        if tool not in self._tools:
            self._tools[tool] = self.sh('command -v "$1"', tool, check=False).ok
        return self._tools[tool]

    def needs(self, *tools: str, root: bool = False, package: str = "it") -> str | None:
        """Why these tools cannot be used here and what to do about it, or None if they can."""
        if root and not self.privileged:
            return "It needs root. Run as root, or set sudo=true."
        if missing := [tool for tool in tools if not self.has(tool)]:
            return f"The target has no {', '.join(missing)}. Install {package}."
        return None

    def absolute(self, path: str) -> str:
        """A path as a user typed it, with `~` and a relative start resolved on the host."""
        if path == "~" or path.startswith("~/"):
            path = self.facts.home + path[1:]
        whole = PurePosixPath(self.facts.folder, path)
        # After a symbolic link, only the host knows where `..` leads.
        if last_up := next((part for part in (whole, *whole.parents) if part.name == ".."), None):
            real = self.sh('cd -P "$1" && pwd -P', last_up, check=False)
            if real.ok:
                whole = real.stdout.removesuffix("\n") / whole.relative_to(last_up)
        return str(whole)

    def exists(self, path: str) -> bool:
        return self.run(["test", "-e", path], check=False).ok

    def mkdir(self, *paths: str) -> None:
        self.run(["mkdir", "-p", *paths])

    def read_text(self, path: str) -> str:
        return self.run(["cat", path]).stdout

    def write_text(self, path: str, text: str) -> None:
        """Write a small file, whole or not at all."""
        script = 'cat >"$1.$$.new" && mv -f "$1.$$.new" "$1"'
        self.run(["sh", "-c", script, "sh", path], stdin=os.fsencode(text))


def checked(name: str, result: Result) -> Result:
    """Pass a successful result on, and turn any other into an error that carries the command's words."""
    if result.ok:
        return result
    words = " ".join((result.stderr.strip() or result.stdout.strip()).splitlines()[-6:])
    cause = words if words.startswith(f"{name}:") else f"{name} exited with status {result.status}: {words}"
    raise CommandError(cause, result.status)
