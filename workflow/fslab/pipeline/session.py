"""What the Snakefile does before any job runs: check everything, and choose the jobs."""

import atexit
import dataclasses
import fcntl
import json
import os
import sys
from contextlib import ExitStack
from functools import cached_property
from typing import Any, NoReturn

from snakemake.settings.enums import Quietness

from fslab.config import Config
from fslab.config.workflow import workflow_config
from fslab.errors import FslabError, UserError
from fslab.hosts.site import Site
from fslab.hosts.ssh import SshHost
from fslab.pipeline import current, full_disk, progress, scheduling, stored
from fslab.pipeline.capacity import Capacity
from fslab.pipeline.jobconfig import CONFIG_VARIABLE
from fslab.pipeline.plan import Planned, all_jobs, plan, require_space
from fslab.pipeline.supervision import Supervisor
from fslab.runtime import environment
from fslab.runtime.console import duration, say
from fslab.runtime.guard import INTERRUPTED
from fslab.runtime.paths import PACKAGE, ROOT, kept_runs


def _lock_working_folder() -> None:
    """Hold the folder until this process dies. Unlike Snakemake's own lock, it cannot go stale."""
    # Not the folder itself, which may be the one that guards the target.
    os.makedirs(".snakemake", exist_ok=True)
    try:
        fcntl.flock(os.open(".snakemake", os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError(
            "Another fslab run is using this folder.\nWait for it, or use another folder."
        ) from None


def _require_run_for_article(config: Config) -> None:
    if config.article == "current" and not current.folder_for_paper(config):
        raise UserError(
            f"article=current writes the article about your run, but {current.FOLDER} has none.\n"
            "Leave out measure=false, to measure one."
        )


def _require_room_for_results() -> None:
    if complaint := full_disk.complaint():
        raise UserError(complaint)


def _refuse_braces() -> None:
    for folder in (ROOT, *kept_runs().values()):
        if "{" in str(folder) or "}" in str(folder):
            raise UserError(
                f"The path {folder} has a brace, which Snakemake reads as a wildcard.\n"
                "Rename or move the folder."
            )


def _enter_environment() -> None:
    """`fslab run` has done this already, but a bare `snakemake` has not."""
    if not environment.in_utf8():
        raise UserError(
            "Snakemake was started in a locale that is not UTF-8.\nUse `fslab run`, or set PYTHONUTF8=1."
        )
    environment.clean()
    environment.make_tools_home()


def _stop(error: FslabError) -> NoReturn:
    say(f"fslab: {error}")
    # Snakemake would wrap any exception, even SystemExit, in a traceback.
    os._exit(2)


class Session:
    """Loads the config or stops with one message, and prepares the jobs' environment."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._pending: list[Planned] = []
        self._estimate = 0.0
        scheduling.quieten(workflow, Quietness.RULES, Quietness.PROGRESS)
        try:
            _enter_environment()
            self.config = workflow_config(workflow)
            _require_run_for_article(self.config)
            _require_room_for_results()
            _refuse_braces()
            _lock_working_folder()
        except FslabError as error:
            _stop(error)
        self.has_current_run = bool(current.folder_for_paper(self.config))
        os.environ[CONFIG_VARIABLE] = json.dumps(dataclasses.asdict(self.config))
        os.environ["FSLAB_PYTHON"] = sys.executable
        search = [str(PACKAGE.parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, search)))

    def _plan(self) -> list[Planned]:
        with ExitStack() as stack:
            site = stack.enter_context(Site(self.config))
            jobs = all_jobs(plan(site))
            self._pending = [job for job in jobs if stored.needs_measuring(site, job.folder)]
            require_space(site, self._pending)
            if self._pending:
                say("\n".join(site.places()))
            capacity = Capacity.of(site)
            self._estimate = capacity.seconds(self._pending)
            scheduling.limit_resources(self._workflow, capacity)
            # The jobs use this connection, so it stays open until Snakemake exits.
            atexit.register(stack.pop_all().close)
        if isinstance(site.host, SshHost):
            site.host.share()
        return jobs

    def _rerun_unusable_results(self) -> None:
        for job in self._pending:
            if stored.is_damaged(job.folder):
                say(f"{job.title}: the results in {job.folder} are damaged, and will be made again.")
            if job.folder.exists():
                scheduling.force(self._workflow, str(job.folder / stored.RECORD))
        if current.is_damaged():
            say(f"The run in {current.FOLDER} is damaged, and will be assembled again.")
            scheduling.force(self._workflow, str(current.RECORD))
        if current.UNFINISHED.exists():
            scheduling.force(self._workflow, str(current.RECORD))

    @cached_property
    def _jobs(self) -> dict[tuple[str, str], Planned]:
        """The target is only approached when a rule asks for these. Planning changes no file."""
        if not self.config.measure:
            return {}
        try:
            jobs = self._plan()
        except FslabError as error:
            _stop(error)
        except KeyboardInterrupt:
            os._exit(INTERRUPTED)  # Nothing has been made yet.
        self._rerun_unusable_results()
        return {(job.study, job.folder.name): job for job in jobs}

    @property
    def records(self) -> list[str]:
        """The record of each measuring job."""
        return [str(job.folder / stored.RECORD) for job in self._jobs.values()]

    def job(self, wildcards: Any) -> Planned:
        if (wildcards.study, wildcards.key) not in self._jobs:
            _stop(UserError(f"These settings have no unit {wildcards.key}.\nAsk for the target `measure`."))
        return self._jobs[wildcards.study, wildcards.key]

    def start(self) -> None:
        """Hand over to the jobs, which report their own progress and errors."""
        scheduling.quieten(self._workflow, Quietness.ALL)
        if self._pending:
            say(
                f"Measuring: {len(self._pending)} of {len(self._jobs)} jobs are left, "
                f"about {duration(self._estimate)} on two cores and an SSD."
            )
            current.UNFINISHED.parent.mkdir(exist_ok=True)
            current.UNFINISHED.touch()
        for job in self._pending:
            stored.reopen(job.folder)
        measuring = sum(job.wall_seconds(job.step_seconds) for job in self._pending)
        notebooks = (len(self.config.studies) + 1) * progress.NOTEBOOK_SECONDS
        progress.begin(measuring + notebooks + progress.PAPER_SECONDS)
        self.supervisor = Supervisor()
