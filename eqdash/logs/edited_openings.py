"""Keeping an imported conversation with its opening when that is edited, as to take out a card number.

A model can be asked again about an item that has changed. A help desk can't.
"""

import re

from eqdash.core.records import HELP_DESK, Item, Message
from eqdash.logs import imported_turns, runfolders
from eqdash.logs.runlog import RunLog
from eqdash.logs.writer import Writer
from eqdash.packs import library
from eqdash.tasks.rubric.item import RubricItem


def follow(pack: str, edited_by_hand: bool = False) -> int:
    """Bring a pack's imported conversations up to date with their openings, and say how many that took.

    Unless the pack was `edited_by_hand`, an id may now be another conversation's, so the words must be much the same.
    """
    runs = [path for path, header in runfolders.own_headers(pack).items() if header.endpoint == HELP_DESK]
    if not runs:
        return 0
    items = {item.id: item for item in library.items_of(pack) if isinstance(item, RubricItem)}
    followed = 0
    for path in runs:
        if not _edited(RunLog.read(path), items, edited_by_hand):
            continue
        with Writer(path) as writer:
            rests = _edited(writer.log, items, edited_by_hand)
            calls = [
                call for name, rest in rests.items() for call in imported_turns.calls_of_repeats(items[name], rest)
            ]
            imported_turns.rewrite(path, rests, items, calls)
        followed += len(rests)
    return followed


def _edited(log: RunLog, items: dict[str, RubricItem], edited_by_hand: bool) -> dict[str, dict[int, list[Message]]]:
    """By the id of each item whose opening has changed, the rest of its conversation in each repeat."""
    rests = {}
    for before in log.packs.asked() or ():
        now, entry = items.get(before.id), log.entries.get((before.id, before.hash))
        if not (now and entry and now.is_one_reply) or (now.id, now.hash) in log.entries:
            continue
        if edited_by_hand or _is_much_the_same(before, now):
            rests[now.id] = imported_turns.kept_repeats(log, before)
    return rests


def _words(item: Item) -> set[str]:
    messages = item.messages if isinstance(item, RubricItem) else []
    return {word for message in messages for word in re.findall(r"[^\W\d]+", message["content"].casefold())}


def _is_much_the_same(before: Item, now: Item) -> bool:
    return 2 * len(_words(before) & _words(now)) > len(_words(before) | _words(now))
