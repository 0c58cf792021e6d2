"""Spreadsheets as people save them, in; tables that are safe to open in a spreadsheet, out."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eqdash.core import limits, workbooks
from eqdash.core.errors import UserError, os_cause

# How far down a header may stand, under titles and empty rows.
HEADER_WITHIN = 100
# charset-normalizer's own default. Text that is messier is in some other encoding.
MOST_MESS = 0.2

IsHeader = Callable[[set[str]], bool]
Row = tuple[int, list[str]]


@dataclass
class Table:
    """Cells as typed. Rows are keyed by the number that a spreadsheet shows, and empty ones are left out."""

    header: list[str]
    rows: dict[int, list[str]]


class Grid(NamedTuple):
    """A sheet before its header is known. Its name is empty unless it is a workbook's."""

    name: str
    rows: dict[int, list[str]]


def column_key(name: str) -> str:
    """`Emotion_1`, ` EMOTION 1 ` and `emotion1` are one column."""
    return re.sub(r"[\W_]+", "", name).casefold()


def as_cell(value: object) -> str:
    """A value from JSON as a spreadsheet would hold it."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str) if value else ""
    return "" if value is None else str(value)


def without_point_zero(cell: str) -> str:
    """pandas writes a whole number as 31.0 when its column has an empty cell."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def read_file(path: Path, limit: int) -> bytes:
    try:
        limits.check_size(str(path), path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"Can't read {path}: {os_cause(error)}.") from error


def read_text(path: Path) -> str:
    """A small file that a person wrote, such as a list of settings."""
    return decoded(str(path), read_file(path, limits.MB))


def decoded(name: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    # Bytes that are valid UTF-8 are that. By its measure of mess alone, the library would read "€5" as "â‚¬5".
    match = next((match for match in matches if "utf_8" in match.could_be_from_charset), None)
    match = match or next((match for match in matches if match.chaos < MOST_MESS), None)
    if match is None:
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8 or as xlsx.")
    return str(match)


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def read_table(name: str, data: bytes, is_header: IsHeader, limit: int) -> Table | None:
    """The table under the first row that `is_header` accepts, or None if there is no such row."""
    if is_workbook(data):
        ways: Iterator[Iterator[Row]] = (rows for _, rows in workbooks.sheets(name, data, limit))
    else:
        ways = _separated(name, decoded(name, data), is_header)
    for rows in ways:
        if header := _header(rows, is_header):
            return Table([cell.strip() for cell in header], _filled(rows))
    return None


def read_grids(name: str, data: bytes, is_header: IsHeader, limit: int) -> list[Grid]:
    """Every sheet. Text is split by the separator that yields a header, or else by the one that gives even rows."""
    if is_workbook(data):
        return [Grid(sheet, _filled(rows)) for sheet, rows in workbooks.sheets(name, data, limit)]
    text = decoded(name, data)
    rows = next(_separated(name, text, is_header), None)
    if rows is None:
        separator = max(_separators(text), key=lambda mark: _evenness(_split(name, text, mark, strict=False)))
        rows = _split(name, text, separator, strict=True)
    return [Grid("", _filled(rows))]


def _filled(rows: Iterable[Row]) -> dict[int, list[str]]:
    return {number: list(map(unescape_formula, cells)) for number, cells in rows if any(map(str.strip, cells))}


def _evenness(rows: Iterator[Row]) -> tuple[int, int]:
    """How many of the first rows have the commonest number of cells, and that number."""
    widths = Counter(len(cells) for _, cells in islice(rows, HEADER_WITHIN) if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _separators(text: str) -> str:
    stated = re.match(r'"?sep=(.)', text, re.IGNORECASE)
    return stated[1] if stated else ",;\t|"


def _header(rows: Iterator[Row], is_header: IsHeader) -> list[str] | None:
    return next((cells for _, cells in islice(rows, HEADER_WITHIN) if is_header(set(map(column_key, cells)))), None)


def _separated(name: str, text: str, is_header: IsHeader) -> Iterator[Iterator[Row]]:
    """The text split by each separator that yields a header."""
    csv.field_size_limit(limits.PACK_BYTES)
    for separator in _separators(text):
        if _header(_split(name, text, separator, strict=False), is_header):
            yield _split(name, text, separator, strict=True)


def _split(name: str, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise UserError(
            f"{name}, row {number + 1}: a quotation mark opens a cell and does not end it; "
            "put the whole cell in quotation marks, and double those inside it."
        ) from error


_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def escape_formula(value: object) -> object:
    """Text that a spreadsheet would run as a formula, behind an apostrophe. Numbers stay numbers."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescape_formula(cell: str) -> str:
    """The text that `escape_formula` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([escape_formula(cell) for cell in row] for row in (header, *rows))
    return text.getvalue()


def written(header: Sequence[str], rows: Iterable[Sequence[object]], form: str) -> bytes:
    # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
    return _xlsx(header, rows) if form == "xlsx" else _csv(header, rows).encode("utf-8-sig")


def _xlsx(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    from xlsxwriter import Workbook

    data = io.BytesIO()
    with Workbook(data, {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(0, len(header) - 1, 24)
        if "conversation" in header:
            place = header.index("conversation")
            sheet.set_column(place, place, 90, book.add_format({"text_wrap": True, "valign": "top"}))
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, header, book.add_format({"bold": True, "text_wrap": True, "valign": "top"}))
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                if write(number, column, cell):
                    raise UserError(f"Row {number + 1} holds more than an xlsx cell or sheet can: use CSV.")
    return data.getvalue()
