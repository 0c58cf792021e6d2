"""What an importer is given, and what it gives back."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.records import Item, Judge, folded
from eqdash.core.run_settings import Settings
from eqdash.packs.shared_rubric import Criteria


@dataclass(eq=False)
class File:
    """A file that the user brought. `beside` holds the others that came with it."""

    path: PurePath
    data: bytes
    beside: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    # What was left out in making rows of it.
    notes: list[str] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return "" if tables.is_workbook(self.data) else tables.decoded(str(self.path), self.data)

    @cached_property
    def json(self) -> Any:
        """The one JSON value in the file, a list of them if it has one a line, or None."""
        for parse in (json.loads, lambda text: [json.loads(line) for line in text.split("\n") if line.strip()]):
            try:
                return parse(self.text)
            except (ValueError, RecursionError):
                continue
        return None

    @property
    def records(self) -> list[dict[str, Any]]:
        records = self.json if isinstance(self.json, list) else [self.json]
        return records if all(isinstance(record, dict) for record in records) else []

    def table(self, is_header: tables.IsHeader) -> tables.Table | None:
        """A spreadsheet, or flat JSON records, under a header that `is_header` accepts."""
        if not self.records:
            table = tables.read_table(str(self.path), self.data, is_header, limits.IMPORT_BYTES)
        elif is_header(set(map(tables.column_key, self.records[0]))):
            header = list(dict.fromkeys(name for record in self.records for name in record))
            if len(header) > limits.PACK_COLUMNS:
                raise UserError(f"{self.path} is over the limit of {limits.PACK_COLUMNS} columns.")
            cells = ([tables.as_cell(record.get(name)) for name in header] for record in self.records)
            table = tables.Table(header, dict(enumerate(cells, 1)))
        else:
            return None
        if table and len(table.rows) > limits.IMPORT_ROWS:
            raise UserError(f"{self.path} is over the limit of {limits.IMPORT_ROWS:,} rows.")
        return table


@dataclass(frozen=True)
class Imported:
    path: Path
    message: str
    takes_a_judge: bool = False


class Options(NamedTuple):
    """What the user said that only a help desk's export, or people's ratings, can use."""

    rubric: Criteria | None = None
    # The name of the rubric's file.
    rubric_name: str = "typed on a page"
    mask: bool = False
    # By the desk's own word: "user", "assistant" or "skip".
    speakers: Mapping[str, str] = {}
    # A role by the column's name.
    columns: Mapping[str, str] = {}
    day_first: bool | None = None
    scale: str = ""
    rater: str = ""
    picked: bool = False
    # The files were brought as ratings, so they are taken for nothing else.
    are_ratings: bool = False
    skip_bad_rows: bool = False


class Hints(NamedTuple):
    """What the user said about a file, and how to open a benchmark, fetching its files if need be."""

    model: str
    benchmark: str
    open: Callable[[str], Benchmark]
    known: list[str]
    options: Options
    # By name: the packs that earlier files of this import have made. None is stored yet.
    new_packs: dict[str, Benchmark]
    # The ratings in earlier files of this import, each with its file, by transcript, rater and criterion.
    ratings: dict[tuple[str, str, str], tuple[float | None, str]]


class Grade(NamedTuple):
    """What another tool's grader made of one criterion, out of 10."""

    score: float
    reason: str


class Bill(NamedTuple):
    """What a call took. None is what the file does not say."""

    seconds: float | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost: float | None = None


class ImportedReply(NamedTuple):
    """`reply` is None where the other tool kept none. `score` is its own, on eqdash's scale for an item."""

    item: Item
    reply: str | None
    score: float | None = None
    finish: str = "stop"
    # The call brought no reply, which is no wrong answer.
    failed: bool = False
    # The grades by criterion.
    grades: Mapping[str, Grade] = {}
    bill: Bill = Bill()
    repeat: int = 1

    def grades_on_every_criterion(self) -> dict[str, Grade]:
        """The grades by the item's own criteria. Empty if one has none, as all candidates must face the same ones."""
        judging = tasks.task_for(self.item).judging
        given = {folded(text): grade for text, grade in self.grades.items()}
        criteria = judging.criteria(self.item) if judging else []
        if set(map(folded, criteria)) <= given.keys():
            return {text: given[folded(text)] for text in criteria}
        return {}


@dataclass
class ImportedRun:
    """A run made by another tool."""

    benchmark: Benchmark
    model: str
    origin: str
    replies: list[ImportedReply]
    settings: Settings = field(default_factory=Settings)
    created: datetime | None = None
    # The file's own score, and whether the file says which items it could read and how it scored them.
    score: float | None = None
    has_item_scores: bool = False
    # Ways in which the other tool's rules differ from eqdash's on this run.
    rules: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What tells it from the file's other runs of the model, if anything has to.
    name: str = ""
    # Who gave the replies' grades.
    judge: Judge | None = None
    # Its pack is made or changed by this import, which matters even if its replies are already here.
    changes_its_pack: bool = False
    # Unlike the notes, this is said even of a run that is already here.
    warning: str = ""
    # How often each item was to be played, if the file says so for all of them.
    repeats: int = 1


def squeezed(text: str) -> str:
    """Text without the white space and backspaces that tools treat differently."""
    return "".join(text.replace("\b", "").split())


def items_by_id(items: Sequence[Item]) -> dict[str, Item]:
    """Each item under its id, and under that id casefolded where no other item has it."""
    return {item.id.casefold(): item for item in items} | {item.id: item for item in items}


def item_named(by_id: Mapping[str, Item], name: str) -> Item | None:
    return by_id.get(name) or by_id.get(name.casefold()) or by_id.get(tables.without_point_zero(name))
