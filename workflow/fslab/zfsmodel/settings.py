"""What can be asked about: compression settings, releases of ZFS and pool layouts."""

import re
from dataclasses import dataclass
from typing import Self

from fslab.errors import UserError
from fslab.volumes.zfs.tools import FUSE

ALL = (
    "off",
    "lzjb",
    "zle",
    "lz4",
    *(f"gzip-{level}" for level in range(1, 10)),
    *(f"zstd-{level}" for level in range(1, 20)),
)
# These are predicted only when they are named.
FAST = tuple(f"zstd-fast-{level}" for level in (*range(1, 10), *range(10, 101, 10), 500, 1000))
# ZFS has neither. They are sized as if it had, for comparison.
YARDSTICKS = (*(f"lz4hc-{level}" for level in range(1, 13)), *(f"lzma-{level}" for level in range(10)))
ALIASES = {"on": "lz4", "gzip": "gzip-6", "zstd": "zstd-3", "lz4hc": "lz4hc-9", "lzma": "lzma-6"}
ALIASES["zstd-fast"] = "zstd-fast-1"

BLOCK_SIZES = tuple(2**shift for shift in range(9, 25))


def canonical(name: str) -> str:
    """The full name of a setting."""
    name = ALIASES.get(name, name)
    if name not in ALL + FAST + YARDSTICKS:
        raise UserError(
            f"{name!r} is not a compression setting. Choose from off, lzjb, zle, lz4, gzip-1 to gzip-9, "
            "zstd-1 to zstd-19, zstd-fast-N (1 to 10, the tens to 100, 500 or 1000), "
            "and for comparison lz4hc-1 to lz4hc-12 and lzma-0 to lzma-9."
        )
    return name


@dataclass(frozen=True)
class Release:
    """An implementation of ZFS: OpenZFS at `number`, or zfs-fuse if that is empty."""

    number: tuple[int, ...]

    @classmethod
    def parse(cls, version: str) -> Self:
        if version == FUSE:
            return cls(())
        if not (match := re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,3})([.-][\w.~+-]+)?", version)):
            raise UserError(f"{version!r} is not a ZFS version. Write one such as 2.2 or 2.3.2, or {FUSE}.")
        return cls((int(match[1]), int(match[2])))

    @property
    def rules(self) -> str:
        """Its accounting, as fs-zsize names it."""
        if not self.number:
            return FUSE
        return "2.3" if self.number >= (2, 3) else "2.2" if self.number >= (2, 2) else "2.0"

    @property
    def largest_record(self) -> int:
        """The most that `recordsize` takes, with the module's default parameters."""
        return BLOCK_SIZES[-1] if self.number >= (2, 2) else 1 << 20 if self.number else 128 * 1024

    def offers(self, setting: str) -> bool:
        if setting.startswith("zstd"):
            return self.number >= (2, 0)
        return bool(self.number) if setting == "lz4" else setting in ALL


@dataclass(frozen=True)
class Raidz:
    """A RAIDZ group. `disks` includes the parity disks."""

    parity: int
    disks: int

    def __post_init__(self) -> None:
        if not (1 <= self.parity <= 3 and self.parity < self.disks <= 255):
            raise UserError(f"RAIDZ cannot be {self}. Give a parity of 1 to 3, then more disks, up to 255.")

    def __str__(self) -> str:
        return f"{self.parity}:{self.disks}"

    @property
    def name(self) -> str:
        return f"raidz{self}"

    @property
    def redundancy(self) -> int:
        """How many disks of the group may fail."""
        return self.parity

    @property
    def copies(self) -> int:
        return 1

    @property
    def vdev(self) -> str:
        """Its word in `zpool create`."""
        return f"raidz{self.parity}"

    @property
    def readers(self) -> int:
        """How many disks' worth of small random reads it does."""
        return 1


@dataclass(frozen=True)
class Draid:
    """A dRAID group. Each stripe has `data` sectors and its parity, and `disks` includes the spares."""

    parity: int
    data: int
    disks: int
    spares: int

    def __post_init__(self) -> None:
        if not (1 <= self.parity <= 3 and 1 <= self.data <= self.disks - self.spares - self.parity < 255):
            raise UserError(
                f"dRAID cannot be {self.name}. Give a parity of 1 to 3, and up to 255 disks, "
                "enough for the data, the parity and the spares."
            )

    @property
    def name(self) -> str:
        return f"draid{self.parity}:{self.data}d:{self.disks}c:{self.spares}s"

    vdev = name

    @property
    def redundancy(self) -> int:
        return self.parity

    @property
    def copies(self) -> int:
        return 1

    @property
    def readers(self) -> int:
        return (self.disks - self.spares) // (self.data + self.parity)


@dataclass(frozen=True)
class Mirror:
    """Disks that each hold a copy of everything. One copy is a plain disk."""

    copies: int

    def __post_init__(self) -> None:
        if not 1 <= self.copies <= 255:
            raise UserError(f"A mirror cannot have {self.copies} disks. Give 2 or more, or 1 for no mirror.")

    @property
    def name(self) -> str:
        return f"mirror:{self.copies}" if self.copies > 1 else "single"

    @property
    def vdev(self) -> str:
        return "mirror" if self.copies > 1 else ""

    @property
    def disks(self) -> int:
        return self.copies

    readers = disks

    @property
    def redundancy(self) -> int:
        return self.copies - 1


Layout = Raidz | Draid | Mirror
SINGLE = Mirror(1)


def parse_layout(name: str) -> Layout:
    """The layout that has this `name`."""
    number = "([0-9]{1,9})"
    if match := re.fullmatch(f"raidz{number}:{number}", name):
        return Raidz(*map(int, match.groups()))
    if match := re.fullmatch(f"draid{number}:{number}d:{number}c:{number}s", name):
        return Draid(*map(int, match.groups()))
    if match := re.fullmatch(f"mirror:{number}", name):
        return Mirror(int(match[1]))
    if name == "single":
        return SINGLE
    raise UserError(
        f"{name!r} is not a layout. Write single, mirror:DISKS, raidzPARITY:DISKS such as raidz2:6, "
        "or dRAID in full, such as draid2:4d:11c:1s."
    )
