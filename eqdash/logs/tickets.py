"""What a help desk's run remembers from one export to the next, beside its conversations."""

import json
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import Field

from eqdash.core import personal
from eqdash.core.errors import UserError
from eqdash.core.paths import home, writable, write_whole
from eqdash.core.records import Message, Record

FORMAT = 1


class Unanswered(Record):
    """A ticket in which no customer has had a reply yet. The next export may have its other half."""

    messages: list[Message]
    date: str
    began: float | None
    private_values: dict[str, personal.Kind]


class _File(Record):
    NAME: ClassVar[str]
    format: int = FORMAT


class Waiting(_File):
    NAME = "waiting.json"
    by_ticket: dict[str, Unanswered] = Field(default={})


class Times(_File):
    """These tell kept messages in other words from new ones."""

    NAME = "times.json"
    first_by_item: dict[str, float] = Field(default={})
    all_by_ticket: dict[str, frozenset[float]] = Field(default={})


_Kind = TypeVar("_Kind", bound=_File)


def folder_of(run_id: str) -> Path:
    return home() / "tickets" / run_id


def read(run_id: str, kind: type[_Kind]) -> _Kind:
    path = folder_of(run_id) / kind.NAME
    if not path.exists():
        return kind()
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer eqdash: upgrade to read it.")
        return kind.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged: restore it, or delete it and import the earlier exports again.") from error


def save(run_id: str, contents: _File) -> None:
    write_whole(writable("tickets", run_id) / contents.NAME, contents.model_dump_json().encode())
