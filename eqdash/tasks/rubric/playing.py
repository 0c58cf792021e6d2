"""How a rubric item's conversation goes: one reply, a script of turns, or a simulated person."""

from eqdash.core import turns
from eqdash.core.records import ChatMessage, Message
from eqdash.core.run_settings import Settings
from eqdash.tasks.conversing import Conversation, Replies, Step
from eqdash.tasks.rubric import people
from eqdash.tasks.rubric.item import RubricItem


def transcript(item: RubricItem, replies: Replies) -> list[Message]:
    """All that has been said, up to the message that waits for a reply."""
    imported = replies[0].imported if replies else None
    opening = imported.opening if imported and imported.opening else item.messages
    messages = [Message(message["role"], message["content"]) for message in opening]
    if item.person:
        messages.append(Message("user", item.person.opening, feelings=item.person.feelings))
    elif item.turns:
        messages.append(Message("user", item.turns[0]))
    reply_number = 0
    for reply in replies:
        if reply.role != "assistant":
            messages.append(reply)
            continue
        reply_number += 1
        messages.append(reply._replace(reply_number=reply_number))
        if reply_number < len(item.turns) and not reply.is_unfinished:
            messages.append(Message("user", item.turns[reply_number]))
    return messages


def heard(item: RubricItem, replies: Replies) -> list[ChatMessage]:
    """What the candidate is sent: what was said aloud, and its own tool calls."""
    return [sent for message in transcript(item, replies) for sent in turns.as_sent(message)]


def length(item: RubricItem) -> int:
    if item.person:
        return item.max_turns
    return len(item.turns) or 1


def next_step(item: RubricItem, settings: Settings, replies: Replies) -> Step | None:
    is_out_of_turns = sum(reply.role == "assistant" for reply in replies) >= length(item)
    if item.person and replies and replies[-1].role == "assistant":
        if any(reply.is_goodbye for reply in replies):
            return None
        prompt = people.messages(item.person, transcript(item, replies), is_out_of_turns)
        return Step("person", prompt, people.TEMPERATURE, needs_candidate=not is_out_of_turns)
    # Someone's last words may be a question or a disclosure, so they get a reply too, unless they left in silence.
    has_left_in_silence = bool(replies) and replies[-1].is_goodbye and not replies[-1].text
    if is_out_of_turns or has_left_in_silence:
        return None
    return Step("model", settings.system_messages() + heard(item, replies), settings.temperature_to_send)


def _persons_message(item: RubricItem, text: str) -> Message | None:
    return people.read(item.person, text) if item.person else None


def _objection(item: RubricItem, replies: Replies, message: Message) -> str:
    return people.objection(message.text, transcript(item, replies))


def _rehearsal(item: RubricItem, reply: str) -> list[Message]:
    exchange = [Message("assistant", reply)]
    if item.person:
        exchange.append(people.stand_in(item.person))
    return exchange * length(item)


CONVERSATION = Conversation(
    next_step=next_step,
    transcript=transcript,
    length=length,
    first_feelings=lambda item: item.person.feelings if item.person else None,
    persons_message=_persons_message,
    objection=_objection,
    rehearsal=_rehearsal,
    toolbox=lambda item: item.toolbox,
)
