"""Where two runs meet head to head: the items that both have finished, and each judge's choices on them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqdash import tasks
from eqdash.core import masking
from eqdash.core.records import Item, Judge, Spoken
from eqdash.logs.answers import is_answered, matched
from eqdash.logs.judgments import Verdict, pair_hash
from eqdash.logs.runlog import Entry, RunLog
from eqdash.tasks.verdicts import for_a_judge


class Side(NamedTuple):
    log: RunLog
    entry: Entry

    def blind_replies(self, item: Item, as_written: bool = False) -> list[str]:
        """As a judge or a rater gets them."""
        return for_a_judge(item, self.log.replies(self.entry), self.log.header.model, as_written)

    def blind_transcript(self, item: Item, as_written: bool = False) -> list[Spoken]:
        judging = tasks.of(item).judging
        assert judging
        return judging.conversation.transcript(
            masking.masked_item(item, as_written), self.blind_replies(item, as_written)
        )


class Meeting(NamedTuple):
    """Two conversations on an item, in the order that a judge is shown them."""

    item: Item
    first: Side
    second: Side

    @property
    def needs_a_judge(self) -> bool:
        """An empty or filtered reply loses without one."""
        return bool(self.first.entry.transcript and self.second.entry.transcript)

    @property
    def hash(self) -> str:
        judging = tasks.of(self.item).judging
        assert judging
        return pair_hash(self.first.entry.transcript, self.second.entry.transcript, judging.background(self.item))

    def swapped(self) -> "Meeting":
        return Meeting(self.item, self.second, self.first)

    def choice_of(self, judge: Judge) -> Verdict | None:
        """The judge's choice or refusal. None while it is still to ask."""
        verdict = self.first.log.chosen_by(judge).counting(self.hash, ())
        return verdict if verdict and verdict.status != "error" else None


def between(first: RunLog, second: RunLog, items: Sequence[Item]) -> Iterator[Meeting]:
    for (item, one), (_, other) in zip(matched(first, items), matched(second, items), strict=True):
        if one and other and is_answered(item, one) and is_answered(item, other):
            yield Meeting(item, Side(first, one), Side(second, other))
