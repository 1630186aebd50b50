"""Running fs-zsize on a host, and turning its lines into one row for each setting and kind of dataset."""

import json
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from fslab.errors import CommandError, UserError
from fslab.hosts.base import Host, Record
from fslab.volumes.zfs.tools import FUSE
from fslab.zfsmodel import rows as accounting
from fslab.zfsmodel.settings import ALL, BLOCK_SIZES, SINGLE, Draid, Layout, Raidz, Release, canonical

PROGRAM = "fs-zsize"

# Listing a large archive on a cold disk prints nothing for a long time.
SILENCE_SECONDS = 24 * 3600

Watcher = Callable[[int, int], None]


@dataclass(frozen=True)
class Request:
    """The settings to try, and the pools to try them on. Every combination gets a row."""

    compressions: tuple[str, ...] = ALL
    ashifts: tuple[int, ...] = (9, 12)
    recordsize: int = 128 * 1024
    version: str = "2.3"
    raidz: Raidz | None = None
    embeds: bool = True  # false without the embedded_data feature
    split_mbox: bool = False
    exact: bool = False
    seed: int = 0
    repetitions: int = 3  # of the timing; 0 for none
    sample_bytes: int = 6_000_000  # what the slowest codecs see, unless exact
    read_bytes: int = 2_000_000_000  # about the most that is read, unless exact
    recordsizes: tuple[int, ...] = ()  # in place of `recordsize`
    layouts: tuple[Layout, ...] = ()  # in place of `raidz`
    specials: tuple[int | None, ...] = (None,)  # values of special_small_blocks; None for no special vdev
    encrypted: bool = False
    xattr: str = "sa"  # or "dir"
    exclude: tuple[str, ...] = ()
    cross_mounts: bool = False
    mail_only: bool = False  # count what the mail study copies, and nothing else

    def __post_init__(self) -> None:
        Release.parse(self.version)
        for name in self.compressions:
            canonical(name)
        for ashift in self.ashifts:
            if not 9 <= ashift <= 16:
                raise UserError(f"ZFS has no ashift {ashift}. Choose from 9 to 16; most pools have 12.")
        for size in self.all_recordsizes:
            if size not in BLOCK_SIZES:
                raise UserError(f"ZFS has no recordsize {size}. Choose a power of two, 512 to 16M.")
        for limit in filter(None, self.specials):
            if limit > BLOCK_SIZES[-1]:
                raise UserError(f"special_small_blocks cannot be {limit}. Choose 16M at most.")
        if self.version == FUSE and (self.encrypted or set(self.specials) != {None}):
            raise UserError("zfs-fuse has neither encryption nor special vdevs. Give --zfs-version 2.3.")
        if any(not pattern or "\n" in pattern for pattern in self.exclude):
            raise UserError("A pattern to exclude is empty or has a line break. Write one such as '*.iso'.")

    @property
    def all_recordsizes(self) -> list[int]:
        return list(dict.fromkeys(self.recordsizes or (self.recordsize,)))

    @property
    def all_layouts(self) -> list[Layout]:
        return list(dict.fromkeys(self.layouts or (self.raidz or SINGLE,)))


@dataclass(frozen=True)
class Prediction:
    """docs/zfs-advisor.md describes the rows."""

    rows: list[Record]
    timings: list[Record]  # compression, repetition, and CPU seconds each way, at the first recordsize
    skipped: dict[str, str]  # settings that the host has no library for, with the cure
    vanished: int  # files deleted during the run
    ignored: int  # files and folders left out
    left_out: list[Record] = field(default_factory=list)  # reason, count, bytes, partial, and the first path
    archive: Record = field(default_factory=dict)  # folders, others, hard_links and hole_bytes
    passes: list[Record] = field(default_factory=list)  # recordsize, stride, read_bytes and largest_block


