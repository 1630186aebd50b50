"""Counting reads at the device, which is the proof that a cache was cold."""

from fslab.hosts import plists
from fslab.hosts.base import Host, Record
from fslab.hosts.machine.freebsd import disks_of
from fslab.hosts.machine.probes import answer, device_of, pool_devices

SECTOR = 512

# btrfs gives its files a device number of its own, so the mount table is the second place to look.
LINUX_STATISTICS = """
number=$(stat -c %d "$1") || exit
major=$((number >> 8 & 4095)) minor=$((number & 255 | number >> 12 & 1048320))
cat "/sys/dev/block/$major:$minor/stat" 2>/dev/null && exit
device=$(readlink -f "$(df -P "$1" | awk 'NR == 2 { print $1 }')")
cat "/sys/class/block/${device##*/}/stat"
"""

LINUX_DEVICE_STATISTICS = """
for device; do
    number=$(stat -L -c '0x%t 0x%T' "$device") && cat "/sys/dev/block/$(printf %d:%d $number)/stat" || exit
done
"""


class LeastGrowth:
    """A running count that grows, from one look to the next, by the least that any of several others did."""

    def __init__(self) -> None:
        self._last: tuple[int | None, ...] = ()
        self._total = 0

    def add(self, *counts: int | None) -> int:
        pairs = zip(self._last, counts, strict=False)
        growth = (now - then for then, now in pairs if then is not None and now is not None)
        self._total += max(0, min(growth, default=0))
        self._last = counts
        return self._total


def device_bytes_read(host: Host, path: str) -> int | None:
    """A running count of bytes read from the device that holds `path`, or None where there is none."""
    if host.facts.os == "darwin":
        return darwin_bytes_read(host, device_of(host, path))
    if host.facts.os == "freebsd":
        device = device_of(host, path)
        return freebsd_bytes_read(host, disks_of(host, [device])) if device else None
    result = host.sh(LINUX_STATISTICS, path, check=False)
    return _sectors_read(result.stdout) * SECTOR if result.ok else None


def pool_bytes_read(host: Host, pool: str) -> int | None:
    """The count of all of a ZFS pool's disks, whoever reads them. A pool in files has none on Linux."""
    devices = pool_devices(host, pool)
    if host.facts.os == "freebsd":
        return freebsd_bytes_read(host, disks_of(host, devices))
    result = host.sh(LINUX_DEVICE_STATISTICS, *devices, check=False)
    lines = result.stdout.splitlines()
    return sum(map(_sectors_read, lines)) * SECTOR if result.ok and lines else None


def _sectors_read(statistics: str) -> int:
    return int(statistics.split()[2])


def linux_bytes_read(host: Host, device: str) -> int:
    """The count of a whole disk, such as /dev/loop3."""
    return _sectors_read(host.read_text(f"/sys/block/{device.removeprefix('/dev/')}/stat")) * SECTOR


def darwin_bytes_read(host: Host, device: str | None) -> int | None:
    """The count of the storage drivers that have `device` below them in the I/O Registry."""
    result = host.run(["ioreg", "-a", "-l", "-r", "-c", "IOBlockStorageDriver"], check=False)
    if not (device and result.ok and result.output.strip()):
        return None
    drivers = [driver for driver in plists.parse(result.output, "ioreg") if _serves(driver, device)]
    counts = [driver.get("Statistics", {}).get("Bytes (Read)") for driver in drivers]
    return sum(counts) if counts and None not in counts else None


def _serves(entry: Record, device: str) -> bool:
    children = entry.get("IORegistryEntryChildren", [])
    return entry.get("BSD Name") == device or any(_serves(child, device) for child in children)


def freebsd_bytes_read(host: Host, disks: list[str]) -> int | None:
    """The sum of these disks' counts. iostat's fourth column is in KiB, to a tenth."""
    rows = [line.split() for line in answer(host, "iostat", "-I", "-x", *disks).splitlines()]
    counts = [float(row[3]) for row in rows if row and row[0] in disks]
    return round(sum(counts) * 1024) if counts else None
