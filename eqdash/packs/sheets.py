"""A pack as a spreadsheet to download or to edit, which reads back as the same pack."""

import json
from collections.abc import Sequence
from itertools import chain
from string import ascii_uppercase

from eqdash.core import tables
from eqdash.core.records import Item
from eqdash.core.tables import Table
from eqdash.packs import columns, library, pack_wide, tags
from eqdash.tasks.layout import highest_number

_NOTES = (
    "setting",
    "topic",
    "labelled_by",
    "reviewed",
    "dispute",
    "rule_quote",
    "variant_of",
    "variant",
    "pair_hashes",
    "conversation_date",
)


def table_of(items: Sequence[Item], notes: bool = True, to_edit: bool = False) -> Table:
    """`to_edit` adds empty columns for tags and the like."""
    rows = [{"id": item.id, "dimension": item.dimension, **columns.LAYOUTS[item.kind].cells(item)} for item in items]
    header = sorted(dict.fromkeys(chain(*rows)), key=lambda name: name == "answer")
    header = columns.LAYOUTS[items[0].kind].header(header, to_edit)
    if to_edit or any(item.tags for item in items):
        header.append("tags")
        for row, item in zip(rows, items, strict=True):
            row["tags"] = tags.written(item.tags)
    if any(item.private_values for item in items):
        header.append("private values")
        for row, item in zip(rows, items, strict=True):
            if item.private_values:
                row["private values"] = json.dumps(item.private_values, ensure_ascii=False)
            else:
                row["private values"] = ""
    if notes and not to_edit:
        for name, text in zip(("judge policy", "offered tools"), pack_wide.of(items), strict=True):
            if text:
                header.append(name)
                rows[0][name] = text
    if notes:
        for name in _NOTES:
            if any(getattr(item, name) for item in items):
                header.append(name)
                for row, item in zip(rows, items, strict=True):
                    row[name] = "yes" if (value := getattr(item, name)) is True else value or ""
    return Table(header, {number: [row.get(name, "") for name in header] for number, row in enumerate(rows, 2)})


def header_to_start_with(kind: str) -> list[str]:
    """The header of a new pack in the editor."""
    items = library.load(library.starters()[columns.LAYOUTS[kind].starter])
    plain = items[0].changed(tags={})
    return table_of([plain], notes=False, to_edit=True).header


def with_columns(header: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """A header with one of a layout's `additions`, after the columns of its kind, or else before the criteria."""
    if patterns[0].endswith("*"):
        return _beside_each_criterion(header, patterns[0])
    letters = [name for name in header if len(name) == 1]
    stems = [pattern.removesuffix(" #") for pattern in patterns]
    number = highest_number(header, stems[0]) + 1
    if letters and letters[-1].isdecimal():
        letter = str(len(letters) + 1)
    else:
        letter = next((letter for letter in ascii_uppercase if letter not in header), "A")
    new = [pattern.replace("#", str(number)).replace("@", letter) for pattern in patterns]
    kin = letters if "@" in patterns else [name for name in header if name.rpartition(" ")[0] in stems]
    if kin:
        place = header.index(kin[-1]) + 1
    else:
        place = next((place for place, name in enumerate(header) if name.startswith("criterion")), len(header))
    return [*header[:place], *(name for name in new if name not in header), *header[place:]]


def _beside_each_criterion(header: Sequence[str], pattern: str) -> list[str]:
    widened = []
    for name in header:
        widened.append(name)
        new = pattern.replace("*", name.removeprefix("criterion "))
        if name.startswith("criterion ") and new not in header:
            widened.append(new)
    return widened


def written(items: Sequence[Item], form: str, notes: bool = True) -> bytes:
    table = table_of(items, notes)
    return tables.written(table.header, table.rows.values(), form)


def template(kind: str, form: str) -> bytes:
    """A spreadsheet to start from: the columns, with three of the starter pack's items as examples to replace."""
    items = library.load(library.starters()[columns.LAYOUTS[kind].starter])
    return written(items[:: len(items) // 3 + 1], form, notes=False)
