"""A whole run's report: where it was measured, how to repeat it, and each study's part."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fslab.analysis import latex
from fslab.analysis.choice import is_reference
from fslab.analysis.run_report.build import study_report
from fslab.analysis.run_report.model import StudyReport
from fslab.analysis.scope import disturbed
from fslab.config import STUDIES
from fslab.runs.disturbance import CURE
from fslab.runs.reading import Run
from fslab.runs.writing import SCAN

SYSTEMS = {"linux": "Linux", "darwin": "macOS", "freebsd": "FreeBSD"}
DISKS = {"ssd": "an SSD", "rotating": "a hard disk", "virtual": "a virtual disk"}


@dataclass(frozen=True)
class RunReport:
    run: str
    title: str
    date: str
    scale: str
    machine: str
    command: str
    cautions: list[str]
    studies: list[StudyReport]

    @property
    def how(self) -> str:
        """The words that follow "measured"."""
        return "with fslab scan" if self.scale == SCAN else f"at the {self.scale} scale"


def machine(run: Run) -> str:
    """The run's machine in one line."""
    if not run.info["machine"]:
        return f"{SYSTEMS[run.system]}, which could not be examined"
    facts = run.info["machine"][0]
    memory = latex.size(facts["memory_bytes"]) if facts.get("memory_bytes") else None
    hardware = [facts.get("model"), facts.get("cpu"), f"{facts['cores']} cores", memory]
    disks = [
        f"{label} is {each['filesystem'] or 'a volume'} on "
        + DISKS.get(each["disk_medium"], "a disk of unknown kind")
        for label, each in zip(run.scratch_labels, run.info["machine"], strict=False)
    ]
    system = f"{facts['system']}, kernel {facts['kernel']}"
    return "; ".join([system, ", ".join(filter(None, hardware)), *disks])


def _placeholders(run: Run) -> dict[str, str]:
    """The settings that a run does not record, since they name the reader's things."""
    config, count = run.info["config"], len(run.scratch_labels)
    folders = ",".join(f"FOLDER{number + 1}" for number in range(count)) if count > 1 else "FOLDER"
    known = {
        "target": "HOST" if config.get("remote") else "",
        "mail": "PATH" if config.get("own_mail") else "",
        "scratch": folders if count > 1 or config.get("own_scratch") else "",
    }
    private = {key: key.rpartition(".")[2].upper() for key in config.get("private", ())}
    return {key: word for key, word in known.items() if word} | private


def _as_typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def command(run: Run) -> str:
    """What to type to measure a run again. Words in capitals stand for the reader's own paths and names."""
    if is_reference(run.name):
        return f"./run --configfile {Path('config/reference', run.name)}.yaml"
    config = run.info["config"]
    if run.scale == SCAN:
        return "fslab scan IMAGE --keep NAME" + (" --target HOST" if config["remote"] else "")
    settings: dict[str, Any] = {
        "scale": run.scale,
        "studies": ",".join(config["studies"]),
        "seed": config["seed"],
    }
    settings |= {key: True for key in ("sudo", "remount") if config.get(key)}
    settings |= config.get("overrides", {}) | _placeholders(run)
    if any(label != f"scratch {number}" for number, label in enumerate(run.scratch_labels, 1)):
        settings["labels"] = run.scratch_labels
    words = [f"{key}={_as_typed(value)}" for key, value in settings.items()]
    return shlex.join(["./run", "--config", *words])


def cautions(run: Run) -> list[str]:
    """What a reader must know before trusting any of a run's numbers."""
    busy = [study for study in STUDIES if disturbed(study, run)]
    virtual = any(
        each.get("disk_medium") == "virtual" or each.get("model") == "virtual machine"
        for each in run.info["machine"]
    )
    found = {
        "It used stand-ins for the system's tools, so its numbers are not measurements.": run.info[
            "stand_in"
        ],
        "The smoke scale only tests the pipeline: its timings are too few to support any conclusion.": (
            run.scale == "smoke"
        ),
        "Some measurements failed.": run.info["failed"],
        f"Other work disturbed the timings of {latex.listed(busy)}, so they give no verdict or advice. "
        + CURE: busy,
        "In a virtual machine, a cold read may have come from the hypervisor's cache.": (
            virtual and run.scale != SCAN
        ),
    }
    return [sentence for sentence, applies in found.items() if applies]


def run_report(run: Run, ready: Mapping[str, StudyReport] | None = None) -> RunReport:
    """The report on a run. `ready` has the studies that a notebook has reported, with its own parameters."""
    studies = [(ready or {}).get(study) or study_report(study, run) for study in STUDIES if run.units(study)]
    typed = command(run)
    if run.scale != SCAN and not is_reference(run.name) and "overrides" not in run.info["config"]:
        typed += "  # and any study settings; this older run lists its parameters in run.json"
    title = run.label[0].upper() + run.label[1:]
    return RunReport(
        run.name, title, run.info["date"], run.scale, machine(run), typed, cautions(run), studies
    )
