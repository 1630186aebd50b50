"""Estimates of the time that the study needs."""

from collections.abc import Sequence
from typing import NamedTuple

from fslab.studies.images.conditions import Condition, Format

FLUSH_SECONDS = 0.01


class CostEstimate(NamedTuple):
    """A cautious guess at a format's costs. `setup_seconds` is for making a volume and checking it."""

    setup_seconds: float
    bytes_per_second: float


BY_FORMAT = {
    "host": CostEstimate(0.1, 600e6),
    "UDRW": CostEstimate(18, 1e9),
    "UDSP": CostEstimate(18, 3e8),
    "UDSB": CostEstimate(18, 2e9),
    "ASIF": CostEstimate(18, 2e9),
    "md": CostEstimate(1, 300e6),
    "raw": CostEstimate(0.4, 500e6),
    "qcow2": CostEstimate(0.8, 300e6),
    "served": CostEstimate(0.6, 400e6),
    "bands": CostEstimate(0.6, 400e6),
}
IF_ENCRYPTED = {"qcow2": CostEstimate(3, 200e6)}


def estimate_for(format: Format) -> CostEstimate:
    """A format that is not listed is taken to cost what the bare volume does."""
    plain = BY_FORMAT.get(format.name, BY_FORMAT["host"])
    return IF_ENCRYPTED.get(format.name, plain) if format.encrypted else plain


class Work(NamedTuple):
    """What one step does to its volume."""

    written_bytes: int
    read_bytes: float
    flushes: int = 0
    waiting_seconds: float = 0


def of_step(condition: Condition, work: Work) -> tuple[float, int]:
    """The seconds, and the bytes written, of doing this work on a fresh volume."""
    estimate = estimate_for(condition.format)
    moving = (work.written_bytes + work.read_bytes) / estimate.bytes_per_second
    return (
        estimate.setup_seconds + moving + work.waiting_seconds + work.flushes * FLUSH_SECONDS,
        work.written_bytes,
    )


def transfer(total_bytes: int) -> Work:
    return Work(total_bytes, total_bytes)


def space(sizes: Sequence[int], rounds: int, peak_bytes: int) -> Work:
    return Work(rounds * sum(sizes), peak_bytes, flushes=rounds * len(sizes))


def streaming(written_bytes: int) -> Work:
    return Work(written_bytes, 2 * written_bytes)


def paced(size: int, rates: Sequence[int]) -> Work:
    """At each rate the task runs twice, at some 40 MB/s, and its input and output pass the slow disk."""
    waiting = sum(0.5 + 2 * size / 40e6 + 2 * size / rate for rate in rates)
    return Work((len(rates) + 1) * size, 0, waiting_seconds=waiting)


def bands(written_bytes: int) -> Work:
    return Work(written_bytes, 1.5 * written_bytes)
