"""What the default advice of `fslab zfs` costs in CPU time, on a real tree and on real mail."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Bench, Line, cpu_seconds, peer, run, under
from fslab.errors import Unavailable
from fslab.studies.mail import corpus

SYSTEM = Path("/usr/lib")
TREE_BYTES = 1_000_000_000


def copy_system_files(folder: Path, wanted: int) -> tuple[int, int]:
    """Copy the system's libraries, the shallowest first, and return how many files and bytes that took."""
    files = size = 0
    for path in sorted(SYSTEM.rglob("*"), key=lambda path: (len(path.parts), path)):
        if path.is_file() and not path.is_symlink():
            copy = folder / path.relative_to(SYSTEM)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
            files, size = files + 1, size + copy.stat().st_size
            if size >= wanted:
                return files, size
    raise Unavailable(f"{SYSTEM} holds under {wanted / 1e6:.0f} MB")


def cases(bench: Bench) -> Iterator[Line]:
    advise = [sys.executable, "-m", "fslab", "zfs"]
    mail = Path(shutil.copytree(corpus.spamassassin(), bench.memory / "mail"))
    run([*advise, mail])  # builds the programs
    times = [cpu_seconds([*advise, mail]) for _ in range(bench.pairs)]
    yield under("`fslab zfs`, the SpamAssassin corpus: CPU time", times, 3)

    tree = bench.memory / "tree"
    files, size = copy_system_files(tree, bench.scaled(TREE_BYTES))
    pack = ["sh", "-c", '"$1" -cf - -C "$2" . | "$3" -1 >/dev/null', "sh"]
    pack += [peer("tar"), str(tree), peer("zstd")]
    pairs = [(cpu_seconds([*advise, tree]), cpu_seconds(pack)) for _ in range(bench.pairs)]
    work = f"`fslab zfs`, {files:,} files of {SYSTEM} with {size / 1e9:.1f} GB"
    yield under(
        f"{work}: CPU time over that of `tar` and `zstd -1`", [ours / tar for ours, tar in pairs], 2, "×"
    )
