"""What `fslab zfs` says about its input: what it assumed, what it read, and what it left out."""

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
    facts: dict[str, tuple[str, object]] = {
        "version": (FUSE if request.version == FUSE else f"OpenZFS {request.version}", pool.version),
        "ashifts": ("ashift " + concatenate(list(map(str, request.ashifts))), pool.ashift),
    }
    if len(request.all_layouts) == 1:
        facts["layouts"] = (f"layout {request.all_layouts[0].name}", pool.layout_known)
    if request.encrypted:
        facts["encrypted"] = ("encryption", pool.encrypted)
    if pool.special is not None and "specials" not in given:
        facts["specials"] = (f"special_small_blocks {block_size(pool.special)}", True)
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
        also.append(f"the names of {_counted(archive['hard_links'], 'hard link')}")
    kinds = {"extended attribute": archive["attributes"], "ACL": archive["acls"]}
    if counts := [_counted(count, kind) for kind, count in kinds.items() if count]:
        also.append(f"{concatenate(counts)} of {size(archive['attribute_bytes'])}")
    if also:
        lines.append(f"Also counted: {', '.join(also)}.")
    if archive["hole_bytes"]:
        lines.append(f"Holes, which were not read: {size(archive['hole_bytes'])}.")
    if archive["holes_unsought"] and any(each["zero_bytes"] for each in prediction.passes):
        lines.append(
            "Any holes were read as zeros, which only `off` stores: on ZFS or a network share, "
            "looking for them can stall a file's writers."
        )
    if sampled := [each for each in prediction.passes if each["stride"] > 1]:
        # Each recordsize has a sample of its own, so their sum could exceed the files.
        read = size(max(each["read_bytes"] for each in sampled))
        lines.append(f"Read a sample of up to {read} for each recordsize; --read-limit reads more.")
    return lines


def restrictions(request: Request, pool: Pool, chosen: Record, may_be_grub: bool) -> list[str]:
    """Sentences on what the pool cannot take."""
    lines = [
        f"The pool has the feature {name} disabled, so nothing that needs it is advised."
        for name in pool.lacks
    ]
    if may_be_grub and chosen["compression"].startswith("zstd"):
        lines.append("GRUB cannot read a pool that has ever had zstd. On a pool that it boots, use lz4.")
    elif may_be_grub and pool.boots and any(name.startswith("zstd") for name in request.compressions):
        lines.append("zstd is not advised, since the system boots from this pool and GRUB cannot read zstd.")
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
