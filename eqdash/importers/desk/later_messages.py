"""Placing an export's messages when it does not have the whole of a kept ticket.

An export of last week's messages has only the end of an older ticket. Those words can hold a crisis, so whatever is
not kept yet is added: to the conversation that it follows on from, or else as a part. A part is a stretch of a ticket
that is a conversation of its own, under an id such as 31-from-2026-03-09. Nothing that is kept is moved or taken out.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from eqdash.core import turns
from eqdash.core.records import Message
from eqdash.importers.desk import overlap
from eqdash.importers.desk.conversation import Conversation
from eqdash.logs.imported_turns import kept_repeats
from eqdash.logs.runlog import RunLog
from eqdash.logs.tickets import Memory
from eqdash.tasks.rubric.item import RubricItem

_ID_OF_A_PART = re.compile(r"(.+)-from-\d{4}-\d\d-\d\d(?:-\d+)?")


class _Covered(NamedTuple):
    """The export's paragraphs from `start` up to `end` are in this kept conversation."""

    start: int
    end: int
    kept: Conversation


def parts_by_ticket(ids: Iterable[str]) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {}
    for match in filter(None, map(_ID_OF_A_PART.fullmatch, ids)):
        parts.setdefault(match[1], []).append(match[0])
    return parts


class KeptTickets:
    def __init__(self, items: Mapping[str, RubricItem], log: RunLog, memory: Memory) -> None:
        self._items, self._log, self._memory = items, log, memory
        self.parts = parts_by_ticket(items)

    def place(self, brought: Conversation) -> list[Conversation]:
        """As kept conversations that have grown or are known, and new parts. If it has no place, it stays as it is."""
        names = [brought.id, *self.parts.get(brought.id, ())]
        stretches = list(filter(None, map(self._kept, names)))
        if not stretches:
            return [brought]
        private_values = brought.private_values
        for kept in stretches:
            private_values = kept.private_values | private_values

        part = brought._replace(id=self._id_for_a_part(brought))
        has_new_times = not brought.times <= self._memory.times.get(brought.id, brought.times)
        placed = _placed(part, stretches, has_new_times)
        if placed is None or (not brought.date and any(one.id == part.id for one in placed)):
            return [brought]
        known = placed or stretches[:1]
        return [one._replace(tags=brought.tags, private_values=private_values) for one in known]

    def _kept(self, name: str) -> Conversation | None:
        item = self._items.get(name)
        rest = kept_repeats(self._log, item).get(1) if item else None
        if not (item and rest):
            return None
        date, began = item.conversation_date, self._memory.began.get(name)
        return Conversation(name, item.messages, rest, {}, item.private_values, date=date, began=began)

    def _id_for_a_part(self, brought: Conversation) -> str:
        usual = f"{brought.id}-from-{brought.date}"
        names = (usual if number == 1 else f"{usual}-{number}" for number in count(1))
        return next(name for name in names if name not in self._items)


def _placed(brought: Conversation, stretches: Sequence[Conversation], has_new_times: bool) -> list[Conversation] | None:
    """What is new or has grown. None if the export only has other words for what is kept."""
    pieces = overlap.paragraphs(brought.messages)
    covered = []
    for kept in stretches:
        kept_pieces = overlap.paragraphs(kept.messages)
        start = overlap.start_of(kept_pieces, pieces)
        if start is not None:
            covered.append(_Covered(start, start + len(kept_pieces), kept))
        elif brought.rest and _start_together(kept, brought):
            # A message has been reworded, as to take out a card number, here or at the help desk.
            kept_rest = overlap.words(overlap.paragraphs(kept.rest))
            rest = overlap.words(overlap.paragraphs(brought.rest))
            goes_on = len(rest) > len(kept_rest)
            if not (goes_on or has_new_times):
                return None
            if goes_on and rest[len(kept_rest) - 1] == kept_rest[-1]:
                covered.append(_Covered(0, len(pieces) - len(rest) + len(kept_rest), kept))
    return _what_is_not_covered(brought, pieces, covered) if covered else _by_the_clock(brought, stretches)


def _start_together(kept: Conversation, brought: Conversation) -> bool:
    if kept.began is not None and brought.began is not None:
        return kept.began == brought.began
    share_a_turn = not set(overlap.words(kept.messages)).isdisjoint(overlap.words(brought.messages))
    return share_a_turn and (kept.date == brought.date or not kept.date or not brought.date)


def _what_is_not_covered(brought: Conversation, pieces: list[Message], covered: list[_Covered]) -> list[Conversation]:
    placed: list[Conversation] = []
    reached, previous = 0, None
    for start, end, kept in sorted(covered, key=lambda one: one.start):
        if start > reached:
            gap = _with_its_reply(pieces[reached:start], kept.messages)
            placed += [_grown(previous, gap)] if previous else _as_a_part(brought, gap)
        if end > reached:
            reached, previous = end, kept
    if previous and reached < len(pieces):
        placed.append(_grown(previous, pieces[reached:]))
    return placed


def _by_the_clock(brought: Conversation, stretches: Sequence[Conversation]) -> list[Conversation]:
    """With no words in common, messages may lie between or the id may be used again, so only loose ends are joined."""
    in_order = sorted(stretches, key=lambda kept: kept.moment)
    before = [kept for kept in in_order if kept.moment <= brought.moment]
    if not before:
        following = in_order[0].messages
        if brought.rest and following[0].role == "user":
            return [brought]
        return _as_a_part(brought, _with_its_reply(brought.messages, following))
    previous = before[-1]
    if not brought.rest:
        return [_grown(previous, brought.messages)]
    first, *others = brought.messages
    if first.role == "assistant" and previous.rest[-1].role == "user":
        return [_grown(previous, [first]), brought.with_messages(others)]
    return [brought]


def _with_its_reply(messages: Sequence[Message], following: Sequence[Message]) -> list[Message]:
    """A customer's last words can't be judged without the reply that they got."""
    if messages[-1].role == "assistant":
        return list(messages)
    reply = next(place for place, turn in enumerate(following) if turn.role == "assistant")
    return [*messages, *following[: reply + 1]]


def _grown(kept: Conversation, messages: Sequence[Message]) -> Conversation:
    return kept._replace(rest=turns.taking_turns([*kept.rest, *messages]))


def _as_a_part(brought: Conversation, messages: Sequence[Message]) -> list[Conversation]:
    """None at all if they are only an agent's, since then there is no customer to have failed."""
    part = brought.with_messages(messages)
    return [part] if part.rest else []
