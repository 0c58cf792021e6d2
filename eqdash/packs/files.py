"""A pack's file, whether JSON or a spreadsheet: finding its items, and writing them as eqdash keeps them."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.core.tables import Grid
from eqdash.packs import check, columns, pack_wide, sources
from eqdash.packs.check import Checked
from eqdash.packs.sources import Sheet

SUFFIXES = (".jsonl", ".json", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx")
_NO_HEADER = "The file has no header, so each row is read as a question, its options, and the right one's letter."


class Found(NamedTuple):
    """The part of a spreadsheet that is laid out as a pack."""

    grid: Grid
    sheet: Sheet


def read(path: Path) -> list[Item]:
    return read_with_cautions(path).items


def read_with_cautions(path: Path) -> Checked:
    return parse(str(path), tables.read_file(path, limits.PACK_BYTES))


def read_kept(path: Path) -> list[Item]:
    """A pack that eqdash keeps. Ids and JSON's escapes make it larger than the file that the user brought."""
    text = tables.decoded(str(path), tables.read_file(path, limits.KEPT_BYTES))
    # A pack must still open after an original has left it, as by a merge with its file.
    return check.checked(str(path), sources.of_json(str(path), text, columns.is_header), checks_links=False).items


def parse(file: str, data: bytes, skip_bad_rows: bool | None = None) -> Checked:
    if is_json(file, data):
        return check.checked(file, json_sheet(file, data), skip_bad_rows=skip_bad_rows)
    every = grids(file, data)
    located = find(file, every)
    if located is None:
        raise UserError(
            f"{file} has no header row with the columns of a pack: {columns.NEEDED}. "
            "If its columns have other names, say what each holds with --column NAME=ROLE, "
            "or upload it on the Scenarios page. "
            "Conversations with no criteria of their own take them from --rubric FILE."
        )
    items, cautions = check.checked(file, located.sheet, skip_bad_rows=skip_bad_rows)
    about_the_file = ["" if located.sheet.header_row else _NO_HEADER, other_sheets(every, located.grid)]
    return Checked(items, [*filter(None, about_the_file), *cautions])


def is_json(file: str, data: bytes) -> bool:
    limits.check_size(file, len(data), limits.PACK_BYTES)
    opening = data[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    opens_as_json = opening.startswith(b"{") or b"".join(opening.split()).startswith(b"[{")
    return not tables.is_workbook(data) and (Path(file).suffix.lower() in SUFFIXES[:3] or opens_as_json)


def json_sheet(file: str, data: bytes) -> Sheet:
    return sources.of_json(file, tables.decoded(file, data), columns.is_header)


def grids(file: str, data: bytes) -> list[Grid]:
    return tables.read_grids(file, data, columns.is_header, limits.PACK_BYTES)


def header_row(grid: Grid) -> int:
    """The first row that names all of a pack's columns, or else some, as a title may too; 0 if there is none."""
    top = islice(grid.rows.items(), tables.HEADER_WITHIN)
    likely = {number: cells[: limits.PACK_COLUMNS] for number, cells in top if columns.is_header(set(cells))}
    whole = (number for number, cells in likely.items() if not columns.named(columns.kind_of(cells), cells).lacking())
    return next(whole, next(iter(likely), 0))


def find(file: str, every: Sequence[Grid]) -> Found | None:
    """The first sheet with a pack's header, or else the first that is a pack with no header."""
    for grid in every:
        if number := header_row(grid):
            return Found(grid, sources.of_grid(file, grid, number))
    return next((Found(grid, sheet) for grid in every if (sheet := sources.as_mmlu(file, grid))), None)


def other_sheets(every: Sequence[Grid], used: Grid) -> str:
    """A warning that names the sheets which hold a table and are not read."""
    names = [
        f"“{grid.name}”"
        for grid in every
        if grid is not used and any(sum(map(bool, cells)) > 1 for cells in grid.rows.values())
    ]
    if not names:
        return ""
    return (
        f"Only the sheet “{used.name}” is read, and not {', '.join(names[:20])}. "
        "To use another, choose it when you upload the file on the Scenarios page."
    )


def looks_like_a_pack(path: Path) -> bool:
    """Whether a file is laid out as a pack, even one with mistakes."""
    try:
        file, data = str(path), tables.read_file(path, limits.PACK_BYTES)
        if is_json(file, data):
            sheet = json_sheet(file, data)
        elif located := find(file, grids(file, data)):
            sheet = located.sheet
        else:
            return False
    except UserError:
        return False
    roles = columns.guessed(sheet)
    has_a_packs_own_name = any(columns.key(name) in ("question", "dialogue", "messages") for name in sheet.header)
    return columns.is_header(set(sheet.header)) and (has_a_packs_own_name or not roles.lacking())


def to_jsonl(items: Sequence[Item]) -> bytes:
    lines = [item.model_dump_json(exclude_defaults=True) for item in pack_wide.on_the_first_item(items)]
    version = max((item.pack_format for item in items), default=1)
    return "\n".join([f'{{"eqdash_pack": {version}}}', *lines, ""]).encode()
