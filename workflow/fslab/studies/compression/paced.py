"""Read plain and compressed files from a disk of a chosen speed, to find where compression stops paying."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from fslab.config import Tree
from fslab.errors import Unavailable
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit, shuffled, warn_not_cold
from fslab.studies.compression import costs
from fslab.studies.compression.conditions import Condition
from fslab.studies.compression.files import File, names, own_identity, sources, with_real_content
from fslab.studies.compression.layout import PRIMER, PROGRAMS, Copy, fill, volume_bytes
from fslab.studies.compression.methods.base import PLAIN
from fslab.studies.compression.methods.btrfs import Btrfs
from fslab.studies.compression.timed import timed_read
from fslab.volumes.served import FlatImage

# Each of btrfs's codecs, as fs-sample names it in order to time it in memory for the prediction.
IN_MEMORY = {"zlib": "zlib-5", "zstd": "zstd-3", "lzo": "lzo"}


def units(site: Site) -> Iterator[Unit]:
    """Only Linux has the server that sets the speed."""
    if site.host.facts.os != "linux":
        return
    plan = site.config.study["compression"]["paced"]
    size = plan["size"]
    files = with_real_content(site, (File(f"{kind}-{size}", kind, size) for kind in plan["kinds"]), size)
    volume = FlatImage(site, "paced btrfs", volume_bytes(files, 0), filesystem="btrfs")
    cost = costs.of_pacing(files, 1 + len(plan["codecs"]), plan["rates"] * len(plan["threads"]))
    steps = [
        Step(volume, f"repetition {repetition + 1}", partial(measure, volume, files, plan, repetition), *cost)
        for repetition in range(plan["repetitions"])
    ]
    room = costs.scratch_bytes(volume.size, files, copies=1)
    parameters = plan | {"files": names(files)}
    yield Unit("paced", parameters, steps, [*PROGRAMS, "fs-bands"], room, own_identity(site, files))


def _decode_seconds(site: Site, copy: Copy) -> float | None:
    if copy.method.name == PLAIN:
        return None
    (rate,) = site.host.program("fs-sample", "rate", copy.source.path, codec=IN_MEMORY[copy.method.name])
    return rate.get("decompress_seconds")


def measure(volume: FlatImage, files: Sequence[File], plan: Tree, repetition: int) -> Iterator[Row]:
    """Fill a fresh volume. Then, at each speed and with each number of threads, read every copy cold."""
    site, seed = volume.site, (volume.site.config.seed, repetition)
    if obstacle := site.host.needs("compsize", package="btrfs-compsize"):
        raise Unavailable(obstacle)
    condition = Condition(volume, "analogue", "btrfs", [Btrfs(method) for method in (PLAIN, *plan["codecs"])])
    with volume:
        written = fill(condition, sources(site, [PRIMER, *files]), 0, seed)
        primers = [copy for copy in written if copy.source.file == PRIMER]
        copies = [copy for copy in written if copy not in primers]
        stored = {copy: copy.method.examine(volume, f"{volume.path}/{copy.name}") for copy in copies}
        decoding = {copy: _decode_seconds(site, copy) for copy in copies}
        for rate, threads in shuffled(product(plan["rates"], plan["threads"]), *seed):
            volume.set_rate(rate)
            volume.make_cold()
            # This limits the workers that decode, for this volume alone.
            site.host.run(["mount", "-o", f"remount,thread_pool={threads}", volume.path], root=True)
            for primer in primers:
                volume.run("fs-read", f"{volume.path}/{primer.name}")
            for copy in shuffled(copies, rate, threads, *seed):
                spent = timed_read(condition, copy, stored[copy].stored_bytes)
                if not spent["cold"]:
                    warn_not_cold(volume)
                about = {"repetition": repetition, "rate": rate, "stored_bytes": stored[copy].stored_bytes}
                about |= {"threads": threads, "decode_seconds": decoding[copy]}
                yield Row("paced", "analogue", about | copy.columns() | spent)
