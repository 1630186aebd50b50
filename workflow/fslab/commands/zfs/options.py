"""Reading the options of `fslab zfs`, and what the pool says, as the fields of a request."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import humanfriendly

from fslab.commands.zfs.disks import Disks
from fslab.commands.zfs.workloads import WORKLOADS, Workload
from fslab.errors import UserError
from fslab.zfsmodel.pool import Pool
from fslab.zfsmodel.settings import ALL, Layout, parse_layout

T = TypeVar("T")


def _listed(text: str, parse: Callable[[str], T], mistake: str) -> tuple[T, ...]:
    try:
        return tuple(dict.fromkeys(parse(item.strip()) for item in text.split(",")))
    except (ValueError, humanfriendly.InvalidSize):
        raise UserError(f"{text!r} is not {mistake}.") from None


def _block_size(text: str) -> int:
    return int(humanfriendly.parse_size(text, binary=True))


def _special(text: str) -> int | None:
    return None if text == "none" else _block_size(text)


def _layout(text: str) -> Layout:
    """As the output writes it, or without its first word: `2:6` is RAIDZ, and `2` a mirror."""
    if re.fullmatch("[0-9]+(:[0-9]+)?", text):
        text = f"raidz{text}" if ":" in text else f"mirror:{text}"
    return parse_layout("single" if text == "none" else text)


def _layouts(raidz: str | None, mirror: str | None, layout: str | None) -> tuple[Layout, ...]:
    if raidz is not None and any(item.strip().isdecimal() for item in raidz.split(",")):
        raise UserError(f"{raidz!r} is not a list of RAIDZ layouts. Write PARITY:DISKS, such as 2:6.")
    lists = [text for text in (raidz, mirror, layout) if text is not None]
    return tuple(_layout(item.strip()) for text in lists for item in text.split(","))


def disks(text: str) -> Disks:
    """Such as 8x12TB."""
    match = re.fullmatch(r" *([0-9]{1,9}) *[xX×] *(.+)", text)
    try:
        found = Disks(int(match[1]), int(humanfriendly.parse_size(match[2]))) if match else None
    except humanfriendly.InvalidSize:
        found = None
    if not (found and 1 <= found.count <= 1000 and 10**9 <= found.bytes <= 10**16):
        raise UserError(f"{text!r} is not a set of disks. Write 1 to 1000 of 1GB or more, such as 8x12TB.")
    return found


def workload(name: str) -> Workload:
    if name.lower() not in WORKLOADS:
        raise UserError(f"{name!r} is not a workload. Choose from {', '.join(WORKLOADS)}.")
    return WORKLOADS[name.lower()]


def _read_limit(text: str) -> int:
    try:
        limit = int(humanfriendly.parse_size(text))
    except humanfriendly.InvalidSize:
        limit = 0
    if not 10**6 <= limit <= 10**18:
        raise UserError(f"{text!r} is not a limit on reading. Write a size of 1MB or more, such as 10GB.")
    return limit


def given(
    *,
    compression: str | None,
    ashift: str | None,
    recordsize: str | None,
    version: str | None,
    raidz: str | None,
    mirror: str | None,
    layout: str | None,
    xattr: str | None,
    special: str | None,
    encryption: str | None,
    read_limit: str | None,
) -> dict[str, Any]:
    """The fields that the options set."""
    fields: dict[str, Any] = {}
    if compression == "all":
        fields["compressions"] = (*ALL, "lzma-6")
    elif compression is not None:
        fields["compressions"] = tuple(name.strip() for name in compression.split(","))
    if ashift is not None:
        fields["ashifts"] = _listed(ashift, int, "a list of ashifts. Write one such as 9,12")
    if recordsize is not None:
        fields["recordsizes"] = _listed(recordsize, _block_size, "a recordsize. Write one such as 128K,1M")
    if version is not None:
        fields["version"] = version
    if layouts := _layouts(raidz, mirror, layout):
        fields["layouts"] = layouts
    if special is not None:
        fields["specials"] = _listed(
            special,
            _special,
            "a list of special_small_blocks. Write one such as none,0,16K",
        )
    if encryption is not None:
        if encryption not in ("on", "off"):
            raise UserError(f"{encryption!r} is not a choice of encryption. Write on or off.")
        fields["encrypted"] = encryption == "on"
    if xattr is not None:
        if xattr not in ("sa", "dir"):
            raise UserError(f"{xattr!r} is not a way to keep extended attributes. Write sa or dir.")
        fields["xattr"] = xattr
    if read_limit is not None:
        fields["read_bytes"] = _read_limit(read_limit)
    return fields


def of_pool(pool: Pool) -> dict[str, Any]:
    """The fields that the pool sets."""
    fields = {
        "version": pool.version,
        "ashifts": (pool.ashift,) if pool.ashift else None,
        "layouts": (pool.layout,) if pool.layout else None,
        # Encryption stops embedding by itself, and can be asked away.
        "embeds": pool.embeds or pool.encrypted,
        "encrypted": pool.encrypted,
        "specials": (pool.special,),
    }
    return {key: value for key, value in fields.items() if value is not None}


def pattern(text: str) -> str:
    """A pattern to exclude, as fs-zsize takes it: `build/` means `build`, and `./build` means `/build`."""
    return text.removeprefix("." if text.startswith("./") else "").rstrip("/")
