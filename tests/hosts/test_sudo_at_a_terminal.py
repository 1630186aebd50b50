"""A real sudo that wants a password, at a pseudo-terminal. Its user exists only in a mount namespace."""

import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from support.environment import require
from support.sshd import SUDO_UID

pytestmark = pytest.mark.root

PASSWORD = b"open sesame\n"
HASH = "$5$fslab$BjcfAXnQDxGY5ktxRnQt6Tksd8jsbYetBlxMizdGfTC"

START = """
mount --bind "$1/passwd" /etc/passwd && mount --bind "$1/sudoers.d" /etc/sudoers.d && shift &&
exec setsid --ctty --wait "$@"
"""

# The interpreter may lie where the user cannot read, so all is imported first.
AS_THE_USER = f"""
import os, time
from fslab.hosts import local
from fslab.hosts.connect import connect
from fslab.runtime.guard import guarded
os.chdir("/"), os.setgroups([]), os.setgid({SUDO_UID}), os.setuid({SUDO_UID})
local.RENEWAL_SECONDS = 0.5
def root_id(host):
    print("uid", host.run(["id", "-u"], root=True).stdout.strip(), flush=True)
with guarded(), connect(None, sudo=True) as host:
"""


class Terminal:
    def __init__(self, folder, body):
        self.screen = b""
        self.keyboard, theirs = os.openpty()
        argv = ["unshare", "--mount", "--propagation", "private", "sh", "-c", START, "sh", folder]
        argv += [sys.executable, "-c", AS_THE_USER + "".join(f"    {line}\n" for line in body)]
        self.process = subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs)
        self._theirs = theirs

    def expect(self, words):
        while words not in self.screen:
            assert select.select([self.keyboard], [], [], 60)[0], self.screen
            self.screen += os.read(self.keyboard, 4096)
        self.screen = self.screen.partition(words)[2]

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self.keyboard, keys)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self._theirs)


@pytest.fixture
def terminal(tmp_path, request):
    """`terminal(*lines)` runs them with a `host`. sudo forgets the password after 6 s."""
    require("sudo", "unshare", "setsid")
    user = f"fslabsudo:{HASH}:{SUDO_UID}:{SUDO_UID}::/:/bin/sh\n"
    (tmp_path / "passwd").write_text(user + Path("/etc/passwd").read_text())
    (tmp_path / "sudoers.d").mkdir()
    (tmp_path / "sudoers.d/fslab").write_text(
        f'Defaults timestampdir="{tmp_path}/tickets", timestamp_timeout=0.1, passwd_tries=1\n'
        "Defaults !lecture, !syslog, !mail_badpass\nfslabsudo ALL=(root) ALL\n"
    )

    def start(*body):
        started = Terminal(tmp_path, body)
        request.addfinalizer(started.close)
        return started

    return start


def test_sudo_asks_once_for_a_run_that_outlasts_its_memory(terminal):
    user = terminal("root_id(host)", "time.sleep(7)", "root_id(host)", "root_id(connect(None, sudo=True))")
    user.answer(b"password for fslabsudo", PASSWORD)
    for _ in range(3):
        user.expect(b"uid 0")
    assert user.process.wait(60) == 0


def test_ctrl_c_spares_a_command_of_roots_and_the_clean_up_has_root(terminal):
    user = terminal(
        "with host.start(['sleep', 600], root=True) as daemon:",
        "    try: print('measuring', flush=True), time.sleep(600)",
        "    finally: root_id(host), print('running', daemon.running, flush=True)",
    )
    user.answer(b"password for fslabsudo", PASSWORD)
    user.answer(b"measuring", b"\x03")
    user.expect(b"uid 0\r\nrunning True")
    assert user.process.wait(30) == 130


def test_a_wrong_password_stops_before_any_work(terminal):
    user = terminal("print('measuring')")
    user.answer(b"password for fslabsudo", b"wrong\n")
    user.expect(b"fslab: sudo refused")
    assert user.process.wait(60) == 2
