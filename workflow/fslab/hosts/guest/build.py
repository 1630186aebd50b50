"""Build the guest from Debian's packages, once, into the cache.

The guest is a kernel and an initramfs. OpenZFS, whose module compiles slowly, is a second archive laid
over the first.
"""

import json
import lzma
import os
import platform
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fslab.errors import Unavailable
from fslab.hosts.guest import layer
from fslab.hosts.guest.debian import BASE_SOURCES, SOURCES, ZFS_SUITE, Archive, BuildError, Pin, call, mirror
from fslab.runtime import paths

RECIPE = 3  # Raise this when a change below, to a pin as well, makes a cached guest out of date.

# Where APFS puts each block is up to these two, so the results hold for exactly these files.
APFS_DRIVER = Pin("apfs-dkms", "0.3.13-1", "c7923c597e81979dc8f9246586129e024bdecdd0306c65eff44a048825083c24")
APFS_PROGRAMS = Pin("apfsprogs", "0.2.0", "1225d0d01ae5e129b9ab2b9873a584d129ac9ca561a80451e575b7f6f9d977b8")

# Debian's mirrors drop a kernel once it is superseded, so only the series can be fixed.
KERNEL_SERIES = "6.1"

QEMU = "qemu-system-x86_64"
TOOLS = (QEMU, "gcc-12", "make")
MODULES = (
    "virtio_pci",
    "virtio_blk",
    "virtio_console",
    "9pnet_virtio",
    "9p",
    "nls_utf8",
    "hfsplus",
    "crc32c_generic",
    "libcrc32c",
)
C_LIBRARIES = ("libc.so.6", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "libcrypto.so.3")
# Linux's own file systems: each one's package, and the tools taken from it. Their drivers load on first use.
LINUX_TOOLS = {
    "ext4": ("e2fsprogs", "mkfs.ext4", "fsck.ext4"),
    "xfs": ("xfsprogs", "mkfs.xfs", "xfs_repair"),
    "btrfs": ("btrfs-progs", "mkfs.btrfs", "btrfs"),
}
LINUX_LIBRARIES = (
    *("libext2fs2", "libcom-err2", "libblkid1", "libuuid1", "libinih1", "liburcu8"),
    *("libudev1", "zlib1g", "liblzo2-2", "libzstd1", "libgcc-s1"),
)
ZFS_LIBRARIES = (
    *("libblkid1", "libudev1", "libuuid1", "zlib1g", "libgcc-s1", "libtirpc3", "libkeyutils1"),
    *("libgssapi-krb5-2", "libkrb5-3", "libkrb5support0", "libk5crypto3", "libcom-err2"),
)
ZFS_PACKAGES = ("zfsutils-linux", "libzfs6linux", "libnvpair3linux", "libuutil3linux")


@dataclass(frozen=True)
class Build:
    """A finished guest."""

    kernel: Path
    archives: tuple[Path, ...]
    busybox: Path


def _folder(zfs: bool) -> Path:
    return paths.cache() / f"guest-{RECIPE}" / ("zfs" if zfs else "base")


def _fits_the_kernel(zfs_layer: Path) -> bool:
    """OpenZFS's modules load only into the kernel that they were built for."""
    return layer.is_whole(zfs_layer) and versions(zfs=True)["kernel"] == versions()["kernel"]


def is_built() -> bool:
    """Whether the cache already holds the guest, undamaged."""
    return layer.is_whole(_folder(False))


