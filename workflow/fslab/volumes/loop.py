"""ext4 or btrfs in a sparse raw file, on a Linux loop device."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack

from fslab.hosts.base import Host, Record
from fslab.hosts.journal import undoes
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes.base import PROGRAM_TIMEOUT, Image
from fslab.volumes.counters import linux_bytes_read
from fslab.volumes.mounts import hand_to_user
from fslab.volumes.zfs.backing import OnScratchDisk

# ext4 would otherwise finish formatting in the background, in the middle of a measurement.
FORMAT = {
    "ext4": ("mkfs.ext4", "-q", "-F", "-b4096", "-m0", "-Elazy_itable_init=0,lazy_journal_init=0"),
    "btrfs": ("mkfs.btrfs", "-q", "-f"),
}
CHECK = {"ext4": ("e2fsck", "-fn"), "btrfs": ("btrfs", "check", "--readonly")}
PACKAGE = {"ext4": "e2fsprogs and util-linux", "btrfs": "btrfs-progs and util-linux"}


def is_mounted(host: Host, path: str) -> bool:
    """Ask the mount table, which still answers when a FUSE daemon has died."""
    points = [line.split(b" ")[1] for line in host.run(["cat", "/proc/self/mounts"]).output.splitlines()]
    plain = (re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point) for point in points)
    return os.fsencode(path) in plain


@undoes("linux-mount")
def unmount(scratch: Scratch, path: str) -> None:
    """Unmount what we mounted at `path` in our folder, patiently and never by force."""
    if not is_mounted(scratch.host, path):
        return
    scratch.require_inside(path)
    scratch.host.run_with_retry(["umount", path], root=True, timeout=PROGRAM_TIMEOUT)


@undoes("loop")
def release(scratch: Scratch, file: str) -> None:
    """Detach the loop devices that serve our file. Their numbers are looked up now, since they are reused."""
    scratch.require_inside(file)
    # Without UTF-8, losetup would spell an accent in a path as escapes.
    listing = ["env", "LC_ALL=C.UTF-8", "losetup", "--list", "--json", "--output", "NAME,BACK-FILE"]
    for device in json.loads(scratch.host.run(listing, root=True).stdout or "{}").get("loopdevices", []):
        if device["back-file"] in (file, f"{file} (deleted)"):
            scratch.host.run(["losetup", "--detach", device["name"]], root=True)


class LoopImage(OnScratchDisk, Image):
    """Other image formats subclass this, and override `make_backing` and `expose`."""

    kind = "loop"

    def __init__(
        self,
        site: Site,
        name: str,
        size: int,
        scratch: Scratch | None = None,
        *,
        filesystem: str = "ext4",
        mount_options: Sequence[str] = (),
        format_options: Sequence[str] = (),
    ) -> None:
        super().__init__(site, name, size, scratch)
        self.filesystem = filesystem
        self.mount_options = ("noatime", *mount_options)
        self.format_options = tuple(format_options)

    def obstacle(self) -> str | None:
        return self.site.cached((LoopImage, self.filesystem), self._find_obstacle)

    def _find_obstacle(self) -> str | None:
        tools = ("losetup", FORMAT[self.filesystem][0], CHECK[self.filesystem][0])
        if obstacle := self.host.needs(*tools, root=True, package=PACKAGE[self.filesystem]):
            return obstacle
        if not self.host.exists("/dev/loop-control"):
            return "The target has no loop devices. Load the loop module, or leave the container."
        driver = 'grep -qw "$1" /proc/filesystems || modprobe -nq "$1"'
        if not self.host.sh(driver, self.filesystem, check=False).ok:
            return f"The kernel has no {self.filesystem} driver. Use a kernel that has one."
        return None

    def make_backing(self) -> None:
        """Make `image`, empty."""
        self.host.run(["truncate", "-s", self.size, self.image])

    def expose(self, stack: ExitStack) -> str:
        """Present the image as one flat file inside `home`, and return its path."""
        return self.image

    def create(self) -> None:
        self.make_backing()
        with ExitStack() as stack:
            argv = [*FORMAT[self.filesystem], *self.format_options, self.expose(stack)]
            self.host.run(argv, root=True, timeout=PROGRAM_TIMEOUT)

    def mount(self, stack: ExitStack) -> None:
        file = self.expose(stack)
        stack.enter_context(self.scratch.journal.record("loop", file=file))
        # Without direct I/O every block would be cached twice.
        attach = ["losetup", "--find", "--show", "--direct-io=on", file]
        self.device = self.host.run(attach, root=True).stdout.strip()
        self.path = f"{self.home}/mount"
        self.host.mkdir(self.path)
        stack.enter_context(self.scratch.journal.record("linux-mount", path=self.path))
        self._mount_device()
        hand_to_user(self.host, self.path)

    def _mount_device(self) -> None:
        options = ",".join(self.mount_options)
        self.host.run(["mount", "-t", self.filesystem, "-o", options, self.device, self.path], root=True)

    def make_cold(self) -> None:
        """Remount, keeping the device, so that its read counter runs on."""
        script = """
        umount "$2" && blockdev --flushbufs "$1" && "$5/fs-sys" evict "$6" >/dev/null &&
        mount -t "$3" -o "$4" "$1" "$2"
        """
        arguments = (self.device, self.path, self.filesystem, ",".join(self.mount_options))
        self.host.sh(script, *arguments, self.host.bin, self.image, root=True, timeout=PROGRAM_TIMEOUT)
        self.sync_scratch_pool()

    def bytes_read(self) -> int | None:
        return linux_bytes_read(self.host, self.device)

    def trim(self) -> bool:
        self.flush()
        return self.host.run(["fstrim", self.path], root=True, check=False, timeout=PROGRAM_TIMEOUT).ok

    def check(self) -> None:
        with self.detached(), ExitStack() as stack:
            self.host.run([*CHECK[self.filesystem], self.expose(stack)], root=True, timeout=PROGRAM_TIMEOUT)

    def describe(self) -> Record:
        return super().describe() | {"filesystem": self.filesystem, "options": ",".join(self.mount_options)}
