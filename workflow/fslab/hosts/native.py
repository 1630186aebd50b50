"""Building the C programs for a host: with its `cc` alone, or here with zig if it has none.

A program's sources are found by following its `#include "dir/x.h"` lines. Each header brings in
`dir/x.c` and `dir/x_OS.c` (or else `dir/x_other.c`), where those exist.
"""

import hashlib
import os
import re
import shlex
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from fslab.errors import UserError
from fslab.hosts import cross
from fslab.hosts.base import Host
from fslab.hosts.local import LocalHost
from fslab.runtime import paths
from fslab.runtime.paths import ROOT

SOURCE = ROOT / "native"
SYSTEMS = ("linux", "darwin", "freebsd")
LINUX_ONLY = ("fs-bands",)
WARNINGS = ("-Wall", "-Wextra")

COMPILER_CURE = "On a Mac run `xcode-select --install`; on Debian, `apt-get install gcc libc6-dev`."

# A stamp's first line is the checksum of its program, and its second says how that was built. This prints the
# second line for each program in the folder $1 that is still as it was built.
INTACT_STAMPS = """
mkdir -p "$1" && cd "$1" || exit
for program in fs-*; do
    stamp=.$program.stamp
    [ -x "$program" ] && [ "$(cksum <"$program")" = "$(head -n 1 "$stamp")" ] && sed 1d "$stamp"
done 2>/dev/null
true
"""

# Prints a new folder in which programs may run. A NAS often mounts /tmp with noexec.
FOLDER_FOR_PROGRAMS = """
for parent in "${TMPDIR:-/tmp}" /tmp /var/tmp "$HOME"; do
    folder=$(mktemp -d "$parent/fslab-$1.XXXXXX") || continue
    echo '#!/bin/sh' >"$folder/try" && chmod +x "$folder/try" && "$folder/try" && echo "$folder" && exit
    rm -rf "$folder"
done
exit 1
"""

# Prints the checksums of the libraries that the loader may take for each name: any in the folders that the
# user has added, and the first in the run path $1 or the system's folders. Apple's own are not files.
FIND_LIBRARIES = """
run_path=$1
shift
known=
[ "$(uname -s)" != Linux ] || known=$(PATH=$PATH:/sbin ldconfig -p 2>/dev/null)
show() { [ -f "$1" ] && echo "${1##*/} $(cksum <"$1")"; }
IFS=:
for name; do
    for folder in $LD_LIBRARY_PATH $DYLD_LIBRARY_PATH; do show "$folder/$name"; done
    listed=$(echo "$known" | awk -v name="$name" '$1 == name { sub("/[^/]*$", "", $NF); print $NF; exit }')
    for folder in "$run_path" "$listed" /lib /usr/lib /opt/homebrew/lib /usr/local/lib /opt/local/lib; do
        [ -n "$folder" ] && show "$folder/$name" && break
    done
done
true
"""


def programs(system: str) -> list[str]:
    """The programs that belong on a system."""
    names = sorted(path.stem for path in SOURCE.glob("fs-*.c"))
    return [name for name in names if system == "linux" or name not in LINUX_ONLY]


@cache
def sources(program: str, system: str) -> list[Path]:
    """Every source and header that a program is made from."""
    found: set[Path] = set()
    waiting = [SOURCE / f"{program}.c"]
    while waiting:
        path = waiting.pop()
        if path in found:
            continue
        found.add(path)
        waiting += [SOURCE / name for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)]
        if path.suffix == ".h":
            own = path.with_name(f"{path.stem}_{system}.c")
            variant = own if own.exists() else path.with_name(f"{path.stem}_other.c")
            waiting += [body for body in (path.with_suffix(".c"), variant) if body.exists()]
    return sorted(found)


def digest(names: Iterable[str], system: str) -> str:
    """A hash of the sources of these programs."""
    files = sorted({path for name in names for path in sources(name, system)})
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()


def arguments(program: str, system: str, source: str = str(SOURCE)) -> list[str]:
    """What a compiler needs, apart from `-o`, to build a program from the tree at `source`."""
    bodies = [
        f"{source}/{path.relative_to(SOURCE)}" for path in sources(program, system) if path.suffix == ".c"
    ]
    glibc = ["-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-ldl"] if system == "linux" else []
    # Without contraction, a seed gives the same sizes on every processor.
    return [
        "-std=gnu11",
        "-O2",
        "-ffp-contract=off",
        *WARNINGS,
        "-pthread",
        "-I",
        source,
        *bodies,
        "-lm",
        *glibc,
    ]


