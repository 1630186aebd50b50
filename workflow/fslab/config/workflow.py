"""Getting the settings into the Snakefile as they were typed.

Snakemake's own `config` is of no use for that: it has 8 for `010`, 2.1 for `2.10` and `/x` for `/x #2`.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from fslab import config
from fslab.config.arguments import layers, split
from fslab.config.text import Tree
from fslab.errors import UserError
from fslab.runtime.paths import ROOT

# Holds the settings that `fslab run` has read, and kept from Snakemake.
LAYERS_VARIABLE = "FSLAB_SETTINGS"


def snakemake_command(words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that stand for `fslab run WORDS`."""
    given = split(words)
    environment = os.environ | {LAYERS_VARIABLE: json.dumps(layers(given.files, given.assignments))}
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores=4"]
    # Otherwise a profiles/default in the working folder would take the place of ours.
    profile = ["--workflow-profile", str(ROOT / "profiles" / "default")]
    return [*snakemake, *profile, *given.others], environment


def _refuse_pipes(files: Sequence[str | Path]) -> None:
    for file in map(Path, files):
        if file.is_fifo():
            raise UserError(
                f"The config file {file} is a pipe, which cannot be read twice.\nUse an ordinary file."
            )


def run_config(words: Sequence[str]) -> config.Config:
    """The settings that `fslab run WORDS` will have, apart from a profile's. It writes nothing."""
    given = split(words)
    _refuse_pipes(given.files)
    typed = layers(given.files, given.assignments)
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--directory", "-d", nargs="?", default=".")
    folder = parser.parse_known_args(given.others)[0].directory or "."
    # A folder that Snakemake has yet to make has no config.yaml of its own.
    with chdir(folder if os.path.isdir(folder) else ROOT):
        return config.load(*typed)


def _ends_with(whole: Sequence[str], end: Sequence[str]) -> bool:
    return list(whole[len(whole) - len(end) :]) == list(end)


def _given_to_snakemake(workflow: Any) -> list[Tree]:
    """Read again whatever settings Snakemake itself has read: from its command line, a profile or its API."""
    read = workflow.config_settings
    files, words = list(read.configfiles), list(read.config_args)
    # Of a repeated option Snakemake keeps only the last.
    typed = split(sys.argv[1:]) if files or words else split([])
    if files and len(typed.files) > len(files):
        if workflow.overwrite_workdir:
            raise UserError(
                "Snakemake drops all but the last --configfile.\nName all files after one of them."
            )
        files = list(typed.files)
    _refuse_pipes(files)
    if words and _ends_with(typed.assignments, words):
        return layers(files, typed.assignments)
    # Values given to the API were never text, and Snakemake has made up these words from them.
    if words == type(read)(config=read.config).config_args:
        return [*layers(files, []), dict(read.config)]
    return layers(files, words)


def workflow_config(workflow: Any) -> config.Config:
    """The settings of a run, from the Snakefile's `workflow`. Bad ones are a `UserError`."""
    return config.load(*_given_to_snakemake(workflow), *json.loads(os.environ.get(LAYERS_VARIABLE, "[]")))
