"""What follows from the one pair of reads that the post prints."""

from dataclasses import dataclass

from fslab.analysis.claims import published

# The post's files, as the runs name them.
TINY, EXECUTABLE, TEXT, PDF, LARGE_PDF = FILES = (
    "text-80",
    "executable-8192",
    "text-45000",
    "pdf-5168509",
    "pdf-404000000",
)
NAMES = dict(
    zip(FILES, ("80-byte text", "8 KB executable", "45 KB text", "5.2 MB PDF", "404 MB PDF"), strict=True)
)


@dataclass(frozen=True)
class Read:
    """One form of the 5.2 MB PDF."""

    stored_bytes: int
    seconds: float
    cpu_seconds: float


def _read(form: str) -> Read:
    figures = published("compression")["pdf"][form]
    return Read(figures["stored_bytes"], figures["real"], figures["user"] + figures["sys"])


PLAIN, COMPRESSED = _read("plain"), _read("compressed")

SAVING = 1 - COMPRESSED.stored_bytes / PLAIN.stored_bytes
CPU_RATIO = COMPRESSED.cpu_seconds / PLAIN.cpu_seconds

# Bytes of output for each second of extra CPU time.
DECODE_RATE = PLAIN.stored_bytes / (COMPRESSED.cpu_seconds - PLAIN.cpu_seconds)