def compiler_system(host: Host) -> str:
    """The system that the host's compiler builds for."""
    if cross.target(host):
        return host.facts.os
    result = host.run(["cc", "-dumpmachine"], check=False)
    if not result.ok:
        raise UserError(f"The target has no working C compiler (cc).\n{COMPILER_CURE}")
    for system in SYSTEMS:
        if system in result.stdout:
            return system
    raise UserError(f"The target is {result.stdout.strip()}. Measure a Mac, FreeBSD or Linux.")


def compiler(host: Host) -> str:
    """The name and version of the compiler that builds the host's programs."""
    if target := cross.target(host):
        return cross.describe(target)
    return host.run(["cc", "--version"], check=False).stdout.partition("\n")[0]


def user_flags() -> list[str]:
    """The words of $FSLAB_CFLAGS."""
    flags = os.environ.get("FSLAB_CFLAGS", "")
    try:
        return shlex.split(flags)
    except ValueError:
        raise UserError(f"FSLAB_CFLAGS has a quote or backslash that is not closed: {flags}") from None


def _run_path(host: Host) -> str:
    """Where a program looks first for codec libraries: on this machine, among the environment's own."""
    return f"{sys.prefix}/lib" if host.local else ""


def loads_codecs(program: str, system: str) -> bool:
    return SOURCE / "lib" / "codec.c" in sources(program, system)


def codec_libraries(host: Host) -> list[str]:
    """The name and checksum of each codec library that the programs would load. They need not be built."""
    table = (SOURCE / "lib" / f"codec_{host.facts.os}.c").read_text()
    names = sorted(set(re.findall(r'(lib\w+\.[\w.]*(?:so|dylib)[.\d]*)"', table)))
    return host.sh(FIND_LIBRARIES, _run_path(host), *names).stdout.splitlines()


def _upload(host: Host, folder: str) -> None:
    with tempfile.NamedTemporaryFile(suffix=".tar") as bundle:
        with tarfile.open(bundle.name, "w", format=tarfile.USTAR_FORMAT) as archive:
            archive.add(SOURCE, "src")
        host.put(Path(bundle.name), f"{folder}/src.tar")
    host.sh('cd "$1" && tar -xmof src.tar && rm src.tar', folder)


def install(host: Host, names: Iterable[str], folder: str, flags: Sequence[str] = ()) -> None:
    """Build these programs into a folder of the host, unless they are up to date there.

    `flags`, such as `-static`, go to the compiler, and so does $FSLAB_CFLAGS.
    """
    if host.emulated:
        host.install(names, folder)
        return
    system = compiler_system(host)
    run_path = [f"-Wl,-rpath,{_run_path(host)}"] if _run_path(host) and "-static" not in flags else []
    extra = [*flags, *user_flags(), *run_path]
    version = compiler(host)
    stamps = {
        name: f"{name} {digest([name], system)} {version} {arguments(name, system, '')} {extra}"
        for name in names
    }
    built = host.sh(INTACT_STAMPS, folder).stdout.splitlines()
    stale = [name for name, stamp in stamps.items() if stamp not in built]
    target = cross.target(host)
    if stale and not host.local and not target:
        _upload(host, folder)

    def build(name: str) -> None:
        draft = f"{folder}/.{name}.{os.getpid()}"
        if target:
            cross.build(host, target, [*arguments(name, system), *extra], draft)
        else:
            source = str(SOURCE) if host.local else f"{folder}/src"
            host.run(["cc", *arguments(name, system, source), *extra, "-o", draft])
        checksum = host.sh('cksum <"$1"', draft).stdout
        host.run(["mv", "-f", draft, f"{folder}/{name}"])
        host.write_text(f"{folder}/.{name}.stamp", f"{checksum}{stamps[name]}\n")

    with ThreadPoolExecutor(min(4, host.facts.cores)) as pool:
        list(pool.map(build, stale))


@contextmanager
def installed_for_command(host: Host, names: Iterable[str], command: str) -> Iterator[None]:
    """Build the programs of a command that has no scratch: here in the cache, elsewhere until it ends."""
    if host.local:
        host.bin = str(paths.cache() / "bin" / command)
    else:
        host.bin = host.sh(FOLDER_FOR_PROGRAMS, command, check=False).stdout.removesuffix("\n")
        if not host.bin:
            raise UserError(
                "The target lets no program be written and run in /tmp, /var/tmp or your home folder.\n"
                "In your login script there, set TMPDIR to a folder that is not mounted with noexec."
            )
    try:
        install(host, names, host.bin)
        yield
    finally:
        if not host.local:
            host.run(["rm", "-rf", host.bin], check=False)


if __name__ == "__main__":
    from fslab.errors import FslabError

    try:
        install(LocalHost(), sys.argv[2:], str(Path(sys.argv[1]).absolute()))
    except FslabError as error:
        sys.exit(str(error))
