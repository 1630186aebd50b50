"""Tools that both systems have, in their BSD forms."""

import os

from standins import store, zfs
from standins.call import Failure, Misuse, parse

HOST_NAME = "someones-machine"


def uname(call):
    kernel = {"darwin": ("Darwin", "25.0.0", "arm64"), "freebsd": ("FreeBSD", "14.3-RELEASE", "amd64")}
    answers = dict(zip(("-s", "-r", "-m"), kernel[call.system.os], strict=True)) | {
        "-n": HOST_NAME,
        "-p": "arm",
    }
    options, _ = parse(call.args or ["-s"], answers, operands=0)
    call.print(*(answers[option] for option in options))


def identity(call):
    parse(call.args, ["-u", "-g"], operands=0)
    call.print("0" if call.root else "501")


def chown(call):
    """It changes nothing: all files stay with the user who runs the tests."""
    parse(call.args, operands=2)
    call.need_root("Operation not permitted")


def sysctl(call):
    options, names = parse(call.args, ["-n"], operands=None, options_first=True)
    if any("=" in name for name in names):
        raise Misuse("sysctl may only be read")
    known = call.system.sysctl | {"kstat.zfs.misc.arcstats.demand_data_misses": str(store.bytes_read() >> 12)}
    known |= zfs.read_counts(call.system)
    found = {name: [key for key in known if f"{key}.".startswith(f"{name}.")] for name in names}
    for key in (key for keys in found.values() for key in keys):
        call.print(known[key] if options else f"{key}: {known[key]}")
    if not all(found.values()):
        raise Failure("unknown oid")


def df(call):
    """On a Mac -T selects by type, and so takes a value."""
    options, (path,) = parse(call.args, ["-P", "-Pk"] + ["-PT"] * (call.system.os == "freebsd"))
    if not os.path.exists(path):
        raise Failure(f"{path}: No such file or directory")
    real = os.path.realpath(path) + "/"
    device, kind, point = [row for row in call.system.mounts() if real.startswith(row[2].rstrip("/") + "/")][
        -1
    ]
    space = os.statvfs(path)
    unit = 1024 if "-Pk" in options else 512
    total, free = (blocks * space.f_frsize // unit for blocks in (space.f_blocks, space.f_bavail))
    heading, kind = ("Type", kind) if "-PT" in options else ("", "")
    call.print(f"Filesystem {heading} {unit}-blocks Used Available Capacity  Mounted on")
    call.print(f"{device} {kind} {total} {total - free} {free}    {100 - 100 * free // total}%    {point}")


def sleep(call):
    """It returns at once. The pause is in the list of calls."""
    _, (seconds,) = parse(call.args)
    float(seconds)


def linux_only(call):
    raise Misuse(f"this system lacks the tool, or the flags {call.args}")


def not_installed(call):
    raise Failure("command not found", 127)


TOOLS = {"chown": chown, "df": df, "id": identity, "sleep": sleep, "sysctl": sysctl, "uname": uname}
TOOLS |= dict.fromkeys(["blkid", "findmnt", "flock", "fstrim", "losetup", "setsid", "stat"], linux_only)
TOOLS |= dict.fromkeys(["btrfs", "qemu-img", "zdb", "zfs", "zpool"], not_installed)
