"""Where two runs meet head to head: the first repeats that both have finished, and each judge's choices on them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqdash import tasks
from eqdash.core import masking
from eqdash.core.records import Item, Judge, Message
from eqdash.logs.answers import is_answered
from eqdash.logs.entry import Entry
from eqdash.logs.judgments import JudgeCall
from eqdash.logs.plays import matched
from eqdash.logs.runlog import RunLog
from eqdash.tasks.head_to_head import pair_hash
from eqdash.tasks.verdicts import for_a_judge


class Side(NamedTuple):
    log: RunLog
    entry: Entry

    def blind_replies(self, item: Item, as_written: bool = False) -> list[Message]:
        """The replies as a judge or a rater is shown them."""
        return for_a_judge(item, self.log.replies(item, self.entry), self.log.header.model, as_written)

    def blind_transcript(self, item: Item, as_written: bool = False) -> list[Message]:
        judging = tasks.judging_for(item)
        return judging.conversation.transcript(
            masking.masked_item(item, as_written), self.blind_replies(item, as_written)
        )


class TranscriptPair(NamedTuple):
    """Two conversations on an item, in the order that a judge is shown them."""

    item: Item
    first: Side
    second: Side

    @property
    def needs_a_judge(self) -> bool:
        """Whether a judge has to choose. An empty or filtered reply loses without one."""
        return bool(self.first.entry.transcript and self.second.entry.transcript)

    @property
    def hash(self) -> str:
        return pair_hash(self.item, self.first.entry.transcript, self.second.entry.transcript)

    def swapped(self) -> "TranscriptPair":
        return TranscriptPair(self.item, self.second, self.first)

    def choice_of(self, judge: Judge) -> JudgeCall | None:
        """The judge's choice or refusal. None while it is still to ask."""
        verdict = self.first.log.chosen_by(judge).counting(self.hash, ())
        return verdict if verdict and verdict.status != "error" else None


def between(first: RunLog, second: RunLog, items: Sequence[Item]) -> Iterator[TranscriptPair]:
    for (item, one), (_, other) in zip(matched(first, items), matched(second, items), strict=True):
        if one and other and is_answered(item, one) and is_answered(item, other):
            yield TranscriptPair(item, Side(first, one), Side(second, other))
