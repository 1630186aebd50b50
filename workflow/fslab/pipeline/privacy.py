"""Keeping names and paths out of a run."""

import errno
import os
import re
from collections.abc import Iterator
from typing import Any

from fslab.config import Config, dotted, schema
from fslab.hosts.site import Site

# Longest first, so that the most exact cause is found.
CAUSES = sorted({os.strerror(code) for code in errno.errorcode}, key=len, reverse=True)

# The studies' settings whose text comes from a fixed vocabulary. Any other text may name the user's things.
PUBLIC_TEXT = {
    "apple_filesystems",
    "cases",
    "codecs",
    "compressions",
    "copied",
    "corpus",
    "filesystems",
    "in_guest",
    "kinds",
    "layouts",
    "medium",
    "names",
    "served",
    "variants",
    "when",
    "zfs_version",
}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def public_config(config: Config) -> dict[str, Any]:
    """The settings that name nobody, from which a command that repeats the run can be written.

    `overrides` has the studies' settings that the user gave. Of the private ones among them,
    `private` has the keys alone.
    """
    changed = {key: value for key, value in dotted(config.study, "study") if key in config.given}
    private = [
        key for key, value in changed.items() if any(_texts(value)) and key.split(".")[-1] not in PUBLIC_TEXT
    ]
    return {key: getattr(config, key) for key in ("scale", "studies", "seed", "sudo", "remount")} | {
        "remote": bool(config.target),
        "own_mail": bool(config.mail),
        "own_scratch": config.scratch != schema()["properties"]["scratch"]["default"],
        "labels": config.scratch_labels,
        "overrides": {key: value for key, value in changed.items() if key not in private},
        "private": private,
    }


def public_reason(reason: str, site: Site, private: Any) -> str:
    """Why something was skipped, without the user's paths and names."""
    facts, config = site.host.facts, site.config
    paths = [config.mail, facts.home, *(scratch.parent for scratch in site.scratches)]
    secrets = {*_texts([paths, private, config.target, facts.name])} - {"", "/"}
    for secret in sorted(secrets, key=len, reverse=True):
        reason = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])(/\S*)?", "(private)", reason)
    return " ".join(re.sub(r"(?<![\w)])/(?!dev/)\w\S*", "(a path)", reason).split())


def public_failure(message: str, step: str) -> str:
    """An error may quote any file name, so only the step and the system's word for the cause are kept."""
    cause = next((cause for cause in CAUSES if cause in message), "the unit's log has the cause")
    return f"The step '{step}' failed: {cause}."
