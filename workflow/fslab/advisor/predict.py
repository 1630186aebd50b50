"""Running fs-zsize on a host, and turning its lines into one row for each setting and ashift."""

import json
import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fslab.advisor.estimate import Estimate, estimate_total
from fslab.advisor.settings import ALL, Raidz, Release, canonical
from fslab.errors import CommandError, UserError
from fslab.hosts.base import Host, Record

PROGRAM = "fs-zsize"

# Listing a large archive on a cold disk prints nothing for a long time.
SILENCE_SECONDS = 24 * 3600

Watcher = Callable[[int, int], None]


@dataclass(frozen=True)
class Request:
    """The settings to try, and the pool to try them on."""

    compressions: tuple[str, ...] = ALL
    ashifts: tuple[int, ...] = (9, 12)
    recordsize: int = 128 * 1024
    version: str = "2.3"
    raidz: Raidz | None = None
    embeds: bool = True  # false on an encrypted dataset, or without the embedded_data feature
    split_mbox: bool = False
    exact: bool = False
    seed: int = 0
    repetitions: int = 3  # of the timing; 0 for none
    sample_bytes: int = 6_000_000  # what the slowest codecs see, unless exact

    def __post_init__(self) -> None:
        Release.parse(self.version)
        for name in self.compressions:
            canonical(name)
        for ashift in self.ashifts:
            if not 9 <= ashift <= 16:
                raise UserError(f"ZFS has no ashift {ashift}. Choose from 9 to 16; most pools have 12.")
        if self.recordsize not in (2**shift for shift in range(9, 25)):
            raise UserError(f"ZFS has no recordsize {self.recordsize}. Choose a power of two, 512 to 16M.")


@dataclass(frozen=True)
class Prediction:
    """docs/zfs-advisor.md describes the rows."""

    rows: list[Record]
    timings: list[Record]  # compression, repetition, and CPU seconds each way for the whole archive
    skipped: dict[str, str]  # settings that the host has no library for, with the cure
    vanished: int  # files deleted during the run
    ignored: int  # links, special files, hidden files and mail indexes


def predict(host: Host, path: str, request: Request, watch: Watcher | None = None) -> Prediction:
    """Predict for the files at a path of a host that has fs-zsize. `watch` gets blocks done, and in all."""
    lines = _run(host, path, request, watch)
    archive = lines["archive"][0]
    timings = [_scaled(line, archive["logical_bytes"]) for line in lines["timing"]]
    blocks = sorted(lines["block"], key=lambda line: line["block"])
    rows = [
        {
            "compression": total["compression"],
            "ashift": total["ashift"],
            "recordsize": request.recordsize,
            "zfs_version": request.version,
            "raidz": str(request.raidz) if request.raidz else None,
            "in_zfs": Release.parse(request.version).offers(total["compression"]),
            "files": archive["files"],
            "input_bytes": archive["input_bytes"],
            **_space(total, blocks),
            **_cost(total["compression"], timings, timed=request.repetitions > 0),
        }
        for total in lines["total"]
    ]
    skipped = {line["compression"]: line["reason"] for line in lines["skipped"]}
    return Prediction(rows, timings, skipped, archive["vanished"], archive["ignored"])


def _run(host: Host, path: str, request: Request, watch: Watcher | None) -> dict[str, list[Record]]:
    """The program's lines, by kind."""
    argv = [
        f"{host.bin}/{PROGRAM}",
        "--compression=" + ",".join(dict.fromkeys(map(canonical, request.compressions))),
        "--ashift=" + ",".join(map(str, dict.fromkeys(request.ashifts))),
        f"--recordsize={request.recordsize}",
        f"--rules={Release.parse(request.version).rules}",
        f"--sample-bytes={0 if request.exact else request.sample_bytes}",
        f"--repetitions={request.repetitions}",
        f"--seed={request.seed}",
        *([f"--raidz={request.raidz}"] if request.raidz else []),
        *([] if request.embeds else ["--no-embedding"]),
        *(["--split-mbox"] if request.split_mbox else []),
    ]
    lines: dict[str, list[Record]] = {kind: [] for kind in ("skipped", "block", "total", "timing", "archive")}
    with host.start([*argv, "--", path]) as process:
        try:
            while not lines["archive"]:
                line = json.loads(process.readline(SILENCE_SECONDS))
                if line["kind"] != "progress":
                    lines[line["kind"]].append(line)
                elif watch:
                    watch(line["done"], line["total"])
        except CommandError as error:
            if process.stderr.startswith(f"{PROGRAM}: "):
                raise UserError(process.stderr.removeprefix(f"{PROGRAM}: ").strip()) from error
            raise
        process.wait(SILENCE_SECONDS)
    return lines


def _sampled(total: Record, blocks: list[Record]) -> tuple[Estimate, float]:
    """The allocated and the stored bytes of a sampled setting."""
    name = total["compression"]
    keys = [key for key in total if key.startswith("guess")]
    drawn = [block for block in blocks if block["ashift"] == total["ashift"] and name in block]
    sector = 2 ** total["ashift"]
    # A guess of one sector for every block lets the blend treat small and large blocks differently.
    guesses = np.array([[sector, *(block[key] for key in keys)] for block in drawn], float)
    chances = np.minimum(1.0, np.array([block["weight"] for block in drawn]) * total["effort"])
    totals = np.array([sector * total["blocks"], *(total[key] for key in keys)], float)

    def of(column: str) -> Estimate:
        sizes = np.array([block[column] for block in drawn], float)
        return estimate_total(sizes, guesses, chances, totals, sector)

    return of(name), of(f"{name} stored").value


def _space(total: Record, blocks: list[Record]) -> Record:
    exact = "data_bytes" in total
    if exact:
        data, stored = Estimate(*[total["data_bytes"]] * 3), total["stored_bytes"]
    else:
        data, stored = _sampled(total, blocks)
    metadata, metadata_stored = total["metadata_bytes"], total["metadata_stored_bytes"]
    used = round(data.value) + metadata
    return {
        "data_bytes": round(data.value),
        "used_bytes": used,
        "used_low": math.floor(data.low) + metadata,
        "used_high": math.ceil(data.high) + metadata,
        "exact": exact,
        "raw_bytes": round(used * total["raw_per_used"]),
        # ZFS truncates it to two decimals.
        "compressratio": 100 * (total["logical_bytes"] + metadata_stored) // (stored + metadata_stored) / 100,
    }


def _scaled(line: Record, archive_bytes: int) -> Record:
    seconds = {key: line[key] * archive_bytes / line["bytes"] for key in line if key.endswith("_seconds")}
    return {"compression": line["compression"], "repetition": line["repetition"], **seconds}


def _cost(name: str, timings: list[Record], timed: bool) -> Record:
    """Median CPU seconds; None where nothing was timed."""
    own = [timing for timing in timings if timing["compression"] == name]
    nothing = 0.0 if timed and name == "off" else None
    return {
        key: statistics.median(timing[key] for timing in own) if own else nothing
        for key in ("compress_seconds", "decompress_seconds")
    }
