"""Tags, which items of every kind may have: as a pack writes them, and as a filter."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from eqdash.core import limits
from eqdash.core.errors import UserError, unknown
from eqdash.core.records import Item, folded, well_formed
from eqdash.tasks.layout import Entry, quoted, unpacked

# An item is kept if, for each key, it has one of the values given for it.
Filter = tuple[tuple[str, str], ...]
# A column that holds one tag, such as "tag: language".
COLUMN = re.compile(r"tags?[\s:._-]+(?=\D)(.+)", re.IGNORECASE)
# The value of a tag that is only a word.
PRESENT = "yes"


def of_entry(entry: Entry) -> dict[str, str]:
    pairs = [pair for _, value in entry.cells("tags") if value is not None for pair in _pairs(unpacked(value))]
    for column, value in entry.cells("tag"):
        pairs.append((named[1] if (named := COLUMN.fullmatch(column.name)) else column.name, value))
    tags = {}
    for key, value in pairs:
        name = folded(well_formed(str(key)))
        if isinstance(value, dict | list) or isinstance(key, dict | list):
            entry.cautions.append(f"the tag {quoted(name)} is not text, so it is left out")
        elif (
            name
            and value is not None
            and (text := json.dumps(value) if isinstance(value, bool) else str(value)).strip()
        ):
            tags[name] = well_formed(text.strip())
    if len(tags) > limits.TAGS:
        entry.wrong("tags", f"the item has {len(tags):,} tags, over the limit of {limits.TAGS}")
    return tags


def _pairs(given: object) -> list[tuple[object, object]]:
    if isinstance(given, dict):
        return list(given.items())
    parts = given if isinstance(given, list) else re.split(r"[;,\n]", str(given))
    split = [re.split(r"[=:]", part, maxsplit=1) if isinstance(part, str) else [part] for part in parts]
    return [(parts[0], parts[1] if len(parts) > 1 else PRESENT) for parts in split]


def written(tags: Mapping[str, str]) -> str:
    """Tags as the text of one cell, which reads back the same."""
    if any(re.search(r"[;,\n=:{\[]", key + value) for key, value in tags.items()):
        return json.dumps(tags, ensure_ascii=False)
    return "; ".join(f"{key}={value}" for key, value in tags.items())


def values_by_key(items: Iterable[Item]) -> dict[str, list[str]]:
    """Each value under its first spelling."""
    by_key: dict[str, dict[str, str]] = {}
    for item in items:
        for key, value in item.every_tag.items():
            by_key.setdefault(key, {}).setdefault(folded(value), value)
    return {key: list(values.values()) for key, values in by_key.items()}


def parsed(texts: Iterable[str], items: Sequence[Item]) -> Filter:
    """A filter from `KEY=VALUE` texts, in any letter case. It must keep at least one item."""
    known, filters = values_by_key(items), set()
    for text in texts:
        key, equals, value = map(folded, text.partition("="))
        if key not in known:
            raise unknown("tag", key, known, " on these items")
        spelled = {folded(option): option for option in known[key]}
        if not equals and PRESENT not in spelled:
            raise UserError(f"Give a tag as KEY=VALUE, such as {key}={known[key][0]}.")
        if not equals:
            value = PRESENT
        if value not in spelled:
            raise unknown(key, value, known[key], " among the tags")
        filters.add((key, spelled[value]))
    chosen = tuple(sorted(filters))
    if not any(keeps(chosen, item) for item in items):
        raise UserError(f"No item has {in_words(chosen)}.")
    return chosen


def keeps(chosen: Filter, item: Item) -> bool:
    matched = {key for key, value in chosen if folded(item.every_tag.get(key, "")) == folded(value)}
    return all(key in matched for key, _ in chosen)


def in_words(chosen: Filter) -> str:
    keys = dict.fromkeys(key for key, _ in chosen)
    return " and ".join(f"{key} {' or '.join(value for name, value in chosen if name == key)}" for key in keys)
