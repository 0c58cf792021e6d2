"""Which run each command used, in order. The gate reads this, as no clock or run file can tell it.

A command that resumes a finished run writes nothing to it, and one that gets no reply leaves no run at all.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock
from pydantic import AwareDatetime, Field

from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.paths import home, writable
from eqdash.core.records import Record, is_unset
from eqdash.logs import linefile
from eqdash.logs.lines import Header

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
    # The name that the user gave the command for it.
    given_name: str = ""
    # Why the command got no reply, if it got none.
    failure: str = ""
    # The command asked nothing of a model at the user's own address, which may have been redeployed since it answered.
    reused: bool = Field(default=False, exclude_if=is_unset)
    # The runs in which one command put one model under several system prompts share this id.
    trial: str = Field(default="", exclude_if=is_unset)
    # The user deleted the run, which takes back all attempts at it.
    deleted: bool = False

    @classmethod
    def at_run(
        cls,
        header: Header,
        failure: str = "",
        deleted: bool = False,
        given_name: str = "",
        reused: bool = False,
        trial: str = "",
    ) -> "Attempt":
        about = header.model_dump(include={"benchmark", "model", "endpoint"})
        return cls(
            **about,
            run_id=header.id,
            run=header.name,
            failure=failure,
            deleted=deleted,
            given_name=given_name,
            reused=reused,
            trial=trial,
        )


DAMAGED = Attempt(benchmark="", model="", endpoint="")


def path() -> Path:
    return home() / "attempts.jsonl"


def note(attempt: Attempt) -> None:
    with FileLock(writable("locks") / "attempts.lock"), linefile.Appender(path()) as file:
        file.append(attempt.model_dump_json().encode() + b"\n")


@contextmanager
def noting_failure(benchmark: str, models: Iterable[tuple[str, str, str]]) -> Iterator[None]:
    """A command that fails before it has a run is still the last attempt at each (endpoint, model, name)."""
    try:
        yield
    except UserError as error:
        with suppress(UserError):
            # With no home there is no earlier run to mistake for this one.
            if home().is_dir():
                for endpoint, model, name in models:
                    note(
                        Attempt(
                            benchmark=benchmark, model=model, endpoint=endpoint, given_name=name, failure=str(error)
                        )
                    )
        raise


def on(benchmark: str) -> list[Attempt]:
    """The attempts on a benchmark, oldest first. `DAMAGED` stands for a line that can't be read."""
    if not path().is_file():
        return []
    state = path().stat()
    return list(_read(path(), benchmark, state.st_mtime_ns, state.st_size))


@lru_cache(maxsize=32)
def _read(file: Path, benchmark: str, *_version: int) -> list[Attempt]:
    attempts: list[Attempt] = []
    for _, line in linefile.read(file, with_torn=True):
        try:
            fields = json.loads(line)
            if fields["format"] > FORMAT:
                raise UserError(f"{file} was written by a newer eqdash: upgrade to read it.")
            if fields["benchmark"] != benchmark:
                continue
            attempt = Attempt.model_validate(fields)
        except (ValueError, KeyError, TypeError, RecursionError):
            if line.strip():
                attempts.append(DAMAGED)
            continue
        if attempt.deleted:
            attempts = [other for other in attempts if other.run_id != attempt.run_id]
        else:
            attempts.append(attempt)
    return attempts
