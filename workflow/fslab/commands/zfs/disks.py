"""The pools that a number of equal disks can sensibly form, and how much of the files each would hold."""

from dataclasses import dataclass

from fslab.hosts.base import Record
from fslab.zfsmodel.settings import SINGLE, Draid, Layout, Mirror, Raidz, parse_layout

# The narrowest and the widest group for each parity. A wider one takes too long to resilver.
RAIDZ_WIDTHS = {1: (3, 6), 2: (4, 12), 3: (7, 15)}

# dRAID resilvers quickly but pads every block to a stripe, which pays only with many disks.
DRAID_DISKS = range(24, 256)
DRAID_DATA = 8
DRAID_SPARES = 2

# ZFS keeps this share of a pool for itself, up to a limit (spa_get_slop_space).
SLOP_SHARE = 1 / 32
SLOP_MOST = 128 << 30

# ZFS puts no data block on a special vdev that is this full.
SPECIAL_FULL = 0.75


@dataclass(frozen=True)
class Disks:
    count: int
    bytes: int

    def layouts(self) -> list[Layout]:
        """Each is repeated as often as it fits. Few disks are left over, and those become spares."""
        found: list[Layout] = [Mirror(ways) for ways in (2, 3) if ways <= self.count]
        for parity, (narrowest, widest) in RAIDZ_WIDTHS.items():
            widths = {min(widest, self.count // groups) for groups in range(1, self.count // narrowest + 1)}
            found += [
                Raidz(parity, each) for each in sorted(widths) if self.count % each <= 1 + self.count // 16
            ]
        if self.count in DRAID_DISKS:
            found += [Draid(parity, DRAID_DATA, self.count, DRAID_SPARES) for parity in (2, 3)]
        return found or [SINGLE]

    def filled(self, row: Record, file_bytes: int) -> Record:
        """The row's layout on these disks, when it is full of files like the `file_bytes` of the row."""
        layout = parse_layout(row["layout"])
        groups, spares = divmod(self.count, layout.disks)
        raw = groups * (layout.disks - (layout.spares if isinstance(layout, Draid) else 0)) * self.bytes
        times = raw / row["data_disk_bytes"] if row["data_disk_bytes"] else None
        if times:
            times *= 1 - min(SLOP_SHARE, SLOP_MOST / (times * (row["used_bytes"] - row["special_bytes"])))
        return {
            "groups": groups,
            "spare_disks": spares,
            "random_reads": groups * layout.readers,
            "fits_bytes": times and round(times * file_bytes),
            "special_full_bytes": times and round(times * special_needs(row)),
        }


def special_needs(row: Record) -> float:
    """The size of each disk of a special vdev that holds the row's share."""
    return float(row["special_bytes"] / SPECIAL_FULL)
