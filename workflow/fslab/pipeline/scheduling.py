"""The settings that we give Snakemake from inside the Snakefile, where `workflow` is its own object.

Snakemake has no public way to force a job or to change --quiet from there. So we allow only the version
that tests/pipeline/test_scheduling.py has run with.
"""

from typing import Any

from snakemake.settings.enums import Quietness

from fslab.pipeline.capacity import Capacity

# A timed job takes all the slots. A build or an untimed job takes one, and all other jobs wait for the units.
# So a timed job runs alone even if --jobs or --max-threads has changed what its threads mean.
SLOTS = 10_000


def megabytes(count: int) -> int:
    return max(1, round(count / 1e6))


def limit_resources(workflow: Any, capacity: Capacity) -> None:
    """Set the limit on slots. Set those on mem_mb and disk_mb too, unless the user has, with --resources."""
    workflow.register_resource("slots", SLOTS)
    for name, count in {"mem_mb": capacity.memory_bytes, "disk_mb": capacity.scratch_bytes}.items():
        if name not in workflow.global_resources:
            workflow.register_resource(name, megabytes(count))


def force(workflow: Any, output: str) -> None:
    """Have an output made again, as --forcerun does. Unlike deleting it, this is safe in a dry run."""
    workflow.dag.forcefiles.add(output)


def quieten(workflow: Any, *subjects: Quietness) -> None:
    """Add to --quiet, unless the user has asked to see what Snakemake does."""
    settings = workflow.output_settings
    if settings.quiet is not None and not (settings.dryrun or settings.verbose or settings.printshellcmds):
        settings.quiet.update(subjects)
