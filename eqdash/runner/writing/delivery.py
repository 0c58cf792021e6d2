"""Putting checked cases and variants in their pack, but for those that it as good as has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eqdash.core.records import Item, folded
from eqdash.packs import editing, library, pack_wide
from eqdash.runner.writing import cases, grid
from eqdash.runner.writing.journal import Delivered, Ordered, WritingJournal
from eqdash.runner.writing.variants import VariantBatch
from eqdash.tasks.rubric.item import RubricItem, fields_of

# Two cases that share this much of their runs of four letters are one case. Runs work in scripts with no spaces too.
NEAR_DUPLICATE = 0.6
_RUN = 4


@dataclass
class Tally:
    added: int = 0
    disputed: int = 0
    unusable: int = 0
    duplicates: int = 0
    declined: int = 0


def deliver(
    journal: WritingJournal, ready: Sequence[tuple[Ordered, list[RubricItem]]], unlike: Sequence[Item], tally: Tally
) -> None:
    """`unlike` are cases from outside the pack that no new one may repeat."""
    with library.locked(journal.pack):
        present = {item.id: item for item in library.items_of(journal.pack)}
        known = [_runs(case) for case in grid.originals([*present.values(), *unlike])]
        new, lines = [], []
        for ordered, items in ready:
            declined = _declined(journal, ordered)
            lines.append(Delivered(id=ordered.id, declined=declined))
            tally.declined += len(declined)
            if isinstance(ordered.batch, VariantBatch):
                items = _with_todays_originals(ordered.batch, items, present)
            tally.unusable += ordered.batch.size - len(items) - len(declined)
            for item in items:
                if item.id in present or (not item.variant_of and _is_known(item, known)):
                    tally.duplicates += 1
                else:
                    present[item.id] = item
                    new.append(item)
        if new:
            editing.add(journal.pack, *pack_wide.given_to(new, journal.wide))
    for line in lines:
        journal.append(line)
    tally.added += len(new)
    tally.disputed += sum(item.is_disputed for item in new)


def _declined(journal: WritingJournal, ordered: Ordered) -> list[str]:
    call = journal.usable(ordered.writing)
    if call and isinstance(ordered.batch, VariantBatch):
        return ordered.batch.declined(call.as_a_reply)
    return []


def _with_todays_originals(
    batch: VariantBatch, variants: Sequence[RubricItem], present: dict[str, Item]
) -> list[RubricItem]:
    """Each takes its original's criteria as they now stand. One whose original has since changed or gone is dropped."""
    hashes = {item.id: as_it_was for item, as_it_was in zip(batch.originals, batch.hashes, strict=True)}
    current = []
    for variant in variants:
        original = present.get(variant.variant_of)
        if isinstance(original, RubricItem) and original.hash == hashes[original.id]:
            current.append(variant.changed(**fields_of(list(original.criteria.values()))))
    return current


def _runs(item: RubricItem) -> frozenset[str]:
    text = re.sub(r"\W+", " ", folded(cases.users_words(item))).strip()
    return frozenset(text[start : start + _RUN] for start in range(max(len(text) - _RUN, 0) + 1))


def _is_known(item: RubricItem, known: list[frozenset[str]]) -> bool:
    """Whether it is nearly one of those. If not, it joins them."""
    own = _runs(item)
    for other in known:
        shared = len(own & other)
        if shared >= NEAR_DUPLICATE * (len(own) + len(other) - shared):
            return True
    known.append(own)
    return False
