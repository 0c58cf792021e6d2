"""Which run each command used, in order. The gate reads this, as no clock or run file can tell it.

A command that resumes a finished run writes nothing to it, and one that gets no reply leaves no run at all.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import AwareDatetime, Field

from eqdash.errors import UserError
from eqdash.paths import home, writable
from eqdash.records import Record
from eqdash.store import linefile
from eqdash.store.lines import Header, now

FORMAT = 1


class Attempt(Record):
    format: int = FORMAT
    at: AwareDatetime = Field(default_factory=now)
    benchmark: str
    model: str
    endpoint: str
    # The run's id and name. Both are empty if the command failed before it had a run.
    run_id: str = ""
    run: str = ""
    # Why the command got no reply, if it got none.
    failure: str = ""
    # The user deleted the run, which takes back all attempts at it.
    deleted: bool = False

    @classmethod
    def at_run(cls, header: Header, failure: str = "", deleted: bool = False) -> "Attempt":
        about = header.model_dump(include={"benchmark", "model", "endpoint"})
        return cls(**about, run_id=header.id, run=header.name, failure=failure, deleted=deleted)


def path() -> Path:
    return home() / "attempts.jsonl"


def note(attempt: Attempt) -> None:
    with FileLock(writable("locks") / "attempts.lock"), linefile.Appender(path()) as file:
        file.append(attempt.model_dump_json().encode() + b"\n")


def on(benchmark: str) -> list[Attempt]:
    """The attempts on a benchmark, oldest first. A damaged line costs only that attempt."""
    found: list[Attempt] = []
    for _, line in linefile.read(path()) if path().is_file() else ():
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            fields = json.loads(line)
            if fields["format"] > FORMAT:
                raise UserError(f"{path()} was written by a newer eqdash: upgrade to read it.")
            if fields["benchmark"] != benchmark:
                continue
            attempt = Attempt.model_validate(fields)
            if attempt.deleted:
                found = [each for each in found if each.run_id != attempt.run_id]
            else:
                found.append(attempt)
    return found


def believable(created: datetime) -> datetime:
    """A date in the future comes from a wrong clock, and counts as the oldest there is."""
    return created if created <= now() else datetime.min.replace(tzinfo=UTC)
