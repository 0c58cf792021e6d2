"""Which of a run's entries answer which items. A play is one repeat of one item."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from eqdash import tasks
from eqdash.core.records import Item
from eqdash.core.repeats import Repeats
from eqdash.logs.entry import Entry
from eqdash.logs.runlog import RunLog

Matched = list[tuple[Item, Entry | None]]


class Play(NamedTuple):
    item: Item
    repeat: int
    # None if it has not been asked.
    entry: Entry | None


def matched(log: RunLog, items: Sequence[Item]) -> Matched:
    """The entry of each item's first repeat: by id and content, or by content alone where a pack's rows have moved."""
    entries = log.entries
    pairs = [(item, entries.get((item.id, item.hash)) or entries.get((item.id, item.full_hash))) for item in items]
    if all(entry and entry.done for _, entry in pairs):
        return pairs
    counts = Counter(item.hash for item in items)
    # Content alone finds an entry, unless several items share that content. Those go by their ids too.
    by_content: dict[str, Entry] = {}
    by_id_and_content: dict[tuple[str, str], Entry] = {}
    for entry in sorted(entries.values(), key=lambda entry: entry.done):
        content = log.shown_hashes.get(entry.hash, entry.hash)
        if counts[content] == 1:
            by_content[content] = entry
        else:
            by_id_and_content[entry.item, content] = entry
    for place, (item, own) in enumerate(pairs):
        if not (own and own.done):
            pairs[place] = item, by_content.get(item.hash) or by_id_and_content.get((item.id, item.hash), own)
    return pairs


def of_item(item: Item, first: Entry | None, repeats: Repeats) -> list[Play]:
    """The repeats that are asked for, and any beyond those that were begun. So a lower count drops no miss."""
    count = repeats.of_every_item
    if repeats.of_must_pass_items > count:
        count = repeats.of(is_must_pass=bool(tasks.must_pass_criteria(item)))
    if first is None:
        return [Play(item, repeat, None) for repeat in range(1, count + 1)]
    count = max(count, max(first.later, default=1))
    return [Play(item, repeat, first.of_repeat(repeat)) for repeat in range(1, count + 1)]


def of_items(pairs: Matched, repeats: Repeats) -> list[Play]:
    return [play for item, first in pairs for play in of_item(item, first, repeats)]


def begun(pairs: Matched) -> list[tuple[Item, Entry]]:
    """Every repeat that has an entry, item by item."""
    entries = []
    for item, first in pairs:
        if first:
            entries.append((item, first))
            entries += [(item, first.later[repeat]) for repeat in sorted(first.later)]
    return entries
