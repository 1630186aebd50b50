"""A plain directory on the scratch volume itself."""

from contextlib import ExitStack

from fslab.volumes.zfs.backing import OnScratchDisk


class Directory(OnScratchDisk):
    """It cannot be remounted, so making it cold drops file data and leaves metadata cached."""

    kind = "directory"

    def open(self, stack: ExitStack) -> None:
        self.path = self.home

    def make_cold(self) -> None:
        self.flush()
        self.run("fs-sys", "evict", self.path)
        self.sync_scratch_pool()

    def bytes_read(self) -> int | None:
        """It has no device of its own, and the whole disk's count holds other processes' reads too."""
        return None
