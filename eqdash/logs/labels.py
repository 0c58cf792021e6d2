"""Keeping mended labels with the runs that are scored against them, for when the pack itself is not at hand."""

from collections.abc import Sequence
from pathlib import Path

from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.logs import judgments, linefile, lines, runfolders
from eqdash.logs.runlog import RunLog
from eqdash.logs.writer import BusyError, Writer
from eqdash.packs import library


def _update(log: RunLog, items: Sequence[Item]) -> list[lines.Pack]:
    """The line that brings a run's copy of its pack up to date, if it needs one."""
    version = library.version(items)
    is_current = log.packs.newest_version == version and log.packs.newest() is not None
    return [] if is_current else [lines.Pack(version=version, later=True, items=list(items))]


def shareable(path: Path, pack: Sequence[Item] | None) -> bytes:
    """A run's file with its judgments and today's labels in it, so that it gives the same score wherever it goes."""
    log = RunLog.read(path)
    own = [line.rstrip(b"\r\n") for _, line in linefile.read(path)]
    carried = set(own)
    judged = [line.rstrip(b"\r\n") for file in judgments.files_of(log.header.id) for *_, line in judgments.read(file)]
    whole = [line + b"\n" for line in (*own, *(line for line in judged if line not in carried))]
    return b"".join([*whole, *map(lines.encoded, _update(log, pack) if pack else ())])


def delete_pack(name: str) -> None:
    """Delete a pack once each of its runs carries it as it last stood."""
    items = library.load(library.own()[name])
    for path in runfolders.own_headers(name):
        try:
            with Writer(path) as writer:
                for line in _update(writer.log, items):
                    writer.append(line)
        except BusyError:
            raise UserError(f"A run of {name} is in progress: stop it before you delete the pack.") from None
    library.delete(name)
