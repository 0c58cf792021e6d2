"""Joining a pack's file with what has been changed in the home since that file was last given."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from eqdash.core import masking
from eqdash.core.records import REAL_TEXT, Item
from eqdash.packs import editing, pack_wide, shared_rubric, variant_links
from eqdash.packs.pack_wide import PackWide
from eqdash.tasks.rubric.item import RubricItem, fields_of

_Value = TypeVar("_Value")
# These are joined one by one. All other fields make up the question and its label, which only make sense together.
_SINGLE_FIELDS = ("dimension", "setting", "topic", "conversation_date")
_JOINED_APART = {"id", "tags", "private_values", "criterion_numbers", *fields_of([]), *_SINGLE_FIELDS}


class Merged(NamedTuple):
    items: list[Item]
    # Items that the file lacks, those that are not as it has them, and those of its own that were removed in the home.
    added: int = 0
    edited: int = 0
    dropped: int = 0
    # The ids of those whose question both sides have changed. There the file's stands.
    clashes: tuple[str, ...] = ()


def counterparts(items: Sequence[Item], earlier: Sequence[Item]) -> dict[str, Item]:
    """By each item's id, what it was before. Rows may have moved, so its text says so first, and else its id."""
    unclaimed = {item.id: item for item in earlier}
    ids_by_text: dict[str, list[str]] = {}
    for item in reversed(earlier):
        ids_by_text.setdefault(item.hash, []).append(item.id)

    pairs = {}
    for item in items:
        if item.id in unclaimed and unclaimed[item.id].hash == item.hash:
            pairs[item.id] = unclaimed.pop(item.id)
    for item in items:
        same_text = ids_by_text.get(item.hash, [])
        while item.id not in pairs and same_text:
            name = same_text.pop()
            if name in unclaimed:
                pairs[item.id] = unclaimed.pop(name)
    for item in items:
        if item.id not in pairs and item.id in unclaimed:
            pairs[item.id] = unclaimed.pop(item.id)
    return pairs


def rewordings(base: Sequence[Item], kept: Sequence[Item]) -> dict[str, str]:
    """The criteria that have been reworded throughout the pack, each with its new words."""
    still_there = shared_rubric.criteria_of(kept)
    before, reworded = counterparts(kept, base), {}
    for item in kept:
        was = before.get(item.id)
        if isinstance(item, RubricItem) and isinstance(was, RubricItem) and len(item.rubric) == len(was.rubric):
            for old, new in zip(was.rubric, item.rubric, strict=True):
                if old not in still_there and new not in was.rubric:
                    reworded[old] = new
    return reworded


def merged(base: Sequence[Item], file: Sequence[Item], kept: Sequence[Item]) -> Merged:
    """`base` is the file as it was last given. What only one side has changed since then stands.

    Few files hold the policy or the tools, so one that lacks them never takes them away.
    """
    in_the_file, before = pack_wide.of(file), pack_wide.of(base)
    changed = PackWide(*("" if now == was else now for now, was in zip(in_the_file, before, strict=True)))
    joined = _merged(*(pack_wide.given_to(items, pack_wide.NOTHING) for items in (base, file, kept)))
    return joined._replace(items=pack_wide.given_to(joined.items, changed.or_else(pack_wide.of(kept))))


def _merged(base: Sequence[Item], file: Sequence[Item], kept: Sequence[Item]) -> Merged:
    if list(base) == list(kept):
        return Merged(list(file))
    base_of_file, base_of_kept = counterparts(file, base), counterparts(kept, base)
    kept_by_base_id = {base_of_kept[item.id].id: item for item in kept if item.id in base_of_kept}
    added_here = [item for item in kept if item.id not in base_of_kept]
    twins: dict[str, Item] = {item.hash: item for item in added_here}
    reworded = rewordings(base, kept)

    items = list[Item]()
    clashes = list[str]()
    edited = 0
    dropped = 0
    absorbed = set[str]()
    # By an item's id in the home, its id in the file.
    new_ids = dict[str, str]()
    for item in file:
        was = base_of_file.get(item.id)
        here = kept_by_base_id.get(was.id) if was else None
        if was and here:
            joined = _joined(was, item, here)
            new_ids[here.id] = item.id
            if _question(was) != _question(item) != _question(here) != _question(was):
                clashes.append(item.id)
        elif item.hash in twins:
            twin = twins.pop(item.hash)
            absorbed.add(twin.id)
            new_ids[twin.id] = item.id
            joined = _joined(None, item, twin)
        elif was and item.changed(id=was.id) == was:
            dropped += 1
            continue
        else:
            joined = item
        joined = shared_rubric.reworded(joined, reworded)
        edited += joined != item
        items.append(joined)

    taken = {item.id for item in items}
    only_here = [item for item in added_here if item.id not in absorbed]
    own = [editing.under_its_own_id(item) if item.id in taken else item for item in only_here]
    # A variant follows its original to its new id, and goes if the file has dropped that.
    new_ids |= {was.id: item.id for was, item in zip(only_here, own, strict=True)}
    own = variant_links.following([item for item in own if not item.variant_of or item.variant_of in new_ids], new_ids)
    return Merged([*items, *own], len(own), edited, dropped, tuple(clashes))


