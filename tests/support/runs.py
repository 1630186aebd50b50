"""Made-up runs, for tests that care about only a few of run.json's keys."""

from fslab.runs import writing

CONFIG = {"scale": "default", "studies": [], "seed": 1, "remote": False}
MACHINE = {"system": "Linux", "kernel": "6.1", "cores": 2, "filesystem": None, "disk_medium": None}
UNIT = {"name": "trial", "parameters": {}, "seconds": 1, "conditions": []}
VOLUME = {"name": "volume", "status": "ok"}
RUN = {
    "date": "2026-01-01",
    "commit": None,
    "system": "linux",
    "stand_in": False,
    "skipped": [],
    "failed": [],
}


def _unit(unit):
    return UNIT | unit | {"volumes": [VOLUME | each for each in unit.get("volumes", ())]}


def write_run(folder, info, tables):
    """As the package's own, after filling in whatever a valid run needs and `info` lacks."""
    filled = {
        "config": CONFIG | info.get("config", {}),
        "machine": [MACHINE | each for each in info.get("machine", ())],
        "units": [_unit(each) for each in info.get("units", ())],
    }
    writing.write_run(folder, RUN | info | filled, tables)
