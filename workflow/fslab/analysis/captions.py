"""What a caption says of where its data came from."""

from collections.abc import Iterable
from typing import NamedTuple

from fslab.analysis.latex import listed
from fslab.analysis.run_report.whole import SYSTEMS
from fslab.runs.reading import Run
from fslab.runs.writing import CURRENT

Sources = Run | Iterable[Run] | None


class Credit(NamedTuple):
    """The paper says it in plain words, and a notebook names the runs."""

    in_paper: str
    in_notebook: str
    runs: list[str]


def credit(caption: str, runs: Sources, evidence: str | Iterable[str]) -> Credit:
    sources = [runs] if isinstance(runs, Run) else list(runs or ())
    kinds = [evidence] if isinstance(evidence, str) else sorted(set(evidence))
    names = list(dict.fromkeys(run.name for run in sources))
    systems = listed(sorted({SYSTEMS[run.system] for run in sources}))
    words = {
        "published": "published figures",
        "derived": "published figures",
        "native": f"measurements on {systems}",
        "analogue": f"measurements on {systems}",
        "modelled": "a model",
    }
    plain = listed(list(dict.fromkeys(words.get(kind, kind) for kind in kinds)))
    origin = ", ".join(dict.fromkeys(run.label for run in sources)) or "the post"
    return Credit(
        f"{caption} From {plain}{', including your run' * (CURRENT in names)}.",
        f"{caption} Data: {origin}; evidence: {', '.join(kinds)}.",
        names,
    )
