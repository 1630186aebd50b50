"""From the path that the user typed to the image or device that is read."""

import posixpath
import re
import shlex

from fslab.errors import UserError
from fslab.hosts import plists
from fslab.hosts.base import Host
from fslab.runtime.console import printable, say


def locate(host: Host, typed: str) -> str:
    """What `ls` would read, with no `..` or link among its folders. A plain folder stands for its device."""
    path = host.absolute(typed)
    if folder := _real_folder(host, path):
        is_bundle = host.run(["test", "-d", f"{folder}/bands"], root=host.sudo, check=False).ok
        return folder if is_bundle else _device_under(host, folder)
    parent, name = posixpath.split(path)
    return posixpath.join(_real_folder(host, parent) or parent, name)


def _real_folder(host: Host, path: str) -> str:
    """Empty if it is no folder."""
    return host.sh('cd -P "$1" && pwd -P', path, root=host.sudo, check=False).stdout.removesuffix("\n")


def _device_under(host: Host, folder: str) -> str:
    usage = host.run(["df", "-P", folder], root=host.sudo, check=False).stdout
    source, point = (re.findall(r"^(.+?)(?: +\d+){3} +\d+% +(.+)$", usage, re.MULTILINE) or [("", "")])[0]
    device: str = source.rpartition("@")[2]  # A mounted snapshot is NAME@DEVICE.
    mounted = rf"^{re.escape(source)} on .*( type | \()(apfs|hfs|hfsplus)\b"
    if not (device.startswith("/dev/") and re.search(mounted, host.run(["mount"]).stdout, re.MULTILINE)):
        raise UserError(
            f"{printable(folder)} is a folder, and is not on a device with APFS or HFS+.\n"
            "Name an image, a sparse bundle or a device. On a network share, name the bundle in it."
        )
    unmount = ["umount", point]
    if host.facts.os == "darwin":
        unmount = ["diskutil", "unmountDisk", device]
        # An APFS volume's own device is made up by the kernel. The raw one under it can be read meanwhile.
        info = plists.parse(host.run(["diskutil", "info", "-plist", device]).output, "diskutil")
        stores = [each["APFSPhysicalStore"] for each in info.get("APFSPhysicalStores", [])]
        device = f"/dev/r{stores[0] if stores else posixpath.basename(device)}"
    say(
        printable(
            f"fslab: {folder} is on {device}, so all of that is scanned. If it cannot be read while it is "
            f"mounted, run `{shlex.join(unmount)}` and scan {device}."
        )
    )
    return device
