"""An xlsx workbook's cells as text, as a person who opens it sees them."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from eqdash.core.errors import UserError
from eqdash.core.limits import check_size

MOST_CELLS = 10_000_000
# A number format with a per cent or currency sign: one of the built-in ones, or one that is spelt out.
_FORMAT_WITH_A_UNIT = re.compile(r'<(?:\w+:)?xf [^>]*numFmtId="(?:[5-9]|10|4[24])"|formatCode="[^"]*[%$€£¥₩₹]')
Row = tuple[int, list[str]]


def sheets(name: str, data: bytes, limit: int) -> Iterator[tuple[str, Iterator[Row]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_unpacked(name, data, limit)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        with_units = _numbers_with_units(data) if _has_units(data) else {}
        for sheet in book.sheet_names:
            cells_of = book.get_sheet_by_name(sheet)
            rows = cells_of.to_python(skip_empty_area=False)
            for (row, column), shown in with_units.get(sheet, {}).items():
                rows[row - 1][column - 1] = shown
            _fill_down(rows, cells_of.merged_cell_ranges or [])
            yield sheet, ((number, list(map(_cell, cells))) for number, cells in enumerate(rows, 1))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{name} is not an xlsx workbook that can be opened ({error}).") from error


def _fill_down(rows: list[list[Any]], merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell that is merged over several rows, as a scenario over its questions, belongs to each that holds more."""
    for (top, column), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row) and any(cell != "" for cell in row):
                row[column] = rows[top][column]


def _has_units(data: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    return bool(_FORMAT_WITH_A_UNIT.search(styles.decode(errors="replace").partition("</cellXfs>")[0]))


def _numbers_with_units(data: bytes) -> dict[str, dict[tuple[int, int], str]]:
    """By sheet, row and column: percentages and sums of money as they are shown. 25% is stored as 0.25."""
    from openpyxl import load_workbook

    # Calamine, which reads the values several times faster, does not give their formats.
    book, by_cell = load_workbook(io.BytesIO(data), read_only=True, data_only=True), {}
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            by_cell[sheet.title] = {
                (number, place): shown
                for number, row in enumerate(sheet.iter_rows(), 1)
                for place, cell in enumerate(row, 1)
                if (shown := _with_its_unit(cell.value, cell.number_format))
            }
    return by_cell


def _with_its_unit(value: object, number_format: str) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return ""
    # In [$€-407] the dollar sign only opens the tag.
    pattern = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].", r"\1", number_format.partition(";")[0])
    if not (unit := re.search(r"[%$€£¥₩₹]", pattern)) or not (digits := re.search(r"[#0][#0,]*(?:\.(0*))?", pattern)):
        return ""
    amount = f"{value * 100 if unit[0] == '%' else value:{',' if ',' in digits[0] else ''}.{len(digits[1] or '')}f}"
    if unit.start() < digits.start():
        return f"{unit[0]}{amount}"
    return f"{amount}{'' if unit[0] == '%' else ' '}{unit[0]}"


def _check_unpacked(name: str, data: bytes, limit: int) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(f"{name}, unpacked,", sum(entry.file_size for entry in archive.infolist()), limit)
        for entry in archive.namelist():
            # A sheet is read as a full grid, so one stray cell in the far corner would fill the memory.
            cells = re.findall(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"', archive.read(entry))
            width = max((26 ** len(column) for column, _ in cells), default=0)
            if width * max((int(row) for _, row in cells), default=0) > MOST_CELLS * 26:
                raise UserError(f"{name} has cells far outside its table: delete them, or save it as CSV.")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("\r\n", "\n")
