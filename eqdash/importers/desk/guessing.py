"""Giving each column of an export a role, by its name and by what it holds."""

import re
from collections.abc import Mapping
from itertools import groupby, islice
from types import MappingProxyType

from eqdash.core import masking, personal, times
from eqdash.core.errors import UserError
from eqdash.core.tables import Table, column_key, without_point_zero
from eqdash.importers.desk import tool_calls
from eqdash.importers.desk.columns import (
    FOR_ALL,
    KEYS,
    NO,
    PERSONAL,
    REPEAT_KEYS,
    SIDES,
    SKIP,
    TEXT_WORDS,
    YES,
    cells,
    is_a_note,
    names_a_text,
    side_of,
    sides,
)
from eqdash.importers.desk.nesting import NestedTable

# These are found by a part of their name, as missing one would bring private notes in.
_PRIVATE = re.compile("private|internal|isnote|hidden")
_PUBLIC = re.compile("public|visib|published")
_KIND = re.compile("(?:.*(?:message|comment|part|event|thread|entry|post|note|activity|update))?(?:type|kind)")
# Where no column has a known name, these find one by how its name is built.
_A_SIDES_TEXT = re.compile(f"(.+?)s?({TEXT_WORDS})*")
_A_SERIAL = re.compile("(?:message|msg|utterance|turn|line)(?:id|idx|index|number|num|no)")
_AN_ID = re.compile("(.+?)(?:id|number|no|key|ref)")
_NO_CONVERSATION = re.compile(
    "author|sender|requester|assignee|account|group|team|org|brand|order|product|coder|rater|annotator|reviewer"
)
_PLAINLY_A_NOTE = re.compile(r"(?:internal|private)[ _-]?(?:note|comment)", re.IGNORECASE)
_A_START = re.compile(
    "(?:parent|ticket|conversation|chat|case|session|thread)?(?:date)?(?:created?|opened|start(?:ed)?|date|timestamp)"
    "(?:at|on|date|time)?"
)
_A_TIME = re.compile("time|date|created|sent|posted")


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
        ids = _ids_of_nested(table, named(KEYS["conversation"], or_outer=True))
        give("conversation", [place for place in ids if not roles[place]])
    give("conversation", named(KEYS["conversation"]))
    if "customer" not in roles and "agent" not in roles:
        # Zendesk says who wrote a comment only by an id, which is the requester's or is not.
        says_the_side = any(not _unknown_share(table, place) for place in named(KEYS["speaker"]))
        if named(["authorid"]) and "speaker" not in roles and not says_the_side:
            give("requester", named(["requesterid"], or_outer=True))
            give("speaker", named(["authorid"]) if "requester" in roles else [])
        # "author" may hold people's names, beside a column that says which side they are on.
        give("speaker", sorted(named(KEYS["speaker"]), key=lambda place: _unknown_share(table, place)))
        give("speaker", [] if "speaker" in roles else [place for place in free() if _has_both_sides(table, place)])
        give("text", named(KEYS["text"]), others=SKIP)
    if "speaker" not in roles and "text" not in roles:
        for role, side in (("customer", "user"), ("agent", "assistant")):
            if role not in roles:
                give(role, _what_a_side_said(table, free(), side), others=role)
    else:
        give("text", [place for place in free() if names_a_text(keys[place])])
    if "speaker" in roles and "incoming" in keys[roles.index("speaker")]:
        # Freshdesk keeps the customer's first message with the ticket.
        give("opening", named(["descriptiontext", "description"], or_outer=True), others=SKIP)

    if "conversation" not in roles:
        ids = [place for place in free() if _is_a_conversations_id(table, place, has_a_speaker="speaker" in roles)]
        give("conversation", ids if len(ids) == 1 else [])
    of_calls = named([column_key(tool_calls.COLUMN)])
    give("tool_calls", [place for place in of_calls if _holds_json(table, place)], others=SKIP)
    if "conversation" in roles:
        # Beside a message, an "epoch" is its time.
        repeats = [
            place for place in named(list(REPEAT_KEYS), or_outer=True) if place in outer or keys[place] != "epoch"
        ]
        give("repeat", [place for place in repeats if _varies(table, roles.index("conversation"), place)])
    serials = [*named(KEYS["serial"]), *(place for place in free() if _A_SERIAL.fullmatch(keys[place]))]
    # A list keeps its own order, and Intercom numbers an opening apart from the other messages.
    for role, places in (("order", named(KEYS["order"])), ("serial", serials)):
        for place in dict.fromkeys(places):
            is_of_use = "order" not in roles and role not in roles and not (outer and role == "serial")
            roles[place] = role if is_of_use and _holds_whole_numbers(table, place) else SKIP
    if "time" not in roles:
        others = [place for place in free() if _A_TIME.search(keys[place])]
        for place in _time_columns(table, roles, named(KEYS["time"]), others):
            roles[place] = "time"
    if "date" not in roles and not _has_dated_times(table, roles):
        give("date", [place for place in free(or_outer=True) if _is_a_conversations_date(table, place)][:1])
    for place in free(or_outer=True):
        role = _of_another(table, place, keys[place])
        roles[place] = _in_a_nested_export(table, place, role, place in outer) if outer else role
    return roles


