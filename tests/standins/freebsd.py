"""FreeBSD's md, geli and UFS tools, after their manual pages and mdconfig.c. Outputs are synthetic."""

import hashlib
import itertools
import os
import re
from pathlib import Path

from standins import store, zfs
from standins.call import Failure, Misuse, number, parse

SYSCTL = {
    "hw.acpi.acline": "1",
    "hw.model": "Intel(R) Xeon(R) CPU E3-1230 v6 @ 3.50GHz",
    "hw.ncpu": "8",
    "hw.physmem": str(16 << 30),
    "dev.cpu.0.temperature": "41.0C",
    "kern.disks": "ada0 ada1 cd0",
    "kern.vm_guest": "none",
    "security.jail.jailed": "0",
    "vfs.usermount": "1",
    "vm.loadavg": "{ 0.33 0.33 0.37 }",
}
DENIED = "Operation not permitted"


def own(call, name):
    """The memory disk behind mdN, /dev/mdN or mdN.eli, for a command that must only reach the caller's."""
    provider = name.removeprefix("/dev/")
    if not provider.startswith("md"):
        raise Misuse(f"{name} is not a memory disk")
    for disk in call.system.attached:
        if provider in [f"md{disk['number']}"] + [f"md{disk['number']}.eli"] * disk["eli"]:
            if disk["foreign"]:
                raise Misuse(f"{name} is the user's memory disk {disk['image']}")
            return disk
    raise Failure(f"{name}: No such file or directory")


def top(disk):
    return f"/dev/md{disk['number']}" + ".eli" * disk["eli"]


def formatted(call, device):
    """The disk whose unmounted UFS is on `device`."""
    disk = own(call, device)
    if disk["mount"] or (disk["eli"] and device != top(disk)):
        raise Misuse(f"{device} is in use")
    facts = store.header(disk["image"])
    if "filesystem" not in facts or bool(facts.get("key")) != disk["eli"]:
        raise Failure(f"{device}: Cannot find file system superblock")
    return disk


def mdconfig(call):
    flags, valued = ["-a", "-d", "-l", "-v"], {"-t": ["vnode"], "-f": None, "-u": None, "-o": ["force"]}
    options, _ = parse(call.args, flags, valued, operands=0)
    call.need_root("open(/dev/mdctl): Permission denied")
    disks = call.system.attached
    if options.keys() == {"-a", "-t", "-f"}:
        image = os.path.realpath(options["-f"])
        if not os.path.isfile(image) or any(disk["image"] == image for disk in disks):
            raise Misuse(f"{image} is not a regular file, or is attached already")
        unit = next(n for n in itertools.count() if n not in {disk["number"] for disk in disks})
        disks.append({"image": image, "number": unit, "eli": False, "mount": None, "foreign": False})
        call.print(f"md{unit}")
    elif options.keys() == {"-d", "-u"}:
        disk = own(call, "md" + options["-u"].removeprefix("md"))
        if disk["mount"] or disk["eli"] or call.pitfall("busy_detach"):
            raise Failure("ioctl(/dev/mdctl): Device busy")
        disks.remove(disk)
    elif options.keys() == {"-l", "-v"}:
        for disk in disks:
            file = disk["image"].encode().decode("latin-1") if call.pitfall("escaped") else disk["image"]
            call.print(f"md{disk['number']}\tvnode\t 1024M\t{file}\t-")
        call.print("md99\tswap\t  512M\t-\t-")
    else:
        raise Misuse(f"mdconfig {call.args}")


def geli_key(call, options, option):
    if options.get(option) != "-":
        raise Misuse(f"without {option} - geli prompts, or the key is left in a file")
    key = call.stdin
    if not key or any(key.decode() in word for word in call.args):
        raise Misuse("the key is empty, or is also an argument")
    return hashlib.sha256(key).hexdigest()


def geli(call):
    verb, *args = call.args
    if verb == "status" and args == ["-s"]:
        for disk in call.system.attached:
            if disk["eli"]:
                call.print(f"md{disk['number']}.eli  ACTIVE  md{disk['number']}")
        return
    call.need_root(DENIED)
    if verb == "init":
        valued = {"-B": ["none"], "-e": ["AES-XTS"], "-l": ["128", "256"], "-s": ["4096"], "-K": None}
        options, (provider,) = parse(args, ["-P"], valued, options_first=True)
        if not {"-B", "-P"} <= options.keys():
            raise Misuse("without -B none geli writes to /var/backups, and without -P it prompts")
        disk = own(call, provider)
        store.write(
            disk["image"], {"flat": os.path.getsize(disk["image"]), "key": geli_key(call, options, "-K")}
        )
    elif verb == "attach":
        options, (provider,) = parse(args, ["-p"], {"-k": None}, options_first=True)
        disk = own(call, provider)
        if "-p" not in options:
            raise Misuse("without -p geli prompts")
        if geli_key(call, options, "-k") != store.header(disk["image"]).get("key"):
            raise Failure(f"Wrong key for {provider}.")
        disk["eli"] = True
    elif verb == "detach":
        _, (provider,) = parse(args)
        disk = own(call, provider.removesuffix(".eli") + ".eli")
        if disk["mount"]:
            raise Failure(f"Cannot destroy device {provider} (error=16).")
        disk["eli"] = False
    else:
        raise Misuse(f"geli {verb}")


def newfs(call):
    options, (device,) = parse(call.args, ["-U", "-n", "-j"], {"-i": None}, options_first=True)
    call.need_root(DENIED)
    number(options.get("-i", "8192"), 512, 1 << 30)
    disk = own(call, device)
    if disk["mount"] or device != top(disk):
        raise Misuse(f"{device} is in use")
    if call.pitfall("newfs_fails"):
        raise Failure("wtfs: 8192 bytes at sector 128: No space left on device")
    facts = store.header(disk["image"]) if disk["eli"] else {"flat": os.path.getsize(disk["image"])}
    store.write(disk["image"], facts | {"filesystem": "ufs"})


