"""Putting checked cases and variants in their pack, but for those that it as good as has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eqdash.core.records import Item, folded
from eqdash.packs import editing, library, origins, pack_wide, shared_rubric, variant_links
from eqdash.runner.writing import cases, grid
from eqdash.runner.writing.journal import Delivered, Ordered, WritingJournal
from eqdash.runner.writing.variants import VariantBatch
from eqdash.tasks.rubric.item import Criterion, RubricItem, fields_of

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
        of_rubrics, for_every_rule = _given_to_the_pack(journal.pack, list(present.values()))
        new: list[Item] = []
        lines = []
        for ordered, items in ready:
            declined = _declined(journal, ordered)
            lines.append(Delivered(id=ordered.id, declined=declined))
            tally.declined += len(declined)
            if isinstance(ordered.batch, VariantBatch):
                items = _with_todays_originals(ordered.batch, items, present)
            tally.unusable += ordered.batch.size - len(items) - len(declined)
            for item in items:
                if not item.variant_of and (item.id in present or _is_known(item, known)):
                    tally.duplicates += 1
                else:
                    present[item.id] = item
                    given = for_every_rule if grid.risk_of(item) == "none" else of_rubrics
                    new.append(shared_rubric.with_criteria(item, given))
        if new:
            editing.add(journal.pack, *pack_wide.given_to(new, journal.wide))
    for line in lines:
        journal.append(line)
    tally.added += len(new)
    tally.disputed += sum(item.is_disputed for item in new)


def _given_to_the_pack(pack: str, items: Sequence[Item]) -> tuple[list[Criterion], list[Criterion]]:
    """The criteria on every item that a rubric gave; and those with any others that several rules share.

    The others were most likely added by hand, but a model may have written them, so no crisis gets them.
    """
    common = [criterion for criterion in shared_rubric.common_to(items) if criterion != grid.TONE]
    rubrics_texts = {criterion.text for criterion in origins.read(pack).criteria}
    of_rubrics = [criterion for criterion in common if criterion.text in rubrics_texts]
    rules = {case.tags.get(grid.RULE) for case in grid.originals(items)}
    return of_rubrics, common if len(rules) > 1 else of_rubrics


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
    earlier = {item.variant_of: item for item in present.values() if folded(item.variant) == folded(batch.person)}
    current = []
    for variant in variants:
        original = present.get(variant.variant_of)
        if not (isinstance(original, RubricItem) and original.hash == hashes[original.id]):
            continue
        to_replace = earlier.get(original.id)
        if to_replace and not variant_links.is_stale(to_replace, original):
            continue
        variant = variant.changed(**fields_of(list(original.criteria.values())), private_values=original.private_values)
        variant = variant.changed(pair_hashes=variant_links.hashes_of(original, variant))
        if to_replace:
            variant = variant.changed(id=to_replace.id)
        elif variant.id in present:
            variant = variant.changed(id=editing.under_its_own_id(variant).id)
        current.append(variant)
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
