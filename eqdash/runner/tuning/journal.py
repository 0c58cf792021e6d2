"""A pack's tuning file: every reply that tuning paid for, so that it resumes, and what came of each tuning."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from filelock import FileLock, Timeout
from pydantic import Field, TypeAdapter

from eqdash.core.errors import UserError
from eqdash.core.paths import writable
from eqdash.core.records import Record, digest
from eqdash.core.replies import Reply
from eqdash.logs import linefile
from eqdash.packs import library
from eqdash.scoring.agreement import Gain
from eqdash.scoring.catches import Catches

FORMAT = 1


class Line(Record):
    format: int = FORMAT


class Call(Line):
    type: Literal["call"] = "call"
    # A hash of the model and all that it was sent.
    request: str
    # None for an attempt that brought no reply, and is kept only for its bill.
    reply: str | None
    finish: str = "stop"
    cost: float | None = None
    # Why the reply is of no use, if it is not.
    error: str = ""

    @property
    def as_a_reply(self) -> Reply:
        return Reply(self.reply or "", finish=self.finish)


class Trial(Record):
    """One criterion's draft of guidance, and how the judge did on the held-out half without it and with it."""

    criterion: str
    # Empty if there was no disagreement to write any from.
    guidance: str
    n: int
    has_enough: bool
    gain: Gain | None
    catches_before: Catches
    catches_after: Catches
    kept: bool
    # What a person has put in its place since. An empty text means that they dropped it.
    edited_to: str | None = None

    @property
    def in_the_pack(self) -> str:
        if not self.kept:
            return ""
        return self.guidance if self.edited_to is None else self.edited_to


class Tuning(Line):
    type: Literal["tuning"] = "tuning"
    judge: str
    trials: list[Trial]


_LINE: TypeAdapter[Call | Tuning] = TypeAdapter(Annotated[Call | Tuning, Field(discriminator="type")])


class Journal:
    def __init__(self, pack: str) -> None:
        self.path = library.tuning_file(pack)
        self.latest: Tuning | None = None
        self.damaged: list[int] = []
        self._replies: dict[str, list[Call]] = defaultdict(list)
        if self.path.is_file():
            for number, (_, raw) in enumerate(linefile.read(self.path), 1):
                self._read(number, raw)

    def _read(self, number: int, raw: bytes) -> None:
        try:
            if json.loads(raw).get("format", FORMAT) > FORMAT:
                raise UserError(f"{self.path} was written by a newer eqdash: upgrade to go on with it.")
            self._note(_LINE.validate_json(raw))
        except (ValueError, AttributeError, TypeError):
            self.damaged.append(number)

    def _note(self, line: Call | Tuning) -> None:
        if isinstance(line, Tuning):
            self.latest = line
        elif line.reply is not None:
            self._replies[line.request].append(line)

    def append(self, line: Call | Tuning) -> None:
        with linefile.Appender(writable(self.path.parent.name) / self.path.name) as file:
            file.append(line.model_dump_json().encode() + b"\n")
        self._note(line)

    def usable(self, request: str) -> Call | None:
        return next((call for call in self._replies[request] if not call.error), None)

    def unusable(self, request: str) -> list[Call]:
        return [call for call in self._replies[request] if call.error]


@contextmanager
def opened(pack: str) -> Iterator[Journal]:
    """A pack's journal, locked, to write to."""
    lock = FileLock(writable("locks") / f"tuning-{digest(pack)}.lock", timeout=0.5)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"A judge is already being tuned on {pack}.") from None
    try:
        yield Journal(pack)
    finally:
        lock.release()
