"""Append-only files of JSON lines, as a crash or a text editor may have left them."""

import json
import mmap
import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from eqdash.core.errors import UserError, os_cause


def read(path: Path, with_torn: bool = False) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset. A byte-order mark is passed over, and so is a last line that a crash tore."""
    with path.open("rb") as file:
        offset = file.seek(len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0)
        for line in file:
            if line.endswith(b"\n") or with_torn or _is_whole(line):
                yield offset, line
            offset += len(line)


def _is_whole(last_line: bytes) -> bool:
    """Whether a last line with no line break is complete. Editors often drop the final line break."""
    try:
        return isinstance(json.loads(last_line), dict)
    except (ValueError, RecursionError):
        return False


class Appender:
    """Adds whole lines to a file, and never changes one. Whoever opens it must hold the file's lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = path.open("a+b", buffering=0)
            self._size = self._file.seek(0, os.SEEK_END)
            self._close_the_last_line()
        except OSError as error:
            raise UserError(f"Can't write to {path}: {os_cause(error)}.") from error

    def _close_the_last_line(self) -> None:
        if not self._size:
            return
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            last_line = data[data.rfind(b"\n") + 1 :]
        if _is_whole(last_line):
            self._size += self._file.write(b"\n")
        elif last_line:
            self._size = self._file.truncate(self._size - len(last_line))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, line: bytes) -> int:
        """Write a line, which ends in its line break, and give its offset."""
        offset, written = self._size, 0
        try:
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(offset)
            raise UserError(
                f"Can't write to {self._path} ({os_cause(error)}); the work so far is kept, "
                "so free some disk space and run it again."
            ) from error
        self._size += len(line)
        return offset

    def sync(self) -> None:
        with suppress(OSError):
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self.sync()
        self._file.close()


def damage_warning(path: Path, numbers: list[int]) -> str:
    """A warning that names the lines which could not be read; empty if there are none."""
    if not numbers:
        return ""
    listed = ", ".join(map(str, numbers[:5])) + (f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else "")
    lines = f"line {listed} is" if len(numbers) == 1 else f"lines {listed} are"
    return f"In {path}, {lines} damaged and left out. The rest is read, and resuming asks only for what is missing."
