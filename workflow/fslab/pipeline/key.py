"""The key under which a unit's results are stored: a hash of all that can change its numbers.

"What is measured again" in docs/config.md gives the rules.
"""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from fslab.hosts import machine, native
from fslab.hosts.site import Site
from fslab.pipeline import provenance
from fslab.runtime.paths import PACKAGE, ROOT
from fslab.studies.base import Unit
from fslab.volumes import software
from fslab.volumes.base import Volume

SHARED_CODE = [PACKAGE / name for name in ("studies/base.py", "volumes", "hosts", "traces.py")]
MODELS = {
    "mail": [PACKAGE / "zfsmodel"],
    "enumeration": [PACKAGE / "diskmodel", ROOT / "native" / "model"],
}
SOURCE_SUFFIXES = (".py", ".sh", ".c", ".h")


def source_files(study: str) -> list[Path]:
    """Our code that a study measures with, apart from its C programs. Editors' hidden files are left out."""
    files = []
    for place in (PACKAGE / "studies" / study, *SHARED_CODE, *MODELS.get(study, ())):
        if place.is_dir():
            files += [file for file in sorted(place.rglob("*")) if _is_source(file.relative_to(place))]
        else:
            files.append(place)
    return files


def _is_source(path: Path) -> bool:
    return path.suffix in SOURCE_SUFFIXES and not any(part.startswith(".") for part in path.parts)


def _source_digest(study: str) -> str:
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in source_files(study))).hexdigest()


def _hardware(site: Site) -> list[Any]:
    """The processor, and the memory in whole GiB, since the exact amount can differ between boots."""
    hardware = machine.SYSTEMS[site.host.facts.os].hardware(site.host)
    return [hardware["cpu"], round(hardware["memory_bytes"] / 2**30)]


def _software(site: Site, unit: Unit, obstacles: Collection[str]) -> dict[str, Any]:
    """Other people's code that takes part."""
    host = site.host
    subjects = {step.subject for step in unit.steps if step.label not in obstacles}
    volumes = [subject for subject in subjects if isinstance(subject, Volume)]
    found: dict[str, Any] = {
        "system": software.system_build(site),
        "compiler": [site.cached(native.compiler, lambda: native.compiler(host)), native.user_flags()],
        "volumes": sorted({line for volume in volumes for line in software.versions(volume)}),
        "trace readers": site.cached(provenance, lambda: provenance.installed(provenance.TRACE_READERS)),
    }
    if any(native.loads_codecs(program, host.facts.os) for program in unit.programs):
        found["codecs"] = site.cached(native.codec_libraries, lambda: native.codec_libraries(host))
    return found


def identity(site: Site, study: str, unit: Unit, obstacles: Collection[str]) -> dict[str, Any]:
    """All that the key stands for. Compare two of these to see why a unit is measured again."""
    facts = site.host.facts
    disks = site.cached(
        machine.storage, lambda: [machine.storage(site.host, s.parent) for s in site.scratches]
    )
    return {
        "unit": [unit.name, unit.parameters, unit.private, site.config.seed],
        "steps": [(step.label, step.name) for step in unit.steps],
        "target": [site.config.target, facts.os, facts.release, facts.machine, facts.cores],
        "hardware": site.cached(_hardware, lambda: _hardware(site)),
        "scratch": [[(scratch.root, scratch.label) for scratch in site.scratches], disks],
        "capabilities": [site.host.privileged, sorted(obstacles)],
        "sources": site.cached((_source_digest, study), lambda: _source_digest(study)),
        "programs": native.digest(["fs-sys", *unit.programs], facts.os),
        "software": _software(site, unit, obstacles),
    }


def unit_key(site: Site, study: str, unit: Unit, obstacles: Collection[str]) -> str:
    text = json.dumps(identity(site, study, unit, obstacles), sort_keys=True, default=str)
    return f"{unit.name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
