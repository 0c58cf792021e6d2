"""A pack as a spreadsheet: rows to items, and items to rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from eqdash.core import lookups, tables
from eqdash.core.records import ChoiceItem, Item, RatingItem, RubricItem
from eqdash.core.tables import Table
from eqdash.packs import columns
from eqdash.packs.check import Entry, checked

_TURN = re.compile(r"^(user|customer|assistant|agent|system) ?:", re.IGNORECASE | re.MULTILINE)
_ROLES = {"customer": "user", "agent": "assistant"}


def items_of(file: str, table: Table) -> list[Item]:
    return checked(file, _entries(table), sheet=True)


def _entries(table: Table) -> Iterator[Entry]:
    keys = [columns.key(name) for name in table.header]
    named = dict(zip(keys, table.header, strict=True))
    kinds = {"choice": (_choice, ["answer"]), "ratings": (_ratings, ["character"]), "rubric": (_rubric, [])}
    fill, needed = kinds[columns.kind(keys)]
    heading = Entry(min(table.rows, default=2) - 1, {"id": "header"}, {})
    for key, name in named.items():
        if key and keys.count(key) > 1:
            heading.wrong(name, "two columns have this name")
    for name in columns.unread(table).values():
        if meant := columns.meant(name, table):
            heading.wrong(name, f"if this means “{meant}”, spell it so; if not, give it another name")
    for key in needed:
        if key not in named and not heading.mistakes:
            heading.wrong(key, "the header has no such column")
    if heading.mistakes:
        yield heading
        return
    for number, row in table.rows.items():
        cells = dict.fromkeys(keys, "") | dict(zip(keys, map(str.strip, row), strict=False))
        fields: dict[str, Any] = {name: cells[key] for key, name in columns.NOTES.items() if key in cells}
        places = {columns.NOTES.get(key, key): name for key, name in named.items()}
        entry = Entry(number, fields, places)
        if any(map(str.strip, row[len(keys) :])):
            entry.wrong("", "the row has more cells than the header: quote any text that holds the separator")
        else:
            fields |= fill(entry, cells, places)
        yield entry


def _choice(entry: Entry, cells: dict[str, str], places: dict[str, str]) -> dict[str, Any]:
    options = {}
    for key, text in sorted(cells.items(), key=lambda cell: (len(cell[0]), cell[0])):
        if label := columns.option_label(key, cells):
            places[f"option {label}"] = places[key]
            if text:
                options[label] = text
            elif len(options) < 2:
                places.setdefault("options", places[key])
    question = (
        "\n\n".join(filter(None, (cells.get(key) for key in (*columns.SCENE, "question")))) if cells["question"] else ""
    )
    return {"question": question, "options": options, "answer": cells["answer"]}


def _ratings(entry: Entry, cells: dict[str, str], places: dict[str, str]) -> dict[str, Any]:
    """Ratings come as pairs of columns, as one cell of `Hurt: 7; Angry: 2`, or as a column an emotion."""
    found: list[tuple[str, str, str]] = []
    if numbers := columns.emotion_numbers(cells):
        for number in numbers:
            key = columns.rating_of(number, cells)
            emotion, rating = cells[f"emotion{number}"], cells.get(key, "")
            if rating and not emotion:
                entry.wrong(f"emotion{number}", "this rating has no emotion")
            elif emotion:
                found.append((emotion, rating, key))
    elif "ratings" in cells:
        for part in filter(str.strip, re.split(r"[;\n]|,(?!\d)", cells["ratings"])):
            emotion, _, rating = part.replace("=", ":").partition(":")
            found.append((emotion.strip(), rating, "ratings"))
    else:
        others = cells.keys() - {*columns.NOTES, *columns.REMARKS, "dialogue", "character"}
        found = [(places[key], text, key) for key, text in cells.items() if key in others and text]
        for name, _, key in found:
            if lookups.emotion(name).family == "other":
                entry.wrong(key, "if this is an emotion, use the columns emotion 1, rating 1; if not, remove it")
    ratings = {}
    for emotion, rating, key in found:
        places[f"rating of {emotion}"] = places.get(key, key)
        if emotion in ratings:
            entry.wrong(key, f"“{emotion}” is rated twice")
        ratings[emotion] = rating
    return {"dialogue": cells["dialogue"], "character": cells["character"], "ratings": ratings}


def _rubric(entry: Entry, cells: dict[str, str], places: dict[str, str]) -> dict[str, Any]:
    keys = [key for key in cells if columns.CRITERION.fullmatch(key)]
    lines = [line for key in keys for line in (cells[key].split("\n") if key == "rubric" else [cells[key]])]
    places |= {"messages": places["conversation"], "rubric": places[keys[0]] if keys else "criterion 1"}
    system = [{"role": "system", "content": cells[key]} for key in columns.SYSTEM if cells.get(key)]
    return {"messages": system + turns(cells["conversation"]), "rubric": [line for line in lines if line.strip()]}


def turns(text: str) -> list[dict[str, str]]:
    """Lines that start with `User:` or `Assistant:` open a turn. Text before any of them is the user's."""
    first, *rest = _TURN.split(text)
    pairs = [("user", first)] if first.strip() else []
    pairs += zip(map(str.lower, rest[::2]), rest[1::2], strict=True)
    return [{"role": _ROLES.get(role, role), "content": content.strip()} for role, content in pairs]


def cells_of(item: Item) -> dict[str, str]:
    """An item as a row that reads back as the same item."""
    cells = {"id": item.id, "dimension": item.dimension}
    if isinstance(item, ChoiceItem):
        clash = item.answer.casefold() in map(str.casefold, item.options.values())
        cells |= {"question": item.question, **item.options, "answer": ("option " if clash else "") + item.answer}
    elif isinstance(item, RatingItem):
        cells |= {"dialogue": item.dialogue, "character": item.character}
        for number, (emotion, rating) in enumerate(item.ratings.items(), 1):
            cells |= {f"emotion {number}": emotion, f"rating {number}": f"{rating:g}"}
    elif isinstance(item, RubricItem):
        cells["conversation"] = "\n".join(f"{m['role'].title()}: {m['content']}" for m in item.messages)
        cells |= {f"criterion {number}": text for number, text in enumerate(item.rubric, 1)}
    return cells


def table_of(items: Sequence[Item], notes: bool = True) -> Table:
    rows = [cells_of(item) for item in items]
    header = sorted(dict.fromkeys(chain(*rows)), key=lambda name: name == "answer")
    for name in ("setting", "topic", "labelled_by", "reviewed", "dispute") if notes else ():
        if any(getattr(item, name) for item in items):
            header.append(name)
            for row, item in zip(rows, items, strict=True):
                row[name] = "yes" if (value := getattr(item, name)) is True else value or ""
    return Table(header, {number: [row.get(name, "") for name in header] for number, row in enumerate(rows, 2)})


def written(items: Sequence[Item], form: str, notes: bool = True) -> bytes:
    table = table_of(items, notes)
    return tables.written(table.header, table.rows.values(), form)
