"""A pack's file as rows under a header, whether it is a spreadsheet, JSON Lines or a JSON list."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from string import ascii_uppercase
from typing import Any, Literal

from eqdash.core import limits
from eqdash.core.errors import TOO_MANY_CELLS, UserError
from eqdash.core.records import well_formed
from eqdash.core.tables import Grid, IsHeader
from eqdash.tasks.layout import quoted

# Format 2 has weights, must-pass criteria, tags, turns and people, and 3 the private values of real conversations
# and the numbers of criteria.
# A pack is written in the oldest format that can hold it.
FORMATS = (1, 2, 3)
# The fields under which an object may hold the list of items.
_HOLDERS = ("data", "items", "examples", "questions", "cases", "rows", "records", "samples", "tests", "test")


@dataclass
class Sheet:
    header: list[str]
    # By the number that an editor shows, and then by the column's place. Empty values are left out.
    rows: dict[int, dict[int, object]]
    # What the rows are called in messages.
    unit: Literal["row", "line", "item"] = "row"
    header_row: int = 1
    # Why a row could not be read at all.
    broken: dict[int, str] = field(default_factory=dict)
    # Warnings of what the file holds beside its rows.
    cautions: list[str] = field(default_factory=list)

    @property
    def is_spreadsheet(self) -> bool:
        return self.unit == "row"


def filled_cells(cells: Iterable[str]) -> dict[int, object]:
    return {place: text for place, cell in enumerate(cells) if (text := cell.strip())}


def of_grid(file: str, grid: Grid, header_row: int) -> Sheet:
    """The rows under a header. With a `header_row` of 0 there is none, and the columns have no names."""
    body = {number: cells for number, cells in grid.rows.items() if number > header_row}
    header = [cell.strip() for cell in grid.rows.get(header_row, [])] or [""] * max(map(len, body.values()), default=0)
    _check_size(file, len(body), sum(map(bool, header)) or len(header))
    rows = {number: filled_cells(cells) for number, cells in body.items()}
    broken = {number: TOO_MANY_CELLS for number, row in rows.items() if max(row, default=0) >= len(header)}
    # A workbook's grid reaches as far as its farthest cell, so its nameless columns may be very many.
    used = {place for row in rows.values() for place in row if place < len(header)}
    width = max([*used, *(place for place, name in enumerate(header) if name)], default=-1) + 1
    _check_size(file, len(body), width)
    return Sheet(header[:width], rows, "row", header_row, broken)


def first_full_row(grid: Grid) -> int:
    """The first row that is as wide as most are. Those above it are taken for titles."""
    widths = {number: sum(map(bool, map(str.strip, cells))) for number, cells in islice(grid.rows.items(), 200)}
    usual = Counter(widths.values()).most_common(1)[0][0] if widths else 0
    return next((number for number, width in widths.items() if width >= min(usual, 2) and 2 * width > usual), 0)


def as_mmlu(file: str, grid: Grid) -> Sheet | None:
    """A sheet with no header, if each row is a question, its options and the right one's letter, as in MMLU."""
    first = first_full_row(grid)
    sheet = of_grid(file, Grid(grid.name, {n: cells for n, cells in grid.rows.items() if n >= first}), 0)
    rows = list(sheet.rows.values())
    start, last = min(map(min, rows), default=0), len(sheet.header) - 1
    letters = list(ascii_uppercase[: max(last - start - 1, 0)])
    keyed = [str(row.get(last, "")).upper() in letters for row in rows]
    # A first column of ids would otherwise be taken for the questions.
    asks = [len(text := str(row.get(start, ""))) >= 10 and (" " in text or not text.isascii()) for row in rows]
    if not 2 <= len(letters) == last - start - 1 or not keyed[0] or 2 * min(sum(keyed), sum(asks)) <= len(rows):
        return None
    sheet.header = [*[""] * start, "question", *letters, "answer"]
    return sheet


def of_json(file: str, text: str, is_an_item: IsHeader) -> Sheet:
    """`is_an_item` tells an item, by its fields' names, from an object that only holds a list of them."""
    whole = _whole(file, text, is_an_item)
    if whole is not None:
        listed, beside = whole
        _check_size(file, len(listed), 0)
        sheet = of_objects(file, enumerate(listed, 1), "item")
        if beside:
            names = ", ".join(map(quoted, beside[:20]))
            sheet.cautions.append(f"Only the file's list of items is read, and not what stands beside it: {names}.")
        return sheet
    # Not splitlines(), which also splits at characters that JSON strings may hold.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    _check_size(file, sum(1 for line in lines if line.strip()) - 1, 0)
    return of_objects(file, _lines(file, lines), "line")


def _whole(file: str, text: str, is_an_item: IsHeader) -> tuple[list[object], list[str]] | None:
    """For a file that is one JSON value: its items, and the fields beside their list. None for JSON Lines."""
    first_line, _, more_lines = text.strip().partition("\n")
    if more_lines and not (first_line.startswith("[") or first_line.strip() == "{"):
        return None
    value = _parsed(text)
    if isinstance(value, list):
        return value, []
    if isinstance(value, dict):
        holder = next((name for name in value if name.lower() in _HOLDERS and isinstance(value[name], list)), None)
        if holder and not is_an_item(set(value)):
            return value[holder], [name for name in value if name != holder]
        return ([value], []) if more_lines else None
    if more_lines or first_line.startswith("["):
        line = f", line {value.lineno}" if isinstance(value, json.JSONDecodeError) else ""
        raise UserError(f"{file}{line}: {_why(value)}.")
    return None


def _lines(file: str, lines: list[str]) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        fields = _parsed(line)
        if not isinstance(fields, dict) or "eqdash_pack" not in fields:
            yield number, fields
        elif fields["eqdash_pack"] not in FORMATS:
            raise UserError(f"{file} was written by a newer eqdash (pack format {fields['eqdash_pack']}): upgrade.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Mapping[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key stands twice in one object")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _parsed(text: str) -> object:
    """The value, or the error that says why there is none."""
    try:
        return _DECODER.decode(text)
    except ValueError as error:
        return error
    except RecursionError:
        return ValueError("it is nested too deeply")


def _why(value: object) -> str:
    cause = value if isinstance(value, ValueError) else "an item must be one object, in braces"
    if isinstance(cause, json.JSONDecodeError):
        cause = f"{cause.msg}, at character {cause.colno}"
    return f"this is not valid JSON ({cause})"


def of_objects(file: str, objects: Iterable[tuple[int, object]], unit: Literal["line", "item"]) -> Sheet:
    """Each field is a column, under its first spelling."""
    sheet, places, by_key = Sheet([], {}, unit), dict[str, int](), dict[str, int]()
    for number, fields in objects:
        row = sheet.rows[number] = {}
        if not isinstance(fields, dict):
            sheet.broken[number] = _why(fields)
            continue
        for name, value in fields.items():
            if name not in places:
                places[name] = by_key.setdefault(name.strip().lower(), len(sheet.header))
                if places[name] == len(sheet.header):
                    sheet.header.append(well_formed(name.strip()))
                _check_size(file, 0, len(sheet.header))
            if value is not None and value != "":
                row[places[name]] = value
    return sheet


def _check_size(file: str, items: int, columns: int) -> None:
    if items > limits.PACK_ITEMS:
        raise UserError(f"{file} is over the limit of {limits.PACK_ITEMS:,} items.")
    if columns > limits.PACK_COLUMNS:
        raise UserError(f"{file} is over the limit of {limits.PACK_COLUMNS} columns.")
