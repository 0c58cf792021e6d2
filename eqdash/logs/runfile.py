"""Reading a run file's lines: all of them, its header alone, or those at given offsets."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from eqdash.core.errors import UserError, first_cause, os_cause
from eqdash.core.replies import CallRecord
from eqdash.logs import linefile, lines, upgrading
from eqdash.logs.lines import Header, Line


class DamagedRunError(UserError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"The run file {path} can't be read: {cause}.")


def parsed(raw: bytes) -> Line | None:
    """The record on a line, or None if the line is damaged."""
    try:
        return lines.LINE.validate_json(raw)
    except ValidationError:
        return None


def raw_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        yield from linefile.read(path)
    except OSError as error:
        raise DamagedRunError(path, os_cause(error)) from error


def read_header(path: Path) -> Header:
    _, raw = next(raw_lines(path), (0, b""))
    try:
        fields = json.loads(raw)
        version = fields["format"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedRunError(path, "its first line is not a run's header") from error
    if version not in lines.READABLE_FORMATS:
        raise DamagedRunError(path, f"a newer eqdash wrote it in format {str(version)[:20]}, so upgrade eqdash")
    try:
        header = lines.LINE.validate_json(raw)
    except ValidationError as error:
        raise DamagedRunError(path, f"line 1 is damaged ({first_cause(error)[:120]})") from error
    if not isinstance(header, Header):
        raise DamagedRunError(path, "its first line is not a run's header")
    return upgrading.header(header, fields)


def raw_lines_at(path: Path, offsets: Sequence[int]) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                yield file.readline()
    except OSError as error:
        raise DamagedRunError(path, os_cause(error)) from error


def calls_at(path: Path, offsets: Sequence[int]) -> Iterator[CallRecord]:
    for raw in raw_lines_at(path, offsets):
        line = parsed(raw)
        if not isinstance(line, CallRecord):
            raise DamagedRunError(path, "it was changed while eqdash had it open, so try again")
        yield line


def call_at(path: Path, offset: int) -> CallRecord:
    return next(calls_at(path, [offset]))
