"""A fresh dataset with one compression setting, and the kind that lives under a user's parent dataset."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from fslab.errors import FslabError, UserError
from fslab.hosts.base import Argument, Record
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes.base import Volume
from fslab.volumes.counters import LeastGrowth
from fslab.volumes.zfs.child import child_name, mount_child, mounted_child
from fslab.volumes.zfs.tools import (
    Zfs,
    counts_misses_by_process,
    kernel_version,
    parse_properties,
    parse_ratio,
    supports,
)

RIGHTS = "create,destroy,mount,mountpoint,userprop,compression,recordsize,atime,primarycache,release"

ARC_STATISTICS = {
    "linux": ("cat", "/proc/spl/kstat/zfs/arcstats"),
    "freebsd": ("sysctl", "kstat.zfs.misc.arcstats"),
    "darwin": ("sysctl", "kstat.zfs.misc.arcstats"),
}


def parse_data_misses(arcstats: str) -> int | None:
    """How many blocks of file data the ARC has had to fetch, from Linux's table or sysctl's lines."""
    counts = re.findall(r"\b(?:demand|prefetch)_data_misses\b.*?(\d+)$", arcstats, re.MULTILINE)
    return sum(map(int, counts)) if counts else None


class ZfsVolume(Volume):
    """What is common to every dataset that we make. `on` means lz4, so the baseline must say `off`."""

    def __init__(
        self,
        site: Site,
        name: str,
        scratch: Scratch | None = None,
        *,
        compression: str = "off",
        recordsize: int = 131072,
    ) -> None:
        super().__init__(site, name, scratch)
        self.compression = compression
        self.recordsize = recordsize
        self.dataset = ""  # while open

    @property
    def zfs(self) -> Zfs:
        return Zfs(self.host)

    @property
    def pool(self) -> str:
        return self.dataset.partition("/")[0]

    @property
    def version(self) -> str | None:
        """The release of OpenZFS that this volume would use, or "zfs-fuse". It works while closed."""
        return self.site.cached(kernel_version, lambda: kernel_version(self.site.host))

    @property
    @abstractmethod
    def on_real_disks(self) -> bool:
        """Whether this is kernel ZFS on real disks, which alone gives native times."""

    def lacks_setting(self) -> str | None:
        if self.version and not supports(self.version, self.compression):
            return f"{self.version} has no {self.compression.partition('-')[0]}. Use OpenZFS 2.0 or later."
        return None

    @property
    def settings(self) -> list[str]:
        return [f"compression={self.compression}", f"recordsize={self.recordsize}", "atime=off"]

    def flush_command(self) -> list[str]:
        """`sync` commits only the intent log. This returns once all writes are compressed and in place."""
        return ["zpool", "sync", self.pool]

    def flush(self) -> None:
        self.zfs.run(*self.flush_command())

    def accounting(self) -> Record:
        """`used_bytes`, `compressratio` and, where ZFS has it, `logical_bytes`, after a flush."""
        self.flush()
        found = self.zfs.get(self.dataset, "all")
        return {
            # Unlike `used`, this leaves out snapshots, such as those that flush zfs-fuse.
            "used_bytes": int(found["usedbydataset"]),
            "compressratio": parse_ratio(found.get("refcompressratio", found["compressratio"])),
            "logical_bytes": int(found["logicalreferenced"]) if "logicalreferenced" in found else None,
        }

    def data_misses(self) -> int | None:
        """A running count of the data blocks that were not in the ARC, for all of the host's pools."""
        return parse_data_misses(self.host.run(ARC_STATISTICS[self.host.facts.os], check=False).stdout)

    def reach(self, folder: str) -> str:
        """Where the volume's host finds a folder of the scratch that no longer changes."""
        return folder

    @contextmanager
    def filling_uncached(self) -> Iterator[None]:
        """Write inside this block what is to be read after `make_cold`."""
        yield

    def describe(self) -> Record:
        settings = {"compression": self.compression, "recordsize": self.recordsize}
        return super().describe() | settings | {"zfs_version": self.version}


