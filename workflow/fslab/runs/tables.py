"""The tables that a run may have. Each study's page of the manual gives their columns."""

from fslab.errors import UserError

TABLES = {
    "compression": ["copies", "paced", "rates", "reads", "traces"],
    "enumeration": [
        "checks",
        "controls",
        "decay",
        "drive_errors",
        "drive_quantiles",
        "drive_seeks",
        "drives",
        "finite_cache",
        "forecasts",
        "replays",
        "scan_reads",
        "scans",
        "traces",
        "walks",
        "workloads",
        "writes",
    ],
    "images": ["banding", "bands", "paced", "space", "streaming", "transfer"],
    "mail": [
        "codecs",
        "expected",
        "map",
        "map_measured",
        "post_size",
        "predicted",
        "sizes",
        "times",
        "trees",
        "trees_expected",
    ],
}


def require_table(name: str) -> None:
    """Refuse a name that no run could have, so that a typo is not taken for a missing measurement."""
    study, _, table = name.partition("_")
    if table not in TABLES.get(study, ()):
        studies = [study] if study in TABLES else TABLES
        valid = ", ".join(f"{each}_{table}" for each in studies for table in TABLES[each])
        raise UserError(f"There is no table called {name!r}.\nChoose from {valid}.")
