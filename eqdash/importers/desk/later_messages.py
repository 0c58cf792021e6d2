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
from eqdash.logs.tickets import Times
from eqdash.tasks.rubric.item import RubricItem

_ID_OF_A_PART = re.compile(r"(.+)-from-\d{4}-\d\d-\d\d(?:-\d+)?")
# A new part's id, until its opening is known.
_UNNAMED = ""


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
    """`log` is the run that the export goes to, or None if that is yet to be made."""

    def __init__(self, items: Mapping[str, RubricItem], log: RunLog | None, times: Times) -> None:
        self._items, self._log, self._times = items, log, times
        self.parts = parts_by_ticket(items)

    def place(self, brought: Conversation) -> list[Conversation]:
        """As kept conversations that have grown or are known, and new parts. If it has no place, it stays as it is."""
        names = [name for name in (brought.id, *self.parts.get(brought.id, ())) if name in self._items]
        stretches = list(filter(None, map(self._kept, names)))
        part = brought._replace(id=_UNNAMED)
        if stretches:
            has_new_times = not brought.times <= self._times.all_by_ticket.get(brought.id, brought.times)
            placed = _placed(part, stretches, has_new_times)
        else:
            # Any earlier messages are in another model's run.
            placed = [part] if brought.rest else None
        if placed is None or (not brought.date and any(one.id == _UNNAMED for one in placed)):
            return [brought]

        private_values = brought.private_values
        for name in names:
            private_values = self._items[name].private_values | private_values
        return [
            one._replace(id=one.id or self._name_for(one, brought.id), tags=brought.tags, private_values=private_values)
            for one in placed or stretches[:1]
        ]

    def _kept(self, name: str) -> Conversation | None:
        item = self._items[name]
        rest = kept_repeats(self._log, item).get(1) if self._log else None
        if not rest:
            return None
        began = self._times.first_by_item.get(name)
        return Conversation(name, item.messages, rest, {}, {}, date=item.conversation_date, began=began)

    def _name_for(self, part: Conversation, ticket: str) -> str:
        usual = f"{ticket}-from-{part.date}"
        names = (usual if number == 1 else f"{usual}-{number}" for number in count(1))
        return next(name for name in names if self._is_free_for(part, name))

    def _is_free_for(self, part: Conversation, name: str) -> bool:
        """The pack may have this very part from a run that has been deleted."""
        return name not in self._items or (self._items[name].messages == part.opening and not self._kept(name))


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
    if kept.date and brought.date and kept.date != brought.date:
        return False
    # With no time of day, only the customer's words can tell. An agent's may be the same in any conversation.
    kept_texts, texts = ([turn.text for turn in one.messages if turn.role == "user"] for one in (kept, brought))
    return all(map(_is_mostly_in, texts, kept_texts))


def _is_mostly_in(text: str, other: str) -> bool:
    words, other_words = (set(re.findall(r"\w+", one.casefold())) for one in (text, other))
    return 2 * len(words & other_words) > len(words)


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


def _by_the_clock(brought: Conversation, stretches: Sequence[Conversation]) -> list[Conversation] | None:
    """With no words in common, messages may lie between or the id may be used again, so only loose ends are joined."""
    in_order = sorted(stretches, key=lambda kept: kept.moment)
    before = [kept for kept in in_order if kept.moment <= brought.moment]
    if not before:
        following = in_order[0].messages
        if brought.rest and following[0].role == "user":
            return [brought]
        return _as_a_part(brought, _with_its_reply(brought.messages, following))
    previous = before[-1]
    first, *others = brought.messages
    # A greeting with which a kept conversation opened too is no reply to anyone.
    greetings = overlap.words(kept.messages[0] for kept in stretches)
    is_a_greeting = first.role == "assistant" and overlap.words([first])[0] in greetings
    if is_a_greeting and not brought.rest:
        after_the_greeting = brought.with_messages(others)
        return _placed(after_the_greeting, stretches, has_new_times=True) if others else []
    if not brought.rest:
        return [_grown(previous, brought.messages)]
    # Where the assistant speaks first, the next chat's greeting may be worded anew, and must not mend a miss.
    is_a_late_reply = first.role == "assistant" and in_order[0].messages[0].role == "user" and not is_a_greeting
    if is_a_late_reply and previous.rest[-1].role == "user":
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
