"""The site of an experiment: a host, its scratch folders and the config, and the locks on them."""

import hashlib
import json
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from humanfriendly import format_size

from fslab.config import Config
from fslab.errors import FslabError, UserError
from fslab.hosts import native
from fslab.hosts.base import Host
from fslab.hosts.connect import connect
from fslab.hosts.journal import Journal
from fslab.hosts.process import CONNECTION_LOST, Process
from fslab.hosts.scratch import Scratch
from fslab.runtime.console import say
from fslab.runtime.files import locked
from fslab.runtime.paths import ROOT, cache

T = TypeVar("T")

LOCK_WAIT_SECONDS = 7 * 24 * 3600


class Site:
    """Making a site writes nothing, so studies can plan against it. Measuring happens inside `open`."""

    def __init__(self, config: Config, host: Host | None = None) -> None:
        self.config = config
        self.host = host or connect(config.target, config.sudo)
        self._shared: dict[Hashable, Any] = {}
        self._resources = ExitStack()
        self._answers: dict[Hashable, Any] = {}
        self._locks: list[Process] = []
        self._owner = "adhoc"
        self.undone: list[str] = []  # what an earlier run had left, and `open` has undone
        try:
            self.scratches = [
                Scratch(self.host, parent, label)
                for parent, label in zip(config.scratch, config.scratch_labels, strict=True)
            ]
            if len({scratch.root for scratch in self.scratches}) < len(self.scratches):
                raise UserError("scratch names one folder twice.\nList each location once.")
        except BaseException:
            self.host.close()
            raise
        self.scratch = self.scratches[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.host.close()

    def places(self) -> list[str]:
        """Lines that say where the paths in the settings lead, so that a wrong one shows at once."""
        lines = [f"Scratch: {s.parent}, with {format_size(s.free_bytes)} free." for s in self.scratches]
        if self.config.mail and "mail" in self.config.studies:
            lines.append(f"Mail: {self.host.absolute(self.config.mail)}")
        return lines

    def cached(self, question: Hashable, ask: Callable[[], T]) -> T:
        """Ask the target something once, however many volumes want to know."""
        if question not in self._answers:
            self._answers[question] = ask()
        return cast(T, self._answers[question])

    def shared(self, key: Hashable, make: Callable[[], AbstractContextManager[T]]) -> T:
        """Something that steps share, such as a guest: entered on first use, left when their job ends."""
        if key not in self._shared:
            self._shared[key] = self._resources.enter_context(make())
        return cast(T, self._shared[key])

    def release_shared(self) -> None:
        """Leave everything shared, the newest first. The next use makes it again."""
        self._shared.clear()
        self._resources.close()

    def checkpoints(self) -> str:
        """The open job's folder for detached images that must outlive an interruption."""
        folder = f"{self.scratch.checkpoints}/{self._owner}"
        self.host.mkdir(folder)
        return folder

    def discard_checkpoints(self) -> None:
        self.scratch.remove(f"{self.scratch.checkpoints}/{self._owner}")

    @contextmanager
    def open(
        self, programs: Iterable[str] = (), owner: str = "adhoc", bin: str = "", *, alone: bool = True
    ) -> Iterator[Self]:
        """Lock the target, build the programs, and tidy before and after.

        `owner` names the checkpoints. `bin` is where a local host's programs are, or are to be built.
        Unless `alone`, the target is shared with other jobs that time nothing.
        """
        self._owner = owner
        for scratch in self.scratches:
            scratch.claim()
        local_bin = Path(bin or cache() / "bin" / hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:12])
        self.host.bin = str(local_bin) if self.host.local else f"{self.scratch.root}/bin"
        self._install(["fs-sys"], local_bin)
        with ExitStack() as stack:
            # Locking /tmp itself writes nothing, and excludes the runs of other users as well.
            roots = sorted(scratch.root for scratch in self.scratches)
            self._hold(stack, [os.environ.get("FSLAB_LOCK", "/tmp"), *roots], shared=not alone)
            with self._turn():
                self.undone = self._tidy(self._abandoned())
                if not alone:
                    for scratch in self.scratches:
                        scratch.move_to(scratch.new_job_area())
                        stack.callback(scratch.move_to, scratch.root)
                    self._hold(stack, [scratch.area for scratch in self.scratches], shared=False)
            stack.callback(self._leave)
            stack.callback(self.release_shared)
            self._install(programs, local_bin)
            yield self

    def _install(self, programs: Iterable[str], local_bin: Path) -> None:
        # A run's jobs all start on this machine, so a lock here makes them take turns on any target.
        with locked(local_bin):
            native.install(self.host, programs, self.host.bin)

    def _request_locks(
        self, stack: ExitStack, paths: Sequence[str], *, shared: bool = False
    ) -> tuple[Process, bool]:
        """The process that holds or awaits these locks until `stack` closes, and whether it has them yet.

        It is one process for all, since each takes one of ssh's few sessions.
        """
        command = [f"{self.host.bin}/fs-sys", "share" if shared else "lock", *paths]
        holder = stack.enter_context(self.host.start(command))
        return holder, json.loads(holder.readline(60))["locked"]

    def _hold(self, stack: ExitStack, paths: Sequence[str], *, shared: bool) -> None:
        holder, granted = self._request_locks(stack, paths, shared=shared)
        self._locks.append(holder)
        stack.callback(self._locks.remove, holder)
        if not granted:
            say("Another fslab run is measuring this target. Waiting for it to finish.")
            holder.readline(LOCK_WAIT_SECONDS)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Jobs make, inspect and delete the folders of jobs one at a time."""
        with ExitStack() as stack:
            holder, granted = self._request_locks(stack, sorted(scratch.jobs for scratch in self.scratches))
            if not granted:
                holder.readline(LOCK_WAIT_SECONDS)
            yield

    def _is_locked(self, path: str) -> bool:
        with ExitStack() as stack:
            return not self._request_locks(stack, [path])[1]

    def _abandoned(self) -> list[tuple[Scratch, str]]:
        """The folders that no living job owns.

        A job locks its own for as long as it lives. One that works in `root` locks all other jobs out.
        """
        return [
            (scratch, area)
            for scratch in self.scratches
            for area in (scratch.root, *scratch.job_areas())
            if area == scratch.root or not self._is_locked(area)
        ]

    def require_locks(self) -> None:
        """Stop if the locks went with the connection: another run may have the target by now."""
        if not all(holder.running for holder in self._locks):
            raise FslabError(CONNECTION_LOST)

    def _tidy(self, areas: list[tuple[Scratch, str]]) -> list[str]:
        self.require_locks()
        undone = [kind for scratch, area in reversed(areas) for kind in Journal(scratch, area).recover()]
        for scratch, area in areas:
            scratch.clear(area)
        return undone

    def _leave(self) -> None:
        self.require_locks()
        with self._turn():
            self._tidy([(scratch, scratch.area) for scratch in self.scratches])
