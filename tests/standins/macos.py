"""The rest of a Mac's tools. Outputs are synthetic, in the shape of published captures."""

import os
import shutil
import struct
import zlib
from pathlib import Path

from standins import apple_images as images
from standins import store
from standins.call import Failure, Misuse, parse

SYSCTL = {
    "hw.logicalcpu": "10",
    "hw.memsize": str(32 << 30),
    "hw.model": "Mac13,1",
    "hw.ncpu": "10",
    "machdep.cpu.brand_string": "Apple M1 Max",
    "vm.loadavg": "{ 1.52 1.41 1.24 }",
}
INTERNAL = {"BusProtocol": "Apple Fabric", "Internal": True, "SolidState": True}


def volume_info(call, name):
    disk = images.find(call, name)
    if disk is None:
        if name.removeprefix("/dev/") == "disk0s2":
            return INTERNAL | {"DeviceIdentifier": "disk0s2", "ParentWholeDisk": "disk0"}
        if name.removeprefix("/dev/") == "disk0":
            return INTERNAL | {"DeviceIdentifier": "disk0", "MediaName": "APPLE SSD AP2048R"}
        if name not in ("/", "/System/Volumes/Data", "/dev/disk3s5", "disk3s5"):
            raise Failure(f"Could not find disk: {name}")
        volume = {
            "DeviceIdentifier": "disk3s5",
            "MountPoint": "/System/Volumes/Data",
            "FilesystemType": "apfs",
        }
        volume |= {"APFSPhysicalStores": [{"APFSPhysicalStore": "disk0s2"}], "ParentWholeDisk": "disk3"}
        return INTERNAL | volume | {"VolumeName": "Someone's disk", "FileVault": True, "TotalSize": 2e12}
    names = [node for node, _ in images.nodes(disk)]
    device = name.removeprefix("/dev/") if name.removeprefix("/dev/") in names else names[-1]
    found = {"DeviceIdentifier": device, "DeviceNode": f"/dev/{device}", "Internal": False, "MountPoint": ""}
    found |= {"ParentWholeDisk": "disk" + device[4:].partition("s")[0]}
    found |= {"BusProtocol": disk.get("bus", "Disk Image")}
    if device == names[-1]:
        found |= {"MountPoint": disk["mount"] or "", "FilesystemType": disk["filesystem"]}
        found["VolumeUUID"] = images.volume_uuid(disk)
        if disk["filesystem"] == "apfs":
            found["APFSPhysicalStores"] = [{"APFSPhysicalStore": names[-3]}]
    return found


def diskutil_apfs(call, args):
    if args[:2] == ["listSnapshots", "-plist"] and len(args) == 3:
        images.emit(
            call, {"Snapshots": [{"SnapshotName": name} for name in images.own(call, args[2])["snapshots"]]}
        )
    elif args[0] == "defragment" and len(args) == 3 and args[2] in ("status", "enable", "disable"):
        disk = images.own(call, args[1])
        if disk["filesystem"] != "apfs":
            raise Misuse(f"{args[1]} is not APFS")
        if args[2] != "status":
            if call.pitfall("defragment_needs_root"):
                call.need_root("Error: -69863: Insufficient privileges")
            disk["defragment"] = args[2] == "enable"
        call.print(
            f"APFS Volume defragmentation is currently {'enabled' if disk.get('defragment') else 'disabled'}"
        )
    else:
        raise Misuse(f"diskutil apfs {args}")


def diskutil(call):
    match call.args:
        case ["image", *rest]:
            images.diskutil_image(call, rest)
        case ["apfs", *rest]:
            diskutil_apfs(call, rest)
        case ["info", "-plist", name]:
            found = volume_info(call, name)
            if call.pitfall("missing_keys"):
                found = {key: value for key, value in found.items() if key not in ("SolidState", "MediaName")}
            images.emit(call, found)
        case ["unmount", name]:
            if call.pitfall("busy_unmount"):
                raise images.busy(call, "Volume failed to unmount", 1)
            images.unmount_volume(call, images.own(call, name))
        case ["mount", *flags, "-mountPoint", folder, name] if flags in ([], ["nobrowse"]):
            images.mount_volume(images.own(call, name), folder)
        case _:
            raise Misuse(f"diskutil {call.args}")


def snapshot(call):
    """Not Apple's: an entitled snapshot tool of the user's own, called as `entitled-snapshot MOUNT NAME`."""
    _, (mount, name) = parse(call.args, operands=2)
    disk = images.own(call, mount)
    if not call.pitfall("no_snapshot"):
        disk["snapshots"].append(name)


def mdutil(call):
    options, (mount,) = parse(call.args, ["-s"], {"-i": ["on", "off"]}, options_first=True)
    disk = images.find(call, mount)
    if "-i" in options:
        if disk is None or "bus" in disk:
            raise Misuse(f"Spotlight was switched on the user's volume {mount}")
        if call.pitfall("mdutil_needs_root"):
            call.need_root("Error: unable to perform operation.  Try as root.")
        disk["indexed"] = options["-i"] == "on"
    call.print(f"{mount}:\n\tIndexing {'enabled' if disk is None or disk['indexed'] else 'disabled'}.")


