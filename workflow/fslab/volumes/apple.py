"""Apple's disk images: UDRW, UDSP and UDSB through hdiutil, and ASIF through diskutil."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack

from fslab.errors import CommandError, FslabError, Unavailable
from fslab.hosts import plists
from fslab.hosts.base import Argument, Host, Record
from fslab.hosts.machine import darwin
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes.apple_devices import BUSY_PAUSES, TOOL_TIMEOUT, Devices, attached, detach
from fslab.volumes.base import PROGRAM_TIMEOUT, Image
from fslab.volumes.counters import darwin_bytes_read

SECTOR = 512
BAND_LIMITS = (1 << 20, 8 << 30)
FIRST_WITH_ASIF = 26
# The post waited 10 s for a mount to trim. The last 3 show whether the image is still shrinking.
TRIM_SECONDS, TRIM_LOOK_SECONDS = 10, 3
DISKUTIL_FLAGS = ("--plist", "--nobrowse", "--mountPoint", "--noMount", "--stdinpassphrase")

SUFFIXES = {"UDRW": ".dmg", "UDSP": ".sparseimage", "UDSB": ".sparsebundle", "ASIF": ".asif"}
TYPES = {"UDRW": "UDIF", "UDSP": "SPARSE", "UDSB": "SPARSEBUNDLE"}
FORMAT = {"apfs": "APFS", "hfsplus": "HFS+J"}
CHECK = {"apfs": ("fsck_apfs", "-n"), "hfsplus": ("fsck_hfs", "-f", "-n")}


def purge(host: Host) -> None:
    """Drop the cached file data of every volume. It needs root, and metadata may stay cached."""
    host.run(["purge"], root=True, timeout=TOOL_TIMEOUT)


def spotlight_state(host: Host, mount: str) -> str:
    """Whether Spotlight indexes a volume: on, off or unknown."""
    words = host.run(["mdutil", "-s", mount], check=False).stdout.replace(mount, "")
    return "off" if "disabled" in words else "on" if "Indexing enabled" in words else "unknown"


class AppleImage(Image):
    """It needs no root. Opening leaves it at its first mount.

    `band_size` is a wish, in bytes; `footprint` has the size obtained. `defragment` switches APFS's
    background defragmentation. `snapshot_command` is the user's own, with `{mount}` and `{name}` in it.
    A plain UDRW image is a raw disk with a GUID partition map, so it can be traced while detached.
    """

    kind = "apple-image"

    def __init__(
        self,
        site: Site,
        name: str,
        size: int,
        scratch: Scratch | None = None,
        *,
        format: str = "UDRW",
        filesystem: str = "apfs",
        encrypted: bool = False,
        band_size: int | None = None,
        defragment: bool | None = None,
        snapshot_command: Sequence[str] | None = None,
    ) -> None:
        super().__init__(site, name, size, scratch)
        self.format = format
        self.suffix = SUFFIXES[format]
        self.filesystem = filesystem
        self.encrypted = encrypted
        self.band_size = band_size
        self.defragment = defragment
        self.snapshot_command = snapshot_command
        self._passphrase = secrets.token_hex(24).encode()
        self._observed: Record = {}
        # What attaches it, once that is known. diskutil cannot open UDSP, nor hdiutil ASIF.
        self._tool = {"ASIF": "diskutil", "UDSP": "hdiutil"}.get(format, "")

    def obstacle(self) -> str | None:
        if self.host.facts.os != "darwin":
            return "Apple's disk images need macOS. Measure a Mac."
        if self.format == "ASIF":
            version = self.site.cached("macOS version", lambda: darwin.version(self.host))
            if int(version.partition(".")[0]) < FIRST_WITH_ASIF:
                return f"ASIF needs macOS {FIRST_WITH_ASIF}, and this is {version}. Update macOS."
            if self.filesystem != "apfs":
                return "diskutil cannot put HFS+ in an ASIF image. Choose APFS."
        if self.band_size is not None and not BAND_LIMITS[0] <= self.band_size <= BAND_LIMITS[1]:
            return f"hdiutil makes no bands of {self.band_size} bytes. Choose a size from 1 MiB to 8 GiB."
        if any("tmutil" in word for word in self.snapshot_command or ()):
            return "tmutil would snapshot your own volumes, and not the image. Supply another command."
        return self.host.needs("hdiutil", package="a release of macOS that has it")

    def _run_with_passphrase(self, *argv: Argument) -> bytes:
        """Run hdiutil or diskutil on the image. They differ in the flag and in what ends the passphrase."""
        flag, end = ("-stdinpass", b"\0") if argv[0] == "hdiutil" else ("--stdinpassphrase", b"\n")
        flags, stdin = ([flag], self._passphrase + end) if self.encrypted else ([], b"")
        # Writing out a flat image of 100 GB on a hard disk takes longer than any other step.
        timeout = TOOL_TIMEOUT + self.size / 20e6
        return self.host.run([*argv, *flags, self.image], stdin=stdin, timeout=timeout).output

    def _persist(self, *argv: Argument, afresh: bool = False) -> bytes:
        """The same, with more tries, since the system's scanners hold new images at random."""
        for pause in BUSY_PAUSES[:3]:
            try:
                return self._run_with_passphrase(*argv)
            except CommandError as error:
                if error.status is None:
                    raise
            self.host.run(["sleep", pause])
            detach(self.scratch, self.image)
            if afresh:
                self.scratch.remove(self.image)
        return self._run_with_passphrase(*argv)

    def _create_command(self) -> list[Argument]:
        # Sizes go as bytes or sectors, since the two tools read a suffix such as "g" differently.
        sectors = -(-self.size // SECTOR)
        if self.format == "ASIF":
            argv: list[Argument] = ["diskutil", "image", "create", "blank", "--format", "ASIF"]
            argv += ["--fs", "APFS", "--size", sectors * SECTOR, "--volumeName", "fslab"]
            return [*argv, "--encrypt"] if self.encrypted else argv
        argv = ["hdiutil", "create", "-type", TYPES[self.format], "-sectors", sectors, "-layout", "GPTSPUD"]
        argv += ["-fs", FORMAT[self.filesystem], "-volname", "fslab"]
        if self.band_size is not None:
            argv += ["-imagekey", f"sparse-band-size={self.band_size // SECTOR}"]
        return [*argv, "-encryption", "AES-256"] if self.encrypted else argv

    def create(self) -> None:
        # The tools attach the image to format it, and leave it attached if they are interrupted.
        with self.scratch.journal.record("apple-image", image=self.image):
            self._persist(*self._create_command(), afresh=True)

    def _diskutil_has_our_flags(self) -> bool:
        """Its `image attach` came with macOS 13, and its flags vary by release."""
        argv = ["diskutil", "image", "attach", "--help"]
        usage = self.site.cached(tuple(argv), lambda: self.host.run(argv, check=False))
        return all(flag in usage.stdout + usage.stderr for flag in DISKUTIL_FLAGS)

    def _attach(self, mount: str | None) -> bytes:
        """Attach as the Finder does where diskutil can. The first attachment settles the tool for good."""
        diskutil = ["diskutil", "image", "attach", "--plist"]
        diskutil += ["--nobrowse", "--mountPoint", mount] if mount else ["--noMount"]
        hdiutil = ["hdiutil", "attach", "-plist", "-noverify", "-noautofsck"]
        hdiutil += ["-nobrowse", "-mountpoint", mount] if mount else ["-nomount"]
        if not self._tool:
            if self._diskutil_has_our_flags():
                try:
                    answer = self._persist(*diskutil)
                    self._tool = "diskutil"
                    return answer
                except CommandError as error:
                    if error.status is None:
                        raise
                    detach(self.scratch, self.image)
            self._tool = "hdiutil"
        return self._persist(*(diskutil if self._tool == "diskutil" else hdiutil))

    def _connect(self, stack: ExitStack, mount: str | None) -> Devices:
        """Attach the image, and mount it there; or leave it unmounted."""
        stack.enter_context(self.scratch.journal.record("apple-image", image=self.image))
        return Devices.parse(plists.parse(self._attach(mount), self._tool))

    def mount(self, stack: ExitStack) -> None:
        self.path = f"{self.home}/mount"
        self.host.mkdir(self.path)
        devices = self._connect(stack, self.path)
        if not devices.mounted:
            raise FslabError(f"The {self.format} image was attached, but its volume did not mount.")
        self.device = devices.mounted

    def open(self, stack: ExitStack) -> None:
        super().open(stack)
        if not (attachment := attached(self.host, self.image)):
            self.host.run(["hdiutil", "detach", self.path, "-force"], timeout=TOOL_TIMEOUT)
            raise Unavailable(
                f"Neither `hdiutil info` nor `ioreg` lists {self.format} images on this Mac, so one could "
                "not be found again after an interruption. Choose another format."
            )
        self._observed["driver"] = attachment.driver
        self.host.run(["touch", f"{self.path}/.metadata_never_index"])
        self.host.run(["mdutil", "-i", "off", self.path], root=self.host.privileged, check=False)
        self._observed["spotlight"] = spotlight_state(self.host, self.path)
        if self.defragment is not None:
            self._switch_defragmentation()

    def _switch_defragmentation(self) -> None:
        argv = ["diskutil", "apfs", "defragment", self.device, "enable" if self.defragment else "disable"]
        try:
            self.host.run(argv, root=self.host.privileged)
        except CommandError as error:
            if self.host.privileged:
                raise
            raise Unavailable(f"Defragmentation could not be switched ({error}). Set sudo=true.") from None
        self._observed["defragment_status"] = self.host.run([*argv[:-1], "status"]).stdout.strip()

    def snapshot(self, name: str) -> None:
        """Take a snapshot with the user's command, and make sure that it exists."""
        if not self.snapshot_command:
            raise Unavailable("APFS snapshots need an entitled tool on a Mac. Supply a snapshot command.")
        before = self._count_snapshots()
        argv = [word.replace("{name}", name).replace("{mount}", self.path) for word in self.snapshot_command]
        self.host.run(argv, timeout=TOOL_TIMEOUT)
        if self._count_snapshots() <= before:
            raise FslabError("The snapshot command succeeded, but the image has no new snapshot. Check it.")

    def _count_snapshots(self) -> int:
        listing = self.host.run(["diskutil", "apfs", "listSnapshots", "-plist", self.device]).output
        return len(plists.parse(listing, "diskutil").get("Snapshots", []))

    def make_cold(self) -> None:
        with self.detached() as image:
            self.run("fs-sys", "evict", image)
            if self.host.privileged:
                purge(self.host)

    def bytes_read(self) -> int | None:
        """The count starts again at each attach."""
        return darwin_bytes_read(self.host, self.device)

    def trim(self) -> bool:
        """Mount again, which is when macOS trims a volume, and wait until the image has stopped shrinking."""
        self.detach()
        first = self.footprint()["allocated_bytes"]
        self.attach()
        sizes = [
            self._allocated_after(TRIM_SECONDS - TRIM_LOOK_SECONDS),
            self._allocated_after(TRIM_LOOK_SECONDS),
        ]
        while sizes[-1] < sizes[-2]:
            sizes.append(self._allocated_after(TRIM_LOOK_SECONDS))
        self._observed["last_trim_freed_bytes"] = first - sizes[-1]
        return True

    def _allocated_after(self, seconds: int) -> int:
        self.host.run(["sleep", seconds])
        return int(self.footprint()["allocated_bytes"])

    def compact(self) -> bool:
        if self.format not in ("UDSP", "UDSB"):
            return False
        with self.detached(), self.scratch.journal.record("apple-image", image=self.image):
            self._persist("hdiutil", "compact", "-batteryallowed")
        return True

    def check(self) -> None:
        with self.detached(), ExitStack() as stack:
            partition = self._connect(stack, None).partition(self.filesystem)
            self.host.run([*CHECK[self.filesystem], f"/dev/r{partition}"], timeout=PROGRAM_TIMEOUT)

    def footprint(self) -> Record:
        if self.format != "UDSB":
            return super().footprint()
        info = plists.parse(self.host.run(["cat", f"{self.image}/Info.plist"]).output, "The sparse bundle")
        (bands,) = self.run("fs-sys", "usage", f"{self.image}/bands")
        return super().footprint() | {"bands": bands["files"], "band_size": int(info["band-size"])}

    def describe(self) -> Record:
        settings = {"format": self.format, "filesystem": self.filesystem, "encrypted": self.encrypted}
        variants = {"band_size_asked": self.band_size, "defragment": self.defragment}
        return (
            super().describe()
            | settings
            | {k: v for k, v in variants.items() if v is not None}
            | self._observed
        )
