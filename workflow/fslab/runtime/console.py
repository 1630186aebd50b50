"""Messages and progress, on stderr."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from humanfriendly import format_timespan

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
    print(f"{harmless(message)}\n", end="", file=sys.stderr, flush=True)


class _Tee:
    def __init__(self, stream: TextIO, log: BinaryIO) -> None:
        self._stream, self._log = stream, log

    def write(self, text: str) -> int:
        with suppress(OSError):  # With a full disk, the terminal must still get the message.
            self._log.write(text.encode(errors="backslashreplace"))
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


class Progress:
    """Reports how far a list of steps has come, and the time left at the pace so far."""

    QUIET_SECONDS = 10

    def __init__(self, title: str, estimates: list[float]) -> None:
        self._title = title
        self._estimates = estimates
        self._began = time.monotonic()
        self._spoke = -float("inf")

    def starting(self, index: int, name: str) -> None:
        """Announce step `index`, unless it is short and the last message is recent."""
        now = time.monotonic()
        if now - self._spoke < self.QUIET_SECONDS and self._estimates[index] < self.QUIET_SECONDS:
            return
        self._spoke = now
        done = sum(self._estimates[:index])
        pace = (now - self._began) / done if done else 1.0
        left = duration(sum(self._estimates[index:]) * pace)
        say(f"{self._title}: step {index + 1} of {len(self._estimates)}, about {left} left ({name})")
