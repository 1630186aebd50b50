"""Reading config files and `KEY=VALUE` words. Every value stays the text that was typed."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from fslab.errors import UserError

Tree = dict[str, Any]

NULLS = (None, "", "null", "Null", "NULL", "~")


def _source(node: Any) -> str:
    return str(node.start_mark.buffer[node.start_mark.pointer : node.end_mark.pointer])


def _refuse(node: Any, problem: str) -> None:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


class _TextLoader(yaml.BaseLoader):  # type: ignore[misc]
    """Keeps text as text, so that `off` stays a ZFS setting. It refuses what YAML would silently misread."""

    def construct_scalar(self, node: Any) -> Any:
        rest = node.end_mark.buffer[node.end_mark.pointer :]
        if not node.style and "/" in node.value and re.match(r" #\d", rest):
            _refuse(node, f"a # would end the path at {node.value}. Put the whole path in quotes,")
        return super().construct_scalar(node)

    def construct_sequence(self, node: Any, deep: bool = False) -> Any:
        text = _source(node)
        numbers = node.flow_style and re.fullmatch(r"\[(\s*[\d.]+\s*[A-Za-z]*\s*,?)*+\s*\]", text)
        if numbers and re.search(r"\d,0\d\d" + (r"|\d,\d{3}(?!\d)" if ", " in text else ""), text):
            _refuse(node, "a comma would split a number. Write numbers without thousands separators,")
        return super().construct_sequence(node, deep)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                _refuse(key, f"it sets {key.value} twice")
        own = super().construct_mapping(node, deep)
        # With `<<: *name` a section starts from other sections, of which the first wins.
        bases = own.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                _refuse(node, "<< must name a section")
            own = base | own
        return own


def _full_keys(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from (f"{key}.{below}" for below in _full_keys(value))
        elif value not in NULLS:
            yield key


def _require_distinct(path: Path, keys: list[str]) -> None:
    for index, key in enumerate(keys):
        if key in keys[:index]:
            raise UserError(f"{path} sets {key} twice.\nKeep one of them.")


def _parse(path: Path, content: bytes) -> Any:
    def section(pairs: list[tuple[str, Any]]) -> Tree:
        _require_distinct(path, [key for key, _ in pairs])
        return dict(pairs)

    # Snakemake takes JSON too, which may be indented with tabs as YAML may not.
    try:
        return json.loads(content, object_pairs_hook=section, parse_float=str, parse_constant=str)
    except ValueError:
        return yaml.load(content, _TextLoader)


def _unseen(text: str) -> str:
    """A word on the first character that looks like a space, and is none to YAML."""
    if not (found := re.search("[\t\xa0]", text)):
        return ""
    name = "a tab" if found[0] == "\t" else "a no-break space"
    line = text.count("\n", 0, found.start()) + 1
    return f"\nLine {line} holds {name}. Use ordinary spaces."


def _cause(error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        cause = ", ".join(filter(None, (error.context, error.problem)))
        return f"{cause} in line {error.problem_mark.line + 1}.{_unseen(error.problem_mark.buffer or '')}"
    return f"{str(error).splitlines()[0]}.\nSave it as plain text in UTF-8."


def read_file(path: Path) -> Tree:
    """The settings in a YAML or JSON file."""
    try:
        settings = _parse(path, path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {_cause(error)}") from None
    if settings and not isinstance(settings, dict):
        raise UserError(f"{path} holds no settings.\nWrite one `key: value` on each line.")
    _require_distinct(path, list(_full_keys(settings or {})))
    return settings or {}


def _value(key: str, text: str) -> Any:
    # Snakemake's users quote a value twice: once for the shell, and once for Snakemake.
    if quoted := re.fullmatch(r"""(['"])(.*)\1""", text, re.DOTALL):
        text = quoted[2]
    try:
        return yaml.load(text, _TextLoader) if text.startswith(("[", "{")) else text
    except yaml.YAMLError as error:
        raise UserError(
            f"The value of {key} is not valid YAML: {_cause(error)}\n"
            "Close its brackets. If it is a path that begins with a bracket, put ./ before it."
        ) from None


def parse_assignments(words: Iterable[str]) -> Tree:
    """Settings from `KEY=VALUE` words, as after `--config`."""
    settings: Tree = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not equals:
            raise UserError(
                f"'{word}' is not a setting.\n"
                "Write KEY=VALUE, in quotes if it holds a space. A rule's name goes before --config."
            )
        settings[key] = _value(key, text)
    return settings


def merge(base: Mapping[str, Any], layer: Mapping[str, Any]) -> Tree:
    """`layer` over `base`, section by section. A key `a.b` means `b` in section `a`."""
    merged = dict(base)
    for key, given in layer.items():
        head, _, rest = str(key).partition(".")
        value = {rest: given} if rest else given
        below = merged.get(head)
        if isinstance(value, Mapping):
            merged[head] = merge(below if isinstance(below, Mapping) else {}, value)
        elif not (isinstance(below, Mapping) and value in NULLS):
            merged[head] = value
    return merged