def _question(item: Item) -> dict[str, Any]:
    return {name: getattr(item, name) for name in type(item).model_fields if name not in _JOINED_APART}


def _joined(was: Item | None, in_file: Item, here: Item) -> Item:
    """With no earlier version, both sides have added the item, and it has the tags and criteria of either."""
    if was == here:
        return in_file
    fields = _question(here if was and _question(in_file) == _question(was) else in_file)
    for name in _SINGLE_FIELDS:
        fields[name] = getattr(here if was and getattr(in_file, name) == getattr(was, name) else in_file, name)
    fields["tags"] = _joined_by_key(was.tags if was else {}, in_file.tags, here.tags)
    if isinstance(in_file, RubricItem) and isinstance(here, RubricItem):
        earlier = was.criteria if isinstance(was, RubricItem) else {}
        in_the_file, kept = in_file.criteria, here.criteria
        criteria = _joined_by_key(earlier, in_the_file, kept)
        for text in earlier.keys() & in_the_file.keys() & kept.keys():
            # Guidance that was tuned here outlasts any other change that the file makes to its criterion.
            if in_the_file[text].guidance == earlier[text].guidance:
                criteria[text] = criteria[text]._replace(guidance=kept[text].guidance)
        for words_here in _reworded_on_both_sides(list(earlier), in_file, here):
            criteria.pop(words_here, None)
        fields |= fields_of(list((criteria or in_the_file).values()))
    return in_file.changed(**fields)


def _reworded_on_both_sides(earlier: Sequence[str], in_file: RubricItem, here: RubricItem) -> Iterator[str]:
    """The wordings that give way to the file's. One that must pass never gives way to one that need not."""
    if not len(earlier) == len(in_file.rubric) == len(here.rubric):
        return
    for files_words, words_here in zip(in_file.rubric, here.rubric, strict=True):
        are_both_new = files_words not in earlier and words_here not in (*earlier, *in_file.rubric)
        if are_both_new and (files_words in in_file.must or words_here not in here.must):
            yield words_here


def _joined_by_key(
    was: Mapping[str, _Value], in_file: Mapping[str, _Value], here: Mapping[str, _Value]
) -> dict[str, _Value]:
    if list(in_file.items()) == list(was.items()):
        return dict(here)
    joined = {}
    for key in dict.fromkeys([*in_file, *here]):
        side = here if in_file.get(key) == was.get(key) else in_file
        if key in side:
            joined[key] = side[key]
    return joined


def as_written(file: Sequence[Item], kept: Sequence[Item]) -> list[Item]:
    """A pack is downloaded masked. When that file comes back, its stand-ins must not replace the real words."""
    originals = {masking.masked_item(item).changed().hash: item for item in kept if masking.is_real(item)}
    restored = []
    for item in file:
        original = originals.get(item.hash)
        if original and not item.private_values:
            masked_tags = masking.masked_item(original).tags
            tags = {
                name: original.tags[name] if masked_tags.get(name) == value else value
                for name, value in item.tags.items()
            }
            item = item.changed(**original.texts_through(str), tags=tags, private_values=original.private_values)
        restored.append(item)
    return restored


def still_masked(items: Sequence[Item], kept: Sequence[Item]) -> list[Item]:
    """What was masked stays so, even if it comes again in a file that does not say that it is real."""
    if not any(map(masking.is_real, kept)):
        return list(items)
    is_all_real, before = all(map(masking.is_real, kept)), counterparts(items, kept)
    marked = []
    for item in items:
        was = before.get(item.id)
        private_values = (was.private_values if was else {}) | item.private_values
        is_real = is_all_real or (was is not None and masking.is_real(was))
        if is_real and (not masking.is_real(item) or private_values != item.private_values):
            item = item.changed(tags={REAL_TEXT: masking.MASKED} | item.tags, private_values=private_values)
        marked.append(item)
    return marked
