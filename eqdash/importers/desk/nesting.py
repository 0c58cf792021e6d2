"""Exports that nest each conversation's messages in one field, laid out with a row for each message."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.core.records import digest
from eqdash.core.tables import Table, as_cell, column_key
from eqdash.importers.desk import columns, tool_calls
from eqdash.tasks.layout import unpacked

Fields = dict[str, Any]
_MADE_UP = "c-"
ROWS_LOOKED_AT, DEEPEST = 200, 4


@dataclass
class NestedTable(Table):
    # The places of the columns that describe a whole conversation, and not one of its messages.
    outer: frozenset[int] = frozenset()
    # For each row, the one in the file that it came from.
    source_rows: dict[int, int] = field(default_factory=dict)
    # The rows whose messages could not be read, and why.
    broken: dict[int, str] = field(default_factory=dict)
    # Whether the ids in its last column are the file's own, and not made up.
    has_ids: bool = False
    without_messages: int = 0


class _Record(NamedTuple):
    row: int
    fields: Fields
    id: str
    # As the file has them, so they may be no list at all.
    messages: Any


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


def _own_id(record: Fields) -> str:
    return as_cell(next((record.pop(name) for name in list(record) if column_key(name) == "id"), None))


def made_up_id(words: object) -> str:
    """An id for a conversation that has none. A row's number won't do, as it changes with the next export."""
    return f"{_MADE_UP}{digest(words)[:10]}"


def _distinct(table: Table, field_name: str, apart_by: Collection[str]) -> Iterable[_Record]:
    """A record for each conversation.

    An export may have a ticket twice, as it stood on two days. Other records that share an id get one of their own.
    Records that differ in a field of `apart_by`, such as the number of a trial, are never the same one.
    """
    by_id: dict[tuple[str, str], _Record] = {}
    for row, record in _records(table):
        listed = record.pop(field_name, None) or []
        words = str([record.get("source.body"), listed])
        own_id = _own_id(record) or made_up_id(words)
        apart = str([value for name, value in record.items() if column_key(name) in apart_by])
        if (own_id, apart) in by_id and is_a_list_of_objects(listed):
            shorter, longer = sorted([by_id[own_id, apart].messages, listed], key=len)
            if longer[: len(shorter)] != shorter:
                own_id = f"{own_id}-{digest(words)[:4]}"
            elif longer is not listed:
                continue
        by_id[own_id, apart] = _Record(row, record, own_id, listed)
    return by_id.values()


def unnested(table: Table, field_name: str, apart_by: Collection[str] = ()) -> NestedTable:
    """A row for each message in that field, with its conversation's other fields beside it, and its id last."""
    conversations: dict[int, Fields] = {}
    messages: dict[int, Fields] = {}
    source_rows: dict[int, int] = {}
    broken: dict[int, str] = {}
    ids: dict[int, str] = {}
    has_ids, without_messages = False, 0
    records = list(_distinct(table, field_name, {*apart_by, *columns.REPEAT_KEYS}))
    lists = (record.messages for record in records if is_a_list_of_objects(record.messages))
    has_tool_calls = any(map(tool_calls.are_reported_in, lists))
    for row, record, own_id, listed in records:
        if listed and not is_a_list_of_objects(listed):
            # It keeps a row, with no message on it, for its mistake to be told of.
            broken[len(messages) + 1] = f"“{field_name}” is no list of messages"
            listed = [{}]
        elif has_tool_calls:
            listed = tool_calls.folded_in(listed)
        every = [*_intercoms_opening(record), *map(_message, listed)]
        without_messages += not every
        conversations[row], ids[row] = record, own_id
        has_ids = has_ids or not own_id.startswith(_MADE_UP)
        for message in every:
            messages[len(messages) + 1] = message
            source_rows[len(messages)] = row
        limits.check_count("The export", len(messages), limits.IMPORT_ROWS, "messages")
    if not any(messages.values()):
        raise UserError(f"No row has a list of messages under “{field_name}”.")

    inner, outer = _header_of(messages), _header_of(conversations)
    outer_cells = {
        row: [*(as_cell(record.get(name)) for name in outer), ids[row]] for row, record in conversations.items()
    }
    rows = {
        row: [*(as_cell(message.get(name)) for name in inner), *outer_cells[source_rows[row]]]
        for row, message in messages.items()
    }
    taken = set(map(column_key, inner))
    header = [*inner, *(f"parent {name}" if column_key(name) in taken else name for name in outer), "record id"]
    outer_places = frozenset(range(len(inner), len(header)))
    return NestedTable(header, rows, outer_places, source_rows, broken, has_ids, without_messages)
