"""Running fs-scan on a host: the counts and the traces of an unmounted APFS or HFS+ volume."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fslab.errors import CommandError, UserError
from fslab.hosts.base import Host, Record
from fslab.traces import Trace

PROGRAM = "fs-scan"
SOME_REFUSED = 3  # its status when it read all the volumes that it could, but not all

# A failing disk can take minutes over one read.
SILENCE_SECONDS = 3600


class Scan(NamedTuple):
    """`volumes` has fs-scan's line on each, with its two traces as `Trace`. `warnings` are in its words."""

    volumes: list[Record]
    warnings: list[str]


def _with_traces(line: Record) -> Record:
    def parse(text: str) -> Trace:
        numbers = np.fromstring(text, np.int64, sep=" ")
        return Trace(numbers[::2], numbers[1::2])

    return {key: parse(value) if key.endswith("_trace") else value for key, value in line.items()}


def scan(
    host: Host,
    image: str,
    flags: Sequence[str] = (),
    on_line: Callable[[Record], Any] = lambda _line: None,
    root: bool = False,
    passphrase: bytes = b"",
) -> Scan:
    """Scan an image or a device of a host that has fs-scan. `on_line` gets the lines of other kinds."""
    volumes: list[Record] = []
    argv = [f"{host.bin}/{PROGRAM}", "--traces", "--unlock", *flags, "--", image]
    with host.start(argv, root=root, stdin=passphrase) as process:
        while True:
            try:
                line = json.loads(process.readline(SILENCE_SECONDS))
            except CommandError as end:
                said = [text.removeprefix(f"{PROGRAM}: ") for text in process.stderr.split("\n") if text]
                if end.status in (0, SOME_REFUSED):
                    return Scan(volumes, said)
                if end.status == 1 and process.stderr.startswith(f"{PROGRAM}: "):
                    raise UserError("\n".join(said)) from None
                raise
            if line["kind"] == "volume":
                volumes.append(_with_traces(line))
            else:
                on_line(line)


def walk(
    host: Host, image: str, top: str = "", *, as_linux: bool = False, cache_bytes: int | None = None
) -> Record:
    """`files`, `dirs`, `bytes` and `walk_trace` for a folder of an image's first volume."""
    flags = ["--volume=1", f"--top={top}", f"--cache-bytes={cache_bytes or 0}"]
    found = scan(host, image, [*flags, "--as-linux"] if as_linux else flags)
    if found.warnings:
        raise CommandError("\n".join(found.warnings))
    return found.volumes[0]
