"""The devices that macOS makes for an attached image: finding them, and getting rid of them safely."""

import posixpath
import re
from dataclasses import dataclass
from unicodedata import normalize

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


@dataclass(frozen=True)
class Devices:
    """An attached image's `system-entities`, which come in no fixed order."""

    hints: dict[str, str]  # from a name such as disk4s1 to its content hint
    mounted: str | None  # the name of the mounted volume
    driver: str = OLD_DRIVER  # only `hdiutil info` tells

    @classmethod
    def parse(cls, attachment: Record) -> "Devices":
        # An image that is still attaching may list entities with no device yet.
        entities = [entity for entity in attachment.get("system-entities", []) if "dev-entry" in entity]
        named = {entity["dev-entry"].removeprefix("/dev/"): entity for entity in entities}
        hints = {name: entity.get("content-hint", "").partition("-")[0] for name, entity in named.items()}
        mounted = next((name for name, entity in named.items() if entity.get("mount-point")), None)
        return cls(hints, mounted, FINDER_DRIVER if attachment.get("diskimages2") else OLD_DRIVER)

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


def attached(host: Host, image: str) -> Devices | None:
    """The devices that serve this image now. Disk numbers are reused, so never remember the answer."""
    listing = plists.parse(host.run(["hdiutil", "info", "-plist"]).output, "hdiutil")
    for attachment in listing.get("images", []):
        path = attachment.get("image-path", "")
        # macOS may spell the folders differently: through a link, or with its accents decomposed.
        alike = posixpath.basename(path) == posixpath.basename(image)
        equal = normalize("NFC", path) == normalize("NFC", image)
        if equal or (alike and host.run(["test", path, "-ef", image], check=False).ok):
            return Devices.parse(attachment)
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
        devices = attached(host, image)
        if not (devices and devices.whole):
            return
        argv = ["hdiutil", "detach", f"/dev/{devices.whole}", *([] if pause else ["-force"])]
        result = host.run(argv, check=False, timeout=TOOL_TIMEOUT)
        if result.ok:
            return
        if pause:
            host.run(["sleep", pause])
    if attached(host, image):
        checked("hdiutil", result)
