"""Numbers as the sentences of a report print them. A missing number is NoData, and never a word."""

import pandas as pd

from fslab.analysis import latex
from fslab.analysis.choice import NoData
from fslab.analysis.stats import Estimate


def number(value: float, unit: str = "", digits: int = 3) -> str:
    """`1,234` for an int, and otherwise `digits` significant figures."""
    if pd.isna(value):
        raise NoData("a number")
    return latex.with_unit(latex.number(value.item() if hasattr(value, "item") else value, digits), unit)


def percent(share: float, digits: int = 2) -> str:
    """0.123 as `12%`."""
    return number(100.0 * share, "%", digits)


def size(count: float) -> str:
    """Bytes in decimal units."""
    if pd.isna(count):
        raise NoData("a size")
    return latex.size(count)


def interval(estimate: Estimate, unit: str = "", digits: int = 3) -> str:
    """`1.23× [1.10, 1.41]`."""
    if pd.isna(estimate.value):
        raise NoData("an estimate")
    return latex.interval(estimate, unit, digits)
