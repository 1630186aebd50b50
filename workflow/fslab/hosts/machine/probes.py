"""Questions that a system may decline to answer."""

import re

from fslab.hosts.base import Host

TIMEOUT = 60


def answer(host: Host, *argv: str) -> str:
    """A command's output, or nothing if it fails or is not installed."""
    result = host.run(argv, check=False, timeout=TIMEOUT)
    return result.stdout if result.ok else ""


def first_line(host: Host, *argv: str) -> str | None:
    return answer(host, *argv).partition("\n")[0].strip() or None


def field(pattern: str, text: str) -> str | None:
    """The first group of the first line that matches."""
    match = re.search(pattern, text, re.MULTILINE)
    return match[1].strip() if match else None


def sysctl(host: Host, *names: str) -> dict[str, str]:
    """The values of those of these variables that exist."""
    lines = host.run(["sysctl", *names], check=False, timeout=TIMEOUT).stdout.splitlines()
    return {name: value for name, _, value in (line.partition(": ") for line in lines)}


def load(values: dict[str, str]) -> float | None:
    """The one-minute figure of the BSDs' `vm.loadavg`."""
    text = field(r"\{ ([\d.]+)", values.get("vm.loadavg", ""))
    return float(text) if text else None


def device_of(host: Host, path: str) -> str | None:
    """The name in /dev of the device that holds `path`. A ZFS dataset or a network volume has none."""
    return field(r"^/dev/(\S+)", answer(host, "df", "-P", path))


def dataset_of(host: Host, path: str) -> str | None:
    """The ZFS dataset that holds `path`, on FreeBSD or Linux."""
    if host.facts.os == "darwin":
        return None
    return field(r"^(.+?)\s+zfs\s+\d+\s", answer(host, "df", "-PT", path))


def pool_devices(host: Host, pool: str) -> list[str]:
    """The paths of the disks, partitions or files that a ZFS pool is made of."""
    return re.findall(
        r"^\s+(/[^\t\n]+)", answer(host, "zpool", "list", "-HPv", "-o", "name", pool), re.MULTILINE
    )
