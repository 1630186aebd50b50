"""Describing a machine, and preparing a Mac's scratch folder."""

import json
import os
import plistlib
import socket
import time

import pytest

from fslab.errors import FslabError, UserError
from fslab.hosts import machine, plists
from fslab.hosts.local import LocalHost
from fslab.hosts.machine import darwin
from fslab.volumes import apple_scratch
from fslab.volumes.counters import device_bytes_read, pool_bytes_read
from standins.common import HOST_NAME


def sysctl_values(path):
    return dict(line.split(": ", 1) for line in path.read_text().splitlines())


def test_describes_this_machine_without_naming_it(scratch_parent):
    found = machine.describe(LocalHost(), str(scratch_parent))
    assert found["memory_bytes"] == pytest.approx(
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), rel=0.05
    )
    assert found["filesystem"] and found["system"] and "cc" in found["tools"]
    assert socket.gethostname() not in json.dumps(found).replace('"', " ").split()
    assert machine.conditions(LocalHost())["load"] >= 0


def test_describes_a_mac(mac, scratch_parent):
    found = machine.describe(LocalHost(), str(scratch_parent))
    assert (
        found.items() >= {"system": "macOS 26.0.1", "cpu": "Apple M1 Max", "memory_bytes": 32 << 30}.items()
    )
    assert [found[key] for key in ("filesystem", "disk_medium", "disk_model")] == [
        "apfs",
        "ssd",
        "APPLE SSD AP2048R",
    ]
    assert not any(word in json.dumps(found) for word in (HOST_NAME, "Someone", "/var/tmp"))
    assert machine.conditions(LocalHost()) == {
        "power": "mains",
        "throttled": None,
        "celsius": None,
        "load": 1.52,
    }

    mac.pitfalls = dict.fromkeys(["battery", "throttled", "missing_keys"], True)
    assert machine.conditions(LocalHost()).items() >= {"power": "battery", "throttled": True}.items()
    assert machine.storage(LocalHost(), str(scratch_parent))["disk_medium"] is None


@pytest.mark.parametrize("filesystem", ["ufs", "zfs"])
def test_describes_freebsd(freebsd, scratch_parent, filesystem):
    freebsd.pitfalls["root_on_ufs"] = filesystem == "ufs"
    found = machine.describe(LocalHost(), str(scratch_parent))
    assert [found[key] for key in ("filesystem", "disk_medium", "disk_bus")] == [
        filesystem,
        "rotating",
        "SATA",
    ]
    assert found["tools"].get("zfs", "").startswith("zfs-2.2.7") == (filesystem == "zfs")
    assert not any(word in json.dumps(found) for word in (HOST_NAME, "SERIAL", "zroot"))
    assert machine.conditions(LocalHost()) == {
        "power": "mains",
        "throttled": None,
        "celsius": 41.0,
        "load": 0.33,
    }
    if filesystem == "zfs":
        assert device_bytes_read(LocalHost(), str(scratch_parent)) is None
        assert pool_bytes_read(LocalHost(), "zroot") > 0
    else:
        assert device_bytes_read(LocalHost(), str(scratch_parent)) > 0
    assert freebsd.called("iostat") == [["iostat", "-I", "-x", "ada0"]]


def test_a_pool_over_unlike_disks_has_no_one_medium(freebsd):
    freebsd.pitfalls = {"unlabelled": True}
    assert machine.storage(LocalHost(), "/")["disk_medium"] is None
    pool_bytes_read(LocalHost(), "zroot")
    assert freebsd.called("iostat") == [["iostat", "-I", "-x", "ada0", "ada1"]]


@pytest.mark.parametrize(
    ("name", "medium", "bus"),
    [
        ("internal-ssd", "ssd", "PCI-Express"),
        ("apfs-container", "ssd", "PCI-Express"),
        ("usb-bridge", None, "USB"),
    ],
)
def test_reads_real_diskutil_output(samples, name, medium, bus):
    output = b"a warning\n" + (samples / "diskutil" / f"info-{name}.plist").read_bytes() + b"a trailer\n"
    found = darwin.medium(plists.parse(output, "diskutil"))
    assert (found["disk_medium"], found["disk_bus"]) == (medium, bus)


def test_reads_a_real_macs_sysctl(samples, mac):
    mac.sysctl = sysctl_values(samples / "sysctl" / "macos-10.14.txt")
    found = machine.describe(LocalHost(), "/") | machine.conditions(LocalHost())
    assert (found["memory_bytes"], found["load"], found["model"]) == (17179869184, 2.57, None)


def test_reads_a_real_freebsds_sysctl(samples, freebsd):
    freebsd.sysctl = sysctl_values(samples / "sysctl" / "freebsd-12.1.txt")
    found = machine.describe(LocalHost(), "/") | machine.conditions(LocalHost())
    assert (found["memory_bytes"], found["load"], found["power"]) == (2107092992, 0.33, None)
    assert found["cpu"] == "Intel(R) Core(TM) i5-8279U CPU @ 2.40GHz"


@pytest.mark.parametrize(
    "output", [b"", b"Usage: hdiutil", plistlib.dumps({"a": 1})[:-20], b"<?xml <</plist>"]
)
def test_output_that_is_no_property_list_names_the_tool(output):
    with pytest.raises(FslabError, match="hdiutil did not answer"):
        plists.parse(output, "hdiutil")


def test_a_mac_is_kept_awake_for_the_block_alone(mac, monkeypatch):
    host, started = LocalHost(), []
    assert host.facts.os == "darwin"
    start = host.start
    monkeypatch.setattr(host, "start", lambda argv: started.append(start(argv)) or started[-1])
    with machine.keep_awake(host):
        while not mac.called("caffeinate") and started[0].running:
            time.sleep(0.01)
        assert started[0].running
    assert not started[0].running


def test_a_synced_scratch_folder_is_refused(mac):
    host = LocalHost()
    mac.xattrs = {"/Users/a/Documents": ["com.apple.macl", "com.apple.file-provider-domain-id"]}
    mac.xattrs["/Users/a/Work"] = ["com.apple.macl"]
    for synced in (
        "Documents",
        "Documents/lab/x",
        "Library/Mobile Documents/x",
        "Library/CloudStorage/Dropbox",
    ):
        with pytest.raises(UserError, match="synced by iCloud"):
            apple_scratch.check(host, f"/Users/a/{synced}")
    apple_scratch.check(host, "/Users/a/Work/Documents")


def test_only_our_folder_is_excluded_and_only_once(mac, scratch_parent):
    for _ in range(2):
        apple_scratch.prepare(LocalHost(), str(scratch_parent))
    assert mac.called("tmutil") == [["tmutil", "addexclusion", str(scratch_parent)]]


def test_a_failed_exclusion_is_a_warning(mac, scratch_parent, capsys):
    mac.pitfalls["tmutil_denied"] = True
    apple_scratch.prepare(LocalHost(), str(scratch_parent))
    assert "Time Machine may back up" in capsys.readouterr().err


def test_other_systems_need_no_preparation(freebsd, scratch_parent):
    apple_scratch.check(LocalHost(), "/Library/CloudStorage/x")
    apple_scratch.prepare(LocalHost(), str(scratch_parent))
    assert os.listdir(scratch_parent) == []
