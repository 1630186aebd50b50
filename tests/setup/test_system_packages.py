"""What set-up does to a machine, by the real apt and dpkg on a root folder and a mirror of the test's own."""

import hashlib
import os
import subprocess
import sys

import pytest

from fslab.setup import packages
from support.environment import require

pytestmark = pytest.mark.root

# Empty folders hide this machine's own ZFS and sshd, and take whatever is written to /usr/sbin.
SANDBOX = """
for folder in /usr/local/sbin /sys/module /etc/init.d; do mount -t tmpfs none "$folder" || exit; done
mount --bind "$1/sbin" /usr/sbin && shift && exec "$@"
"""
PROVIDE = """
import sys
from fslab.setup import needs, packages
packages.provide(needs.Needs(frozenset(sys.argv[1:])))
"""
DAEMON = "touch /etc/init.d/{0}; invoke-rc.d {0} start; deb-systemd-invoke start {0}; update-initramfs -u"
LOGGED = ("invoke-rc.d", "deb-systemd-invoke", "update-initramfs", "update-rc.d")


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.index = ""
        root = folder / "root"
        for part in (
            "etc/apt/apt.conf.d",
            "etc/apt/preferences.d",
            "var/lib/dpkg",
            "var/lib/apt/lists/partial",
        ):
            (root / part).mkdir(parents=True)
        for part in ("root/var/cache/apt/archives/partial", "root/var/log/apt", "mirror", "sbin"):
            (folder / part).mkdir(parents=True)
        (root / "var/lib/dpkg/status").touch()
        (root / "etc/apt/sources.list").write_text(f"deb [trusted=yes] copy:{folder}/mirror ./\n")
        self.dpkg = [
            f"--root={root}",
            f"--log={folder}/dpkg.log",
            "--force-script-chrootless",
            "--force-unsafe-io",
        ]
        options = "".join(f'DPkg::Options:: "{option}";\n' for option in self.dpkg)
        (folder / "apt.conf").write_text(f'Dir "{root}";\nAPT::Sandbox::User "root";\n{options}')
        (folder / "calls").touch()
        for name in (*LOGGED, "ldconfig", "start-stop-daemon"):
            (folder / "sbin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >>"{folder}/calls"\n')
            (folder / "sbin" / name).chmod(0o755)
        self.environment = os.environ | {
            "APT_CONFIG": f"{folder}/apt.conf",
            "DPKG_ADMINDIR": f"{root}/var/lib/dpkg",
            "FSLAB_APT_UPGRADE": "",
            "PATH": "/usr/sbin:/usr/bin:/bin",
        }

    def offer(self, name, version=1, script="", **fields):
        """Put a package on the mirror."""
        tree, deb = self.folder / f"{name}-{version}/DEBIAN", self.folder / f"mirror/{name}_{version}.deb"
        tree.mkdir(parents=True)
        fields |= {"Version": version, "Architecture": "all", "Maintainer": "-", "Description": "-"}
        control = f"Package: {name}\n" + "".join(f"{key}: {value}\n" for key, value in fields.items())
        (tree / "control").write_text(control)
        (tree / "postinst").write_text(f"#!/bin/sh\n{script}\n")
        (tree / "postinst").chmod(0o755)
        subprocess.run(["dpkg-deb", "-Znone", "--build", tree.parent, deb], check=True, capture_output=True)
        sha256 = hashlib.sha256(deb.read_bytes()).hexdigest()
        self.index += f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\nSHA256: {sha256}\n\n"
        (self.folder / "mirror/Packages").write_text(self.index)
        return deb

    def start(self, *argv):
        argv = ["unshare", "--mount", "sh", "-c", SANDBOX, "sh", self.folder, *argv]
        return subprocess.Popen(
            argv, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    def run(self, *argv):
        with self.start(*argv) as process:
            output = process.communicate(timeout=120)[0].decode()
        assert process.returncode == 0, output
        return output

    def has(self, name, how="--install", **details):
        """The user installed this package earlier."""
        self.run("dpkg", *self.dpkg, how, self.offer(name, **details))

    def set_up(self, *names):
        return self.run(sys.executable, "-c", PROVIDE, *names)

    @property
    def packages(self):
        rows = self.run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}=${Version}\n")
        return {row.removeprefix("installed ") for row in rows.splitlines()}

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    require("apt-get", "dpkg-deb")
    return Machine(tmp_path)


def test_no_daemon_is_started_or_left_enabled_and_no_policy_is_written(machine):
    look = f'ls /usr/sbin >"{machine.folder}/seen"; '
    machine.offer("zfs-fuse", script=look + DAEMON.format("zfs-fuse"))
    machine.offer("openssh-server", script=DAEMON.format("ssh"))
    machine.set_up("zfs-fuse", "openssh-server")
    assert machine.packages == {"zfs-fuse=1", "openssh-server=1"}
    assert sorted(machine.calls) == ["update-rc.d ssh disable", "update-rc.d zfs-fuse disable"]
    assert "policy-rc.d" not in (machine.folder / "seen").read_text()


def test_a_new_daemon_is_disabled_though_another_package_fails(machine):
    machine.offer("zfs-fuse", script=DAEMON.format("zfs-fuse"))
    machine.offer("gcc", script="exit 1")
    assert "Carrying on" in machine.set_up("zfs-fuse", "gcc")
    assert machine.calls == ["update-rc.d zfs-fuse disable"]


def test_the_users_half_installed_sshd_is_neither_configured_nor_disabled(machine):
    machine.has("openssh-server", "--unpack", script=DAEMON.format("ssh"))
    machine.offer("tcsh")
    assert "would configure the half-installed openssh-server" in machine.set_up("openssh-server", "tcsh")
    assert (machine.packages, machine.calls) == ({"unpacked openssh-server=1"}, [])


@pytest.mark.parametrize(
    ("relation", "harm"), [({"Conflicts": "theirs"}, "remove"), ({"Depends": "theirs (>= 2)"}, "upgrade")]
)
def test_only_the_package_that_would_change_another_is_left_out(machine, relation, harm):
    machine.has("theirs")
    machine.offer("theirs", version=2)
    machine.offer("fuse3", **relation)
    machine.offer("gcc")
    assert f"Not installing fuse3: apt would {harm} theirs." in machine.set_up("fuse3", "gcc")
    assert machine.packages == {"theirs=1", "gcc=1"}


def test_upgrades_can_be_allowed_but_removals_cannot(machine):
    machine.has("theirs")
    machine.offer("theirs", version=2)
    machine.offer("gcc", Depends="theirs (>= 2)")
    machine.offer("fuse3", Conflicts="theirs")
    machine.environment["FSLAB_APT_UPGRADE"] = "1"
    machine.set_up("fuse3", "gcc")
    assert machine.packages == {"theirs=2", "gcc=1"}


@pytest.mark.parametrize("package", ["zfsutils-linux", "zfs-dkms"])
def test_zfs_fuse_is_not_asked_for_beside_openzfs(machine, package):
    machine.has(package)
    machine.offer("zfs-fuse")
    machine.offer("gcc")
    machine.set_up("zfs-fuse", "gcc")
    assert machine.packages == {f"{package}=1", "gcc=1"}


def test_a_renamed_package_is_not_missing(machine):
    machine.has("libelf1t64", Provides="other, libelf1 (= 1)")
    assert machine.set_up("libelf1") == ""


def test_two_set_ups_at_once_both_succeed(machine):
    machine.offer("zfs-fuse", script=DAEMON.format("zfs-fuse"))
    machine.offer("gcc")
    both = [machine.start("sh", packages.INSTALL, *names) for names in (["zfs-fuse"], ["zfs-fuse", "gcc"])]
    outputs = [process.communicate(timeout=120)[0] for process in both]
    assert [process.returncode for process in both] == [0, 0], outputs
    assert machine.packages == {"zfs-fuse=1", "gcc=1"}
    assert machine.calls == ["update-rc.d zfs-fuse disable"]
