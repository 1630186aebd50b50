"""Reading the options of `fslab zfs`, and what the pool says, as the fields of a request."""

from collections.abc import Callable
from typing import Any, TypeVar

import humanfriendly

from fslab.errors import UserError
from fslab.zfsmodel.pool import Pool
from fslab.zfsmodel.settings import BLOCK_SIZES, SINGLE, Layout, Mirror, Raidz

T = TypeVar("T")


def _listed(text: str, parse: Callable[[str], T], mistake: str) -> tuple[T, ...]:
    try:
        return tuple(dict.fromkeys(parse(item.strip()) for item in text.split(",")))
    except (ValueError, humanfriendly.InvalidSize):
        raise UserError(f"{text!r} is not {mistake}.") from None


def _block_size(text: str) -> int:
    return int(humanfriendly.parse_size(text, binary=True))


def _special(text: str) -> int | None:
    limit = None if text == "none" else _block_size(text)
    if limit and limit not in BLOCK_SIZES:
        raise UserError(f"special_small_blocks cannot be {text}. Choose 0, or a power of two, 512 to 16M.")
    return limit


def _layouts(raidz: str | None, mirror: str | None) -> tuple[Layout, ...]:
    layouts: list[Layout] = []
    if raidz is not None:
        layouts += [
            SINGLE if item.strip() == "none" else Raidz.parse(item.strip()) for item in raidz.split(",")
        ]
    if mirror is not None:
        layouts += map(Mirror, _listed(mirror, int, "a list of mirrors. Write their disks, such as 2,3"))
    return tuple(layouts)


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
    special: str | None,
    encryption: str | None,
    read_limit: str | None,
) -> dict[str, Any]:
    """The fields that the options set."""
    fields: dict[str, Any] = {}
    if compression is not None:
        fields["compressions"] = tuple(name.strip() for name in compression.split(","))
    if ashift is not None:
        fields["ashifts"] = _listed(ashift, int, "a list of ashifts. Write one such as 9,12")
    if recordsize is not None:
        fields["recordsizes"] = _listed(recordsize, _block_size, "a recordsize. Write one such as 128K,1M")
    if version is not None:
        fields["version"] = version
    if layouts := _layouts(raidz, mirror):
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
    if read_limit is not None:
        fields["read_bytes"] = _read_limit(read_limit)
    return fields


def of_pool(pool: Pool) -> dict[str, Any]:
    """The fields that the pool sets."""
    layout = pool.raidz or pool.mirror
    fields = {
        "version": pool.version,
        "ashifts": (pool.ashift,) if pool.ashift else None,
        "recordsize": pool.recordsize,
        "layouts": (layout,) if layout else None,
        # Encryption stops embedding by itself, and can be asked away.
        "embeds": pool.embeds or pool.encrypted,
        "encrypted": pool.encrypted,
        "specials": (pool.special,),
    }
    return {key: value for key, value in fields.items() if value is not None}


def pattern(text: str) -> str:
    """A pattern to exclude, as fs-zsize takes it: `build/` means `build`, and `./build` means `/build`."""
    return text.removeprefix("." if text.startswith("./") else "").rstrip("/")
