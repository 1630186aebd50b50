"""`fslab zfs` as a planner: what lists of recordsizes and layouts cost, and a tree too large to read."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Bench, Line, cpu_seconds, run, under
from fslab.hosts.base import Record

USUAL = ("--compression=all", "--recordsize=128K", "--read-limit=2GB")
NINE = ("--recordsize=16K,128K,1M", "--raidz=none,1:4,2:6")
MESSAGES = 3003
TIMED_RUNS = 3

# Copies of the long files make a tree of about 0.3 GB, and then of about 6 GB.
FEW_COPIES = 6
MANY_COPIES = 120
SEEDS = 3


def planned(folder: Path, *options: str) -> tuple[list[Record], float]:
    """The rows, and the CPU seconds of the command and all that it starts."""
    rows: list[Record] = []
    argv = [sys.executable, "-m", "fslab", "zfs", str(folder), "--json", *USUAL, *options]
    return rows, cpu_seconds(lambda: rows.extend(json.loads(run(argv))))


def nine_over_one(bench: Bench, folder: Path, what: str) -> Line:
    pairs = [(planned(folder)[1], planned(folder, *NINE)[1]) for _ in range(min(TIMED_RUNS, bench.pairs))]
    work = f"`fslab zfs`, {what}: CPU time of 3 recordsizes × 3 layouts, over the {pairs[0][0]:.1f} s of one"
    return under(work, [nine / one for one, nine in pairs], 3, "×")


def make_long_files(mail: Path, folder: Path) -> None:
    """An mbox and a program, so that blocks differ."""
    folder.mkdir(parents=True)
    messages = sorted(path for path in mail.rglob("*") if path.is_file())
    (folder / "mbox").write_bytes(b"".join(path.read_bytes() for path in messages))
    shutil.copy(sys.executable, folder / "program")


def sampled(bench: Bench, tree: Path, copies: int) -> Iterator[Line]:
    """Blocks are compressed independently, so the exact answer comes from one copy."""
    settings = "--compression=lzjb,lz4,gzip-6,zstd-1,zstd-3,zstd-9"
    truths = [copies * row["data_bytes"] for row in planned(tree / "0", settings, "--exact")[0]]
    runs = [planned(tree, settings, f"--seed={seed}") for seed in range(min(SEEDS, bench.pairs))]
    found = [pair for rows, _ in runs for pair in zip(rows, truths, strict=True)]
    covered = sum(
        row["used_low"] <= truth + row["used_bytes"] - row["data_bytes"] <= row["used_high"]
        for row, truth in found
    )
    worst = max(abs(row["data_bytes"] / truth - 1) for row, truth in found)
    work = f"`fslab zfs`, {found[0][0]['input_bytes'] / 1e9:.1f} GB of long files, six settings"
    yield under(f"{work}: CPU time", [seconds for _, seconds in runs], 60)
    result = f"{covered} of {len(found)} intervals cover; worst error {worst:.2%}"
    yield Line(f"{work}, against `--exact`", result, "90% of intervals", covered >= 0.9 * len(found))


def cases(bench: Bench) -> Iterator[Line]:
    mail, tree = bench.memory / "mail", bench.memory / "long"
    run([bench.program("fs-mail"), "synth", f"--messages={bench.scaled(MESSAGES)}", mail])
    planned(mail, "--compression=off")  # builds the programs
    yield nine_over_one(bench, mail, f"{bench.scaled(MESSAGES):,} messages")

    make_long_files(mail, tree / "0")
    for copy in range(1, FEW_COPIES):
        shutil.copytree(tree / "0", tree / str(copy))
    size = sum(path.stat().st_size for path in tree.glob("*/*"))
    yield nine_over_one(bench, tree, f"{size / 1e6:.0f} MB of long files")

    copies = max(FEW_COPIES, bench.scaled(MANY_COPIES))
    for copy in range(FEW_COPIES, copies):
        shutil.copytree(tree / "0", tree / str(copy))
    yield from sampled(bench, tree, copies)
