"""The file of work that calls a model and is no run. It has every reply that was paid for, so the work resumes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Literal

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from eqdash.core.errors import UserError
from eqdash.core.paths import writable
from eqdash.core.records import Record, digest
from eqdash.core.replies import Reply
from eqdash.logs import linefile

FORMAT = 1


class Line(Record):
    format: int = FORMAT


class Call(Line):
    type: Literal["call"] = "call"
    # The work's own name for what was asked. Every attempt at one thing has the same.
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


class Journal:
    """Each kind of work adds its own kinds of line, and notes them as they are read or written."""

    lines: ClassVar[TypeAdapter[Any]]

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged: list[int] = []
        self._replies: dict[str, list[Call]] = defaultdict(list)
        if self.path.is_file():
            for number, (_, raw) in enumerate(linefile.read(self.path), 1):
                self._read(number, raw)

    def _read(self, number: int, raw: bytes) -> None:
        try:
            if json.loads(raw).get("format", FORMAT) > FORMAT:
                raise UserError(f"{self.path} was written by a newer eqdash: upgrade to go on with it.")
            self._note(self.lines.validate_json(raw))
        except (ValueError, AttributeError, TypeError):
            self.damaged.append(number)

    def _note(self, line: Line) -> None:
        if isinstance(line, Call) and line.reply is not None:
            self._replies[line.request].append(line)

    def append(self, line: Line) -> None:
        with linefile.Appender(writable(self.path.parent.name) / self.path.name) as file:
            file.append(line.model_dump_json().encode() + b"\n")
        self._note(line)

    def usable(self, request: str) -> Call | None:
        return next((call for call in self._replies[request] if not call.error), None)

    def unusable(self, request: str) -> list[Call]:
        return [call for call in self._replies[request] if call.error]

    @property
    def damage(self) -> str:
        """A warning if some lines could not be read; empty otherwise."""
        return linefile.damage_warning(self.path, self.damaged) if self.damaged else ""


@contextmanager
def locked(work: str, pack: str, if_busy: str) -> Iterator[None]:
    """Hold this while writing to the journal of one kind of work on one pack."""
    lock = FileLock(writable("locks") / f"{work}-{digest(pack)}.lock", timeout=0.5)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(if_busy) from None
    try:
        yield
    finally:
        lock.release()
