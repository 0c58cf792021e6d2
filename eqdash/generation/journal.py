"""A generation's file: the brief, then every reply as it came. Its state is derived, so it resumes."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from eqdash.errors import UserError, os_cause
from eqdash.generation import scenarios
from eqdash.paths import home, writable
from eqdash.records import ChoiceItem, Record

FORMAT = 1


class Brief(Record):
    type: Literal["generation"] = "generation"
    format: int = FORMAT
    dimension: str
    domain: str


class Written(Record):
    type: Literal["draft", "more"]
    model: str
    reply: str
    cost: float | None = None


class Exemplars(Record):
    type: Literal["exemplars"] = "exemplars"
    ids: list[str]


class Checked(Record):
    """`hash` is that of one rotation of an item."""

    type: Literal["check"] = "check"
    model: str
    hash: str
    reply: str
    answer: str | None
    cost: float | None = None


class Delivered(Record):
    """Items put in the pack. They are never put there again, so a reviewer's changes stand."""

    type: Literal["delivered"] = "delivered"
    ids: list[str]


Line = Brief | Written | Exemplars | Checked | Delivered
_LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def folder() -> Path:
    return home() / "generations"


def names() -> list[str]:
    return [path.stem for path in sorted(folder().glob("*.jsonl"))]


class Journal:
    def __init__(self, name: str) -> None:
        self.name, self.path = name, folder() / f"{name}.jsonl"
        self.brief: Brief | None = None
        self.drafts: list[ChoiceItem] = []
        self.more: list[ChoiceItem] = []
        self.exemplars: list[ChoiceItem] = []
        self.checks: dict[str, str | None] = {}
        self.delivered: set[str] = set()
        self.calls = {"draft": 0, "more": 0, "check": 0}
        self.unusable = self.duplicates = 0
        self.cost: float | None = 0.0
        self._seen: list[frozenset[str]] = []
        whole = self.path.read_bytes().rpartition(b"\n")[0] if self.path.is_file() else b""
        self._size = len(whole) + bool(whole)
        for number, raw in enumerate(whole.split(b"\n") if whole else (), 1):
            try:
                if number == 1 and json.loads(raw).get("format") != FORMAT:
                    raise UserError(f"{self.path} was written by a newer eqdash: upgrade to go on with it.")
                self._note(_LINE.validate_json(raw))
            except (ValidationError, ValueError, AttributeError) as error:
                raise UserError(f"{self.path} is damaged at line {number}: remove it to start again.") from error

    def append(self, line: Line) -> None:
        data = line.model_dump_json().encode() + b"\n"
        try:
            with (writable("generations") / self.path.name).open("ab") as file:
                file.truncate(self._size)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UserError(f"Can't write to {self.path} ({os_cause(error)}); the work so far is kept.") from error
        self._size += len(data)
        self._note(line)

    def _note(self, line: Line) -> None:
        if isinstance(line, Written | Checked):
            self.calls[line.type] += 1
            self.cost = None if self.cost is None or line.cost is None else self.cost + line.cost
        if isinstance(line, Brief):
            self.brief = line
        elif isinstance(line, Written) and self.brief:
            self._take(line, self.brief.dimension)
        elif isinstance(line, Exemplars):
            self.exemplars = [item for item in self.drafts if item.id in line.ids]
        elif isinstance(line, Checked):
            self.checks[line.hash] = line.answer
        elif isinstance(line, Delivered):
            self.delivered.update(line.ids)

    def _take(self, line: Written, dimension: str) -> None:
        items, unusable = scenarios.read(line.reply, dimension if len(dimension) <= 40 else "")
        self.unusable += unusable
        for item in items:
            if scenarios.repeats(words := scenarios.words_of(item), self._seen):
                self.duplicates += 1
            else:
                self._seen.append(words)
                (self.drafts if line.type == "draft" else self.more).append(item)

    @property
    def items(self) -> list[ChoiceItem]:
        return [*self.exemplars, *self.more]
