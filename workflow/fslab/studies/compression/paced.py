"""Read plain and compressed files from a disk of a chosen speed, to find where compression stops paying."""

from collections.abc import Iterator, Sequence
from functools import partial

from fslab.config import Tree
from fslab.errors import Unavailable
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit, shuffled, warn_not_cold
from fslab.studies.compression import costs
from fslab.studies.compression.conditions import Condition
from fslab.studies.compression.files import File, names, sources
from fslab.studies.compression.layout import PRIMER, PROGRAMS, fill, volume_bytes
from fslab.studies.compression.methods.base import PLAIN
from fslab.studies.compression.methods.btrfs import Btrfs
from fslab.studies.compression.timed import timed_read
from fslab.volumes.served import FlatImage

KINDS = ("text", "pdf")
METHODS = (PLAIN, "zlib")
CODEC = "zlib-5"  # the same, to time in memory for the prediction


def units(site: Site) -> Iterator[Unit]:
    """Only Linux has the server that sets the speed."""
    if site.host.facts.os != "linux":
        return
    plan = site.config.study["compression"]["paced"]
    files = [File(f"{kind}-{plan['size']}", kind, plan["size"]) for kind in KINDS]
    volume = FlatImage(site, "paced btrfs", volume_bytes(files, 0), filesystem="btrfs")
    cost = costs.of_pacing(files, len(METHODS), plan["rates"])
    steps = [
        Step(volume, f"repetition {repetition + 1}", partial(measure, volume, files, plan, repetition), *cost)
        for repetition in range(plan["repetitions"])
    ]
    room = costs.scratch_bytes(volume.size, files, copies=1)
    yield Unit("paced", plan | {"files": names(files)}, steps, [*PROGRAMS, "fs-bands"], room)


def measure(volume: FlatImage, files: Sequence[File], plan: Tree, repetition: int) -> Iterator[Row]:
    """Fill a fresh volume at full speed. Then, at each speed, read every copy cold."""
    site, seed = volume.site, (volume.site.config.seed, repetition)
    if obstacle := site.host.needs("compsize", package="btrfs-compsize"):
        raise Unavailable(obstacle)
    condition = Condition(volume, "analogue", "btrfs", [Btrfs(method) for method in METHODS])
    with volume:
        written = fill(condition, sources(site, [PRIMER, *files]), 0, seed)
        primers = [copy for copy in written if copy.source.file == PRIMER]
        copies = [copy for copy in written if copy not in primers]
        stored = {copy: copy.method.examine(volume, f"{volume.path}/{copy.name}") for copy in copies}
        decoding = {
            source.file: volume.run("fs-sample", "rate", source.path, codec=CODEC)[0]["decompress_seconds"]
            for source in sources(site, files)
        }
        for rate in shuffled(plan["rates"], *seed):
            volume.set_rate(rate)
            volume.make_cold()
            for primer in primers:
                volume.run("fs-read", f"{volume.path}/{primer.name}")
            for copy in shuffled(copies, rate, *seed):
                spent = timed_read(condition, copy, stored[copy].stored_bytes)
                if not spent["cold"]:
                    warn_not_cold(volume)
                about = {"repetition": repetition, "rate": rate, "stored_bytes": stored[copy].stored_bytes}
                about["decode_seconds"] = decoding[copy.source.file]
                yield Row("paced", "analogue", about | copy.columns() | spent)
