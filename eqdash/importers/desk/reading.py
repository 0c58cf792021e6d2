"""From an export's rows, in any order, to its conversations."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from eqdash.core import limits, masking, personal
from eqdash.core.errors import UserError
from eqdash.core.records import Message, folded, well_formed
from eqdash.core.tables import Table, column_key
from eqdash.importers.base import Options
from eqdash.importers.desk import bodies, columns, times
from eqdash.importers.faults import Faults
from eqdash.tasks.layout import quoted

LONGEST_TAG, LONGEST_PRIVATE_VALUE = 100, 300
# Messages in a row from one side are joined by this.
BETWEEN_MESSAGES = "\n\n"
_NOTES = "private note(s)"


class Conversation(NamedTuple):
    """`opening` ends with the customer's first words. `rest` starts with the reply, and the sides take turns."""

    id: str
    opening: list[Message]
    rest: list[str]
    tags: dict[str, str]
    private_values: dict[str, personal.Kind]


class Export(NamedTuple):
    conversations: list[Conversation]
    # What was left out, or read in a way that the user should know of.
    notes: list[str]
    # By conversation, the texts of its private notes and of the speakers who are skipped.
    withheld: Mapping[str, set[str]]


@dataclass(slots=True)
class _Message:
    row: int
    side: str
    text: str
    sent: str
    number: int
    seconds: float = 0.0

    @property
    def moment(self) -> tuple[float, int]:
        return self.seconds, self.number


def read(file: str, table: Table, roles: Sequence[str], options: Options) -> Export:
    return _Reader(file, table, roles, options).export()


def split(turns: Sequence[Message]) -> tuple[list[Message], list[str]]:
    """A conversation's opening and the rest, which is empty if no customer got a reply."""
    opens = 2 if turns and turns[0]["role"] == "assistant" else 1
    return list(turns[:opens]), [turn["content"] for turn in turns[opens:]]


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", well_formed(text)).strip()


