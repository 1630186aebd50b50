"""What a target is, and what state it is in. Nothing here names a host, a user, a volume or a serial number.

A fact that the system does not give is None. Asking writes nothing, and needs neither root nor our programs.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from fslab.hosts import native
from fslab.hosts.base import Host, Record
from fslab.hosts.machine import darwin, freebsd, linux
from fslab.hosts.machine.probes import first_line

SYSTEMS = {"darwin": darwin, "freebsd": freebsd, "linux": linux}

VERSION_COMMANDS = {
    "zfs": ("zfs", "version"),
    "btrfs": ("btrfs", "--version"),
    "qemu-img": ("qemu-img", "--version"),
}


def describe(host: Host, path: str) -> Record:
    """The system, its hardware, and the storage under `path`.

    The keys are `os`, `kernel`, `architecture`, `cores`, `system` (such as "macOS 15.0.1"), `model`, `cpu`,
    `memory_bytes`, `tools` (name to version), and those of `storage`.
    """
    facts = host.facts
    versions = {tool: first_line(host, *argv) for tool, argv in VERSION_COMMANDS.items()}
    versions = {"cc": native.compiler(host), **versions}
    return {
        "os": facts.os,
        "kernel": facts.release,
        "architecture": facts.machine,
        "cores": facts.cores,
        **SYSTEMS[facts.os].hardware(host),
        **storage(host, path),
        "tools": {tool: version for tool, version in versions.items() if version},
    }


def storage(host: Host, path: str) -> Record:
    """`filesystem`, `disk_medium` (ssd, rotating or virtual), `disk_bus` and `disk_model` under `path`."""
    unknown: Record = dict.fromkeys(("filesystem", "disk_medium", "disk_bus", "disk_model"))
    return unknown | dict(SYSTEMS[host.facts.os].storage(host, path))


def conditions(host: Host) -> Record:
    """`power` (mains or battery), `throttled`, `celsius`, and `load` over the last minute."""
    unknown: Record = dict.fromkeys(("power", "throttled", "celsius", "load"))
    return unknown | dict(SYSTEMS[host.facts.os].conditions(host))


@contextmanager
def keep_awake(host: Host) -> Iterator[None]:
    """Hold off a Mac's idle sleep and disk sleep. Closing the lid still puts it to sleep."""
    if host.facts.os != "darwin":
        yield
        return
    with host.start(["caffeinate", "-ims"]):
        yield
