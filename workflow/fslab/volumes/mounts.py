"""Mounting a device of ours, and proving that a path lies on it."""

import re

from fslab.errors import FslabError
from fslab.hosts.base import Host

# An aged volume on a hard disk can take many minutes.
TIMEOUT = 3600.0

# Run as root, FreeBSD's mount makes mountd reload the NFS exports, unless it mounts from a table.
FROM_TABLE = """
printf '%s\\n' "$2" >"$1" && mount -a -F "$1"
status=$?
rm -f "$1"
exit "$status"
"""


def _fstab_field(text: str) -> str:
    return re.sub(r"[ \t\n\\]", lambda found: f"\\{ord(found[0]):03o}", text)


def mount(host: Host, filesystem: str, device: str, path: str) -> None:
    """Mount a device or a legacy dataset on a folder in the scratch, without access times."""
    if host.facts.os == "freebsd":
        line = f"{_fstab_field(device)} {_fstab_field(path)} {filesystem} rw,noatime 0 0"
        argv = ["sh", "-c", FROM_TABLE, "sh", f"{path}.fstab", line]
    else:
        argv = ["mount", "-t", filesystem, "-o", "noatime", device, path]
    host.run(argv, root=host.privileged, timeout=TIMEOUT)


def require_on_device(host: Host, path: str, device: str) -> None:
    """A mount that went elsewhere would leave us measuring the disk under `path`."""
    (found,) = host.program("fs-sys", "volume", path)
    if found["device"].removeprefix("/dev/") != device.removeprefix("/dev/"):
        raise FslabError(f"{device} was not mounted on {path}, which lies on {found['device']}.")


def hand_to_user(host: Host, path: str) -> None:
    """Let the user write in a new volume that root has made."""
    if host.facts.uid and host.privileged:
        host.run(["chown", f"{host.facts.uid}:{host.facts.gid}", path], root=True)
