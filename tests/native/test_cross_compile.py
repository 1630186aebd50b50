"""Every program compiles and links for macOS, FreeBSD and an old Linux, against their real headers."""

import struct
import subprocess
import sys

import pytest

from fslab.diskmodel import mechanism
from fslab.hosts import cross, native

MACH_O = b"\xcf\xfa\xed\xfe"
TARGETS = {
    "aarch64-macos": ("darwin", MACH_O + struct.pack("<I", 0x0100000C)),
    "x86_64-macos": ("darwin", MACH_O + struct.pack("<I", 0x01000007)),
    f"x86_64-linux-gnu.{cross.GLIBC}": ("linux", b"\x7fELF\x02\x01\x01"),
    "x86_64-freebsd": ("freebsd", b"\x7fELF\x02\x01\x01"),
}
CASES = [(target, name) for target, (system, _) in TARGETS.items() for name in native.programs(system)]
CASES += [(target, mechanism.LIBRARY) for target in TARGETS]


@pytest.mark.parametrize(("target", "program"), CASES)
def test_compiles_and_links_without_warnings(target, program, tmp_path):
    system, start = TARGETS[target]
    argv = [sys.executable, "-m", "ziglang", "cc", "-target", target, "-Werror"]
    argv += ["-shared", "-fPIC"] * (program == mechanism.LIBRARY)
    argv += [*native.arguments(program, system), "-o", tmp_path / "built"]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "built").read_bytes().startswith(start)


def test_no_source_for_those_systems_escapes_the_compiler():
    for system in ("darwin", "freebsd"):
        compiled = {path for name in native.programs(system) for path in native.sources(name, system)}
        assert set(native.SOURCE.rglob(f"*_{system}.c")) <= compiled
