"""The map: the disk space that mail takes on each kind of pool, as attachments make its messages larger."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

from fslab.hosts.base import Record
from fslab.studies.base import Row, Step
from fslab.studies.mail import costs, dovecot, trees
from fslab.studies.mail.archive import Archive, Attachments, Extent
from fslab.studies.mail.model import modelled
from fslab.zfsmodel.predict import Request, predict
from fslab.zfsmodel.settings import parse_layout

COLUMNS = (
    *("compression", "ashift", "layout", "redundancy", "zfs_version"),
    *("used_bytes", "disk_bytes", "compressratio", "compress_seconds", "decompress_seconds"),
)
EXPUNGED_EVERY = 3
TIMINGS = 3

# The pools on which OpenZFS confirms a mix. A mirror is so many copies of one disk.
CONFIRMED = (("single", 9), ("single", 12), ("raidz1:4", 12), ("raidz2:6", 12))
CONFIRMED_SETTING = "zstd-3"


@dataclass(frozen=True)
class Mix:
    """A sample of the mail with some attachments. `settings` are those of the map."""

    archive: Archive
    attachments: Attachments
    settings: Record

    @property
    def extent(self) -> Extent:
        whole = self.attachments.added_to(self.archive.extent)
        return whole.sampled(self.settings["messages"], self.settings["bytes"])

    @contextmanager
    def maildir(self) -> Iterator[tuple[str, Record]]:
        """A folder with a file for each message, and its columns."""
        limits = self.settings["messages"], self.settings["bytes"]
        with self.archive.staged(*limits, self.attachments) as sample:
            mail = {key: sample.columns[key] for key in ("corpus", "messages", "input_bytes")}
            attached = {"attach_every": self.attachments.every, "attach_bytes": self.attachments.size}
            yield sample.path, mail | attached | {"store": "Maildir", "stage": "delivered"}

    def predicted(self, path: str, columns: Record, timings: int = 0) -> Iterator[Row]:
        """The exact prediction for each setting, ashift and layout."""
        request = Request(
            tuple(self.settings["compressions"]),
            tuple(self.settings["ashifts"]),
            version=self.settings["zfs_version"],
            layouts=tuple(map(parse_layout, self.settings["layouts"])),
            exact=True,
            repetitions=timings,
        )
        for row in predict(self.archive.site.host, path, request).rows:
            yield modelled("map", columns["corpus"], columns | {key: row[key] for key in COLUMNS})


def _as_maildir(mix: Mix) -> Iterator[Row]:
    with mix.maildir() as (path, columns):
        yield from mix.predicted(path, columns, TIMINGS)


def _confirm(mix: Mix, path: str, columns: Record, pools: tuple[tuple[str, int], ...]) -> Iterator[Row]:
    site = mix.archive.site
    with trees.staged(site, trees.Tree("mail", path)) as folder:
        for layout, ashift in pools:
            case = {"compression": CONFIRMED_SETTING, "layout": layout, "ashift": ashift}
            volume = trees.pool(site, "guest", trees.DEFAULTS | case)
            measured = trees.unpacked(volume, folder, layout)
            yield Row("map_measured", "native", columns | case | measured | {"zfs_version": volume.version})


def _maildir_on_openzfs(mix: Mix) -> Iterator[Row]:
    with mix.maildir() as (path, columns):
        yield from _confirm(mix, path, columns, CONFIRMED)


def _as_mdbox(mix: Mix, confirmed: bool) -> Iterator[Row]:
    """Dovecot takes the mail, expunges some, and purges. The space is set against the mail that is left."""
    with ExitStack() as stack:
        store = stack.enter_context(dovecot.mdbox(mix.archive.site))
        path, columns = stack.enter_context(mix.maildir())

        def at(stage: str) -> Record:
            sizes = store.sizes()
            held = {"store": "mdbox", "stage": stage, "messages": len(sizes), "input_bytes": sum(sizes)}
            return columns | held

        store.deliver(path)
        yield from mix.predicted(store.path, at("delivered"))
        if confirmed:
            yield from _confirm(mix, store.path, at("delivered"), CONFIRMED[-1:])
        store.expunge(EXPUNGED_EVERY)
        yield from mix.predicted(store.path, at("expunged"))
        rewritten = store.purge()
        yield from mix.predicted(store.path, at("purged") | {"rewritten_bytes": rewritten})


def steps(archive: Archive, settings: Record) -> tuple[list[Step], int]:
    """Each mix as a Maildir, whose codecs are timed, and then the untimed rest; and the room they need."""
    guest = trees.pool(
        archive.site, "OpenZFS in the guest", trees.DEFAULTS | {"compression": "off", "ashift": 12}
    )
    found, room = [], 0
    for chosen in settings["mixes"] if settings["layouts"] else ():
        mix = Mix(archive, Attachments(chosen.get("every", 0), chosen.get("size", 0)), settings)
        name, extent = mix.attachments.name, mix.extent
        modelling = costs.model_seconds(extent, len(settings["compressions"]))
        found.append(Step("map of layouts", name, partial(_as_maildir, mix), modelling, extent.footprint))
        confirmed = bool(chosen.get("confirmed"))
        if confirmed:
            seconds = len(CONFIRMED) * costs.of_checking(extent.messages, extent.bytes)[0]
            found.append(Step(guest, name, partial(_maildir_on_openzfs, mix), seconds, job=f"zfs {name}"))
        if chosen.get("mdbox"):
            work = partial(_as_mdbox, mix, confirmed and not guest.obstacle())
            seconds = 3 * modelling + extent.messages / 50
            found.append(Step("Dovecot's mdbox", name, work, seconds, 2 * extent.bytes, job=f"mdbox {name}"))
        room = max(room, (5 if confirmed else 3) * extent.footprint)
    return found, room