def unavailable(zfs: bool = False) -> str | None:
    """Why the guest cannot run on this machine and what would help, or None if it can."""
    if not is_built() and (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "The guest is built from Debian's packages. Run fslab on Debian 12 or later, on x86-64."
    if not is_built() and mirror() is None:
        return "The guest needs a Debian mirror in apt's sources. Run fslab on Debian 12 or later."
    if not all(shutil.which(tool) for tool in ((QEMU,) if is_built() else TOOLS)):
        return "The guest needs QEMU and a compiler. Install qemu-system-x86, gcc-12, make and libelf1."
    if zfs and not _folder(True).exists():  # One that was asked for and is now damaged gets rebuilt.
        return "The guest has no OpenZFS. Add it with `./run exec python -m fslab.hosts.guest --zfs`."
    return None


def build(zfs: bool = False) -> Build:
    """Return the guest, first building whatever the cache lacks."""
    if reason := unavailable():
        raise Unavailable(reason)
    make = partial(_follow, _build_base, BASE_SOURCES)
    folders = [layer.ensure(_folder(False), make, "the guest (about two minutes)")]
    if zfs:
        make, what = partial(_follow, _build_zfs, SOURCES), "OpenZFS for the guest (ten minutes or more)"
        folders.append(layer.ensure(_folder(True), make, what, _fits_the_kernel))
    archives = tuple(folder / "root.cpio" for folder in folders)
    return Build(folders[0] / "vmlinux", archives, folders[0] / "busybox")


def pack(busybox: Path, root: Path, archive: Path) -> None:
    """Write the tree `root` as an initramfs archive, owned by root."""
    script = 'find . | sort | "$0" cpio -o -H newc -R 0:0 > "$1"'
    call("sh", "-c", script, busybox, archive, cwd=root)


def versions(zfs: bool = False) -> dict[str, str]:
    """The version of each package in the guest, or in its OpenZFS layer. Empty until that is built."""
    folder = _folder(zfs)
    return dict(json.loads((folder / "versions.json").read_text())) if layer.is_whole(folder) else {}


def _follow(
    recipe: Callable[[Archive, Path, Path], None], sources: Sequence[tuple[str, str]], out: Path
) -> None:
    """Run a recipe with packages from `sources`, and note their versions beside what it makes."""
    # The kernel's makefiles cannot work under a path with a space, as the cache's may be.
    with TemporaryDirectory(prefix="fslab-guest-", dir="/var/tmp") as work:
        archive = Archive(Path(work, "apt"), sources)
        recipe(archive, Path(work), out)
    (out / "versions.json").write_text(json.dumps(archive.versions, indent=1))


def _build_base(archive: Archive, work: Path, out: Path) -> None:
    release = archive.versions["kernel"] = archive.kernel()
    files, root = work / "files", work / "root"
    archive.unpack(files, "bookworm", f"linux-image-{release}", "busybox-static")
    archive.unpack(files, "bookworm", "hfsprogs", "libc6", "libssl3")
    (out / "vmlinux").write_bytes(_uncompressed(files / f"boot/vmlinuz-{release}"))
    shutil.copy(files / "bin/busybox", out)

    _install(root / "bin", *(_find(files, name) for name in ("mkfs.hfsplus", "fsck.hfsplus")))
    _install(root / "bin", out / "busybox", *_apfs_programs(archive, work / "apfsprogs"))
    _install(root / "lib64", _find(files / "lib", "ld-linux-x86-64.so.2"))
    _install(root / "lib", *(_find(files, name) for name in C_LIBRARIES))
    modules = _with_dependencies(files / "lib/modules", MODULES)
    _install_modules(root / "modules/0", [*modules, _apfs_module(archive, files, release)])
    _add_linux_filesystems(archive, work / "linux", files / "lib/modules", root)
    pack(out / "busybox", root, out / "root.cpio")


def _add_linux_filesystems(archive: Archive, files: Path, modules: Path, root: Path) -> None:
    archive.unpack(files, "bookworm", *LINUX_LIBRARIES, *(package for package, *_ in LINUX_TOOLS.values()))
    _install(root / "lib", *files.glob("**/x86_64-linux-gnu/lib*.so.?"))
    _install(root / "etc", files / "etc/mke2fs.conf")
    at_boot = _with_dependencies(modules, MODULES)
    for filesystem, (_, *tools) in LINUX_TOOLS.items():
        _install(root / "bin", *(_find(files, f"*bin/{tool}") for tool in tools))
        needed = [module for module in _with_dependencies(modules, (filesystem,)) if module not in at_boot]
        _install_modules(root / "drivers" / filesystem, needed)


def _build_zfs(archive: Archive, work: Path, out: Path) -> None:
    release = archive.versions["kernel"] = versions()["kernel"]
    files, root = work / "files", work / "root"
    archive.unpack(files, "bookworm", *ZFS_LIBRARIES)
    archive.unpack(files, ZFS_SUITE, *ZFS_PACKAGES, "zfs-dkms")
    _install(root / "bin", *(_find(files, f"*bin/{name}") for name in ("zfs", "zpool")))
    _install(root / "lib", *files.glob("**/x86_64-linux-gnu/lib*.so.?"))
    _install_modules(root / "modules/1", _zfs_modules(archive, files, release))
    pack(_folder(False) / "busybox", root, out / "root.cpio")


def _uncompressed(vmlinuz: Path) -> bytes:
    """The kernel inside a boot image. Left to unpack itself under emulation, it would take seconds."""
    data = vmlinuz.read_bytes()
    return lzma.LZMADecompressor().decompress(data[data.index(b"\xfd7zXZ\0") :])


def _find(root: Path, pattern: str) -> Path:
    for path in root.rglob(pattern):
        return path
    raise BuildError(f"Debian's packages no longer hold {pattern}. Look for a newer fslab.")


def _install(folder: Path, *files: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, folder)


def _with_dependencies(tree: Path, names: tuple[str, ...]) -> list[Path]:
    """The modules `names`, each after those that it needs."""
    ordered: list[Path] = []
    for name in names:
        module = _find(tree, f"{name}.ko")
        needs = re.findall(rb"\0depends=([^\0]*)", module.read_bytes())[0].decode()
        ordered += [*_with_dependencies(tree, tuple(filter(None, needs.split(",")))), module]
    return list(dict.fromkeys(ordered))


def _install_modules(folder: Path, modules: list[Path]) -> None:
    """Copy modules under names that sort in the order of loading."""
    folder.mkdir(parents=True)
    for position, module in enumerate(modules):
        call("strip", "--strip-debug", module, "-o", folder / f"{position:02}-{module.name}")


def _make(folder: Path, *args: str) -> None:
    call("make", f"-j{os.cpu_count()}", *args, cwd=folder, timeout=4 * 3600)


def _headers(archive: Archive, files: Path, release: str) -> tuple[Path, Path]:
    """Unpack the kernel's headers, and return its source and object folders."""
    common, objects = f"linux-headers-{release.replace('amd64', 'common')}", f"linux-headers-{release}"
    archive.unpack(files, "bookworm", common, objects, f"linux-kbuild-{KERNEL_SERIES}")
    source = files / "usr/src"
    (source / objects / "Makefile").write_text(f"include {source / common}/Makefile\n")
    return source / common, source / objects


def _apfs_module(archive: Archive, files: Path, release: str) -> Path:
    _, objects = _headers(archive, files, release)
    archive.unpack_pinned(files, APFS_DRIVER)
    source = _find(files / "usr/src", "linux-apfs-rw-*")
    call("sh", "genver.sh", cwd=source)
    _make(objects, f"M={source}", "KCFLAGS=-g0", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
    return source / "apfs.ko"


def _apfs_programs(archive: Archive, source: Path) -> list[Path]:
    archive.unpack_source(source, "trixie", "apfsprogs", APFS_PROGRAMS)
    names = ("mkapfs", "apfsck", "apfs-snap")
    for name in names:
        _make(source / name, "CC=gcc-12", "CFLAGS=-O2", "LDFLAGS=-static -s")
    return [source / name / name for name in names]


def _zfs_modules(archive: Archive, files: Path, release: str) -> list[Path]:
    common, objects = _headers(archive, files, release)
    source = _find(files / "usr/src", "zfs-2.*")
    options = ("--with-config=kernel", f"--with-linux={common}", f"--with-linux-obj={objects}")
    call("./configure", "CC=gcc-12", "--disable-dependency-tracking", *options, cwd=source, timeout=4 * 3600)
    _make(source, "KCFLAGS=-g0", "CONFIG_DEBUG_INFO_BTF_MODULES=")
    return [source / "module/spl.ko", source / "module/zfs.ko"]
