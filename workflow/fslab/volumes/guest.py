"""A file system in a raw file, driven by Linux's drivers in the QEMU guest.

Nothing here needs the journal: the mounts are the guest's, and the guest dies with this process.
"""

import itertools
import os
from contextlib import ExitStack
from pathlib import Path

from fslab.errors import FslabError, Unavailable
from fslab.hosts.base import Record, checked
from fslab.hosts.guest import Guest, unavailable
from fslab.hosts.guest.build import versions
from fslab.hosts.guest.host import MEMORY_MIB
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.traces import BLOCK, Trace
from fslab.volumes import hfsplus
from fslab.volumes.base import PROGRAM_TIMEOUT, Image
from fslab.volumes.counters import linux_bytes_read

# ext4 would otherwise finish its formatting, and read its bitmaps, in the background of a traced walk.
FORMAT = {
    "apfs": ("mkapfs", "-L", "fslab"),
    "ext4": ("mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0,nodiscard"),
    "xfs": ("mkfs.xfs", "-q", "-K"),
    "btrfs": ("mkfs.btrfs", "-q", "-K"),
}
CHECK = {
    "apfs": ("apfsck", "-c"),
    "hfsplus": ("fsck.hfsplus", "-fn"),
    "ext4": ("fsck.ext4", "-fn"),
    "xfs": ("xfs_repair", "-n"),
    "btrfs": ("btrfs", "check", "--readonly"),
}
MOUNT_OPTIONS = dict.fromkeys(CHECK, "noatime") | {
    "apfs": "readwrite,noatime",
    "ext4": "noatime,no_prefetch_block_bitmaps",
}
DRIVER_PACKAGE = dict.fromkeys(CHECK, "kernel") | {"apfs": "apfs-dkms"}

# Loads the driver of file system $1 and the modules that it needs, unless the kernel has it already.
LOAD_DRIVER = """
grep -qw "$1" /proc/filesystems || for module in "/drivers/$1"/*.ko; do insmod "$module" || exit; done
"""

LARGE_BYTES = 8 * 2**30  # A larger volume gets a guest with twice the memory, to hold its metadata.

# Prints the device with the serial number $1, once it opens. Its node in /dev appears a moment before that.
FIND_DISK = """
while :; do
    for disk in /sys/block/vd*; do
        read -r serial <"$disk/serial"
        [ "$serial" = "$1" ] && true <"/dev/${disk##*/}" && exec echo "/dev/${disk##*/}"
    done 2>/dev/null
    sleep 0.05
done
"""


