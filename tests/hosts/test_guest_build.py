"""The guest's cache, its pins, its choice of mirror, and its reasons for being unavailable."""

import hashlib
import importlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from fslab.errors import Unavailable
from fslab.hosts.guest import debian
from support.environment import require

build = importlib.import_module("fslab.hosts.guest.build")


@pytest.fixture
def apt(tmp_path, monkeypatch):
    """`apt(*lines)` makes these the system's sources, with an empty cache. Nothing is fetched."""
    if not debian.mirror():
        pytest.skip("needs Debian's apt")
    (tmp_path / "none").mkdir()
    real = debian.call
    options = ("-o", f"Dir::Etc::SourceList={tmp_path}/list", "-o", f"Dir::Etc::SourceParts={tmp_path}/none")
    monkeypatch.setattr(debian, "call", lambda tool, *words: real(tool, *options, *words))
    monkeypatch.setenv("FSLAB_CACHE", str(tmp_path / "cache"))
    debian.mirror.cache_clear()
    yield lambda *lines: (tmp_path / "list").write_text("\n".join(lines))
    debian.mirror.cache_clear()


def test_the_mirror_is_the_systems_own_and_not_a_vendors(apt):
    apt(
        "deb file:/vendor/linux/debian bookworm stable",
        "deb file:/vendor/apt stable main",
        "deb file:/mirror/debian-security bookworm-security main",
        "deb file:/mirror/debian bookworm main contrib",
    )
    assert debian.mirror().rstrip("/") == "file:/mirror/debian"


def test_without_a_debian_mirror_the_guest_says_so(apt):
    apt("deb file:/mirror/ubuntu noble main", "deb file:/vendor/apt stable main")
    with pytest.raises(Unavailable, match="needs a Debian mirror"):
        build.build()


def test_missing_tools_and_missing_zfs_are_named(apt, monkeypatch):
    apt("deb file:/mirror/debian bookworm main")
    monkeypatch.setattr(build, "TOOLS", ("sh",))
    assert build.unavailable() is None
    assert "--zfs" in build.unavailable(zfs=True)
    monkeypatch.setattr(build, "TOOLS", ("no-such-tool",))
    assert "Install qemu-system-x86" in build.unavailable()


@pytest.fixture
def builder(tmp_path, monkeypatch):
    """Builds that fetch and compile nothing. `builder.suites` has the suites that each one asked for."""
    state = SimpleNamespace(suites=[], kernel="6.1.0-1-amd64")

    def archive(folder, sources):
        state.suites.append({suite.split()[0] for _, suite in sources})
        return SimpleNamespace(versions={"kernel": state.kernel})

    def recipe(archive, work, out):
        for name in ("vmlinux", "root.cpio", "busybox"):
            (out / name).write_text(f"all of {name}")

    monkeypatch.setenv("FSLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(build, "unavailable", lambda: None)
    monkeypatch.setattr(build, "Archive", archive)
    monkeypatch.setattr(build, "_build_base", recipe)
    monkeypatch.setattr(build, "_build_zfs", recipe)
    return state


def test_a_failed_build_leaves_no_guest_and_a_finished_one_is_kept(builder, monkeypatch):
    def failing(archive, work, out):
        (out / "half").touch()
        debian.call("sh", "-c", "echo the cause >&2; exit 1")

    with monkeypatch.context() as patch, pytest.raises(debian.BuildError, match="failed:\nthe cause"):
        patch.setattr(build, "_build_base", failing)
        build.build()
    assert not build.is_built()
    folder = build.build().kernel.parent
    monkeypatch.setattr(build, "_build_base", failing)
    assert build.build().kernel.parent == folder
    assert "half" not in os.listdir(folder)


def test_builds_at_once_build_once(builder):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(build.build, [False] * 4))) == 1
    assert len(builder.suites) == 1


DAMAGE = {
    "truncated": lambda path: os.truncate(path, 3),
    "deleted": os.unlink,
    "altered": lambda path: path.write_bytes(path.read_bytes()[::-1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["vmlinux", "root.cpio", "busybox", "versions.json", "sha256.json"])
def test_a_damaged_file_is_noticed_and_rebuilt(builder, name, damage, capsys):
    file = build.build().kernel.with_name(name)
    content = file.read_bytes()
    DAMAGE[damage](file)
    assert not build.is_built() and build.versions() == {}
    build.build()
    assert file.read_bytes() == content and build.is_built()
    assert "is damaged" in capsys.readouterr().err


def test_openzfs_is_rebuilt_for_a_new_kernel(builder):
    shutil.rmtree(build.build(zfs=True).kernel.parent)
    builder.kernel = "6.1.0-2-amd64"
    build.build()
    assert build.versions(zfs=True)["kernel"] != builder.kernel
    build.build(zfs=True)
    assert build.versions(zfs=True)["kernel"] == builder.kernel


def test_only_openzfs_needs_backports(builder):
    build.build(zfs=True)
    assert ["bookworm-backports" in suites for suites in builder.suites] == [False, True]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """Real apt on a mirror that has versions 1 and 2 of `driver`. Gives the archive and version 1's hash."""
    require("apt-get", "dpkg-deb")
    mirror, hashes, index = tmp_path / "mirror", {}, ""
    mirror.mkdir()
    for version in "12":
        tree, deb = tmp_path / version, mirror / f"driver_{version}_all.deb"
        (tree / "DEBIAN").mkdir(parents=True)
        control = f"Package: driver\nVersion: {version}\nArchitecture: all\nMaintainer: -\nDescription: -\n"
        (tree / "DEBIAN/control").write_text(control)
        (tree / "version").write_text(version)
        debian.call("dpkg-deb", "--build", tree, deb)
        hashes[version] = hashlib.sha256(deb.read_bytes()).hexdigest()
        index += f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\nSHA256: {hashes[version]}\n\n"
    (mirror / "Packages").write_text(index)
    real = debian.call
    unsigned = ("-o", "Acquire::AllowInsecureRepositories=1", "-o", "APT::Get::AllowUnauthenticated=1")
    monkeypatch.setattr(debian, "mirror", lambda: f"copy:{mirror}")
    monkeypatch.setattr(
        debian, "call", lambda tool, *words, **k: real(tool, *unsigned * (tool == "apt-get"), *words, **k)
    )
    return debian.Archive(tmp_path / "apt", [("deb", "./")]), hashes["1"]


def test_the_pinned_version_is_taken_though_there_is_a_newer(archive, tmp_path):
    archive, sha256 = archive
    archive.unpack_pinned(tmp_path / "root", debian.Pin("driver", "1", sha256))
    assert (tmp_path / "root/version").read_text() == archive.versions["driver"] == "1"


@pytest.mark.parametrize(("version", "words"), [("2", "with SHA-256"), ("3", "another Debian mirror")])
def test_other_content_or_a_missing_version_is_refused(archive, tmp_path, version, words):
    archive, sha256 = archive
    with pytest.raises(debian.BuildError, match=f"needs driver {version}.*{words}"):
        archive.unpack_pinned(tmp_path / "root", debian.Pin("driver", version, sha256))
    assert not (tmp_path / "root").exists()
