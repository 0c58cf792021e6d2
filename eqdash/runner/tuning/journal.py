"""A pack's tuning file: every reply that tuning paid for, so that it resumes, and what came of each tuning."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from eqdash.core.records import Record
from eqdash.packs import library
from eqdash.runner.journal import Call, Journal, Line, locked
from eqdash.scoring.agreement import Gain
from eqdash.scoring.catches import Catches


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


class TuningJournal(Journal):
    lines = TypeAdapter(Annotated[Call | Tuning, Field(discriminator="type")])

    def __init__(self, pack: str) -> None:
        self.latest: Tuning | None = None
        super().__init__(library.tuning_file(pack))

    def _note(self, line: Line) -> None:
        super()._note(line)
        if isinstance(line, Tuning):
            self.latest = line


@contextmanager
def opened(pack: str) -> Iterator[TuningJournal]:
    """A pack's journal, locked, to write to."""
    with locked("tuning", pack, if_busy=f"A judge is already being tuned on {pack}."):
        yield TuningJournal(pack)
