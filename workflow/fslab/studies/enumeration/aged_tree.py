"""One tree on one volume, which can be brought to any cycle of its ageing."""

from contextlib import ExitStack, closing
from dataclasses import dataclass

from fslab.errors import FslabError
from fslab.hosts.base import Record
from fslab.studies.base import Row
from fslab.studies.enumeration.conditions import Condition
from fslab.volumes.base import PROGRAM_TIMEOUT, Image

TOP = "tree"  # A folder of its own keeps the system's folders out of the counts.
RECIPE = ("files", "seed", "churn", "hot", "min_size", "max_size")


@dataclass(frozen=True)
class Trial:
    """One seeded history, which every volume goes through."""

    experiment: str
    repetition: int
    seed: int
    files: int
    churn: float
    cycles: int
    min_size: int
    max_size: int
    hot: float = 1  # the share of the folders to which the changes are confined
    fullness: float = 0  # the share of the volume that one further file brings into use before any ageing

    @property
    def name(self) -> str:
        return f"{self.experiment}-{self.files}-{self.churn}-{self.repetition}"


class AgedTree:
    """The volume is made on first use. A `fresh` tree gets its final shape at once, with no history.

    With `checkpoint_every`, a copy of the image is saved before every such cycle. A tree that is not
    open, as after an interruption, starts from that copy if there is one, and repeats the cycles since.
    """

    def __init__(
        self, condition: Condition, trial: Trial, checkpoint_every: int = 0, *, fresh: bool = False
    ) -> None:
        self.condition = condition
        self.volume = condition.volume
        self.trial = trial
        self.fresh = fresh
        self.cycle: int | None = None
        self._checkpoint_every = checkpoint_every
        self._expected: Record = {}
        self._opened = ExitStack()

    @property
    def root(self) -> str:
        return f"{self.volume.path}/{TOP}"

    def advance(self, cycle: int) -> Record:
        """Create or age the tree so that it reaches `cycle`, and return fs-tree's report of that step."""
        if self.fresh or cycle == 0:
            self._open(None)
            report = self._change("create", cycle)
            self._fill()
            return report
        self.reach(cycle - 1)
        if self._checkpoint_every and (cycle - 1) % self._checkpoint_every == 0:
            self._save()
        return self._age(cycle)

    def reach(self, cycle: int) -> None:
        """Have the tree at `cycle`, without measuring the way there."""
        if self.cycle is None:
            if usable := {number: path for number, path in self._saved().items() if number <= cycle}:
                self._open(usable[max(usable)])
                self.cycle = max(usable)
            else:
                self.advance(0)
        for missing in range((self.cycle or 0) + 1, cycle + 1):
            self._age(missing)

    def expect(self, **seen: int | None) -> None:
        """Fail unless an enumeration saw the files, folders and bytes that were written."""
        for key, count in seen.items():
            if count is not None and count != self._expected[key]:
                raise FslabError(
                    f"At cycle {self.cycle} the enumeration saw {count} {key}, not {self._expected[key]}.\n"
                    "Something else has changed the tree, or the volume is damaged. Measure again."
                )

    def finish(self, verify_every: int, fsck: bool) -> Row:
        """Read the tree back, check the file system, and remove the volume."""
        verified = self._fs_tree("verify", self.trial.cycles, every=verify_every)
        checked = False
        if fsck and isinstance(self.volume, Image):
            self.volume.check()
            checked = True
        values = {
            "tree_bytes": verified["bytes"],
            "verified_bytes": verified["handled_bytes"],
            "fsck": checked,
        }
        row = self.row("checks", values)
        self.close()
        for path in self._saved().values():
            self.volume.scratch.remove(path)
        return row

    def row(self, table: str, values: Record) -> Row:
        """A row that says which tree it is about."""
        keys = {
            "experiment": self.trial.experiment,
            "filesystem": self.condition.filesystem or self.volume.describe()["filesystem"],
            "variant": self.condition.variant,
            "state": "fresh" if self.fresh else "aged",
            "files": self.trial.files,
            "churn": self.trial.churn,
            "repetition": self.trial.repetition,
            "cycle": self.cycle,
        }
        return Row(table, self.condition.evidence, keys | values)

    def extent(self) -> Record:
        """How large the tree and its volume are."""
        space = self.volume.space()
        return {
            "dirs": self._expected["dirs"],
            "tree_bytes": self._expected["bytes"],
            "capacity_bytes": space["total_bytes"],
            "used_bytes": space["used_bytes"],
        }

    def close(self) -> None:
        self.cycle = None
        self._opened.close()

    def _open(self, checkpoint: str | None) -> None:
        if isinstance(self.volume, Image):
            self.volume.source = checkpoint
        self._opened.enter_context(self.volume)
        # Registered after the volume has opened, so that it is closed before a guest that it runs in.
        self.volume.site.shared(object(), lambda: closing(self))

    def _fill(self) -> None:
        if self.trial.fullness:
            space = self.volume.space()
            mebibytes = int(self.trial.fullness * space["total_bytes"] - space["used_bytes"]) >> 20
            script = 'dd if=/dev/zero of="$1/filler" bs=1048576 count="$2" && sync'
            if mebibytes > 0:
                self.volume.host.sh(script, self.volume.path, str(mebibytes), timeout=PROGRAM_TIMEOUT)

    def _age(self, cycle: int) -> Record:
        if self.condition.snapshot:
            self.condition.snapshot(f"cycle-{cycle - 1}")
        return self._change("age", cycle)

    def _change(self, command: str, cycle: int) -> Record:
        self._expected = self._fs_tree(command, cycle)
        self.cycle = cycle
        return self._expected

    def _fs_tree(self, command: str, cycle: int, every: int | None = None) -> Record:
        recipe = {key: getattr(self.trial, key) for key in RECIPE}
        operands = (command, self.root, *self.volume.flush_command())
        (report,) = self.volume.run("fs-tree", *operands, cycle=cycle, every=every, **recipe)
        return report

    def _checkpoint_folder(self) -> str:
        folder = f"{self.volume.site.checkpoints()}/{self.volume.name}-{self.trial.name}"
        self.volume.site.host.mkdir(folder)
        return folder

    def _saved(self) -> dict[int, str]:
        """The complete checkpoints, by cycle."""
        if not (self._checkpoint_every and isinstance(self.volume, Image)):
            return {}
        folder = self._checkpoint_folder()
        names = self.volume.site.host.run(["ls", folder]).stdout.split()
        found = {int(name): f"{folder}/{name}" for name in names if name.isdigit()}
        return {cycle: path for cycle, path in found.items() if self.volume.is_saved(path)}

    def _save(self) -> None:
        older = self._saved()
        if isinstance(self.volume, Image) and self.cycle not in older:
            self.volume.save(f"{self._checkpoint_folder()}/{self.cycle}")
            for path in older.values():
                self.volume.scratch.remove(path)
