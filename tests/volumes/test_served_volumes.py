"""qcow2, encrypted and banded images on real loop devices."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from fslab.errors import CommandError
from fslab.volumes.served import CREATE_ATTEMPTS, BandedImage, Qcow2Image
from support.environment import require
from support.pipeline import leftovers
from support.waiting import until

pytestmark = pytest.mark.root

MIB = 1 << 20
TEXT = b"plain text, to look for in the image. " * 200_000
LATE = 'trap "" TERM; sleep 1; exec "$@"'
KINDS = {"bands": BandedImage, "qcow2": Qcow2Image, "encrypted": partial(Qcow2Image, encrypted=True)}


@pytest.fixture(autouse=True)
def tools():
    require("qemu-img", "qemu-nbd", "nbdfuse")


def daemons(scratch):
    """The command lines among the leftovers."""
    return [line for line in leftovers(scratch) if b"\0" in line]


def stored(image):
    return b"".join(path.read_bytes() for path in [image, *image.rglob("*")] if path.is_file())


@pytest.mark.parametrize("kind", KINDS)
def test_keeps_data_and_gives_space_back(make_site, scratch_parent, attached, kind):
    folder = scratch_parent / "a,b=c"
    folder.mkdir()
    site = make_site("fs-bands", scratch=[str(folder)])
    with KINDS[kind](site, kind, 64 * MIB) as volume:
        Path(volume.path, "file").write_bytes(TEXT)
        volume.check()
        assert Path(volume.path, "file").read_bytes() == TEXT
        assert (TEXT[:1000] in stored(Path(volume.image))) == (kind != "encrypted")
        full = volume.footprint()["allocated_bytes"]
        Path(volume.path, "file").unlink()
        assert volume.trim()
        assert volume.footprint()["allocated_bytes"] < full - 0.9 * len(TEXT)
        assert volume.compact() == (kind == "bands")
        assert len(attached()) == 3
    assert attached() == []


@pytest.fixture
def failing_qemu_img(tmp_path, monkeypatch):
    """Make qemu-img's first calls fail with a message. The file that is returned has a line for each call."""

    def install(message, failures):
        script, calls = tmp_path / "qemu-img", tmp_path / "calls"
        real = shlex.quote(shutil.which("qemu-img"))
        script.write_text(f"""#!/bin/sh
            echo >>"${{0%/*}}/calls"
            [ "$(wc -l <"${{0%/*}}/calls")" -gt {failures} ] && exec {real} "$@"
            echo "qemu-img: image.qcow2: {message}" >&2
            exit 1
            """)
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        return calls

    return install


def test_an_encrypted_image_is_made_although_qemu_mistimes_its_key(make_site, failing_qemu_img):
    calls = failing_qemu_img("Unable to get accurate CPU usage", failures=3)
    with Qcow2Image(make_site(), "encrypted", 64 * MIB, encrypted=True) as volume:
        Path(volume.path, "file").write_bytes(TEXT)
        volume.check()
        assert Path(volume.path, "file").read_bytes() == TEXT
    assert len(calls.read_text()) > 3


@pytest.mark.parametrize(
    ("message", "attempts"),
    [("Unable to get accurate CPU usage", CREATE_ATTEMPTS), ("No space left on device", 1)],
)
def test_a_lasting_failure_of_qemu_img_is_reported(make_site, failing_qemu_img, message, attempts):
    calls = failing_qemu_img(message, failures=10 * CREATE_ATTEMPTS)
    with pytest.raises(CommandError, match=message), Qcow2Image(make_site(), "x", 64 * MIB, encrypted=True):
        pass
    assert len(calls.read_text()) == attempts


def test_a_bundle_reports_its_bands(make_site):
    with BandedImage(make_site("fs-bands"), "bands", 64 * MIB, band_size=2 * MIB) as volume:
        footprint = volume.footprint()
        assert (footprint["band_size"], footprint["bands"]) == (
            2 * MIB,
            len(os.listdir(f"{volume.image}/bands")),
        )


def test_fsck_finds_a_lost_band(make_site, attached):
    with BandedImage(make_site("fs-bands"), "bands", 64 * MIB) as volume:
        volume.detach()
        Path(volume.image, "bands/0").unlink()
        with pytest.raises(CommandError, match="e2fsck"):
            volume.check()
    assert attached() == []


HOLDER = """
import sys, time
from fslab import config
from fslab.hosts.site import Site
from fslab.volumes import served
with Site(config.load({"scratch": [sys.argv[1]]})) as site, site.open(["fs-bands"]):
    with getattr(served, sys.argv[2])(site, "held", 64 << 20) as volume:
        open(volume.path + "/dirty", "wb").write(bytes(1 << 20))
        print("attached", flush=True)
        time.sleep(600)
"""


@pytest.mark.parametrize("kind", ["BandedImage", "Qcow2Image"])
def test_the_next_run_undoes_a_killed_one(make_site, scratch_parent, attached, kind):
    argv = [sys.executable, "-c", HOLDER, scratch_parent, kind]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"attached\n"
        (device,) = [Path(item) for item in attached() if item.startswith("/sys/")]
        holder.send_signal(signal.SIGKILL)
    assert make_site().undone == ["linux-mount", "loop", "linux-mount"]
    assert attached() == []
    # A device whose file was unmounted under it would be left with a nameless file.
    assert not device.exists() or device.read_text().startswith("/var/")


IDLE_HOLDER = """
import contextlib, sys, time
from fslab import config
from fslab.hosts.site import Site
from fslab.volumes import served
with Site(config.load({"scratch": [sys.argv[1]]})) as site, site.open(["fs-bands"]):
    with getattr(served, sys.argv[2])(site, "held", 64 << 20) as volume:
        with volume.detached(), contextlib.ExitStack() as stack:
            volume.expose(stack)
            print("served", flush=True)
            time.sleep(600)
"""


@pytest.mark.parametrize("kind", ["BandedImage", "Qcow2Image"])
def test_no_daemon_outlives_a_killed_run(make_site, scratch_parent, kind):
    """The image is idle, since a request that fails would end nbdfuse by chance."""
    argv = [sys.executable, "-c", IDLE_HOLDER, scratch_parent, kind]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"served\n"
        assert daemons(scratch_parent)
        holder.send_signal(signal.SIGKILL)
    ended = until(lambda: not daemons(scratch_parent), 30)
    assert make_site().undone == ["linux-mount"]
    assert ended


def test_ctrl_c_while_the_daemon_starts_leaves_nothing_mounted(make_site, scratch_parent, monkeypatch):
    volume = Qcow2Image(make_site(), "slow", 64 * MIB)
    daemon, run = volume.daemon, volume.host.run

    def interrupt(argv, **options):
        if argv[:2] == ["test", "-s"]:
            monkeypatch.setattr(volume.host, "run", run)
            raise KeyboardInterrupt
        return run(argv, **options)

    monkeypatch.setattr(volume, "daemon", lambda file: ["sh", "-c", LATE, "sh", *daemon(file)])
    monkeypatch.setattr(volume.host, "run", interrupt)
    with pytest.raises(KeyboardInterrupt), volume:
        pass
    assert not [line for line in leftovers(scratch_parent) if b"/flat" in line]
