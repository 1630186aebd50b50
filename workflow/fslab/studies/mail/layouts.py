"""The map: the disk space that the mail would take on each kind of pool, as a Maildir and as mboxes."""

from collections.abc import Iterator

from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row
from fslab.studies.mail.archive import Sample
from fslab.studies.mail.model import modelled
from fslab.volumes.base import PROGRAM_TIMEOUT
from fslab.zfsmodel.predict import Request, predict
from fslab.zfsmodel.settings import parse_layout

COLUMNS = (
    *("compression", "ashift", "layout", "redundancy", "zfs_version"),
    *("used_bytes", "disk_bytes", "compressratio"),
)

# Joins the messages in each folder of a sample, in order, into one file.
JOIN = r"""
cd "$1" || exit
for folder in *; do
    find "$folder" -type f | LC_ALL=C sort | xargs cat >"$2/$folder" || exit
done
"""


def mapped(site: Site, sample: Sample, settings: Record) -> Iterator[Row]:
    """The exact prediction for each setting, ashift and layout, for both ways to store the sample."""
    request = Request(
        tuple(settings["compressions"]),
        tuple(settings["ashifts"]),
        version=settings["zfs_version"],
        layouts=tuple(map(parse_layout, settings["layouts"])),
        exact=True,
        repetitions=0,
    )
    mail = {key: sample.columns[key] for key in ("messages", "input_bytes")}
    with site.scratch.folder("mboxes") as mboxes:
        site.host.sh(JOIN, sample.path, mboxes, timeout=PROGRAM_TIMEOUT)
        for store, path in (("Maildir", sample.path), ("mbox", mboxes)):
            for row in predict(site.host, path, request).rows:
                values = mail | {"store": store} | {key: row[key] for key in COLUMNS}
                yield modelled("map", sample.columns["corpus"], values)
