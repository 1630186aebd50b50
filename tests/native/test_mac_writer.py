"""`fs-decmpfs compress`, with a stand-in for the kernel of a Mac."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from fslab.hosts import native

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the stand-in replaces the Linux module"),
    pytest.mark.xdist_group("writer"),
]


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    program = tmp_path_factory.mktemp("writer") / "fs-decmpfs"
    stand_in = Path(__file__).with_name("attribute_standin.c")
    words = [
        stand_in if "attribute_linux" in word else word for word in native.arguments(program.name, "linux")
    ]
    subprocess.run(["cc", *words, "-O0", "-o", program], check=True)
    return program


@pytest.fixture
def folder(tools, tmp_path):
    tools("fs-sample", "make", "--size=200000", tmp_path / "in")
    return tmp_path


def compress(writer, folder, target="out"):
    command = [writer, "compress", "in", target]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_it_sets_what_encode_writes(tools, writer, folder):
    (folder / "decoded").symlink_to("in")
    row = json.loads(compress(writer, folder).stdout)
    tools("fs-decmpfs", "encode", folder / "in", folder / "expected")
    assert (folder / "com.apple.decmpfs").read_bytes() == (folder / "expected.xattr").read_bytes()
    assert (folder / "com.apple.ResourceFork").read_bytes() == (folder / "expected.rsrc").read_bytes()
    assert (row["bytes"], row["type"], row["regime"]) == (200000, 4, "fork")


@pytest.mark.parametrize(
    ("fault", "message"), [("dropped", "did not accept"), ("decoded", "did not accept"), ("full", "No space")]
)
def test_a_bad_copy_is_removed(writer, folder, fault, message):
    (folder / fault).write_bytes(bytes(200000))
    result = compress(writer, folder)
    assert result.returncode == 1
    assert message in result.stderr
    assert not (folder / "out").exists()


def test_it_never_rewrites_in_place(writer, folder):
    before = (folder / "in").read_bytes()
    assert "File exists" in compress(writer, folder, "in").stderr
    assert (folder / "in").read_bytes() == before


def test_linux_refuses(tools, folder):
    assert "only macOS" in tools.refusal("fs-decmpfs", "compress", folder / "in", folder / "out")
    assert not (folder / "out").exists()