def mounts(system):
    """The device, type and mount point of each volume, the system's own first."""
    root = ("/dev/ada0p2", "ufs", "/") if system.pitfalls.get("root_on_ufs") else (zfs.ROOT, "zfs", "/")
    datasets = [
        (name, "zfs", found["path"]) for name, found in system.datasets.items() if found["mounted"] == "yes"
    ]
    disks = [(top(disk), "ufs", disk["mount"]) for disk in system.attached if disk["mount"]]
    return sorted([root, *disks, *datasets], key=lambda row: len(row[2]))


def dumpfs(call):
    options, (device,) = parse(call.args, ["-l"], options_first=True)
    call.need_root(f"{device}: could not open special device")
    if options:
        call.print("/dev/ufsid/" + hashlib.sha256(own(call, device)["image"].encode()).hexdigest()[:16])


def mount(call):
    if call.args in ([], ["-p"]):
        for device, kind, point in mounts(call.system):
            table = f"{device}\t\t{point} {kind}\trw,noatime\t0 0"
            call.print(table if call.args else f"{device} on {point} ({kind}, local, noatime)")
        return
    if call.args[:2] == ["-a", "-F"]:
        (line,) = Path(call.args[2]).read_text().splitlines()
        fields = (re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), word) for word in line.split())
        device, folder, kind, _, _, _ = fields
    else:
        valued = {"-t": ["ufs", "zfs"], "-o": ["noatime", "rw,noatime"]}
        options, (device, folder) = parse(call.args, (), valued, 2, options_first=True)
        kind = options["-t"]
        if call.root:
            zfs.reload_exports(call)
    if kind == "zfs":
        zfs.mount_legacy(call, device, folder)
        return
    call.need_root(DENIED)
    disk = formatted(call, device)
    if not os.path.isdir(folder) or os.listdir(folder):
        raise Misuse(f"the mount point {folder} is missing or not empty")
    disk["mount"] = os.path.realpath(folder)
    store.mount(disk["image"], disk["mount"])


def umount(call):
    options, (name,) = parse(call.args, ["-f"], options_first=True)
    for dataset in call.system.datasets.values():
        if dataset.get("path") == name:
            if any(
                disk["image"].startswith(f"{name}/") and not disk["foreign"] for disk in call.system.attached
            ):
                raise Failure(f"unmount of {name} failed: Device busy")
            dataset["mounted"] = "no"
            return
    call.need_root(DENIED)
    disk = next((disk for disk in call.system.attached if name == disk["mount"]), None) or own(call, name)
    if disk["foreign"]:
        raise Misuse(f"{name} is the user's")
    if not disk["mount"]:
        raise Failure(f"{name}: not a file system root directory")
    if "-f" not in options and call.pitfall("busy_unmount"):
        raise Failure(f"unmount of {disk['mount']} failed: Device busy")
    store.unmount(disk["image"], disk["mount"])
    disk["mount"] = None


def fsck_ffs(call):
    options, (device,) = parse(call.args, ["-f", "-n"], options_first=True)
    call.need_root(DENIED)
    if "-n" not in options:
        raise Misuse("without -n fsck repairs, or prompts")
    formatted(call, device)
    call.print(f"** {device} (NO WRITE)\n** Last Mounted on /mnt\n** Phase 1 - Check Blocks and Sizes")
    if call.pitfall("corrupt"):  # With -n it asks, answers itself, and can still exit 0.
        call.print("INCORRECT BLOCK COUNT I=4 (8 should be 0)\nCORRECT? no\n")
    call.print("2 files, 2 used, 253749 free (21 frags, 31716 blocks, 0.0% fragmentation)")


def iostat(call):
    options, devices = parse(call.args, ["-I", "-x", "-d"], operands=None, options_first=True)
    if not {"-I", "-x"} <= options.keys():
        raise Misuse("without -I and -x iostat prints rates, not totals")
    call.print("                        extended device statistics  ")
    call.print("device           r/i         w/i         kr/i         kw/i qlen   tsvc_t/i      sb/i  ")
    read = store.bytes_read() / 1024
    for device in devices:
        call.print(f"{device:8}      4998.0        78.0 {read:12.1f}        624.0    0        1.5       1.2 ")


def geom(call):
    if call.args != ["disk", "list"]:
        raise Misuse(f"geom {call.args}")
    for name, model, rate in (
        ("ada0", "WDC WD20EFRX-68EUZN0", "5400"),
        ("ada1", "Samsung SSD 870", "0"),
        ("cd0", "DVD-ROM", "unknown"),
    ):
        call.print(f"Geom name: {name}\nProviders:\n1. Name: {name}\n   Mediasize: 2000398934016 (1.8T)")
        call.print(f"   descr: {model}\n   ident: WD-SERIAL123\n   rotationrate: {rate}\n   fwheads: 16\n")


def glabel(call):
    if call.args != ["status", "-s"]:
        raise Misuse(f"glabel {call.args}")
    if not call.pitfall("unlabelled"):
        call.print("gpt/efiboot0  N/A  ada0p1\n    gpt/zfs0  N/A  ada0p3")


TOOLS = {
    tool.__name__: tool
    for tool in (dumpfs, fsck_ffs, geli, geom, glabel, iostat, mdconfig, mount, newfs, umount)
}
TOOLS |= {"zfs": zfs.zfs, "zpool": zfs.zpool}
