"""Source code reduced to what can change a measurement: no comments, layout, annotations or messages."""

import ast
import re
from collections.abc import Callable, Collection

from fslab.hosts.native import SYSTEMS

# A string, a character, a comment, or blanks.
C_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|/\*.*?\*/|//[^\n]*|\s+""", re.DOTALL)
# The text that goes straight to a function which ends the program, and the text of --help.
C_MESSAGE = re.compile(r'\b((?:fail\w*|cli_misuse)\(|USAGE(?:\[\])? =)(?:\s*"(?:\\.|[^"\\])*")+')


def _one_blank(token: re.Match[str]) -> str:
    """The end of a line matters to the preprocessor, so it stays."""
    return ("\n" if "\n" in token[0] else " ") if token[0].isspace() else token[0]


def c_essence(source: str) -> str:
    """C without its comments, indentation, empty lines and messages."""
    uncommented = C_TOKEN.sub(lambda token: " " if token[0].startswith(("/*", "//")) else token[0], source)
    spaced = C_TOKEN.sub(_one_blank, uncommented)
    lines = C_MESSAGE.sub(r'\1""', spaced).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def shell_essence(source: str) -> str:
    """A script without its empty lines and its lines of comment."""
    return "\n".join(line for line in source.splitlines() if not re.fullmatch(r"\s*(#(?!!).*)?", line))


def _is_system(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and ast.unparse(node).endswith("facts.os")


def _system_named(node: ast.expr | None) -> str | None:
    named = isinstance(node, ast.Constant) and node.value
    return named if isinstance(named, str) and named in SYSTEMS else None


class PythonEssence(ast.NodeTransformer):
    """Reduces a syntax tree in place.

    Branches on `facts.os` are dropped if none of `systems` can take them. `is_inert` says of a call's
    function, as written, that its arguments cannot reach a measurement.
    """

    def __init__(self, systems: Collection[str], is_inert: Callable[[ast.expr], bool]) -> None:
        self._systems = systems
        self._is_inert = is_inert

    def _truth(self, test: ast.expr) -> bool | None:
        """The value that a condition has on all of the systems, or None if that is not known."""
        match test:
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [right]) if _is_system(left):
                if named := _system_named(right):
                    answers = {(system == named) == isinstance(sign, ast.Eq) for system in self._systems}
                    return answers.pop() if len(answers) == 1 else None
            case ast.BoolOp(operator, [first, *_]):
                deciding = isinstance(operator, ast.Or)
                return deciding if self._truth(first) is deciding else None
        return None

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        # A branch that is always taken may end in a return, which leaves the rest of its block unreachable.
        if isinstance(body := getattr(node, "body", None), list):
            ends = [index for index, line in enumerate(body) if isinstance(line, ast.Return | ast.Raise)]
            del body[min(ends, default=len(body)) + 1 :]
        return node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        truth = self._truth(node.test)
        self.generic_visit(node)
        return node if truth is None else node.body if truth else node.orelse

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        truth = self._truth(node.test)
        self.generic_visit(node)
        return node if truth is None else node.body if truth else node.orelse

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        """A table with an entry for each system keeps those of ours."""
        if all(map(_system_named, node.keys)):
            kept = [index for index, key in enumerate(node.keys) if _system_named(key) in self._systems]
            node = ast.Dict([node.keys[index] for index in kept], [node.values[index] for index in kept])
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        """A docstring goes, and so does a line that only prints."""
        prints = isinstance(node.value, ast.Call) and self._is_inert(node.value.func)
        return None if prints or isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call):
            node.exc.args, node.exc.keywords = [], []
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if self._is_inert(node.func):
            return ast.Constant(None)
        match node:
            # Asking whether something is of a class runs none of that class's code.
            case ast.Call(ast.Name("isinstance"), [value, ast.Name(name)]) if not name.isupper():
                node.args = [value, ast.Constant(name)]
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        if node.name.endswith("obstacle"):
            # Only whether there is an obstacle matters, and not its wording.
            for inner in ast.walk(node):
                if isinstance(inner, ast.Return) and isinstance(inner.value, ast.Constant | ast.JoinedStr):
                    inner.value = ast.Constant(getattr(inner.value, "value", "") is not None)
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.annotation = ast.Constant(None)
        return self.generic_visit(node)
