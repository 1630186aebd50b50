"""A notebook's parameters: reading them from its cell, and checking them.

A wrong one gets one message, which lists what would be right.
"""

import ast
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, Self

from fslab.errors import UserError
from fslab.runtime.paths import ROOT


def refuse(name: str, value: object, cure: str) -> UserError:
    """The error for a wrong parameter."""
    return UserError(f"The parameter {name} cannot be {value!r}.\n{cure}")


def _choices(choices: Iterable[Any]) -> str:
    return ", ".join(map(repr, choices)) or "nothing here"


def require_choice(name: str, value: object, choices: Iterable[Any]) -> None:
    """One of the choices."""
    if value not in (valid := list(choices)):
        raise refuse(name, value, f"Choose one of {_choices(valid)}.")


def require_list(name: str, value: object, choices: Iterable[Any]) -> None:
    """A list, each of whose items is one of the choices."""
    valid = list(choices)
    if not isinstance(value, list | tuple) or any(item not in valid for item in value):
        raise refuse(name, value, f"Give a list, such as {valid[:1]}, chosen from {_choices(valid)}.")


def require_between(name: str, value: object, least: float, most: float = math.inf) -> None:
    """A finite number from `least` to `most`, both included."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and least <= number <= most):
        span = f"from {least:g} to {most:g}" if math.isfinite(most) else f"of {least:g} or more"
        raise refuse(name, value, f"Give a number {span}.")


def _notebook(study: str) -> Path:
    """The working folder's copy comes first, as in the pipeline. JupyterLab starts inside notebooks/."""
    folder = Path.cwd() if Path.cwd().name == "notebooks" else Path("notebooks")
    own = folder / f"{study}.ipynb"
    return own if own.exists() else ROOT / "notebooks" / own.name


def _assignments(notebook: Path) -> dict[str, ast.expr]:
    """What the cell tagged `parameters` gives each name."""
    cells = json.loads(notebook.read_bytes())["cells"]
    source = ["".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    lines = [line for line in ast.parse("\n".join(source)).body if isinstance(line, ast.Assign)]
    return {ast.unparse(target): line.value for line in lines for target in line.targets}


def _plain_value(expression: ast.expr) -> Any:
    """Literals and arithmetic on them. Reading a report must not run a notebook's code."""
    if any(isinstance(node, ast.Name | ast.Attribute | ast.Call) for node in ast.walk(expression)):
        raise ValueError(f"{ast.unparse(expression)} is not a plain value")
    return eval(ast.unparse(expression), {})


@dataclass(frozen=True)
class NotebookParameters:
    """What a study's notebook lets a reader change. Its parameters cell explains each, and has the values."""

    study: ClassVar[str]

    confidence: float

    def __post_init__(self) -> None:
        require_between("confidence", self.confidence, 0.5, 0.9999)

    @classmethod
    def saved(cls, **changes: Any) -> Self:
        """The values in the notebook as it was last saved, so that every report agrees with the paper."""
        notebook = _notebook(cls.study)
        try:
            given = _assignments(notebook)
            if absent := [each.name for each in fields(cls) if each.name not in given]:
                raise ValueError(f"it does not set {absent[0]}")
            values = {each.name: _plain_value(given[each.name]) for each in fields(cls)}
        except (ValueError, TypeError, SyntaxError, ArithmeticError) as error:
            raise UserError(
                f"Cannot read the parameters cell of {notebook}: {error}.\n"
                "Give each parameter as a number, text, list or dictionary. Arithmetic is allowed."
            ) from None
        return cls(**values | changes)
