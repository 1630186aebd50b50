"""The machine that the pipeline runs on."""

import os
import shutil
import subprocess
import threading
from collections.abc import Sequence

from fslab.errors import UserError
from fslab.hosts.base import Host

# sudo forgets a password 5 minutes after its last use, and a step can take hours.
RENEWAL_SECONDS = 60.0


def _renew_sudo() -> bool:
    """Whether sudo works without asking. If so, it remembers the password for longer."""
    argv = ["sudo", "-n", "true"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, process_group=0, check=False)
    return done.returncode == 0


class LocalHost(Host):
    """With `sudo`, it lets sudo ask for its password at once, and keeps that valid until it is closed."""

    local = True

    def __init__(self, sudo: bool = False) -> None:
        super().__init__(sudo)
        self._closed = threading.Event()
        if sudo and os.geteuid() != 0 and shutil.which("sudo"):
            if os.isatty(0) and not _renew_sudo() and subprocess.call(["sudo", "true"]) != 0:
                raise UserError("sudo refused. Try again as an administrator, or do without sudo.")
            threading.Thread(target=self._keep_sudo, daemon=True).start()

    def _keep_sudo(self) -> None:
        while not self._closed.wait(RENEWAL_SECONDS):
            _renew_sudo()

    def launch(self, argv: Sequence[str]) -> list[str]:
        return list(argv)

    def close(self) -> None:
        self._closed.set()
