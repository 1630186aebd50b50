"""Which disk images each system offers to the images study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from fslab.hosts.base import Record
from fslab.scratch import Scratch
from fslab.site import Site
from fslab.volumes.apple import AppleImage
from fslab.volumes.base import Volume
from fslab.volumes.directory import Directory
from fslab.volumes.loop import LoopImage
from fslab.volumes.md import MdImage
from fslab.volumes.served import BandedImage, Qcow2Image

MIB = 1 << 20
FLUSH_SECONDS = 0.01


@dataclass(frozen=True)
class Format:
    """A way to hold a volume. `layout` is what makes formats comparable across systems.

    It is `host` (no image), `flat` (one file, block for block), `growing` (one file that is appended to),
    `banded` (a folder of bands) or `asif`. The last two fields serve only to estimate the time.
    """

    name: str
    layout: str
    make: Callable[..., Volume]
    encrypted: bool = False
    filesystem: str = ""
    setup_seconds: float = 0.1
    bytes_per_second: float = 600e6


@dataclass(frozen=True)
class Candidate:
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

    def seconds(self, moved_bytes: float, flushes: int = 0) -> float:
        """An estimate for making the volume, moving this many bytes, and checking it."""
        moving = moved_bytes / self.format.bytes_per_second + flushes * FLUSH_SECONDS
        return self.format.setup_seconds + moving


HOST = Format("host", "host", lambda site, name, _size, scratch: Directory(site, name, scratch))

# The layout of each of Apple's formats, and a cautious guess at its speed.
APPLE = {"UDRW": ("flat", 1e9), "UDSP": ("growing", 3e8), "UDSB": ("banded", 2e9), "ASIF": ("asif", 2e9)}


def _apple(filesystems: Sequence[str]) -> list[Format]:
    return [
        Format(
            name,
            layout,
            partial(AppleImage, format=name, filesystem=filesystem, encrypted=encrypted),
            encrypted,
            filesystem,
            setup_seconds=18,
            bytes_per_second=speed,
        )
        for filesystem in filesystems
        for name, (layout, speed) in APPLE.items()
        for encrypted in (False, True)
        if (name, filesystem) != ("ASIF", "hfsplus")
    ]


FREEBSD = [
    Format("md", "flat", partial(MdImage, encrypted=encrypted), encrypted, "ufs", 1, 300e6)
    for encrypted in (False, True)
]

# Zeroing the journal would allocate it in the raw file, but in neither of the other formats.
RAW = partial(LoopImage, format_options=["-Elazy_itable_init=0,lazy_journal_init=1"])

LINUX = [
    Format("raw", "flat", RAW, False, "ext4", 0.4, 500e6),
    Format("qcow2", "growing", Qcow2Image, False, "ext4", 0.8, 300e6),
    Format("qcow2", "growing", partial(Qcow2Image, encrypted=True), True, "ext4", 3, 200e6),
    Format("bands", "banded", BandedImage, False, "ext4", 0.6, 400e6),
]


def formats(site: Site) -> list[Format]:
    """The image formats of the target's system."""
    system = site.host.facts.os
    if system == "darwin":
        return _apple(site.config.study["images"]["apple_filesystems"])
    return FREEBSD if system == "freebsd" else LINUX


def programs(site: Site) -> list[str]:
    """The programs that those formats need."""
    return ["fs-bands"] if site.host.facts.os == "linux" else []


def candidate(
    site: Site, scratch: Scratch, format: Format, capacity: int, note: str = "", **options: int
) -> Candidate:
    """A format at one location. `note` tells variants apart in the name, and `options` go to the volume."""
    words = [format.name, "AES" * format.encrypted, "HFS+" * (format.filesystem == "hfsplus"), note]
    if len(site.scratches) > 1:
        words.append(f"on {scratch.label}")
    size = -(-capacity // MIB) * MIB
    volume = format.make(site, " ".join(filter(None, words)), size, scratch, **options)
    evidence = "native" if site.host.facts.os == "darwin" else "analogue"
    return Candidate(volume, format, evidence, None if format is HOST else size)


def candidates(site: Site, chosen: Sequence[Format], capacity: int) -> list[Candidate]:
    """These formats at every scratch location."""
    return [candidate(site, scratch, format, capacity) for scratch in site.scratches for format in chosen]
