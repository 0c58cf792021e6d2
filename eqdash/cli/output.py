"""The options that many commands share, and printing a result."""

import json
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from eqdash.commands import console

if TYPE_CHECKING:
    import pandas as pd

    from eqdash.commands.table import Table


class Form(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Period(StrEnum):
    day = "day"
    week = "week"
    month = "month"


Every = Annotated[Period, Option(case_sensitive=False, help="The length of a period. Weeks start on Monday.")]
Format = Annotated[Form, Option("--format", case_sensitive=False, help="CSV and JSON are not rounded.")]
Judges = Annotated[
    list[str] | None, Option("--judge", help="Only these judges' scores and misses count. Several are a panel.")
]
Tags = Annotated[list[str] | None, Option("--tag", metavar="KEY=VALUE", help="Only a pack's items with this tag.")]
Rubric = Annotated[
    str,
    Option(
        metavar="FILE",
        help="Criteria for every item, one on each line, or “crisis” for eqdash's own. “must:” marks a must-pass one. "
        "They stay with the pack until you give “none”.",
    ),
]
Policy = Annotated[
    str,
    Option(
        metavar="FILE",
        help="What the assistant was meant to do, for the judge. It stays with the pack until you give “none”.",
    ),
]
SkipBadRows = Annotated[
    bool, Option("--skip-bad-rows", help="Leave out a file's rows that have mistakes, and name them.")
]
MaxMissRate = Annotated[
    str | None,
    Option(metavar="PERCENT", help="Accept must-pass misses, if their rate is surely no more than this, such as 5."),
]
NoMask = Annotated[bool, Option("--no-mask", help="Leave real customers' text as it is written, this once.")]
BenchmarkName = Annotated[str, Argument(help="A benchmark's name, or a pack's name or path.")]


def tell(result: str) -> None:
    print(console.printable(result))


def show(table: "Table", form: Form) -> None:
    """Print a table. With CSV or JSON, sentences go to standard error, so that standard output is only data."""
    if form is Form.table:
        tell(table.as_text())
        aside = [*table.warnings, *table.footnotes]
    else:
        _print_data(table.frame, form)
        aside = [*table.before, *table.after, *table.warnings]
    for sentence in filter(None, aside):
        console.say(sentence)


def _print_data(frame: "pd.DataFrame", form: Form) -> None:
    from eqdash.analysis import frames
    from eqdash.report import exports

    if form is Form.json:
        print(json.dumps(frames.cells(frame), indent=1, default=str))
        return
    sys.stdout.flush()
    text = exports.encoded(frame, "csv").decode("utf-8-sig")
    sys.stdout.buffer.write((console.printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text).encode())
