"""Opening a benchmark for a command, and printing a table."""

import json
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from eqdash.cli import console

if TYPE_CHECKING:
    import pandas as pd

    from eqdash.store.database import Results, Store


class Form(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Format = Annotated[Form, Option("--format", case_sensitive=False, help="CSV and JSON are not rounded.")]
Judges = Annotated[list[str] | None, Option("--judge", help="Whose judgments count. Several are a panel.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="KEY=VALUE", help="Only a pack's items with this tag.")]
Rubric = Annotated[
    str, Option(metavar="FILE", help="Criteria for every item, one on each line; “must:” marks a must-pass one.")
]
BenchmarkName = Annotated[str, Argument(help="A benchmark's name, or a pack's name or path.")]


def store(names: Sequence[str] = ()) -> "Store":
    """The store, with any of `names` that are run files."""
    from eqdash.logs import runfile
    from eqdash.store.database import Store

    files = [Path(name) for name in names if name.endswith(".jsonl")]
    for file in files:
        runfile.read_header(file)
    opened = Store(files)
    for problem in opened.problems:
        console.say(problem)
    return opened


def results(
    benchmark: str,
    names: Sequence[str] = (),
    judges: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    rubric: str = "",
) -> "Results":
    """Where a published board stands apart from the runs, the one that has the `names`."""
    from eqdash import benchmarks
    from eqdash.analysis import leaderboard, panels
    from eqdash.benchmarks import downloads

    opened = store(names)
    if not rubric and any(name.endswith(".jsonl") for name in names):
        # A run file holds readings, and its scores need the benchmark's references.
        downloads.install(opened.benchmark(benchmark).files)
    with_rubric = [opened.results_of(benchmarks.with_rubric(benchmark, Path(rubric)), ())] if rubric else []
    *boards, found = sides = with_rubric or opened.sides(benchmark)
    if boards:
        leaderboard.check_one_scale(sides, names)
        found = leaderboard.side_with(sides, names)
    if tags:
        found = found.tagged(tags)
    if judges:
        found = found.under(panels.named(found, judges))
    for problem in found.problems:
        console.say(problem)
    return found


def show(frame: "pd.DataFrame", form: Form, every_column: bool = False) -> None:
    """As a table, columns with nothing in them are left out unless `every_column` is set."""
    from eqdash.analysis import frames
    from eqdash.report import exports

    rows = frames.cells(frame)
    if form is Form.json:
        print(json.dumps(rows, indent=1, default=str))
    elif form is Form.csv:
        sys.stdout.flush()
        text = exports.encoded(frame, "csv").decode("utf-8-sig")
        sys.stdout.buffer.write(
            (console.printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text).encode()
        )
    else:
        _table(
            [
                name
                for name in frame.columns
                if every_column or not rows or any(row[name] not in (None, "") for row in rows)
            ],
            rows,
        )


def _table(columns: list[str], rows: list[dict[str, object]]) -> None:
    """Plain aligned columns. Unlike a boxed table, they never cut a name to fit the terminal."""
    lines = [columns, *([_cell(name, row[name]) for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    numeric = [all(isinstance(row[name], int | float | None) for row in rows) for name in columns]
    for line in lines:
        cells = [
            cell.rjust(w) if right else cell.ljust(w) for cell, w, right in zip(line, widths, numeric, strict=True)
        ]
        print("  ".join(cells).rstrip())


def _cell(column: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2g}" if column in ("p", "p_holm") else f"{value:z.2f}"
    if isinstance(value, dict):
        value = ", ".join(
            f"{name} {number:g}" if isinstance(number, float) else f"{name} {number}" for name, number in value.items()
        )
    text = console.printable(" ".join(str("" if value is None else value).split()))
    return f"{text[:79]}…" if column in ("reply", "answer") and len(text) > 80 else text
