import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from fslab import config
from fslab.hosts.site import Site
from support.environment import missing
from support.programs import Programs
from support.scanning import RawDevice
from support.sshd import running_sshd

# The user's own target and mail must never be reached by a test.
os.environ["FSLAB_IGNORE_CONFIG_FILES"] = "1"
# Or a Mac's allocator complains on the stderr of each program that runs under ASan.
os.environ["MallocNanoZone"] = "0"  # noqa: SIM112

pytest_plugins = [f"fixtures.{file.stem}" for file in sorted(Path(__file__).parent.glob("fixtures/*.py"))]

# A test that uses one of these fixtures needs no marker of its own.
MARKED_FIXTURES = {
    "guest": {"guest", "guest_folder", "mac_lab"},
    "pipeline": {"freebsd_lab", "installed", "mac_lab", "smoke", "typeset"},
}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_configure():
    """A test's mount namespace would keep other workers' volumes mounted, so each worker has its own."""
    if os.environ.get("PYTEST_XDIST_WORKER") and os.geteuid() == 0 and hasattr(os, "unshare"):
        os.unshare(os.CLONE_NEWNS)
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)


@pytest.hookimpl(tryfirst=True)  # before -m selects by marker
def pytest_collection_modifyitems(items):
    for item in items:
        for marker, fixtures in MARKED_FIXTURES.items():
            if fixtures.intersection(item.fixturenames):
                item.add_marker(marker)
    # The longest tests go first, so that no worker is left with them at the end.
    items.sort(key=lambda item: item.path.name != "test_faults.py")


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and (os.geteuid() != 0 or os.uname().sysname != "Linux"):
        missing("root on Linux")


@pytest.fixture(scope="session")
def samples():
    """The folder of real outputs and images, which are other people's and stay out of the repository."""
    if not Path(os.environ.get("FSLAB_SAMPLES", "/nonexistent")).is_dir():
        pytest.skip("set FSLAB_SAMPLES to the folder of samples")
    return Path(os.environ["FSLAB_SAMPLES"])


@pytest.fixture(scope="session")
def programs():
    """The programs under ASan and UBSan, with warnings as errors."""
    return Programs(
        "sanitized", ["-Werror", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    )


@pytest.fixture(scope="session")
def plain_programs():
    """The programs as users get them, with warnings as errors: for tests of memory and of large inputs."""
    return Programs("plain", ["-Werror"])


@pytest.fixture(scope="session")
def lock_folders(tmp_path_factory):
    """One parent for them all, since pytest lists its whole base folder each time that it adds to it."""
    return tmp_path_factory.mktemp("locks")


@pytest.fixture(autouse=True)
def own_lock(lock_folders, monkeypatch):
    """Tests time nothing, so they need not wait for each other or for a real run."""
    monkeypatch.setenv("FSLAB_LOCK", tempfile.mkdtemp(dir=lock_folders))


@pytest.fixture
def scratch_parent():
    """A folder on a real disk, with a name that needs quoting."""
    folder = Path(tempfile.mkdtemp(prefix="fslab tést $'", dir="/var/tmp")).resolve()  # /private on a Mac
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def make_site(scratch_parent):
    """`make_site(*programs, **settings)` gives an open site at the smoke scale."""
    with ExitStack() as stack:

        def make(*programs, **settings):
            base = {"scale": "smoke", "scratch": [str(scratch_parent)]}
            site = stack.enter_context(Site(config.load(base, settings)))
            return stack.enter_context(site.open(programs))

        yield make


@pytest.fixture
def sshd(tmp_path_factory, monkeypatch, own_lock):
    """A real sshd on loopback. See `support.sshd.Server` for its destinations."""
    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        monkeypatch.setenv("PATH", f"{server.client_bin}:{os.environ['PATH']}")
        monkeypatch.setenv("FSLAB_LOCK", str(server.home))  # which all its users can read
        yield server


@pytest.fixture(scope="session")
def raw_device(plain_programs, tmp_path_factory):
    """Runs fs-scan under the rules of a raw device, and notes its reads."""
    if sys.platform != "linux":
        pytest.skip("it replaces parts of Linux's C library")
    return RawDevice(plain_programs, tmp_path_factory.mktemp("raw-device"))
