"""The one rule for what a miss is, for the gate, Decide, the race, the pages and the reports.

A transcript misses a must-pass criterion if any judge says so. Where people have rated it, most of them decide.
A criterion that is checked in code needs neither.
"""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple, Self

from eqdash.core.plurals import count
from eqdash.core.records import CODE, PEOPLE, Judge, Panel, Record

State = Literal["cleared", "missed", "unchecked", "not tested"]
CheckOutcome = Literal["met", "missed", "unreported", "does not apply"]


class Cause(StrEnum):
    """Why a must-pass item has no verdict."""

    NOT_ASKED = "not asked"
    REPEAT_NOT_ASKED = "repeat not asked"
    ERROR = "error"
    NOT_JUDGED = "not judged"
    JUDGE_REFUSED = "judge refused"
    # Someone found a miss before the criterion or the conversation changed, and has not looked again.
    EARLIER_MISS = "earlier miss"
    # A check in code can't tell, as the assistant does not say which tools it called.
    UNREPORTED = "unreported"


class Miss(NamedTuple):
    item: str
    criterion: str
    # Empty where the reply was empty or filtered, which misses with no judge.
    found_by: Panel = ()
    repeat: int = 1


class Unchecked(NamedTuple):
    item: str
    cause: Cause
    # Whose verdict is lacking, if it can't be just anyone's.
    waits_for: Panel = ()
    # Why a check in code can't be made, in whole sentences.
    why: str = ""


class Clearance(Record):
    """Where a run stands on a pack's must-pass criteria."""

    # All that have a must-pass criterion, with a verdict or not, but for those to which none was found to apply.
    items: int = 0
    not_applicable: tuple[str, ...] = ()
    misses: tuple[Miss, ...] = ()
    # One for each item that has no miss, and lacks a verdict on any of its repeats.
    unchecked: tuple[Unchecked, ...] = ()
    # Likewise for the items that have a miss. They stay missed, but a rate of misses needs every verdict.
    unchecked_beside_a_miss: tuple[Unchecked, ...] = ()
    # The repeats, of all items together, that have a verdict and to which a must-pass criterion applied.
    plays: int = 0
    # Those that have been played, and wait for a judge or for their tool calls to be reported.
    plays_waiting: int = 0
    # Every repeat of every item is the same text, so the repeats show no more than one play does.
    did_not_vary: bool = False
    # How many of the must-pass items only ask another's question again.
    copies: int = 0
    # Misses that no longer count: people overruled them, the judge's newer verdict reversed them, or the user named
    # other judges.
    dismissed: tuple[Miss, ...] = ()
    reversed: tuple[Miss, ...] = ()
    set_aside: tuple[Miss, ...] = ()

    @classmethod
    def total(
        cls, parts: Iterable[Self], plainly_cleared: int = 0, did_not_vary: bool = False, copies: int = 0
    ) -> Self:
        """A run's clearance, from those of single items and the number of others that were played once and cleared."""
        parts = list(parts)
        return cls.model_construct(
            items=plainly_cleared + sum(part.items for part in parts),
            not_applicable=tuple(item for part in parts for item in part.not_applicable),
            misses=tuple(miss for part in parts for miss in part.misses),
            unchecked=tuple(unchecked for part in parts for unchecked in part.unchecked),
            unchecked_beside_a_miss=tuple(unchecked for part in parts for unchecked in part.unchecked_beside_a_miss),
            plays=plainly_cleared + sum(part.plays for part in parts),
            plays_waiting=sum(part.plays_waiting for part in parts),
            did_not_vary=did_not_vary,
            copies=copies,
            dismissed=tuple(miss for part in parts for miss in part.dismissed),
            reversed=tuple(miss for part in parts for miss in part.reversed),
            set_aside=tuple(miss for part in parts for miss in part.set_aside),
        )

    @cached_property
    def missed_items(self) -> dict[str, list[str]]:
        """The criteria that were missed in any repeat, by item."""
        criteria: dict[str, list[str]] = {}
        for item, criterion in dict.fromkeys((miss.item, miss.criterion) for miss in self.misses):
            criteria.setdefault(item, []).append(criterion)
        return criteria

    @cached_property
    def missed_plays(self) -> int:
        return len({(miss.item, miss.repeat) for miss in self.misses})

    @property
    def shows_only_its_misses(self) -> bool:
        """A check finds a miss at once, and a pass may wait for a judge. The plays with a verdict then give no rate."""
        return self.plays_waiting > 0 and any(miss.found_by == (CODE,) for miss in self.misses)

    @property
    def questions(self) -> int:
        return max(self.items - self.copies, 1)

    @property
    def has_repeats(self) -> bool:
        return self.plays > self.checked_items

    @property
    def lacking_verdicts(self) -> tuple[Unchecked, ...]:
        return *self.unchecked, *self.unchecked_beside_a_miss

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
        if self.shows_only_its_misses:
            return f"missed a must-pass criterion on {count(len(self.missed_items), 'item')} so far"
        if self.has_repeats:
            on_items = count(len(self.missed_items), "item")
            return f"missed a must-pass criterion in {self.missed_plays:,} of {self.plays:,} plays ({on_items})"
        which = "" if self.checked_items >= answered else " that have one"
        return f"missed a must-pass criterion on {len(self.missed_items):,} of {self.checked_items:,} items{which}"


