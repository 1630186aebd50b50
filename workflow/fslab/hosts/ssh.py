"""Another machine, reached through OpenSSH with the user's own config and one shared connection."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fslab.errors import FslabError, UserError
from fslab.hosts.base import Argument, Host, Record
from fslab.hosts.process import CONNECTION_LOST, MARK, octal
from fslab.runtime.files import locked

# The workflow opens the connection, and its jobs find it here, so a password is asked for once.
SOCKET_VARIABLE = "FSLAB_SSH_SOCKET"
# sshd allows ten sessions on a connection, and a job takes up to seven. Past ten, ssh logs in again. Where
# that needs a password, this folder exists beside the socket, and the jobs lock it to take turns.
TURNS = "turns"

# A terminal or a command from the user's config would get in the way of ours.
OPTIONS = ("-T", "-oRemoteCommand=none", "-oServerAliveInterval=15", "-oServerAliveCountMax=8")
UNATTENDED = ("-oControlMaster=no", "-oBatchMode=yes", "-oConnectTimeout=30", "-oLogLevel=ERROR")


def for_any_shell(argv: Sequence[str]) -> str:
    """A command line that sh, csh and fish all read alike, whatever the arguments hold."""
    script = octal(os.fsencode("exec " + shlex.join(argv)))
    return f"""exec /bin/sh -c 'eval "$(printf "{script}")"'"""


class SshHost(Host):
    def __init__(self, destination: str, sudo: bool = False) -> None:
        super().__init__(sudo)
        if not shutil.which("ssh"):
            raise UserError("A target needs the ssh command. Install OpenSSH's client.")
        self.destination = destination
        self._resources = ExitStack()
        shared = os.environ.get(SOCKET_VARIABLE, "")
        self.socket = shared if os.path.exists(shared) else self._connect()
        self._turns = Path(self.socket).with_name(TURNS)
        if self._turns.exists():
            self._resources.enter_context(locked(self._turns))

    def _connect(self) -> str:
        """Open the shared connection. It lasts until `close`, or until this process dies."""
        # A socket's path is limited to about 100 bytes, which macOS's own temporary folder nearly fills.
        folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="fslab-", dir="/tmp"))
        socket = f"{folder}/ssh"
        hold = for_any_shell(["/bin/sh", "-c", f"echo {MARK}; cat >/dev/null"])
        ssh = ["ssh", *OPTIONS, "-oControlMaster=yes", "-oControlPersist=no", "-S", socket]
        # It keeps the terminal, for a password, but must outlive Ctrl-C so that we can clean up.
        master = subprocess.Popen(
            ["/bin/sh", "-c", 'trap "" INT; exec "$@"', "sh", *ssh, "--", self.destination, hold],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._resources.enter_context(master)
        self._resources.callback(master.terminate)
        assert master.stdout and master.stderr
        if not any(line.endswith(f"{MARK}\n".encode()) for line in master.stdout):
            cause = " ".join(master.stderr.read().decode(errors="replace").split())
            self.close()
            raise UserError(
                f"Cannot reach the target {self.destination}: {cause}\n"
                f"Check that `ssh {self.destination} true` works."
            )
        return socket

    def share(self) -> None:
        """Let the processes that this one starts use its connection."""
        login = self._ssh("none", ["true"])
        if subprocess.run(login, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode:
            self._turns.mkdir(exist_ok=True)
        os.environ[SOCKET_VARIABLE] = self.socket

    def _ssh(self, socket: str, argv: Sequence[str]) -> list[str]:
        return ["ssh", *OPTIONS, *UNATTENDED, "-S", socket, "--", self.destination, for_any_shell(argv)]

    def launch(self, argv: Sequence[str]) -> list[str]:
        return self._ssh(self.socket, argv)

    def program(self, name: str, *operands: Argument, **options: Any) -> list[Record]:
        # Without the shared connection ssh opens one for each command. That lets a step unmount what it
        # mounted, but it must measure nothing more: the locks went with the connection.
        if not os.path.exists(self.socket):
            raise FslabError(CONNECTION_LOST)
        return super().program(name, *operands, **options)

    def close(self) -> None:
        self._resources.close()
