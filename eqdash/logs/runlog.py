"""A run's state item by item, built up from its lines without holding the replies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from eqdash.core.records import PEOPLE, Item, Judge, Panel, Reading, Readout, Status
from eqdash.endpoints.prices import Total
from eqdash.logs import judgments, linefile, lines
from eqdash.logs.judgments import JudgeLog, Verdict
from eqdash.logs.lines import ByAPerson, Call, Header, JudgesCall, JudgeTerms, Judgment, Line, Preference
from eqdash.logs.people import PeopleLog
from eqdash.logs.runfile import exchanges_at, parsed, raw_lines, raw_lines_at, read_header
from eqdash.logs.sums import Sums
from eqdash.tasks import TASKS
from eqdash.tasks.conversing import spoken_part

_PACK_LINE = re.compile(rb'\{"type":"pack","version":"(\w+)",("later":true)?.*\]\}\s*\Z', re.DOTALL)


class StoredReply(NamedTuple):
    """One reply of a judged item's conversation: the candidate's, or a simulated person's with their feelings."""

    offset: int
    # Of the conversation up to and with it.
    hash: str
    cut_off: bool = False
    feelings: dict[str, float] | None = None
    # It is a product's, and holds what would be a bare model's reasoning.
    looks_like_reasoning: bool = False


@dataclass(slots=True)
class Entry:
    """Where the candidate stands on an item. `calls` are the offsets of its lines, and `reply` is among them."""

    item: str
    hash: str
    status: str = "error"
    reading: Reading | None = None
    revised: Reading | None = None
    again: bool = False
    reply: int | None = None
    # The reply ended at the token cap.
    cut_off: bool = False
    # The hash by which judgments name it, if it has a reply that is for a judge to score.
    transcript: str = ""
    calls: tuple[int, ...] = ()
    steps: tuple[StoredReply, ...] = ()
    # What came of asking the candidate how the person felt. None while that is still to do.
    feelings_read: Readout | None = None

    @property
    def done(self) -> bool:
        return self.status != "error" and not self.again


