"""A fresh dataset with one compression setting, and the kind that lives under a user's parent dataset."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from fslab.errors import FslabError, UserError
from fslab.hosts.base import Record, checked
from fslab.hosts.journal import undoes
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes.base import Volume
from fslab.volumes.zfs.tools import Zfs, fresh_name, kernel_version, parse_properties, parse_ratio, supports

OWNER = "fslab:scratch"
RIGHTS = "create,destroy,mount,mountpoint,userprop,compression,recordsize,atime,primarycache"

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

    def create_dataset(self, mountpoint: str, *more: str) -> None:
        """Make `dataset`, which must then be mounted at `path`, and hand it to the user."""
        settings = (f"compression={self.compression}", f"recordsize={self.recordsize}", "atime=off", *more)
        options = [word for setting in (*settings, f"mountpoint={mountpoint}") for word in ("-o", setting)]
        # In the C locale ZFS cannot make a folder whose path has an accent.
        self.host.mkdir(self.path)
        self.zfs.run("zfs", "create", *options, self.dataset)
        # An unmounted dataset would leave us measuring the folder under it.
        if self.zfs.get(self.dataset, "mounted")["mounted"] != "yes":
            raise FslabError(f"{self.name} was created but not mounted. Check the user's right to mount.")
        if self.host.facts.uid and self.host.privileged:
            self.host.run(["chown", f"{self.host.facts.uid}:{self.host.facts.gid}", self.path], root=True)

    def flush_command(self) -> list[str]:
        """A command that returns once all writes so far are compressed and on disk. It is for one use."""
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


@undoes("zfs-dataset")
def destroy_child(scratch: Scratch, dataset: str) -> None:
    """Destroy a dataset only if it carries our mark, and never a dataset below it."""
    zfs = Zfs(scratch.host)
    if dataset.partition("/")[0] not in zfs.pools():
        raise FslabError(
            f"The pool of {dataset} is not imported. Import it, so that the dataset can be removed"
        )
    mark = zfs.attempt("zfs", "get", "-H", "-s", "local", "-o", "value", OWNER, dataset)
    if "does not exist" in mark.stderr or checked("zfs get", mark).stdout != f"{scratch.root}\n":
        return
    # A snapshot tool may have come by.
    for name in zfs.run(
        "zfs", "list", "-H", "-o", "name", "-t", "snapshot", "-r", dataset
    ).stdout.splitlines():
        if name.startswith(f"{dataset}@"):
            zfs.run_with_retry("zfs", "destroy", name)
    zfs.run_with_retry("zfs", "destroy", dataset)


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
        self.dataset = f"{self.parent}/{fresh_name()}"
        self.path = f"{self.home}/mount"
        stack.enter_context(self.scratch.journal.record("zfs-dataset", dataset=self.dataset))
        try:
            self.create_dataset(self.path, f"{OWNER}={self.scratch.root}")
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
        self.zfs.run_with_retry("zfs", "unmount", self.dataset)
        self.zfs.run("zfs", "mount", self.dataset)

    def bytes_read(self) -> int | None:
        return None

    def backing_bytes_read(self) -> int | None:
        return None

    def describe(self) -> Record:
        inherited = self.parent_properties()
        return super().describe() | {
            key: inherited.get(key) for key in ("sync", "copies", "dedup", "encryption")
        }
