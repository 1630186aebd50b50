"""The volumes that each system has for this study, and the ways to compress on them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.studies.compression.methods.base import PLAIN, Method
from fslab.studies.compression.methods.btrfs import Btrfs
from fslab.studies.compression.methods.decmpfs import Ditto, PlainCopy, Writer
from fslab.studies.compression.methods.injected import InjectedCopy
from fslab.studies.compression.methods.zfs import ZfsSetting
from fslab.studies.compression.volumes import MacDirectory, RoomyHfsPlus
from fslab.volumes.apple import AppleImage
from fslab.volumes.base import Volume
from fslab.volumes.guest import GuestImage
from fslab.volumes.loop import LoopImage
from fslab.volumes.zfs import ZfsChild, ZfsPool, ZfsVolume

APPLE = {"hfsplus": "HFS+", "apfs": "APFS"}

# btrfs inlines nothing above one block, so larger files would only repeat the other volume.
INLINE_CONTROL_LARGEST = 10_000


@dataclass(frozen=True)
class Condition:
    """A volume, and the methods to compare on it."""

    volume: Volume
    evidence: str
    filesystem: str
    methods: Sequence[Method]
    largest: float = float("inf")  # larger files are left out
    attributes: bool = False  # whether bystanders get Apple's extended attributes
    tools: Sequence[str] = ()  # what the methods need on the target
    package: str = "it"  # where those tools come from
    cure: str = field(default="", kw_only=True)  # for reads that do not prove cold

    def filling(self) -> AbstractContextManager[None]:
        """The context in which to write what will be read cold."""
        return nullcontext()

    def cache_misses(self) -> int | None:
        """A running count of misses in the volume's own cache, as proof where no device counts reads."""
        return None

    def cache_blocks(self, size: int) -> int:
        """How many such misses a cold read of `size` bytes causes."""
        return 1


@dataclass(frozen=True)
class ZfsCondition(Condition):
    """A dataset, whose cold reads are proved by misses in the ARC."""

    volume: ZfsVolume

    def filling(self) -> AbstractContextManager[None]:
        return self.volume.filling_uncached()

    def cache_misses(self) -> int | None:
        return self.volume.data_misses()

    def cache_blocks(self, size: int) -> int:
        return -(-size // self.volume.recordsize)


def _mac(site: Site, scratch: Scratch, size: int) -> list[Condition]:
    methods = (PlainCopy(), Writer(), Ditto())
    images = [
        Condition(
            AppleImage(site, f"{label} image", size, scratch, filesystem=filesystem),
            "native",
            filesystem,
            methods,
            attributes=True,
        )
        for filesystem, label in APPLE.items()
    ]
    cure = "" if site.host.privileged else "Only purge evicts a compressed file there. Set sudo=true."
    bare = Condition(MacDirectory(site, "scratch volume", scratch), "native", "host", methods, cure=cure)
    return [bare, *images]


def zfs(volume: ZfsVolume, *settings: str) -> Condition:
    """A dataset with compression off, and with each of `settings`."""
    methods = [ZfsSetting(name, volume) for name in (PLAIN, *settings)]
    return ZfsCondition(volume, "analogue", "zfs", methods)


def _linux(site: Site, scratch: Scratch, size: int) -> list[Condition]:
    def btrfs(name: str, codecs: list[str], inline: int, largest: float) -> Condition:
        volume = LoopImage(
            site, name, size, scratch, filesystem="btrfs", mount_options=[f"max_inline={inline}"]
        )
        methods = [Btrfs(method) for method in (PLAIN, *codecs)]
        return Condition(
            volume, "analogue", "btrfs", methods, largest, tools=["compsize"], package="btrfs-compsize"
        )

    return [
        btrfs("btrfs", ["zlib", "zstd"], 2048, float("inf")),
        btrfs("btrfs, no inlining", ["zlib"], 0, INLINE_CONTROL_LARGEST),
    ]


def timed(site: Site, scratch: Scratch, size: int) -> list[Condition]:
    """The volumes to time in one scratch folder, each with room for `size` bytes."""
    if site.host.facts.os == "darwin":
        return _mac(site, scratch, size)
    if site.host.facts.os == "freebsd":
        return [zfs(ZfsPool(site, "ZFS", size, scratch), "gzip-5", "lz4")]
    return _linux(site, scratch, size)


def in_dataset(site: Site, parent: str) -> Condition:
    """A child of the user's dataset."""
    return zfs(ZfsChild(site, "ZFS dataset", parent), "gzip-5", "lz4")


def traced(site: Site, size: int) -> list[Condition]:
    """Raw images of Apple's file systems: from Apple's drivers on a Mac, and otherwise from the guest."""

    def image(filesystem: str, name: str) -> Condition:
        if site.host.facts.os == "darwin":
            apple = AppleImage(site, name, size, filesystem=filesystem)
            return Condition(apple, "native", filesystem, (PlainCopy(), Writer()), attributes=True)
        guest = (RoomyHfsPlus if filesystem == "hfsplus" else GuestImage)(
            site, name, size, filesystem=filesystem
        )
        methods = (PlainCopy(), InjectedCopy(filesystem))
        return Condition(guest, "analogue", filesystem, methods, attributes=True)

    return [image(filesystem, label) for filesystem, label in APPLE.items()]