class RunLog:
    """A run with its judgments, wherever they are kept."""

    def __init__(self, path: Path, header: Header) -> None:
        self.path, self.header, self.name = path, header, header.name
        self.entries: dict[tuple[str, str], Entry] = {}
        self.sums, self.person_sums = Sums(), Sums()
        self.judges: dict[Judge, JudgeLog] = {}
        # Choices between this run's conversations, shown first, and other runs'.
        self.preferences: dict[Judge, JudgeLog] = {}
        self.people = PeopleLog()
        # Whether it was ever in a race, and how the last command's race ended for it.
        self.was_raced = False
        self.raced: lines.Raced | None = None
        self.start: lines.Start | None = None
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
        # The pack that the run was last asked on, and the newest that its file knows of.
        self.pack_version = self.newest_pack_version = ""
        self._pack_offset = self._newest_pack_offset = 0
        self._pack_offsets: list[int] = []
        # By id, the items of those of these lines that have been parsed.
        self._versions: dict[str, list[Item]] = {}
        self._packs_parsed = 0
        # The numbers of the lines that could not be read, by file.
        self.damaged: dict[Path, list[int]] = {}
        # Where lines now start, by where they did before an editor added a byte-order mark or Windows line ends.
        self._moved: dict[int, int] = {}
        self._first_judge, self._is_judged = header.first_judge, TASKS[header.kind].judging is not None
        self._shows_replies_whole = header.settings.shows_replies_whole(header.endpoint)
        if header.settings.judge:
            self._note_panel([JudgeTerms(**self._first_judge._asdict())], header.created)

    @classmethod
    def read(cls, path: Path) -> "RunLog":
        log, written_at, carried = cls(path, read_header(path)), 0, set[int]()
        for number, (offset, raw) in enumerate(raw_lines(path), 1):
            if offset != written_at:
                log._moved[written_at] = offset
            written_at += len(raw) - raw.endswith(b"\r\n")
            if pack := _PACK_LINE.match(raw):
                # Most of the time only its version is wanted, and parsing it would double the work.
                log._note_pack(pack[1].decode(), bool(pack[2]), offset)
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
                if isinstance(line := parsed(raw), ByAPerson):
                    self.people.note(line)
                elif not isinstance(line, Judgment | Preference):
                    self.damaged.setdefault(path, []).extend([number] if raw.strip() else [])
                elif hash(raw.strip()) not in carried:
                    self.note_judgment(line, path, offset)
        for judge in self.judges.keys() - {judge for panel in self.panels for judge in panel}:
            self.panels[judge,] = self.header.created
        if self.people.raters():
            self.panels[PEOPLE,] = self.header.created

    @property
    def price(self) -> str:
        """The last that the user gave for the candidate."""
        return self.sums.price

    @property
    def person_price(self) -> str:
        return self.person_sums.price

    @property
    def spent(self) -> Total:
        judges = (*self.judges.values(), *self.preferences.values())
        return sum((each.sums.total for each in judges), self.sums.total + self.person_sums.total)

    @property
    def damage(self) -> str:
        return " ".join(linefile.damage_warning(path, numbers) for path, numbers in self.damaged.items()).strip()

    def judged_by(self, judge: Judge) -> JudgeLog:
        return self.judges.get(judge) or JudgeLog()

    def chosen_by(self, judge: Judge) -> JudgeLog:
        return self.preferences.get(judge) or JudgeLog()

    def replies(self, entry: Entry) -> list[str]:
        """What was said aloud in an item's conversation, as far as it has come."""
        calls = exchanges_at(self.path, [step.offset for step in entry.steps])
        return [spoken_part(call.reply or "", self._shows_replies_whole) for call in calls]

    def note(self, line: Line, offset: int) -> None:
        if isinstance(line, Call):
            (self._note_first_judge if line.role == "judge" else self._note_call)(line, offset)
        elif isinstance(line, Judgment | Preference):
            self.note_judgment(line, self.path, offset)
        elif isinstance(line, ByAPerson):
            self.people.note(line)
        elif isinstance(line, lines.Read):
            self._note_reading(line)
        elif isinstance(line, lines.Start):
            self._note_start(line)
        elif isinstance(line, lines.Stop):
            if not self._is_being_compared and line.reason != "finished":
                self._own_stop = line
            self.stop = self._own_stop or line
        elif isinstance(line, lines.Raced):
            self.raced = line
        elif isinstance(line, lines.Name):
            self.name = line.name
        elif isinstance(line, lines.Pack):
            self._note_pack(line.version, line.later, offset)

    def _note_call(self, call: Call, offset: int) -> None:
        if (entry := self.entries.get((call.item, call.hash))) is None:
            entry = self.entries[call.item, call.hash] = Entry(call.item, call.hash)
        entry.calls += (offset,)
        if call.role != "user":
            (self.person_sums if call.role == "person" else self.sums).add(call)
        if call.role == "feelings":
            if call.after == entry.transcript and call.status != "error" and not call.again:
                entry.feelings_read = Readout(cast(Status, call.status), call.revised or call.reading)
            return
        entry.status, entry.again, entry.transcript = call.status, call.again, ""
        if call.role == "model":
            entry.reading, entry.revised = call.reading, call.revised
            if call.reply is not None:
                entry.reply, entry.cut_off, self.sent = offset, call.finish == "length", call.sent or self.sent
        if self._is_judged and call.reply is not None and (call.role == "model" or call.status == "replied"):
            _add_step(entry, call, offset, self._shows_replies_whole)

    def note_judgment(self, line: Judgment | Preference, path: Path, offset: int) -> None:
        has_reply = line.reply is not None
        if isinstance(line, Preference):
            chosen = self._log_of(line.by, self.preferences)
            choice = Verdict(line.status, {}, path, offset, has_reply, line.again, better=line.better)
            chosen.add(line.item, line.pair, choice)
            chosen.sums.add(line)
            return
        judged = self._log_of(line.by, self.judges)
        verdict = Verdict(line.status, line.scores, path, offset, has_reply, line.again, line.refused_criteria)
        judged.add(line.item, line.transcript, verdict)
        if not line.reread:
            judged.sums.add(line)

    def _log_of(self, judge: Judge, logs: dict[Judge, JudgeLog]) -> JudgeLog:
        if judge not in logs:
            logs[judge] = JudgeLog()
            logs[judge].sums.note_price(self.judge_terms[judge].price if judge in self.judge_terms else "")
        return logs[judge]

    def _note_first_judge(self, call: Call, offset: int) -> None:
        """A verdict of format 1, which is on the reply that stands before it."""
        judged = self._log_of(self._first_judge, self.judges)
        judged.sums.add(call)
        # After a pack's rows had moved, a verdict was filed under the item's new id and its reply under the old.
        moved = (each for each in self.entries.values() if each.hash == call.hash)
        if entry := self.entries.get((call.item, call.hash)) or next(moved, None):
            scores = judgments.by_hash(call.reading)
            verdict = Verdict(call.status, scores, self.path, offset, call.reply is not None, call.again)
            judged.add(entry.item, entry.transcript, verdict)

    def _note_reading(self, line: lines.Read) -> None:
        if not (entry := self.entries.get((line.item, line.hash))):
            return
        offsets = self._moved.get(line.offset), line.offset
        if entry.transcript:
            verdicts = self.judged_by(self._first_judge).verdicts.get(entry.transcript, [])
            reread = next((each for each in verdicts if each.offset in offsets), verdicts[-1] if verdicts else None)
            if reread:
                verdicts[:] = [replace(reread, status=line.status, scores=judgments.by_hash(line.reading))]
            return
        entry.status, entry.reading, entry.revised = line.status, line.reading, line.revised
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
        self.sums.note_price(line.price)
        self.person_sums.note_price(line.person.price if line.person else "")
        if line.judges is not None:
            self._note_panel(line.judges, line.at)
        elif self._first_judge.model:
            terms = {"price": line.judge_price or "", "api_key_env": line.judge_api_key_env or ""}
            self._note_panel([JudgeTerms(**self._first_judge._asdict(), **terms)], line.at)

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

    def _note_pack(self, version: str, later: bool, offset: int) -> None:
        self.newest_pack_version, self._newest_pack_offset = version, offset
        self._pack_offsets.append(offset)
        if not later:
            self.pack_version, self._pack_offset = version, offset

    def pack(self) -> list[Item] | None:
        """The items as they were when the run was last started. None if it is of no pack, or that line is damaged."""
        return self._pack_at(self._pack_offset)

    def newest_pack(self) -> list[Item] | None:
        return self._pack_at(self._newest_pack_offset) or self.pack()

    def versions_of(self, item: str) -> list[Item]:
        """An item as each version of the pack in the run's file has it."""
        for offset in self._pack_offsets[self._packs_parsed :]:
            for version in self._pack_at(offset) or ():
                self._versions.setdefault(version.id, []).append(version)
        self._packs_parsed = len(self._pack_offsets)
        return self._versions.get(item, [])

    @cached_property
    def shown_hashes(self) -> dict[str, str]:
        """For the hashes of format 1 that cover an item's criteria too: the hash of what the candidate was shown."""
        packs = map(self._pack_at, self._pack_offsets) if self._first_judge.model else ()
        return {item.full_hash: item.hash for pack in packs for item in pack or ()}

    def _pack_at(self, offset: int) -> list[Item] | None:
        line = parsed(next(raw_lines_at(self.path, [offset]))) if offset else None
        return line.items if isinstance(line, lines.Pack) else None


def _add_step(entry: Entry, call: Call, offset: int, is_shown_whole: bool) -> None:
    """A reply takes its place after the one that it names. If that one's line is damaged, it is to be asked again."""
    hashes = ["", *(step.hash for step in entry.steps)]
    if call.after not in hashes:
        entry.again = True
        return
    feelings = call.reading if call.role == "person" and isinstance(call.reading, dict) else None
    transcript = judgments.transcript_hash(call.after or call.hash, call.reply or "")
    is_the_candidates, text = call.role == "model", call.reply or ""
    looks_like_reasoning = is_the_candidates and is_shown_whole and spoken_part(text, False) != text.strip()
    step = StoredReply(
        offset, transcript, is_the_candidates and call.finish == "length", feelings, looks_like_reasoning
    )
    entry.steps, entry.feelings_read = (*entry.steps[: hashes.index(call.after)], step), None
    entry.cut_off = any(each.cut_off for each in entry.steps)
    if any(reply.looks_like_reasoning for reply in entry.steps):
        # Earlier releases hid those words from judges and people, so their verdicts are not of this transcript.
        transcript = judgments.transcript_hash(transcript, "shown whole")
    entry.transcript = transcript if call.status == "replied" and not call.again else ""
