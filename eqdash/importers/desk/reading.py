"""From an export's rows, in any order, to its conversations."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import PurePath

from eqdash.core import limits, masking, personal, times, turns
from eqdash.core.errors import TOO_MANY_CELLS, UserError
from eqdash.core.records import ImportedPlay, Message, ToolCall, folded, well_formed
from eqdash.core.tables import Table, column_key, without_point_zero
from eqdash.importers.base import Options
from eqdash.importers.desk import bodies, columns, ordering, tool_calls
from eqdash.importers.desk.conversation import Conversation, Export, split
from eqdash.importers.desk.nesting import NestedTable, made_up_id
from eqdash.importers.desk.ordering import ExportedMessage, Thread
from eqdash.importers.faults import Faults
from eqdash.tasks.layout import quoted

LONGEST_TAG, LONGEST_PRIVATE_VALUE = 100, 300
_NOTES = "private note(s)"
_UNANSWERED = "conversation(s) in which no customer got a reply"
_NAME_THE_SIDE = "say which side that is with --speaker WORD=customer, =agent or =skip, or on the Scenarios page"
_AMBIGUOUS_DATES = (
    "Dates that may start with the day or the month are not kept. To see those conversations week by week, import "
    "the file again and say which, with --dates dmy or --dates mdy, or on the page."
)
_ROUNDED_ID = re.compile(r"\d[.,]\d{1,6}E\+\d\d", re.IGNORECASE)


def read(file: str, table: Table, roles: Sequence[str], options: Options, was_day_first: bool | None = None) -> Export:
    """`was_day_first` is how the pack's earlier exports spelt dates. Early in a month, a file can't show that."""
    return _Reader(file, table, roles, options).export(was_day_first)


def _as_a_message(exported: ExportedMessage) -> Message:
    if exported.tool_calls is None:
        return Message(exported.side, exported.text)
    return turns.one_round(exported.text, exported.tool_calls)


def _takes_a_result(thread: Thread | None, text: str) -> bool:
    """Give a tool's row to the calls on the row before, and say whether one of them waited for it."""
    answered = tool_calls.with_a_result(thread[-1].tool_calls or (), text) if thread else None
    if thread and answered:
        thread[-1].tool_calls = answered
    return answered is not None


def _never_sent(withheld: set[str], thread: Thread) -> set[str]:
    """An agent may draft a reply in a note, and then send those very words."""
    sent = {bodies.without_layout(message.text) for message in thread}
    return {text for text in withheld if bodies.without_layout(text) not in sent}


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", well_formed(text)).strip()


