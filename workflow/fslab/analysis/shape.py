"""The files that the analysis of every study has, and the calls through which shared code reaches them.

| In analysis/STUDY/ | Holds |
|---|---|
| post.py | The post's figures, and arithmetic on them. |
| parameters.py | `Parameters`: what the notebook lets a reader change. |
| data.py | A run's tables as tidy frames, and estimates from them. |
| rules.py | `evaluate(run, parameters)` and `derived(parameters)`: the claims' rules. |
| values.py | `FLOATS`, `values(study)` and `checks(study)`: all that the article may quote. |
| advice.py | `sections(run, parameters)`: what a run means for each disk. |
"""

import importlib
from types import ModuleType
from typing import Any

from fslab.analysis.choice import per_run
from fslab.analysis.claims import Finding
from fslab.analysis.scope import in_scope
from fslab.runs.reading import Run


def part(study: str, file: str) -> ModuleType:
    """One of the files above."""
    return importlib.import_module(f"fslab.analysis.{study}.{file}")


@per_run
def _findings(run: Run, study: str, parameters: Any) -> list[Finding]:
    return [in_scope(study, run, each) for each in part(study, "rules").evaluate(run, parameters)]


def findings_of(study: str, run: Run, parameters: Any) -> list[Finding]:
    """What one run says about each of a study's claims, as far as it bears on them."""
    return _findings(run, study, parameters)
