"""Messages and a status line, on stderr."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from humanfriendly import format_timespan

WIDEST = 80  # columns, for the lines of a report

# A name may hold a tab, a line break or a terminal's escape sequence, and bytes that are not UTF-8.
_UNSAFE = (*range(32), *range(127, 160), *range(0xDC80, 0xDD00))
_ESCAPES = {code: f"\\x{code & 0xFF:02x}" for code in _UNSAFE}


def printable(name: str) -> str:
    """A name on one line, with control characters and stray bytes as `\\xNN`, and each backslash doubled."""
    return name.translate(_ESCAPES | {ord("\\"): "\\\\"})


def harmless(text: str) -> str:
    """Text that keeps its lines and tabs, but in which no name can drive the terminal."""
    return text.translate(_ESCAPES | {ord(kept): kept for kept in "\n\t"})


def say(message: str) -> None:
    """Print one message at once, and in one piece, since jobs speak at the same time."""
    status("")
    print(f"{harmless(message)}\n", end="", file=sys.stderr, flush=True)


def status(line: str) -> None:
    """On a terminal, show one line in place of the last such line. The next message replaces it."""
    if sys.stderr.isatty():
        with suppress(OSError):
            os.write(sys.stderr.fileno(), f"\r\x1b[K{printable(line)}\r".encode())


def log(message: str) -> None:
    """Write to this job's log alone."""
    if isinstance(sys.stderr, _Tee):
        sys.stderr.log(f"{harmless(message)}\n")


class _Tee:
    def __init__(self, stream: TextIO, log: BinaryIO) -> None:
        self._stream, self._log = stream, log

    def log(self, text: str) -> None:
        with suppress(OSError):  # With a full disk, the terminal must still get the message.
            self._log.write(text.encode(errors="backslashreplace"))

    def write(self, text: str) -> int:
        self.log(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def copy_output_to(path: Path) -> None:
    """From now on, all that this process prints goes to a log too."""
    log = path.open("ab", buffering=0)
    sys.stdout, sys.stderr = _Tee(sys.stdout, log), _Tee(sys.stderr, log)


def duration(seconds: float) -> str:
    """A rough length of time, in words."""
    return str(format_timespan(max(1, round(seconds)), max_units=2))
