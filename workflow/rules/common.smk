# Names that several stages share.

import platform

from fslab.hosts import native
from fslab.config import STUDIES
from fslab.runtime.paths import PACKAGE, ROOT, kept_runs

# A rule with a `log:` runs JOB + " NAME ARGUMENTS". What the job prints goes to the terminal and to that log.
# Ctrl-C is ignored until the job has set its handler; a job that misses it stops when Snakemake does.
JOB = 'trap "" INT; exec "$FSLAB_PYTHON" -m fslab.pipeline {log:q}'
SYSTEM = platform.system().lower()
PROGRAMS = [f"build/bin/{name}" for name in native.programs(SYSTEM)]
SELECTED = [study for study in STUDIES if study in session.config.studies]


wildcard_constraints:
    study="|".join(STUDIES),
    key="[a-z0-9.-]+",


def unit_records(wildcards):
    return session.records


def project_files(folder, pattern):
    return sorted(str(path) for path in folder.rglob(pattern) if ".ipynb_checkpoints" not in path.parts)
