"""Servers as they come: with a banner, a password, ten sessions, no sudo or no compiler."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from fslab.errors import CommandError, FslabError, UserError
from fslab.hosts import cross, machine
from fslab.hosts.connect import connect
from fslab.hosts.ssh import SOCKET_VARIABLE
from support.sshd import BANNER, UID, link_tools_of_a_nas
from support.waiting import until

JOB = """
import sys
from fslab import config
from fslab.hosts.site import Site
settings = config.load({"target": sys.argv[1], "scratch": sys.argv[2:]})
with Site(settings) as site, site.open(alone=False):
    site.host.run(["sleep", "0.5"])
"""

# Stand-in compilers. The connection drops while the first one runs, or the program that the second makes.
WAIT_FOR_THE_DROP = ': >"$HOME/waiting"; exec sleep 600'
COMPILERS = {
    "compiling": f"case $1 in -dumpmachine | --version) echo linux ;; *) {WAIT_FOR_THE_DROP} ;; esac",
    "running": f"""
    case $1 in -dumpmachine | --version) echo linux; exit ;; esac
    for program; do :; done
    printf '#!/bin/sh\\n%s\\n' '{WAIT_FOR_THE_DROP}' >"$program" && chmod +x "$program"
    """,
}


def fslab(*arguments):
    argv = [sys.executable, "-m", "fslab", *map(str, arguments)]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def shared(sshd, monkeypatch):
    """`shared(destination)` opens a connection for the processes that the test starts."""
    monkeypatch.setenv(SOCKET_VARIABLE, "")
    monkeypatch.setenv("FSLAB_CFLAGS", "-O0")
    with ExitStack() as stack:
        yield lambda destination: stack.enter_context(connect(destination)).share()


def test_a_password_is_typed_once_for_any_number_of_jobs_and_scratch_folders(sshd, shared):
    folders = [sshd.home / name for name in "abc"]
    for folder in folders:
        folder.mkdir()
        os.chown(folder, UID, UID)
    shared("by-password")
    argv = [sys.executable, "-c", JOB, "by-password", *folders]
    jobs = [subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) for _ in range(5)]
    assert [job.communicate()[1] for job in jobs] == [""] * 5
    assert sshd.passwords_typed == 1


def test_with_a_key_jobs_do_not_wait_for_each_other(shared):
    shared("as-sh")
    with ExitStack() as stack:
        hosts = [stack.enter_context(connect("as-sh")) for _ in range(12)]
        commands = [stack.enter_context(host.start(["sh", "-c", "echo on; sleep 600"])) for host in hosts]
        assert [command.readline(60) for command in commands] == ["on"] * 12
        assert [command.stderr for command in commands] == [""] * 12


def test_too_few_sessions_are_named(sshd):
    with connect("cramped") as host, host.start(["sh", "-c", "echo on; sleep 600"]) as command:
        command.readline(60)
        with pytest.raises(FslabError, match="MaxSessions"):
            host.run(["true"])


def test_a_missing_sudo_is_told_from_one_that_wants_a_password(sshd):
    link_tools_of_a_nas(sshd.home)
    with connect("on-nas", sudo=True) as host, pytest.raises(UserError, match=r"no sudo.\n.*install sudo"):
        host.run(["id"], root=True)
    wanted = r"wants a password.*\n.*`fslabsh ALL=\(root\) NOPASSWD: ALL`"
    with connect("as-sh", sudo=True) as host, pytest.raises(UserError, match=wanted):
        host.run(["id"], root=True)


def test_a_command_that_exits_as_ssh_does_is_no_lost_connection(sshd):
    with connect("as-csh") as host, pytest.raises(CommandError, match=r"status 254: no room$"):
        host.sh("echo no room >&2; exit 255")


@pytest.mark.parametrize("moment", COMPILERS)
@pytest.mark.parametrize("command", ["zfs", "scan"])
def test_a_dropped_connection_is_called_that(sshd, command, moment):
    link_tools_of_a_nas(sshd.home)
    (sshd.home / ".nas/cc").write_text(f"#!/bin/sh\n{COMPILERS[moment]}\n")
    (sshd.home / ".nas/cc").chmod(0o755)
    with fslab(command, sshd.home / "authorized", "--target", "on-nas") as process:
        assert until(lambda: (sshd.home / "waiting").exists() or process.poll() is not None)
        sshd.drop_connections()
        said = process.communicate()[1]
    assert process.returncode == 1
    assert said.startswith("fslab: The connection to the target was lost.") and BANNER not in said


def test_a_target_with_no_compiler_and_a_noexec_tmpdir_gets_the_same_sizes(sshd):
    link_tools_of_a_nas(sshd.home)
    with connect("as-root") as host:  # The mount is in this sshd's own namespace, and goes with it.
        host.run(["mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", sshd.home / ".tmp"])
    file = sshd.home / "numbers"
    file.write_text("".join(f"{number**3}\n" for number in range(30_000)))

    def sizes(*where):
        with fslab("zfs", file, "--compression=lzjb,gzip", "--json", *where) as process:
            rows, said = process.communicate()
        assert process.returncode == 0, said
        return [(row["compression"], row["used_bytes"]) for row in json.loads(rows)]

    assert sizes("--target=on-nas") == sizes()
    with connect("on-nas") as host:
        assert f"for {cross.target(host)}" in machine.describe(host, "/")["tools"]["cc"]
