"""What an export's columns hold, and who its speakers are, by each desk's own words for them."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from types import MappingProxyType

from eqdash.core import masking, personal
from eqdash.core.errors import UserError
from eqdash.core.tables import Table, column_key
from eqdash.importers.desk import times
from eqdash.tasks.rubric.conversations import SPEAKERS

# For the page that asks.
ROLES = {
    "conversation": "The conversation's id",
    "speaker": "Who speaks",
    "text": "The message",
    "time": "When it was sent",
    "order": "Its number, for the order",
    "private": "Whether it is a private note",
    "public": "Whether it is public",
    "kind": "Its kind, such as note",
    "name": "A customer's name, to mask",
    "address": "Their address, to mask",
    "personal": "Another detail, to mask",
    "tag": "A tag",
    "skip": "Leave it out",
}
NEEDED = ("conversation", "speaker", "text")
PERSONAL: tuple[personal.Kind, ...] = ("name", "address", "personal")
# Several columns can have these.
REPEATED = ("private", "public", "kind", *PERSONAL, "tag", "skip")
# The best name first.
_NAMES = {
    "conversation": "conversation id, ticket id, chat id, thread id, case id, session id, conv id, dialogue id, "
    "parent id, ticket number, ticket no, case number, conversation number, "
    "ticket, conversation, chat, thread, case, session",
    "speaker": "author type, author role, sender type, sender role, speaker type, speaker role, from type, user type, "
    "actor type, participant type, updater role, created by type, incoming, is incoming, "
    "speaker, role, sender, author, from, sent by, who, direction, message type, type",
    "text": "plain body, body text, body, text, message text, message body, comment body, comment text, message, "
    "content, comment, utterance, html body",
    "time": "message created at, comment created at, part created at, sent at, timestamp, created at, created, "
    "date time, sent, sent date, sent time, created date, created time, created on, message time, message date, "
    "date, time",
    "order": "sequence, seq, position, turn, message number, message index, message id, comment id, part id, id",
}
_KEYS = {role: [column_key(name) for name in names.split(", ")] for role, names in _NAMES.items()}
# These are found by a part of their name, as missing one would bring private notes in.
_PRIVATE, _PUBLIC = re.compile("private|internal|isnote|hidden"), re.compile("public|visib|published")
_KIND = re.compile("(?:.*(?:message|comment|part|event|thread|entry|post|note|activity|update))?(?:type|kind)")
_A_NOTE = re.compile("^note|notes?$|private|internal|whisper|(?:agent|staff|team|admin)s?only")
_A_TIME = re.compile("time|date|created|sent|posted")
YES = {"true", "yes", "y", "1", "t", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si"}
NO = {"false", "no", "n", "0", "f", "falsch", "nein", "faux", "non", "falso"}
FOR_ALL = {"public", "everyone", "all", "allusers", "external", "published"}
SKIP, NOTE = "skip", "note"
_SPEAKERS = {
    "user": f"{SPEAKERS['user']}, lead, requester, guest, inbound, incoming, in",
    "assistant": f"{SPEAKERS['assistant']}, admin, teammate, team, staff, agent bot, ai agent, support agent, "
    "outbound, outgoing, out, reply, template",
    SKIP: "system, trigger, automation, workflow, activity, line item",
}
_SIDES = {column_key(word): side for side, words in _SPEAKERS.items() for word in words.split(", ")}


def is_header(names: set[str], chosen: Mapping[str, str] = MappingProxyType({})) -> bool:
    """`chosen` are the roles that the user gave, by `column_key`."""
    given = {role for name, role in chosen.items() if name in names}
    return all(role in given or not names.isdisjoint(_KEYS[role]) for role in NEEDED)


def lacking(names: set[str]) -> list[str]:
    return [role for role in NEEDED if names.isdisjoint(_KEYS[role])]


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
    """A role for each column."""
    keys = list(map(column_key, table.header))
    if stray := chosen.keys() - set(keys):
        raise UserError(f"The export has no column “{min(stray)}”.")
    roles = [chosen.get(key, "" if key else SKIP) for key in keys]

    def named(role: str) -> list[int]:
        return [place for name in _KEYS[role] for place, key in enumerate(keys) if key == name and not roles[place]]

    def give(role: str, best_first: list[int], others: str = "") -> None:
        for place in best_first:
            roles[place] = others if role in roles else role

    give("conversation", named("conversation"))
    # "author" may hold people's names, beside a column that says which side they are on.
    give("speaker", sorted(named("speaker"), key=lambda place: _unknown_share(table, place)))
    give("text", named("text"), others=SKIP)
    give("order", [place for place in named("order") if all(map(str.isdecimal, cells(table, place)))], others=SKIP)
    for place in named("order"):
        roles[place] = SKIP
    if "time" not in roles:
        others = [place for place, key in enumerate(keys) if _A_TIME.search(key) and not roles[place]]
        for place in _time_columns(table, roles, named("time"), others):
            roles[place] = "time"
    return [role or _of_another(table, place, keys[place]) for place, role in enumerate(roles)]


def _time_columns(table: Table, roles: list[str], named: list[int], others: list[int]) -> list[int]:
    """The message's own time, as against its ticket's; or a date and a time, where each has a column."""
    by_key = {column_key(table.header[place]): place for place in named}
    if named and {"date", "time"} <= by_key.keys() and named[0] == by_key["date"]:
        return [by_key["date"], by_key["time"]]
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
        return "tag"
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
