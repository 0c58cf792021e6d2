"""One list of criteria for every item of a pack, beside any that an item has of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from eqdash import tasks
from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.packs import check, columns, files, sources
from eqdash.packs.check import Checked
from eqdash.packs.columns import Roles
from eqdash.packs.sources import Sheet
from eqdash.tasks.layout import SHARED_RUBRIC, Column
from eqdash.tasks.rubric.layout import MOST_CRITERIA, criterion_on_a_line

KIND = "rubric"
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
Criteria = list[dict[str, object]]


def criteria_in(name: str, text: str) -> Criteria:
    """One on each line, with "must:" before those that must pass. A list's bullets and numbers are dropped."""
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            found.append(criterion_on_a_line(_BULLET.sub("", line)))
            if not str(found[-1]["text"]).strip():
                raise UserError(f"{name}, line {number}: a must-pass flag has no criterion.")
    if not 1 <= len(found) <= MOST_CRITERIA:
        raise UserError(f"{name} has {len(found):,} lines, and a rubric is 1 to {MOST_CRITERIA} criteria, one on each.")
    return found


def _is_header(names: set[str]) -> bool:
    return columns.is_header(names | {KIND})


def parse(file: str, data: bytes, criteria: Criteria) -> Checked:
    """A pack's file, which need have no criteria of its own."""
    if files.is_json(file, data):
        sheet = sources.of_json(file, tables.decoded(file, data), _is_header)
    else:
        sheet = _sheet(file, tables.read_grids(file, data, _is_header, limits.PACK_BYTES))
    if (own := columns.guessed(sheet)).kind != KIND and not own.lacking():
        raise UserError(f"{file} holds {own.kind} items, which have right answers and take no rubric.")
    return check.checked(file, *added(sheet, columns.guessed(sheet, KIND), criteria))


def _sheet(file: str, grids: list[tables.Grid]) -> Sheet:
    if found := files.find(file, grids):
        return found.sheet
    for grid in grids:
        top = list(grid.rows.items())[: tables.HEADER_WITHIN]
        if number := next((number for number, cells in top if _is_header(set(cells))), 0):
            return sources.of_grid(file, grid, number)
    raise UserError(f"{file} has no header row with a column named conversation, turn 1 or opening.")


def added(sheet: Sheet, roles: Roles, criteria: Criteria) -> tuple[Sheet, Roles]:
    """With one more column, which holds the criteria on every row."""
    place = len(sheet.header)
    rows = {number: row | {place: criteria} for number, row in sheet.rows.items()}
    column = Column(place, SHARED_RUBRIC, "rubric", chosen=True)
    return replace(sheet, header=[*sheet.header, column.name], rows=rows), Roles(KIND, [*roles.columns, column])


def must_pass_lost(earlier: Sequence[Item], today: Sequence[Item]) -> list[str]:
    """Must-pass criteria that every item once had and none has now, as when a command leaves out its `--rubric`."""

    def must(item: Item) -> Sequence[str]:
        judging = tasks.of(item).judging
        return judging.must(item) if judging else ()

    shared = set.intersection(*(set(must(item)) for item in earlier)) if earlier else set()
    kept = {text for item in today for text in must(item)}
    return [] if shared & kept else sorted(shared)
