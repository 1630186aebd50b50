"""A dataset in a pool of our own, made of sparse files: on the kernel's ZFS, or else on zfs-fuse."""

import itertools
import secrets
from contextlib import ExitStack

from fslab.hosts.base import Record
from fslab.hosts.journal import undoes
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes import mounts
from fslab.volumes.zfs import fuse
from fslab.volumes.zfs.backing import OnScratchDisk, is_jailed
from fslab.volumes.zfs.dataset import ZfsVolume
from fslab.volumes.zfs.full_disk import DiskWatch, WatchedHost, reserved_space
from fslab.volumes.zfs.tools import FUSE, Zfs, fresh_name

# ZFS holds back 128 MiB of a small pool, and allocates differently when one is nearly full.
LEAST_VDEV_BYTES = 512 << 20


def is_ours(zfs: Zfs, pool: str, root: str) -> bool:
    """Whether the pool is rooted in our folder, as it is from the moment that we create it."""
    return pool in zfs.pools() and zfs.run("zpool", "list", "-H", "-o", "altroot", pool).stdout == f"{root}\n"


def destroy_pool(zfs: Zfs, pool: str, root: str) -> None:
    """Destroy a pool, but only one of ours."""
    if is_ours(zfs, pool, root):
        zfs.run_with_retry("zpool", "destroy", pool)


@undoes("zfs-pool")
def destroy_recorded_pool(scratch: Scratch, pool: str, root: str, reserve: str = "") -> None:
    # After a restart the pool is not imported, and the module may not be loaded.
    if scratch.host.run(["zfs", "version"], check=False).ok:
        watch = DiskWatch(scratch.host, scratch.root, pool)
        if is_ours(Zfs(scratch.host), pool, scratch.require_inside(root)):
            watch.resume(reserve and scratch.require_inside(reserve))
            destroy_pool(Zfs(scratch.host), pool, root)


