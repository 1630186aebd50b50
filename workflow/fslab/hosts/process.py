"""A command on a lifeline: it is ended when our end of its standard input closes, for whatever reason."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fslab.errors import CommandError, FslabError

# Whatever a login script prints comes before this line, on both streams, and is cut off.
MARK = "fslab-output-follows"

# ssh's own failures end with this status. A command that does so is reported with the one below it.
SSH_FAILED = 255
CONNECTION_LOST = (
    "The connection to the target was lost.\nRun the command again. A run resumes where it stopped."
)
TOO_FEW_SESSIONS = (
    "The target's sshd allows too few sessions on one connection.\n"
    "Set MaxSessions to its default of 10 there, or log in with a key."
)

# The first line of input is the command's own input, as a printf format, so that no secret is ever an
# argument. The next read returns only when the line closes. `-$$` names a process group only if this
# shell leads one. A Mac's sh reports a killed job on stderr, so that is closed before the kill.
LIFELINE = f"""
PATH=$PATH:/sbin:/usr/sbin:/usr/local/sbin:/usr/local/bin:/usr/local/zfs/bin LC_ALL=C
export PATH LC_ALL
IFS= read -r input || exit 1
echo {MARK}
echo {MARK} >&2
exec 3<&0
trap 'ending=1' TERM
printf "$input" | exec "$@" 3<&- &
job=$!
{{ read -r input <&3; kill -s TERM -- -$$ || kill "$job"; }} >/dev/null 2>&1 &
watch=$!
ending=
wait "$job"
status=$?
[ -z "$ending" ] || wait "$job"
exec 2>/dev/null
kill -s KILL "$watch"
wait "$watch"
exit "$((status == {SSH_FAILED} ? status - 1 : status))"
"""

GRACE_SECONDS = 60


def octal(data: bytes) -> str:
    """A printf format that prints `data`, made of letters, digits and backslashes alone."""
    return "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in data)


def require_connection(status: int, stderr: str) -> int:
    """Pass a command's status on, unless it is ssh's own: then nothing is known about the command."""
    if status == SSH_FAILED:
        raise FslabError(TOO_FEW_SESSIONS if "Session open refused" in stderr else CONNECTION_LOST)
    return status


@dataclass(frozen=True)
class Result:
    """What a finished command left."""

    status: int
    output: bytes
    stderr: str

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def stdout(self) -> str:
        return os.fsdecode(self.output)


class Process:
    """A running command. As a context manager it is stopped on the way out."""

    def __init__(self, name: str, launch: Sequence[str], stdin: bytes = b"") -> None:
        self.name = name
        self._pending = bytearray()
        self._started = False
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - closed by stop()
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb", buffering=0)
        # Outside our process group Ctrl-C does not reach it, and we end things in order. Outside our session
        # it cannot wait at the terminal either, but sudo knows a password only in the session that gave it.
        sudo = "sudo" in launch
        self._child = subprocess.Popen(
            launch,
            stdin=theirs,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            start_new_session=not sudo,
            process_group=0 if sudo else None,
        )
        self._lifeline.write(octal(stdin).encode() + b"\n")
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    @property
    def stderr(self) -> str:
        """What the command has written to stderr so far."""
        size = os.fstat(self._stderr.fileno()).st_size
        text = os.pread(self._stderr.fileno(), size, 0).decode(errors="replace")
        return text.split(f"{MARK}\n", 1)[-1]

    def _status(self) -> int:
        return require_connection(self._child.wait(), self.stderr)

    def _receive(self, deadline: float) -> bool:
        """Wait for more output, and say whether any came before its end."""
        assert self._child.stdout
        if not select.select([self._child.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
            raise TimeoutError
        data = os.read(self._child.stdout.fileno(), 1 << 20)
        self._pending += data
        if not self._started and f"{MARK}\n".encode() in self._pending:
            self._pending = self._pending.partition(f"{MARK}\n".encode())[2]
            self._started = True
        return bool(data)

    def readline(self, timeout: float) -> str:
        """The next line of output. It is an error if none comes."""
        deadline = time.monotonic() + timeout
        searched = 0  # A trace is one line of many megabytes.
        try:
            while not self._started or (end := self._pending.find(b"\n", searched)) < 0:
                searched = len(self._pending) if self._started else 0
                if not self._receive(deadline):
                    status = self._status()
                    raise CommandError(f"{self.name} ended early: {self.stderr.strip()}", status)
        except TimeoutError:
            raise CommandError(f"{self.name} did not answer within {timeout:.0f} s") from None
        line = bytes(self._pending[:end])
        del self._pending[: end + 1]
        return os.fsdecode(line)

    def wait(self, timeout: float) -> Result:
        """Let the command finish."""
        deadline = time.monotonic() + timeout
        try:
            while self._receive(deadline):
                pass
        except TimeoutError:
            raise CommandError(f"{self.name} did not finish within {timeout:.0f} s") from None
        # The shell holds the output open until it exits, so this does not block.
        status = self._status()
        if not self._started:
            raise CommandError(f"cannot start {self.name} on the target: {self.stderr.strip()}", status)
        return Result(status, bytes(self._pending), self.stderr)

    def stop(self) -> None:
        """End the command, if it still runs, and wait until it has gone."""
        self._lifeline.close()
        try:
            if self.running:
                self._child.communicate(timeout=GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        finally:
            assert self._child.stdout
            self._child.stdout.close()
            self._stderr.close()