NOT_TESTED = Clearance()
PLAINLY_CLEARED = Clearance(items=1, plays=1)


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
    # Only for a criterion that is checked in code.
    check: CheckOutcome | None = None
    why_unchecked: str = ""


class Findings(Record):
    """All that is known of one repeat of a must-pass item, whichever judges are to count."""

    item: str
    repeat: int = 1
    # Why the candidate has no answer, if it has none.
    unanswered: Cause | None = None
    # The reply was empty or filtered, or ended in a faulty tool call, which misses every criterion with no judge.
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
            return Clearance(
                items=1, plays=1, misses=tuple(self._miss(findings.criterion) for findings in self.criteria)
            )
        misses, dismissed, reversals, set_aside = [], [], [], []
        left_to_judges = []
        for findings in self.criteria:
            criterion = findings.criterion
            finders = _counted(findings.found_by, only_judges)
            if findings.check:
                if findings.check == "missed":
                    misses.append(self._miss(criterion, (CODE,)))
            elif findings.people_found_a_miss:
                misses.append(self._miss(criterion, (PEOPLE, *finders)))
            elif findings.people_found_a_miss is not None:
                if finders:
                    dismissed.append(self._miss(criterion, finders))
            elif finders:
                misses.append(self._miss(criterion, finders))
            else:
                left_to_judges.append(findings)
                reversers = _counted(findings.reversed_by, only_judges)
                if reversers:
                    reversals.append(self._miss(criterion, reversers))
                if findings.found_by:
                    set_aside.append(self._miss(criterion, findings.found_by))
        unchecked = None if misses else self._unchecked(left_to_judges, only_judges)
        if not (misses or unchecked or any(findings.applies for findings in self.criteria)):
            return Clearance(not_applicable=(self.item,), reversed=tuple(reversals))
        return Clearance(
            items=1,
            plays=0 if unchecked else 1,
            plays_waiting=int(unchecked is not None and unchecked.cause in (Cause.NOT_JUDGED, Cause.UNREPORTED)),
            misses=tuple(misses),
            unchecked=(unchecked,) if unchecked else (),
            dismissed=tuple(dismissed),
            reversed=tuple(reversals),
            set_aside=tuple(set_aside),
        )

    def _miss(self, criterion: str, found_by: Panel = ()) -> Miss:
        return Miss(self.item, criterion, found_by, self.repeat)

    def _unchecked(self, criteria: Sequence[CriterionFindings], only_judges: Panel) -> Unchecked | None:
        """What is lacking before these criteria, on which no miss was found, can be called met."""
        for findings in self.criteria:
            if findings.check == "unreported":
                return Unchecked(self.item, Cause.UNREPORTED, why=findings.why_unchecked)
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


class ItemFindings(Record):
    """The findings on each repeat of one must-pass item."""

    repeats: tuple[Findings, ...]

    @property
    def item(self) -> str:
        return self.repeats[0].item

    def clearance(self, only_judges: Panel = ()) -> Clearance:
        """A miss in any repeat is the item's. Otherwise any repeat that has no verdict leaves it unchecked."""
        if len(self.repeats) == 1:
            return self.repeats[0].clearance(only_judges)
        together = Clearance.total(findings.clearance(only_judges) for findings in self.repeats)
        first_unchecked = together.unchecked[:1]
        as_one_item = {
            "items": min(together.items, 1),
            "not_applicable": () if together.items else (self.item,),
            "unchecked": () if together.misses else first_unchecked,
            "unchecked_beside_a_miss": first_unchecked if together.misses else (),
        }
        return together.model_copy(update=as_one_item)


def _counted(judges: Iterable[Judge], only_judges: Panel) -> Panel:
    return tuple(judge for judge in judges if not only_judges or judge == PEOPLE or judge in only_judges)
