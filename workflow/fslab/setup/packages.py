"""System packages: installed on Debian where that is allowed, and otherwise named."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from rich.console import Console
from rich.prompt import Confirm

from fslab.runtime import paths
from fslab.runtime.console import say
from fslab.setup.needs import COMPILER, TEX, Needs

INSTALL = Path(__file__).with_name("install.sh")
LOG = Path("logs/setup.log")
ZFS_MODULE = Path("/sys/module/zfs")
ADMIN_PATH = "/usr/local/sbin:/usr/sbin:/sbin"


def _find(tool: str) -> str | None:
    return shutil.which(tool, path=f"{os.environ['PATH']}:{ADMIN_PATH}")


def _installed() -> set[str]:
    """The packages on this machine, half-installed ones too, and the names that they provide."""
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}, ${Provides}\n"]
    rows = (line.split(" ", 1) for line in subprocess.check_output(query, text=True).splitlines())
    present = (names for status, names in rows if status not in ("not-installed", "config-files"))
    return {name for names in present for name in re.findall(r"(?:^|, )([^\s,]+)", names)}


def _supplied_otherwise(installed: Collection[str]) -> set[str]:
    """Packages whose job something of the user's already does, and which could get in its way."""
    supplied: set[str] = set()
    # zfs-fuse conflicts with OpenZFS's packages, and its commands would shadow a ZFS built from source.
    if _find("zpool") or ZFS_MODULE.exists() or "zfsutils-linux" in installed or "zfs-dkms" in installed:
        supplied.add("zfs-fuse")
    if _find("doveadm"):
        supplied.add("dovecot-core")
    if _find("sshd"):
        supplied.add("openssh-server")
    if _find("ssh"):
        supplied.add("openssh-client")
    if (latexmk := _find("latexmk")) and not latexmk.startswith(("/usr/bin/", "/bin/")):
        supplied |= TEX
    return supplied


def _is_new(record: str, packages: Collection[str]) -> bool:
    """Whether any of these packages is not yet in a record of those that the user has been told about."""
    file = paths.cache() / record
    return not file.exists() or not set(packages) <= set(file.read_text(errors="replace").split())


def _note(record: str, packages: Collection[str]) -> None:
    with (paths.cache() / record).open("a") as file:
        print(*packages, file=file)


def _agrees_to_sudo(packages: Collection[str]) -> bool:
    if not (sys.stdin.isatty() and _find("sudo") and _is_new("declined", packages)):
        return False
    if Confirm.ask("Install them now with sudo?", default=False, console=Console(stderr=True)):
        return True
    _note("declined", packages)
    return False


def _provide_on_debian(needs: Needs) -> None:
    installed = _installed()
    missing = sorted(needs.packages - installed - _supplied_otherwise(installed))
    if not missing:
        return
    say(f"These system packages are missing: {' '.join(missing)}")
    if not needs.install:
        say("Nothing is installed for this command. ./run installs them when a run needs them.")
        return
    upgrade = ["--allow-upgrades"] if os.environ.get("FSLAB_APT_UPGRADE") == "1" else []
    is_root = os.geteuid() == 0
    if is_root or _agrees_to_sudo(missing):
        argv = [*([] if is_root else ["sudo"]), "sh", str(INSTALL), *upgrade, *missing]
        say(f"Installing them. apt's output goes to {LOG}.")
        LOG.parent.mkdir(exist_ok=True)
        # Popen's wait, unlike subprocess.run, does not kill the script on Ctrl-C, before it has tidied up.
        with LOG.open("a") as log, subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log) as script:
            if script.wait() == 0:
                return
    say("Carrying on. Whatever needs a missing package will be skipped, with the reason.")


def provide(needs: Needs) -> None:
    """Install the packages that are missing, or say which they are."""
    if not needs.packages:
        return
    if shutil.which("dpkg-query") and shutil.which("apt-get") and platform.system() == "Linux":
        _provide_on_debian(needs)
    elif platform.system() == "Darwin":
        tools = subprocess.run(["xcode-select", "-p"], capture_output=True, check=False)
        if needs.packages >= COMPILER and tools.returncode:
            say("Measuring this Mac needs a C compiler: xcode-select --install")
    elif platform.system() == "FreeBSD":
        if needs.packages >= TEX and not _find("latexmk"):
            say("The PDF needs TeX: pkg install print/texlive-full")
    elif _is_new("advised", wanted := sorted(needs.packages - _supplied_otherwise(()))):
        say("Install your system's equivalents of these Debian packages, or their work is skipped:")
        say(" ".join(wanted))
        _note("advised", wanted)
