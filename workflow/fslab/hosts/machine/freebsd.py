"""A FreeBSD machine's hardware and state."""

import re

from fslab.hosts.base import Host, Record
from fslab.hosts.machine.probes import answer, dataset_of, device_of, field, load, pool_devices, sysctl

BUSES = {"ada": "SATA", "da": "SCSI or USB", "nda": "NVMe", "nvd": "NVMe", "vtbd": "virtio"}


def hardware(host: Host) -> Record:
    values = sysctl(host, "hw.model", "hw.physmem", "kern.vm_guest")
    guest = values.get("kern.vm_guest", "none")
    return {
        "system": f"FreeBSD {host.facts.release}",
        "model": None if guest == "none" else "virtual machine",
        "cpu": values.get("hw.model", "").strip() or None,
        "memory_bytes": int(values["hw.physmem"]),
    }


def disks_under(host: Host, path: str) -> list[str]:
    """The disks that hold `path`."""
    if dataset := dataset_of(host, path):
        return disks_of(host, pool_devices(host, dataset.partition("/")[0]))
    return disks_of(host, [device_of(host, path) or ""])


def disks_of(host: Host, devices: list[str]) -> list[str]:
    """The disks under these devices; all of the machine's where a GEOM mirror or the like hides which."""
    providers = [name.removeprefix("/dev/").removesuffix(".eli") for name in devices]
    if any("/" in name for name in providers):
        rows = [line.split() for line in answer(host, "glabel", "status", "-s").splitlines()]
        labels = {row[0]: row[-1] for row in rows if row}
        providers = [labels.get(name, name) for name in providers]
    disks = [field(r"^([a-z]+\d+)", name) or "" for name in providers]
    if disks and all(disks):
        return list(dict.fromkeys(disks))
    return [disk for disk in sysctl(host, "kern.disks").get("kern.disks", "").split() if disk[:2] != "cd"]


def storage(host: Host, path: str) -> Record:
    """Of several disks, only what they have in common."""
    listing = answer(host, "geom", "disk", "list").split("Geom name: ")
    sections = {section.partition("\n")[0]: section for section in listing}
    disks = [_medium(name, sections.get(name, "")) for name in disks_under(host, path)]
    shared = {
        key: value for disk in disks for key, value in disk.items() if all(d[key] == value for d in disks)
    }
    return {
        "filesystem": field(r"\s(\S+)\s+\d+\s+-?\d+\s+-?\d+\s+\d+%", answer(host, "df", "-PT", path)),
        **shared,
    }


def _medium(name: str, section: str) -> Record:
    driver = re.sub(r"\d+$", "", name)
    rate = field(r"rotationrate: (\d+)", section)
    kind = rate and ("ssd" if rate == "0" else "rotating")
    return {
        "disk_medium": "virtual" if driver in ("md", "vtbd", "xbd") else kind,
        "disk_bus": BUSES.get(driver),
        "disk_model": field(r"descr: (?!\(null\))(.+)", section),
    }


def conditions(host: Host) -> Record:
    values = sysctl(host, "vm.loadavg", "hw.acpi.acline", "dev.cpu.0.temperature")
    celsius = field(r"([\d.]+)C", values.get("dev.cpu.0.temperature", ""))
    return {
        "power": {"1": "mains", "0": "battery"}.get(values.get("hw.acpi.acline", "")),
        "celsius": float(celsius) if celsius else None,
        "load": load(values),
    }
