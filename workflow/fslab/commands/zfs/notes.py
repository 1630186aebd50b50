"""What `fslab zfs` says about its input: what it assumed, what it read, and what it left out."""

from humanfriendly import format_size
from humanfriendly.text import concatenate

from fslab.commands.zfs.tables import block_size, size
from fslab.hosts.base import Record
from fslab.volumes.zfs.tools import FUSE
from fslab.zfsmodel.pool import Pool
from fslab.zfsmodel.predict import Prediction, Request

# For each of fs-zsize's reasons: what was left out, and how to have it counted.
LEFT_OUT = {
    "excluded": ("excluded", ""),
    "mounted": ("on other file systems", " Add --cross-mounts to count them."),
    "snapshots": ("in snapshots", ""),
    "unreadable": (
        "that you cannot read",
        " To count them, run as their owner, and on a Mac with Full Disk Access.",
    ),
    "dataless": ("in the cloud", " Download them to count them."),
    "maildir": ("in a Maildir's tmp", ""),
}


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def premises(request: Request, pool: Pool, given: set[str]) -> list[str]:
    """Sentences on what was given in options, what was read from the pool, and what was assumed."""
    given = {{"recordsizes": "recordsize", "layouts": "raidz"}.get(key, key) for key in given}
    recordsizes = concatenate([format_size(each, binary=True) for each in request.all_recordsizes])
    facts: dict[str, tuple[str, object]] = {
        "version": (FUSE if request.version == FUSE else f"OpenZFS {request.version}", pool.version),
        "ashifts": ("ashift " + concatenate(list(map(str, request.ashifts))), pool.ashift),
        "recordsize": (f"recordsize {recordsizes}", pool.recordsize),
        "raidz": (" or ".join(layout.words for layout in request.all_layouts), pool.layout_known),
    }
    if request.encrypted:
        facts["encrypted"] = ("encryption", pool.encrypted)
    if limits := [block_size(limit) for limit in request.specials if limit is not None]:
        facts["specials"] = (f"a special vdev with special_small_blocks {concatenate(limits)}", True)
    sources: dict[str, list[str]] = {}
    for key, (words, known) in facts.items():
        source = "Given" if key in given else f"Read from {pool.dataset}" if known else "Assumed"
        sources.setdefault(source, []).append(words)
    lines = [f"{source}: {', '.join(words)}." for source, words in sources.items()]
    return lines + [f"The prediction leaves out {caveat}." for caveat in pool.caveats]


def inventory(prediction: Prediction) -> list[str]:
    """Sentences on what was counted beside the files' bytes, and on how much of those was read."""
    archive, lines = prediction.archive, []
    also = [_counted(archive["folders"], "folder")] * (archive["folders"] > 1)
    if archive["others"]:
        also.append(_counted(archive["others"], "link or special file", "links and special files"))
    if archive["hard_links"]:
        also.append(f"{_counted(archive['hard_links'], 'hard link')}, for the name alone")
    if also:
        lines.append(f"Also counted: {', '.join(also)}.")
    if archive["hole_bytes"]:
        lines.append(f"Holes, which were not read: {size(archive['hole_bytes'])}.")
    if archive["holes_unsought"] and any(each["zero_bytes"] for each in prediction.passes):
        lines.append(
            "Any holes were read as zeros, which only `off` stores: on ZFS or a network share, "
            "looking for them can stall a file's writers."
        )
    if any(each["stride"] > 1 for each in prediction.passes):
        read = sum(each["read_bytes"] for each in prediction.passes)
        lines.append(f"Read a sample of {size(read)}; --exact or --read-limit reads more.")
    return lines


def _left_out(line: Record, pool: Pool | None) -> str:
    words, cure = LEFT_OUT[line["reason"]]
    amount = size(line["bytes"])
    if line["partial"] and line["reason"] == "snapshots" and pool and pool.snapshot_bytes:
        amount = size(pool.snapshot_bytes)
    elif line["partial"]:
        amount = f"at least {amount}" if line["bytes"] else "an unknown number of bytes"
    more = f" and {line['count'] - 1:,} more" if line["count"] > 1 else ""
    where = f"{line['first']!r}{more}" if line["first"] else _counted(line["count"], "file")
    return f"Left out {amount} {words}: {where}.{cure}"


def omissions(prediction: Prediction, pool: Pool | None = None) -> list[str]:
    """Sentences on the settings and files that the rows do not cover."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in prediction.skipped.items():
        by_reason.setdefault(reason, []).append(name)
    lines = [f"Skipped {', '.join(names)}: {reason}." for reason, names in by_reason.items()]
    lines += [_left_out(line, pool) for line in prediction.left_out]
    if prediction.ignored and not prediction.left_out:
        lines.append(f"Links, special files, hidden files and mail indexes left out: {prediction.ignored:,}.")
    if prediction.vanished:
        lines.append(f"Files deleted during the run: {prediction.vanished:,}.")
    return lines
