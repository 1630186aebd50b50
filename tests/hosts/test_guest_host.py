"""The guest as a host."""

import os
import random
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fslab.errors import CommandError, Unavailable
from fslab.hosts.guest import Guest
from fslab.volumes.guest import FIND_DISK
from support.waiting import alive, until

pytestmark = pytest.mark.xdist_group("guest-host")

AWKWARD = ["a b", "", "'\"$HOME`id`\\", "é\n*", "-n", os.fsdecode(b"\xff")]


@pytest.fixture(scope="module")
def guest(guest_folder):
    with Guest(guest_folder, memory_mib=512) as booted:
        yield booted


def test_it_is_emulated_and_has_the_drivers_and_no_network(guest):
    command = Path(f"/proc/{guest.machine.qemu.pid}/cmdline").read_bytes()
    assert b"\0-accel\0tcg\0-nic\0none\0" in command
    assert guest.emulated
    assert (guest.facts.os, guest.facts.uid) == ("linux", 0)
    assert {"apfs", "hfsplus"} <= set(guest.read_text("/proc/filesystems").split())
    assert guest.run(["ls", "/sys/class/net"]).stdout == "lo\n"


def test_arguments_streams_and_status_pass_unchanged(guest):
    for host in (guest, guest.as_user()):
        assert host.run(["printf", "%s\\0", *AWKWARD]).stdout.split("\0")[:-1] == AWKWARD
        result = host.run(["sh", "-c", "cat; echo oh >&2; exit 7"], stdin=bytes(range(256)), check=False)
        assert (result.status, result.output, result.stderr) == (7, bytes(range(256)), "oh\n")
    with pytest.raises(CommandError, match="not found"):
        guest.run(["no-such-tool"])


def test_files_arrive_by_put_and_through_the_shared_folder(guest, guest_folder):
    source = guest_folder / "a file"
    source.write_bytes(random.Random(1).randbytes(700_000))
    guest.put(source, "/tmp/a copy")
    assert guest.run(["cat", "/tmp/a copy", source]).output == source.read_bytes() * 2


def test_the_ordinary_user_cannot_act_as_root(guest):
    user = guest.as_user()
    assert (user.facts.uid, user.facts.home, user.privileged) == (1000, "/home/user", False)
    assert not user.run(["touch", "/etc/file"], check=False).ok
    with pytest.raises(Unavailable, match="needs root"):
        user.run(["true"], root=True)
    user.write_text("/home/user/file", "12345")
    assert user.program("fs-sys", "usage", "/home/user")[0]["bytes"] == 5


def test_commands_from_several_threads_keep_their_own_output(guest):
    with ThreadPoolExecutor(4) as pool:
        echoed = list(pool.map(lambda number: guest.run(["echo", number]).stdout, range(12)))
    assert echoed == [f"{number}\n" for number in range(12)]


def test_a_command_out_of_time_is_ended_with_its_children(guest):
    with pytest.raises(CommandError, match="did not finish"):
        guest.sh("sleep 1234 & sleep 1234", timeout=1)
    assert "sleep 1234" not in guest.run(["ps"]).stdout


def test_a_started_command_is_read_by_the_line_and_stopped(guest):
    with guest.start(["sh", "-c", "echo one; echo two; sleep 1234"]) as process:
        assert [process.readline(60), process.readline(60)] == ["one", "two"]
        assert process.running
    assert not process.running


def test_a_write_that_misses_the_image_is_counted(guest, guest_folder):
    image = guest_folder / "disk"
    image.write_bytes(bytes(2**20))
    serial = guest.machine.plug(image)
    device = guest.sh(FIND_DISK, serial).stdout.strip()
    write = f"dd if=/dev/zero of={device} seek=$1 count=8 conv=fsync"
    guest.sh(write, 0)
    assert guest.machine.failed_writes(serial) == 0
    # A limit on the size of QEMU's files fails its writes as a full disk would.
    limits = resource.prlimit(guest.machine.qemu.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(guest.machine.qemu.pid, resource.RLIMIT_FSIZE, (2**19, limits[1]))
    assert not guest.sh(write, 2000, check=False).ok
    resource.prlimit(guest.machine.qemu.pid, resource.RLIMIT_FSIZE, limits)
    assert guest.machine.failed_writes(serial) > 0
    guest.machine.unplug(serial)


def test_qemu_dies_with_its_parent(guest_folder):
    script = """
import pathlib, sys
from fslab.hosts.guest.qemu import Qemu
print((qemu := Qemu(["-S"], pathlib.Path(sys.argv[1]))).pid, flush=True)
input()
"""
    argv = [sys.executable, "-c", script, guest_folder / "log"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        assert alive(pid)
        parent.send_signal(signal.SIGKILL)
    assert until(lambda: not alive(pid))
