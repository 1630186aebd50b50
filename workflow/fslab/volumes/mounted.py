"""A volume that the user has mounted, such as a partition of a hard disk."""

import posixpath
import re
import secrets
from contextlib import ExitStack
from dataclasses import asdict

from fslab.errors import FslabError, Unavailable, UserError
from fslab.hosts.base import Record
from fslab.hosts.journal import undoes
from fslab.hosts.machine.probes import dataset_of
from fslab.hosts.scratch import MARKER, REMOVAL_TIMEOUT, Scratch
from fslab.hosts.site import Site
from fslab.volumes.apple import spotlight_state
from fslab.volumes.base import Volume
from fslab.volumes.remount import Mount, mounter

PREFIX = "fslab-measuring-"


@undoes("borrowed-folder")
def remove_folder(scratch: Scratch, path: str) -> None:
    """Delete our folder on a user's volume. Without our marker in it, it goes only if it is empty."""
    host = scratch.host
    if not re.fullmatch(rf"{PREFIX}[0-9a-f]{{16}}", posixpath.basename(path)):
        raise FslabError(f"Refusing to delete {path}: fslab did not make it.")
    if host.exists(f"{path}/{MARKER}"):
        host.program("fs-sys", "remove", f"{path}/work", timeout=REMOVAL_TIMEOUT)
        host.run(["rm", f"{path}/{MARKER}"])
    host.run(["rmdir", path], check=False)


@undoes("user-unmount")
def mount_again(scratch: Scratch, **mount: str) -> None:
    mounter(scratch.host).restore(Mount(**mount))


class MountedVolume(Volume):
    """We write only in a new folder inside `folder`. Without `remount: true` it cannot be made cold."""

    kind = "mounted"

    def __init__(self, site: Site, name: str, folder: str, needed_bytes: int = 0) -> None:
        super().__init__(site, name)
        self._needed_bytes = needed_bytes
        self._mount: Mount | None = None
        self._spotlight: str | None = None
        found = self.host.sh('cd "$1" && [ -w . ] && pwd -P', self.host.absolute(folder), check=False)
        if not found.ok:
            raise UserError(
                f"{folder} is not a writable folder on the target.\n"
                "Mount the volume, and name a folder of your own on it in study.enumeration.volumes."
            )
        self.folder = found.stdout[:-1]
        self.filesystem = ""  # known once it has been opened

    def open(self, stack: ExitStack) -> None:
        (volume,) = self.run("fs-sys", "volume", self.folder)
        self.filesystem = volume["type"]
        if volume["free_bytes"] < self._needed_bytes:
            raise Unavailable(
                f"The volume has {volume['free_bytes']:,} bytes free, and needs {self._needed_bytes:,}. "
                "Free some space, or choose fewer files."
            )
        if self.site.config.remount:
            self._mount = self._identify(volume["mount_point"])
        if self.host.facts.os == "darwin":
            self._spotlight = spotlight_state(self.host, volume["mount_point"])

        own = posixpath.join(self.folder, PREFIX + secrets.token_hex(8))
        stack.enter_context(self.scratch.journal.record("borrowed-folder", path=own))
        self.host.sh(f'mkdir -m 700 "$1" && : >"$1/{MARKER}" && mkdir "$1/work"', own)
        self.path = f"{own}/work"

    def _identify(self, point: str) -> Mount:
        ours = (
            self.run("fs-sys", "volume", scratch.root)[0]["mount_point"] for scratch in self.site.scratches
        )
        if point == "/" or point in ours:
            raise Unavailable(
                "The volume cannot be remounted: it holds the system or a scratch folder. "
                "Set scratch to a folder on another volume, or set remount=false."
            )
        return mounter(self.host).identify(point)

    def flush_command(self) -> list[str]:
        dataset = self.site.cached((dataset_of, self.folder), lambda: dataset_of(self.host, self.folder))
        return ["zpool", "sync", dataset.partition("/")[0]] if dataset and self.host.has("zpool") else []

    def make_cold(self) -> None:
        self.flush()
        if self._mount:
            with self.scratch.journal.record("user-unmount", **asdict(self._mount)):
                mounter(self.host).unmount(self._mount)

    def backing_bytes_read(self) -> int | None:
        """Its own device is the real one."""
        return None

    def describe(self) -> Record:
        facts = {
            "filesystem": self.filesystem,
            "remount": self.site.config.remount,
            "spotlight": self._spotlight,
        }
        return {"kind": self.kind} | facts
