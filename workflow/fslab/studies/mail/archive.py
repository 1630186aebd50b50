"""The mail to be measured: choosing and checking it before anything is written, and copying it to scratch."""

import math
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fslab.errors import UserError
from fslab.hosts.base import Record
from fslab.hosts.file_stamps import STAT_FORMAT
from fslab.hosts.site import Site
from fslab.runtime.console import say
from fslab.studies.mail import corpus
from fslab.volumes.base import PROGRAM_TIMEOUT

POST_MESSAGES = 273_273
POST_BYTES = 2_140_000_000
LARGEST_SYNTHETIC = 10_000_000
SECTOR = 8192  # the largest that we ask for

# Two writers that replace each other's files, or an intent log, can hold a second copy for a while.
COPIES_HELD = 3

# Prints a word for what is wrong; or a checksum of the files' names, sizes and times, and then their count,
# total and largest size. It needs no program of ours and opens no file, so it cannot tell what is mail, as
# native/mail/source.c does: its sizes are upper bounds. It passes over indexes that change as mail is read.
# Reading a message moves it to cur and adds flags to its name. The checksum ignores that, or a mailbox in use
# would never keep its key; the flags can change only the predicted size of a directory.
SURVEY = r"""
export LC_ALL=C option="$2" format="$3"
path=$1
case $(ls -Ld "$path" 2>&1 >/dev/null) in *"not permitted") echo unreadable; exit ;; esac
[ -e "$path" ] || { echo missing; exit; }
[ -d "$path" ] || [ -f "$path" ] || { echo special; exit; }
[ -r "$path" ] || { echo unreadable; exit; }
if [ -f "$path" ]; then
    stat -L "$option" "$format" "$path"
else
    cd "$path" || { echo unreadable; exit; }
    set -- ! -name 'dovecot*.index*' ! -name 'dovecot.*.log' ! -name 'dovecot-uid*' ! -name dovecot-keywords \
        ! -name '*.msf' ! -name '*.sqlite*'
    [ -d cur ] && set -- '(' -path '*/cur/*' -o -path '*/new/*' ')'
    find . '(' -name lost+found -o -name .zfs ')' -prune -o -type f ! -name '.*' "$@" -exec sh -c \
        'for f; do [ -r "$f" ] || [ ! -e "$f" ] || echo "Permission denied"; done
        stat "$option" "$format" "$@"' sh {} + 2>&1
fi | awk '
    /^file [0-9]+ / {
        files++; bytes += $2; if ($2 > largest) largest = $2
        sub(/:2,[A-Za-z]*$/, ""); gsub(/\/new\//, "/cur/")
        print | "sort | cksum"
        next
    }
    /Permission denied|not permitted|^unreadable/ { denied = 1 }
    END {
        close("sort | cksum")
        if (denied) print "unreadable"
        else if (!bytes) print "empty"
        else printf "%.0f %.0f %.0f\n", files, bytes, largest
    }'
"""
CURE = "Set mail to a Maildir, an mbox file or a folder of messages on the target, or leave it out."
REFUSALS = {
    "missing": f"does not exist, or is in a folder that you cannot enter.\n{CURE}",
    "special": f"is neither a file nor a folder.\n{CURE}",
    "empty": f"holds no mail (links, hidden files and indexes do not count).\n{CURE}",
    "unreadable": "cannot be read, or holds something that cannot.\n"
    "Run as the mail's owner. On a Mac, give the terminal Full Disk Access.",
}


@dataclass(frozen=True)
class Extent:
    """About how much mail there is, for estimates of space and time."""

    messages: int
    bytes: int
    largest: int

    def sampled(self, messages: int, bytes: int) -> "Extent":
        share = min(1, messages / self.messages, bytes / self.bytes)
        count = math.ceil(share * self.messages)
        return Extent(
            count, max(math.ceil(share * self.bytes), self.largest if count == 1 else 0), self.largest
        )

    @property
    def footprint(self) -> int:
        """Room for one uncompressed copy, even if a sample draws the largest message."""
        return self.bytes + self.largest + self.messages * SECTOR // 2


@dataclass(frozen=True)
class Attachments:
    """Made-up attachments with a mean of `size` bytes, on one message in `every`. With 0 there are none."""

    every: int = 0
    size: int = 0

    @property
    def name(self) -> str:
        return f"{self.size} bytes on 1 in {self.every}" if self.every else "as it is"

    def added_to(self, mail: Extent) -> Extent:
        added = mail.messages * self.size // self.every if self.every else 0
        return Extent(mail.messages, mail.bytes + added, mail.largest + 20 * self.size)


NONE = Attachments()


@dataclass(frozen=True)
class Sample:
    """A copy in the scratch folder."""

    path: str
    checksum: str
    columns: Record


