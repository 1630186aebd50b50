"""Real text, programs or PDFs from a folder of the target, joined into one file of a given size."""

import os

from fslab.errors import Unavailable
from fslab.hosts.site import Site
from fslab.studies.base import shuffled
from fslab.volumes.base import PROGRAM_TIMEOUT

# What find must see in a file of each kind. To `grep -I`, a binary file matches nothing.
TESTS = {
    "text": ["-exec", "grep", "-Il", "--null", "."],
    "executable": ["-perm", "-100", "-exec", "grep", "-IL", "--null", "."],
    "pdf": ["-name", "*.[pP][dD][fF]", "-exec", "grep", "-al", "--null", "^%PDF"],
}

# A smaller file would share a codec's block with its neighbours, and a larger one would dominate the mix.
LEAST_BYTES, MOST_BYTES = 64 << 10, 4 << 20
MOST_FILES = 1000

# Too few files are repeated. That helps no codec, since each block is compressed by itself.
JOIN = 'size=$1 out=$2; shift 2; while cat "$@"; do :; done 2>/dev/null | head -c "$size" >"$out"'


def join(site: Site, kind: str, folder: str, size: int, path: str) -> None:
    """Write `size` bytes to `path`, from a seeded sample of the folder's files of that kind."""
    sized = ["-type", "f", "-size", f"+{LEAST_BYTES}c", "-size", f"-{MOST_BYTES}c"]
    argv = ["find", f"{folder}/", *sized, *TESTS[kind], "{}", "+"]
    listing = site.host.run(argv, check=False, timeout=PROGRAM_TIMEOUT).output
    if not (found := sorted(os.fsdecode(name) for name in listing.split(b"\0") if name)):
        raise Unavailable(
            f"The folder of study.compression.contents.{kind} has no such file of 64 KiB to 4 MiB that "
            "can be read. Name another, or set it to null."
        )
    chosen = shuffled(found, site.config.seed)[:MOST_FILES]
    site.host.sh(JOIN, str(size), path, *chosen, timeout=PROGRAM_TIMEOUT)
