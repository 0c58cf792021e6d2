"""Reading a run file: its state item by item, without holding the replies."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from eqdash.errors import UserError, first_cause, os_cause
from eqdash.paths import DATA, home
from eqdash.records import Item, Reading
from eqdash.store import lines
from eqdash.store.lines import Call, Header, Line

_PACK_LINE = re.compile(rb'\{"type":"pack","version":"(\w+)"')


class DamagedRunError(UserError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"The run file {path} can't be read: {cause}.")


@dataclass(slots=True)
class Entry:
    """Where an item stands. `calls` are the offsets of its lines; `reply` and `verdict` are among them."""

    status: str = "error"
    reading: Reading | None = None
    revised: Reading | None = None
    again: bool = False
    tries: int = 0
    verdicts: int = 0
    reply: int | None = None
    verdict: int | None = None
    calls: tuple[int, ...] = ()

    @property
    def pending(self) -> bool:
        return self.status == "replied" or self.again

    @property
    def done(self) -> bool:
        return self.status != "error" and not self.pending


@dataclass
class Usage:
    """Sums over the calls that got a reply. A cost is None as soon as one call's is unknown."""

    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = 0.0
    seconds: list[float] = field(default_factory=list)

    def add(self, call: Call) -> None:
        self.calls += 1
        self.tokens_in += call.tokens_in or 0
        self.tokens_out += call.tokens_out or 0
        self.cost = None if self.cost is None or call.cost is None else self.cost + call.cost
        if call.seconds is not None:
            self.seconds.append(call.seconds)


class RunLog:
    def __init__(self, path: Path, header: Header) -> None:
        self.path, self.header, self.name = path, header, header.name
        self.entries: dict[tuple[str, str], Entry] = {}
        self.usage = {"model": Usage(), "judge": Usage()}
        self.start: lines.Start | None = None
        self.stop: lines.Stop | None = None
        self.sent: Mapping[str, float] | None = None
        self.pack_version = ""
        self._pack_offset = 0
        # The length of the whole lines. Anything after it is a torn line.
        self.size = 0

    @classmethod
    def read(cls, path: Path) -> "RunLog":
        log = cls(path, read_header(path))
        for number, raw in enumerate(_raw_lines(path), 1):
            if pack := _PACK_LINE.match(raw):
                # Most of the time only its version is wanted, and parsing it would double the work.
                log.pack_version, log._pack_offset = pack[1].decode(), log.size
            elif raw.strip():
                log.note(_parsed(path, raw, f"line {number}"))
            log.size += len(raw)
        return log

    def note(self, line: Line) -> None:
        """Take in the line that stands at `self.size`."""
        if isinstance(line, Call):
            self._note_call(line)
        elif isinstance(line, lines.Read):
            if entry := self.entries.get((line.item, line.hash)):
                entry.status, entry.reading, entry.revised = line.status, line.reading, line.revised
                entry.again &= line.status == "unreadable"
                if entry.verdict is None and line.offset in entry.calls:
                    entry.reply = line.offset
        elif isinstance(line, lines.Start):
            self.start, self.stop = line, None
        elif isinstance(line, lines.Stop):
            self.stop = line
        elif isinstance(line, lines.Name):
            self.name = line.name
        elif isinstance(line, lines.Pack):
            self.pack_version, self._pack_offset = line.version, self.size

    def _note_call(self, call: Call) -> None:
        entry = self.entries.setdefault((call.item, call.hash), Entry())
        entry.status, entry.reading, entry.revised, entry.again = (call.status, call.reading, call.revised, call.again)
        entry.calls += (self.size,)
        if call.reply is None:
            return
        self.usage[call.role].add(call)
        if call.role == "judge":
            entry.verdict, entry.verdicts = self.size, entry.verdicts + 1
        else:
            entry.reply, entry.tries = self.size, entry.tries + 1
            self.sent = call.sent or self.sent

    def pack(self) -> list[Item] | None:
        """The items as they were when the run was last started, if it is a run of a pack."""
        if not self.pack_version:
            return None
        (line,) = lines_at(self.path, [self._pack_offset])
        return line.items if isinstance(line, lines.Pack) else None


def adaptation(sent: Mapping[str, float] | None, cap: int | None) -> str:
    """How a call differed from what the run asked for, in words; empty if it did not."""
    if sent is None:
        return ""
    changes = [] if "temperature" in sent else ["its own default temperature"]
    taken = sent.get("max_tokens") or sent.get("max_completion_tokens")
    if taken and cap and taken < cap:
        changes.append(f"a cap of {taken:g} tokens")
    return " and ".join(changes)


def _raw_lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from (raw for raw in file if raw.endswith(b"\n"))
    except OSError as error:
        raise DamagedRunError(path, os_cause(error)) from error


def _parsed(path: Path, raw: bytes, where: str) -> Line:
    try:
        return lines.LINE.validate_json(raw)
    except ValidationError as error:
        raise DamagedRunError(path, f"{where} is damaged ({first_cause(error)[:120]})") from error


def read_header(path: Path) -> Header:
    raw = next(_raw_lines(path), b"")
    try:
        version = json.loads(raw)["format"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedRunError(path, "its first line is not a run's header") from error
    if version != lines.FORMAT:
        raise DamagedRunError(path, f"a newer eqdash wrote it in format {str(version)[:20]}, so upgrade eqdash")
    header = _parsed(path, raw, "line 1")
    if not isinstance(header, Header):
        raise DamagedRunError(path, "its first line is not a run's header")
    return header


def lines_at(path: Path, offsets: list[int]) -> Iterator[Line]:
    try:
        with path.open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                yield _parsed(path, file.readline(), f"the line at byte {offset}")
    except OSError as error:
        raise DamagedRunError(path, os_cause(error)) from error


def calls_at(path: Path, offsets: list[int]) -> Iterator[Call]:
    return (line for line in lines_at(path, offsets) if isinstance(line, Call))


def own_folder() -> Path:
    return home() / "runs"


def rescored_folder() -> Path:
    return home() / "public" / "runs"


def recorded_folder() -> Path:
    return DATA / "runs"


def own_files() -> list[Path]:
    return sorted(own_folder().glob("*.jsonl"))
