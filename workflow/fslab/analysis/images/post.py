"""The posts' figures in the shape of our own tables, and the margins that the rules take from them."""

import numpy as np
import pandas as pd

from fslab.analysis.claims import published
from fslab.analysis.images.data import ENCRYPTED


def speeds() -> pd.DataFrame:
    """The speed table in GB/s, by kind. A cell is text where the post gives no single figure."""
    table = pd.DataFrame(published("images")["transfer"]["speeds"])
    suffixes = np.where(table["encrypted"], ENCRYPTED, "")
    return table.assign(name=table["format"] + suffixes).set_index(table["layout"] + suffixes)


def churn() -> pd.DataFrame:
    space = published("images")["space"]
    return pd.DataFrame(space["churn"]).assign(capacity_bytes=space["capacity_bytes"])


def encryption_gap() -> float:
    """The share of a bundle's write speed that the post calls little."""
    return float(published("images")["transfer"]["encryption_cost"] / speeds().loc["banded", "write"])


def space_gap() -> float:
    """How much larger than UDRW the bundle was after the churn, which the post calls about equal."""
    sizes = churn().set_index(["layout", "stage"])["allocated_bytes"]
    return float(sizes["banded", "write 5"] / sizes["flat", "write 5"] - 1)
