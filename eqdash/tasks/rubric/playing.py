"""How a rubric item's conversation goes: one reply, a script of turns, or a simulated person."""

from eqdash.core.records import Message, Settings, Spoken
from eqdash.tasks.conversing import Conversation, Replies, Step
from eqdash.tasks.rubric import people
from eqdash.tasks.rubric.item import RubricItem


def transcript(item: RubricItem, replies: Replies) -> list[Spoken]:
    """All that has been said, up to the message that waits for a reply."""
    said = [Spoken(message["role"], message["content"]) for message in item.messages]
    if person := item.person:
        said.append(Spoken("user", person.opening, feelings=person.feelings))
        for place, reply in enumerate(replies):
            if place % 2 == 0:
                said.append(Spoken("assistant", reply, place // 2 + 1))
            elif reaction := people.read(person, reply):
                said.append(Spoken("user", reaction.say, 0, reaction.thought, reaction.feelings))
        return said
    if item.is_one_reply:
        # A real conversation that was imported goes on from the item's opening, with each side in turn.
        return said + [
            Spoken("user", reply) if place % 2 else Spoken("assistant", reply, place // 2 + 1)
            for place, reply in enumerate(replies)
        ]
    said += [Spoken("user", turn) for turn in item.turns[:1]]
    for number, reply in enumerate(replies, 1):
        said.append(Spoken("assistant", reply, number))
        said += [Spoken("user", turn) for turn in item.turns[number : number + 1]]
    return said


def heard(item: RubricItem, replies: Replies) -> list[Message]:
    """What the candidate is sent: only what was said aloud."""
    return [{"role": said.role, "content": said.text} for said in transcript(item, replies)]


def length(item: RubricItem) -> int:
    return item.max_turns if item.person else len(item.turns) or 1


def next_step(item: RubricItem, settings: Settings, replies: Replies) -> Step | None:
    given = (len(replies) + 1) // 2 if item.person else len(replies)
    is_out_of_turns = given >= length(item)
    if item.person and len(replies) % 2:
        earlier = people.read(item.person, replies[-2]) if len(replies) > 1 else None
        if earlier and earlier.done:
            return None
        asked = people.messages(item.person, transcript(item, replies), is_out_of_turns)
        return Step("person", asked, people.TEMPERATURE, needs_candidate=not is_out_of_turns)
    reaction = people.read(item.person, replies[-1]) if item.person and replies else None
    # Someone's last words may be a question or a disclosure, so they get a reply too.
    if is_out_of_turns or (reaction and not reaction.say):
        return None
    system: list[Message] = [{"role": "system", "content": settings.system}] if settings.system else []
    return Step("model", system + heard(item, replies), settings.temperature or 0)


def _feelings_in(item: RubricItem, replies: Replies) -> dict[str, float] | None:
    reaction = people.read(item.person, replies[-1]) if item.person else None
    return reaction.feelings if reaction else None


def _objection(item: RubricItem, replies: Replies) -> str:
    reaction = people.read(item.person, replies[-1]) if item.person else None
    return people.objection(reaction.say, transcript(item, replies[:-1])) if reaction else ""


def _rehearsal(item: RubricItem, reply: str) -> list[str]:
    return [reply, *([people.stand_in(item.person)] if item.person else [])] * length(item)


CONVERSATION = Conversation(
    next_step=next_step,
    transcript=transcript,
    length=length,
    first_feelings=lambda item: item.person.feelings if item.person else None,
    feelings_in=_feelings_in,
    objection=_objection,
    rehearsal=_rehearsal,
)
