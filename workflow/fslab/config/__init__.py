"""The one config loader: merge the layers, coerce what users type, then validate."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from fslab.config.text import Tree, merge, parse_assignments, read_file
from fslab.config.values import validated
from fslab.errors import UserError
from fslab.runtime.paths import ROOT

__all__ = [
    "STUDIES",
    "Config",
    "Tree",
    "dotted",
    "load",
    "merge",
    "parse_assignments",
    "read_file",
    "scale_settings",
    "schema",
]

# The one list of the studies, in the order of the paper. Each has a file in config/studies/.
STUDIES = ("compression", "images", "mail", "enumeration")


@dataclass(frozen=True)
class Config:
    """The resolved settings. `study[NAME]` is that study's section, filled in from the scale."""

    scale: str
    studies: list[str]
    measure: bool
    mail: str | None
    scratch: list[str]
    target: str | None
    sudo: bool
    remount: bool
    seed: int
    study: dict[str, Tree]
    article: str = "reference"
    labels: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)  # the studies' settings that the user gave, as dotted keys

    def asks_for(self, *settings: str) -> bool:
        """Whether to run an experiment that the default scale leaves out, given its keys under `study`."""
        prefixes = tuple(f"study.{setting}" for setting in settings)
        return self.scale != "default" or any(key.startswith(prefixes) for key in self.given)

    @property
    def scratch_labels(self) -> list[str]:
        """What a run calls each scratch folder, in the order of `scratch`."""
        return self.labels or [f"scratch {number}" for number in range(1, len(self.scratch) + 1)]


@cache
def _study_file(name: str) -> Tree:
    return dict(yaml.safe_load((ROOT / "config" / "studies" / f"{name}.yaml").read_bytes()))


@cache
def schema() -> Tree:
    """The whole schema, with each study's part in its place."""
    whole: Tree = yaml.safe_load((ROOT / "config" / "schema.yaml").read_bytes())
    keys = whole["properties"]
    keys["studies"]["items"]["enum"] = keys["studies"]["default"] = list(STUDIES)
    keys["study"]["properties"] = {name: _study_file(name)["schema"] for name in STUDIES}
    return whole


def scale_settings(scale: str) -> dict[str, Tree]:
    """What `Config.study` is at this scale, with no override."""
    presets = {name: _study_file(name)["scales"][scale] for name in STUDIES}
    return dict(validated({"study": presets}, schema())["study"])


def dotted(section: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Each setting below a section, with its whole key."""
    for name, value in section.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", value


def _require_agreement(config: Config) -> None:
    """Refuse settings that are each valid, but contradict one another."""
    if config.labels and len(config.labels) != len(config.scratch):
        raise UserError(
            f"labels has {len(config.labels)} and scratch has {len(config.scratch)} entries.\n"
            "Give one label for each scratch folder. Write ['a, b'] for a label that holds a comma."
        )


def load(*layers: Mapping[str, Any]) -> Config:
    """The defaults, then `config/config.yaml` of the project and of the working folder, then `layers`."""
    rules = schema()
    settings = {key: rule["default"] for key, rule in rules["properties"].items()}
    folders = () if os.environ.get("FSLAB_IGNORE_CONFIG_FILES") else (ROOT, Path.cwd())
    files = [folder / "config" / "config.yaml" for folder in folders]
    paired = False
    for layer in (*(read_file(path) for path in files if path.exists()), *layers):
        # Labels that were given together with their folders must not pass to other folders.
        if paired and "scratch" in layer:
            settings["labels"] = []
        if "labels" in layer:
            paired = "scratch" in layer
        settings = merge(settings, layer)
    scale = validated({"scale": settings["scale"]}, rules)["scale"]
    resolved = validated(merge({"study": scale_settings(scale)}, settings), rules)
    given, known = (dict(dotted(each["study"], "study")).keys() for each in (settings, resolved))
    config = Config(**resolved, given=sorted(given & known))
    _require_agreement(config)
    return config
