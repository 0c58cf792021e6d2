"""Importing a run file that another eqdash exported."""

import re
import tempfile
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.core.paths import writable, write_whole
from eqdash.core.records import HELP_DESK
from eqdash.importers.base import File, Hints, Imported
from eqdash.importers.desk import storing as desk_storing
from eqdash.logs import labels, names, runfile, runfolders, writer
from eqdash.logs.lines import Call, EarlierMiss, Header, JudgesCall, Line, Pack, PersonsLine, Start
from eqdash.logs.pack_history import with_whole_packs
from eqdash.logs.runfile import DamagedRunError
from eqdash.logs.runlog import RunLog
from eqdash.packs import library

_HEADER = re.compile(rb'\{ ?"type": ?"run"')


def is_one(file: File) -> bool:
    return bool(_HEADER.match(file.data.removeprefix(BOM_UTF8)))


@contextmanager
def _read(data: bytes, name: str = "The file") -> Iterator[RunLog]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.jsonl")
        path.write_bytes(data)
        try:
            yield RunLog.read(path)
        except DamagedRunError as error:
            raise UserError(str(error).replace(str(path), name)) from error


def checked(file: File, hints: Hints) -> tuple[Header, bytes]:
    data = file.data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    with _read(data, str(file.path)) as log:
        has_pack = log.packs.newest() is not None
        data = labels.shareable(log.path, None)
    if not has_pack:
        if log.header.benchmark not in benchmarks.built_in():
            raise UserError(f"{file.path} is a run of “{log.header.benchmark}”, which this eqdash does not have.")
        hints.open(log.header.benchmark)
    library.check_name(log.header.benchmark)
    return log.header, data


def store(header: Header, data: bytes) -> Imported:
    """A run file comes in as it is. A later copy of a run that is already here adds only its new answers."""
    subject = f"{header.title} on {header.benchmark}"
    if path := runfolders.with_id(header.id):
        added = 0
        if path.parent == runfolders.own_folder():
            if header.endpoint == HELP_DESK:
                with _read(data) as theirs:
                    added += desk_storing.catch_up(path, theirs)
            added += _merge(path, data)
        if added:
            outcome = f"{added:,} calls that were not here are added"
        else:
            outcome = "already here, so nothing was added"
        return Imported(path, f"{subject}: {outcome}.")
    writable("runs")
    write_whole(path := writer.path_for(header), data)
    log = RunLog.read(path)
    if header.benchmark not in library.own() and (items := log.packs.newest()):
        benchmarks.save(benchmarks.of_pack(header.benchmark, items))
    return Imported(path, f"{subject}: imported as the run {names.on_the_board(log)}. {log.damage}".strip())


def _merge(path: Path, data: bytes) -> int:
    """Append another copy's calls on the items that have no answer here."""
    with writer.Writer(path) as here:
        log = here.log
        entries = (entry for first in log.entries.values() for entry in first.every_repeat)
        done = {(entry.item, entry.hash, entry.repeat) for entry in entries if entry.done}
        seen = set(labels.shareable(path, None).splitlines())
        raw_lines = data.splitlines()
        their_lines = zip(raw_lines, with_whole_packs(map(runfile.parsed, raw_lines)), strict=True)
        theirs = [line for raw, line in their_lines if line and raw not in seen]
        calls = [line for line in theirs if _adds_to(line, done)]
        if not calls:
            return 0
        for line in theirs:
            is_newer_pack = isinstance(line, Pack) and line.version != log.packs.asked_version
            if _adds_to(line, done) or isinstance(line, Start) or is_newer_pack:
                here.append(line)
    return len(calls)


def _adds_to(line: Line, done: set[tuple[str, str, int]]) -> bool:
    """A judgment names its own transcript, so it can always be added."""
    if isinstance(line, Call):
        return line.role in ("judge", "feelings") or (line.item, line.hash, line.repeat) not in done
    return isinstance(line, JudgesCall | PersonsLine | EarlierMiss)
