# Measure, analyse and typeset. Settings are in config/config.yaml; outputs go under the working folder.

import sys
from pathlib import Path

# An installed package is on the path already.
sys.path.insert(0, str(Path(workflow.basedir) / "workflow"))

from fslab.pipeline import scheduling
from fslab.pipeline.session import Session

session = Session(workflow)


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/build.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/paper.smk"


rule all:
    default_target: True
    input:
        paper="results/paper.pdf",
        claims="results/claims.csv",
        tables="results/tables" if session.has_current_run else [],
        programs=PROGRAMS if session.config.measure and not session.config.target else [],
        units=unit_records,
    log:
        "logs/all.log",
    localrule: True
    shell:
        JOB + " summary {input.units:q}"


onstart:
    session.start()


onerror:
    session.supervisor.explain_failure()
