"""Which of our Python code a unit can run, found by following names from one definition to the next.

A definition is a top-level function, class or constant, and counts as a whole. Where it is not clear which
part of a module is used, all of it counts.
"""

import ast
import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from fslab.pipeline.essence import PythonEssence
from fslab.runtime.paths import PACKAGE

# These print, explain and estimate, so nothing that is passed to them can change a row.
INERT = ("console", "errors", "costs")

# What these decide either cannot change a row, or is in the key as a value: the settings, the programs'
# sources and flags, the kind of host, and the guest's identity.
NOT_FOLLOWED = (
    "fslab.config",
    "fslab.runtime.guard",
    "fslab.hosts.connect",
    "fslab.hosts.guest.build",
    "fslab.hosts.guest.debian",
    "fslab.hosts.journal",
    "fslab.hosts.native",
    "fslab.runtime.paths",
)

# Stands for the statements of a module that no name leads to, and yet take effect.
ON_IMPORT = "(on import)"


class Name(NamedTuple):
    """A definition or, with no `name`, a whole module."""

    module: str
    name: str = ""


@dataclass(frozen=True)
class Module:
    source: list[bytes]  # its lines
    definitions: dict[str, list[ast.stmt]]
    imports: dict[str, Name]


@cache
def _file(module: str) -> Path | None:
    """The file of one of our modules, or None for anything else."""
    package, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts)
    files = (path / "__init__.py", path.with_suffix(".py")) if package == "fslab" else ()
    return next((file for file in files if file.exists()), None)


def _defined_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import() | ast.ImportFrom():
            return []
        case ast.FunctionDef(name, decorator_list=decorators):
            # The journal calls a function under @undoes by its kind, and not by its name.
            registered = any(ast.unparse(each).startswith("undoes(") for each in decorators)
            return [name, ON_IMPORT] if registered else [name]
        case ast.ClassDef(name) | ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return [name]
    return [ON_IMPORT]


def _imports(tree: ast.Module, package: str) -> Iterator[tuple[str, Name]]:
    """Each name that an import binds, inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, Name(alias.name)) if alias.asname else (top, Name(top))
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((alias.asname or alias.name, Name(origin, alias.name)) for alias in node.names)


@cache
def _module(module: str) -> Module:
    file = _file(module)
    assert file
    source = file.read_bytes()
    tree = ast.parse(source)
    definitions: dict[str, list[ast.stmt]] = {ON_IMPORT: []}
    for statement in tree.body:
        for name in _defined_names(statement):
            definitions.setdefault(name, []).append(statement)
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    return Module(source.splitlines(keepends=True), definitions, dict(_imports(tree, package)))


def _member(module: str, name: str) -> Name | None:
    """Where a name of a module is defined, through any number of imports."""
    if not _file(module):
        return Name(module, name)
    parsed = _module(module)
    if name in parsed.definitions:
        return Name(module, name)
    if _file(f"{module}.{name}") and parsed.imports.get(name, (module, name)) == (module, name):
        return Name(f"{module}.{name}")
    origin = parsed.imports.get(name)
    return _member(*origin) if origin and origin.name else origin


def _resolve(module: str, node: ast.expr) -> Name | None:
    """What an expression such as `name` or `module.name` refers to, if it is no local or built-in thing."""
    if isinstance(node, ast.Name):
        known = node.id in _module(module).definitions or node.id in _module(module).imports
        return _member(module, node.id) if known else None
    if isinstance(node, ast.Attribute) and (owner := _resolve(module, node.value)):
        return owner if owner.name else _member(owner.module, node.attr) or owner
    return None


def _is_inert(found: Name | None) -> bool:
    return bool(found and _file(found.module) and found.module.rpartition(".")[2] in INERT)


def _references(module: str, node: ast.AST) -> Iterator[Name]:
    if isinstance(node, ast.Name | ast.Attribute) and (found := _resolve(module, node)):
        yield found
    else:
        for child in ast.iter_child_nodes(node):
            yield from _references(module, child)


def _copy(module: Module, statement: ast.stmt) -> list[ast.stmt]:
    """Parsing a statement again is many times quicker than copying its tree."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return ast.parse(b"".join(module.source[first - 1 : statement.end_lineno])).body


@cache
def _examine(found: Name, systems: frozenset[str]) -> tuple[str, set[Name]]:
    """A hash of a definition's essence, and what that refers to."""
    if not _file(found.module):
        return "", set()
    module = _module(found.module)
    if not found.name:
        members = (_member(found.module, name) for name in (*module.definitions, *module.imports))
        return "", {member for member in members if member}
    tree = ast.Module([copy for each in module.definitions[found.name] for copy in _copy(module, each)], [])
    PythonEssence(systems, lambda function: _is_inert(_resolve(found.module, function))).visit(tree)
    references = {*_references(found.module, tree), Name(found.module, ON_IMPORT)}
    references |= {Name(found.module, each.name) for each in tree.body if isinstance(each, ast.FunctionDef)}
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), references


def name_of(thing: Callable[..., object]) -> Name:
    """The top-level definition that holds a function or a class."""
    return Name(thing.__module__, thing.__qualname__.partition(".")[0])


def reachable(
    roots: Iterable[Name], systems: frozenset[str], is_unused: Callable[[Name, Name], bool]
) -> dict[Name, str]:
    """All that `roots` lead to on these systems, each with the hash of its essence.

    `is_unused(user, used)` rules out a reference that is known never to run.
    """
    hashes: dict[Name, str] = {}
    waiting = list(roots)
    while waiting:
        found = waiting.pop()
        hidden = any(f"{found.module}.".startswith(f"{module}.") for module in NOT_FOLLOWED)
        if found not in hashes and not hidden and not _is_inert(found):
            hashes[found], references = _examine(found, systems)
            waiting += [used for used in references if not is_unused(found, used)]
    return hashes


def scripts_beside(code: Iterable[Name]) -> set[Path]:
    """The shell scripts that the modules of this code name, such as the guest's first process."""
    files = {module: file for module in {found.module for found in code} if (file := _file(module))}
    return {
        script
        for module, file in files.items()
        for script in file.parent.glob("*.sh")
        if any(script.name.encode() in line for line in _module(module).source)
    }
