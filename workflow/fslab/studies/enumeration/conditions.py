"""The volumes on which trees are aged, on each system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from fslab.hosts.site import Site
from fslab.volumes.apple import AppleImage
from fslab.volumes.base import Volume
from fslab.volumes.guest import GuestImage
from fslab.volumes.loop import LoopImage
from fslab.volumes.md import MdImage
from fslab.volumes.mounted import MountedVolume
from fslab.volumes.zfs import ZfsPool

# Apple gives the catalog of HFS+ nodes of this size on any volume from 1 GiB up.
APPLES_NODE = 8192


class Variants(NamedTuple):
    """Which further APFS images are wanted."""

    names: Sequence[str] = ()
    snapshot_command: Sequence[str] = ()


@dataclass(frozen=True)
class Condition:
    """A volume, and what its rows are evidence of."""

    volume: Volume
    filesystem: str | None  # None: the volume finds out when it is opened
    evidence: str
    variant: str = "plain"
    snapshot: Callable[[str], None] | None = None  # called before each cycle


def traced(site: Site, size: int, variants: Variants) -> list[Condition]:
    """APFS and HFS+ in raw images: by Apple's drivers on a Mac, and elsewhere by Linux's in the guest."""
    if site.host.facts.os == "darwin":
        return _apple(site, size, variants)
    conditions = [
        Condition(GuestImage(site, name, size, filesystem=name, node_size=APPLES_NODE), name, "analogue")
        for name in ("apfs", "hfsplus")
    ]
    if "snapshot" in variants.names:
        image = GuestImage(site, "apfs-snapshot", size, filesystem="apfs")
        conditions.append(Condition(image, "apfs", "analogue", "snapshot", image.snapshot))
    return conditions


def controls(site: Site, size: int, filesystems: Sequence[str]) -> list[Condition]:
    """Any of the guest's file systems."""
    return [
        Condition(GuestImage(site, name, size, filesystem=name), name, "analogue") for name in filesystems
    ]


def timed(site: Site, size: int, variants: Variants) -> list[Condition]:
    """A copy-on-write file system and an in-place one, in images."""
    if site.host.facts.os == "darwin":
        return _apple(site, size, variants)
    if site.host.facts.os == "freebsd":
        return [
            Condition(ZfsPool(site, "zfs", size), "zfs", "analogue"),
            Condition(MdImage(site, "ufs", size), "ufs", "analogue"),
        ]
    return [
        Condition(LoopImage(site, name, size, filesystem=name), name, "analogue")
        for name in ("btrfs", "ext4")
    ]


def mounted(site: Site, folders: Sequence[str], needed_bytes: int) -> list[Condition]:
    """The user's own volumes, numbered in the order of the config."""
    evidence = "native" if site.host.facts.os == "darwin" else "analogue"
    return [
        Condition(MountedVolume(site, f"volume-{number}", folder, needed_bytes), None, evidence)
        for number, folder in enumerate(folders, 1)
    ]


def _apple(site: Site, size: int, variants: Variants) -> list[Condition]:
    def condition(name: str, variant: str, image: Callable[..., AppleImage]) -> Condition:
        volume = image(site, name, size)
        snapshot = volume.snapshot if variant == "snapshot" else None
        return Condition(volume, volume.filesystem, "native", variant, snapshot)

    conditions = [
        condition(name, "plain", partial(AppleImage, filesystem=name)) for name in ("apfs", "hfsplus")
    ]
    if "snapshot" in variants.names and variants.snapshot_command:
        image = partial(AppleImage, snapshot_command=variants.snapshot_command)
        conditions.append(condition("apfs-snapshot", "snapshot", image))
    if "defragment" in variants.names:
        conditions.append(condition("apfs-defragment", "defragment", partial(AppleImage, defragment=True)))
    return conditions
