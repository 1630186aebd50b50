"""A scan as a run. It holds no name of a file, a volume, an image or a host."""

import datetime
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fslab import traces
from fslab.commands.keep import keep_run
from fslab.hosts import machine
from fslab.hosts.base import STAND_IN_MARKER, Host, Record
from fslab.pipeline import provenance
from fslab.runs.writing import SCAN, write_run

UNIT = "scan"

# How Apple's drivers and tools sign an APFS volume, and an HFS+ volume without and with a journal.
APPLE_SIGNATURES = (
    *("apfs_kext", "newfs_apfs", "fsck_apfs", "hfs_convert", "storagekitd", "diskmanagementd"),
    *("10.0", "HFSJ"),
)

COPIED = (
    *("filesystem", "case_sensitive", "encrypted", "time_machine", "snapshots"),
    *("capacity_bytes", "files", "dirs", "cache_bytes"),
)


def label(volume: Record) -> str:
    return f"volume-{volume['volume']}"


def facts(volume: Record) -> Record:
    """The columns that both rows of a volume share."""
    return {
        "unit": UNIT,
        "volume": label(volume),
        "evidence": "native" if volume["written_by"].startswith(APPLE_SIGNATURES) else "analogue",
        **{key: volume[key] for key in COPIED},
        "written_by": volume["written_by"].encode("ascii", "replace").decode(),
        "tree_bytes": volume["bytes"],
    }


def rows(volumes: Sequence[Record]) -> list[Record]:
    """The table `enumeration_scans`: for each volume that was read, its ordinary walk and its scan."""
    return [
        {
            **facts(volume),
            "way": way,
            **traces.counts(volume[f"{way}_trace"]),
            "trace": traces.encode(volume[f"{way}_trace"]),
        }
        for volume in volumes
        if "refused" not in volume
        for way in ("walk", "scan")
    ]


def _info(host: Host, volumes: Sequence[Record]) -> Record:
    made = {"date": datetime.date.today().isoformat(), "commit": provenance.commit()}
    records = [
        {"kind": UNIT, "name": label(each), "filesystem": each["filesystem"], "status": "ok"}
        | ({"status": "skipped", "reason": each["refused"]} if "refused" in each else {})
        for each in volumes
    ]
    unit = {
        "study": "enumeration",
        "name": UNIT,
        "parameters": {},
        **made,
        "seconds": round(sum(each.get("seconds", 0) for each in volumes), 1),
        "volumes": records,
        "conditions": [],
    }
    skipped = [
        {"study": "enumeration", "unit": UNIT, "volume": each["name"], "status": "skipped"}
        | {"reason": each["reason"]}
        for each in records
        if "reason" in each
    ]
    return {
        "config": {"scale": SCAN, "studies": ["enumeration"], "remote": not host.local, "labels": []},
        **made,
        "system": host.facts.os,
        # The disk under the working folder is not the one that was scanned.
        "machine": [machine.describe(host, "/") | dict.fromkeys(machine.storage(host, "/"))],
        "versions": provenance.versions(),
        "stand_in": host.has(STAND_IN_MARKER),
        "units": [unit],
        "skipped": skipped,
        "failed": [],
    }


def keep(host: Host, volumes: Sequence[Record], runs: Path, name: str) -> Path:
    """Store the scan as the kept run `runs/name`."""
    with tempfile.TemporaryDirectory() as folder:
        write_run(Path(folder), _info(host, volumes), {"enumeration_scans": rows(volumes)})
        return keep_run(Path(folder), runs, name)