class GuestImage(Image):
    """`image` and `home` are on this machine, and `path` is in the guest, which also sees `scratch.work`."""

    kind = "guest"
    host: Guest

    def __init__(
        self,
        site: Site,
        name: str,
        size: int,
        scratch: Scratch | None = None,
        *,
        filesystem: str,
        node_size: int = BLOCK,
    ) -> None:
        super().__init__(site, name, size, scratch)
        self.filesystem = filesystem
        self.node_size = node_size  # of the catalog, on HFS+
        self._serial = ""
        self._disk = ExitStack()
        self._plugged: tuple[int, int] | None = None

    @property
    def memory_bytes(self) -> int:
        return MEMORY_MIB * (2 if self.size > LARGE_BYTES else 1) << 20

    def obstacle(self) -> str | None:
        if not self.site.host.local:
            return "The guest runs beside the pipeline, not on an ssh target. Run without a target."
        return self.site.cached(GuestImage, unavailable)

    def open(self, stack: ExitStack) -> None:
        folder, memory = Path(self.scratch.work), self.memory_bytes >> 20
        for boot in itertools.count():  # A guest that one volume crashed must not fail the next.
            key = (Guest, folder, memory, boot)
            self.host = self.site.shared(key, lambda: Guest(folder, memory_mib=memory))
            if self.host.machine.running:
                break
        stack.callback(self._unplug)
        super().open(stack)

    def _plug(self) -> None:
        """Give the guest the image as `device`. That is slow, so it stays until the file is replaced."""
        status = os.stat(self.image)
        if self._plugged != (status.st_ino, status.st_size):
            self._unplug()
            self._serial = self.host.machine.plug(Path(self.image))
            self._disk.callback(self.host.machine.unplug, self._serial)
            self.device = self.host.sh(FIND_DISK, self._serial).stdout.strip()
            self._plugged = (status.st_ino, status.st_size)

    def _unplug(self) -> None:
        self._plugged = None
        self._disk.close()

    def create(self) -> None:
        self.site.host.run(["truncate", "-s", self.size // BLOCK * BLOCK, self.image])
        self._plug()
        if self.filesystem in FORMAT:
            self.host.run([*FORMAT[self.filesystem], self.device], timeout=PROGRAM_TIMEOUT)
        else:
            options = hfsplus.format_options(self.size, self.node_size)
            self.host.run(["mkfs.hfsplus", "-v", "fslab", *options, self.device], timeout=PROGRAM_TIMEOUT)
            self.host.run(["blockdev", "--flushbufs", self.device])
            hfsplus.anchor_extents_tree(Path(self.image), self.node_size)

    def mount(self, stack: ExitStack) -> None:
        self._plug()
        self.host.sh(LOAD_DRIVER, self.filesystem, timeout=PROGRAM_TIMEOUT)
        self.path = f"/mnt/{Path(self.home).name}"
        # A driver that distrusts a volume mounts it read-only, and says why only in the kernel's log.
        script = """
        mkdir -p "$4" && mount -t "$1" -o "$2" "$3" "$4" || { dmesg | tail -n 2 >&2; exit 1; }
        grep -q "^$3 $4 $1 rw" /proc/mounts || { umount "$4"; dmesg | tail -n 2 >&2; exit 1; }
        """
        options = MOUNT_OPTIONS[self.filesystem]
        mounted = self.host.sh(script, self.filesystem, options, self.device, self.path, check=False)
        checked("mount", mounted)
        stack.callback(self._unmount)

    def _unmount(self) -> None:
        """Leave the image whole and the guest with none of it cached, or raise: umount hides write errors."""
        self.host.sh(
            'umount "$1" && blockdev --flushbufs "$2"', self.path, self.device, timeout=PROGRAM_TIMEOUT
        )
        if self.host.machine.failed_writes(self._serial):
            raise FslabError(f"Could not write {self.image}. Free some space in the scratch folder.")

    def make_cold(self) -> None:
        """Remount. The guest gives no times, so this machine's cache of the image may stay."""
        self.detach()
        self.attach()

    def bytes_read(self) -> int | None:
        return linux_bytes_read(self.host, self.device)

    def traced_walk(self, folder: str) -> tuple[Record, Trace]:
        """fs-walk's report of a cold walk, and the reads that the kernel made for it, read-ahead included."""
        self.make_cold()
        counted = self.bytes_read() or 0
        with self.host.machine.reads() as requests:
            (report,) = self.run("fs-walk", folder)
        logged, counted = sum(size for _, size in requests), (self.bytes_read() or 0) - counted
        if logged != counted:
            raise FslabError(
                f"QEMU logged reads of {logged} bytes, and the guest's kernel counted {counted}.\n"
                "Use a QEMU that was built with the trace backend `log`, as Debian's is."
            )
        ends = ((offset // BLOCK, -(-(offset + size) // BLOCK)) for offset, size in requests)
        return report, Trace.of((first, end - first) for first, end in ends)

    def check(self) -> None:
        with self.detached():
            self.host.run([*CHECK[self.filesystem], self.device], timeout=PROGRAM_TIMEOUT)

    def snapshot(self, name: str) -> None:
        """Take a snapshot of the mounted volume."""
        if self.filesystem != "apfs":
            raise Unavailable(f"The guest takes no snapshots of {self.filesystem}. Take them on APFS.")
        self.host.run(["apfs-snap", self.path, name], timeout=PROGRAM_TIMEOUT)

    def describe(self) -> Record:
        package = DRIVER_PACKAGE[self.filesystem]
        driver = f"{package} {versions().get(package, '')}".strip()
        options = MOUNT_OPTIONS[self.filesystem]
        return super().describe() | {"filesystem": self.filesystem, "options": options, "driver": driver}
