"""Filling a fresh volume: each file in every form, among bystanders."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from fslab.errors import FslabError, Unavailable
from fslab.hosts.base import Record
from fslab.runtime.console import say
from fslab.studies.base import shuffled
from fslab.studies.compression.conditions import Condition
from fslab.studies.compression.files import File, Source, total_bytes
from fslab.studies.compression.methods.base import Method

# Read before the measured files, as launching `cat` reads a compressed system file in the post.
PRIMER = File("primer", "executable", 40_000)

PROGRAMS = ("fs-sample", "fs-read", "fs-decmpfs")

# These set the size of a volume, and so its layout.
MOST_FORMS = 3
SPARE_BYTES = 512 << 20
BYSTANDER_BYTES = 12_000


@dataclass(frozen=True)
class Copy:
    """One file in one form. `name` is its path within the volume."""

    source: Source
    method: Method
    name: str
    write_seconds: float | None

    def columns(self) -> Record:
        return self.source.columns() | {"method": self.method.name}

    def verify(self, checksum: int) -> None:
        if checksum != self.source.checksum:
            raise FslabError(f"The {self.method.name} copy of {self.source.file.name} reads back wrong.")


def volume_bytes(files: Sequence[File], bystanders: int) -> int:
    """Room for every form, and for the plain copy that changing a file in Apple's format makes."""
    needed = (MOST_FORMS + 1) * total_bytes(files) + BYSTANDER_BYTES * bystanders + SPARE_BYTES
    return needed >> 20 << 20


def _working_methods(condition: Condition, source: Source) -> list[Method]:
    obstacles = {method: method.obstacle(condition.volume, source.path) for method in condition.methods}
    working = [method for method, obstacle in obstacles.items() if not obstacle]
    reasons = " ".join(filter(None, obstacles.values()))
    if len(working) < 2:
        raise Unavailable(reasons)
    if reasons:
        say(f"compression: {condition.volume.name} goes on with one method fewer. {reasons}")
    return working


def fill(
    condition: Condition, sources: Sequence[Source], bystanders: int, seed: Sequence[object]
) -> list[Copy]:
    """Write every form of every source, in seeded order, with a share of the bystanders before each source.

    The forms of a file are all new and share a folder, so that none gains from its age or its path.
    """
    volume, rng = condition.volume, Random(repr(seed))
    methods = _working_methods(condition, sources[0])
    copies = []
    for number, source in enumerate(shuffled(sources, *seed)):
        crowd = {"files": len(range(number, bystanders, len(sources))), "seed": rng.getrandbits(48)}
        volume.run("fs-sample", "crowd", f"{volume.path}/{number}", attributes=condition.attributes, **crowd)
        volume.host.mkdir(f"{volume.path}/{number}/copies")
        for method in shuffled(methods, number, *seed):
            name = f"{number}/copies/{method.name}"
            volume.flush()
            method.select(volume)
            copies.append(
                Copy(source, method, name, method.write(volume, source.path, f"{volume.path}/{name}"))
            )
    volume.flush()
    return copies