class ZfsChild(ZfsVolume):
    """A child of a dataset that the user names, mounted in our scratch folder. Delegated rights suffice."""

    kind = "zfs-dataset"

    def __init__(
        self,
        site: Site,
        name: str,
        parent: str,
        scratch: Scratch | None = None,
        *,
        compression: str = "off",
        recordsize: int = 131072,
    ) -> None:
        super().__init__(site, name, scratch, compression=compression, recordsize=recordsize)
        self.parent = parent
        self._block_reads = 0
        self._misses = LeastGrowth()

    def parent_properties(self) -> dict[str, str]:
        """The parent's properties and its pool's. It is the user's mistake if there is no such dataset."""
        return self.site.cached((ZfsChild, self.parent), self._read_parent)

    def _read_parent(self) -> dict[str, str]:
        if not self.version:
            raise UserError(
                f"The dataset {self.parent} was named, but the target has no OpenZFS 0.8 or later.\n"
                "Load the zfs module, or remove the setting."
            )
        listing = self.zfs.attempt("zfs", "get", "-Hp", "all", self.parent)
        own = parse_properties(listing.stdout)
        if own.get("type") != "filesystem":
            raise UserError(f"The target has no ZFS file system {self.parent}.\nChoose one from `zfs list`.")
        pool = self.zfs.run("zpool", "get", "-Hp", "all", self.parent.partition("/")[0])
        return parse_properties(pool.stdout) | own

    @property
    def on_real_disks(self) -> bool:
        def ask() -> bool:
            vdevs = self.zfs.run("zpool", "list", "-HPv", "-o", "name", self.parent.partition("/")[0])
            return not re.search(r"^\s+/(?!dev/)", vdevs.stdout, re.MULTILINE)

        return not self.host.emulated and self.site.cached((ZfsChild, self.parent, "disks"), ask)

    def obstacle(self) -> str | None:
        feature = f"feature@{self.compression.partition('-')[0]}_compress"
        if self.parent_properties().get(feature) == "disabled":
            return f"The pool has {feature} disabled. Enable it, or name a dataset in another pool."
        rights = self.site.cached((ZfsChild, "mounting"), self._mount_obstacle)
        return rights or self.lacks_setting()

    def _mount_obstacle(self) -> str | None:
        if self.host.privileged:
            return None
        if self.host.facts.os != "freebsd":
            return "Here only root can mount a dataset, whatever is delegated. Run as root, or set sudo=true."
        if self.host.run(["sysctl", "-n", "vfs.usermount"]).stdout.strip() != "1":
            return "Only root may mount here. Have root run `sysctl vfs.usermount=1`, or set sudo=true."
        return None

    def open(self, stack: ExitStack) -> None:
        self.dataset = child_name(self.parent)
        self.path = f"{self.home}/mount"
        self.host.mkdir(self.path)
        try:
            stack.enter_context(mounted_child(self.scratch, self.dataset, self.path, self.settings))
        except FslabError as error:
            if self.host.privileged:
                raise
            cure = f"Have root run `zfs allow -u USER {RIGHTS} DATASET`."
            raise FslabError(f"{str(error).replace(self.dataset, 'DATASET/' + self.name)}\n{cure}") from None

    @contextmanager
    def filling_uncached(self) -> Iterator[None]:
        """The user's pool cannot be exported, so keep the data from entering the ARC in the first place."""
        self.zfs.run("zfs", "set", "primarycache=none", self.dataset)
        yield
        self.flush()
        self.zfs.run("zfs", "set", "primarycache=all", self.dataset)

    def make_cold(self) -> None:
        """Remount. The ARC keeps whatever it holds, so see `filling_uncached` and check `data_misses`."""
        self.flush()
        self.zfs.run_with_retry("umount", self.path)
        mount_child(self.scratch, self.dataset, self.path)

    def run(self, program: str, *operands: Argument, **options: Any) -> list[Record]:
        records = super().run(program, *operands, **options)
        self._block_reads += sum(record.get("block_reads", 0) for record in records)
        return records

    def data_misses(self) -> int | None:
        """The ARC counts every process's misses, so take no more than our readers were charged for."""
        misses = super().data_misses()
        if misses is None or not counts_misses_by_process(self.host, self.version or ""):
            return misses
        return self._misses.add(misses, self._block_reads)

    def bytes_read(self) -> int | None:
        return None

    def backing_bytes_read(self) -> int | None:
        return None

    def describe(self) -> Record:
        inherited = self.parent_properties()
        return super().describe() | {
            key: inherited.get(key) for key in ("sync", "copies", "dedup", "encryption")
        }
