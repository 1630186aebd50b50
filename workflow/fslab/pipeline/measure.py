"""Running one measuring job: its steps in order, each volume failing or being skipped on its own."""

import hashlib
import os
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fslab.errors import FslabError, Unavailable
from fslab.hosts import machine, software
from fslab.hosts.base import STAND_IN_MARKER
from fslab.hosts.site import Site
from fslab.pipeline import progress, provenance
from fslab.pipeline.checkpoint import Checkpoint
from fslab.pipeline.plan import Planned
from fslab.pipeline.privacy import public_failure, public_reason
from fslab.pipeline.stored import CHECKPOINT, KEPT_STEPS, write_results
from fslab.runs.disturbance import CURE, crowded, overloaded
from fslab.runtime import guard
from fslab.runtime.console import say
from fslab.studies.base import Row, Step
from fslab.volumes import apple_scratch

MEASURED = ("native", "analogue")


def _flatten(row: Row) -> dict[str, Any]:
    kind = row.values.get("input_evidence") if row.evidence == "modelled" else row.evidence
    if kind not in MEASURED:
        raise ValueError(f"a row of {row.table} does not say what kind of evidence it rests on")
    return {"table": row.table, "values": {"evidence": row.evidence, **row.values}}


def _interrupted(error: BaseException | None) -> bool:
    """Whether an error arose in cleaning up after Ctrl-C, which it must not hide."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _interrupted(error.__context__))


class Measurement:
    """One attempt at a job. What earlier attempts finished is not done again."""

    def __init__(self, site: Site, planned: Planned, folder: Path) -> None:
        self.site = site
        self.planned = planned
        self.folder = folder
        self.checkpoint = Checkpoint(folder / CHECKPOINT)
        (folder / KEPT_STEPS).unlink(missing_ok=True)
        self.software: str | None = None  # what was installed when a step first found something missing
        self.gaps: dict[str, dict[str, str]] = {}  # for each volume that is not ok: status, reason, detail
        self.free_cpu: float | None = None  # at the last look
        self.warned = False

    def _skip(self, label: str, reason: str) -> None:
        public = public_reason(reason, self.site, self.planned.unit.private)
        self.gaps[label] = {"status": "skipped", "reason": public, "detail": reason}

    def _fail(self, label: str, step: str, error: Exception) -> None:
        detail = str(error) if isinstance(error, FslabError | OSError) else repr(error)
        self.gaps[label] = {"status": "failed", "reason": public_failure(detail, step), "detail": detail}
        say(f"{self.planned.title}: {label} failed: {detail}")
        with suppress(OSError), (self.folder / "errors.log").open("a", errors="backslashreplace") as log:
            traceback.print_exception(error, file=log)
        if guard.interrupted() or _interrupted(error):
            raise KeyboardInterrupt

    def _look_at_cpu(self) -> float:
        self.free_cpu = round(float(self.site.host.program("fs-sys", "idle")[0]["free_cpu"]), 2)
        return self.free_cpu

    def _rows_of(self, step: Step) -> list[dict[str, Any]]:
        if self.planned.job:
            return [_flatten(row) for row in step.work()]
        before = self.free_cpu or self._look_at_cpu()
        rows = list(step.work())
        # The kernel may still be finishing our own work, so one busy reading proves nothing.
        free = {"free_cpu": max(before, self._look_at_cpu())}
        return [_flatten(replace(row, values={**row.values, **free})) for row in rows]

    def _attempt(self, step: Step) -> None:
        began = time.monotonic()
        try:
            rows = self._rows_of(step)
            self.checkpoint.add(step.label, step.name, time.monotonic() - began, rows)
        except Unavailable as reason:
            self._skip(step.label, str(reason))
            self.software = self.software or software.fingerprint(self.site.host)
        except Exception as error:
            self._fail(step.label, step.name, error)
            # What is shared may have broken too. The journal still holds whatever could not be undone.
            with suppress(FslabError):
                self.site.release_shared()

    def _pending(self) -> list[Step]:
        steps = self.planned.unit.steps
        return [s for s in steps if s.label not in self.gaps and not self.checkpoint.has(s.label, s.name)]

    def _run_pending(self) -> None:
        try:
            for step in self._pending():
                if step.label not in self.gaps:
                    self.site.require_locks()
                    progress.starting(self.planned.title, f"{step.label}, {step.name}")
                    self._attempt(step)
                    self._warn_if_disturbed()
                progress.advance(self.planned.wall_seconds(step.seconds))
                if guard.interrupted():
                    raise KeyboardInterrupt
        finally:
            self.site.release_shared()

    def _record_conditions(self, described: list[dict[str, Any]]) -> None:
        self.checkpoint.add_conditions(described, machine.conditions(self.site.host))
        self._warn_if_disturbed()

    def _warn_if_disturbed(self) -> None:
        """Say it once, and as early as it shows, so that the user can still stop the other work."""
        if self.planned.job or self.warned:
            return
        free = [row["values"].get("free_cpu", 1) for step in self.checkpoint.steps for row in step["rows"]]
        if crowded(free) or overloaded(self.checkpoint.conditions, self.site.host.facts.cores):
            self.warned = True
            say(f"{self.planned.title}: other work is disturbing its timings, which can void them.\n{CURE}")

    def _run_steps(self) -> None:
        site = self.site
        for scratch in site.scratches:
            apple_scratch.prepare(site.host, scratch.root)
        described = [machine.describe(site.host, scratch.root) for scratch in site.scratches]
        self._record_conditions(described)
        try:
            self._run_pending()
        except KeyboardInterrupt:
            # The finished steps are kept, so the load that they ran under must be too.
            with suppress(FslabError, OSError):
                self._record_conditions(described)
            raise
        self._record_conditions(described)
        if not self.failed:
            site.discard_checkpoints()

    @property
    def failed(self) -> bool:
        return any(gap["status"] == "failed" for gap in self.gaps.values())

    def run(self, bin: str = "") -> None:
        """Measure, and write the job's record whatever fails. Only an interruption escapes."""
        for label, reason in self.planned.obstacles.items():
            self._skip(label, reason)
        # These are asked for first, since the target may be gone by the end.
        stand_in = self.site.host.has(STAND_IN_MARKER)
        volumes = {s.label: s.subject for s in self.planned.unit.steps}
        described = {name: {} if isinstance(v, str) else v.describe() for name, v in volumes.items()}
        owner = hashlib.sha256(os.fsencode(self.folder.absolute())).hexdigest()[:16]
        opened = self.site.open(self.planned.unit.programs, owner, bin, alone=not self.planned.job)
        try:
            with opened, machine.keep_awake(self.site.host):
                self._run_steps()
                described |= {name: v.describe() for name, v in volumes.items() if not isinstance(v, str)}
        except (FslabError, OSError) as error:
            if guard.interrupted():
                raise
            for label in dict.fromkeys(step.label for step in self._pending()) or ["clean-up"]:
                described.setdefault(label, {})
                self._fail(label, "using the target", error)
        self._write(described, stand_in)

    def _write(self, described: dict[str, Any], stand_in: bool) -> None:
        unit = self.planned.unit
        tables: dict[str, list[dict[str, Any]]] = {}
        stored = {(each["volume"], each["step"]): each for each in self.checkpoint.steps}
        finished = [(s, stored[s.label, s.name]) for s in unit.steps if (s.label, s.name) in stored]
        for step, result in finished:
            for row in result["rows"]:
                origin = {"unit": unit.name, "volume": step.label}
                tables.setdefault(f"{self.planned.study}_{row['table']}", []).append(origin | row["values"])
        record = {
            "study": self.planned.study,
            "name": unit.name,
            "parameters": unit.parameters,
            "date": datetime.now(UTC).date().isoformat(),
            "job": self.planned.job,
            "spans": [(result["ended"] - result["seconds"], result["ended"]) for _, result in finished],
            "estimated_seconds": round(self.planned.seconds, 1),
            "commit": provenance.commit(),
            "versions": provenance.versions(),
            "system": self.site.host.facts.os,
            "stand_in": stand_in,
            "software": self.software,
            "machine": self.checkpoint.machine,
            "conditions": self.checkpoint.conditions,
            "volumes": [
                {**description, "name": name, **self.gaps.get(name, {"status": "ok"})}
                for name, description in described.items()
            ],
        }
        write_results(self.folder, record, tables)
        if self.failed:
            return
        if self.software:
            self.checkpoint.path.replace(self.folder / KEPT_STEPS)
        else:
            self.checkpoint.path.unlink()
