"""What a help desk's run remembers from one export to the next, beside its conversations."""

import json
from pathlib import Path

from pydantic import Field

from eqdash.core import personal
from eqdash.core.errors import UserError
from eqdash.core.paths import home, writable, write_whole
from eqdash.core.records import ChatMessage, Record

FORMAT = 1


class Unanswered(Record):
    """A ticket in which no customer has had a reply yet. The next export may have its other half."""

    messages: list[ChatMessage]
    date: str
    began: float | None
    private_values: dict[str, personal.Kind]


class Memory(Record):
    format: int = FORMAT
    # By item, the time of its first message, and by ticket, the times of all that have come in.
    # They tell kept messages in other words from new ones.
    began: dict[str, float] = Field(default={})
    times: dict[str, frozenset[float]] = Field(default={})
    unanswered: dict[str, Unanswered] = Field(default={})


def file_of(run_id: str) -> Path:
    return home() / "tickets" / f"{run_id}.json"


def read(run_id: str) -> Memory:
    path = file_of(run_id)
    if not path.exists():
        return Memory()
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer eqdash: upgrade to read it.")
        return Memory.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{path} is damaged. It holds the tickets that wait for a reply: restore it, or delete it and import "
            "the earlier exports again."
        ) from error


def save(run_id: str, memory: Memory) -> None:
    writable("tickets")
    write_whole(file_of(run_id), memory.model_dump_json().encode())
