"""Cold reads from a scratch folder on ZFS.

Nothing evicts one file from the ARC. So there each volume's files go in a dataset of their own, whose data
the ARC does not keep. Only that volume reads the dataset, so its count of reads is free of other processes'.
"""

import re
from contextlib import ExitStack

from fslab.hosts.base import Host
from fslab.hosts.machine.probes import answer, dataset_of
from fslab.hosts.site import Site
from fslab.volumes.base import Volume
from fslab.volumes.counters import LeastGrowth, pool_bytes_read
from fslab.volumes.zfs.child import child_name, mounted_child
from fslab.volumes.zfs.tools import Zfs

# With no cache, each read fetches whole records. At ZFS's usual 128K, a compressed or small block inside an
# image would cost as much as a large one.
SETTINGS = ("primarycache=metadata", "recordsize=16K", "compression=off", "atime=off")

JAIL = ("sysctl", "-n", "security.jail.jailed")


def is_jailed(site: Site) -> bool:
    return site.host.facts.os == "freebsd" and site.cached(JAIL, lambda: answer(site.host, *JAIL)) == "1\n"


def _bytes_asked_of(host: Host, pool: str, objset: int) -> int:
    """A running count of the bytes read from a dataset's files. Without one, no read can be proved."""
    if host.facts.os == "freebsd":
        argv = ["sysctl", f"kstat.zfs.{pool.replace('.', '%25')}.dataset.objset-{objset:#x}.nread"]
    else:
        argv = ["cat", f"/proc/spl/kstat/zfs/{pool}/objset-{objset:#x}"]
    count = re.search(r"(?:^|\.)nread\b.*?(\d+)$", answer(host, *argv), re.MULTILINE)
    return int(count[1]) if count else 0


class OnScratchDisk(Volume):
    """A volume whose data lies in ordinary files under `home`."""

    uncached = ""  # while open: the dataset at `home`, if it has one

    @property
    def scratch_dataset(self) -> str | None:
        """The user's dataset that holds the scratch folder, if that is on ZFS."""
        folder = self.scratch.parent
        return self.site.cached((dataset_of, folder), lambda: dataset_of(self.site.host, folder))

    def why_never_cold(self) -> str | None:
        host, parent = self.site.host, self.scratch_dataset
        if not parent:
            return None
        if not host.privileged:
            return "On ZFS, cold reads need root. Run as root, or set sudo=true."
        argv = ("zfs", "list", "-H", "-o", "name", parent)
        if is_jailed(self.site) or not self.site.cached(argv, lambda: Zfs(host).attempt(*argv).ok):
            return "On ZFS, cold reads need a new dataset, which a jail or container cannot make."
        return None

    def make_home(self, stack: ExitStack) -> None:
        super().make_home(stack)
        self.uncached = ""
        if self.scratch_dataset and not self.why_never_cold():
            dataset = child_name(self.scratch_dataset)
            stack.enter_context(mounted_child(self.scratch, dataset, self.home, SETTINGS))
            self._objset = int(Zfs(self.site.host).get(dataset, "objsetid")["objsetid"])
            self._reads = LeastGrowth()
            self.uncached = dataset

    def sync_scratch_pool(self) -> None:
        """End `make_cold` with this: ZFS reads a block from memory until its transaction group ends."""
        if self.uncached:
            Zfs(self.site.host).run("zpool", "sync", self.uncached.partition("/")[0])

    def backing_bytes_read(self) -> int | None:
        """On ZFS, a byte counts if it was asked of our dataset, and the pool's disks delivered one too."""
        if not self.scratch_dataset:
            return super().backing_bytes_read()
        if not self.uncached:
            return 0
        host, pool = self.site.host, self.uncached.partition("/")[0]
        return self._reads.add(_bytes_asked_of(host, pool, self._objset), pool_bytes_read(host, pool))
