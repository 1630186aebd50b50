"""Apple's format in an image that Linux's drivers write. They cannot compress, so the parts are injected."""

from contextlib import nullcontext
from pathlib import Path
from posixpath import basename

from fslab.errors import FslabError
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.compression.methods.base import Method, Stored
from fslab.volumes.base import PROGRAM_TIMEOUT, Volume
from fslab.volumes.compressed import apfs, hfsplus


def _encoded(site: Site, source: str) -> tuple[str, Record]:
    """The name and the account of an encoded source. The guest has no zlib, so its host encodes."""
    name = f"{site.shared(InjectedCopy, lambda: site.scratch.folder('encoded'))}/{basename(source)}"

    def encode() -> nullcontext[Record]:
        return nullcontext(
            site.host.program("fs-decmpfs", "encode", source, name, timeout=PROGRAM_TIMEOUT)[0]
        )

    return name, site.shared((InjectedCopy, name), encode)


class InjectedCopy(Method):
    """Copies are complete only after `finish`. Writing them is not Apple's work, so it is not timed."""

    def __init__(self, filesystem: str) -> None:
        super().__init__("zlib")
        self._filesystem = filesystem
        self._unmarked: dict[str, Stored] = {}

    def write(self, volume: Volume, source: str, path: str) -> None:
        name, account = _encoded(volume.site, source)
        parts: Record = {}
        if account["regime"] == "fork" and self._filesystem == "hfsplus":
            parts = {"data": f"{name}.rsrc"}
        elif account["fork_bytes"] > apfs.LARGEST_ATTRIBUTE:
            volume.site.host.write_text(f"{name}.placeholder", apfs.PLACEHOLDER.decode())
            parts = {"data": f"{name}.rsrc", "fork": f"{name}.placeholder"}
        elif account["regime"] == "fork":
            parts = {"fork": f"{name}.rsrc"}
        volume.run("fs-decmpfs", "plant", f"{name}.xattr", path, **parts)
        self._unmarked[path] = Stored(account["codec"], account["regime"], account["stored_bytes"])

    def examine(self, volume: Volume, path: str) -> Stored:
        return self._unmarked[path]

    def finish(self, raw: Path) -> None:
        injected, self._unmarked = len(self._unmarked), {}
        marked = (apfs if self._filesystem == "apfs" else hfsplus).mark_compressed(raw)
        if marked != injected:
            raise FslabError(
                f"{injected} files were injected into the {self._filesystem} image, but it holds {marked}."
            )
