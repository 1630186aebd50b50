"""The study seam: a protocol is a list of units, and a unit is a list of steps that yield rows."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fslab.runtime.console import say
from fslab.volumes.base import Volume

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """One line of the table `STUDY_TABLE.csv`. The runner adds the columns `unit` and `volume`.

    `evidence` is `native`, `analogue` or `modelled`; a modelled row has `input_evidence` among its values.
    Values are numbers, booleans, None, or text that holds no path or file name.
    """

    table: str
    evidence: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """An interrupted job resumes at a step: its rows are stored when it ends, and it never runs again.

    `subject` is the volume that it measures, or a label for work that needs none. If the volume has an
    obstacle or `work` raises Unavailable, the subject is skipped. Any other error fails it. Either way its
    later steps are passed over, and other subjects go on. A step enters its volume itself, or shares one
    with its neighbours through `site.shared`, whose things are all released after a failure.

    Steps run in order, with the target to themselves. Steps that time nothing may name a `job`, such as
    a volume and a seed. Each name is then a process of its own, which runs beside other untimed jobs.
    """

    subject: Volume | str
    name: str  # unique for its subject within the unit
    work: Callable[[], Iterable[Row]]
    seconds: float  # an estimate, for two cores and an SSD
    written_bytes: int = 0  # an estimate
    job: str = ""

    @property
    def label(self) -> str:
        return self.subject if isinstance(self.subject, str) else self.subject.name

    def obstacle(self) -> str | None:
        return None if isinstance(self.subject, str) else self.subject.obstacle()


@dataclass(frozen=True)
class Unit:
    """One experiment of a study. Planning it must be quick and write nothing.

    `parameters` holds everything from the config that shapes the rows, and goes into the run.
    `private` does too, but only into the unit's key: paths, and fingerprints of the user's files.
    """

    name: str  # lower-case letters, digits and hyphens
    parameters: Mapping[str, Any]
    steps: Sequence[Step]
    programs: Sequence[str]
    scratch_bytes: int  # the most that one of its jobs holds at once, in each scratch folder that it uses
    private: Mapping[str, Any] = field(default_factory=dict)


def shuffled(items: Iterable[T], *seed: object) -> list[T]:
    """The items in an order fixed by `seed`, such as the config's seed and a repetition."""
    order = list(items)
    random.Random(repr(seed)).shuffle(order)
    return order


def warn_not_cold(volume: Volume, cure: str = "") -> None:
    """Say, once for each volume, that a read which should have been cold did not prove so."""
    cure = cure or "Run `fslab doctor --probe` to see why."
    message = f"A read on {volume.name} did not prove cold, and every such read is left out.\n{cure}"
    volume.site.cached((warn_not_cold, volume.name), lambda: say(message))


def with_steps(*units: Unit) -> list[Unit]:
    """These units, apart from those that the settings leave with nothing to do."""
    return [unit for unit in units if unit.steps]
