"""Finding a file's conversations, whatever its shape, and what to tell the user where that fails."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.tables import Grid, Table, column_key
from eqdash.importers import traces
from eqdash.importers.base import File
from eqdash.importers.desk import columns, guessing, nesting
from eqdash.packs import sources
from eqdash.tasks.rubric import conversations


def grids(file: File, chosen: Mapping[str, str]) -> list[Grid]:
    """Each sheet that has rows. JSON is one, with its fields' names as row 0."""
    if turns := _labelled_lines(file):
        return [Grid("", dict(enumerate([["speaker", "text"], *map(list, turns)])))]
    if not file.records:
        sheets = tables.read_grids(
            str(file.path), file.data, lambda names: columns.is_header(names, chosen), limits.IMPORT_BYTES
        )
        return [grid for grid in sheets if len(grid.rows) > 1]
    records = traces.conversations(file) or _unwrapped(file.records)
    limits.check_count(str(file.path), len(records), limits.IMPORT_ROWS, "rows")
    table = nesting.of_records(records)
    return [Grid("", {0: table.header} | table.rows)]


def _labelled_lines(file: File) -> list[tuple[str, str]]:
    """A transcript as people type it, with "Customer:" or "Agent:" before each turn."""
    text = ""
    if file.path.suffix.lower() in (".txt", ".md"):
        text = file.text.strip().replace("\r\n", "\n")
    turns = conversations.turns(text) if re.match(r"[^\n,;\t]{1,60}[:：]", text) else []
    return turns if {"user", "assistant"} <= {role for role, _ in turns} else []


def _unwrapped(records: list[nesting.Fields]) -> list[nesting.Fields]:
    """An API's answer holds its conversations in a list, as in {"tickets": [...]}, and each of those has messages."""
    if len(records) == 1:
        for value in records[0].values():
            if nesting.is_a_list_of_objects(value) and likely_list(nesting.of_records(value[:200])):
                return list(value)
    return records


def named_header_row(grid: Grid, chosen: Mapping[str, str]) -> int | None:
    for number, cells in islice(grid.rows.items(), tables.HEADER_WITHIN):
        names = set(map(column_key, cells))
        if columns.is_header(names, chosen) or (len(chosen) > 1 and chosen.keys() <= names):
            return number
    return None


def header_row(grid: Grid, chosen: Mapping[str, str]) -> int:
    if 0 in grid.rows:
        return 0
    return named_header_row(grid, chosen) or sources.first_full_row(grid)


def likely_grid(sheets: Sequence[Grid], chosen: Mapping[str, str]) -> Grid:
    return next((grid for grid in sheets if named_header_row(grid, chosen) is not None), sheets[0])


def table_under(file: str, grid: Grid, top: int) -> Table:
    header = [cell.strip() for cell in grid.rows.get(top, [])]
    while header and not header[-1]:
        header.pop()
    limits.check_count(file, len(header), limits.PACK_COLUMNS, "columns")
    rows = {row: cells for row, cells in grid.rows.items() if row > top}
    limits.check_count(file, len(rows), limits.IMPORT_ROWS, "rows")
    return Table(header, rows)


def likely_list(table: Table) -> str:
    """The field that nests the messages. Empty if the rows are messages themselves."""
    if columns.is_header(set(map(column_key, table.header))):
        return ""
    return next((name for name, fields in nesting.lists_in(table).items() if columns.may_be_a_message(fields)), "")


def described(file: File, chosen: Mapping[str, str]) -> tuple[Table, list[str]] | None:
    """A table with a row for each message or exchange, and its columns' roles. None if the file holds no table."""
    sheets = grids(file, chosen)
    if not sheets:
        return None
    grid = likely_grid(sheets, chosen)
    table = table_under(str(file.path), grid, header_row(grid, chosen))
    nested = likely_list(table)
    for key in (key for key, role in chosen.items() if role == columns.MESSAGES):
        lists = {column_key(name): name for name in nesting.lists_in(table)}
        if key not in lists:
            raise UserError(f"{file.path} has no list of messages under “{key}”.")
        nested = lists[key]
    if nested:
        apart_by = [key for key, role in chosen.items() if role in ("conversation", "repeat")]
        table = nesting.unnested(table, nested, apart_by)
        if chosen.get("id") == "conversation" and "id" not in map(column_key, table.header):
            # A record's own id has moved to the last column.
            chosen = {column_key(table.header[-1]) if key == "id" else key: role for key, role in chosen.items()}
    return table, guessing.guessed(table, {key: role for key, role in chosen.items() if role != columns.MESSAGES})


def way_on(table: Table, roles: Sequence[str]) -> str:
    """Advice on what to do with a table in which no messages were found."""
    role = columns.lacking(roles)[0]
    return (
        f"If it holds conversations, say which of its columns ({', '.join(table.header[:20])}) holds "
        f"{columns.ROLES[role].lower()}: with --column NAME={role}, or under Add cases on the Scenarios page. "
        f"Other roles are {columns.MESSAGES}, for a nested list, and customer and agent, for a column each."
    )


def may_name_conversations(table: Table, roles: Sequence[str]) -> list[int]:
    """With no column of ids, a file is read as one conversation, unless one of these columns tells several apart."""
    if "conversation" in roles or "speaker" not in roles:
        return []
    places = []
    for place, role in enumerate(roles):
        if role not in ("speaker", "text", "time", "private", "public", "kind"):
            values = list(columns.cells(table, place))
            if 1 < len(set(values)) < len(values):
                places.append(place)
    return places


def check_it_is_one_conversation(file: str, table: Table, roles: Sequence[str], chosen: Mapping[str, str]) -> None:
    for place in may_name_conversations(table, roles):
        name = table.header[place]
        if column_key(name) not in chosen:
            raise UserError(
                f"{file} does not say which conversation each row is of. If “{name}” does, give "
                f'--column "{name}=conversation"; if the file is one conversation, give '
                f'--column "{name}={roles[place]}". '
                "Add cases on the Scenarios page can do either."
            )