def _has_dated_times(table: Table, roles: list[str]) -> bool:
    first_cells = [next(cells(table, place), "") for place, role in enumerate(roles) if role == "time"]
    return any(map(_is_a_day, first_cells))


def _is_a_conversations_date(table: Table, place: int) -> bool:
    return bool(_A_START.fullmatch(column_key(table.header[place]))) and _is_a_day(next(cells(table, place), ""))


def _is_a_day(text: str) -> bool:
    return times.looks_like_one(text) and any(times.day_of(text, day_first) for day_first in (True, False))


def _holds_json(table: Table, place: int) -> bool:
    """A column of that name may only count the calls."""
    return all(cell.lstrip().startswith(("[", "{")) for cell in cells(table, place))


def _holds_whole_numbers(table: Table, place: int) -> bool:
    return all(without_point_zero(cell).isdecimal() for cell in cells(table, place))


def _has_both_sides(table: Table, place: int) -> bool:
    top = {column_key(word) for word in islice(cells(table, place), 200)}
    return {"user", "assistant"} <= set(map(side_of, top)) and not _unknown_share(table, place)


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
        if parts and SIDES.get(parts[1]) == side:
            if parts[2]:
                named.append(place)
            elif any(len(cell.split()) > 4 or cell[-1] in "?!" for cell in cells(table, place)):
                bare.append(place)
    return named or bare[:1]


def _is_a_conversations_id(table: Table, place: int, has_a_speaker: bool) -> bool:
    """Whether a column is named as an id, is not known to be some other id, and has its rows together."""
    key = column_key(table.header[place])
    if key != "id":
        parts = _AN_ID.fullmatch(key)
        if not parts or parts[1] in SIDES or _NO_CONVERSATION.search(key) or _A_SERIAL.fullmatch(key):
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
    if named:
        stem = column_key(table.header[named[0]]).removesuffix("date").removesuffix("time")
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
    kind = personal.kind_of(table.header[place])
    if kind and not is_only_flags:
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
        if values <= YES | NO | FOR_ALL or key in ("private", "internal", "isprivate", "isinternal"):
            return "private"
        return SKIP
    return "public" if is_a_flag else "tag"


def _unknown_share(table: Table, place: int) -> float:
    """The share of a column's first cells that name no side. Under a third counts as none."""
    known, top = sides(table, place), list(islice(cells(table, place), 1000))
    share = sum(known[column_key(word)] is None for word in top) / len(top) if top else 1
    return share if share > 1 / 3 or known.get("user", "") is None else 0
