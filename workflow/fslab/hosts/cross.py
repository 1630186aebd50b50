"""Compiling here, with zig, for an ssh target that has no compiler, such as a NAS."""

import importlib.metadata
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fslab.errors import UserError
from fslab.hosts.base import Host
from fslab.hosts.local import LocalHost

# From `uname -m` to zig's names.
PROCESSORS = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}

# A program that is linked against an old C library runs on every later one.
GLIBC = "2.17"
GLIBC_LOADERS = {"x86_64": "/lib64/ld-linux-x86-64.so.2", "aarch64": "/lib/ld-linux-aarch64.so.1"}

# The first build for a system also builds zig's stubs of its C library.
TIMEOUT = 1800.0


def target(host: Host) -> str | None:
    """zig's name for the host's system, if its programs must be built here and can be."""
    processor = PROCESSORS.get(host.facts.machine)
    if host.local or host.emulated or not processor or host.has("cc"):
        return None
    if host.facts.os != "linux":
        return f"{processor}-freebsd" if host.facts.os == "freebsd" else None
    glibc = host.exists(GLIBC_LOADERS[processor])
    return f"{processor}-linux-gnu.{GLIBC}" if glibc else f"{processor}-linux-musl"


def describe(target: str) -> str:
    """The compiler's name and version, as a run records them."""
    try:
        return f"zig cc {importlib.metadata.version('ziglang')} for {target}"
    except importlib.metadata.PackageNotFoundError:
        raise UserError(
            "The target has no C compiler (cc), and this machine has no zig to build for it.\n"
            "Install a compiler there, or start fslab with ./run on Linux or a Mac."
        ) from None


def build(host: Host, target: str, arguments: Sequence[str], path: str) -> None:
    """Compile a program, and copy it to `path` on the host."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        # Linked dynamically, it can load the target's codec libraries.
        zig = [sys.executable, "-m", "ziglang", "cc", "-target", target, "-dynamic", "-s"]
        LocalHost().run([*zig, *arguments, "-o", program], timeout=TIMEOUT)
        host.put(program, path)
    host.run(["chmod", "755", path])
