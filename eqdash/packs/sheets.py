"""A pack as a spreadsheet to download or to edit, which reads back as the same pack."""

import json
from collections.abc import Sequence
from itertools import chain

from eqdash.core import tables
from eqdash.core.records import Item
from eqdash.core.tables import Table
from eqdash.packs import check, columns, library, tags
from eqdash.packs.sources import Sheet, filled_cells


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
            row["private values"] = json.dumps(item.private_values, ensure_ascii=False) if item.private_values else ""
    for name in ("setting", "topic", "labelled_by", "reviewed", "dispute") if notes else ():
        if any(getattr(item, name) for item in items):
            header.append(name)
            for row, item in zip(rows, items, strict=True):
                row[name] = "yes" if (value := getattr(item, name)) is True else value or ""
    return Table(header, {number: [row.get(name, "") for name in header] for number, row in enumerate(rows, 2)})


def items_of(table: Table) -> list[Item]:
    """The items of a table that `table_of` made and a person has edited."""
    sheet = Sheet(table.header, {number: filled_cells(cells) for number, cells in table.rows.items()})
    return check.checked("The table", sheet).items


def written(items: Sequence[Item], form: str, notes: bool = True) -> bytes:
    table = table_of(items, notes)
    return tables.written(table.header, table.rows.values(), form)


def template(kind: str, form: str) -> bytes:
    """A spreadsheet to start from: the columns, with three of the starter pack's items as examples to replace."""
    items = library.load(library.starters()[columns.LAYOUTS[kind].starter])
    return written(items[:: len(items) // 3 + 1], form, notes=False)
