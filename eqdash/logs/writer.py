"""Writing a run file: one writer at a time, whole lines only, and nothing ever rewritten."""

import re
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from eqdash.core.errors import UserError
from eqdash.core.paths import forget_cached, home, writable, write_whole
from eqdash.core.records import Judge
from eqdash.logs import attempts, judgments, names, pack_history, people, tickets
from eqdash.logs.linefile import Appender
from eqdash.logs.lines import ByAPerson, Header, JudgmentLine, Line, Name, Pack, Preference, encoded
from eqdash.logs.runfile import DamagedRunError, read_header
from eqdash.logs.runfolders import own_folder, own_headers
from eqdash.logs.runlog import RunLog

_looking = threading.Lock()


class BusyError(UserError):
    pass


def _side_file(path: Path, suffix: str) -> Path:
    return home() / "locks" / f"{path.stem}.{suffix}"


def slug(benchmark: str, model: str) -> str:
    """How a run file's name starts. Names from outside are cut down to safe characters."""
    return re.sub(r"[^A-Za-z0-9]+", "-", f"{benchmark[:40]} {model[-60:]}").strip("-")


def path_for(header: Header) -> Path:
    return own_folder() / f"{slug(header.benchmark, header.model)}-{header.id[:12]}.jsonl".lstrip("-")


def create(header: Header, body: Iterable[Line] = (), path: Path | None = None) -> Path:
    if path is None:
        writable("runs")
        path = path_for(header)
    write_whole(path, b"".join(map(encoded, (header, *body))))
    return path


class Writer:
    """Holds a run's lock and appends to it and to its judgments, keeping `log` up to date."""

    def __init__(self, path: Path) -> None:
        writable("locks")
        self._lock = FileLock(_side_file(path, "lock"), thread_local=False)
        try:
            # Readers take the lock for an instant, to see whether a run is live.
            self._lock.acquire(timeout=1)
        except Timeout:
            raise BusyError(f"Another eqdash is already running this run and writing to {path}.") from None
        try:
            self.log = RunLog.read(path)
            self._file = Appender(path)
            self._judgments: dict[Judge, Appender] = {}
        except BaseException:
            self._lock.release()
            raise
        _side_file(path, "stop").unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for file in (self._file, *self._judgments.values()):
            file.close()
        self._lock.release()

    def append(self, line: Line) -> None:
        if isinstance(line, ByAPerson):
            people.save(self.log.header.id, [line])
            self.log.people.note(line)
            return
        if isinstance(line, Pack):
            line = pack_history.shortened(line, self.log.packs.last())
        if not isinstance(line, JudgmentLine | Preference):
            self.log.note(line, self._file.append(encoded(line)))
            return
        judge = line.by
        path = judgments.path_for(self.log.header.id, judge)
        if judge not in self._judgments:
            if not path.exists():
                writable("judgments", path.parent.name)
                write_whole(path, judgments.first_line())
            self._judgments[judge] = Appender(path)
        self.log.note_judgment(line, path, self._judgments[judge].append(encoded(line)))

    def take_name(self, name: str) -> None:
        """A name goes to the run that it was last given to, and an earlier holder goes back to its own."""
        if not name or name == self.log.name:
            return
        for path, header in own_headers(self.log.header.benchmark).items():
            if path != self.log.path and names.current(path) == name:
                rename(path, header.name)
        self.append(Name(name=name))

    def sync(self) -> None:
        for file in (self._file, *self._judgments.values()):
            file.sync()

    def asked_to_stop(self) -> bool:
        return _side_file(self.log.path, "stop").exists()


def is_live(path: Path) -> bool:
    lock = _side_file(path, "lock")
    if not lock.exists():
        return False
    try:
        # Another reader may hold the lock for an instant. Every click pays this wait while a run is live.
        with _looking, FileLock(lock, timeout=0.002, poll_interval=0.001):
            return False
    except Timeout:
        return True
    except OSError:
        return False


def ask_to_stop(path: Path) -> None:
    """Works across processes, so the dashboard can stop a run that a terminal started."""
    writable("locks")
    _side_file(path, "stop").touch()


def rename(path: Path, name: str) -> None:
    names.check(name)
    with Writer(path) as writer:
        writer.append(Name(name=name.strip()))


def delete(path: Path) -> None:
    if is_live(path):
        raise BusyError("Stop the run before you delete it.")
    with suppress(DamagedRunError):
        header = read_header(path)
        attempts.note(attempts.Attempt.at_run(header, deleted=True))
        shutil.rmtree(judgments.root() / header.id, ignore_errors=True)
        shutil.rmtree(tickets.folder_of(header.id), ignore_errors=True)
        # Copies of a run show as one, so an earlier copy would otherwise take its place.
        copies = [copy for copy, other in own_headers(header.benchmark).items() if other.id == header.id]
        for copy in dict.fromkeys([path, *copies]):
            copy.unlink(missing_ok=True)
            forget_cached(header.benchmark, copy)
    path.unlink(missing_ok=True)
