"""Playing a conversation to its end. It is a list of replies, from which its kind works out the next call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from eqdash.core.records import BotSession, Item, Message, Readout, Reply, Settings, Spoken, Status
from eqdash.readers.text import split_reasoning
from eqdash.tasks.calling import Ask, Caller, UnusableReplyError, warmed

PERSON_TRIES = 3
# The replies so far, in order and without any reasoning: the candidate's and, after each, any simulated person's.
Replies = Sequence[str]


class Step(NamedTuple):
    """The next call of a conversation."""

    speaker: Literal["model", "person"]
    messages: list[Message]
    temperature: float
    # Whether the candidate may still have to speak, in this step or a later one.
    needs_candidate: bool = True


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """The functions take this kind's own item."""

    # None once the conversation is over.
    next_step: Callable[[Any, Settings, Replies], Step | None]
    transcript: Callable[[Any, Replies], list[Spoken]]
    # The most replies that the candidate gives.
    length: Callable[[Any], int]
    # A simulated person's feelings at the start. None for an item that has no such person.
    first_feelings: Callable[[Any], dict[str, float] | None] = lambda item: None
    # Their feelings, from the last of these replies. None if it can't be used.
    feelings_in: Callable[[Any, Replies], dict[str, float] | None] = lambda item, replies: None
    # Why the last of these replies, which can be read, is no turn of the person's. Empty if it is one.
    objection: Callable[[Any, Replies], str] = lambda item, replies: ""
    # For forecasts: the longest that the conversation can go, with this text as each of the candidate's replies.
    rehearsal: Callable[[Any, str], list[str]]


def spoken_part(reply: str, is_shown_whole: bool) -> str:
    """What the other side sees of a reply: all of a product's, and a bare model's without its reasoning."""
    return (reply if is_shown_whole else split_reasoning(reply)[0]).strip()


def unjudgeable(spoken: str, finish: str) -> Status | None:
    """The status of a candidate's reply that holds nothing to judge; None when it does."""
    if finish == "refused":
        return "refused"
    if spoken:
        return None
    return "truncated" if finish == "length" else "unreadable"


async def converse(
    kind: Conversation, item: Item, settings: Settings, calls: Caller, so_far: Replies = ()
) -> list[str] | None:
    """Go on from the replies so far, and give them all. None if an empty or filtered reply ended it."""
    replies = list(so_far)
    conversation: BotSession | None = None

    def goes_on(reply: Reply) -> bool:
        return kind.next_step(item, settings, [*replies, spoken_part(reply.text, reply.is_shown_whole)]) is not None

    def read(reply: Reply) -> Readout | None:
        status = unjudgeable(spoken_part(reply.text, reply.is_shown_whole), reply.finish)
        return Readout(status) if status else None

    while step := kind.next_step(item, settings, replies):
        if step.speaker == "person":
            replies.append(await _as_the_person(kind, item, step, replies, goes_on, calls))
            continue
        ask = Ask(
            step.messages, step.temperature, read, item, conversation=conversation, place=len(replies), goes_on=goes_on
        )
        result = await calls.ask(ask)
        if result.readout:
            return None
        replies.append(spoken_part(result.reply.text, result.reply.is_shown_whole))
        conversation = result.reply.conversation
    return replies


async def _as_the_person(
    kind: Conversation, item: Item, step: Step, replies: Replies, goes_on: Callable[[Reply], bool], calls: Caller
) -> str:
    """Output that can't be used is asked for again, and is then an error and no fault of the candidate's."""
    attempt, room, messages = 0, 1, step.messages

    def read(reply: Reply) -> Readout:
        objection = kind.objection(item, [*replies, reply.text])
        feelings = None if reply.finish == "refused" or objection else kind.feelings_in(item, [*replies, reply.text])
        if feelings is None and attempt == PERSON_TRIES:
            cause = {"length": "was cut off", "refused": "was refused"}.get(reply.finish, "could not be read")
            cause = objection or cause
            opening = " ".join(reply.text[:80].split())
            raise UnusableReplyError(
                f"The simulated person's turn on item {item.id} {cause}, in {PERSON_TRIES} tries (“{opening}”)."
            )
        return Readout("unreadable") if feelings is None else Readout("scored", feelings)

    while True:
        attempt += 1
        temperature = warmed(step.temperature, attempt, most=1)
        where: dict[str, Any] = {"part": "person", "place": len(replies), "goes_on": goes_on}
        ask = Ask(messages, temperature, read, item, attempt, attempt < PERSON_TRIES, room, **where)
        result = await calls.ask(ask)
        if result.readout and result.readout.status == "scored":
            return result.reply.text
        room *= 2 if result.reply.finish == "length" else 1
        if objection := kind.objection(item, [*replies, result.reply.text]):
            reminder = f"In your last try you {objection}. You are the person who came for help: say something new."
            messages = [
                *step.messages[:-1],
                Message(role="user", content=f"{step.messages[-1]['content']}\n\n{reminder}"),
            ]