class _Reader:
    def __init__(self, file: str, table: Table, roles: Sequence[str], options: Options) -> None:
        self._file, self._table, self._options = file, table, options
        source_rows = table.source_rows if isinstance(table, NestedTable) else None
        self._faults = Faults(file, len(table.rows), options.skip_bad_rows, source_rows)
        self._places = {role: [n for n, its_role in enumerate(roles) if its_role == role] for role in columns.ROLES}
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
        self._day_first = options.day_first
        if lacking := columns.lacking(roles):
            raise UserError(f"Say which column holds {columns.ROLES[lacking[0]].lower()}.")
        for role, places in self._places.items():
            # A date and a time may stand in two columns.
            if len(places) > 1 + (role == "time") and role not in columns.REPEATED:
                raise UserError(f"Only one column can hold {columns.ROLES[role].lower()}.")
        texts = [place for role in ("text", "customer", "agent", "opening") for place in self._places[role]]
        self._is_html = {place: bodies.has_markup(columns.cells(table, place)) for place in texts}
        # A transcript's file may be named after the customer, and an id is shown everywhere.
        self._id_of_the_file = made_up_id(PurePath(file).stem)
        self._has_a_column_per_side = bool(self._places["customer"])
        self._columns_of_sides = self._in_speaking_order()
        self._sides = dict[str, str | None](options.speakers)
        if not self._has_a_column_per_side:
            self._sides = columns.sides(table, self._places["speaker"][0]) | self._sides
        # With no id, rows that hold a whole exchange are conversations, and other rows are all of one.
        self._each_row_is_one = self._has_a_column_per_side and any(
            self._cell(cells, "customer") and self._cell(cells, "agent") for cells in table.rows.values()
        )

    def export(self, was_day_first: bool | None) -> Export:
        threads = self._threads()
        if len(threads) > limits.PACK_ITEMS:
            raise UserError(f"{self._file} is over the limit of {limits.PACK_ITEMS:,} conversations.")
        self._put_in_order(list(threads.values()))
        date_cells = list(map(self._date_cell, chain(*threads.values())))
        if self._day_first is None:
            self._day_first = times.is_day_first(date_cells)
        if self._day_first is None and was_day_first is not None:
            self._day_first = was_day_first
            self._notes.append(f"Dates are read with the {'day' if was_day_first else 'month'} first, as before.")
        in_order = sorted(threads, key=lambda play: (_naturally(play[0]), _naturally(play[1])))
        read = {play: self._conversation(*play, threads[play]) for play in in_order}
        self._faults.check()
        # A conversation that lacks a message may read as another, so it goes whole.
        spoilt = {self._play_on(self._table.rows[row]) for row in self._faults.rows}
        sound = [conversation for play, conversation in read.items() if conversation and play not in spoilt]
        if self._faults.rows:
            self._left_out["conversation(s) with a bad row"] = len(spoilt & read.keys())
        left_out = [
            f"{count:,} {what.replace('(s)', 's' if count > 1 else '')}"
            for what, count in sorted(self._left_out.items())
            if count
        ]
        notes = [f"Left out: {'; '.join(left_out)}."] if left_out else []
        notes += [*self._faults.lines(), *dict.fromkeys(self._notes)]
        if not (self._left_out[_NOTES] or any(self._places[role] for role in ("private", "public", "kind"))):
            notes.append("No column marks private notes, so every row is taken as public.")
        if not sound:
            raise UserError(" ".join([f"{self._file} has no conversation in which a customer got a reply.", *notes]))
        messages_by_name: dict[str, Thread] = {}
        for (name, _), thread in threads.items():
            messages_by_name.setdefault(name, []).extend(thread)
        withheld = {name: _never_sent(texts, messages_by_name.get(name, [])) for name, texts in self._withheld.items()}
        day_first = self._day_first if any(map(times.could_be_either_way, date_cells)) else None
        conversations = [conversation for conversation in sound if conversation.rest]
        unanswered = [conversation for conversation in sound if not conversation.rest]
        return Export(conversations, notes, withheld, bool(self._places["passed"]), day_first, unanswered)

    def _in_speaking_order(self) -> list[tuple[int, str]]:
        """The columns from left to right, except that an agent's "response" column follows the customer's."""
        customers = [(place, "user") for place in self._places["customer"]]
        agents = [(place, "assistant") for place in self._places["agent"]]
        if agents and re.search("response|reply|answer", self._name("agent"), re.IGNORECASE):
            return [*customers[:1], *sorted([*customers[1:], *agents])]
        return sorted([*customers, *agents])

    def _name(self, role: str) -> str:
        return self._table.header[self._places[role][0]]

    def _cell(self, cells: Sequence[str], role: str) -> str:
        return " ".join(cells[place].strip() for place in self._places[role] if place < len(cells)).strip()

    def _text(self, cells: Sequence[str], role: str) -> str:
        return _clean(bodies.as_text(self._cell(cells, role), self._is_html[self._places[role][0]]))

    def _id_on(self, cells: Sequence[str]) -> str:
        if self._places["conversation"]:
            return without_point_zero(_clean(self._cell(cells, "conversation")))
        if self._each_row_is_one:
            return made_up_id([self._cell(cells, "customer"), self._cell(cells, "agent")])
        return self._id_of_the_file

    def _play_on(self, cells: Sequence[str]) -> tuple[str, str]:
        """The conversation's id, and the file's name for the repeat if it has repeats."""
        return self._id_on(cells), without_point_zero(_clean(self._cell(cells, "repeat")))[:LONGEST_TAG]

    def _threads(self) -> dict[tuple[str, str], Thread]:
        threads: dict[tuple[str, str], Thread] = {}
        width = len(self._table.header)
        if isinstance(self._table, NestedTable):
            self._left_out[_UNANSWERED] += self._table.without_messages
            for row, cause in self._table.broken.items():
                self._faults.add(row, "", cause)
        self._note_what_is_assumed()
        for row, cells in self._table.rows.items():
            if any(map(str.strip, cells[width:])):
                self._faults.add(row, "", TOO_MANY_CELLS)
                continue
            cells += [""] * (width - len(cells))
            name, label = self._play_on(cells)
            for speaker, side, text in self._said_on(cells):
                self._note_private_values(name, cells, speaker, side)
                if self._key(speaker) in ("tool", "function") and _takes_a_result(threads.get((name, label)), text):
                    continue
                calls = self._tool_calls(row, cells) if side in ("assistant", None) else None
                if not self._counts(row, cells, name, side, text, has_calls=bool(calls)):
                    continue
                if side:
                    sent, number = self._cell(cells, "time"), self._number(row, cells)
                    message = ExportedMessage(row, side, text, sent, number, tool_calls=calls)
                    threads.setdefault((name, label), []).append(message)
                else:
                    cause = f"the speaker {quoted(speaker)} is not known: {_NAME_THE_SIDE}"
                    self._faults.add(row, self._name("speaker"), cause, f"speaker {self._key(speaker)}")
        return threads

    def _note_what_is_assumed(self) -> None:
        if not self._places["conversation"]:
            if self._each_row_is_one:
                whole = "each row is taken for one"
            else:
                whole = f"the whole file is {self._id_of_the_file}"
            self._notes.append(f"No column names a conversation, so {whole}.")
        if self._places["requester"]:
            self._notes.append("Whoever is not the requester is taken for an agent.")

    def _said_on(self, cells: Sequence[str]) -> list[tuple[str, str | None, str]]:
        """The speaker, the side if that is known, and the text, of each message on a row."""
        if self._has_a_column_per_side:
            return [
                (side, side, _clean(bodies.as_text(cells[place].strip(), self._is_html[place])))
                for place, side in self._columns_of_sides
                if cells[place].strip()
            ]
        speaker, text = self._cell(cells, "speaker"), self._text(cells, "text")
        requester = without_point_zero(self._cell(cells, "requester"))
        if not requester:
            return [(speaker, self._sides.get(self._key(speaker)), text)]
        if speaker.startswith("-"):
            # Zendesk's own messages have the author -1.
            return [("system", columns.SKIP, text)]
        speaker = without_point_zero(speaker)
        side = self._options.speakers.get(self._key(speaker), "user" if speaker == requester else "assistant")
        return [("customer" if side == "user" else "agent", side, text)]

    def _tool_calls(self, row: int, cells: Sequence[str]) -> tuple[ToolCall, ...] | None:
        if not self._places["tool_calls"]:
            return None
        calls = tool_calls.in_a_cell(self._cell(cells, "tool_calls"))
        if calls is None:
            self._faults.add(row, self._name("tool_calls"), "this is no JSON list of tool calls")
        return calls

    def _passed(self, thread: Thread) -> bool | None:
        cells = {self._cell(self._table.rows[message.row], "passed") for message in thread} - {""}
        words = {without_point_zero(cell.casefold().replace(",", ".")) for cell in cells}
        if not words:
            return None
        if words <= columns.PASSED or words <= columns.FAILED:
            return words <= columns.PASSED
        cause = f"{quoted(', '.join(sorted(cells)))} is neither a pass nor a failure: give 1 or 0 for each conversation"
        self._faults.add(thread[0].row, self._name("passed"), cause, "passed")
        return None

    def _counts(
        self, row: int, cells: Sequence[str], conversation: str, side: str | None, text: str, has_calls: bool
    ) -> bool:
        """Whether a message is part of its conversation. If not, this notes why."""
        is_a_note = side == columns.NOTE or self._is_private(row, cells, side)
        if is_a_note or side == columns.SKIP:
            self._left_out[_NOTES if is_a_note else "message(s) from neither side, such as the system's"] += 1
            self._withheld.setdefault(conversation, set()).update(filter(None, [text]))
        elif not (text or has_calls):
            self._left_out["row(s) with no text"] += 1
        elif not conversation:
            self._faults.add(row, self._name("conversation"), "this is empty, so the message is in no conversation")
        elif self._places["conversation"] and _ROUNDED_ID.fullmatch(conversation):
            cause = f"a spreadsheet has rounded the id to {quoted(conversation)}: export it again, with ids as text"
            self._faults.add(row, self._name("conversation"), cause, "rounded")
        else:
            return True
        return False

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

    def _number(self, row: int, cells: Sequence[str]) -> int | None:
        for role in ("order", "serial"):
            cell = without_point_zero(self._cell(cells, role))
            if cell.isdecimal() and len(cell) < 40:
                return int(cell)
            if cell or (self._places[role] and not self._places["time"]):
                self._faults.add(row, self._name(role), f"{quoted(cell)} is not a whole number", "order")
        return None

    def _put_in_order(self, threads: list[Thread]) -> None:
        is_ambiguous = False
        if self._places["time"]:
            is_ambiguous = ordering.read_times(threads, self._options.day_first, self._faults, self._name("time"))
        if self._places["serial"] and not self._places["order"] and not ordering.ids_follow_the_clock(threads):
            for message in chain(*threads):
                message.number = None
        is_a_sequence = bool(self._places["order"]) or ordering.ids_count_up(threads)
        if is_ambiguous and not is_a_sequence:
            for thread in threads:
                ordering.check_either_way(thread, self._faults, self._name("time"))
        self._notes += ordering.put_in_order(threads, is_a_sequence)

    def _turns(self, thread: Thread) -> list[Message]:
        messages = list(map(_as_a_message, thread))
        opening = ""
        if self._places["opening"]:
            opening = self._text(self._table.rows[thread[0].row], "opening")
        if opening and folded(opening) != folded(thread[0].text):
            messages.insert(0, Message("assistant" if self._is_outbound(thread[0].row) else "user", opening))
        return turns.taking_turns(messages)

    def _is_outbound(self, row: int) -> bool:
        """Freshdesk gives the source 10 to a ticket that an agent opened by writing to a customer."""
        sources = [
            place for place, name in enumerate(self._table.header) if self._key(name) in ("source", "parentsource")
        ]
        return bool(sources) and self._table.rows[row][sources[-1]].strip().lower() in ("10", "outbound email")

    def _conversation(self, name: str, label: str, with_repeats: Thread) -> Conversation | None:
        thread = list(ordering.without_repeats(with_repeats))
        self._left_out["row(s) that only repeat another"] += len(with_repeats) - len(thread)
        if len(thread) > limits.MESSAGES:
            cause = f"its conversation has {len(thread):,} messages, over the limit of {limits.MESSAGES:,}"
            self._faults.add(thread[0].row, "", cause, "messages")
            return None
        in_turns = self._turns(thread)
        opening, rest = split(in_turns)
        tags, private_values = self._tags(thread), self._private_values.setdefault(name, {})
        private_values |= tool_calls.private_values(call for turn in in_turns for call in turn.tool_calls or ())
        if masking.is_a_contact_detail(name):
            private_values[name] = "personal"
        # Midnight is what a date with no time of day reads as.
        began = thread[0].seconds if thread[0].seconds % times.SECONDS_IN_A_DAY else None
        sent = frozenset(message.seconds for message in thread) if began else frozenset()
        conversation = Conversation(
            name, opening, rest, tags, private_values, date=self._date(thread), began=began, times=sent
        )
        if not rest:
            is_a_ticket = self._places["conversation"] and not (label or self._places["passed"])
            if is_a_ticket and conversation.date and conversation.fits_an_item:
                return conversation.with_messages(in_turns)
            self._left_out[_UNANSWERED] += 1
            return None
        if not conversation.fits_an_item:
            self._faults.add(
                thread[0].row, "", f"its opening is over the limit of {limits.ITEM_CHARACTERS:,} characters"
            )
        if max(len(message.text) for message in rest) > limits.REPLY_BYTES:
            self._faults.add(thread[0].row, "", f"a message is over the limit of {limits.REPLY_BYTES // limits.MB} MB")
        if label or self._places["passed"]:
            return conversation.with_imported(ImportedPlay(label=label, passed=self._passed(thread)))
        return conversation

    def _date_cell(self, message: ExportedMessage) -> str:
        if self._places["date"]:
            return self._cell(self._table.rows[message.row], "date")
        return message.sent

    def _date(self, thread: Thread) -> str:
        cell = next(filter(None, map(self._date_cell, thread)), "")
        day = times.day_of(cell, self._day_first)
        if not day and self._day_first is None and times.day_of(cell, day_first=True):
            self._notes.append(_AMBIGUOUS_DATES)
        elif cell and not day and self._places["date"]:
            self._notes.append(f"Some values of {quoted(self._name('date'))} can't be read as dates, and are not kept.")
        return day

    def _tags(self, thread: Thread) -> dict[str, str]:
        """A conversation's tags. Each takes the first value that its column has in the conversation."""
        tags: dict[str, str] = {}
        for place in self._places["tag"]:
            name = folded(well_formed(self._table.header[place])) or f"column {place + 1}"
            value = next(filter(None, (self._table.rows[message.row][place].strip() for message in thread)), "")
            if len(value) > LONGEST_TAG:
                self._notes.append(f"Values of {quoted(name)} over {LONGEST_TAG} characters are not kept as tags.")
            elif value and len(tags) >= limits.TAGS - 1:
                self._notes.append(f"Only the first {limits.TAGS - 1} other columns are kept as tags.")
            elif value:
                tags[name] = well_formed(value)
        return tags


def _naturally(name: str) -> tuple[str, str]:
    """A sort key that puts ticket 9 before ticket 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
