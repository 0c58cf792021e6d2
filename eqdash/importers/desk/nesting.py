"""Exports that nest each conversation's messages in one field, laid out with a row for each message."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.core.records import digest
from eqdash.core.tables import Table, as_cell, column_key
from eqdash.tasks.layout import unpacked

Fields = dict[str, Any]
ROWS_LOOKED_AT, DEEPEST = 200, 4


@dataclass
class NestedTable(Table):
    # The places of the columns that describe a whole conversation, and not one of its messages.
    outer: frozenset[int] = frozenset()
    # For each row, the one in the file that it came from.
    source_rows: dict[int, int] = field(default_factory=dict)
    # The rows whose messages could not be read, and why.
    broken: dict[int, str] = field(default_factory=dict)


def _parsed(cell: str) -> object:
    if cell.lstrip()[:1] not in ("[", "{"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)
    return unpacked(cell)


def _flat(fields: Mapping[Any, Any], prefix: str = "") -> Fields:
    """An object within an object gives columns such as `author.type`."""
    flat: Fields = {}
    for name, value in fields.items():
        if isinstance(value, dict) and prefix.count(".") < DEEPEST:
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def _records(table: Table) -> Iterator[tuple[int, Fields]]:
    for row, cells in table.rows.items():
        yield row, _flat(dict(zip(table.header, map(_parsed, cells), strict=False)))


def is_a_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(part, dict) for part in value)


def lists_in(table: Table) -> dict[str, set[str]]:
    """The fields that hold lists of objects, each with the names that those objects have."""
    lists: dict[str, set[str]] = {}
    for _, record in islice(_records(table), ROWS_LOOKED_AT):
        for name, value in record.items():
            if is_a_list_of_objects(value):
                lists.setdefault(name, set()).update(map(column_key, _flat(value[0])))
    return lists


def of_records(records: Sequence[Fields]) -> Table:
    rows = dict(enumerate(map(_flat, records), 1))
    header = _header_of(rows)
    return Table(header, {row: [as_cell(record.get(name)) for name in header] for row, record in rows.items()})


def _header_of(rows: Mapping[int, Fields]) -> list[str]:
    header = list(dict.fromkeys(name for record in rows.values() for name in record))
    limits.check_count("The export", len(header), limits.PACK_COLUMNS, "columns")
    return header


def _message(fields: Fields) -> Fields:
    """OpenAI's format may give a message's content in parts."""
    message = _flat(fields)
    if is_a_list_of_objects(parts := message.get("content")):
        message["content"] = "\n".join(str(part["text"]) for part in parts or () if part.get("text"))
    return message


def _intercoms_opening(record: Fields) -> list[Fields]:
    """Intercom keeps a conversation's first message apart, as its `source`. This takes it out of the record."""
    if "source.body" not in record:
        return []
    names = [name for name in record if name.startswith("source.")]
    return [
        {name.removeprefix("source."): record.pop(name) for name in names} | {"created_at": record.get("created_at")}
    ]


def unnested(table: Table, field_name: str) -> NestedTable:
    """A row for each message in that field, with its conversation's other fields beside it."""
    conversations: dict[int, Fields] = {}
    messages: dict[int, Fields] = {}
    source_rows: dict[int, int] = {}
    broken: dict[int, str] = {}
    made_ids: set[str] = set()
    for row, record in _records(table):
        listed = record.pop(field_name, None) or []
        if listed and not is_a_list_of_objects(listed):
            # It keeps a row, with no message on it, for its mistake to be told of.
            broken[len(messages) + 1] = f"“{field_name}” is no list of messages"
            listed = [{}]
        # A row's number would be another conversation's in the next export, so one with no id is known by its words.
        own_id = next((record.pop(name) for name in list(record) if column_key(name) == "id"), None)
        opening = _intercoms_opening(record)
        if own_id in (None, ""):
            own_id = f"c-{digest(str(listed))[:10]}"
            if own_id in made_ids:
                own_id += f"-{row}"
            made_ids.add(own_id)
        conversations[row] = record | {"id": own_id}
        for message in (*opening, *map(_message, listed)):
            messages[len(messages) + 1] = message
            source_rows[len(messages)] = row
        limits.check_count("The export", len(messages), limits.IMPORT_ROWS, "messages")
    if not any(messages.values()):
        raise UserError(f"No row has a list of messages under “{field_name}”.")

    inner, outer = _header_of(messages), _header_of(conversations)
    outer_cells = {row: [as_cell(record.get(name)) for name in outer] for row, record in conversations.items()}
    rows = {
        row: [*(as_cell(message.get(name)) for name in inner), *outer_cells[source_rows[row]]]
        for row, message in messages.items()
    }
    taken = {"id", *map(column_key, inner)}
    header = [*inner, *(f"parent {name}" if column_key(name) in taken else name for name in outer)]
    return NestedTable(header, rows, frozenset(range(len(inner), len(header))), source_rows, broken)
