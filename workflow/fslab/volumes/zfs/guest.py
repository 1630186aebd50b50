"""A pool on OpenZFS in the QEMU guest. It lies in the guest's memory, and goes when the guest does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fslab.hosts.guest import Guest, unavailable
from fslab.hosts.guest.host import MEMORY_MIB
from fslab.volumes.zfs.pool import ZfsPool, destroy_pool
from fslab.volumes.zfs.tools import kernel_version

# The vdev is sparse, and the guest's 1.6 GB of scratch hold what is written to one of this size.
MOST_BYTES = 3 << 30


class GuestZfsPool(ZfsPool):
    """It gives sizes and never times. `version` is known once it has been opened."""

    kind = "zfs-guest"
    _release: str | None = None

    @property
    def version(self) -> str | None:
        return self._release

    @property
    def scratch_dataset(self) -> None:
        """Its files are in the guest, whatever holds the scratch folder."""

    @property
    def memory_bytes(self) -> int:
        return MEMORY_MIB << 20

    def obstacle(self) -> str | None:
        if not self.site.host.local:
            return "The guest runs beside the pipeline, not on an ssh target. Run without a target."
        if self.size > MOST_BYTES:
            return "This much mail does not fit in the guest. Set study.mail.sized.bytes to 200MB or less."
        return self.site.cached(GuestZfsPool, lambda: unavailable(zfs=True))

    def prepare(self, stack: ExitStack, pool: str) -> str:
        self.host = self.site.shared(GuestZfsPool, lambda: Guest(Path(self.scratch.work), zfs=True))
        self._release = kernel_version(self.host)
        folder = f"/var/tmp/{pool}"
        stack.callback(self.host.run, ["rm", "-rf", f"{folder}/vdevs"])
        stack.callback(destroy_pool, self.zfs, pool, f"{folder}/root")
        return folder

    def reach(self, folder: str) -> str:
        """A copy in the guest's memory, made once, since the shared folder is slow."""
        copy: str = self.site.shared((GuestZfsPool, folder), lambda: self._fetched(folder))
        return copy

    @contextmanager
    def _fetched(self, folder: str) -> Iterator[str]:
        copy = self.host.run(["mktemp", "-d", "/var/tmp/input-XXXXXX"]).stdout.strip()
        self.run("fs-copy", folder, copy)
        yield copy

    def bytes_read(self) -> int | None:
        return None
