"""The unconfirmed assumptions about macOS in docs/setup.md, tried on Apple's own tools.

On Linux most of these run on the stand-ins, which shows only that the tests themselves work.
"""

import os
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import pytest

from fslab.commands.probe import check_proof
from fslab.errors import CommandError
from fslab.runs.drivers import FINDER_DRIVER
from fslab.studies.compression.methods.decmpfs import Writer
from fslab.volumes.apple import AppleImage
from fslab.volumes.apple_devices import CLASSES, attached, listed_by_kernel
from fslab.volumes.mounted import MountedVolume

pytestmark = pytest.mark.xdist_group("apple")
needs_apple = pytest.mark.skipif(sys.platform != "darwin", reason="needs a Mac")

MIB = 1 << 20


@pytest.fixture
def image(request):
    """`image(**options)` is a closed image on an open site."""
    if sys.platform != "darwin":
        request.getfixturevalue("mac")
    site = request.getfixturevalue("make_site")("fs-read", "fs-decmpfs", remount=True)

    def make(size=256 * MIB, **options):
        made = AppleImage(site, "v", size, **options)
        if obstacle := made.obstacle():
            pytest.skip(obstacle)
        return made

    return make


def output(volume, *argv):
    done = volume.host.run(argv, check=False)
    return f"$ {' '.join(argv)}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("encrypted", [False, True])
@pytest.mark.parametrize(
    ("format", "filesystem"),
    [("UDRW", "apfs"), ("UDRW", "hfsplus"), ("UDSP", "apfs"), ("UDSB", "apfs"), ("ASIF", "apfs")],
)
def test_formats(image, format, filesystem, encrypted):
    content = os.urandom(100_000)
    with image(format=format, filesystem=filesystem, encrypted=encrypted) as volume:
        Path(volume.path, "data").write_bytes(content)
        volume.run("fs-sys", "evict", volume.image)
        volume.compact()
        volume.check()
        assert Path(volume.path, "data").read_bytes() == content
    assert not attached(volume.host, volume.image)


@needs_apple
@pytest.mark.parametrize("format", ["UDRW", "UDSP", "UDSB", "ASIF"])
def test_cold(image, format):
    with image(format=format) as volume:
        check_proof(volume)


@pytest.mark.parametrize("encrypted", [False, True])
@pytest.mark.parametrize("format", ["UDRW", "UDSB"])
def test_finder_driver(image, format, encrypted):
    with image(format=format, encrypted=encrypted) as volume:
        driver = volume.describe()["driver"]
        assert driver == FINDER_DRIVER, output(volume, "diskutil", "image", "attach", "--help")


def test_udsp(image):
    volume = image(format="UDSP")
    volume._tool = "diskutil"
    with pytest.raises(CommandError, match="diskutil"), volume:
        pytest.fail("diskutil attached it:\n" + output(volume, "hdiutil", "info"))


@pytest.mark.parametrize("format", ["UDRW", "UDSP", "UDSB", "ASIF"])
def test_registry(image, format):
    with image(format=format) as volume:
        known = attached(volume.host, volume.image)
        paths = [
            normalize("NFC", found.image) for found in listed_by_kernel(volume.host) if found[1:] == known[1:]
        ]
        assert paths == [normalize("NFC", volume.image)], output(
            volume, "ioreg", "-r", "-d", "1", "-c", CLASSES[known.driver]
        )


def test_trim(image):
    with image() as volume:
        volume.trim()
        Path(volume.path, "data").write_bytes(os.urandom(32 * MIB))
        volume.make_cold()
        full = volume.footprint()["allocated_bytes"]
        Path(volume.path, "data").unlink()
        volume.trim()
        assert volume.footprint()["allocated_bytes"] < full - 16 * MIB


@needs_apple
def test_used_space(image):
    """The image is larger than its host's free space."""
    with image(2 * image().scratch.free_bytes, format="UDSB") as volume:
        before = volume.space()["used_bytes"]
        Path(volume.path, "data").write_bytes(os.urandom(32 * MIB))
        volume.flush()
        assert before < 256 * MIB and 32 * MIB <= volume.space()["used_bytes"] - before < 48 * MIB


@needs_apple
def test_fork_blocks(image):
    with image() as volume:
        Path(volume.home, "text").write_text(os.urandom(MIB).hex())
        Writer().write(volume, f"{volume.home}/text", f"{volume.path}/copy")
        (info,) = volume.run("fs-decmpfs", "info", f"{volume.path}/copy")
        assert info["regime"] == "fork" and info["allocated_bytes"] > MIB, info


def test_spotlight(image):
    with image() as volume:
        assert volume.describe()["spotlight"] == "off", output(volume, "mdutil", "-s", volume.path)


def test_remount(image):
    with image() as disk, MountedVolume(disk.site, "theirs", disk.path) as volume:
        Path(volume.path, "data").write_text("kept")
        volume.make_cold()
        assert Path(volume.path, "data").read_text() == "kept"


@needs_apple
def test_killed_run(make_site, scratch_parent):
    script = """
import os, sys
from fslab import config
from fslab.hosts import site
from fslab.volumes.apple import AppleImage
with site.Site(config.load({"scratch": [sys.argv[1]]})).open() as opened:
    with AppleImage(opened, "v", 1 << 26) as image:
        print(image.image, flush=True)
        os.kill(os.getpid(), 9)
"""
    argv = [sys.executable, "-c", script, scratch_parent]
    left = subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=False).stdout.strip()
    site = make_site()
    assert site.undone == ["apple-image"]
    assert not attached(site.host, left)
