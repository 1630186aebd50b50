"""Which runs an analysis is about: those behind the article's text, and the reader's own."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import yaml

from fslab.analysis.parameters import require_choice, require_list
from fslab.analysis.runs import load_runs
from fslab.errors import FslabError
from fslab.runs.reading import Run
from fslab.runs.tables import require_table
from fslab.runs.writing import CURRENT
from fslab.runtime.paths import ROOT, kept_runs

P = ParamSpec("P")
T = TypeVar("T")


class NoData(FslabError):
    """The chosen runs lack what was asked for. Nothing else makes a value "not measured"."""

    def __init__(self, lacking: str) -> None:
        super().__init__(f"The chosen runs lack {lacking}.")


@cache
def reference_runs() -> dict[str, list[str]]:
    """For each study, the names of the kept runs that the article is about, the leading one first."""
    return dict(yaml.safe_load((ROOT / "paper" / "runs.yaml").read_bytes()))


def is_reference(name: str) -> bool:
    """Whether a run is the article's. Every other run is the reader's own."""
    return any(name in names for names in reference_runs().values())


def require_runs(names: object) -> None:
    """Check a notebook's parameter `runs`."""
    if names is not None:
        require_list("runs", names, [*kept_runs(), CURRENT])


@dataclass(frozen=True)
class RunChoice:
    """`text` holds the runs that the text is about, the leading one first, and `own` the reader's runs."""

    text: list[Run]
    own: list[Run]

    @property
    def current(self) -> Run | None:
        """The run that the reader has just measured."""
        return next((run for run in self.own if run.name == CURRENT), None)

    @property
    def all(self) -> list[Run]:
        """Each run once: the current one, those of the text, and the reader's kept ones."""
        ordered = [*filter(None, [self.current]), *self.text, *self.own]
        return list({run.name: run for run in ordered}.values())

    def having(self, table: str) -> list[Run]:
        """The text's runs that have a table."""
        require_table(table)
        return [run for run in self.text if run.has(table)]

    def first_with(self, table: str) -> Run:
        """The run that the text about a table describes."""
        for run in self.having(table):
            return run
        raise NoData(f"the table {table}")

    def with_current(self, runs: Sequence[Run], table: str) -> list[Run]:
        """These runs, and then the reader's current run if it has the table and is not among them."""
        joins = self.current and self.current.has(table) and CURRENT not in [run.name for run in runs]
        return [*runs, self.current] if self.current and joins else list(runs)

    def drawn(self, table: str) -> list[Run]:
        """The runs that a figure of a table shows: the text's, and beside it the reader's current run."""
        if runs := self.with_current(self.having(table)[:1], table):
            return runs
        raise NoData(f"the table {table}")


def choose_runs(
    study: str,
    names: Sequence[str] | None = None,
    article: str = "reference",
    current_run: str | os.PathLike[str] | None = None,
) -> RunChoice:
    """The text is about `names`, or else the reference runs, which with `article="current"` come second."""
    require_runs(names)
    require_choice("article", article, ("reference", CURRENT))
    if names is None:
        reference = reference_runs().get(study, [])
        names = [CURRENT, *reference] if article == CURRENT else reference
    runs = {run.name: run for run in load_runs(current_run) if run.units(study)}
    return RunChoice(
        text=[runs[name] for name in dict.fromkeys(names) if name in runs],
        own=[run for name, run in runs.items() if not is_reference(name)],
    )


def per_run(function: Callable[Concatenate[Run, P], T]) -> Callable[Concatenate[Run, P], T]:
    """Remember a function's results for as long as the run is loaded. Callers must not change them.

    Further arguments are told apart by their repr, so they must be plain values or dataclasses of them.
    """

    @wraps(function)
    def remembered(run: Run, /, *args: P.args, **kwargs: P.kwargs) -> T:
        results: dict[Any, Any] = vars(run).setdefault("_results", {})
        key = (function, repr(args), repr(kwargs))
        if key not in results:
            results[key] = function(run, *args, **kwargs)
        return cast(T, results[key])

    return remembered
