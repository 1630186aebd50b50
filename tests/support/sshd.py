"""A real sshd on loopback, which adds no user and changes no file of this machine."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support.environment import missing, require
from support.waiting import until

UID = 61234
SUDO_UID = 61235
PASSWORD = "open sesame"
HASH = "$6$fslab$qSg8pDyO0BNhOMqvrHLRobOz3fkb.Yb6OxSPCXPT3Zh/fATNU.YLrB//AY.jpOTDD/dKKkuOvUKX7PDvVZCha."
BANNER = "Authorised use only"

# In a private mount namespace, sshd sees a password file and sudo rules of our own.
START = """
mount --bind "$1/passwd" /etc/passwd && mount --bind "$1/sudoers.d" /etc/sudoers.d &&
exec /usr/sbin/sshd -D -f "$1/sshd_config" -E "$1/log"
"""


@dataclass
class Server:
    """Destinations: `as-root`, `as-sudo`, and ordinary users, who own `home`.

    Those are `as-sh`, `as-csh`, `by-password`, and `on-nas`, who finds neither a compiler nor sudo.
    `cramped` logs in by password too, and gets two sessions on a connection.
    """

    client_bin: Path
    home: Path
    pid: int

    @property
    def passwords_typed(self):
        return len((self.client_bin / "askpass.log").read_text().splitlines())

    def drop_connections(self):
        """Kill this server's connections, and leave it listening."""
        for child in children(self.pid):
            for pid in (*children(child), child):
                # Killing one of a connection's processes ends the other.
                with suppress(FileNotFoundError, ProcessLookupError):
                    if Path(f"/proc/{pid}/comm").read_text().startswith("sshd"):
                        os.kill(pid, signal.SIGKILL)


def children(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


def write_settings(folder, home, port):
    for key in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    shutil.copy(folder / "client.pub", home / "authorized")
    (home / ".cshrc").write_text("echo a login script that talks\necho and complains >/dev/stderr\n")
    others = [line for line in Path("/etc/passwd").read_text().splitlines() if not line.startswith("root:")]
    users = [("root", 0, "/bin/sh"), ("fslabsh", UID, "/bin/sh"), ("fslabcsh", UID, shutil.which("tcsh"))]
    users += [("fslabsudo", SUDO_UID, "/bin/sh"), ("fslabnas", UID, "/bin/sh")]
    (folder / "sudoers.d").mkdir()
    (folder / "sudoers.d/fslab").write_text("fslabsudo ALL=(root) NOPASSWD: ALL\n")
    ours = [f"{name}::{uid}:{uid}::{home}:{shell}" for name, uid, shell in users]
    ours += [f"{name}:{HASH}:{UID}:{UID}::{home}:/bin/sh" for name in ("fslabtyping", "fslabcramped")]
    (folder / "banner").write_text(f"{BANNER}\n")
    (folder / "passwd").write_text("\n".join(ours + others) + "\n")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {home}/authorized\n"
        "PidFile none\nStrictModes no\nUsePAM no\n"
        f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nBanner {folder}/banner\n"
        "Match User fslabtyping,fslabcramped\n PasswordAuthentication yes\n PubkeyAuthentication no\n"
        "Match User fslabcramped\n MaxSessions 2\n"
        f"Match User fslabnas\n SetEnv PATH={home}/.nas TMPDIR={home}/.tmp\n"
    )
    (folder / "ssh_config").write_text(
        "Host as-root\n User root\nHost as-sh\n User fslabsh\nHost as-csh\n User fslabcsh\n"
        "Host as-sudo\n User fslabsudo\nHost on-nas\n User fslabnas\n"
        "Host by-password\n User fslabtyping\n BatchMode no\n"
        "Host cramped\n User fslabcramped\n BatchMode no\n"
        f"Host *\n HostName 127.0.0.1\n Port {port}\n IdentityFile {folder}/client\n"
        f" UserKnownHostsFile {folder}/known_hosts\n StrictHostKeyChecking accept-new\n BatchMode yes\n"
    )
    (folder / "bin").mkdir()
    client = shlex.join([shutil.which("ssh"), "-F", f"{folder}/ssh_config"])
    scripts = {
        "ssh": f'SSH_ASKPASS={folder}/bin/askpass SSH_ASKPASS_REQUIRE=force exec {client} "$@"',
        "askpass": f'echo >>"$0.log"; echo {PASSWORD}',
    }
    for name, script in scripts.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "bin" / name).chmod(0o755)


def link_tools_of_a_nas(home):
    """Give `on-nas` its commands."""
    (home / ".nas").mkdir()
    (home / ".tmp").mkdir()
    os.chown(home / ".tmp", UID, UID)
    for tool in Path("/usr/bin").iterdir():
        if tool.name not in ("cc", "sudo"):
            (home / ".nas" / tool.name).symlink_to(tool)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_sshd(folder):
    if os.geteuid() != 0:
        missing("root, to run sshd")
    require("sshd", "ssh", "tcsh", "unshare", "sudo")
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="fslab-home-", dir="/var/tmp") as name:
        home = Path(name)
        write_settings(folder, home, port)
        os.chown(home, UID, UID)
        home.chmod(0o755)
        Path("/run/sshd").mkdir(exist_ok=True)
        start = ["sh", "-c", START, "sh", folder]
        with subprocess.Popen(["unshare", "--mount", "--propagation", "private", *start]) as daemon:
            try:
                assert until(lambda: listening(port), 30), (folder / "log").read_text()
                yield Server(folder / "bin", home, daemon.pid)
            finally:
                daemon.terminate()
