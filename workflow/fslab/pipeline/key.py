"""The key under which a unit's results are stored: a hash of all that can change its numbers.

"What is measured again" in docs/config.md gives the rules.
"""

import hashlib
import importlib
import json
import sys
from collections.abc import Collection
from functools import cache
from typing import Any

from fslab.hosts import guest, machine, native
from fslab.hosts.scratch import Scratch
from fslab.hosts.site import Site
from fslab.pipeline import provenance
from fslab.pipeline.essence import c_essence, shell_essence
from fslab.pipeline.reachable import Name, name_of, reachable, scripts_beside
from fslab.studies.base import Unit
from fslab.volumes import apple_scratch, software, trace
from fslab.volumes.base import Volume


def _volumes(unit: Unit, obstacles: Collection[str]) -> set[Volume]:
    subjects = {step.subject for step in unit.steps if step.label not in obstacles}
    return {subject for subject in subjects if isinstance(subject, Volume)}


def _python(site: Site, study: str, unit: Unit, volumes: Collection[Volume]) -> dict[Name, str]:
    """The code that plans the unit and runs its steps, on its volumes and its host."""
    planner = unit.planner or importlib.import_module(f"fslab.studies.{study}").units
    kinds = {type(volume) for volume in volumes}
    roots = [*map(name_of, (planner, Site, Scratch, type(site.host), apple_scratch.prepare, *kinds))]

    def is_unused(user: Name, used: Name) -> bool:
        """A study's conditions name volumes for all units and systems. Those in use are among the roots."""
        if not user.module.endswith(".conditions"):
            return False
        thing = getattr(sys.modules.get(used.module), used.name, None)
        return isinstance(thing, type) and issubclass(thing, Volume)

    systems = frozenset([site.host.facts.os])
    code = reachable(roots, systems, is_unused)
    # The guest is a second host, and runs Linux whatever the target does.
    return reachable(roots, systems | {"linux"}, is_unused) if name_of(guest.Guest) in code else code


@cache
def _c(program: str, system: str) -> list[str]:
    """How a program is compiled, and from what."""
    sources = "\0".join(c_essence(path.read_text()) for path in native.sources(program, system))
    return [*native.arguments(program, system, ""), hashlib.sha256(sources.encode()).hexdigest()]


def _software(site: Site, unit: Unit, volumes: Collection[Volume], code: Collection[Name]) -> dict[str, Any]:
    """Other people's code that takes part."""
    host = site.host
    found: dict[str, Any] = {
        "system": software.system_build(site),
        "compiler": [site.cached(native.compiler, lambda: native.compiler(host)), native.user_flags()],
        "volumes": sorted({line for volume in volumes for line in software.versions(volume)}),
    }
    if any(native.loads_codecs(program, host.facts.os) for program in unit.programs):
        found["codecs"] = site.cached(native.codec_libraries, lambda: native.codec_libraries(host))
    if name_of(guest.Guest) in code:
        found["guest"] = guest.identity(zfs=any(volume.kind == "zfs-guest" for volume in volumes))
    if name_of(trace.opened) in code:
        found["trace readers"] = site.cached(trace, lambda: provenance.installed(provenance.TRACE_READERS))
    return found


def identity(site: Site, study: str, unit: Unit, obstacles: Collection[str]) -> dict[str, Any]:
    """All that the key stands for. Compare two of these to see why a unit is measured again."""
    facts, volumes = site.host.facts, _volumes(unit, obstacles)
    code = _python(site, study, unit, volumes)
    disks = site.cached(
        machine.storage, lambda: [machine.storage(site.host, s.parent) for s in site.scratches]
    )
    return {
        "unit": [unit.name, unit.parameters, unit.private, site.config.seed],
        "steps": [(step.label, step.name) for step in unit.steps],
        "target": [site.config.target, facts.os, facts.release, facts.machine, facts.cores],
        "scratch": [[(scratch.root, scratch.label) for scratch in site.scratches], disks],
        "capabilities": [site.host.privileged, sorted(obstacles)],
        "python": {f"{found.module}:{found.name}": digest for found, digest in code.items()},
        "shell": sorted(shell_essence(script.read_text()) for script in scripts_beside(code)),
        "c": {program: _c(program, facts.os) for program in ("fs-sys", *unit.programs)},
        "software": _software(site, unit, volumes, code),
    }


def unit_key(site: Site, study: str, unit: Unit, obstacles: Collection[str]) -> str:
    text = json.dumps(identity(site, study, unit, obstacles), sort_keys=True, default=str)
    return f"{unit.name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
