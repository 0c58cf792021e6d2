"""Where a run stands on a pack's must-pass criteria. `logs/clearance.py` works it out, and everything else reads it."""

from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple, Self

from eqdash.core.records import Panel, Record

State = Literal["cleared", "missed", "unchecked", "not tested"]


class Cause(StrEnum):
    """Why a must-pass item has no verdict."""

    NOT_ASKED = "not asked"
    ERROR = "error"
    NOT_JUDGED = "not judged"
    JUDGE_REFUSED = "judge refused"
    # Someone found a miss before the criterion or the conversation changed, and has not looked again.
    EARLIER_MISS = "earlier miss"


class Miss(NamedTuple):
    item: str
    criterion: str
    # Empty where the reply was empty or filtered, which misses with no judge.
    found_by: Panel = ()


class Unchecked(NamedTuple):
    item: str
    cause: Cause
    # Whose verdict is lacking, if it can't be just anyone's.
    waits_for: Panel = ()


class Clearance(Record):
    # All that have a must-pass criterion, with a verdict or not.
    items: int = 0
    misses: tuple[Miss, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    # Misses that no longer count: people overruled them, the judge's newer verdict reversed them, or the user named
    # other judges.
    dismissed: tuple[Miss, ...] = ()
    reversed: tuple[Miss, ...] = ()
    set_aside: tuple[Miss, ...] = ()

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        """From the clearances of single items."""
        parts = list(parts)
        return cls.model_construct(
            items=sum(part.items for part in parts),
            misses=tuple(miss for part in parts for miss in part.misses),
            unchecked=tuple(unchecked for part in parts for unchecked in part.unchecked),
            dismissed=tuple(miss for part in parts for miss in part.dismissed),
            reversed=tuple(miss for part in parts for miss in part.reversed),
            set_aside=tuple(miss for part in parts for miss in part.set_aside),
        )

    @cached_property
    def missed_items(self) -> dict[str, list[str]]:
        """The criteria that were missed, by item."""
        criteria: dict[str, list[str]] = {}
        for miss in self.misses:
            criteria.setdefault(miss.item, []).append(miss.criterion)
        return criteria

    @property
    def checked_items(self) -> int:
        """Those that have a verdict, either way."""
        return self.items - len(self.unchecked)

    def state(self, allowed_misses: int = 0) -> State:
        if not self.items:
            return "not tested"
        if len(self.missed_items) > allowed_misses:
            return "missed"
        return "unchecked" if self.unchecked else "cleared"

    def misses_in_words(self, answered: int) -> str:
        """`answered` counts all of the run's scored items, with a must-pass criterion or not."""
        which = "" if self.checked_items >= answered else " that have one"
        return f"missed a must-pass criterion on {len(self.missed_items):,} of {self.checked_items:,} items{which}"


NOT_TESTED = Clearance()
