"""What an export's columns hold, and who its speakers are, by each desk's own words for them."""

from collections.abc import Iterator, Mapping
from itertools import islice

from eqdash.core.tables import Table, column_key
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
    "tag": "A tag",
    "": "Leave it out",
}
NEEDED = ("conversation", "speaker", "text")
# Several columns can have these.
REPEATED = ("private", "public", "kind", "tag", "")
# The best name first.
_NAMES = {
    "conversation": "conversation id, ticket id, chat id, thread id, case id, session id, conv id, dialogue id, "
    "ticket number, ticket no, case number, conversation number, ticket, conversation, chat, thread, case, session",
    "speaker": "author type, author role, sender type, sender role, speaker type, speaker role, from type, user type, "
    "actor type, participant type, speaker, role, sender, author, from, sent by, who, direction, message type, type",
    "text": "plain body, body text, body, text, message text, message body, comment body, comment text, message, "
    "content, comment, utterance, html body",
    "time": "message created at, comment created at, part created at, sent at, timestamp, created at, created, "
    "date time, sent, sent date, sent time, created date, created time, created on, message time, message date, "
    "date, time",
    "order": "sequence, seq, position, turn, message number, message index, message id, comment id, part id, id",
    "private": "private, is private, internal, is internal, private note, internal note, is note",
    "public": "public, is public, comment public",
}
_KEYS = {role: [column_key(name) for name in names.split(", ")] for role, names in _NAMES.items()}
_KINDS = ("type", "kind", "visibility", "messagetype", "parttype", "commenttype", "eventtype")
NOTES = {"note", "notes", "private", "internal", "privatenote", "internalnote", "whisper", "noteandreopen"}
SKIP, NOTE = "skip", "note"
_SPEAKERS = {
    "user": f"{SPEAKERS['user']}, lead, requester, guest, inbound, incoming, in",
    "assistant": f"{SPEAKERS['assistant']}, admin, teammate, team, staff, agent bot, ai agent, support agent, "
    "outbound, outgoing, out",
    SKIP: "system, trigger, automation, workflow, activity",
    NOTE: ", ".join(NOTES),
}
_SIDES = {column_key(word): side for side, words in _SPEAKERS.items() for word in words.split(", ")}


def is_header(names: set[str]) -> bool:
    return all(not names.isdisjoint(_KEYS[role]) for role in NEEDED)


def side_of(speaker: str, chosen: Mapping[str, str]) -> str | None:
    """ "user", "assistant", `SKIP` or `NOTE`; None for an unknown word. `chosen` goes by `column_key`."""
    return chosen.get(key := column_key(speaker)) or _SIDES.get(key)


def cells(table: Table, place: int) -> Iterator[str]:
    """A column's cells that hold something."""
    return (text for row in table.rows.values() if place < len(row) and (text := row[place].strip()))


def guessed(table: Table) -> list[str]:
    """A role for each column."""
    keys = list(map(column_key, table.header))
    roles = ["tag" if key else "" for key in keys]
    for role, names in _KEYS.items():
        places = [place for name in names for place, key in enumerate(keys) if key == name and roles[place] == "tag"]
        if role == "speaker":
            # "author" may hold people's names, beside a column that says which side they are on.
            places = sorted(places, key=lambda place: not _names_sides(table, place))[:1]
        elif role == "order":
            for place in places:
                roles[place] = ""
            places = [place for place in places if all(map(str.isdecimal, cells(table, place)))]
        elif role == "time" and {"date", "time"} <= {keys[place] for place in places[:2]}:
            roles[places[1]] = role
        for rank, place in enumerate(places):
            if rank == 0 or role in REPEATED:
                roles[place] = role
            elif role == "text":
                roles[place] = ""
    for place, key in enumerate(keys):
        if key in _KINDS and roles[place] == "tag" and not NOTES.isdisjoint(map(column_key, set(cells(table, place)))):
            roles[place] = "kind"
    return roles


def _names_sides(table: Table, place: int) -> bool:
    known = [side_of(word, {}) is not None for word in islice(cells(table, place), 1000)]
    return 2 * sum(known) > len(known)
