"""What an export's columns hold, and who its speakers are, by each desk's own words for them."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby, islice
from types import MappingProxyType

from eqdash.core import masking, personal
from eqdash.core.errors import UserError
from eqdash.core.tables import Table, column_key, without_point_zero
from eqdash.importers.desk import times
from eqdash.importers.desk.nesting import NestedTable
from eqdash.tasks.rubric.conversations import SPEAKERS

# For the page that asks.
ROLES = {
    "conversation": "The conversation's id",
    "speaker": "Who speaks",
    "text": "The message",
    "customer": "What the customer said",
    "agent": "What the agent said",
    "opening": "The customer's first message",
    "requester": "The customer's own id",
    "time": "When it was sent",
    "order": "Its number, for the order",
    "serial": "Its id, for equal times",
    "private": "Whether it is a private note",
    "public": "Whether it is public",
    "kind": "Its kind, such as note",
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
_KEYS = {role: [column_key(name) for name in names.split(", ")] for role, names in _NAMES.items()}
# These are found by a part of their name, as missing one would bring private notes in.
_PRIVATE, _PUBLIC = re.compile("private|internal|isnote|hidden"), re.compile("public|visib|published")
_KIND = re.compile("(?:.*(?:message|comment|part|event|thread|entry|post|note|activity|update))?(?:type|kind)")
_A_NOTE = re.compile("^note|notes?$|private|internal|whisper|(?:agent|staff|team|admin)s?only")
# Where no column has a known name, these find one by how its name is built.
_TEXT_WORDS = "text|body|message|content|utterance|value|reply|response|answer|question|input|query|said|says"
_A_TEXT = re.compile(f".*(?:{_TEXT_WORDS})")
_A_SIDES_TEXT = re.compile(f"(.+?)s?({_TEXT_WORDS})*")
_A_SERIAL = re.compile("(?:message|msg|utterance|turn|line)(?:id|idx|index|number|num|no)")
_AN_ID = re.compile("(.+?)(?:id|number|no|key|ref)")
_NO_CONVERSATION = re.compile(
    "author|sender|requester|assignee|account|group|team|org|brand|order|product|coder|rater|annotator|reviewer"
)
_PLAINLY_A_NOTE = re.compile(r"(?:internal|private)[ _-]?(?:note|comment)", re.IGNORECASE)
_A_TIME = re.compile("time|date|created|sent|posted")
YES = {"true", "yes", "y", "1", "t", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si"}
NO = {"false", "no", "n", "0", "f", "falsch", "nein", "faux", "non", "falso"}
FOR_ALL = {"public", "everyone", "all", "allusers", "external", "published"}
SKIP, NOTE = "skip", "note"
_SPEAKERS = {
    "user": f"{SPEAKERS['user']}, lead, requester, guest, speaker, inbound, incoming, in",
    "assistant": f"{SPEAKERS['assistant']}, admin, listener, teammate, team, staff, agent bot, ai agent, "
    "support agent, outbound, outgoing, out, reply, template",
    SKIP: "system, trigger, automation, workflow, activity, line item, tool, function",
}
_SIDES = {column_key(word): side for side, words in _SPEAKERS.items() for word in words.split(", ")}


def is_header(names: set[str], chosen: Mapping[str, str] = MappingProxyType({})) -> bool:
    """Whether a row names a conversation, a speaker and a text. `chosen` are the user's roles, by `column_key`."""
    given = {role for name, role in chosen.items() if name in names}
    return all(role in given or not names.isdisjoint(_KEYS[role]) for role in ("conversation", "speaker", "text"))


def may_be_a_message(keys: Collection[str]) -> bool:
    """By the names of an object's fields. A custom field has a value too, but nobody who wrote it."""
    if not set(keys).isdisjoint(_KEYS["text"]):
        return True
    return any(map(names_a_text, keys)) and not set(keys).isdisjoint(set(_KEYS["speaker"]) - {"type"})


def names_a_text(key: str) -> bool:
    return key in _KEYS["text"] or bool(_A_TEXT.fullmatch(key))


def lacking(roles: Collection[str]) -> list[str]:
    """What is needed to read any message: a speaker and a text, or a column for each side."""
    needed = ("customer", "agent") if "customer" in roles or "agent" in roles else ("speaker", "text")
    return [role for role in needed if role not in roles]


def is_a_note(key: str) -> bool:
    return bool(_A_NOTE.search(key))


def _side_of(key: str) -> str | None:
    return _SIDES.get(key) or (NOTE if is_a_note(key) else None)


def names_a_side(key: str) -> bool:
    """As "customer" does, and someone's name does not."""
    return key in _SIDES or key in YES | NO


