"""The ZFS datasets and pools that a target has for this study."""

from fslab.hosts.site import Site
from fslab.volumes.zfs import ZfsChild, ZfsPool, ZfsVolume
from fslab.volumes.zfs.guest import GuestZfsPool


def _child(site: Site, parent: str, compression: str) -> ZfsChild:
    return ZfsChild(site, f"dataset {compression}", parent, compression=compression)


def _pool(site: Site, size: int, ashift: int, compression: str, kind: type[ZfsPool] = ZfsPool) -> ZfsPool:
    name = f"{kind.kind.removeprefix('zfs-')} ashift {ashift} {compression}"
    return kind(site, name, size, compression=compression, ashift=ashift)


def sized(
    site: Site, parent: str | None, compressions: list[str], ashifts: list[int], size: int
) -> list[list[ZfsVolume]]:
    """A volume for each setting, on each pool: the user's, and one of ours for each ashift."""
    ours: list[list[ZfsVolume]] = [[_pool(site, size, a, c) for c in compressions] for a in ashifts]
    if not parent:
        return ours
    theirs: list[ZfsVolume] = [_child(site, parent, compression) for compression in compressions]
    return [theirs, *(ours if site.host.privileged else [])]


def sized_in_guest(
    site: Site, compressions: list[str], ashifts: list[int], size: int
) -> list[list[ZfsVolume]]:
    """The same on OpenZFS in the guest."""
    return [[_pool(site, size, ashift, c, GuestZfsPool) for c in compressions] for ashift in ashifts]


def timed(site: Site, parent: str | None, compression: str, ashift: int, size: int) -> ZfsVolume:
    """The user's pool if there is one, since it lies on real disks."""
    return _child(site, parent, compression) if parent else _pool(site, size, ashift, compression)
