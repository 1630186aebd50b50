"""btrfs, which compresses each write as its mount options say at that moment."""

from fslab.errors import FslabError
from fslab.studies.compression.methods.base import PLAIN, Method, Stored
from fslab.volumes.base import Volume

# zlib at the post's level, and zstd at its default.
OPTIONS = {
    PLAIN: "compress=no",
    "zlib": "compress-force=zlib:5",
    "zstd": "compress-force=zstd:3",
    "lzo": "compress-force=lzo",
}


class Btrfs(Method):
    """`name` is one of OPTIONS. Without force, btrfs guesses that a file like a PDF is not worth trying."""

    def select(self, volume: Volume) -> None:
        volume.host.run(["mount", "-o", f"remount,{OPTIONS[self.name]}", volume.path], root=True)

    def examine(self, volume: Volume, path: str) -> Stored:
        # stat gives the size before compression, so only the extents themselves can tell.
        summary, _, *lines = volume.host.run(["compsize", "--bytes", path], root=True).stdout.splitlines()
        stored = {words[0]: int(words[2]) for words in map(str.split, lines)}
        if "TOTAL" not in stored:
            raise FslabError("compsize printed no total. Install a version that matches the kernel.")
        codec = self.name if self.name in stored else "none"
        if summary.endswith(" 1 inline."):
            return Stored(codec, "inline", stored["TOTAL"])
        return Stored(codec, "plain" if codec == "none" else "extents", stored["TOTAL"])