def sides(table: Table, place: int) -> dict[str, str | None]:
    """By the `column_key` of each word in a column: "user", "assistant", `SKIP`, `NOTE`, or None if it is not known."""
    keys = set(map(column_key, set(cells(table, place))))
    if "incoming" in column_key(table.header[place]) and keys <= YES | NO:
        return {key: "user" if key in YES else "assistant" for key in keys}
    found = {key: _side_of(key) for key in keys}
    has_an_agent = any(side == "assistant" and "bot" not in key for key, side in found.items())
    if "user" in keys and sum(side == "user" for side in found.values()) > 1 and not has_an_agent:
        # Some desks call their agents users, and their customers contacts.
        found["user"] = None
    return found


def cells(table: Table, place: int) -> Iterator[str]:
    """A column's cells that hold something."""
    return (text for row in table.rows.values() if place < len(row) and (text := row[place].strip()))


def guessed(table: Table, chosen: Mapping[str, str] = MappingProxyType({})) -> list[str]:
    """A role for each column: by the user's word, else by its name, else by what it holds."""
    keys = list(map(column_key, table.header))
    if stray := chosen.keys() - set(keys):
        raise UserError(f"The export has no column “{min(stray)}”. It has: {', '.join(table.header[:40])}.")
    roles = [chosen.get(key, "" if key else SKIP) for key in keys]
    outer = table.outer if isinstance(table, NestedTable) else frozenset[int]()

    def free(or_outer: bool = False) -> list[int]:
        return [place for place, role in enumerate(roles) if not role and (or_outer or place not in outer)]

    def named(names: list[str], or_outer: bool = False) -> list[int]:
        return [place for name in names for place in free(or_outer) if keys[place] == name]

    def give(role: str, best_first: list[int], others: str = "") -> None:
        for place in best_first:
            roles[place] = others if role in roles else role

    if isinstance(table, NestedTable):
        ids = _ids_of_nested(table, named(_KEYS["conversation"], or_outer=True))
        give("conversation", [place for place in ids if not roles[place]])
    give("conversation", named(_KEYS["conversation"]))
    if "customer" not in roles and "agent" not in roles:
        # Zendesk says who wrote a comment only by an id, which is the requester's or is not.
        says_the_side = any(not _unknown_share(table, place) for place in named(_KEYS["speaker"]))
        if named(["authorid"]) and "speaker" not in roles and not says_the_side:
            give("requester", named(["requesterid"], or_outer=True))
            give("speaker", named(["authorid"]) if "requester" in roles else [])
        # "author" may hold people's names, beside a column that says which side they are on.
        give("speaker", sorted(named(_KEYS["speaker"]), key=lambda place: _unknown_share(table, place)))
        give("speaker", [] if "speaker" in roles else [place for place in free() if _has_both_sides(table, place)])
        give("text", named(_KEYS["text"]), others=SKIP)
    if "speaker" not in roles and "text" not in roles:
        for role, side in (("customer", "user"), ("agent", "assistant")):
            for place in [] if role in roles else _what_a_side_said(table, free(), side):
                roles[place] = role
    else:
        give("text", [place for place in free() if names_a_text(keys[place])])
    if "speaker" in roles and "incoming" in keys[roles.index("speaker")]:
        # Freshdesk keeps the customer's first message with the ticket.
        give("opening", named(["descriptiontext", "description"], or_outer=True), others=SKIP)

    if "conversation" not in roles:
        ids = [place for place in free() if _is_a_conversations_id(table, place, has_a_speaker="speaker" in roles)]
        give("conversation", ids if len(ids) == 1 else [])
    serials = [*named(_KEYS["serial"]), *(place for place in free() if _A_SERIAL.fullmatch(keys[place]))]
    # A list keeps its own order, and Intercom numbers an opening apart from the other messages.
    for role, places in (("order", named(_KEYS["order"])), ("serial", serials)):
        for place in dict.fromkeys(places):
            is_of_use = "order" not in roles and role not in roles and not (outer and role == "serial")
            roles[place] = role if is_of_use and _holds_whole_numbers(table, place) else SKIP
    if "time" not in roles:
        others = [place for place in free() if _A_TIME.search(keys[place])]
        for place in _time_columns(table, roles, named(_KEYS["time"]), others):
            roles[place] = "time"
    for place in free(or_outer=True):
        role = _of_another(table, place, keys[place])
        roles[place] = _in_a_nested_export(table, place, role, place in outer) if outer else role
    return roles


def _holds_whole_numbers(table: Table, place: int) -> bool:
    return all(without_point_zero(cell).isdecimal() for cell in cells(table, place))


def _has_both_sides(table: Table, place: int) -> bool:
    top = {column_key(word) for word in islice(cells(table, place), 200)}
    return {"user", "assistant"} <= set(map(_side_of, top)) and not _unknown_share(table, place)


def _ids_of_nested(table: NestedTable, named: list[int]) -> list[int]:
    """Each record is a conversation, so its id must be its alone. A lone record may only wrap many messages."""
    first_rows = {source: table.rows[row] for row, source in table.source_rows.items()}.values()
    if len(first_rows) == 1 and any(place not in table.outer for place in named):
        return []
    own_id = len(table.header) - 1
    others = [
        place
        for place in named
        if place in table.outer - {own_id} and len({row[place] for row in first_rows} - {""}) == len(first_rows)
    ]
    return [own_id, *others] if table.has_ids else [*others, own_id]


