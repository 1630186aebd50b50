"""hdiutil, `diskutil image` and the two fscks, as hdiutil(1), diskutil(8) and fsck_*(8) describe them.

The property lists are synthetic. Their shape follows captures that other projects publish in their tests.
"""

import hashlib
import itertools
import os
import plistlib
import random
import re
import tempfile
import unicodedata
import uuid
from pathlib import Path
from urllib.parse import quote

from standins import store
from standins.call import Failure, Misuse, number, parse

APPLE = "-0000-11AA-AA11-00306543ECAC"
GUIDS = {
    "EFI": "C12A7328-F81F-11D2-BA4B-00A0C93EC93B",
    "Apple_APFS": "7C3457EF" + APPLE,
    "Apple_HFS": "48465300" + APPLE,
    "Apple_APFS_Container": "EF57347C" + APPLE,
    "Apple_APFS_Volume": "41504653" + APPLE,
}
SUFFIXES = {"UDIF": ".dmg", "SPARSE": ".sparseimage", "SPARSEBUNDLE": ".sparsebundle"}
FILESYSTEMS = {"APFS": "apfs", "HFS+": "hfs", "HFS+J": "hfs", "JHFS+": "hfs"}
MIB = 1 << 20


def emit(call, value):
    """A property list may have other text around it."""
    noise = "Checksumming whole disk…\n".encode()
    call.output += noise + plistlib.dumps(value) + noise


def busy(call, what, status):
    """Errors come in the user's language, whatever the locale."""
    return Failure(f"{what} - Die Ressource ist belegt", status)


def free_number(call):
    """The lowest disk number not in use: macOS hands a number out again as soon as it is free."""
    taken = {disk[key] for disk in call.system.attached for key in ("number", "container")}
    return next(n for n in itertools.count(4) if n not in taken)


def nodes(disk):
    """An attached image's devices, as (name, hint); the last one holds the volume."""
    whole, container = f"disk{disk['number']}", f"disk{disk['container']}"
    hints = ["EFI"] * disk["efi"] + ["Apple_APFS" if disk["filesystem"] == "apfs" else "Apple_HFS"]
    found = [(whole, "GUID_partition_scheme")] + [(f"{whole}s{n}", hint) for n, hint in enumerate(hints, 1)]
    if disk["filesystem"] == "apfs":
        found += [(container, "Apple_APFS_Container"), (container + "s1", "Apple_APFS_Volume")]
    return found


def entities(call, disk, style):
    """`hdiutil attach` names partitions, `hdiutil info` gives GUIDs, and diskutil leaves out /dev/."""
    found = []
    for name, hint in nodes(disk):
        raw = style == "info" or (style == "attach" and hint.startswith("Apple_APFS_"))
        entry = name if style == "diskutil" else f"/dev/{name}"
        found.append({"dev-entry": entry, "content-hint": GUIDS.get(hint, hint) if raw else hint})
    if disk["mount"]:
        found[-1] |= {"mount-point": disk["mount"], "volume-kind": disk["filesystem"]}
    random.Random(len(call.system.calls)).shuffle(found)
    return found


def volume_uuid(disk):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, disk["image"])).upper()


def find(call, name):
    """The attached image that a device name or mount point belongs to, or None."""
    device = name.removeprefix("/dev/").removeprefix("r")
    for disk in call.system.attached:
        if device in dict(nodes(disk)) or name in (disk["mount"], volume_uuid(disk)):
            return disk
    return None


def own(call, name):
    """As `find`, for a command that must only reach an image of the caller's."""
    disk = find(call, name)
    if re.fullmatch(r"(/dev/r?)?disk[0-3](s\d+)?", name):
        raise Misuse(f"{name} is one of the machine's own disks")
    if disk is None:
        raise Failure(f"{name}: No such file or directory")
    if disk["foreign"]:
        raise Misuse(f"{name} is the user's image {disk['image']}")
    return disk


def passphrase(call, given, terminator):
    """A digest of the passphrase on standard input. Whatever is not the terminator is part of it."""
    if not given:
        return None
    text = call.stdin.partition(terminator)[0]
    if not text.isalnum() or any(text.decode() in word for word in call.args):
        raise Misuse("the passphrase is empty, holds a stray terminator, or is also an argument")
    return hashlib.sha256(text).hexdigest()


def unlock(image, key):
    if not os.path.exists(image):
        raise Failure(f"{image}: No such file or directory")
    facts = store.header(image)
    if facts["key"] and not key:
        raise Misuse("an encrypted image without a passphrase on standard input opens a dialog")
    if facts["key"] != key:
        raise Failure("Authentication error")
    return facts


def make(call, image, facts):
    if os.path.lexists(image):
        raise Failure("create failed - File exists")
    if "band" in facts:
        os.mkdir(image)
        info = {"band-size": facts["band"], "size": facts["size"], "bundle-backingstore-version": 1}
        info["diskimage-bundle-type"] = "com.apple.diskimage.sparsebundle"
        for name in ("Info.plist", "Info.bckup"):
            Path(image, name).write_bytes(plistlib.dumps(info))
    store.write(image, facts)
    if call.pitfall("busy_create"):  # The half-made image stays behind, and may stay attached.
        connect(call, image, facts, None)
        raise busy(call, "create failed", 1)


