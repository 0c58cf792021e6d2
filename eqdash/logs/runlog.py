"""A run's state item by item, built up from its lines without holding the replies."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import cast

from eqdash.core.records import (
    PEOPLE,
    Item,
    Judge,
    Message,
    Panel,
    ParseResult,
    Status,
)
from eqdash.core.repeats import Repeats
from eqdash.core.replies import CallRecord
from eqdash.core.turns import BETWEEN_PARAGRAPHS
from eqdash.endpoints.prices import Total
from eqdash.logs import judgments, linefile, lines, upgrading
from eqdash.logs.entry import Entry, add_step
from eqdash.logs.judgments import JudgeCall, JudgeLog
from eqdash.logs.lines import ByAPerson, Call, Header, JudgesCall, JudgeTerms, JudgmentLine, Line, Preference
from eqdash.logs.pack_history import PackHistory
from eqdash.logs.people import PeopleLog
from eqdash.logs.runfile import calls_at, parsed, raw_lines, read_header
from eqdash.logs.sums import Sums
from eqdash.tasks import TASKS, judging_for
from eqdash.tasks.conversing import spoken_part

_PACK_LINE = re.compile(rb'\{"type":"pack(?: change)?","version":"(\w+)",("later":true)?.*\]\}\s*\Z', re.DOTALL)


class RunLog:
    """A run with its judgments, wherever they are kept."""

    def __init__(self, path: Path, header: Header, keeps_text: bool = False) -> None:
        self.path, self.header, self.name = path, header, header.name
        # By each item's id and hash, the entry of its first repeat.
        self.entries: dict[tuple[str, str], Entry] = {}
        # As the last command asked.
        self.repeats = Repeats(header.repeats or 1)
        # By transcript, the repeats in which those words were said.
        self.repeats_that_said: dict[str, set[int]] = {}
        # Whether any of its replies says which tools were called, even if that is none.
        self.has_reported_calls = False
        self.sums, self.person_sums = Sums(), Sums()
        self.judges: dict[Judge, JudgeLog] = {}
        # Choices between this run's conversations, shown first, and other runs'.
        self.preferences: dict[Judge, JudgeLog] = {}
        self.people = PeopleLog()
        # By transcript, who found a miss in the same words in another run, before an edit.
        self.earlier_misses: dict[str, set[Judge]] = {}
        # Whether it was ever in a race, and how the last command's race ended for it.
        self.was_raced = False
        self.raced: lines.Raced | None = None
        self.start: lines.Start | None = None
        # Where in the file that is. Whatever comes later was imported or asked since.
        self.start_offset = 0
        self.stop: lines.Stop | None = None
        # Why the run itself is unfinished, which judging it head to head does not change.
        self._own_stop: lines.Stop | None = None
        self._is_being_compared = False
        # The last terms that the user gave for each judge.
        self.judge_terms: dict[Judge, JudgeTerms] = {}
        # The panels that commands have named, each with when it last was, and the last command's own.
        self.panels: dict[Panel, datetime] = {}
        self.last_panel: Panel = ()
        self.sent: Mapping[str, float] | None = None
        self.packs = PackHistory(path)
        # The numbers of the lines that could not be read, by file.
        self.damaged: dict[Path, list[int]] = {}
        # Where lines now start, by where they did before an editor added a byte-order mark or Windows line ends.
        self._moved: dict[int, int] = {}
        self._is_judged = TASKS[header.kind].judging is not None
        self._shows_replies_whole = header.settings.shows_replies_whole(header.endpoint)
        # By file and offset. Only a reader that wants all of the text holds it.
        self._kept_calls: dict[tuple[Path, int], CallRecord] | None = {} if keeps_text else None
        if header.first_judge:
            self._note_panel([JudgeTerms(**header.first_judge._asdict())], header.created)

    @classmethod
    def read(cls, path: Path, keeps_text: bool = False) -> "RunLog":
        log = cls(path, read_header(path), keeps_text)
        written_at = 0
        carried: set[int] = set()
        for number, (offset, raw) in enumerate(raw_lines(path), 1):
            if offset != written_at:
                log._moved[written_at] = offset
            written_at += len(raw) - raw.endswith(b"\r\n")
            if pack := _PACK_LINE.match(raw):
                # Most of the time only its version is wanted, and parsing it would double the work.
                log.packs.note(pack[1].decode(), bool(pack[2]), offset)
            elif line := parsed(raw):
                log.note(line, offset)
                if isinstance(line, JudgesCall):
                    carried.add(hash(raw.strip()))
            elif raw.strip():
                log.damaged.setdefault(path, []).append(number)
        if log._is_judged:
            log._read_judgments(carried)
        return log

    def _read_judgments(self, carried: set[int]) -> None:
        """An exported run carries copies of its judgments, which must not count twice."""
        for path in judgments.files_of(self.header.id):
            for number, offset, raw in judgments.read(path):
                line = parsed(raw)
                if isinstance(line, ByAPerson):
                    self.people.note(line)
                elif not isinstance(line, JudgmentLine | Preference):
                    self.damaged.setdefault(path, []).extend([number] if raw.strip() else [])
                elif hash(raw.strip()) not in carried:
                    self.note_judgment(line, path, offset)
        for judge in self.judges.keys() - {judge for panel in self.panels for judge in panel}:
            self.panels[judge,] = self.header.created
        if self.people.raters():
            self.panels[PEOPLE,] = self.header.created

    @property
    def price(self) -> str:
        """The last price that the user gave for the candidate."""
        return self.sums.price

    @property
    def person_price(self) -> str:
        return self.person_sums.price

    @property
    def spent(self) -> Total:
        judges = (*self.judges.values(), *self.preferences.values())
        return sum((judge.sums.total for judge in judges), self.sums.total + self.person_sums.total)

    @property
    def damage(self) -> str:
        return " ".join(linefile.damage_warning(path, numbers) for path, numbers in self.damaged.items()).strip()

    @property
    def finished_plays(self) -> int:
        """With those of items that have since been edited or removed."""
        return sum(entry.done for first in self.entries.values() for entry in first.every_repeat)

    @property
    def did_not_vary(self) -> bool:
        """Whether it has repeats, and on every item they are all the same text."""
        has_repeats = False
        for first in self.entries.values():
            texts = [entry.transcript or entry.reply_hash for entry in first.every_repeat if entry.done]
            if len(set(texts)) > 1:
                return False
            has_repeats |= len(texts) > 1
        return has_repeats

    def entry_of(self, item_id: str, item_hash: str, repeat: int) -> Entry | None:
        first = self.entries.get((item_id, item_hash))
        return first.of_repeat(repeat) if first else None

    def judged_by(self, judge: Judge) -> JudgeLog:
        return self.judges.get(judge) or JudgeLog()

    def chosen_by(self, judge: Judge) -> JudgeLog:
        return self.preferences.get(judge) or JudgeLog()

    def calls_at(self, offsets: Sequence[int], path: Path | None = None) -> list[CallRecord]:
        """Lines of the run's own file, or else of one of its judges'."""
        path = path or self.path
        if self._kept_calls is None:
            return list(calls_at(path, offsets))
        return [self._kept_calls[path, offset] for offset in offsets]

    def replies(self, item: Item, entry: Entry) -> list[Message]:
        """What the run has added to an item's conversation, as far as it has come."""
        messages = []
        for call in self.calls_at([step.offset for step in entry.steps]):
            assert isinstance(call, Call)
            text = spoken_part(call.reply or "", self._shows_replies_whole)
            if call.role == "model":
                messages.append(_candidates_turn(call, text))
            elif call.role == "person":
                message = judging_for(item).conversation.persons_message(item, call.reply or "")
                messages.append(message or Message("user", text))
            else:
                messages.append(Message("user", text))
        return messages

    def note(self, line: Line, offset: int) -> None:
        if isinstance(line, Call):
            if line.role != "judge":
                self._note_call(line, offset)
            elif self.header.first_judge:
                self.note_judgment(upgrading.judgment(line, self.header.first_judge, self.entries), self.path, offset)
        elif isinstance(line, JudgmentLine | Preference):
            self.note_judgment(line, self.path, offset)
        elif isinstance(line, ByAPerson):
            self.people.note(line)
        elif isinstance(line, lines.Read):
            self._note_reading(line)
        elif isinstance(line, lines.Start):
            self._note_start(upgrading.start(line, self.header.first_judge))
            if line.head_to_head is None:
                self.start_offset = offset
        elif isinstance(line, lines.Stop):
            if not self._is_being_compared and line.reason != "finished":
                self._own_stop = line
            self.stop = self._own_stop or line
        elif isinstance(line, lines.EarlierMiss):
            self.earlier_misses.setdefault(line.transcript, set()).add(line.found_by)
        elif isinstance(line, lines.Raced):
            self.raced = line
        elif isinstance(line, lines.Name):
            self.name = line.name
        elif isinstance(line, lines.Pack | lines.PackChange):
            self.packs.note(line.version, line.later, offset)

    def _note_call(self, call: Call, offset: int) -> None:
        if self._kept_calls is not None:
            self._kept_calls[self.path, offset] = call
        entry = self.entry_of(call.item, call.hash, call.repeat) or self._new_entry(call)
        entry.calls += (offset,)
        if call.role != "user":
            (self.person_sums if call.role == "person" else self.sums).add(call)
        if call.role == "feelings":
            if call.after == entry.transcript and call.status != "error" and not call.again:
                entry.feelings_read = ParseResult(cast(Status, call.status), call.revised or call.reading)
            return
        entry.status, entry.again, entry.transcript = call.status, call.again, ""
        if call.role == "model":
            entry.reading, entry.revised = call.reading, call.revised
            if call.reply is None:
                entry.calls_of_earlier_tries += call.tool_calls or ()
            else:
                entry.reply = offset
                entry.reply_hash = hash(call.reply)
                self.has_reported_calls |= call.tool_calls is not None
                entry.cut_off = call.finish == "length"
                self.sent = call.sent or self.sent
        if self._is_judged and call.reply is not None and (call.role == "model" or call.status == "replied"):
            add_step(entry, call, offset, self._shows_replies_whole)
            if entry.transcript:
                self.repeats_that_said.setdefault(entry.transcript, set()).add(entry.repeat)

    def _new_entry(self, call: Call) -> Entry:
        # A later repeat's reply may come back before the first's, which until then stands as still to be asked.
        first = self.entries.setdefault((call.item, call.hash), Entry(call.item, call.hash, 1, "unjudged", again=True))
        if call.repeat == 1:
            return first
        first.later[call.repeat] = Entry(call.item, call.hash, call.repeat)
        return first.later[call.repeat]

    def note_judgment(self, line: JudgmentLine | Preference, path: Path, offset: int) -> None:
        if self._kept_calls is not None:
            self._kept_calls[path, offset] = line
        has_reply = line.reply is not None
        if isinstance(line, Preference):
            chosen = self._log_of(line.by, self.preferences)
            choice = JudgeCall(line.status, {}, path, offset, has_reply, line.again, better=line.better)
            chosen.add(line, line.pair, choice)
            chosen.sums.add(line)
            return
        judged = self._log_of(line.by, self.judges)
        verdict = JudgeCall(line.status, line.scores, path, offset, has_reply, line.again, line.refused_criteria)
        judged.add(line, line.transcript, verdict)
        if not line.reread:
            judged.sums.add(line)

    def _log_of(self, judge: Judge, logs: dict[Judge, JudgeLog]) -> JudgeLog:
        if judge not in logs:
            logs[judge] = JudgeLog()
            logs[judge].sums.note_price(self.judge_terms[judge].price if judge in self.judge_terms else "")
        return logs[judge]

    def _note_reading(self, line: lines.Read) -> None:
        entry = self.entry_of(line.item, line.hash, line.repeat or 1)
        if not entry:
            return
        offsets = self._moved.get(line.offset), line.offset
        if entry.transcript:
            if self.header.first_judge:
                calls = self.judged_by(self.header.first_judge).verdicts.get(entry.transcript, [])
                calls[:] = upgrading.reread_verdicts(calls, line, offsets)
            return
        entry.status = line.status
        entry.reading = line.reading
        entry.revised = line.revised
        entry.again &= line.status == "unreadable"
        entry.reply = next((offset for offset in reversed(offsets) if offset in entry.calls), entry.reply)

    def _note_start(self, line: lines.Start) -> None:
        if line.head_to_head is not None:
            self.stop, self._is_being_compared = None, True
            self._note_terms(line.head_to_head)
            return
        self._own_stop, self._is_being_compared = None, False
        self.was_raced |= bool(line.race)
        self.raced = self.raced if self.start and line.race and line.race == self.start.race else None
        self.start, self.stop = line, None
        self.repeats = self.repeats.changed(line.repeats, line.must_repeats)
        self.sums.note_price(line.price)
        self.person_sums.note_price(line.person.price if line.person else "")
        if line.judges is not None:
            self._note_panel(line.judges, line.at)

    def _note_terms(self, judges: list[JudgeTerms]) -> None:
        for terms in judges:
            earlier = self.judge_terms.get(terms.judge, terms)
            self.judge_terms[terms.judge] = terms.model_copy(update={"price": terms.price or earlier.price})
            for logs in (self.judges, self.preferences):
                if terms.judge in logs:
                    logs[terms.judge].sums.note_price(terms.price)

    def _note_panel(self, judges: list[JudgeTerms], at: datetime) -> None:
        self._note_terms(judges)
        self.last_panel = tuple(sorted(terms.judge for terms in judges))
        if self.last_panel:
            self.panels[self.last_panel] = at

    @cached_property
    def shown_hashes(self) -> dict[str, str]:
        """Today's hash for each item that the run names by an older kind of hash."""
        return upgrading.shown_hashes(self.packs.every_item()) if self.header.first_judge else {}


def _candidates_turn(call: Call, last_words: str) -> Message:
    return Message(
        "assistant",
        BETWEEN_PARAGRAPHS.join(filter(None, [call.earlier_words, last_words])),
        tool_calls=call.tool_calls,
        echoes=call.echoes,
        is_unfinished=call.is_unfinished,
        imported=call.imported,
    )
