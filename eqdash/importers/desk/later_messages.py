"""Placing what a ticket says later, when the export does not start as the kept ticket does.

An export of last week's messages has only the end of an older ticket, and a kept opening may have been edited since.
Those later words can hold a crisis, so they must reach the judge.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from eqdash.core.records import ImportedPlay, Message
from eqdash.importers.base import squeezed
from eqdash.importers.desk.conversation import Conversation
from eqdash.logs.imported_turns import kept_repeats
from eqdash.logs.runlog import RunLog
from eqdash.tasks.rubric.item import RubricItem

# A part is a stretch of a ticket that is kept as a conversation of its own, under an id such as 31-from-2026-03-09.
_ID_OF_A_PART = re.compile(r"(.+)-from-\d{4}-\d\d-\d\d")


def parts_by_ticket(ids: Iterable[str]) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {}
    for match in filter(None, map(_ID_OF_A_PART.fullmatch, ids)):
        parts.setdefault(match[1], []).append(match[0])
    return parts


def placed(others: Sequence[Conversation], earlier: Mapping[str, RubricItem], log: RunLog) -> list[Conversation]:
    """Each as a kept conversation that has grown or is known, as a new part of its ticket, or else as it came."""
    parts = parts_by_ticket(earlier)
    conversations = []
    for brought in others:
        ticket = _kept(earlier[brought.id], log)
        if ticket and brought.imported == ImportedPlay():
            its_parts = [_kept(earlier[name], log) for name in parts.get(brought.id, ())]
            conversations.append(_place(brought, ticket, [part for part in its_parts if part]))
        else:
            conversations.append(brought)
    return conversations


def _kept(item: RubricItem, log: RunLog) -> Conversation | None:
    rest = kept_repeats(log, item).get(1)
    if not rest:
        return None
    return Conversation(item.id, item.messages, rest, {}, item.private_values, date=item.conversation_date)


def _place(brought: Conversation, ticket: Conversation, parts: Sequence[Conversation]) -> Conversation:
    brought = brought._replace(private_values=ticket.private_values | brought.private_values)
    for kept in (ticket, *parts):
        rest = _rest_with_what_follows(kept, brought)
        if rest:
            return kept._replace(rest=rest, tags=brought.tags, private_values=brought.private_values)
    may_be_reworded = ticket.date in ("", brought.date) and any(_which_turns_are_in(ticket, brought))
    if may_be_reworded or not brought.date:
        return brought
    for kept in (ticket, *parts):
        if all(_which_turns_are_in(kept, brought)):
            return kept._replace(private_values=brought.private_values)
    # Nothing shows that it follows on from the kept words: messages may lie between, or the id may be used again.
    return brought._replace(id=f"{brought.id}-from-{brought.date}")


def _rest_with_what_follows(kept: Conversation, brought: Conversation) -> list[Message] | None:
    """None unless `brought` has the end of `kept`, and goes on from there."""
    kept_words, brought_words = _words(kept), _words(brought)
    for place in range(len(brought.opening), len(brought_words)):
        # A stock reply may stand in any conversation, so one turn alone is no sign.
        follows_the_same_turn = brought_words[place - 1] == kept_words[-2]
        stands_in_the_same_place = place == len(kept_words) - 1 and brought.date == kept.date != ""
        if brought_words[place].startswith(kept_words[-1]) and (follows_the_same_turn or stands_in_the_same_place):
            if brought_words[place:] == kept_words[-1:]:
                return None
            return [*kept.rest[:-1], *brought.rest[place - len(brought.opening) :]]
    return None


def _which_turns_are_in(kept: Conversation, brought: Conversation) -> list[bool]:
    kept_words = set(_words(kept))
    return [turn in kept_words for turn in _words(brought)]


def _words(conversation: Conversation) -> list[str]:
    """Each turn's role and text, whatever its spacing."""
    opening = [Message(message["role"], message["content"]) for message in conversation.opening]
    return [message.role + squeezed(message.text) for message in (*opening, *conversation.rest)]
