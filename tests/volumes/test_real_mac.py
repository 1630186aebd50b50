"""Apple's own images and drivers. These run only on a Mac, where the stand-ins' tests are skipped."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fslab.commands.probe import check_proof
from fslab.runs.drivers import FINDER_DRIVER, OLD_DRIVER
from fslab.volumes.apple import AppleImage
from fslab.volumes.apple_devices import attached

pytestmark = [
    pytest.mark.skipif(sys.platform != "darwin", reason="needs a Mac"),
    pytest.mark.xdist_group("apple"),
]

SIZE = 256 << 20


@pytest.mark.parametrize("encrypted", [False, True])
@pytest.mark.parametrize(
    ("format", "filesystem"),
    [("UDRW", "apfs"), ("UDRW", "hfsplus"), ("UDSP", "apfs"), ("UDSB", "apfs"), ("ASIF", "apfs")],
)
def test_an_image_keeps_its_data_proves_a_cold_read_and_detaches(make_site, format, filesystem, encrypted):
    site = make_site("fs-read")
    image = AppleImage(site, "v", SIZE, format=format, filesystem=filesystem, encrypted=encrypted)
    if obstacle := image.obstacle():
        pytest.skip(obstacle)
    content = os.urandom(100_000)
    with image:
        Path(image.path, "data").write_bytes(content)
        check_proof(image)
        image.compact()
        image.check()
        assert Path(image.path, "data").read_bytes() == content
    assert image.describe()["driver"] in (FINDER_DRIVER, OLD_DRIVER)
    assert not attached(site.host, image.image)


def test_the_next_run_detaches_what_a_killed_one_left(make_site, scratch_parent):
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
