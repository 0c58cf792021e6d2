"""A pack's file, whether JSON Lines or a spreadsheet."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.packs import columns, sheets
from eqdash.packs.check import Entry, checked

FORMAT = 1
SUFFIXES = (".jsonl", ".json", ".ndjson", ".csv", ".tsv", ".txt", ".xlsx")


def read(path: Path) -> list[Item]:
    return read_with_caution(path)[0]


def read_kept(path: Path) -> list[Item]:
    """A pack that eqdash keeps. Ids and JSON's escapes make it larger than the file that the user brought."""
    return checked(str(path), _lines(str(path), tables.decoded(str(path), tables.read_file(path, limits.KEPT_BYTES))))


def looks_like_a_pack(path: Path) -> bool:
    """Whether a file is laid out as a pack, even one with mistakes."""
    try:
        data = tables.read_file(path, limits.PACK_BYTES)
        if sheet(str(path), data):
            return True
        first = islice(_lines(str(path), tables.decoded(str(path), data)), tables.HEADER_WITHIN)
        return any(entry.kinds for entry in first)
    except UserError:
        return False


def read_with_caution(path: Path) -> tuple[list[Item], str]:
    """A file's items, and a warning if something in it was left out."""
    file, data = str(path), tables.read_file(path, limits.PACK_BYTES)
    table = sheet(file, data)
    return (sheets.items_of(file, table), columns.left_out(table)) if table else (parse(file, data), "")


def parse(file: str, data: bytes) -> list[Item]:
    table = sheet(file, data)
    return sheets.items_of(file, table) if table else checked(file, _lines(file, tables.decoded(file, data)))


def sheet(file: str, data: bytes) -> tables.Table | None:
    """The file's table, or None when it is JSON Lines."""
    tables.check_size(file, len(data), limits.PACK_BYTES)
    if not tables.is_workbook(data) and (
        Path(file).suffix.lower() in SUFFIXES[:3] or data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \r\n").startswith(b"{")
    ):
        return None
    table = tables.read_table(file, data, columns.is_header, limits.PACK_BYTES)
    if table is None:
        raise UserError(f"{file} has no header row with the columns of a pack: {columns.NEEDED}.")
    if len(table.rows) > limits.PACK_ITEMS:
        raise UserError(f"{file} is over the limit of {limits.PACK_ITEMS:,} items.")
    if sum(map(bool, table.header)) > limits.PACK_COLUMNS:
        raise UserError(f"{file} is over the limit of {limits.PACK_COLUMNS} columns.")
    return table


def _lines(file: str, text: str) -> Iterator[Entry]:
    if text.lstrip().startswith("["):
        raise UserError(f"{file}, line 1: this is one JSON list, and a pack has one JSON object on each line.")
    # Not splitlines(), which also splits at characters that JSON strings may hold.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if sum(1 for line in lines if line.strip()) > limits.PACK_ITEMS + 1:
        raise UserError(f"{file} is over the limit of {limits.PACK_ITEMS:,} items.")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line, object_pairs_hook=_without_repeats, strict=False)
            if not isinstance(fields, dict):
                raise ValueError("a line must be one object, in braces")
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, at character {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            entry = Entry(number, {})
            entry.wrong("", f"this is not valid JSON ({cause})")
            yield entry
            continue
        if "eqdash_pack" not in fields:
            yield Entry(number, {name.strip().lower(): value for name, value in fields.items()})
        elif fields["eqdash_pack"] != FORMAT:
            raise UserError(f"{file} was written by a newer eqdash (pack format {fields['eqdash_pack']}): upgrade.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key stands twice in one object")
    return fields


def to_jsonl(items: Sequence[Item]) -> bytes:
    lines = [f'{{"eqdash_pack": {FORMAT}}}', *(item.model_dump_json(exclude_defaults=True) for item in items), ""]
    return "\n".join(lines).encode()
