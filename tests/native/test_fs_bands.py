"""fs-bands against a flat model, and against Apple's layout."""

import ctypes
import errno
import mmap
import os
import plistlib
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="fs-bands is for Linux")

MIB = 1 << 20
PUNCH_HOLE_KEEP_SIZE = 3


@pytest.fixture
def bundle(scratch_parent):
    return scratch_parent / "test.sparsebundle"


@pytest.fixture
def served(programs, bundle):
    """`with served() as fd` mounts the bundle and opens its flat file."""

    @contextmanager
    def serve():
        file = bundle.with_name("flat")
        file.touch()
        argv = [programs.path("fs-bands"), "serve", bundle, file]
        with subprocess.Popen(argv, stdout=subprocess.PIPE) as server:
            assert server.stdout.readline()
            try:
                with file.open("r+b", buffering=0) as flat:
                    yield flat.fileno()
            finally:
                subprocess.run(["umount", file], check=True)
        assert server.returncode == 0

    return serve


def create(programs, bundle, size, band_size=MIB):
    programs.run("fs-bands", "create", f"--size={size}", f"--band-size={band_size}", bundle)


def trim(fd, offset, length):
    libc = ctypes.CDLL(None)
    assert libc.fallocate(fd, PUNCH_HOLE_KEEP_SIZE, ctypes.c_int64(offset), ctypes.c_int64(length)) == 0


def band_lengths(bundle):
    return {path.name: path.stat().st_size for path in (bundle / "bands").iterdir()}


def assemble(bundle):
    """Read a bundle by Apple's rules, without the server."""
    info = plistlib.loads((bundle / "Info.plist").read_bytes())
    flat = bytearray(info["size"])
    for band in (bundle / "bands").iterdir():
        data, start = band.read_bytes(), int(band.name, 16) * info["band-size"]
        assert len(data) <= info["band-size"]
        flat[start : start + len(data)] = data
    return flat


def near_an_edge(generator, size, band_size):
    """A range that starts near a band's edge; half are aligned, which takes the path of direct I/O."""
    grain = generator.choice([1, 4096])
    edge = generator.randrange(size // band_size + 1) * band_size
    offset = min(max(0, edge + generator.randint(-3, 3) * grain * generator.choice([1, 40])), size - 4096)
    length = generator.choice([grain, 3 * grain, 200 * grain, band_size, 2 * band_size + grain])
    return offset, min(length, size - offset)


@pytest.mark.root
@pytest.mark.parametrize(("seed", "band_size"), [(1, MIB), (2, MIB), (3, MIB + 512)])
def test_matches_a_flat_file(programs, bundle, served, seed, band_size):
    size = 6 * band_size + 12288
    create(programs, bundle, size, band_size)
    generator, model = random.Random(seed), bytearray(size)
    for _ in range(2):
        with served() as fd:
            for _ in range(150):
                offset, length = near_an_edge(generator, size, band_size)
                operation = generator.choice(["write", "write", "read", "read", "trim"])
                if operation == "write":
                    model[offset : offset + length] = data = generator.randbytes(length)
                    assert os.pwrite(fd, data, offset) == length
                elif operation == "trim":
                    model[offset : offset + length] = bytes(length)
                    trim(fd, offset, length)
                else:
                    assert os.pread(fd, length, offset) == model[offset : offset + length]
            os.fsync(fd)
            assert os.pread(fd, size + 1, 0) == model
        assert assemble(bundle) == model
        programs.run("fs-bands", "compact", bundle)
        assert assemble(bundle) == model


@pytest.mark.root
def test_a_trim_loses_no_concurrent_write_to_its_band(programs, bundle, served):
    create(programs, bundle, MIB)

    def churn(page):
        data = mmap.mmap(-1, 4096)
        for turn in range(1, 60):
            data[:] = bytes([turn]) * 4096
            os.pwrite(fd, data, page * 4096)
            assert os.pread(fd, 4096, page * 4096) == data[:]
            trim(fd, page * 4096, 4096)

    with served() as fd, ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, range(4)))
    assert band_lengths(bundle) == {}


@pytest.mark.root
def test_bands_have_apples_names_stay_short_and_go_on_trim(programs, bundle, served):
    create(programs, bundle, 32 * MIB)
    with served() as fd:
        for band in (9, 10, 16):
            os.pwrite(fd, b"x" * 8192, band * MIB)
        assert band_lengths(bundle) == {"9": 8192, "a": 8192, "10": 8192}
        trim(fd, 9 * MIB + 4096, 2 * MIB)
        assert band_lengths(bundle) == {"9": 4096, "10": 8192}


@pytest.mark.root
def test_the_capacity_is_a_limit_and_a_served_bundle_is_locked(programs, bundle, served):
    create(programs, bundle, MIB)
    with served() as fd:
        assert os.pwrite(fd, b"abc", MIB - 1) == 1
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            os.pwrite(fd, b"abc", MIB)
        assert "being served" in programs.attempt("fs-bands", "compact", bundle).stderr
    assert band_lengths(bundle) == {"0": MIB}


def test_compacting_drops_written_zeros(programs, bundle):
    create(programs, bundle, 4 * MIB)
    (bundle / "bands/0").write_bytes(bytes(MIB))
    (bundle / "bands/3").write_bytes(b"x" + bytes(MIB - 1))
    programs.run("fs-bands", "compact", bundle)
    assert band_lengths(bundle) == {"3": 4096}


def test_info_is_byte_for_byte_apples(programs, bundle, samples):
    programs.run("fs-bands", "create", f"--size={4 * MIB}", bundle)
    real = (samples / "images/sparsebundle-Info.plist").read_bytes()
    assert (bundle / "Info.plist").read_bytes() == (bundle / "Info.bckup").read_bytes() == real
    assert {path.name for path in bundle.iterdir()} == {"Info.plist", "Info.bckup", "token", "bands"}


@pytest.mark.parametrize(
    ("size", "band_size"),
    [(0, MIB), (513, MIB), (MIB, MIB - 512), (MIB, MIB + 1), (MIB, 1 << 34), (1 << 60, MIB)],
)
def test_a_bad_geometry_makes_nothing(programs, bundle, size, band_size):
    done = programs.attempt("fs-bands", "create", f"--size={size}", f"--band-size={band_size}", bundle)
    assert done.returncode == 1
    assert not bundle.exists()
