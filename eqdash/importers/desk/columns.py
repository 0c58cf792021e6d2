"""What an export's columns hold, and who its speakers are, by each desk's own words for them."""

import re
from collections.abc import Collection, Iterator, Mapping
from types import MappingProxyType

from eqdash.core import personal
from eqdash.core.tables import Table, column_key
from eqdash.tasks.rubric.conversations import SPEAKERS

# Each role in words, for the page that asks about columns.
ROLES = {
    "conversation": "The conversation's id",
    "speaker": "Who speaks",
    "text": "The message",
    "customer": "What the customer said",
    "agent": "What the agent said",
    "opening": "The customer's first message",
    "requester": "The customer's own id",
    "time": "When it was sent",
    "date": "The conversation's date",
    "order": "Its number, for the order",
    "serial": "Its id, for equal times",
    "private": "Whether it is a private note",
    "public": "Whether it is public",
    "kind": "Its kind, such as note",
    "repeat": "Which repeat of the conversation it is",
    "passed": "Whether it passed an outside check",
    "tool_calls": "The agent's tool calls, as JSON",
    "name": "A customer's name, to mask",
    "address": "Their address, to mask",
    "personal": "Another detail, to mask",
    "tag": "A tag",
    "skip": "Leave it out",
}
# The role of a column that holds a list of messages. Their own fields then take the roles above.
MESSAGES = "messages"
PERSONAL: tuple[personal.Kind, ...] = ("name", "address", "personal")
# Several columns can have these.
REPEATED = ("customer", "agent", "private", "public", "kind", *PERSONAL, "tag", "skip")
# The best name first.
_NAMES = {
    "conversation": "conversation id, ticket id, chat id, thread id, case id, session id, conv id, dialogue id, "
    "ticket number, ticket no, case number, conversation number, parent id, "
    "ticket, conversation, chat, thread, case, session",
    "speaker": "author type, author role, sender type, sender role, speaker type, speaker role, from type, user type, "
    "actor type, participant type, updater role, created by type, incoming, is incoming, "
    "speaker, role, sender, author, from, sent by, who, direction, message type, type",
    "text": "plain body, body text, body, text, message text, message body, comment body, comment text, message, "
    "content, comment, utterance, html body",
    "time": "message created at, comment created at, part created at, sent at, timestamp, created at, created, "
    "date time, sent, sent date, sent time, created date, created time, created on, message time, message date, "
    "date, time",
    "order": "sequence, seq, position, turn, message number, message index",
    "serial": "message id, comment id, part id, id",
}
KEYS = {role: [column_key(name) for name in names.split(", ")] for role, names in _NAMES.items()}
# Such a column is the repeat only if one conversation has several of its values.
REPEAT_KEYS = ("repeat", "trial", "epoch")
_A_NOTE = re.compile("^note|notes?$|private|internal|whisper|(?:agent|staff|team|admin)s?only")
# The name of a column of messages ends with one of these.
TEXT_WORDS = "text|body|message|content|utterance|value|reply|response|answer|question|input|query|said|says"
_A_TEXT = re.compile(f".*(?:{TEXT_WORDS})")
YES = {"true", "yes", "y", "1", "t", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si"}
NO = {"false", "no", "n", "0", "f", "falsch", "nein", "faux", "non", "falso"}
PASSED = YES | {"pass", "passed", "success", "ok"}
FAILED = NO | {"fail", "failed", "failure"}
FOR_ALL = {"public", "everyone", "all", "allusers", "external", "published"}
SKIP, NOTE = "skip", "note"
_SPEAKERS = {
    "user": f"{SPEAKERS['user']}, lead, requester, guest, speaker, inbound, incoming, in",
    "assistant": f"{SPEAKERS['assistant']}, admin, listener, teammate, team, staff, agent bot, ai agent, "
    "support agent, outbound, outgoing, out, reply, template",
    SKIP: "system, trigger, automation, workflow, activity, line item, tool, function",
}
SIDES = {column_key(word): side for side, words in _SPEAKERS.items() for word in words.split(", ")}


def is_header(names: set[str], chosen: Mapping[str, str] = MappingProxyType({})) -> bool:
    """Whether a row names a conversation, a speaker and a text. `chosen` are the user's roles, by `column_key`."""
    given = {role for name, role in chosen.items() if name in names}
    return all(role in given or not names.isdisjoint(KEYS[role]) for role in ("conversation", "speaker", "text"))


def may_be_a_message(keys: Collection[str]) -> bool:
    """Whether an object's field names look like a message's. A custom field has a value too, but no author."""
    if not set(keys).isdisjoint(KEYS["text"]):
        return True
    return any(map(names_a_text, keys)) and not set(keys).isdisjoint(set(KEYS["speaker"]) - {"type"})


def names_a_text(key: str) -> bool:
    return key in KEYS["text"] or bool(_A_TEXT.fullmatch(key))


def lacking(roles: Collection[str]) -> list[str]:
    """What is needed to read any message: a speaker and a text, or a column for each side."""
    needed = ("customer", "agent") if "customer" in roles or "agent" in roles else ("speaker", "text")
    return [role for role in needed if role not in roles]


def is_a_note(key: str) -> bool:
    return bool(_A_NOTE.search(key))


def side_of(key: str) -> str | None:
    return SIDES.get(key) or (NOTE if is_a_note(key) else None)


def names_a_side(key: str) -> bool:
    """Whether a word names a side of the conversation, as "customer" does and a person's name does not."""
    return key in SIDES or key in YES | NO


def sides(table: Table, place: int) -> dict[str, str | None]:
    """By the `column_key` of each word in a column: "user", "assistant", `SKIP`, `NOTE`, or None if it is not known."""
    keys = set(map(column_key, set(cells(table, place))))
    if "incoming" in column_key(table.header[place]) and keys <= YES | NO:
        return {key: "user" if key in YES else "assistant" for key in keys}
    by_key = {key: side_of(key) for key in keys}
    has_an_agent = any(side == "assistant" and "bot" not in key for key, side in by_key.items())
    if "user" in keys and sum(side == "user" for side in by_key.values()) > 1 and not has_an_agent:
        # Some desks call their agents users, and their customers contacts.
        by_key["user"] = None
    return by_key


def cells(table: Table, place: int) -> Iterator[str]:
    """A column's cells that hold something."""
    return (text for row in table.rows.values() if place < len(row) and (text := row[place].strip()))
