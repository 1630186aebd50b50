import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fslab.errors import CommandError, FslabError, Unavailable, UserError
from fslab.hosts.connect import connect
from support.waiting import alive, until

AWKWARD = ["a b", "it's", '"', "$HOME `id` $(id)", "new\nline", "!1", "é\udcff", "-n", "", "\\", "%s", "*"]


@pytest.fixture(params=[None, "as-sh", "as-csh"])
def destination(request):
    if request.param:
        request.getfixturevalue("sshd")
    return request.param


def gone(pid):
    return until(lambda: not alive(pid), 10)


def test_arguments_input_and_files_arrive_unchanged(destination, tmp_path):
    with connect(destination) as host:
        assert host.run(["printf", "%s\\0", *AWKWARD]).stdout.split("\0")[:-1] == AWKWARD
        assert host.run(["cat"], stdin=bytes(range(256))).output == bytes(range(256))
        (tmp_path / "source").write_bytes(content := os.urandom(300_000))
        copy = host.absolute("~/a 'copy'") if destination else str(tmp_path / "a 'copy'")
        host.put(tmp_path / "source", copy)
        assert host.run(["cat", copy]).output == content


def test_a_failure_carries_the_commands_words(destination):
    with connect(destination) as host, pytest.raises(CommandError, match="no room") as caught:
        host.sh("echo no room >&2; exit 16")
    assert caught.value.status == 16


def test_a_time_limit_ends_the_command_and_its_children(destination):
    with connect(destination) as host, host.start(["sh", "-c", "sleep 600 & echo $!; wait"]) as process:
        child = int(process.readline(30))
        with pytest.raises(CommandError, match="did not finish"):
            process.wait(0.1)
    assert gone(child)


def test_a_command_dies_with_the_process_that_started_it(destination):
    script = (
        f"from fslab.hosts.connect import connect; host = connect({destination!r});"
        "job = host.start(['sh', '-c', 'echo $$; exec sleep 600']); "
        "print(job.readline(30), flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        child = int(parent.stdout.readline())
        assert alive(child)
        parent.send_signal(signal.SIGKILL)
    assert gone(child)


def test_a_command_dies_with_its_connection(sshd):
    with connect("as-sh") as host, host.start(["sh", "-c", "echo $$; exec sleep 600"]) as process:
        child = int(process.readline(30))
        sshd.drop_connections()
        assert gone(child)


def test_after_a_drop_between_commands_a_step_can_tidy_but_not_measure(sshd):
    with connect("as-sh") as host:
        host.bin = "/bin"
        assert host.program("true") == []
        sshd.drop_connections()
        assert until(lambda: not Path(host.socket).exists(), 30)
        with pytest.raises(FslabError, match="connection to the target was lost"):
            host.program("true")
        assert host.run(["echo", "unmounted"]).stdout == "unmounted\n"


def test_root_is_never_tried_without_permission(sshd):
    with connect("as-sh") as host, pytest.raises(Unavailable, match="sudo=true"):
        host.run(["id"], root=True)


def test_an_unreachable_target_is_one_message(sshd):
    with pytest.raises(UserError, match=r"Cannot reach the target nobody-here@as-sh: .*denied"):
        connect("nobody-here@as-sh")
