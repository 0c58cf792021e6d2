"""Reading a run file: its state item by item, without holding the replies."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from eqdash.core.errors import UserError, first_cause, os_cause
from eqdash.core.paths import DATA, home
from eqdash.core.records import Item, Reading
from eqdash.endpoints.prices import Total
from eqdash.logs import linefile, lines
from eqdash.logs.lines import Call, Header, Line

_PACK_LINE = re.compile(rb'\{"type":"pack","version":"(\w+)",("later":true)?.*\]\}\s*\Z', re.DOTALL)


class DamagedRunError(UserError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"The run file {path} can't be read: {cause}.")


@dataclass(slots=True)
class Entry:
    """Where an item stands. `calls` are the offsets of its lines; `reply` and `verdict` are among them."""

    item: str
    status: str = "error"
    reading: Reading | None = None
    revised: Reading | None = None
    again: bool = False
    reply: int | None = None
    # The candidate's reply ended at the token cap.
    cut_off: bool = False
    verdict: int | None = None
    calls: tuple[int, ...] = ()

    @property
    def pending(self) -> bool:
        return self.status == "replied" or self.again

    @property
    def done(self) -> bool:
        return self.status != "error" and not self.pending


@dataclass
class Sums:
    """Sums over one role's calls. Failed attempts that were billed count in the tokens and the cost."""

    replies: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    known_cost: float = 0.0
    # Replies that had no price, and failed attempts whose bill is unknown.
    unpriced: int = 0
    unknown_bills: int = 0
    seconds: list[float] = field(default_factory=list)

    def add(self, call: Call) -> None:
        self.tokens_in += call.tokens_in or 0
        self.tokens_out += call.tokens_out or 0
        self.known_cost += call.cost or 0
        if call.reply is None:
            self.unknown_bills += call.cost is None
            return
        self.replies += 1
        self.unpriced += call.cost is None
        if call.seconds is not None:
            self.seconds.append(call.seconds)

    @property
    def cost(self) -> float | None:
        """None unless there are replies, and each of them has a price."""
        return self.known_cost if self.replies and not self.unpriced else None

    @property
    def total(self) -> Total:
        return Total(self.known_cost, whole=not self.unpriced and not self.unknown_bills)


