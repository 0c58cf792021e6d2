"""Applying today's readers to stored replies. No model is called, and no line is rewritten."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import Item, Readout
from eqdash.logs.answers import asked_items, matched
from eqdash.logs.lines import Read
from eqdash.logs.runlog import Entry, RunLog, calls_at
from eqdash.logs.writer import Writer
from eqdash.tasks import playing


class Change(NamedTuple):
    item: str
    before: Readout
    after: Readout

    def __str__(self) -> str:
        before, after = (each.revised or each.reading or each.status for each in (self.before, self.after))
        return f"{self.item}: {before} → {after}"


def rescore(path: Path, benchmark: Benchmark) -> list[Change]:
    with Writer(path) as writer:
        changes = list(_changes(writer.log, benchmark))
        for _, line in changes:
            writer.append(line)
    return [change for change, _ in changes]


def _changes(log: RunLog, benchmark: Benchmark) -> Iterator[tuple[Change, Read]]:
    seen = set()
    for items in (benchmark.items(), log.pack() or []):
        for item, entry in matched(log, asked_items(items, log.header.settings)):
            if entry and entry.calls not in seen and (fresh := _reread(log, item, entry)):
                seen.add(entry.calls)
                before = Readout(entry.status, entry.reading, entry.revised)  # type: ignore[arg-type]
                after = Readout(fresh.status, fresh.reading, fresh.revised)
                # An item that ended in an error is still to be asked, unless a try of it can now be read.
                if after != before and (after.status == "scored" or entry.status != "error"):
                    yield Change(item.id, before, after), fresh


def _reread(log: RunLog, item: Item, entry: Entry) -> Read | None:
    """The last try that can be read, or else the last try."""
    role, found = "judge" if item.kind == "rubric" else "model", []
    for offset, call in zip(entry.calls, calls_at(log.path, list(entry.calls)), strict=True):
        if call.role == role and call.reply is not None:
            if role == "judge":
                readout = playing.read_verdict(item, call.reply, call.finish, call.attempt)
            else:
                readout = tasks.read(item, call.reply, call.finish)
            found.append(Read(item=call.item, hash=call.hash, offset=offset, **readout._asdict()))
    return next((line for line in reversed(found) if line.status == "scored"), found[-1] if found else None)