class ZfsPool(OnScratchDisk, ZfsVolume):
    """`size` is that of each vdev, and `raidz` is (parity, disks). It needs root.

    With `special`, the pool has a special vdev, and that is the dataset's `special_small_blocks`.
    """

    kind = "zfs-pool"

    def __init__(
        self,
        site: Site,
        name: str,
        size: int,
        scratch: Scratch | None = None,
        *,
        compression: str = "off",
        recordsize: int = 131072,
        ashift: int = 12,
        raidz: tuple[int, int] | None = None,
        mirror: int = 1,
        special: int | None = None,
        encrypted: bool = False,
    ) -> None:
        super().__init__(site, name, scratch, compression=compression, recordsize=recordsize)
        self.size = max(size, LEAST_VDEV_BYTES)
        self.ashift = ashift
        self.raidz = raidz
        self.mirror = mirror
        self.special = special
        self.encrypted = encrypted
        self._folder = ""  # on `host`: holds the vdevs and the pool's root
        self._daemon: fuse.Daemon | None = None
        self._flushes = itertools.count()

    @property
    def version(self) -> str | None:
        host = self.site.host
        return super().version or (FUSE if host.facts.os == "linux" and host.has("zfs-fuse") else None)

    @property
    def on_real_disks(self) -> bool:
        return False

    def obstacle(self) -> str | None:
        return self.site.cached(ZfsPool, self._find_obstacle) or self.lacks_setting()

    def _find_obstacle(self) -> str | None:
        host = self.site.host
        if not (self.version or host.has("zfs")):
            return (
                "The target has no ZFS. Install OpenZFS (or, on Linux, zfs-fuse), "
                "or measure a FreeBSD host with --config target=HOST."
            )
        if is_jailed(self.site):
            return (
                "A jail cannot make pools. Measure its host, or set study.mail.dataset to a jailed dataset."
            )
        if not host.privileged:
            return (
                "A pool of our own needs root. Run as root, set sudo=true, "
                "or set study.mail.dataset to a dataset that you may create children in."
            )
        if not self.version:
            return "The zfs module does not load. Run `zfs version` as root on the target to see why."
        return fuse.obstacle(host) if self.version == FUSE else None

    def prepare(self, stack: ExitStack, pool: str) -> str:
        """Set `host`, arrange for the pool's removal, and return a new folder there to build it in."""
        host = self.site.host
        DiskWatch(host, self.home, pool).require_room()
        if self.version == FUSE:
            # The pool ends with the daemon, even if it is suspended, and the vdevs go with `home`.
            self._daemon = stack.enter_context(fuse.running(host, self.home))
            host = self._daemon.host
        else:
            reserve = self.site.shared((DiskWatch, self.scratch), lambda: reserved_space(self.scratch))
            root = f"{self.home}/root"
            stack.enter_context(
                self.scratch.journal.record("zfs-pool", pool=pool, root=root, reserve=reserve)
            )
        # A guest's pools go with the guest.
        self.host = host if host.emulated else WatchedHost(host, DiskWatch(host, self.home, pool).check)
        return self.home

    def open(self, stack: ExitStack) -> None:
        pool = fresh_name()
        self._folder = self.prepare(stack, pool)
        self.dataset = f"{pool}/data"
        self.path = f"{self._folder}/root/data"
        self.host.mkdir(f"{self._folder}/vdevs", f"{self._folder}/root")
        # -R also keeps the pool out of the list that is imported at boot.
        options = ("-o", f"ashift={self.ashift}", "-R", f"{self._folder}/root", "-m", "none")
        self.zfs.run("zpool", "create", *options, pool, *self._make_vdevs())
        self.create_dataset("/data", *self._properties())

    def create_dataset(self, mountpoint: str, *more: str) -> None:
        """Make `dataset`, which must then be mounted at `path`, and hand it to the user."""
        settings = (*self.settings, *more, f"mountpoint={mountpoint}")
        # In the C locale ZFS cannot make a folder whose path has an accent.
        self.host.mkdir(self.path)
        self.zfs.run("zfs", "create", *(word for each in settings for word in ("-o", each)), self.dataset)
        mounts.require_on_device(self.host, self.path, self.dataset)
        mounts.hand_to_user(self.host, self.path)

    def _make_vdevs(self) -> list[str]:
        """Make the files, and return the layout as `zpool create` takes it."""
        numbers = itertools.count()

        def group(kind: str, disks: int) -> list[str]:
            files = [f"{self._folder}/vdevs/{next(numbers)}" for _ in range(disks)]
            for file in files:
                # macOS has no truncate command.
                self.host.run(["dd", "if=/dev/null", f"of={file}", "bs=1048576", f"seek={self.size >> 20}"])
            return [kind, *files] if disks > 1 else files

        parity, disks = self.raidz or (0, self.mirror)
        layout = group(f"raidz{parity}" if parity else "mirror", disks)
        # ZFS wants a special vdev to survive as many failures as the rest.
        ways = parity + 1 if parity else disks
        return layout if self.special is None else [*layout, "special", *group("mirror", ways)]

    def _properties(self) -> list[str]:
        properties = [] if self.special is None else [f"special_small_blocks={self.special}"]
        if self.encrypted:
            key = f"{self._folder}/vdevs/key"
            self.host.write_text(key, secrets.token_hex(32))
            properties += ["encryption=on", "keyformat=hex", f"keylocation=file://{key}"]
        return properties

    def allocated(self) -> tuple[int, int]:
        """The bytes taken on the data vdev, parity included, and on the special one. It needs OpenZFS."""
        self.flush()
        listing = self.zfs.run("zpool", "list", "-HPpv", "-o", "name,size,allocated", self.pool).stdout
        rows = [line.split("\t") for line in listing.splitlines() if line.startswith("\t")]
        # A vdev's line has its name, size and allocation. A disk within one has no allocation.
        tops = [int(row[3]) for row in rows if row[3].isdecimal()]
        return tops[0], sum(tops[1:])

    def flush_command(self) -> list[str]:
        if self.version == FUSE:
            # It has no `zpool sync`, but a snapshot waits for the same thing.
            return ["zfs", "snapshot", f"{self.dataset}@flush-{next(self._flushes)}"]
        return super().flush_command()

    def flush(self) -> None:
        super().flush()
        # A pool that got over a failed write has stalled meanwhile, which would pass for a slow setting.
        if isinstance(self.host, WatchedHost):
            self.host.check()

    def make_cold(self) -> None:
        """Export the pool, which empties its part of the ARC, import it, and evict the vdevs."""
        vdevs = f"{self._folder}/vdevs"
        self.zfs.run_with_retry("zpool", "export", self.pool)
        keys = ["-l"] * self.encrypted
        self.zfs.run("zpool", "import", *keys, "-d", vdevs, "-R", f"{self._folder}/root", self.pool)
        mounts.require_on_device(self.host, self.path, self.dataset)
        self.run("fs-sys", "evict", vdevs)
        self.sync_scratch_pool()

    def bytes_read(self) -> int | None:
        return self._daemon.bytes_read() if self._daemon else self.backing_bytes_read()

    def data_misses(self) -> int | None:
        return None if self.version == FUSE else super().data_misses()

    def describe(self) -> Record:
        plain = f"mirror:{self.mirror}" if self.mirror > 1 else "single"
        layout = "raidz{}:{}".format(*self.raidz) if self.raidz else plain
        return super().describe() | {"ashift": self.ashift, "layout": layout}
