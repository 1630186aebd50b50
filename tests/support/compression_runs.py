"""Made-up runs of the compression study, in which every claim holds or every claim fails."""

import random

from fslab.runs.reading import load_run
from fslab.traces import Trace, encode
from support.runs import write_run

FILES = [("text", 80), ("executable", 8192), ("text", 45000), ("pdf", 5168509), ("text", 5168509)]
FILES += [("compressed", 5168509)]

# What each system times on one disk: the volume, its file system, its evidence and its ways to compress.
VOLUMES = {
    "linux": [("btrfs", "btrfs", "analogue", ["zlib", "zstd"])],
    "freebsd": [("ZFS", "zfs", "analogue", ["gzip-5", "lz4"])],
    "darwin": [
        ("HFS+ image", "hfsplus", "native", ["zlib", "ditto"]),
        ("scratch volume", "host", "native", ["zlib", "ditto"]),
    ],
}


def _forms(as_posted, repetitions, own, methods=("zlib",)):
    files = [(f"{kind}-{size}", kind, size) for kind, size in FILES]
    files += [(f"own-{number}", "own", size) for number, size in enumerate(own, 1)]
    for repetition in range(repetitions):
        for name, kind, size in files:
            saved = {"compressed": 0, "pdf": 0.28 if as_posted else -0.01}.get(kind, 0.6)
            common = {"file": name, "kind": kind, "bytes": size, "repetition": repetition}
            common["in_post"] = (kind, size) in FILES[:4]
            yield common | {"method": "plain", "codec": "none", "regime": "plain", "stored_bytes": size}
            stored = {"regime": "inline" if size < 9000 else "fork", "stored_bytes": int(size * (1 - saved))}
            for method in methods:
                if method == "ditto" and size <= 16384:
                    yield common | {
                        "method": method,
                        "codec": "none",
                        "regime": "plain",
                        "stored_bytes": size,
                    }
                else:
                    yield common | {"method": method, "codec": method} | stored


def _trace(form, as_posted):
    """Five seeks for a plain file. When compressed, the 45 KB text gets one more and the smaller ones three
    fewer, or the reverse: enough to outweigh any distance to the data.
    """
    change = {80: -3, 8192: -3, 45000: 1}.get(form["bytes"], 0) * (1 if as_posted else -1)
    seeks = 5 + (change if form["method"] == "zlib" else 0)
    lookups = [(10_000 * number, 1) for number in range(1, seeks)]
    return encode(Trace.of([*lookups, (90_000, -(-form["stored_bytes"] // 4096))]))


def _timed(form, as_posted, rng):
    """zlib doubles the time or halves it, and a system's other method takes four fifths as long as zlib."""
    factor = 1 if form["method"] == "plain" else 2 if as_posted else 0.5
    factor *= 0.8 if form["method"] in ("zstd", "lz4", "ditto") else 1
    seconds = (1e-4 + form["bytes"] / 1e9) * factor * rng.uniform(0.98, 1.02)
    costs = {"seconds": seconds, "user_seconds": 0, "system_seconds": seconds / 2, "kernel_seconds": None}
    about = {key: value for key, value in form.items() if key not in ("codec", "regime", "stored_bytes")}
    reads = [about | costs | {"cache": cache, "cold": cache == "cold"} for cache in ("cold", "warm")]
    return reads, form | {"write_seconds": seconds, "change_seconds": seconds, "codec_after_change": "none"}


def made_up_run(
    folder,
    as_posted,
    tables=("traces", "reads", "copies", "rates"),
    repetitions=7,
    change=None,
    system="freebsd",
    disks=("scratch 1",),
    own=(),
    medium=None,
):
    """Write a run and load it.

    `change(row)` gives the row to write in its place. `disks` are the labels of the scratch folders, and
    `own` the sizes of the user's files. `medium` is what the system calls every disk.
    """
    rng = random.Random(1)
    rows = {"traces": [], "reads": [], "copies": [], "rates": []}
    units = [{"study": "compression", "name": "traced", "parameters": {"bystanders": 5000}}]
    for form in _forms(as_posted, repetitions, own):
        for volume, filesystem in (("HFS+", "hfsplus"), ("APFS", "apfs")):
            evidence = "native" if system == "darwin" else "analogue"
            place = {"unit": "traced", "volume": volume, "evidence": evidence, "filesystem": filesystem}
            traced = {"volume_bytes": 2**30, "trace": _trace(form, as_posted)}
            rows["traces"] += [place | form | traced | {"cache": cache} for cache in ("cold", "primed")]
        if form["method"] == "zlib" and form["bytes"] > 1e6 and form["kind"] != "own":
            speed = 400e6 if as_posted else 1e12
            times = {"compress_seconds": 0.1, "decompress_seconds": form["bytes"] / speed}
            rows["rates"].append(form | times | {"unit": "rates", "codec": "zlib-5", "evidence": "analogue"})
    for number, label in enumerate(disks, 1):
        volumes = [{"name": volume, "scratch": label} for volume, *_ in VOLUMES[system]]
        units.append({"study": "compression", "name": f"timed-{number}", "volumes": volumes})
        for volume, filesystem, evidence, methods in VOLUMES[system]:
            place = {
                "unit": f"timed-{number}",
                "volume": volume,
                "evidence": evidence,
                "filesystem": filesystem,
            }
            for form in _forms(as_posted, repetitions, own, methods):
                reads, copy = _timed(form, as_posted, rng)
                rows["reads"] += [place | read for read in reads]
                rows["copies"].append(place | copy)
    info = {"system": system, "config": {"scale": "default"}, "units": units, "skipped": [], "failed": []}
    if medium:
        info["machine"] = [{"disk_medium": medium} for _ in disks]
    write_run(folder, info, {f"compression_{name}": list(map(change or dict, rows[name])) for name in tables})
    return load_run(folder, folder.name)
