"""Linux images in formats that a FUSE daemon presents to the loop device as one flat file."""

import secrets
import time
from abc import abstractmethod
from contextlib import ExitStack, suppress

from fslab.errors import CommandError
from fslab.hosts.base import Argument, Record, checked
from fslab.hosts.guest.qemu import escaped
from fslab.hosts.process import Process
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.volumes.base import PROGRAM_TIMEOUT
from fslab.volumes.loop import LoopImage

START_SECONDS = 60

# To make an encrypted image, qemu-img times its key derivation. Builds without QEMU's commit 145f12ea88, such
# as Debian 12's, give up if the first trial ends within one tick of the kernel's clock. That is chance: on a
# fast processor with a 10 ms tick most attempts may fail, but each takes a second at most.
MISSED_TICK = "Unable to get accurate CPU usage"
CREATE_ATTEMPTS = 100

# Runs `nbdfuse "$@"`, which serves the file "$1". It must not see SIGTERM: it would unmount lazily, and the
# loop device could no longer be found by its file. So once the file is unmounted it is left to finish, and
# while the file is mounted, as after a killed run, it is killed.
SUPERVISE_NBDFUSE = """
trap "" TERM
nbdfuse "$@" &
daemon=$!
killer=
trap '{ until [ -s "$1" ]; do sleep 0.1; done; kill -s KILL "$daemon"; } >/dev/null 2>&1 & killer=$!' TERM
wait "$daemon"
status=$?
[ -z "$killer" ] || { wait "$daemon"; kill -s KILL "$killer" 2>/dev/null; }
exit "$status"
"""


class ServedImage(LoopImage):
    """The daemon runs while the image is attached, and ends when its file is unmounted."""

    @abstractmethod
    def daemon(self, file: str) -> list[Argument]:
        """The command that mounts the image over `file` and serves it in the foreground."""

    def obstacle(self) -> str | None:
        if obstacle := super().obstacle():
            return obstacle
        if not self.site.cached(ServedImage, lambda: self.host.exists("/dev/fuse")):
            return "The target has no /dev/fuse. Load the fuse module, or leave the container."
        return None

    def expose(self, stack: ExitStack) -> str:
        file = f"{self.home}/flat"
        self.host.run(["touch", file])
        # Entered first, so that the daemon is stopped only after the file has been unmounted.
        daemons = stack.enter_context(ExitStack())
        stack.enter_context(self.scratch.journal.record("linux-mount", path=file))
        daemon = daemons.enter_context(self.host.start(self.daemon(file), root=True))
        try:
            self._await(daemon, file)
        except KeyboardInterrupt:
            # A daemon that is still starting would mount the file just after we had found nothing to unmount.
            with suppress(CommandError):
                self._await(daemon, file)
            raise
        return file

    def _await(self, daemon: Process, file: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.host.run(["test", "-s", file], root=True, check=False).ok:
            if not daemon.running or time.monotonic() > deadline:
                raise CommandError(f"Cannot serve the {self.kind} image: {daemon.stderr.strip()}")
            time.sleep(0.02)


class FlatImage(ServedImage):
    """A sparse raw file behind `fs-bands`, which the unit must list as a program. Its speed can be set."""

    kind = "served"
    _rate: int | None = None

    def daemon(self, file: str) -> list[Argument]:
        return [f"{self.host.bin}/fs-bands", "serve", f"--rate={self._rate or 0}", self.image, file]

    def open(self, stack: ExitStack) -> None:
        self._rate = None
        super().open(stack)

    def set_rate(self, rate: int | None) -> None:
        """Attach it again, with reads and writes together limited to so many bytes a second."""
        with self.detached():
            self._rate = rate


class BandedImage(ServedImage):
    """A sparse bundle in Apple's layout, served by `fs-bands`, which the unit must list as a program."""

    kind = "bands"
    suffix = ".sparsebundle"

    def __init__(
        self,
        site: Site,
        name: str,
        size: int,
        scratch: Scratch | None = None,
        *,
        band_size: int | None = None,
    ) -> None:
        super().__init__(site, name, size, scratch)
        self.band_size = band_size
        self._geometry: Record = {}

    def make_backing(self) -> None:
        (self._geometry,) = self.run(
            "fs-bands", "create", self.image, size=self.size, band_size=self.band_size
        )

    def daemon(self, file: str) -> list[Argument]:
        return [f"{self.host.bin}/fs-bands", "serve", self.image, file]

    def compact(self) -> bool:
        with self.detached() as image:
            self.run("fs-bands", "compact", image, root=True)
        return True

    def footprint(self) -> Record:
        (bands,) = self.run("fs-sys", "usage", f"{self.image}/bands")
        return super().footprint() | {"bands": bands["files"], "band_size": self._geometry["band_size"]}


class Qcow2Image(ServedImage):
    """One growing file, served by QEMU. Encryption is LUKS with AES-256 in XTS mode."""

    kind = "qcow2"
    suffix = ".qcow2"

    def __init__(
        self, site: Site, name: str, size: int, scratch: Scratch | None = None, *, encrypted: bool = False
    ) -> None:
        super().__init__(site, name, size, scratch)
        self.encrypted = encrypted

    def obstacle(self) -> str | None:
        tools = ("qemu-img", "qemu-nbd", "nbdfuse")
        return super().obstacle() or self.host.needs(*tools, package="qemu-utils and libnbd-bin")

    @property
    def _key(self) -> str:
        return f"{self.home}/passphrase"

    @property
    def _secret(self) -> list[str]:
        return ["--object", f"secret,id=key,file={escaped(self._key)}"] if self.encrypted else []

    def make_backing(self) -> None:
        encryption = []
        if self.encrypted:
            self.host.write_text(self._key, secrets.token_hex(32))
            # A random key needs no stretching.
            encryption = ["-o", "encrypt.format=luks,encrypt.key-secret=key,encrypt.iter-time=10"]
        create = ["qemu-img", "create", "-q", "-f", "qcow2", *self._secret, *encryption]
        for _ in range(CREATE_ATTEMPTS):
            result = self.host.run([*create, self.image, self.size], timeout=PROGRAM_TIMEOUT, check=False)
            if MISSED_TICK not in result.stderr:
                break
        checked("qemu-img", result)

    def daemon(self, file: str) -> list[Argument]:
        image = f"driver=qcow2,file.filename={escaped(self.image)}"
        image += ",encrypt.key-secret=key" if self.encrypted else ""
        server = ["qemu-nbd", *self._secret, "--cache=none", "--discard=unmap", "--image-opts", image]
        # If nbdfuse dies before its handshake, qemu-nbd would wait for another client for ever.
        server = ["setpriv", "--pdeathsig", "KILL", *server]
        return ["sh", "-c", SUPERVISE_NBDFUSE, "sh", file, "--socket-activation", *server]

    def describe(self) -> Record:
        return super().describe() | {"encrypted": self.encrypted}
