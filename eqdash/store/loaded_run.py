"""What the store remembers of a run beside its rows."""

from pydantic import BaseModel

from eqdash.core.records import Judge, Panel
from eqdash.store.scope import ShownRun


class LoadedRun(BaseModel):
    # The sizes and times of the run's files when they were read.
    state: tuple[int, ...]
    # Its rows on today's items are under this key, and any on an earlier version of the pack under the next one.
    # It is 0 if the run could not be loaded.
    key: int = 0
    edition: int = 0
    earlier_edition: int = 0
    # False if the pack has since been replaced by one of another kind.
    is_of_todays_kind: bool = True
    # Whether the candidate has seen each of today's items, and the judges that have not.
    has_seen_todays_items: bool = True
    lagging_judges: Panel = ()
    # Whether it missed a must-pass criterion that its file knows of and today's pack lacks.
    has_missed_a_former_item: bool = False
    # The panels that commands have named for it, each with when it last was, and every judge that it has.
    panels: list[tuple[Panel, str]] = []
    judges: Panel = ()
    # Each judge's number of calls and their cost.
    judge_bills: list[tuple[Judge, int, float | None]] = []
    # Who has compared it head to head: the models, each with its number of pairs, and the people.
    choosers: list[tuple[Judge, int]] = []
    voters: Panel = ()
    # Why it could not be loaded, and a warning about one that was.
    problem: str = ""
    damage: str = ""

    @property
    def keys(self) -> list[int]:
        return [self.key, self.key + 1] if self.key else []

    def under(self, panel: Panel) -> ShownRun:
        """The run as these judges hold it: to today's pack only if they and the candidate have seen all of that."""
        if self.earlier_edition:
            has_a_lagging_judge = any(judge in self.lagging_judges for judge in panel)
            if has_a_lagging_judge or not self.has_seen_todays_items:
                return ShownRun(self.key + 1, self.earlier_edition, panel)
        return ShownRun(self.key, self.edition, panel)

    def bill_of(self, panel: Panel) -> tuple[int, float | None]:
        """The calls to these judges, and their cost if every one had a price."""
        bills = [(calls, cost) for judge, calls, cost in self.judge_bills if judge in panel]
        costs = [cost for _, cost in bills if cost is not None]
        is_priced = bool(panel) and len(costs) == len(panel)
        return sum(calls for calls, _ in bills), sum(costs) if is_priced else None

    def shift_keys(self, by: int) -> None:
        self.key += by
        self.edition += by
        if self.earlier_edition:
            self.earlier_edition += by
