"""A pack's file, read as the user has described it on the command line."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.packs import check, columns, files, shared_rubric, sources
from eqdash.packs.check import Checked
from eqdash.packs.columns import Roles
from eqdash.packs.sources import Sheet

SKIP = "skip"


class Description(NamedTuple):
    # A role by the column's name.
    roles: Mapping[str, str] = {}
    skip_bad_rows: bool = False


NO_DESCRIPTION = Description()


def parse(file: str, data: bytes, description: Description, criteria: shared_rubric.Criteria) -> Checked:
    """`criteria` are for every item, and may be none."""
    skip = description.skip_bad_rows
    if not description.roles:
        if criteria:
            return shared_rubric.parse(file, data, criteria, skip)
        return files.parse(file, data, skip)
    chosen = {tables.column_key(name): role for name, role in description.roles.items()}
    sheet = _sheet(file, data, set(chosen))
    roles = _roles(sheet, chosen, [shared_rubric.KIND] if criteria else list(columns.LAYOUTS))
    if criteria:
        sheet, roles = shared_rubric.added(sheet, roles, criteria)
    return check.checked(file, sheet, roles, skip)


def has_columns(file: str, data: bytes, names: Iterable[str]) -> bool:
    try:
        _sheet(file, data, set(map(tables.column_key, names)))
    except UserError:
        return False
    return True


def _sheet(file: str, data: bytes, names: set[str]) -> Sheet:
    if files.is_json(file, data):
        sheets = [files.json_sheet(file, data)]
    else:
        sheets = [
            sources.of_grid(file, grid, number)
            for grid in tables.read_grids(file, data, names.issubset, limits.PACK_BYTES)
            for number, cells in islice(grid.rows.items(), tables.HEADER_WITHIN)
            if names.issubset(map(tables.column_key, cells)) and sum(map(bool, cells)) >= min(2, len(cells))
        ]
    if not sheets or not names.issubset(map(tables.column_key, sheets[0].header)):
        raise UserError(f"{file} has no header with the columns that were named: {', '.join(sorted(names))}.")
    return sheets[0]


def _roles(sheet: Sheet, chosen: Mapping[str, str], kinds: list[str]) -> Roles:
    """The columns' roles, under the kind of pack that has those roles and lacks the fewest others."""
    by_place = {
        place: "" if chosen[key] == SKIP else chosen[key]
        for place, key in enumerate(map(tables.column_key, sheet.header))
        if key in chosen
    }
    fitting = [kind for kind in kinds if set(by_place.values()) - {""} <= columns.roles_of(kind).keys()]
    if not fitting:
        known = "; ".join(f"for {kind} items, {', '.join(columns.roles_of(kind))}" for kind in kinds)
        raise UserError(f"Give a column as NAME=ROLE, with {SKIP} or the roles of one kind of pack: {known}.")
    readings = [columns.chosen(columns.guessed(sheet, kind), by_place) for kind in fitting]
    return min(readings, key=lambda roles: len(roles.lacking()))