def connect(call, image, facts, mount):
    """Attach the image unless it is attached already, then mount it unless it is mounted already."""
    image = os.path.realpath(image)
    disk = next((disk for disk in call.system.attached if disk["image"] == image), None)
    if disk is None:
        disk = {"image": image, "number": free_number(call), "container": None, "mount": None}
        disk |= {"filesystem": facts["filesystem"], "efi": facts["size"] > 2e9, "foreign": False}
        disk |= {"format": facts["format"], "indexed": True, "snapshots": []}
        call.system.attached.append(disk)
        if facts["filesystem"] == "apfs":
            disk["container"] = free_number(call)
    if mount and not disk["mount"]:
        if call.pitfall("unmountable"):
            raise Failure("attach failed - no mountable file systems")
        mount_volume(disk, tempfile.mkdtemp(dir=call.system.folder) if call.pitfall("misplaced") else mount)
    return disk


def mount_volume(disk, mount):
    if not os.path.isdir(mount) or os.listdir(mount):
        raise Misuse(f"the mount point {mount} is missing or not empty")
    disk["mount"] = os.path.realpath(mount)
    store.mount(disk["image"], disk["mount"])


def unmount_volume(call, disk):
    if disk["mount"]:
        raw = disk["format"] == "UDIF" and not store.header(disk["image"])["key"]
        store.unmount(disk["image"], disk["mount"], call.system.layout if raw else None)
        disk["mount"] = None


