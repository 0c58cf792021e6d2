"""What a command that reads results gives back."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from eqdash.analysis import frames
from eqdash.commands import console


class Table(NamedTuple):
    """A table and the sentences that go with it. Empty sentences are passed over."""

    frame: pd.DataFrame
    # Results in words, to be read before the table and after it.
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    warnings: Sequence[str] = ()
    # Only for a person who reads the table: how to read it, and which columns to show.
    footnotes: Sequence[str] = ()
    shown: Sequence[str] | None = None
    # Whether a column with nothing in it is shown all the same.
    keeps_empty_columns: bool = False

    @property
    def sentences(self) -> list[str]:
        return [
            sentence.strip() for sentence in (*self.before, *self.after, *self.warnings, *self.footnotes) if sentence
        ]

    def as_text(self) -> str:
        """Plain aligned columns. Unlike a boxed table, they never cut a name to fit the terminal."""
        rows = frames.cells(self.frame)
        columns = [
            name
            for name in (self.frame.columns if self.shown is None else self.shown)
            if self.keeps_empty_columns or not rows or any(row[name] not in (None, "") for row in rows)
        ]
        lines = [columns, *([_cell(name, row[name]) for name in columns] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        are_numbers = [all(isinstance(row[name], int | float | None) for row in rows) for name in columns]
        padded = (
            [
                cell.rjust(width) if right else cell.ljust(width)
                for cell, width, right in zip(line, widths, are_numbers, strict=True)
            ]
            for line in lines
        )
        text = "\n".join("  ".join(cells).rstrip() for cells in padded)
        return "\n".join(
            filter(None, [*self.before, text if columns else "", "\n".join(["", *filter(None, self.after)])])
        )


def _cell(column: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2g}" if column in ("p", "p_holm") else f"{value:z.2f}"
    if isinstance(value, dict):
        value = ", ".join(
            f"{name} {number:g}" if isinstance(number, float) else f"{name} {number}" for name, number in value.items()
        )
    text = console.printable(" ".join(str("" if value is None else value).split()))
    return f"{text[:79]}…" if column in ("reply", "answer", "example") and len(text) > 80 else text
