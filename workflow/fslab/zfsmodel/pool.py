"""What can be read, without root, about the ZFS that holds a path."""

import re
from dataclasses import dataclass, field

from fslab.hosts.base import Host
from fslab.volumes.zfs.tools import FUSE, kernel_version, parse_properties
from fslab.zfsmodel.settings import Mirror, Raidz

# The model knows these properties at their defaults alone.
MODELLED = {"copies": "1", "dnodesize": "legacy", "redundant_metadata": "all"}
EXPANSION = (
    "the expansion of RAIDZ: ZFS still charges `used` by the original width, and so will show less than "
    "predicted, while the space on the disks holds for new files"
)


@dataclass(frozen=True)
class Pool:
    """Whatever could not be read is None."""

    dataset: str | None = None
    version: str | None = None
    ashift: int | None = None
    recordsize: int | None = None
    raidz: Raidz | None = None
    layout_known: bool = False
    embeds: bool = True
    compression: str | None = None
    caveats: list[str] = field(default_factory=list)  # what the prediction leaves out
    mirror: Mirror | None = None
    special: int | None = None  # the dataset's special_small_blocks, if the pool has a special vdev
    encrypted: bool = False
    snapshot_bytes: int | None = None


@dataclass(frozen=True)
class Vdev:
    """A top-level device that holds data."""

    name: str
    disks: int

    @property
    def raidz(self) -> Raidz | None:
        match = re.fullmatch(r"raidz([123])?(-[0-9]+)?", self.name)
        return Raidz(int(match[1] or 1), self.disks) if match else None

    @property
    def mirror(self) -> Mirror | None:
        return Mirror(self.disks) if self.disks and re.fullmatch(r"mirror(-[0-9]+)?", self.name) else None


def inspect(host: Host, path: str) -> Pool:
    """Describe the dataset under a path, on a host that has fs-sys. Off ZFS, nothing is known."""
    volume = host.program("fs-sys", "volume", path)[0]
    if "zfs" not in volume["type"]:
        return Pool()
    dataset = volume["device"].partition("@")[0]
    pool = dataset.partition("/")[0]

    def ask(*argv: str) -> str:
        return host.run(argv, check=False).stdout

    own = parse_properties(ask("zfs", "get", "-Hp", "all", dataset))
    features = parse_properties(ask("zpool", "get", "all", pool))
    status = ask("zpool", "status", pool)
    vdevs, has_special = parse_status(status)
    asked = [parse_properties(ask("zpool", "get", "ashift", pool, vdev.name)).get("ashift") for vdev in vdevs]
    ashifts = (
        list(filter(None, map(_number, asked))) or _zdb_ashifts(ask("zdb", "-C", pool))[: len(vdevs) or 1]
    )
    # The pool's own property only governs new devices, and is 0 when they are asked their sector size.
    ashift = ashifts[0] if ashifts else _number(features.get("ashift"))
    expanded = features.get("feature@raidz_expansion") == "active" or re.search(
        "^ *expand:", status, re.MULTILINE
    )
    unmodelled = {
        "deduplication": own.get("dedup", "off") != "off",
        **{f"{key}={own.get(key)}": own.get(key, usual) != usual for key, usual in MODELLED.items()},
        "dRAID": any(vdev.name.startswith("draid") for vdev in vdevs),
        "groups of disks that differ from the first": len({(vdev.raidz, vdev.mirror) for vdev in vdevs}) > 1,
        "devices with another ashift than the first": len(set(ashifts)) > 1,
        EXPANSION: bool(expanded),
    }
    return Pool(
        dataset=dataset,
        version=FUSE if "fuse" in volume["type"] else kernel_version(host),
        ashift=ashift,
        recordsize=_number(own.get("recordsize")),
        raidz=vdevs[0].raidz if vdevs else None,
        layout_known=bool(vdevs),
        embeds=own.get("encryption", "off") == "off" and features.get("feature@embedded_data") != "disabled",
        compression=own.get("compression"),
        caveats=[name for name, present in unmodelled.items() if present],
        mirror=vdevs[0].mirror if vdevs else None,
        special=(_number(own.get("special_small_blocks")) or 0) if has_special else None,
        encrypted=own.get("encryption", "off") != "off",
        snapshot_bytes=_number(own.get("usedbysnapshots")),
    )


def _number(text: str | None) -> int | None:
    return int(text) or None if text and text.isdecimal() else None


def _zdb_ashifts(text: str) -> list[int]:
    return list(map(int, re.findall(r"^\s*ashift[:=] ?([0-9]+)", text, re.MULTILINE)))


def parse_zdb_ashift(text: str) -> int | None:
    """The ashift of the first device in `zdb -C`."""
    return next(iter(_zdb_ashifts(text)), None)


def parse_status(text: str) -> tuple[list[Vdev], bool]:
    """The data devices in `zpool status`, and whether there is a special device too."""
    table = re.search(r"^\tNAME +STATE.*\n((?:\t.*\n)+)", text, re.MULTILINE)
    rows = re.findall(r"^\t( *)(\S+)", table[1], re.MULTILINE) if table else []
    vdevs: list[Vdev] = []
    for indent, name in rows[1:]:
        if not indent:  # logs, cache, spares and the like follow the data devices
            break
        if len(indent) == 2:
            vdevs.append(Vdev(name, 0))
        elif len(indent) == 4:
            vdevs[-1] = Vdev(vdevs[-1].name, vdevs[-1].disks + 1)
    # A removed device stays in the list as `indirect-N`.
    return [vdev for vdev in vdevs if not vdev.name.startswith("indirect-")], ("", "special") in rows[1:]
