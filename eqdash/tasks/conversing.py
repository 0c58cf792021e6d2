"""Playing a conversation to its end. It is a list of messages, from which its kind works out the next call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from eqdash.core import limits, turns
from eqdash.core.records import ChatMessage, Item, Message, ParseResult, Status
from eqdash.core.replies import BotSession, Reply
from eqdash.core.run_settings import Settings
from eqdash.parsing.text import split_reasoning
from eqdash.tasks.calling import Caller, ModelRequest, UnusableReplyError, warmed
from eqdash.tasks.toolbox import NO_END, Toolbox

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
    toolbox: Callable[[Any], Toolbox] = lambda item: Toolbox()


def finished(replies: Replies) -> list[Message]:
    """The replies without a last one that is in the middle of its tool calls."""
    return [reply for reply in replies if not reply.is_unfinished]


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


def turn_with(reply: Reply, so_far: Message | None = None, toolbox: Toolbox | None = None) -> Message:
    """The candidate's turn, with a reply added to any earlier rounds, and mocked results for the calls that wait."""
    text = spoken_part(reply.text, reply.is_shown_whole)
    added = Message("assistant", text, tool_calls=reply.tool_calls, is_unfinished=reply.awaits_results)
    if reply.awaits_results:
        answer = (toolbox or Toolbox()).answered
        calls = [answer(call) if call.result is None else call for call in reply.tool_calls or ()]
        # A function places its own calls among its words. A model's come after all of them.
        added = added._replace(
            tool_calls=tuple(calls if reply.is_shown_whole else turns.one_round(text, calls).tool_calls or ())
        )
    if reply.echo is not None:
        added = added._replace(echoes=(reply.echo,))
    turn = turns.joined(so_far, added) if so_far else added
    if not (turn.is_unfinished and turn.tool_calls):
        return turn
    *earlier, last = turn.tool_calls
    if not last.fault and (last.round > limits.TOOL_ROUNDS or len(earlier) >= limits.TOOL_CALLS):
        return turn._replace(tool_calls=(*earlier, last.model_copy(update={"fault": NO_END, "result": None})))
    return turn


def _why_it_ends(turn: Message, finish: str) -> Status | None:
    """The status of a turn that leaves nothing to judge. None if the conversation can go on.

    Many vendors refuse a history that holds a faulty call, so one that eqdash would have to answer ends it too.
    """
    if turn.is_unfinished and turn.has_an_unanswered_fault:
        return "truncated" if finish == "length" else "unreadable"
    if turn.tool_calls and finish != "refused":
        return None
    return unjudgeable(turn.text, finish)


async def take_a_turn(
    first: ModelRequest,
    toolbox: Toolbox,
    calls: Caller,
    so_far: Message | None = None,
    goes_on_after: Callable[[Message], bool] = lambda turn: False,
) -> tuple[Message | None, Reply]:
    """Ask the candidate, and answer its tool calls until it is done. There is no turn if it left nothing to judge."""

    def with_reply(reply: Reply) -> Message:
        return turn_with(reply, so_far, toolbox)

    def parse(reply: Reply) -> ParseResult | None:
        status = _why_it_ends(with_reply(reply), reply.finish)
        return ParseResult(status) if status else None

    def goes_on(reply: Reply) -> bool:
        return reply.awaits_results or goes_on_after(with_reply(reply))

    while True:
        messages = [*first.messages, *turns.as_sent(so_far)] if so_far else first.messages
        request = replace(
            first, messages=messages, tools=toolbox.tools, read=parse, goes_on=goes_on, turn_with=with_reply
        )
        result = await calls.ask(request)
        if result.parse_result:
            return None, result.reply
        so_far = with_reply(result.reply)
        if not so_far.is_unfinished:
            return so_far, result.reply


async def converse(
    conversation: Conversation, item: Item, settings: Settings, calls: Caller, so_far: Replies = ()
) -> list[Message] | None:
    """Go on from the replies so far, and give them all. None if a turn that left nothing to judge ended it."""
    replies = finished(so_far)
    unfinished_turn = so_far[-1] if len(so_far) > len(replies) else None
    toolbox = conversation.toolbox(item)
    bot_session: BotSession | None = None

    def goes_on_after(turn: Message) -> bool:
        return conversation.next_step(item, settings, [*replies, turn]) is not None

    while step := conversation.next_step(item, settings, replies):
        if step.speaker == "person":
            replies.append(await _ask_the_person(conversation, item, settings, step, replies, calls))
            continue
        request = ModelRequest(step.messages, step.temperature, item=item, conversation=bot_session, place=len(replies))
        turn, last_reply = await take_a_turn(request, toolbox, calls, unfinished_turn, goes_on_after)
        if turn is None:
            return None
        replies.append(turn)
        unfinished_turn, bot_session = None, last_reply.conversation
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
