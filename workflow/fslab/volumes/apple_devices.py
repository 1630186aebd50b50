"""The devices that macOS makes for an attached image: finding them, and getting rid of them safely."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from fslab.errors import FslabError
from fslab.hosts import plists
from fslab.hosts.base import Host, Record, checked
from fslab.hosts.journal import undoes
from fslab.hosts.scratch import Scratch
from fslab.runs.drivers import FINDER_DRIVER, OLD_DRIVER

# An aged APFS volume on a hard disk can take more than ten minutes to mount.
TOOL_TIMEOUT = 3600.0

# Spotlight and XProtect open new volumes for a few seconds. After these pauses, detaching uses force.
BUSY_PAUSES = (1, 2, 3, 5, 8)


# A device's content hint is a name or a GUID, depending on the tool and the verb.
CONTAINER = ("Apple_APFS_Container", "EF57347C")
PARTITION = {"apfs": ("Apple_APFS", "7C3457EF"), "hfsplus": ("Apple_HFS", "48465300")}

# Each driver's class in the I/O Registry.
CLASSES = {FINDER_DRIVER: "AppleDiskImageDevice", OLD_DRIVER: "IOHDIXHDDrive"}


@dataclass(frozen=True)
class Devices:
    """An attached image's `system-entities`, which come in no fixed order."""

    hints: dict[str, str]  # from a name such as disk4s1 to its content hint
    mounted: str | None  # the name of the mounted volume

    @classmethod
    def parse(cls, attachment: Record) -> "Devices":
        # An image that is still attaching may list entities with no device yet.
        entities = [entity for entity in attachment.get("system-entities", []) if "dev-entry" in entity]
        named = {entity["dev-entry"].removeprefix("/dev/"): entity for entity in entities}
        hints = {name: entity.get("content-hint", "").partition("-")[0] for name, entity in named.items()}
        mounted = next((name for name, entity in named.items() if entity.get("mount-point")), None)
        return cls(hints, mounted)

    @property
    def whole(self) -> str | None:
        """The image's own disk. The other whole disk of an APFS image is a container that macOS makes up."""
        disks = (name for name, hint in self.hints.items() if hint not in CONTAINER)
        return next((name for name in disks if re.fullmatch(r"disk\d+", name)), None)

    def partition(self, filesystem: str) -> str:
        for name, hint in self.hints.items():
            if hint in PARTITION[filesystem]:
                return name
        raise FslabError(f"The image has no {filesystem} partition, only {sorted(self.hints.values())}.")


class Attachment(NamedTuple):
    image: str
    disk: str | None  # such as disk4, or None while the image comes or goes
    driver: str


def listed_by_hdiutil(host: Host) -> Iterator[Attachment]:
    """It leaves attached images out at random while any other image attaches or detaches."""
    listing = plists.parse(host.run(["hdiutil", "info", "-plist"]).output, "hdiutil")
    for entry in listing.get("images", []):
        driver = FINDER_DRIVER if entry.get("diskimages2") else OLD_DRIVER
        yield Attachment(entry.get("image-path", ""), Devices.parse(entry).whole, driver)


def _first_disk(entry: Record) -> str | None:
    below = map(_first_disk, entry.get("IORegistryEntryChildren", []))
    return entry.get("BSD Name") or next(filter(None, below), None)


def listed_by_kernel(host: Host) -> Iterator[Attachment]:
    """The I/O Registry leaves none out, but Apple does not document its keys."""
    for driver, name in CLASSES.items():
        # ioreg can fail if an entry goes while it reads.
        listing = host.run_with_retry(["ioreg", "-a", "-l", "-r", "-c", name], root=False, timeout=60).output
        for entry in plists.parse(listing, "ioreg") if listing.strip() else ():
            url = unquote(entry.get("DiskImageURL", "")).removeprefix("file://")
            path = url or os.fsdecode(entry.get("image-path", b"")).rstrip("\0")
            yield Attachment(path.rstrip("/"), _first_disk(entry), driver)


def attached(host: Host, image: str) -> Attachment | None:
    """What serves this image now. Disk numbers are reused, so never remember the answer."""
    for listed in (listed_by_hdiutil, listed_by_kernel):
        for found in listed(host):
            # macOS may spell the folders differently: through a link, or with its accents decomposed.
            if found.disk and posixpath.basename(found.image) == posixpath.basename(image):
                equal = normalize("NFC", found.image) == normalize("NFC", image)
                if equal or host.run(["test", found.image, "-ef", image], check=False).ok:
                    return found
    return None


@undoes("apple-image")
def detach(scratch: Scratch, image: str) -> None:
    """Detach our image if it is attached, waiting while it is busy.

    A try that fails may have unmounted the volume or even detached the disk, and its message may be in any
    language. So each try looks the disk up again, and goes by the exit status alone.
    """
    host = scratch.host
    scratch.require_inside(image)
    for pause in (*BUSY_PAUSES, None):
        if not (attachment := attached(host, image)):
            return
        argv = ["hdiutil", "detach", f"/dev/{attachment.disk}", *([] if pause else ["-force"])]
        result = host.run(argv, check=False, timeout=TOOL_TIMEOUT)
        if result.ok:
            return
        if pause:
            host.run(["sleep", pause])
    if attached(host, image):
        checked("hdiutil", result)
