"""The commands that carry out a plan."""

import itertools
import posixpath
import shlex
from dataclasses import dataclass

from fslab.commands.zfs.tables import WIDTH, block_size, paragraph
from fslab.hosts.base import Record
from fslab.zfsmodel.pool import MODELLED, Pool
from fslab.zfsmodel.settings import parse_layout


@dataclass(frozen=True)
class Source:
    """The files, as far as the commands depend on them."""

    paths: list[str]
    os: str
    cross_mounts: bool
    xattr: str | None  # None if they have no attributes
    has_acls: bool


def _command(*pieces: str) -> str:
    """Indented, and continued on further lines between the pieces."""
    lines = [f"    {pieces[0]}"]
    for piece in pieces[1:]:
        if len(f"{lines[-1]} {piece} \\") > WIDTH:
            lines[-1] += " \\"
            lines.append(" " * 7)
        lines[-1] += f" {piece}"
    return "\n".join(lines)


def _properties(row: Record, source: Source, parent: dict[str, str]) -> list[str]:
    """All that the prediction rests on, and that the dataset would not have anyway."""
    wanted = {"compression": row["compression"], "recordsize": block_size(row["recordsize"])}
    if row["special_small_blocks"] is not None:
        wanted["special_small_blocks"] = block_size(row["special_small_blocks"])
    if source.xattr and row["zfs_version"][0].isdigit():
        wanted["xattr"] = source.xattr
        if source.has_acls and source.os == "linux":
            wanted["acltype"] = "posixacl"
    wanted |= {key: usual for key, usual in MODELLED.items() if parent.get(key, usual) != usual}
    if row["encrypted"] != (parent.get("encryption", "off") != "off"):
        wanted |= (
            {"encryption": "on", "keyformat": "passphrase"} if row["encrypted"] else {"encryption": "off"}
        )
    return [f"{key}={value}" for key, value in wanted.items()]


def _new_pool(row: Record, source: Source) -> list[str]:
    layout = parse_layout(row["layout"])
    disks = (f"DISK{number}" for number in itertools.count(1))
    pieces = ["zpool create", f"-o ashift={row['ashift']}"]
    pieces += [*(f"-O {each}" for each in _properties(row, source, {})), "POOL"]
    for _ in range(row["groups"]):
        pieces += [f"{layout.vdev} {next(disks)}".strip(), *itertools.islice(disks, layout.disks - 1)]
    if row["special_small_blocks"] is not None:
        ssds = [f"SSD{number + 1}" for number in range(layout.redundancy + 1)]
        pieces += ["special mirror" if layout.redundancy else "special", *ssds]
    if row["spare_disks"]:
        pieces += ["spare", *itertools.islice(disks, row["spare_disks"])]
    return [paragraph("Make the pool. This erases the devices that you name."), _command(*pieces)]


def _copy(source: Source, folder: str) -> str:
    """From 2.3 a plain `cp` within a pool clones the blocks, with their old compression and recordsize."""
    paths = [path if path.isprintable() else "/PATH" for path in source.paths]
    if source.os == "linux":
        flags = "-aH" if source.cross_mounts else "-aHx"
        return _command(f"cp {flags} --reflink=never", *map(shlex.quote, [*paths, folder]))
    members = [
        f"-C {shlex.quote(above)} {shlex.quote(f'./{name}')}" for above, name in map(posixpath.split, paths)
    ]
    tar = "tar -cHf -" if source.cross_mounts else "tar -cHf - --one-file-system"
    return _command(tar, *members, f"| tar -xpf - -C {shlex.quote(folder)}")


def _in_this_pool(row: Record, source: Source, pool: Pool, dataset: str) -> list[str]:
    properties = _properties(row, source, pool.root)
    top = pool.root.get("mountpoint", "none")
    if not top.startswith("/"):
        top = pool.altroot or "/"
        properties.append("mountpoint=/NEW")
    now = f" It now has compression={pool.compression}." if pool.compression else ""
    new = f"{dataset.partition('/')[0]}/NEW"
    return [
        paragraph(f"For files that are written from now on, change the dataset.{now}"),
        *(_command("zfs set", each, shlex.quote(dataset)) for each in properties[:2]),
        paragraph("For the files that it holds, stop whatever writes them, and copy them to a new one."),
        _command("zfs create", *(f"-o {each}" for each in properties), shlex.quote(new)),
        _copy(source, posixpath.join(top, "NEW")),
    ]


def _is_for(pool: Pool, row: Record) -> bool:
    return (
        pool.ashift in (None, row["ashift"])
        and pool.version in (None, row["zfs_version"])
        and (pool.layout is None or pool.layout.name == row["layout"])
        and (pool.special is None) == (row["special_small_blocks"] is None)
    )


def commands(row: Record, source: Source, pool: Pool) -> list[str]:
    """The commands, each after a line that says what it does."""
    if "groups" in row:
        return _new_pool(row, source)
    if pool.dataset and _is_for(pool, row):
        return _in_this_pool(row, source, pool, pool.dataset)
    special = "" if row["special_small_blocks"] is None else ", and a special vdev"
    layout = f" and the layout {row['layout']}" if row["redundancy"] else ""
    return [
        paragraph(f"Make the dataset, in a pool with ashift {row['ashift']}{layout}{special}."),
        _command("zfs create", *(f"-o {each}" for each in _properties(row, source, {})), "POOL/DATASET"),
    ]
