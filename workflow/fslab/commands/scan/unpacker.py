"""Giving fs-scan the bytes of a compressed or sparse disk image, which libmodi unpacks as they are needed."""

import os
import struct
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from fslab.errors import UserError

CURE = (
    "On a Mac, run `hdiutil attach -readonly -nomount` on it, and scan the device that this makes. "
    "Elsewhere run 7-Zip's `7zz x -tdmg` on it, and scan the largest file that comes out."
)


class Unpacker:
    """Answers the reads of one run of fs-scan, in the named pipe `path`. Nothing opens until it asks."""

    def __init__(self, image: str, path: str, stack: ExitStack) -> None:
        self.path = path
        self._image, self._stack = image, stack
        self._handle: Any = None
        self._pipe: BinaryIO | None = None

    def _read(self, offset: int, size: int) -> bytes:
        import pymodi  # Not at the top: FreeBSD lacks it.

        if self._handle is None:
            self._handle = pymodi.handle()
            self._handle.open_file_object(self._stack.enter_context(open(self._image, "rb")))  # noqa: SIM115
        return bytes(self._handle.read_buffer_at_offset(size, offset))

    def answer(self, offset: int, size: int) -> None:
        try:
            data = self._read(offset, size)
        except ImportError:
            raise UserError(f"Unpacking {self._image} needs libmodi-python.\n{CURE}") from None
        except OSError as error:
            if error.errno:  # The library's own errors carry no number.
                raise UserError(f"cannot unpack {self._image}: {error.strerror}") from None
            cause = "is damaged, or is compressed with LZMA (ULMO), which libmodi cannot unpack"
            raise UserError(f"{self._image} {cause}.\n{CURE}") from None
        self._pipe = self._pipe or self._stack.enter_context(open(self.path, "wb"))  # noqa: SIM115
        self._pipe.write(struct.pack("=Q", len(data)) + data)
        self._pipe.flush()


@contextmanager
def unpacking(image: str) -> Iterator[Unpacker]:
    """An unpacker for an image on this machine."""
    with tempfile.TemporaryDirectory(prefix="fslab-scan-") as folder, ExitStack() as stack:
        os.mkfifo(f"{folder}/answers")
        yield Unpacker(image, f"{folder}/answers", stack)