def predict(
    host: Host, path: str | Sequence[str], request: Request, watch: Watcher | None = None
) -> Prediction:
    """Predict for the files at paths of a host that has fs-zsize. `watch` gets blocks done, and in all."""
    lines = _run(host, [path] if isinstance(path, str) else path, _arguments(request), watch)
    archive = lines["archive"][0]
    timings = _timings(lines)
    blocks = defaultdict(list)
    for block in sorted(lines["block"], key=lambda line: line["block"]):
        blocks[block["recordsize"], block["pool"]].append(block)
    rows = []
    for total in lines["total"]:
        name = total["compression"]
        space = accounting.space(total, blocks[total["recordsize"], total["pool"]])
        row = {
            **{key: total[key] for key in ("compression", "ashift", "recordsize")},
            "zfs_version": request.version,
            "raidz": None if str(total["raidz"]).startswith("d") else total["raidz"],
            "in_zfs": Release.parse(request.version).offers(name),
            "files": archive["files"],
            "input_bytes": archive["input_bytes"],
            **space,
            **_cost(name, timings[total["recordsize"]], timed=request.repetitions > 0),
            "special_small_blocks": total["special_small_blocks"],
            "encrypted": request.encrypted,
        }
        alike = [layout for layout in request.all_layouts if _raidz(layout) == (total["raidz"] or "none")]
        rows += [row | accounting.on_disks(total, space, layout) for layout in alike]
    skipped = {line["compression"]: line["reason"] for line in lines["skipped"]}
    return Prediction(
        rows,
        timings[request.all_recordsizes[0]],
        skipped,
        archive["vanished"],
        archive["ignored"],
        lines["left_out"],
        archive,
        lines["pass"],
    )


def identify(host: Host, paths: Sequence[str], request: Request) -> list[Record]:
    """A sample of the files that `predict` would count: the path, workload and bytes of each."""
    return _run(host, paths, ["--identify", *_arguments(request)], None)["content"]


def _raidz(layout: Layout) -> str:
    """To fs-zsize, a mirror is the same as one disk, and of dRAID only the stripe matters."""
    if isinstance(layout, Draid):
        return f"d{layout.parity}:{layout.parity + layout.data}"
    return str(layout) if isinstance(layout, Raidz) else "none"


def _arguments(request: Request) -> list[str]:
    def listed(values: Iterable[object]) -> str:
        return ",".join(dict.fromkeys("none" if value is None else str(value) for value in values))

    flags = {
        "--no-embedding": not request.embeds,
        "--encrypted": request.encrypted,
        "--xattr-dir": request.xattr == "dir" or request.version == FUSE,
        "--split-mbox": request.split_mbox,
        "--cross-mounts": request.cross_mounts,
        "--mail-only": request.mail_only,
        "--exclude=" + "\n".join(request.exclude): bool(request.exclude),
    }
    return [
        f"--compression={listed(map(canonical, request.compressions))}",
        f"--ashift={listed(request.ashifts)}",
        f"--recordsize={listed(request.all_recordsizes)}",
        f"--raidz={listed(map(_raidz, request.all_layouts))}",
        f"--special={listed(request.specials)}",
        f"--rules={Release.parse(request.version).rules}",
        f"--sample-bytes={0 if request.exact else request.sample_bytes}",
        f"--read-bytes={0 if request.exact else request.read_bytes}",
        f"--repetitions={request.repetitions}",
        f"--seed={request.seed}",
        *(flag for flag, wanted in flags.items() if wanted),
    ]


def _run(
    host: Host, paths: Sequence[str], arguments: list[str], watch: Watcher | None
) -> dict[str, list[Record]]:
    """The program's lines, by kind."""
    lines: dict[str, list[Record]] = defaultdict(list)
    with host.start([f"{host.bin}/{PROGRAM}", *arguments, "--", *paths]) as process:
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


def _timings(lines: dict[str, list[Record]]) -> dict[int, list[Record]]:
    """Each recordsize's timings, scaled to all blocks. One that was not timed is like the one before."""
    scaled: dict[int, list[Record]] = {}
    latest: list[Record] = []
    for each in lines["pass"]:
        latest = [line for line in lines["timing"] if line["recordsize"] == each["recordsize"]] or latest
        scaled[each["recordsize"]] = [
            _scaled(line, each["logical_bytes"] * each["stride"]) for line in latest
        ]
    return scaled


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
