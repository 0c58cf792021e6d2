"""From a DataFrame to plain rows, which are far quicker than pandas for the few that a page draws."""

from typing import Any

import pandas as pd

Row = dict[str, Any]


def records(frame: pd.DataFrame) -> list[Row]:
    """Rows of plain Python values, with None for what is missing."""
    names, cells = list(frame.columns), frame.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]
