"""UFS in a sparse raw file, on a FreeBSD memory disk, with or without geli."""

import os
import re
import secrets
from contextlib import ExitStack

from fslab.errors import FslabError
from fslab.hosts.base import BUSY_PAUSES, Host, Record, checked
from fslab.hosts.journal import undoes
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes import mounts
from fslab.volumes.base import PROGRAM_TIMEOUT, Image
from fslab.volumes.counters import freebsd_bytes_read
from fslab.volumes.zfs.backing import OnScratchDisk, is_jailed

SECTOR = 4096


def memory_disk(host: Host, file: str) -> str | None:
    """The disk, such as md3, that serves this file now. Unit numbers are reused."""
    # GEOM may escape each byte of an accented path as a character of its own.
    spellings = (f"{file}\t", os.fsencode(file).decode("latin-1") + "\t")
    for line in host.run(["mdconfig", "-l", "-v"], root=True).stdout.split("\n"):
        columns = f"{line}\t".split("\t", 3)
        if len(columns) == 4 and columns[3].startswith(spellings):
            return columns[0]
    return None


def _next_to_undo(host: Host, disk: str) -> list[str]:
    """The command that removes the top layer from a disk."""
    mounted = {line.partition(" on ")[0] for line in host.run(["mount"]).stdout.split("\n")}
    for device in mounted & {f"/dev/{disk}", f"/dev/{disk}.eli"}:
        return ["umount", device]
    # This fails if geli's module was never loaded.
    if f"{disk}.eli" in host.run(["geli", "status", "-s"], root=True, check=False).stdout.split():
        return ["geli", "detach", f"{disk}.eli"]
    return ["mdconfig", "-d", "-u", disk.removeprefix("md")]


@undoes("md")
def release(scratch: Scratch, file: str) -> None:
    """Take away the mount, the encryption and the disk over our file, patiently and never by force."""
    host = scratch.host
    scratch.require_inside(file)
    pauses = list(BUSY_PAUSES)  # GEOM inspects a device for a moment after it is closed.
    while disk := memory_disk(host, file):
        argv = _next_to_undo(host, disk)
        result = host.run(argv, root=True, check=False, timeout=PROGRAM_TIMEOUT)
        if not result.ok:
            if not pauses:
                checked(argv[0], result)
            host.run(["sleep", pauses.pop(0)])


class MdImage(OnScratchDisk, Image):
    """It needs root. UFS has soft updates and does not trim, so the file never shrinks."""

    kind = "md"

    def __init__(
        self,
        site: Site,
        name: str,
        size: int,
        scratch: Scratch | None = None,
        *,
        encrypted: bool = False,
    ) -> None:
        super().__init__(site, name, size, scratch)
        self.filesystem = "ufs"
        self.encrypted = encrypted
        self._disk = ""
        self._key = secrets.token_hex(32).encode()

    def obstacle(self) -> str | None:
        if self.host.facts.os != "freebsd":
            return "Memory disks need FreeBSD. Measure a FreeBSD host."
        tools = ["mdconfig", "newfs", "fsck_ffs", *(["geli"] if self.encrypted else [])]
        if obstacle := self.host.needs(*tools, root=True, package="the base system's UFS and GEOM tools"):
            return obstacle
        return "A jail cannot make memory disks. Measure its host." if is_jailed(self.site) else None

    def _connect(self, stack: ExitStack, *, new: bool = False) -> None:
        """Attach the file and set `device`. A one-time geli key would lose the data at the first detach."""
        stack.enter_context(self.scratch.journal.record("md", file=self.image))
        self._disk = self.host.run(
            ["mdconfig", "-a", "-t", "vnode", "-f", self.image], root=True
        ).stdout.strip()
        self.device = f"/dev/{self._disk}"
        if not self.encrypted:
            return
        if new:
            cipher = ["-e", "AES-XTS", "-l", "256", "-s", str(SECTOR)]
            self._geli("init", "-B", "none", *cipher, "-P", "-K", "-")
        self._geli("attach", "-p", "-k", "-")
        self.device += ".eli"

    def _geli(self, *arguments: str) -> None:
        self.host.run(["geli", *arguments, self._disk], root=True, stdin=self._key)

    def create(self) -> None:
        self.host.run(["truncate", "-s", -(-self.size // SECTOR) * SECTOR, self.image])
        with ExitStack() as stack:
            self._connect(stack, new=True)
            argv = ["newfs", "-U", "-n", self.device]
            self.host.run(argv, root=True, timeout=PROGRAM_TIMEOUT)

    def mount(self, stack: ExitStack) -> None:
        self.path = f"{self.home}/mount"
        self.host.mkdir(self.path)
        self._connect(stack)
        mounts.mount(self.host, "ufs", self.device, self.path)
        mounts.hand_to_user(self.host, self.path)

    def make_cold(self) -> None:
        """Remount, keeping the disk, so that its read counter runs on."""
        self.host.run(["umount", self.device], root=True, timeout=PROGRAM_TIMEOUT)
        self.run("fs-sys", "evict", self.image)
        mounts.mount(self.host, "ufs", self.device, self.path)
        self.sync_scratch_pool()

    def bytes_read(self) -> int | None:
        return freebsd_bytes_read(self.host, [self._disk])

    def check(self) -> None:
        with self.detached(), ExitStack() as stack:
            self._connect(stack)
            report = self.host.run(["fsck_ffs", "-f", "-n", self.device], root=True, timeout=PROGRAM_TIMEOUT)
            # With -n, fsck declines each repair that it offers, and may then exit 0.
            if repairs := re.findall(r"^(.*\n.*\?) no$", report.stdout, re.MULTILINE):
                raise FslabError(f"fsck_ffs found {len(repairs)} things to repair, the first: {repairs[0]}")

    def describe(self) -> Record:
        return super().describe() | {"filesystem": self.filesystem, "encrypted": self.encrypted}