def create(call, args):
    valued = {"-sectors": None, "-type": SUFFIXES, "-fs": FILESYSTEMS, "-volname": None, "-imagekey": None}
    valued |= {"-encryption": ["AES-128", "AES-256"], "-layout": ["GPTSPUD"]}
    options, (image,) = parse(args, ["-stdinpass"], valued)
    kind = options.get("-type", "UDIF")
    if not image.endswith(SUFFIXES[kind]):
        raise Misuse(f"the extension of {image} would change the name or the type")
    if ("-encryption" in options) != ("-stdinpass" in options) or "-sectors" not in options:
        raise Misuse("-encryption and -stdinpass go together, and a size is required")
    facts = {"format": kind, "size": number(options["-sectors"], 2 * MIB // 512, 2**54) * 512}
    facts["filesystem"] = FILESYSTEMS[options.get("-fs", "APFS")]
    facts["key"] = passphrase(call, "-stdinpass" in options, b"\0")
    if kind == "UDIF":
        facts["flat"] = facts["size"]
    name, _, sectors = options.get("-imagekey", "sparse-band-size=16384").partition("=")
    if name != "sparse-band-size" or ("-imagekey" in options and kind == "UDIF"):
        raise Misuse(f"-imagekey {name} does not apply")
    if kind == "SPARSEBUNDLE":
        facts["band"] = number(sectors, 2048, 16777216) * 512
        if call.pitfall("other_band_size"):
            facts["band"] += MIB
    make(call, image, facts)
    call.print(f"created: {image}")


def attach(call, args):
    flags = ["-plist", "-nobrowse", "-noverify", "-noautofsck", "-stdinpass", "-nomount", "-readonly"]
    options, (image,) = parse(args, flags, {"-mountpoint": None, "-owners": ["on", "off"]})
    if ("-nomount" in options) == ("-mountpoint" in options):
        raise Misuse("give either -nomount or -mountpoint, or the volume lands in /Volumes")
    facts = unlock(image, passphrase(call, "-stdinpass" in options, b"\0"))
    if facts["format"] == "ASIF":
        raise Misuse("hdiutil cannot read ASIF")
    if call.pitfall("busy_attach"):
        raise busy(call, "attach failed", 1)
    disk = connect(call, image, facts, options.get("-mountpoint"))
    if "-plist" in options:
        emit(call, {"system-entities": entities(call, disk, "attach")})


def detach(call, args):
    options, (name,) = parse(args, ["-force"])
    disk = own(call, name)
    if call.pitfall("stuck") or ("-force" not in options and call.pitfall("busy_detach")):
        unmount_volume(call, disk)
        raise busy(call, f'couldn\'t eject "disk{disk["number"]}"', 16)
    unmount_volume(call, disk)
    call.system.attached.remove(disk)
    if call.pitfall("number_reused"):  # It went after all, and the user's next image took its number.
        call.system.attached.append(disk | {"image": "/Users/someone/Taxes.dmg", "foreign": True})
        raise busy(call, f'couldn\'t eject "disk{disk["number"]}"', 16)
    call.print(f'"disk{disk["number"]}" ejected.')


def listed(call):
    """The attached images, each with its path as macOS spells it."""
    disks = [] if call.pitfall("unlisted") else call.system.attached
    return [(unicodedata.normalize("NFD", disk["image"]), disk) for disk in disks]


def info(call, args):
    """While other images come and go, it omits some. Here, of three answers, one is whole."""
    if args != ["-plist"]:
        raise Misuse("only the output of -plist is stable")
    turn = len(call.system.called("hdiutil", "info")) % 3
    images = [
        {"image-path": path, "diskimages2": disk.get("diskimages2", False)}
        | {"system-entities": entities(call, disk, "info") if turn == 0 else [{"content-hint": "EFI"}]}
        for path, disk in listed(call)
        if turn != 1
    ]
    emit(call, {"framework": "671", "vendor": "Apple"} | ({"images": images} if images else {}))


def below(names):
    """Registry entries, each the only child of the one before."""
    return [{"BSD Name": names[0], "IORegistryEntryChildren": below(names[1:])}] if names else []


def registry(call, name):
    """The I/O Registry's entries for one driver's images."""
    found = []
    for path, disk in listed(call):
        children = [{"IOObjectClass": "UserClient"}, {"IORegistryEntryChildren": below([*dict(nodes(disk))])}]
        if disk.get("diskimages2", False) != (name == "AppleDiskImageDevice"):
            continue
        url = f"file://{quote(path)}" + "/" * (disk["format"] == "SPARSEBUNDLE")
        source = {"DiskImageURL": url} if disk.get("diskimages2") else {"image-path": os.fsencode(path)}
        found.append(source | {"IORegistryEntryChildren": children})
    return found


def compact(call, args):
    options, (image,) = parse(args, ["-batteryallowed", "-stdinpass", "-sleepallowed"])
    facts = unlock(image, passphrase(call, "-stdinpass" in options, b"\0"))
    if facts["format"] not in ("SPARSE", "SPARSEBUNDLE"):
        raise Misuse("compact takes only sparse images and sparse bundles")
    if any(disk["image"] == os.path.realpath(image) for disk in call.system.attached):
        raise Misuse("compact of an attached image")
    if "-batteryallowed" not in options:
        raise Failure("compact failed - Function not implemented")
    call.print("Reclaimed 0 bytes out of 0 bytes possible.")


def hdiutil(call):
    verbs = {"create": create, "attach": attach, "detach": detach, "info": info, "compact": compact}
    if not call.args or call.args[0] not in verbs:
        raise Misuse(f"unknown verb in {call.args}")
    if call.release >= 27:
        call.errors += f"hdiutil: WARNING: 'hdiutil {call.args[0]}' is deprecated.\n"
    verbs[call.args[0]](call, call.args[1:])


def attach_flags(call):
    return ["--plist", "--noMount", "--readOnly", "--stdinpassphrase"] + ["--nobrowse"] * (
        not call.pitfall("few_flags")
    )


def diskutil_image(call, args):
    if args[:2] == ["create", "blank"] and call.release >= 26:
        valued = {"--format": ["ASIF"], "--size": None, "--volumeName": None, "--fs": ["APFS"]}
        options, (image,) = parse(args[2:], ["--encrypt", "--stdinpassphrase"], valued)
        if ("--encrypt" in options) != ("--stdinpassphrase" in options) or not image.endswith(".asif"):
            raise Misuse("--encrypt and --stdinpassphrase go together, and the name must end in .asif")
        facts = {"format": "ASIF", "filesystem": "apfs", "size": number(options["--size"], 2 * MIB, 2**62)}
        make(call, image, facts | {"key": passphrase(call, "--encrypt" in options, b"\n")})
    elif args == ["attach", "--help"]:
        if call.release < 13:
            raise Failure('did not recognize verb "image"')
        call.print(f"USAGE: diskutil image attach --mountPoint {' '.join(attach_flags(call))}")
    elif args[:1] == ["attach"] and call.release >= 13:
        flags = attach_flags(call)
        options, (image,) = parse(args[1:], flags, {"--mountPoint": None})
        if ("--noMount" in options) == ("--mountPoint" in options):
            raise Misuse("give either --noMount or --mountPoint, or the volume lands in /Volumes")
        facts = unlock(image, passphrase(call, "--stdinpassphrase" in options, b"\n"))
        if facts["format"] == "SPARSE" or call.pitfall("diskutil_refuses"):
            raise Failure("Error: The format is not supported")
        if call.pitfall("busy_attach"):
            raise busy(call, "attach failed", 1)
        disk = connect(call, image, facts, options.get("--mountPoint"))
        disk["diskimages2"] = True
        emit(call, {"system-entities": entities(call, disk, "diskutil")})
    else:
        raise Misuse(f"macOS {call.release} has no diskutil image {args[:2]}")


def fsck(call, hint, flags):
    options, (device,) = parse(call.args, flags, options_first=True)
    disk = own(call, device)
    if options.keys() != set(flags) or not device.startswith("/dev/rdisk") or disk["mount"]:
        raise Misuse(f"check the raw device, unmounted, with {flags}")
    if dict(nodes(disk))[device.removeprefix("/dev/r")] != hint:
        raise Misuse(f"{device} is not an {hint} partition")
    if call.pitfall("corrupt"):
        call.print("** The volume was found to be corrupt and needs to be repaired.")
        raise Failure("", 8)


def fsck_apfs(call):
    fsck(call, "Apple_APFS", ["-n"])


def fsck_hfs(call):
    fsck(call, "Apple_HFS", ["-f", "-n"])  # Without -f a journaled volume is passed unchecked.
