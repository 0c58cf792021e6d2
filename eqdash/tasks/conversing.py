"""Playing a conversation to its end. It is a list of messages, from which its kind works out the next call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from eqdash.core.records import BotSession, ChatMessage, Item, Message, ParseResult, Reply, Settings, Status
from eqdash.parsing.text import split_reasoning
from eqdash.tasks.calling import Caller, ModelRequest, UnusableReplyError, warmed

PERSON_TRIES = 3
_UNUSABLE_ENDINGS = {"length": "was cut off", "refused": "was refused"}
# What a run has added to an item's conversation: the candidate's replies, without any reasoning, and a person's.
Replies = Sequence[Message]


class Step(NamedTuple):
    """The next call of a conversation."""

    speaker: Literal["model", "person"]
    messages: list[ChatMessage]
    temperature: float | None
    # Whether the candidate may still have to speak, in this step or a later one.
    needs_candidate: bool = True


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """How a kind of item plays out as a conversation. The functions take that kind's own item."""

    # None once the conversation is over.
    next_step: Callable[[Any, Settings, Replies], Step | None]
    transcript: Callable[[Any, Replies], list[Message]]
    # The most replies that the candidate gives.
    length: Callable[[Any], int]
    # A simulated person's feelings at the start. None for an item that has no such person.
    first_feelings: Callable[[Any], dict[str, float] | None] = lambda item: None
    # The person's message in what their model wrote. None if that can't be used.
    persons_message: Callable[[Any, str], Message | None] = lambda item, text: None
    # Why a message that follows these replies is no turn of the person's. Empty if it is one.
    objection: Callable[[Any, Replies, Message], str] = lambda item, replies, message: ""
    # For forecasts: the longest that the conversation can go, with this text as each of the candidate's replies.
    rehearsal: Callable[[Any, str], list[Message]]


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


def candidates_message(reply: Reply) -> Message:
    return Message("assistant", spoken_part(reply.text, reply.is_shown_whole))


async def converse(
    conversation: Conversation, item: Item, settings: Settings, calls: Caller, so_far: Replies = ()
) -> list[Message] | None:
    """Go on from the replies so far, and give them all. None if an empty or filtered reply ended it."""
    replies = list(so_far)
    bot_session: BotSession | None = None

    def goes_on(reply: Reply) -> bool:
        return conversation.next_step(item, settings, [*replies, candidates_message(reply)]) is not None

    def parse(reply: Reply) -> ParseResult | None:
        status = unjudgeable(candidates_message(reply).text, reply.finish)
        return ParseResult(status) if status else None

    while step := conversation.next_step(item, settings, replies):
        if step.speaker == "person":
            replies.append(await _ask_the_person(conversation, item, settings, step, replies, calls))
            continue
        request = ModelRequest(
            step.messages, step.temperature, parse, item, conversation=bot_session, place=len(replies), goes_on=goes_on
        )
        result = await calls.ask(request)
        if result.parse_result:
            return None
        replies.append(candidates_message(result.reply))
        bot_session = result.reply.conversation
    return replies


async def _ask_the_person(
    conversation: Conversation, item: Item, settings: Settings, step: Step, replies: Replies, calls: Caller
) -> Message:
    """Output that can't be used is asked for again, and is then an error and no fault of the candidate's."""
    attempt = 0
    cap_factor = 1
    prompt = step.messages

    def objection_to(reply: Reply) -> str:
        message = conversation.persons_message(item, reply.text)
        return conversation.objection(item, replies, message) if message else ""

    def usable_message(reply: Reply) -> Message | None:
        if reply.finish == "refused" or objection_to(reply):
            return None
        return conversation.persons_message(item, reply.text)

    def goes_on(reply: Reply) -> bool:
        message = usable_message(reply)
        return message is not None and conversation.next_step(item, settings, [*replies, message]) is not None

    def parse(reply: Reply) -> ParseResult:
        message = usable_message(reply)
        if message:
            return ParseResult("scored", message.feelings)
        if attempt < PERSON_TRIES:
            return ParseResult("unreadable")
        cause = objection_to(reply) or _UNUSABLE_ENDINGS.get(reply.finish, "could not be read")
        opening = " ".join(reply.text[:80].split())
        raise UnusableReplyError(
            f"The simulated person's turn on item {item.id} {cause}, in {PERSON_TRIES} tries (“{opening}”)."
        )

    while True:
        attempt += 1
        request = ModelRequest(
            prompt,
            warmed(step.temperature, attempt, most=1),
            parse,
            item,
            attempt=attempt,
            more_tries=attempt < PERSON_TRIES,
            cap_factor=cap_factor,
            part="person",
            place=len(replies),
            goes_on=goes_on,
        )
        reply = (await calls.ask(request)).reply
        message = usable_message(reply)
        if message:
            return message
        if reply.finish == "length":
            cap_factor *= 2
        objection = objection_to(reply)
        if objection:
            reminder = f"In your last try you {objection}. You are the person who came for help: say something new."
            *earlier, last = step.messages
            prompt = [*earlier, ChatMessage(role="user", content=f"{last['content']}\n\n{reminder}")]
