"""A generation's file: the brief, then every reply as it came. Its state is derived, so it resumes."""

import json
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from eqdash.core.errors import UserError
from eqdash.core.paths import writable
from eqdash.core.records import Record
from eqdash.endpoints.prices import Total
from eqdash.logs import linefile
from eqdash.packs import library
from eqdash.runner.generation import scenarios
from eqdash.tasks.choice.item import ChoiceItem

FORMAT = 1


class Brief(Record):
    type: Literal["generation"] = "generation"
    format: int = FORMAT
    dimension: str
    domain: str


class PaidLine(Record):
    model: str
    reply: str
    cost: float | None = None
    endpoint: str = ""
    # The price that the user gave, which a resumed generation keeps.
    price: str = ""
    # Set for an attempt that brought no reply and is kept only for its bill.
    error: str = ""


class Written(PaidLine):
    type: Literal["draft", "more"]


class Exemplars(Record):
    type: Literal["exemplars"] = "exemplars"
    ids: list[str]
    # How many scenarios were asked for. The line is written again when that changes.
    count: int | None = None


class Checked(PaidLine):
    """`hash` is that of one rotation of an item."""

    type: Literal["check"] = "check"
    hash: str
    answer: str | None


class Delivered(Record):
    """Items put in the pack. They are never put there again, so a reviewer's changes stand."""

    type: Literal["delivered"] = "delivered"
    ids: list[str]


Line = Brief | Written | Exemplars | Checked | Delivered
_LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def names() -> list[str]:
    return [path.stem for path in sorted(library.generations_folder().glob("*.jsonl"))]


class Journal:
    def __init__(self, name: str) -> None:
        self.name, self.path = name, library.generation_file(name)
        self.brief: Brief | None = None
        self.drafts: list[ChoiceItem] = []
        self.more: list[ChoiceItem] = []
        self.exemplars: list[ChoiceItem] = []
        self.count: int | None = None
        self.checks: dict[str, str | None] = {}
        self.delivered: set[str] = set()
        self.calls = {"draft": 0, "more": 0, "check": 0}
        self.unusable = self.duplicates = 0
        self.cost = Total()
        # By endpoint and model.
        self.prices: dict[tuple[str, str], str] = {}
        self.damaged: list[int] = []
        self._seen: list[frozenset[str]] = []
        for number, (_, raw) in enumerate(linefile.read(self.path) if self.path.is_file() else (), 1):
            try:
                if number == 1 and json.loads(raw).get("format") != FORMAT:
                    raise UserError(f"{self.path} was written by a newer eqdash: upgrade to go on with it.")
                self._note(_LINE.validate_json(raw))
            except (ValidationError, ValueError, AttributeError) as error:
                if number == 1:
                    raise UserError(
                        f"The first line of {self.path} is damaged: remove the file to start again."
                    ) from error
                if raw.strip():
                    self.damaged.append(number)

    def append(self, line: Line) -> None:
        with linefile.Appender(writable("generations") / self.path.name) as file:
            file.append(line.model_dump_json().encode() + b"\n")
        self._note(line)

    def _note(self, line: Line) -> None:
        if isinstance(line, Written | Checked):
            self.cost += Total.of(line.cost)
            if line.price:
                self.prices |= {(line.endpoint, line.model): line.price}
            if line.error:
                return
            self.calls[line.type] += 1
        if isinstance(line, Brief):
            self.brief = line
        elif isinstance(line, Written) and self.brief:
            self._take(line, self.brief.dimension)
        elif isinstance(line, Exemplars):
            self.exemplars = [item for item in self.drafts if item.id in line.ids]
            self.count = line.count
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
    def is_empty(self) -> bool:
        """Nothing has been received or paid for."""
        return not (any(self.calls.values()) or self.cost.known or self.damaged)

    @property
    def has_its_pack(self) -> bool:
        """Whether the pack of its name is the one that it made, and not one that has taken the name since."""
        own_ids = {item.id for item in (*self.drafts, *self.more)}
        return any(item.id in own_ids for item in library.items_of(self.name))

    def check_name_is_its_own(self) -> None:
        if self.name in library.own() and not self.has_its_pack:
            raise UserError(
                f"Another pack has taken the name “{self.name}”. Generate under another name, or delete that pack "
                "to go on with this."
            )

    @property
    def items(self) -> list[ChoiceItem]:
        return [*self.exemplars, *self.more]
