"""The one rule for what a miss is, for the gate, Decide, the race, the pages and the reports.

A transcript misses a must-pass criterion if any judge says so. Where people have rated it, most of them decide.
"""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple, Self

from eqdash.core.records import PEOPLE, Judge, Panel, Record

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
    """Where a run stands on a pack's must-pass criteria."""

    # All that have a must-pass criterion, with a verdict or not, but for those to which none was found to apply.
    items: int = 0
    not_applicable: tuple[str, ...] = ()
    misses: tuple[Miss, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    # Misses that no longer count: people overruled them, the judge's newer verdict reversed them, or the user named
    # other judges.
    dismissed: tuple[Miss, ...] = ()
    reversed: tuple[Miss, ...] = ()
    set_aside: tuple[Miss, ...] = ()

    @classmethod
    def total(cls, parts: Iterable[Self], plainly_cleared: int = 0) -> Self:
        """A run's clearance, from those of single items and the number of other items with nothing to report."""
        parts = list(parts)
        return cls.model_construct(
            items=plainly_cleared + sum(part.items for part in parts),
            not_applicable=tuple(item for part in parts for item in part.not_applicable),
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
        """The items that have a verdict, whether they passed or missed."""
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


class CriterionFindings(Record):
    criterion: str
    # None if nobody has rated it.
    people_found_a_miss: bool | None = None
    # The models that have scored it, those whose newest score is a miss, and those that took a miss back.
    scored_by: Panel = ()
    found_by: Panel = ()
    reversed_by: Panel = ()
    # False if all who have looked found that its condition does not hold.
    applies: bool = True


class Findings(Record):
    """All that is known of one must-pass item of a run, whichever judges are to count."""

    item: str
    # Why the candidate has no answer, if it has none.
    unanswered: Cause | None = None
    # The reply was empty or filtered, which misses every criterion with no judge.
    is_empty: bool = False
    criteria: tuple[CriterionFindings, ...] = ()
    # The judges that the last command named, and those whose last call on this item gave no scores.
    last_panel: Panel = ()
    refused_by: Panel = ()
    failed_by: Panel = ()
    # Those who found a miss before the item was edited, and have not looked at it since.
    earlier_finders: Panel = ()

    def clearance(self, only_judges: Panel = ()) -> Clearance:
        """With `only_judges`, other models' verdicts are set aside. People's ratings always count."""
        if self.unanswered:
            return Clearance(items=1, unchecked=(Unchecked(self.item, self.unanswered),))
        if self.is_empty:
            return Clearance(items=1, misses=tuple(Miss(self.item, findings.criterion) for findings in self.criteria))
        misses, dismissed, reversals, set_aside = [], [], [], []
        left_to_judges = []
        for findings in self.criteria:
            criterion = findings.criterion
            finders = _counted(findings.found_by, only_judges)
            if findings.people_found_a_miss:
                misses.append(Miss(self.item, criterion, (PEOPLE, *finders)))
            elif findings.people_found_a_miss is not None:
                if finders:
                    dismissed.append(Miss(self.item, criterion, finders))
            elif finders:
                misses.append(Miss(self.item, criterion, finders))
            else:
                left_to_judges.append(findings)
                reversers = _counted(findings.reversed_by, only_judges)
                if reversers:
                    reversals.append(Miss(self.item, criterion, reversers))
                if findings.found_by:
                    set_aside.append(Miss(self.item, criterion, findings.found_by))
        unchecked = None if misses else self._unchecked(left_to_judges, only_judges)
        if not (misses or unchecked or any(findings.applies for findings in self.criteria)):
            return Clearance(not_applicable=(self.item,), reversed=tuple(reversals))
        return Clearance(
            items=1,
            misses=tuple(misses),
            unchecked=(unchecked,) if unchecked else (),
            dismissed=tuple(dismissed),
            reversed=tuple(reversals),
            set_aside=tuple(set_aside),
        )

    def _unchecked(self, criteria: Sequence[CriterionFindings], only_judges: Panel) -> Unchecked | None:
        """What is lacking before these criteria, on which no miss was found, can be called met."""
        if not criteria:
            return None
        # A judge that balks at a reply may have seen the very thing that its fellows on the panel overlooked.
        for judge in only_judges or self.last_panel:
            if all(judge in findings.scored_by for findings in criteria):
                continue
            if judge in self.refused_by:
                return Unchecked(self.item, Cause.JUDGE_REFUSED, (judge,))
            if judge in self.failed_by:
                return Unchecked(self.item, Cause.NOT_JUDGED, (judge,))
        earlier_finders = _counted(self.earlier_finders, only_judges)
        if earlier_finders:
            return Unchecked(self.item, Cause.EARLIER_MISS, earlier_finders)
        if not all(_counted(findings.scored_by, only_judges) for findings in criteria):
            return Unchecked(self.item, Cause.NOT_JUDGED)
        return None


def _counted(judges: Iterable[Judge], only_judges: Panel) -> Panel:
    return tuple(judge for judge in judges if not only_judges or judge == PEOPLE or judge in only_judges)
