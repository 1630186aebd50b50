"""The zfs and zpool commands of one host, from pool version 23 (zfs-fuse) to OpenZFS."""

import re
import secrets
from dataclasses import dataclass

from fslab.hosts.base import Argument, Host, checked
from fslab.hosts.process import Result

FUSE = "zfs-fuse"
TIMEOUT = 3600.0


def parse_properties(output: str) -> dict[str, str]:
    """The output of `zfs get` or `zpool get`, without the properties that have no value."""
    # With -H only a tab ends a name, which may hold spaces. zfs-fuse's zpool has no -H.
    rows = [line.split("\t" if "\t" in line else None) for line in output.splitlines()]
    return {row[1]: row[2] for row in rows if len(row) >= 3 and row[2] != "-"}


def parse_ratio(text: str) -> float:
    """A ratio, which ends in x before OpenZFS 0.8."""
    return float(text.removesuffix("x"))


def parse_version(output: str) -> str | None:
    """The release of the kernel module in the output of `zfs version`. The tools' own may differ."""
    release = re.search(r"^zfs-kmod-\D*(\d+(\.\d+)+)", output, re.MULTILINE)
    return release[1] if release else None


def kernel_version(host: Host) -> str | None:
    """The release of OpenZFS in the host's kernel, or None if it has none. As root, this loads the module."""
    return parse_version(Zfs(host).attempt("zfs", "version").stdout) if host.has("zfs") else None


def counts_misses_by_process(host: Host, version: str) -> bool:
    """Whether ZFS adds each miss in the ARC to the block reads in its process's `getrusage`."""
    release = tuple(map(int, version.split(".")))
    return host.facts.os == "freebsd" or (host.facts.os == "linux" and release >= (2, 3, 2))


def supports(version: str, compression: str) -> bool:
    """Whether that release has that setting."""
    if version == FUSE:
        return not compression.startswith(("lz4", "zstd"))
    return not (compression.startswith("zstd") and version.startswith("0."))


def fresh_name() -> str:
    """A name for a pool or dataset that nobody else can have chosen."""
    return f"fslab-{secrets.token_hex(8)}"


@dataclass(frozen=True)
class Zfs:
    """Commands run as root where that is allowed, and otherwise with the user's delegated rights."""

    host: Host

    def attempt(self, *argv: Argument) -> Result:
        return self.host.run(argv, root=self.host.privileged, timeout=TIMEOUT, check=False)

    def run(self, *argv: Argument) -> Result:
        return checked(f"{argv[0]} {argv[1]}", self.attempt(*argv))

    def run_with_retry(self, *argv: Argument) -> None:
        self.host.run_with_retry(argv, root=self.host.privileged, timeout=TIMEOUT)

    def get(self, dataset: str, *properties: str) -> dict[str, str]:
        return parse_properties(self.run("zfs", "get", "-Hp", ",".join(properties), dataset).stdout)

    def pools(self) -> list[str]:
        return self.run("zpool", "list", "-H", "-o", "name").stdout.splitlines()
