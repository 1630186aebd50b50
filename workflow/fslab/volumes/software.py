"""Which software on a target makes and serves each kind of volume."""

from collections.abc import Iterable

from fslab.hosts.machine.probes import answer
from fslab.hosts.site import Site
from fslab.volumes.base import Volume

# Prints the checksum of each tool that is installed, or of each file that is named by its path.
CHECKSUMS = """
for name; do
    case $name in /*) file=$name ;; *) file=$(command -v "$name") ;; esac
    [ -f "$file" ] && echo "$name $(cksum <"$file")"
done
true
"""

# Beyond mkfs. Apple's and FreeBSD's tools are part of the system, and so is the driver of a mounted volume.
TOOLS = {
    "qcow2": ("qemu-img", "qemu-nbd", "nbdfuse"),
    "zfs-dataset": ("zfs", "zpool"),
    "zfs-pool": ("zfs", "zpool", "zfs-fuse"),
}
MKFS = {"ext4": ("mkfs.ext4", "/etc/mke2fs.conf"), "btrfs": ("mkfs.btrfs",)}

# The kernel's release does not identify the rest of the system.
SYSTEM_BUILD = {
    "darwin": ("sw_vers", "-buildVersion"),
    "freebsd": ("freebsd-version", "-u"),
    "linux": ("getconf", "GNU_LIBC_VERSION"),
}


def system_build(site: Site) -> str:
    return site.cached(system_build, lambda: answer(site.host, *SYSTEM_BUILD[site.host.facts.os]))


def tool_checksums(site: Site, names: Iterable[str]) -> list[str]:
    """A line for each tool. Not every tool tells its version, and a checksum also tells builds apart."""
    wanted = tuple(sorted(names))
    return site.cached((CHECKSUMS, wanted), lambda: site.host.sh(CHECKSUMS, *wanted)).stdout.splitlines()


def versions(volume: Volume) -> list[str]:
    """What identifies the tools behind a volume, and the ZFS module, which is not part of the kernel."""
    site = volume.site
    tools = (*TOOLS.get(volume.kind, ()), *MKFS.get(getattr(volume, "filesystem", ""), ()))
    module = (
        [site.cached("zfs version", lambda: answer(site.host, "zfs", "version"))] if "zfs" in tools else []
    )
    return tool_checksums(site, tools) + module
