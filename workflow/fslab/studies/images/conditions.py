"""The disk-image formats that each system has, and the volumes to measure in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from fslab.hosts.base import Record
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes.apple import AppleImage
from fslab.volumes.base import Volume
from fslab.volumes.directory import Directory
from fslab.volumes.loop import LoopImage
from fslab.volumes.md import MdImage
from fslab.volumes.served import BandedImage, Qcow2Image

MIB = 1 << 20


@dataclass(frozen=True)
class Format:
    """A way to hold a volume. `layout` is what makes formats comparable across systems.

    It is `host` (no image), `flat` (one file, block for block), `growing` (one file that is appended to),
    `banded` (a folder of bands) or `asif`.
    """

    name: str
    layout: str
    make: Callable[..., Volume]
    encrypted: bool = False
    filesystem: str = ""


@dataclass(frozen=True)
class Condition:
    """A volume to measure, and the columns that identify it in each table."""

    volume: Volume
    format: Format
    evidence: str
    capacity: int | None

    @property
    def columns(self) -> Record:
        return {
            "location": self.volume.scratch.label,
            "format": self.format.name,
            "layout": self.format.layout,
            "encrypted": self.format.encrypted,
            "filesystem": self.format.filesystem,
            "capacity_bytes": self.capacity,
        }


HOST = Format("host", "host", lambda site, name, _size, scratch: Directory(site, name, scratch))

# The layout of each of Apple's formats.
APPLE = {"UDRW": "flat", "UDSP": "growing", "UDSB": "banded", "ASIF": "asif"}


def _apple(filesystems: Sequence[str]) -> list[Format]:
    return [
        Format(
            name,
            layout,
            partial(AppleImage, format=name, filesystem=filesystem, encrypted=encrypted),
            encrypted,
            filesystem,
        )
        for filesystem in filesystems
        for name, layout in APPLE.items()
        for encrypted in (False, True)
        if (name, filesystem) != ("ASIF", "hfsplus")
    ]


FREEBSD = [
    Format("md", "flat", partial(MdImage, encrypted=encrypted), encrypted, "ufs")
    for encrypted in (False, True)
]

# Zeroing the journal would allocate it in the raw file, but in neither of the other formats.
RAW = partial(LoopImage, format_options=["-Elazy_itable_init=0,lazy_journal_init=1"])

LINUX = [
    Format("raw", "flat", RAW, False, "ext4"),
    Format("qcow2", "growing", Qcow2Image, False, "ext4"),
    Format("qcow2", "growing", partial(Qcow2Image, encrypted=True), True, "ext4"),
    Format("bands", "banded", BandedImage, False, "ext4"),
]


def formats(site: Site) -> list[Format]:
    """The image formats of the target's system."""
    if site.host.facts.os == "darwin":
        return _apple(site.config.study["images"]["apple_filesystems"])
    return FREEBSD if site.host.facts.os == "freebsd" else LINUX


def programs(site: Site) -> list[str]:
    """The programs that those formats need."""
    return ["fs-bands"] if site.host.facts.os == "linux" else []


def at_location(
    site: Site, scratch: Scratch, format: Format, capacity: int, note: str = "", **options: int
) -> Condition:
    """A format at one location. `note` tells variants apart in the name, and `options` go to the volume."""
    words = [format.name, "AES" * format.encrypted, "HFS+" * (format.filesystem == "hfsplus"), note]
    if len(site.scratches) > 1:
        words.append(f"on {scratch.label}")
    size = -(-capacity // MIB) * MIB
    volume = format.make(site, " ".join(filter(None, words)), size, scratch, **options)
    evidence = "native" if site.host.facts.os == "darwin" else "analogue"
    return Condition(volume, format, evidence, None if format is HOST else size)


def at_every_location(site: Site, chosen: Sequence[Format], capacity: int) -> list[Condition]:
    """These formats at every scratch location."""
    return [at_location(site, scratch, format, capacity) for scratch in site.scratches for format in chosen]