def _what_a_side_said(table: Table, places: list[int], side: str) -> list[int]:
    """Such as "customer message". A column that is only called "customer" may hold names, so it is a last resort."""
    named, bare = [], []
    for place in places:
        parts = _A_SIDES_TEXT.fullmatch(column_key(table.header[place]))
        if parts and _SIDES.get(parts[1]) == side:
            if parts[2]:
                named.append(place)
            elif any(len(cell.split()) > 4 or cell[-1] in "?!" for cell in cells(table, place)):
                bare.append(place)
    return named or bare[:1]


def _is_a_conversations_id(table: Table, place: int, has_a_speaker: bool) -> bool:
    """It is named as an id, of nothing that is known to be something else, and its rows stand together."""
    key = column_key(table.header[place])
    if key != "id":
        parts = _AN_ID.fullmatch(key)
        if not parts or parts[1] in _SIDES or _NO_CONVERSATION.search(key) or _A_SERIAL.fullmatch(key):
            return False
    values = list(cells(table, place))
    runs = [value for value, _ in groupby(values)]
    # Where a row has one message, an id that never repeats is the message's.
    repeats = len(runs) < len(values) or not has_a_speaker
    return repeats and len(runs) == len(set(runs)) and not personal.kind_of(table.header[place])


def _in_a_nested_export(table: Table, place: int, role: str, is_outer: bool) -> str:
    """A desk's own export has dozens of fields. Only a conversation's plain words, such as its status, make tags."""
    if role in PERSONAL:
        return role
    if not is_outer:
        return SKIP if role == "tag" else role
    name, first = table.header[place], next(cells(table, place), "")
    is_for_machines = "." in name or name.lower().endswith("id") or first.startswith(("http", "[", "{"))
    is_a_text = names_a_text(column_key(name)) or "description" in name.lower()
    if role != "tag" or not first or is_for_machines or is_a_text or times.looks_like_one(first):
        return SKIP
    return "tag"


def _time_columns(table: Table, roles: list[str], named: list[int], others: list[int]) -> list[int]:
    """The message's own time, as against its ticket's; or a date and a time, where each has a column."""
    by_key = {column_key(table.header[place]): place for place in named}
    by_key |= {column_key(table.header[place]): place for place in others}
    for key in (column_key(table.header[place]) for place in named[:1]):
        stem = key.removesuffix("date").removesuffix("time")
        date, time = by_key.get(f"{stem}date"), by_key.get(f"{stem}time")
        if date is not None and time is not None and times.has_no_date(next(cells(table, time), "")):
            return [date, time]
    dated = [place for place in others if times.looks_like_one(next(cells(table, place), ""))]
    varying = (
        place
        for place in (*named, *dated)
        if "conversation" in roles and _varies(table, roles.index("conversation"), place)
    )
    return list(islice(varying, 1)) or named[:1]


def _varies(table: Table, conversation: int, place: int) -> bool:
    """Whether a column has two values within any one conversation."""
    first: dict[str, str] = {}
    rows = (row for row in table.rows.values() if max(conversation, place) < len(row))
    return any(first.setdefault(row[conversation], row[place]) != row[place] for row in rows)


def _of_another(table: Table, place: int, key: str) -> str:
    """A column that says who the customer is, one that marks private notes, or else a tag."""
    top = list(islice(cells(table, place), 1000))
    is_only_flags = set(map(column_key, top)) <= YES | NO
    if (kind := personal.kind_of(table.header[place])) and not is_only_flags:
        return kind
    if top and all(map(masking.is_a_contact_detail, top)):
        return "personal"
    if not (_PRIVATE.search(key) or _PUBLIC.search(key) or _KIND.fullmatch(key)):
        # Some desks mark notes in a column for something else, such as the channel.
        has_notes = any(_PLAINLY_A_NOTE.fullmatch(cell) for cell in cells(table, place))
        return "kind" if has_notes else "tag"
    values = set(map(column_key, set(cells(table, place))))
    if _KIND.fullmatch(key):
        return "kind" if any(map(is_a_note, values)) else "tag"
    is_a_flag = "visib" in key or any(value in YES | NO | FOR_ALL or is_a_note(value) for value in values)
    if _PRIVATE.search(key):
        # "Internal notes" may hold the notes themselves, which are no tag.
        return (
            "private"
            if values <= YES | NO | FOR_ALL or key in ("private", "internal", "isprivate", "isinternal")
            else SKIP
        )
    return "public" if is_a_flag else "tag"


def _unknown_share(table: Table, place: int) -> float:
    """Of a column's first cells, those that name no side. Under a third counts as none."""
    known, top = sides(table, place), list(islice(cells(table, place), 1000))
    share = sum(known[column_key(word)] is None for word in top) / len(top) if top else 1
    return share if share > 1 / 3 or known.get("user", "") is None else 0