class _Reader:
    def __init__(self, file: str, table: Table, roles: Sequence[str], options: Options) -> None:
        self._file, self._table, self._options, self._faults = file, table, options, Faults(file)
        self._places = {role: [n for n, each in enumerate(roles) if each == role] for role in columns.ROLES}
        self._left_out = Counter[str]()
        self._notes: list[str] = []
        self._key = cache(column_key)
        self._withheld: dict[str, set[str]] = {}
        self._private_values: dict[str, dict[str, personal.Kind]] = {}
        self._personal_columns = [
            (place, kind, personal.names_the_customer(table.header[place]))
            for kind in columns.PERSONAL
            for place in self._places[kind]
        ]
        for role, places in self._places.items():
            if not places and role in columns.NEEDED:
                raise UserError(f"Say which column holds {columns.ROLES[role].lower()}.")
            # A date and a time may stand in two columns.
            if len(places) > 1 + (role == "time") and role not in columns.REPEATED:
                raise UserError(f"Only one column can hold {columns.ROLES[role].lower()}.")

    def export(self) -> Export:
        threads = self._threads()
        if len(threads) > limits.PACK_ITEMS:
            raise UserError(f"{self._file} is over the limit of {limits.PACK_ITEMS:,} conversations.")
        self._read_times(threads)
        self._faults.check()
        self._put_in_order(threads)
        found = [each for name in sorted(threads, key=_naturally) if (each := self._conversation(name, threads[name]))]
        self._faults.check()
        left_out = [
            f"{count:,} {what.replace('(s)', 's' if count > 1 else '')}"
            for what, count in sorted(self._left_out.items())
        ]
        notes = [*([f"Left out: {'; '.join(left_out)}."] if left_out else []), *dict.fromkeys(self._notes)]
        if not (self._left_out[_NOTES] or any(self._places[role] for role in ("private", "public", "kind"))):
            notes.append("No column marks private notes, so every row is taken as public.")
        if not found:
            raise UserError(" ".join([f"{self._file} has no conversation in which a customer got a reply.", *notes]))
        # An agent may draft a reply in a note, and then send those very words.
        withheld = {
            name: texts - {message.text for message in threads.get(name, ())} for name, texts in self._withheld.items()
        }
        return Export(found, notes, withheld)

    def _name(self, role: str) -> str:
        return self._table.header[self._places[role][0]]

    def _threads(self) -> dict[str, list[_Message]]:
        found: dict[str, list[_Message]] = {}
        width = len(self._table.header)
        (id_at,), (speaker_at,), (text_at,) = (self._places[role] for role in columns.NEEDED)
        sides = columns.sides(self._table, speaker_at) | dict(self._options.speakers)
        for row, cells in self._table.rows.items():
            if any(map(str.strip, cells[width:])):
                self._faults.add(
                    row, "", "the row has more cells than the header: quote any text that holds the separator"
                )
                continue
            cells += [""] * (width - len(cells))
            speaker, name = cells[speaker_at].strip(), _clean(cells[id_at])
            side = sides.get(self._key(speaker))
            self._note_private_values(name, cells, speaker, side)
            is_a_note = side == columns.NOTE or self._is_private(row, cells, side)
            if is_a_note or side == columns.SKIP:
                self._left_out[_NOTES if is_a_note else "message(s) from neither side, such as the system's"] += 1
                self._withheld.setdefault(name, set()).update(filter(None, [_clean(bodies.as_text(cells[text_at]))]))
            elif not (text := _clean(bodies.as_text(cells[text_at]))):
                self._left_out["row(s) with no text"] += 1
            elif not name:
                self._faults.add(row, self._name("conversation"), "this is empty, so the message is in no conversation")
            elif side is None:
                way_on = (
                    "say which side that is with --speaker WORD=customer, =agent or =skip, or on the Scenarios page"
                )
                cause = f"the speaker {quoted(speaker)} is not known: {way_on}"
                self._faults.add(row, self._name("speaker"), cause, f"speaker {self._key(speaker)}")
            else:
                sent = " ".join(cells[place].strip() for place in self._places["time"]).strip()
                found.setdefault(name, []).append(_Message(row, side, text, sent, self._number(row, cells)))
        return found

    def _note_private_values(self, conversation: str, cells: Sequence[str], speaker: str, side: str | None) -> None:
        values: list[tuple[str, personal.Kind]] = [
            (cells[place], kind)
            for place, kind, is_always_the_customers in self._personal_columns
            if is_always_the_customers or kind != "name" or side == "user"
        ]
        if side == "user" and not columns.names_a_side(self._key(speaker)):
            values.append((speaker, "name"))
        for value, kind in values:
            if value.strip():
                self._private_values.setdefault(conversation, {})[_clean(value)[:LONGEST_PRIVATE_VALUE]] = kind

    def _is_private(self, row: int, cells: Sequence[str], side: str | None) -> bool:
        if any(columns.is_a_note(self._key(cells[place])) for place in self._places["kind"]):
            return True
        for role, private, public in (("private", columns.YES, columns.NO), ("public", columns.NO, columns.YES)):
            for place in self._places[role]:
                word = self._key(cells[place])
                # A box that is not ticked is exported as a blank. Customers write no private notes.
                if columns.is_a_note(word) or word in private or (role == "public" and not word and side != "user"):
                    return True
                if word and word not in public and word not in columns.FOR_ALL:
                    cause = f"{quoted(cells[place])} is neither yes nor no, so a private note can't be told"
                    self._faults.add(row, self._table.header[place], cause, "private")
        return False

    def _number(self, row: int, cells: Sequence[str]) -> int:
        for place in self._places["order"]:
            if (typed := cells[place].strip()).isdecimal() and len(typed) < 40:
                return int(typed)
            if typed or not self._places["time"]:
                self._faults.add(row, self._name("order"), f"{quoted(typed)} is not a whole number", "order")
        return 0

    def _read_times(self, threads: dict[str, list[_Message]]) -> None:
        if not self._places["time"]:
            return
        day_first = self._options.day_first
        if day_first is None:
            day_first = times.is_day_first(each.sent for thread in threads.values() for each in thread)
        for thread in threads.values():
            for each in thread:
                if (seconds := times.seconds(each.sent, day_first is not False)) is None:
                    order = "" if day_first is None else f" with the {'day' if day_first else 'month'} first"
                    cause = f"{quoted(each.sent)} can't be read as a date and time{order * ('/' in each.sent)}"
                    self._faults.add(each.row, self._name("time"), cause, "time")
                each.seconds = seconds or 0
            if times.has_unknown_zones(each.sent for each in thread):
                cause = (
                    "its conversation mixes time zones that eqdash does not know: write them as offsets, such as +05:30"
                )
                self._faults.add(thread[0].row, self._name("time"), cause)
            if day_first is None:
                self._check_either_way(thread)

    def _check_either_way(self, thread: list[_Message]) -> None:
        """A date that can be read two ways matters only if the two give different orders."""
        for one, other in pairwise(sorted(thread, key=lambda each: each.seconds)):
            if (times.seconds(one.sent, False) or 0) > (times.seconds(other.sent, False) or 0):
                cause = (
                    f"the date {quoted(other.sent)} is ambiguous, as it may start with the day or the month, and that "
                    "changes its conversation's order: say which with --dates dmy or --dates mdy, or on the page"
                )
                self._faults.add(other.row, self._name("time"), cause, "ambiguous")

    def _put_in_order(self, threads: dict[str, list[_Message]]) -> None:
        """Messages with one time keep the file's order only if the file is sorted. Else the customer's come first."""
        steps = [(one.moment, other.moment) for thread in threads.values() for one, other in pairwise(thread)]
        if all(one == other for one, other in steps):
            self._notes.append(
                "No column gives each message a time or a number, so they are taken in the file's order."
            )
            return
        is_rising, is_falling = all(one <= other for one, other in steps), all(one >= other for one, other in steps)
        tied = []
        for thread in threads.values():
            if not is_rising and is_falling:
                thread.reverse()
            elif not is_rising:
                thread.sort(key=lambda each: (each.moment, each.side != "user", each.text))
                tied += [b.row for a, b in pairwise(thread) if a.moment == b.moment and a.text != b.text]
        if tied:
            self._notes.append(
                f"The rows are not in order, and {len(tied):,} (such as row {min(tied)}) share their time with another "
                "of their conversation. There the customer is taken to speak first; message ids would settle it."
            )

    def _conversation(self, name: str, thread: list[_Message]) -> Conversation | None:
        if len(thread) > limits.MESSAGES:
            cause = f"its conversation has {len(thread):,} messages, over the limit of {limits.MESSAGES:,}"
            self._faults.add(thread[0].row, "", cause, "messages")
            return None
        turns = [
            Message(role=side, content=BETWEEN_MESSAGES.join(each.text for each in said))
            for side, said in groupby(self._without_repeats(thread), key=lambda each: each.side)
        ]
        opening, rest = split(turns)
        if not rest:
            self._left_out["conversation(s) in which no customer got a reply"] += 1
            return None
        tags, private_values = self._tags(thread), self._private_values.get(name, {})
        if masking.is_a_contact_detail(name):
            private_values[name] = "personal"
        if len(str([opening, tags, private_values])) + 2 * len(name) > limits.ITEM_CHARACTERS - 200:
            self._faults.add(
                thread[0].row, "", f"its opening is over the limit of {limits.ITEM_CHARACTERS:,} characters"
            )
        if max(map(len, rest)) > limits.REPLY_BYTES:
            self._faults.add(thread[0].row, "", f"a message is over the limit of {limits.REPLY_BYTES // limits.MB} MB")
        return Conversation(name, opening, rest, tags, private_values)

    def _without_repeats(self, thread: list[_Message]) -> Iterator[_Message]:
        """Two exports that overlap, pasted together, hold some rows twice."""
        seen, has_times = set(), thread[0].moment != thread[-1].moment
        for each in thread:
            # A customer may well say "Yes" twice in a minute.
            is_exact = each.number or (has_times and times.has_seconds(each.sent))
            if is_exact and (each.moment, each.side, each.text) in seen:
                self._left_out["row(s) that only repeat another"] += 1
            else:
                seen.add((each.moment, each.side, each.text))
                yield each

    def _tags(self, thread: list[_Message]) -> dict[str, str]:
        """Each is its column's first value in the conversation."""
        found: dict[str, str] = {}
        for place in self._places["tag"]:
            name = folded(well_formed(self._table.header[place])) or f"column {place + 1}"
            value = next(filter(None, (self._table.rows[each.row][place].strip() for each in thread)), "")
            if len(value) > LONGEST_TAG:
                self._notes.append(f"Values of {quoted(name)} over {LONGEST_TAG} characters are not kept as tags.")
            elif value and len(found) >= limits.TAGS - 1:
                self._notes.append(f"Only the first {limits.TAGS - 1} other columns are kept as tags.")
            elif value:
                found[name] = well_formed(value)
        return found


def _naturally(name: str) -> tuple[str, str]:
    """So that ticket 9 comes before ticket 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
