"""From a DataFrame to plain records, which are far quicker than pandas for the few that a page draws."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import pandas as pd

Record = TypeVar("Record")


def cells(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain values by column, with None for what is missing. This is for tables that are shown or written."""
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in _rows(frame)]


def _rows(frame: pd.DataFrame) -> list[list[Any]]:
    values = frame.to_numpy(object, copy=True)
    values[pd.isna(values)] = None
    rows: list[list[Any]] = values.tolist()
    return rows


def typed(frame: pd.DataFrame, record: type[Record], **parsers: Callable[[Any], object]) -> list[Record]:
    """A dataclass for each row, from the columns that it has fields for. What is missing takes the default."""
    names = [field.name for field in fields(record) if field.name in frame.columns]  # type: ignore[arg-type]
    records = []
    for row in _rows(frame[names]):
        # Python matches keywords much faster by the fields' own names than by the frame's copies of them.
        values = {name: cell for name, cell in zip(names, row, strict=True) if cell is not None}
        for name in parsers.keys() & values.keys():
            values[name] = parsers[name](values[name])
        records.append(record(**values))
    return records