@dataclass(frozen=True)
class Archive:
    """`corpus` is own, spamassassin or synthetic. Only the user's own has a `path`."""

    site: Site
    corpus: str
    extent: Extent
    path: str | None = None
    split_mbox: bool = False
    stamp: str = ""  # changes when the mail does

    @property
    def parameters(self) -> Record:
        count = {"synthetic_messages": self.extent.messages} if self.corpus == "synthetic" else {}
        return {"corpus": self.corpus, "split_mbox": self.split_mbox, "seed": self.site.config.seed, **count}

    @property
    def private(self) -> Record:
        return {
            "path": self.path,
            "messages": self.extent.messages,
            "bytes": self.extent.bytes,
            "stamp": self.stamp,
        }

    @property
    def scratch_bytes(self) -> int:
        """What `whole` needs."""
        in_place = self.path or (self.corpus == "spamassassin" and self.site.host.local)
        return 0 if in_place else self.extent.footprint

    @contextmanager
    def whole(self) -> Iterator[str]:
        """All of the mail, at a path on the target."""
        host = self.site.host
        if not self.scratch_bytes:
            yield self.path or str(corpus.spamassassin())
            return
        with self.site.scratch.folder("corpus") as folder:
            if self.corpus == "synthetic":
                options = {"messages": self.extent.messages, "seed": self.site.config.seed}
                host.program(
                    "fs-mail", "synth", f"{folder}/mail", root=False, timeout=PROGRAM_TIMEOUT, **options
                )
            else:
                with tempfile.NamedTemporaryFile() as bundle:
                    with tarfile.open(
                        bundle.name, "w:gz", compresslevel=1, format=tarfile.USTAR_FORMAT
                    ) as tar:
                        tar.add(corpus.spamassassin(), "mail")
                    host.put(Path(bundle.name), f"{folder}/mail.tgz")
                host.sh('cd "$1" && tar -xzmof mail.tgz && rm mail.tgz', folder)
            yield f"{folder}/mail"

    def sample(self, messages: int, bytes: int) -> Sample:
        """A seeded sample that lasts as long as the unit, so that a live archive cannot change under it."""
        sample: Sample = self.site.shared((Sample, messages, bytes), lambda: self.staged(messages, bytes))
        return sample

    @contextmanager
    def staged(self, messages: int, bytes: int, attachments: Attachments = NONE) -> Iterator[Sample]:
        """The same, with these attachments, for as long as the block lasts."""
        host = self.site.host
        with self.site.scratch.folder("sample") as folder:
            path = f"{folder}/mail"
            with self.whole() as source:
                (staged,) = host.program(
                    "fs-mail",
                    "stage",
                    source,
                    path,
                    messages=messages,
                    bytes=bytes,
                    split_mbox=self.split_mbox,
                    attach_every=attachments.every,
                    attach_bytes=attachments.size,
                    seed=self.site.config.seed,
                    timeout=PROGRAM_TIMEOUT,
                )
            # Otherwise the copy would be written out during the first timing.
            host.program("fs-sys", "flush", path, timeout=PROGRAM_TIMEOUT)
            (audit,) = host.program("fs-mail", "check", path, timeout=PROGRAM_TIMEOUT)
            columns = {"corpus": self.corpus, "messages": staged["messages"], "input_bytes": staged["bytes"]}
            columns |= {key: staged[key] for key in ("source_messages", "source_bytes", "vanished")}
            yield Sample(path, audit["checksum"], columns)


def synthetic(site: Site, messages: int) -> Archive:
    size = messages * POST_BYTES // POST_MESSAGES
    return Archive(site, "synthetic", Extent(messages, size, min(size, LARGEST_SYNTHETIC)))


def _own(site: Site, path: str, split_mbox: bool) -> Archive:
    stat_format = STAT_FORMAT[site.host.facts.os]
    lines = site.host.sh(SURVEY, path, *stat_format, timeout=PROGRAM_TIMEOUT).stdout.splitlines()
    stamp, answer = lines[0], lines[-1]
    if answer in REFUSALS:
        raise UserError(f"The mail path {path} {REFUSALS[answer]}")
    files, size, largest = map(int, answer.split())
    if split_mbox and size / files > 1e6:
        # Files this large are mboxes, and how many messages they hold is not known until they are read.
        files, largest = max(files, size * POST_MESSAGES // POST_BYTES), min(largest, 10 * LARGEST_SYNTHETIC)
    return Archive(site, "own", Extent(files, size, largest), path, split_mbox, stamp)


def choose(site: Site) -> Archive:
    """The user's mail; or else the public corpus; or else synthetic mail."""
    settings = site.config.study["mail"]
    if site.config.mail:
        return _own(site, site.host.absolute(site.config.mail), settings["split_mbox"])
    if settings["corpus"] == "spamassassin":
        try:
            corpus.spamassassin()
        except corpus.Unavailable as error:
            say(f"mail: using synthetic mail: {error}.\n      Name your own with --config mail=PATH.")
        else:
            return Archive(
                site, "spamassassin", Extent(corpus.MESSAGES, corpus.BYTES, 1 << 20), stamp=corpus.SHA256
            )
    return synthetic(site, settings["synthetic_messages"])
