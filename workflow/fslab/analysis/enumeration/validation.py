"""The disk model's errors on real drives, as the notebook and the report print them."""

import pandas as pd

TABLE = "enumeration_drive_errors"


def span(shares: pd.Series) -> str:
    """Signed shares as `−6% to +5%`."""
    return " to ".join(
        f"{share:+z.0%}".replace("-", "−").replace("+0%", "0%") for share in (shares.min(), shares.max())
    )
