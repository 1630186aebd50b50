"""What can be read, without root, about the ZFS that holds a path."""

import re
from dataclasses import dataclass, field

from fslab.hosts.base import Host
from fslab.volumes.zfs.tools import FUSE, kernel_version, parse_properties
from fslab.zfsmodel.settings import SINGLE, Layout, Mirror, Raidz, parse_layout

# The model knows these properties at their defaults alone.
MODELLED = {"copies": "1", "dnodesize": "legacy", "redundant_metadata": "all", "dedup": "off"}
# The features that advice may need.
FEATURES = ("lz4_compress", "zstd_compress", "large_blocks")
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
    layout: Layout | None = None  # of the first group
    layout_known: bool = False
    embeds: bool = True
    compression: str | None = None
    caveats: list[str] = field(default_factory=list)  # what the prediction leaves out
    special: int | None = None  # the dataset's special_small_blocks, if the pool has a special vdev
    encrypted: bool = False
    snapshot_bytes: int | None = None
    lacks: tuple[str, ...] = ()  # those of FEATURES that are disabled
    boots: bool = False  # a boot loader may have to read it
    root: dict[str, str] = field(default_factory=dict)  # the properties that a new dataset would inherit
    altroot: str | None = None


@dataclass(frozen=True)
class Vdev:
    """A top-level device that holds data."""

    name: str
    disks: int

    @property
    def layout(self) -> Layout:
        kind = re.sub("-[0-9]+$", "", self.name)
        if self.disks and kind == "mirror":
            return Mirror(self.disks)
        if self.disks and re.fullmatch("raidz[123]?", kind):
            return Raidz(int(kind[5:] or 1), self.disks)
        return parse_layout(kind) if self.disks and kind.startswith("draid") else SINGLE


def _holds_boot(host: Host, pool: str) -> bool:
    return (
        host.exists("/boot") and host.program("fs-sys", "volume", "/boot")[0]["device"].split("/")[0] == pool
    )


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
        **{f"{key}={own.get(key)}": own.get(key, usual) != usual for key, usual in MODELLED.items()},
        "groups of disks that differ from the first": len({vdev.layout for vdev in vdevs}) > 1,
        "devices with another ashift than the first": len(set(ashifts)) > 1,
        EXPANSION: bool(expanded),
    }
    return Pool(
        dataset=dataset,
        version=FUSE if "fuse" in volume["type"] else kernel_version(host),
        ashift=ashift,
        recordsize=_number(own.get("recordsize")),
        layout=vdevs[0].layout if vdevs else None,
        layout_known=bool(vdevs),
        embeds=own.get("encryption", "off") == "off" and features.get("feature@embedded_data") != "disabled",
        compression=own.get("compression"),
        caveats=[name for name, present in unmodelled.items() if present],
        special=(_number(own.get("special_small_blocks")) or 0) if has_special else None,
        encrypted=own.get("encryption", "off") != "off",
        snapshot_bytes=_number(own.get("usedbysnapshots")),
        lacks=tuple(name for name in FEATURES if features.get(f"feature@{name}") == "disabled"),
        boots="bootfs" in features or _holds_boot(host, pool),
        root=parse_properties(ask("zfs", "get", "-Hp", "all", pool)),
        altroot=features.get("altroot"),
    )


def _number(text: str | None) -> int | None:
    return int(text) or None if text and text.isdecimal() else None


def _zdb_ashifts(text: str) -> list[int]:
    return list(map(int, re.findall(r"^\s*ashift[:=] ?([0-9]+)", text, re.MULTILINE)))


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