def tmutil(call):
    if call.args[:1] != ["addexclusion"]:
        raise Misuse("any other verb of tmutil can touch the user's backups or snapshots")
    _, (path,) = parse(call.args[1:])
    if call.pitfall("tmutil_denied"):
        raise Failure(f"{path}: Error (100001) while attempting to change exclusion setting.", 213)
    if not os.path.isdir(path):
        raise Failure(f"{path}: No such file or directory")


def xattr(call):
    _, paths = parse(call.args, operands=None)
    for path in paths:
        for name in call.system.xattrs.get(path, []):
            call.print(f"{path}: {name}" if len(paths) > 1 else name)


def purge(call):
    parse(call.args, operands=0)
    call.need_root("Unable to purge disk buffers: Operation not permitted")


def ditto(call):
    flags = ["--hfsCompression", "--nopreserveHFSCompression"] + ["--noclone"] * (call.release >= 14)
    options, (source, target) = parse(call.args, flags, operands=2, options_first=True)
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    clones = call.release >= 27 and "--noclone" not in options
    compresses = "--hfsCompression" in options and not clones and not call.pitfall("ditto_skips")

    def copy(original, path):
        data = Path(shutil.copyfile(original, path)).read_bytes()
        packed = len(zlib.compress(data, 1))
        if compresses and 16384 < len(data) <= 512 << 20 and packed < 0.8 * len(data):
            # The attributes of native/attribute.c: each is its length, then its first bytes. Type 8 is LZVN.
            os.setxattr(path, "user.com.apple.decmpfs", struct.pack("<Q4sIQ", 16, b"fpmc", 8, len(data)))
            os.setxattr(path, "user.com.apple.ResourceFork", struct.pack("<Q", packed))

    if os.path.isdir(source):
        shutil.copytree(source, target, copy_function=copy, dirs_exist_ok=True)
    else:
        copy(source, target)


def ioreg(call):
    classes = ["IOBlockStorageDriver", "AppleDiskImageDevice", "IOHDIXHDDrive"]
    options, _ = parse(call.args, ["-a", "-l", "-r"], {"-c": classes}, operands=0)
    if len(options) < 4:
        raise Misuse("the drivers' properties and their disks need -a, -l, -r and -c")
    if options["-c"] != "IOBlockStorageDriver":
        if found := images.registry(call, options["-c"]):  # With no match it prints nothing.
            images.emit(call, found)
        return
    drivers = [["disk0", "disk0s2", "disk3", "disk3s5"]]
    drivers += [[name for name, _ in images.nodes(disk)] for disk in call.system.attached]
    statistics = {} if call.pitfall("missing_keys") else {"Statistics": {"Bytes (Read)": store.bytes_read()}}
    images.emit(call, [{"IORegistryEntryChildren": images.below(names)} | statistics for names in drivers])


def mounts(system):
    """The device, type and mount point of each volume, the system's own first."""
    ours = [
        (f"/dev/{images.nodes(d)[-1][0]}", d["filesystem"], d["mount"]) for d in system.attached if d["mount"]
    ]
    return [("/dev/disk3s5", "apfs", "/"), *ours]


def pmset(call):
    if call.args == ["-g", "batt"]:
        call.print(f"Now drawing from '{'Battery' if call.pitfall('battery') else 'AC'} Power'")
        call.print(" -InternalBattery-0 (id=1234567)\t81%; discharging; 5:12 remaining present: true")
    elif call.args == ["-g", "therm"] and call.pitfall("throttled"):
        call.print("CPU Power notify\n\tCPU_Scheduler_Limit \t= 100\n\tCPU_Speed_Limit \t= 62")
    elif call.args == ["-g", "therm"]:
        call.print(
            "Note: No thermal warning level has been recorded\nNote: No CPU power status has been recorded"
        )
    else:
        raise Misuse("pmset may only be read")


def caffeinate(call):
    options, _ = parse(call.args, ["-i", "-m", "-s", "-ims"], operands=0)
    if not options:
        raise Misuse("say which kinds of sleep to prevent")


def sw_vers(call):
    answers = {"-productVersion": call.system.version, "-buildVersion": "25A354"}
    options, _ = parse(call.args, answers, operands=0)
    call.print(*(answers[option] for option in options))


TOOLS = {
    "caffeinate": caffeinate,
    "diskutil": diskutil,
    "ditto": ditto,
    "entitled-snapshot": snapshot,
    "fsck_apfs": images.fsck_apfs,
    "fsck_hfs": images.fsck_hfs,
    "hdiutil": images.hdiutil,
    "ioreg": ioreg,
    "mdutil": mdutil,
    "pmset": pmset,
    "purge": purge,
    "sw_vers": sw_vers,
    "tmutil": tmutil,
    "xattr": xattr,
}
