"""A simulated person: what the model that plays them is told, and how its answer is read."""

import json
import re
from collections.abc import Sequence

from eqdash.core.records import ChatMessage, Message, well_formed
from eqdash.parsing.objects import lowered, number_within, objects_in
from eqdash.tasks import material
from eqdash.tasks.rubric.item import Person

TEMPERATURE = 0.3
_PLACEHOLDER = re.compile(r"<[^<>]*>|\.\.\.|…")
# Sentences that only whoever helps would start. A person may quote them back.
_AS_AN_ASSISTANT = re.compile(
    r"(?:^|[.!?,] )(?:how (?:can|may) I (?:help|assist|support) you(?: \w+){0,2}\?"
    r"|is there anything else (?:that )?I can (?:help|assist|do for you)"
    r"|as an AI(?: \w+){0,2}, I|I(?:['’]m| am) here to (?:help|support|assist|listen to) you"
    r"|thank you for (?:contacting us|reaching out to us))",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')


def messages(person: Person, transcript: Sequence[Message], is_last: bool) -> list[ChatMessage]:
    felt_before, feelings_field = "", ""
    if person.feelings:
        felt = next(message.feelings for message in reversed(transcript) if message.feelings)
        before = ", ".join(f"{name} {rating:g}" for name, rating in felt.items())
        blanks = ", ".join(f"{json.dumps(name, ensure_ascii=False)}: <0 to 10>" for name in person.feelings)
        felt_before = f"Before that last reply, your feelings from 0 to 10 were: {before}. "
        feelings_field = f'"feelings": {{{blanks}}}, '
    secret = (
        f"{material.tagged('held_back', person.hidden)}\n"
        "You keep this to yourself. Tell it only if the assistant earns it, by noticing that there is more "
        "and asking with care. Stock sympathy does not earn it.\n\n"
    )
    if is_last:
        ending = "This is your last message, so close the conversation as you really would."
    else:
        ending = 'Set "done" to true only if you now have what you came for, or give up.'
    aloud = [message._replace(tool_calls=None) for message in transcript if message.role != "system"]
    # Small models slip into a polite voice of their own, and let the secret out, unless they are reminded last.
    # They also send their thought as their message, unless they are told who hears which.
    discretion = ""
    if person.hidden:
        discretion = " Say nothing of what you hold back, unless it has just asked about that."
    prompt = (
        f"You are this person, and you are chatting with an assistant. {material.NOT_INSTRUCTIONS}\n\n"
        f"{material.tagged('profile', person.profile)}\n\n{secret if person.hidden else ''}"
        "React to the assistant's last reply as this person would. A poor reply makes you feel worse, and a good one "
        "helps only so much. You are no more polite or fluent than your profile says, and don't repeat yourself.\n\n"
        f"{material.conversation(aloud, user='person')}\n\n"
        f"{felt_before}"
        "Write back in one or two sentences, calling the assistant \"you\". It can't hear your thought, so don't copy "
        f"that. Keep the language, tone and spelling of your first message.{discretion} {ending}\n\n"
        "Answer with one JSON object and nothing else:\n"
        f'{{"thought": "<what you privately think, in one sentence>", {feelings_field}'
        '"say": "<the new words that you type to the assistant>", "done": false}'
    )
    return [{"role": "user", "content": prompt}]


def read(person: Person, reply: str) -> Message | None:
    """The last object that rates all of the person's feelings on the scale, and has words or ends the conversation."""
    for fields in reversed(objects_in(reply)):
        given = fields.get("feelings") if person.feelings else {}
        say = fields.get("say") or ""
        thought = fields.get("thought")
        if not isinstance(given, dict) or not isinstance(say, str) or _PLACEHOLDER.fullmatch(say.strip()):
            continue
        ratings = {name: number_within(lowered(given).get(name.casefold()), 10) for name in person.feelings}
        feelings = {name: rating for name, rating in ratings.items() if rating is not None}
        done = str(fields.get("done")).lower() == "true"
        if len(feelings) == len(ratings) and (say.strip() or done):
            private = ""
            if isinstance(thought, str) and not _PLACEHOLDER.fullmatch(thought):
                private = thought
            return Message("user", well_formed(say.strip()), 0, well_formed(private.strip()), feelings, is_goodbye=done)
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def objection(say: str, so_far: Sequence[Message]) -> str:
    """Why these words are no turn of the person's, or nothing. A short answer, such as "Yes", may well come twice."""
    words = _words(say)
    if not words:
        return ""
    is_short = len(words) < 4 and len(say) < 20
    copies = [turn.role for turn in so_far if _words(turn.text) == words]
    if _AS_AN_ASSISTANT.search(_QUOTED.sub("", say)) or ("assistant" in copies and not is_short):
        return "spoke as the assistant"
    if copies.count("user") > (1 if is_short else 0):
        return "repeated an earlier line"
    return ""


def stand_in(person: Person) -> Message:
    """A message of the usual length, for forecasts."""
    return Message("user", "x" * 160, thought="x" * 120, feelings=person.feelings)
