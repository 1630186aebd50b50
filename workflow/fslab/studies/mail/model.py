"""The allocation model's answers: for the whole archive, and for just what a real pool was given."""

from collections.abc import Iterator

from humanfriendly import format_size

from fslab.errors import Unavailable
from fslab.hosts.base import Record
from fslab.runtime.console import say
from fslab.studies.base import Row
from fslab.studies.mail.archive import Archive, Sample
from fslab.studies.mail.measure import conditions, pool_of
from fslab.volumes.zfs import ZfsVolume
from fslab.zfsmodel.predict import Request, predict

# What the post's reader asked for. plzip is LZMA, and the lz4 command's levels from 3 up are LZ4HC.
READERS_CODECS = ("lz4hc-3", "lz4hc-9", "lzma-1", "lzma-3", "lzma-9")

COLUMNS = (
    *("compression", "ashift", "recordsize", "zfs_version", "raidz", "in_zfs", "files", "input_bytes"),
    *("data_bytes", "used_bytes", "used_low", "used_high", "exact", "raw_bytes", "compressratio"),
    *("compress_seconds", "decompress_seconds"),
)


def modelled(table: str, corpus: str, values: Record) -> Row:
    kind = "analogue" if corpus == "synthetic" else "native"
    return Row(table, "modelled", values | {"corpus": corpus, "input_evidence": kind})


def _renamed(row: Record) -> Record:
    return {"messages" if key == "files" else key: row[key] for key in COLUMNS}


def whole_archive(archive: Archive, request: Request, table: str) -> Iterator[Row]:
    """Space for every setting, and if `request` has repetitions, each codec's CPU time."""
    with archive.whole() as path:
        prediction = predict(archive.site.host, path, request)
    for reason in sorted(set(prediction.skipped.values())):
        say(f"mail: left a codec out of the prediction: {reason}")
    for left in prediction.left_out:
        say(
            f"mail: files left out as no part of the mail: {left['count']:,}, "
            f"with {format_size(left['bytes'])}. The largest is {left['first']!r}."
        )
    for row in prediction.rows:
        yield modelled(table, archive.corpus, _renamed(row))
    for timing in prediction.timings:
        yield Row("codecs", "modelled", timing | {"corpus": archive.corpus, "input_evidence": "analogue"})


def expected_on(volume: ZfsVolume, sample: Sample, compressions: list[str]) -> Iterator[Row]:
    """The exact prediction for the sample, under the rules and the layout of that volume's pool."""
    with volume:
        pool, columns = pool_of(volume), conditions(volume, sample)
    if not (pool.ashift and pool.layout_known and volume.version):
        raise Unavailable("The pool hides its ashift or layout from this user. Run as root.")
    if pool.caveats:
        raise Unavailable(f"The model leaves out {', '.join(pool.caveats)}. Name a dataset without.")
    request = Request(
        tuple(compressions),
        (pool.ashift,),
        recordsize=volume.recordsize,
        version=volume.version,
        layouts=(pool.layout,) if pool.layout else (),
        embeds=pool.embeds,
        encrypted=pool.encrypted,
        specials=(pool.special,),
        exact=True,
        repetitions=0,
    )
    for row in predict(volume.site.host, sample.path, request).rows:
        values = {key: row[key] for key in ("compression", "data_bytes", "used_bytes", "compressratio")}
        yield modelled("expected", columns["corpus"], columns | values)