class RunLog:
    def __init__(self, path: Path, header: Header) -> None:
        self.path, self.header, self.name = path, header, header.name
        self.entries: dict[tuple[str, str], Entry] = {}
        self.sums = {"model": Sums(), "judge": Sums()}
        self.start: lines.Start | None = None
        self.stop: lines.Stop | None = None
        # The last prices that the user gave for this run.
        self.price = self.judge_price = ""
        self.sent: Mapping[str, float] | None = None
        # The pack that the run was last asked on, and the newest that its file knows of.
        self.pack_version = self.newest_pack_version = ""
        self._pack_offset = self._newest_pack_offset = 0
        # The numbers of the lines that could not be read.
        self.damaged: list[int] = []
        # Where lines now start, by where they did before an editor added a byte-order mark or Windows line ends.
        self._moved: dict[int, int] = {}

    @classmethod
    def read(cls, path: Path) -> "RunLog":
        log, written_at = cls(path, read_header(path)), 0
        for number, (offset, raw) in enumerate(_raw_lines(path), 1):
            if offset != written_at:
                log._moved[written_at] = offset
            written_at += len(raw) - raw.endswith(b"\r\n")
            if pack := _PACK_LINE.match(raw):
                # Most of the time only its version is wanted, and parsing it would double the work.
                log._note_pack(pack[1].decode(), bool(pack[2]), offset)
            elif line := parsed(raw):
                log.note(line, offset)
            elif raw.strip():
                log.damaged.append(number)
        return log

    @property
    def spent(self) -> Total:
        return self.sums["model"].total + self.sums["judge"].total

    @property
    def damage(self) -> str:
        return linefile.damage_warning(self.path, self.damaged)

    def note(self, line: Line, offset: int) -> None:
        if isinstance(line, Call):
            self._note_call(line, offset)
        elif isinstance(line, lines.Read):
            self._note_reading(line)
        elif isinstance(line, lines.Start):
            self.start, self.stop = line, None
            self.price, self.judge_price = line.price or self.price, line.judge_price or self.judge_price
        elif isinstance(line, lines.Stop):
            self.stop = line
        elif isinstance(line, lines.Name):
            self.name = line.name
        elif isinstance(line, lines.Pack):
            self._note_pack(line.version, line.later, offset)

    def _note_call(self, call: Call, offset: int) -> None:
        entry = self.entries.setdefault((call.item, call.hash), Entry(call.item))
        entry.status, entry.reading, entry.revised, entry.again = (call.status, call.reading, call.revised, call.again)
        entry.calls += (offset,)
        if call.reply is not None or call.billed:
            self.sums[call.role].add(call)
        if call.reply is None:
            return
        if call.role == "judge":
            entry.verdict = offset
        else:
            entry.reply, entry.cut_off = offset, call.finish == "length"
            self.sent = call.sent or self.sent

    def _note_reading(self, line: lines.Read) -> None:
        if entry := self.entries.get((line.item, line.hash)):
            entry.status, entry.reading, entry.revised = line.status, line.reading, line.revised
            entry.again &= line.status == "unreadable"
            for offset in (self._moved.get(line.offset), line.offset):
                if entry.verdict is None and offset in entry.calls:
                    entry.reply = offset

    def _note_pack(self, version: str, later: bool, offset: int) -> None:
        self.newest_pack_version, self._newest_pack_offset = version, offset
        if not later:
            self.pack_version, self._pack_offset = version, offset

    def pack(self) -> list[Item] | None:
        """The items as they were when the run was last started. None if it is of no pack, or that line is damaged."""
        return self._pack_at(self._pack_offset)

    def newest_pack(self) -> list[Item] | None:
        return self._pack_at(self._newest_pack_offset) or self.pack()

    def _pack_at(self, offset: int) -> list[Item] | None:
        line = parsed(next(_raw_lines_at(self.path, [offset]))) if offset else None
        return line.items if isinstance(line, lines.Pack) else None


def parsed(raw: bytes) -> Line | None:
    """None for a damaged line."""
    try:
        return lines.LINE.validate_json(raw)
    except ValidationError:
        return None


def _raw_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        yield from linefile.read(path)
    except OSError as error:
        raise DamagedRunError(path, os_cause(error)) from error


def read_header(path: Path) -> Header:
    _, raw = next(_raw_lines(path), (0, b""))
    try:
        version = json.loads(raw)["format"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedRunError(path, "its first line is not a run's header") from error
    if version != lines.FORMAT:
        raise DamagedRunError(path, f"a newer eqdash wrote it in format {str(version)[:20]}, so upgrade eqdash")
    try:
        header = lines.LINE.validate_json(raw)
    except ValidationError as error:
        raise DamagedRunError(path, f"line 1 is damaged ({first_cause(error)[:120]})") from error
    if not isinstance(header, Header):
        raise DamagedRunError(path, "its first line is not a run's header")
    return header


def _raw_lines_at(path: Path, offsets: list[int]) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                yield file.readline()
    except OSError as error:
        raise DamagedRunError(path, os_cause(error)) from error


def calls_at(path: Path, offsets: list[int]) -> Iterator[Call]:
    for raw in _raw_lines_at(path, offsets):
        if not isinstance(line := parsed(raw), Call):
            raise DamagedRunError(path, "it was changed while eqdash had it open, so try again")
        yield line


def own_folder() -> Path:
    return home() / "runs"


def rescored_folder() -> Path:
    return home() / "public" / "runs"


def recorded_folder() -> Path:
    return DATA / "runs"


def own_files() -> list[Path]:
    return sorted(own_folder().glob("*.jsonl"))


def own_headers(benchmark: str, warn: Callable[[str], None] = lambda _: None) -> dict[Path, Header]:
    """The home's runs of a benchmark, oldest first."""
    found = {}
    for path in own_files():
        try:
            if (header := read_header(path)).benchmark == benchmark:
                found[path] = header
        except DamagedRunError as error:
            warn(f"{error} It is skipped.")
    return dict(sorted(found.items(), key=lambda pair: pair[1].created))
