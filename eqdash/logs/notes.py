"""Tags and notes that people put on a run's items, and the room's votes in the probe."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.paths import home, writable
from eqdash.core.records import Record, well_formed
from eqdash.logs import linefile

FORMAT = 1
LONGEST_TAG, LONGEST_NOTE = 60, 10_000


class _Line(Record):
    format: int = FORMAT
    at: AwareDatetime = Field(default_factory=now)


class Note(_Line):
    id: str = Field(default_factory=lambda: os.urandom(6).hex())
    benchmark: str
    run_id: str
    item: str
    # Of what the candidate was shown, so that the note follows its item if a pack's rows move.
    hash: str
    tag: str = ""
    text: str = ""
    # A later line with the same id takes the note back.
    removed: bool = False


class ProbeVote(_Line):
    question: str
    # All that were on show, and the one that got the vote.
    models: list[str]
    winner: str


class _Version(BaseModel):
    format: int


_Kept = TypeVar("_Kept", Note, ProbeVote)
_FILES: dict[type[_Line], str] = {Note: "notes.jsonl", ProbeVote: "votes.jsonl"}


def path(kind: type[_Line]) -> Path:
    return home() / _FILES[kind]


def save(line: Note | ProbeVote) -> None:
    file = path(type(line))
    with FileLock(writable("locks") / f"{file.stem}.lock"), linefile.Appender(file) as appender:
        appender.append(line.model_dump_json().encode() + b"\n")


def checked(tag: str, text: str) -> tuple[str, str]:
    tag, text = " ".join(well_formed(tag).split()), well_formed(text).strip()
    if not (tag or text):
        raise UserError("Give a tag, a note or both.")
    if len(tag) > LONGEST_TAG or len(text) > LONGEST_NOTE:
        raise UserError(f"A tag has up to {LONGEST_TAG} characters, and a note up to {LONGEST_NOTE:,}.")
    return tag, text


def remove(note: Note) -> None:
    save(note.model_copy(update={"removed": True, "at": now()}))


def on(benchmark: str) -> list[Note]:
    """The notes on a benchmark, oldest first."""
    latest = {note.id: note for note in _read(Note) if note.benchmark == benchmark}
    return [note for note in latest.values() if not note.removed]


def probe_votes() -> list[ProbeVote]:
    return list(_read(ProbeVote))


def _read(kind: type[_Kept]) -> list[_Kept]:
    file = path(kind)
    if not file.is_file():
        return []
    state = file.stat()
    return cast(list[_Kept], _read_once(kind, file, state.st_mtime_ns, state.st_size))


@lru_cache(maxsize=4)
def _read_once(kind: type[_Line], file: Path, *_state: int) -> list[_Line]:
    """Read the file of notes, skipping only the lines that are damaged."""
    lines = []
    for _, raw in linefile.read(file):
        with suppress(ValidationError):
            if _Version.model_validate_json(raw).format > FORMAT:
                raise UserError(f"{file} was written by a newer eqdash: upgrade to read it.")
            lines.append(kind.model_validate_json(raw))
    return lines
