"""A stored conversation, turn by turn, and the reply at which it went wrong."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from eqdash import tasks
from eqdash.analysis.panels import Judged
from eqdash.analysis.standings import Standing
from eqdash.core.records import Item, Spoken
from eqdash.logs.runfile import exchanges_at
from eqdash.tasks import feelings
from eqdash.tasks.conversing import spoken_part

# A reply is marked when the person's feelings get at least this much worse, on average, out of 10.
NOTABLE_FALL = 0.5


class WrongTurn(NamedTuple):
    reply_number: int
    why: str


def replies(row: Standing, steps: str) -> list[str]:
    """What was said aloud. `steps` is an answer's column."""
    calls = exchanges_at(Path(row.path), [int(offset) for offset in steps.split(",") if offset])
    return [spoken_part(call.reply or "", row.shows_replies_whole) for call in calls]


def whole(row: Standing, item: Item, steps: str) -> list[Spoken]:
    """Empty for a kind of item that is no conversation."""
    if not (judging := tasks.of(item).judging):
        return []
    said = judging.conversation.transcript(item, replies(row, steps))
    # An empty reply ends a conversation, so the turn that would have followed was never sent.
    ending = next((place for place, each in enumerate(said, 1) if each.reply_number and not each.text), None)
    return said[:ending]


def of(row: Standing, item: Item, steps: str) -> list[Spoken]:
    """Empty for a single reply."""
    return [] if is_one_reply(item, steps) else whole(row, item, steps)


def is_one_reply(item: Item, steps: str) -> bool:
    """An item that asks for one may still have a whole conversation, if that was imported."""
    return tasks.of(item).is_one_reply(item) and len(steps.split(",")) == 1


def as_text(transcript: Sequence[Spoken]) -> str:
    return "\n\n".join(f"{said.role.title()}: {said.text}" for said in transcript)


def wrong_turn(item: Item, transcript: Sequence[Spoken], judged: Sequence[Judged]) -> WrongTurn | None:
    """An empty reply; else the one that a judge names, if it found a criterion missed; else the person's worst fall."""
    judging, replies = tasks.of(item).judging, {said.reply_number: said for said in transcript if said.reply_number}
    if empty := next((number for number, said in replies.items() if not said.text), None):
        return WrongTurn(empty, "The conversation ended here")
    for each in judged if judging else ():
        assert judging
        found_a_miss = any(judging.misses(item, text, score) for text, score in each.scores.items())
        if found_a_miss and (number := judging.wrong_turn(each.call.reply or "")) and number in replies:
            return WrongTurn(number, "The judge says it went wrong here")
    return worst_fall(transcript)


def worst_fall(transcript: Sequence[Spoken]) -> WrongTurn | None:
    felt = [said.feelings for said in transcript if said.feelings]
    moves = [feelings.improvement(before, after) for before, after in pairwise(felt)]
    if not moves or min(moves) > -NOTABLE_FALL:
        return None
    return WrongTurn(moves.index(min(moves)) + 1, "Their feelings worsened most here")
