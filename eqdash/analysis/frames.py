"""From a DataFrame to plain records, which are far quicker than pandas for the few that a page draws."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import pandas as pd

Record = TypeVar("Record")


def cells(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain values by column, with None for what is missing. This is for tables that are shown or written."""
    names, values = list(frame.columns), frame.to_numpy(object, copy=True)
    values[pd.isna(values)] = None
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]


def typed(frame: pd.DataFrame, record: type[Record], **parsers: Callable[[Any], object]) -> list[Record]:
    """A dataclass for each row, from the columns that it has fields for. What is missing takes the default."""
    names = [field.name for field in fields(record) if field.name in frame.columns]  # type: ignore[arg-type]
    return [
        record(
            **{name: parsers[name](cell) if name in parsers else cell for name, cell in row.items() if cell is not None}
        )
        for row in cells(frame[names])
    ]
