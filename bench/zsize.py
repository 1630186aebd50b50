"""`fslab zfs` on as many messages as the mail post had: its time, and how near it comes to `--exact`."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Bench, Line, run, seconds, under

# 273,273 messages are 91 copies of 3,003. Blocks are compressed and drawn independently, so the copies make
# neither easier, and the exact answer comes from one copy in place of an hour's work.
MESSAGES = 3003
COPIES = 91
TIMED_RUNS = 3
EVERY_SETTING = ("--compression=all", "--read-limit=2GB")

# The sample has a fixed size, so more seeds can be tried on fewer copies.
FEW_COPIES = 13


def data_bytes(folder: Path, *options: str) -> dict[tuple[str, int], int]:
    rows = json.loads(run([sys.executable, "-m", "fslab", "zfs", folder, "--json", *EVERY_SETTING, *options]))
    return {(row["compression"], row["ashift"]): row["data_bytes"] for row in rows}


def accuracy(work: str, answers: list[dict[tuple[str, int], int]], exact: dict[tuple[str, int], int]) -> Line:
    """A seed passes only if every setting, at both ashifts, is within 1%."""
    worst = [max(abs(size / exact[key] - 1) for key, size in answer.items()) for answer in answers]
    passed = sum(error < 0.01 for error in worst)
    result = f"{passed} of {len(worst)} seeds within 1%; worst {max(worst):.2%}"
    return Line(work, result, "95% of seeds", passed >= 0.95 * len(worst))


def cases(bench: Bench) -> Iterator[Line]:
    messages = bench.scaled(MESSAGES)
    # Only tmpfs is sure to stay warm: a virtual machine may hand idle cache back to its host.
    few = bench.memory / "few"
    few.mkdir()
    run([bench.program("fs-mail"), "synth", f"--messages={messages}", few / "0"])
    for copy in range(1, COPIES):
        shutil.copytree(few / "0", (few if copy < FEW_COPIES else bench.memory) / str(copy))
    one = data_bytes(few / "0", "--exact")

    answers: list[dict[tuple[str, int], int]] = []
    times = [
        seconds(lambda: answers.append(data_bytes(bench.memory, f"--seed={len(answers)}")))
        for _ in range(min(TIMED_RUNS, bench.pairs))
    ]
    work = f"`fslab zfs`, {messages * COPIES:,} synthetic messages, every setting"
    yield under(f"{work}, on tmpfs", times, 30)
    yield accuracy(f"{work}, against `--exact`", answers, {key: size * COPIES for key, size in one.items()})

    answers = [data_bytes(few, f"--seed={seed}") for seed in range(2 * bench.pairs)]
    work = f"`fslab zfs`, {messages * FEW_COPIES:,} messages, every setting, against `--exact`"
    yield accuracy(work, answers, {key: size * FEW_COPIES for key, size in one.items()})
