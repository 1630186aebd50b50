"""Removing what an interrupted run left behind."""

import json
from collections import Counter
from typing import Any

from fslab.config import Config
from fslab.hosts.site import Site
from fslab.pipeline.jobconfig import LAST_CONFIG
from fslab.runtime.console import say


def last_settings() -> dict[str, Any]:
    """Where the last run from this folder measured."""
    try:
        last = dict(json.loads(LAST_CONFIG.read_bytes())) if LAST_CONFIG.exists() else {}
    except (TypeError, ValueError):
        say(
            f"{LAST_CONFIG} is damaged, so the last run's target is not known.\n"
            "If it measured somewhere else, give its settings too: fslab clean scratch=FOLDER target=HOST"
        )
        return {}
    return {key: last[key] for key in ("target", "scratch", "sudo") if key in last}


def clean(config: Config) -> None:
    """Undo the journal and delete our scratch folders. Measurements in results/ stay."""
    with Site(config) as site:
        if not any(scratch.claimed for scratch in site.scratches):
            print(f"Nothing to clean in {', '.join(scratch.parent for scratch in site.scratches)}.")
            return
        with site.open():
            for kind, count in Counter(site.undone).items():
                print(f"Undid {count} × {kind}.")
            for scratch in site.scratches:
                scratch.empty(scratch.checkpoints)
        # The first one goes last, since a remote host's programs are in it.
        for scratch in reversed(site.scratches):
            scratch.discard()
            print(f"Removed {scratch.root}.")
