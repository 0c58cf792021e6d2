"""A stored conversation, turn by turn, and the reply at which it went wrong."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from eqdash.core import turns
from eqdash.core.records import Message
from eqdash.tasks import feelings

# A reply is marked when the person's feelings get at least this much worse, on average, out of 10.
NOTABLE_FALL = 0.5


class WrongTurn(NamedTuple):
    reply_number: int
    why: str


def as_text(transcript: Sequence[Message]) -> str:
    return "\n\n".join(f"{message.role.title()}: {turns.in_words(message)}" for message in transcript)


def wrong_turn(transcript: Sequence[Message], named_by_judges: Iterable[int]) -> WrongTurn | None:
    """One that ended it; else the first that a judge names as the worst; else the person's worst fall."""
    replies = {message.reply_number: message for message in transcript if message.reply_number}
    for number, reply in replies.items():
        if reply.is_empty or (number == len(replies) and reply.has_an_unanswered_fault):
            return WrongTurn(number, "The conversation ended here")
    for number in named_by_judges:
        if number in replies:
            return WrongTurn(number, "The judge says it went wrong here")
    return worst_fall(transcript)


def worst_fall(transcript: Sequence[Message]) -> WrongTurn | None:
    felt = [message.feelings for message in transcript if message.feelings]
    moves = [feelings.improvement(before, after) for before, after in pairwise(felt)]
    if not moves or min(moves) > -NOTABLE_FALL:
        return None
    return WrongTurn(moves.index(min(moves)) + 1, "Their feelings worsened most here")
