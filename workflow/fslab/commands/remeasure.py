"""Measuring the reference runs again, and building the article from the new ones."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from fslab import config
from fslab.analysis.choice import reference_runs
from fslab.commands.keep import copy_run
from fslab.config.arguments import layers
from fslab.errors import FslabError, UserError
from fslab.hosts.guest.build import build, unavailable
from fslab.runs.reading import load_run
from fslab.runtime.console import say
from fslab.runtime.paths import ROOT

FOLDER = Path("results/reference")
KEPT = ROOT / "data" / "runs"


def _run(folder: Path, *arguments: str | Path, **variables: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "fslab", "run", "--directory", folder, *arguments]
    if subprocess.run(command, env=os.environ | variables, check=False).returncode:
        raise FslabError(f"The run in {folder} did not finish. Give the same command again to resume it.")


def _store(name: str, source: Path) -> None:
    shutil.rmtree(FOLDER / "runs" / name, ignore_errors=True)
    copy_run(source, FOLDER / "runs", name)


def _measure(name: str, files: Sequence[Path], settings: Sequence[str], dry_run: bool) -> None:
    files = [ROOT / "config" / "reference" / f"{name}.yaml", *files]
    chosen = config.load(*layers(files, settings))
    if (
        load_run(KEPT / name, name).has("enumeration_drives")
        and not chosen.study["enumeration"]["drive_traces"]
    ):
        say(
            f"Skipped the reference run {name}: it needs real drives' traces, which are not part of fslab.\n"
            "Add study.enumeration.drive_traces=FOLDER, as a full path. See docs/disk-model.md."
        )
        return
    say(f"Measuring the reference run {name}.")
    if (
        "mail" in chosen.studies
        and (chosen.study["mail"]["sized"]["in_guest"] or chosen.study["mail"]["checked"]["cases"])
        and not (dry_run or unavailable())
    ):
        build(zfs=True)
    # Each has a working folder of its own, so that no two reference runs share a measurement.
    work = FOLDER / "work" / name
    _run(
        work,
        "measure",
        *["--dry-run"] * dry_run,
        "--configfile",
        *files,
        "--config",
        "measure=true",
        *settings,
    )
    if not dry_run:
        _store(name, work / "results" / "run")
        old, new = (load_run(base / name, name).info["tables"] for base in (KEPT, FOLDER / "runs"))
        if lacking := [table for table in old if table not in new]:
            say(
                f"The new {name} lacks {', '.join(lacking)}. The article takes such data from another "
                "reference run or, if none has it, marks what rests on it."
            )


def measure_again(only: Sequence[str], files: Sequence[Path], settings: Sequence[str], dry_run: bool) -> None:
    """Measure the runs in `only`, or all of them. Those in data/runs stay as they are."""
    names = list(dict.fromkeys(name for names in reference_runs().values() for name in names))
    if unknown := [name for name in only if name not in names]:
        raise UserError(f"There is no reference run called {unknown[0]}.\nChoose from {', '.join(names)}.")
    # A reference run uses neither the reader's mail nor the reader's target, unless this command names them.
    os.environ["FSLAB_IGNORE_CONFIG_FILES"] = "1"
    for name in only or names:
        _measure(name, files, settings, dry_run)
    if not dry_run:
        for name in (name for name in names if not (FOLDER / "runs" / name).exists()):
            say(f"{name} was not measured again, so the article uses the kept one.")
            _store(name, KEPT / name)
        _run(FOLDER, "--config", "measure=false", FSLAB_KEPT_RUNS=str((FOLDER / "runs").absolute()))
        print(f"The new runs are in {FOLDER / 'runs'}, and their article is {FOLDER / 'results/paper.pdf'}.")
