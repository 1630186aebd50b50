"""Giving each value the type that the schema asks for, and saying what is wrong with one that has none."""

import difflib
import math
import re
from decimal import Decimal
from typing import Any

import humanfriendly
import jsonschema

from fslab.config.text import NULLS, Tree
from fslab.errors import UserError

# humanfriendly alone would take any word that starts with a G for gigabytes.
SIZE = re.compile(r"\d+(\.\d+)?\s*([kmgtp](i?b)?|b|bytes)?", re.IGNORECASE)
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

# 1e6 and 7.0 are whole numbers. 1.000 is not taken for one, since many write a thousand that way.
WHOLE_DECIMAL = re.compile(r"\d+\.0|\d+(\.\d+)?e\+?\d\d?", re.IGNORECASE)
# What may be a single number inside a list: 65,536 or 1,5MB. Nobody writes a list of 4 and 096.
COMMA_NUMBER = re.compile(
    r"(?<![\w.,])(\d{1,3}(,\d{3})+(?![\d.]|,\d)|\d\d?,\d\d?(?=\s*[kmgtp]))|\d+,0\d\d", re.IGNORECASE
)


def _integer(text: str) -> int:
    if WHOLE_DECIMAL.fullmatch(text) and Decimal(text) == int(Decimal(text)):
        return int(Decimal(text))
    return int(text, 16 if text.startswith("0x") else 10)


def _size(text: str) -> int:
    has_multiplier = SIZE.fullmatch(text) and re.search(r"\d\s*[kmgtp]", text, re.IGNORECASE)
    if has_multiplier:
        return int(humanfriendly.parse_size(text))
    return _integer(re.sub(r"(?i)\s*(b|bytes)$", "", text))


def _coerce_text(text: str, rule: Tree, types: list[str]) -> Any:
    try:
        if rule.get("format") == "size":
            return _size(text.strip())
        if "boolean" in types:
            return BOOLEANS[text.strip().lower()]
        if "integer" in types:
            return _integer(text.strip())
        # nan would pass every minimum and maximum.
        if "number" in types and math.isfinite(float(text)):
            return float(text)
    except (KeyError, ValueError, OverflowError, humanfriendly.InvalidSize):
        pass
    return text


def _split_list(text: str, item_rule: Tree, where: str) -> list[str]:
    """The items of `a,b`. It is refused if a comma could as well lie inside a number that the key allows."""
    for found in COMMA_NUMBER.finditer(text) if item_rule.get("type") == "integer" else ():
        number = found[0].replace(",", "")
        if int(number) <= item_rule.get("maximum", math.inf):
            raise UserError(
                f"Bad value for {where}: {found[0]} could be one number or several.\n"
                f"Write a number without commas, and a list in brackets: [{found[0].replace(',', ', ')}]."
            )
    return [part.strip() for part in text.split(",") if part.strip()]


def _coerce(value: Any, rule: Tree, where: str = "") -> Any:
    """Turn a value into the type that its rule asks for. What does not fit is left for the validator."""
    types = [rule["type"]] if isinstance(rule.get("type"), str) else rule.get("type", [])
    if "null" in types and value in NULLS:
        return None
    if isinstance(value, dict):
        rules = rule.get("properties", {})
        return {
            key: _coerce(item, rules.get(key, {}), f"{where}.{key}".lstrip("."))
            for key, item in value.items()
        }
    if "array" in types and value is not None:
        item_rule = rule.get("items", {})
        items = _split_list(value, item_rule, where) if isinstance(value, str) else value
        return [_coerce(item, item_rule, where) for item in (items if isinstance(items, list) else [items])]
    if isinstance(value, str | float):
        return _coerce_text(str(value), rule, types)
    if types and set(types) <= {"string", "null"} and isinstance(value, int):
        return "off" if value is False else str(value)
    return value


def _explain(error: Any) -> str:
    where = ".".join(str(part) for part in error.absolute_path if isinstance(part, str))
    if error.validator == "additionalProperties":
        known = list(error.schema.get("properties", {}))
        unknown = next(key for key in error.instance if key not in known)
        close = difflib.get_close_matches(unknown, known, 1)
        cure = f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(known)}."
        return f"Unknown config key {where + '.' if where else ''}{unknown}.\n{cure}"
    size = "Write a size such as 10GB or 1.5 GiB." if error.schema.get("format") == "size" else ""
    cure = " ".join(f"{error.schema.get('description', '')} {size}".split()) or "See docs/config.md."
    # The description says in words what the pattern allows.
    cause = f"{error.instance!r} is not allowed" if error.validator == "pattern" else error.message
    return f"Bad value for {where}: {cause}.\n{cure}"


def validated(settings: Tree, rules: Tree) -> Tree:
    """The settings with their proper types. The first that breaks a rule is a `UserError`."""
    coerced: Tree = _coerce(settings, rules)
    for error in jsonschema.Draft202012Validator(rules).iter_errors(coerced):
        raise UserError(_explain(error))
    return coerced
