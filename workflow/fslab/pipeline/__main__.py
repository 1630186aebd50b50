"""The commands that the workflow's rules run. They are not for users: see `fslab.cli`.

The arguments are the rule's log, the name of the job, and the job's own.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fslab.errors import FslabError
from fslab.hosts import native
from fslab.hosts.local import LocalHost
from fslab.hosts.site import Site
from fslab.pipeline import current, full_disk, progress, stored
from fslab.pipeline.assemble import assemble
from fslab.pipeline.jobconfig import CONFIG_VARIABLE, LAST_CONFIG, job_config
from fslab.pipeline.measure import Measurement
from fslab.pipeline.plan import find_job, key_holds
from fslab.pipeline.summary import report_gaps
from fslab.pipeline.supervision import supervised
from fslab.pipeline.typeset import typeset
from fslab.runtime.console import copy_output_to, say, status
from fslab.runtime.files import write_atomically

RESULTS = Path("results")
BIN = Path("build/bin")


def build_job(program: str) -> None:
    progress.starting(f"building {program}")
    native.install(LocalHost(), [program], str(BIN.absolute()))


def measure_job(study: str, key: str) -> None:
    write_atomically(LAST_CONFIG, os.environb[CONFIG_VARIABLE.encode()])
    with Site(job_config()) as site:
        job = find_job(site, study, key)
        stored.discard_if_outdated(job.folder)
        Measurement(site, job, job.folder).run(str(BIN.absolute()))
        # A target that can no longer be asked has failed the job already, and its finished steps must stay.
        with suppress(FslabError):
            if not key_holds(Site(site.config, site.host), job):
                say(f"{job.title}: its input changed during the run, so the next run will measure it again.")
                (job.folder / stored.OUTDATED).touch()


def assemble_job(*records: str) -> None:
    assemble(job_config(), [Path(record).parent for record in records], current.FOLDER)
    current.UNFINISHED.unlink(missing_ok=True)


def notebook_job(source: str, *claims: str) -> None:
    # papermill is slow to import, and no other job needs it.
    from fslab.pipeline.notebook import run_for_paper

    progress.starting(f"running {Path(source).name}")
    config = job_config()
    paths = {"current_run": str(current.folder_for_paper(config) or ""), "output": str(RESULTS)}
    run_for_paper(
        Path(source),
        RESULTS,
        paths | ({"claim_files": list(claims)} if claims else {"article": config.article}),
    )
    progress.advance(progress.NOTEBOOK_SECONDS)


def paper_job() -> None:
    progress.starting("typesetting the paper")
    typeset(RESULTS, job_config().studies, Path("build/paper"))


def gaps_job(*records: str) -> None:
    status("")
    if not report_gaps([Path(record).parent for record in records]):
        raise SystemExit(1)


def summary_job(*records: str) -> None:
    # This loads pandas, which the measuring jobs do without.
    from fslab.pipeline.ending import sum_up

    status("")
    if not sum_up(job_config(), [Path(record).parent for record in records], RESULTS):
        raise SystemExit(1)


JOBS: dict[str, Callable[..., None]] = {
    "build": build_job,
    "measure": measure_job,
    "assemble": assemble_job,
    "notebook": notebook_job,
    "paper": paper_job,
    "gaps": gaps_job,
    "summary": summary_job,
}

if __name__ == "__main__":
    log, name, *arguments = sys.argv[1:]
    with supervised(), full_disk.named():
        copy_output_to(Path(log))
        JOBS[name](*arguments)
