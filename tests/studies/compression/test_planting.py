"""Files that we encode, injected in real images, and read back by readers that are not ours."""

from pathlib import Path

import pytest

from fslab.studies.compression import conditions
from fslab.studies.compression.files import File, sources
from fslab.studies.compression.layout import fill
from fslab.volumes.compressed import apfs, reader
from support.environment import missing

EDGES = [("text", size) for size in (0, 1, 65535, 65536, 65537)] + [
    ("compressed", size) for size in (3785, 3786, 60_000)
]
# Their forks are too long for Linux to pass as an attribute.
LONG = [("compressed", size) for size in (65486, 65536, 65537)] + [("pdf", 700_000)]


@pytest.fixture
def site(make_site):
    return make_site("fs-sample", "fs-decmpfs")


def image_of(site, filesystem):
    (condition,) = (own for own in conditions.traced(site, 200 << 20) if own.filesystem == filesystem)
    if condition.evidence != "analogue" or condition.volume.obstacle():
        missing("the guest")
    return condition


def inject(condition, shapes):
    """Fill the open volume, leave it detached, and return the compressed copies and their content."""
    staged = sources(condition.volume.site, [File(f"{kind}-{size}", kind, size) for kind, size in shapes])
    copies = fill(condition, staged, bystanders=200, seed=[1])
    condition.volume.detach()
    condition.methods[1].finish(Path(condition.volume.image))
    return {copy: Path(copy.source.path).read_bytes() for copy in copies if copy.method.name == "zlib"}


def check_with_library(volume, injected):
    for copy, content in injected.items():
        if copy.source.file.name == "compressed-65536":
            assert reader.may_refuse(len(content))
        else:
            assert reader.read(Path(volume.image), copy.name)[1] == content, copy.source.file


@pytest.mark.guest
def test_hfsplus_reads_back_through_libfshfs_and_passes_fsck(site):
    condition = image_of(site, "hfsplus")
    with condition.volume as volume:
        injected = inject(condition, EDGES + LONG)
        assert len(injected) == len(EDGES + LONG)
        check_with_library(volume, injected)

        # The library must visit the attribute tree for the compressed form alone, as Apple's driver does.
        (name,) = (copy.name for copy in injected if copy.source.file.name == "compressed-60000")
        with open(volume.image, "rb") as header:
            header.seek(1024 + 352 + 16)
            start, count = (int.from_bytes(header.read(4), "big") for _ in range(2))
        for form, visits in ((name, True), (name.replace("zlib", "plain"), False)):
            blocks = reader.read(Path(volume.image), form)[0].start
            assert any(start <= block < start + count for block in blocks) == visits
        volume.check()


@pytest.mark.parametrize("shapes", [EDGES, LONG], ids=["attributes", "long forks"])
@pytest.mark.guest
def test_apfs_reads_back_through_linuxs_driver_and_libfsapfs(site, shapes):
    condition = image_of(site, "apfs")
    with condition.volume as volume:
        injected = inject(condition, shapes)
        assert apfs.mark_compressed(Path(volume.image)) == 0
        check_with_library(volume, injected)
        volume.attach()
        for copy, content in injected.items():
            assert volume.host.run(["cat", f"{volume.path}/{copy.name}"]).output == content, copy.source.file
        if shapes is EDGES:
            found = [volume.run("fs-decmpfs", "info", f"{volume.path}/{copy.name}")[0] for copy in injected]
            assert {(info["bytes"], info["type"]) for info in found} >= {(0, 3), (3785, 3), (3786, 4)}
            volume.check()
