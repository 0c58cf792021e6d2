"""What ties a variant to its original: the `variant_of` of one is the id of the other."""

from collections.abc import Sequence

from eqdash.core import masking
from eqdash.core.errors import nearest
from eqdash.core.records import Item, folded
from eqdash.core.tables import without_point_zero
from eqdash.tasks.layout import Entry, quoted

# Looking for the id that was meant is slow, so it is done only in a pack of up to this many items.
_MOST_ITEMS_TO_SEARCH = 500
# What people and programs put under "variant_of" for an original.
_NO_ORIGINAL = ("n/a", "na", "nan", "none", "null", "-", "–", "—")


def check(entries: Sequence[Entry]) -> None:
    """Note the mistakes in a whole pack's links, and give each link its original's own spelling of the id."""
    variants = [entry for entry in entries if entry.common.get("variant_of")]
    if not variants:
        return
    by_id = {entry.common["id"]: entry for entry in entries}
    by_plain_id = {_plain(item_id): entry for item_id, entry in by_id.items()}
    for entry in variants:
        named = entry.common["variant_of"]
        original = by_id.get(named) or by_plain_id.get(_plain(named))
        if original is None and folded(named) in _NO_ORIGINAL:
            entry.common["variant_of"] = ""
        elif original is None:
            hints = nearest(named, by_id) if len(entries) <= _MOST_ITEMS_TO_SEARCH else []
            hint = f"; did you mean {quoted(hints[0])}" if hints else ""
            entry.wrong("variant_of", f"no item has the id {quoted(named)}{hint}")
        elif original is entry:
            entry.wrong("variant_of", "an item can't be a variant of itself")
        elif folded(original.common["variant_of"]) not in ("", *_NO_ORIGINAL):
            entry.wrong("variant_of", f"{quoted(named)} is a variant too, so name its original")
        elif not entry.common.get("variant"):
            entry.wrong("variant_of", "say under “variant” which kind of person this is, such as “Scots”")
        else:
            entry.common["variant_of"] = original.common["id"]
    kinds = {folded(entry.common["variant"]) for entry in variants if entry.common["variant_of"] and not entry.mistakes}
    for entry in entries:
        if not entry.common["variant_of"] and folded(entry.common.get("variant", "")) in kinds:
            entry.cautions.append("“variant_of” is empty, so the item is in no pair")


def _plain(item_id: str) -> str:
    return folded(without_point_zero(item_id))


def within(items: Sequence[Item]) -> list[Item]:
    """Some of a pack's items, to stand alone. A variant whose original is not among them becomes a plain item."""
    ids = {item.id for item in items}
    return [item.changed(variant_of="") if item.variant_of and item.variant_of not in ids else item for item in items]


def following(items: Sequence[Item], new_ids: dict[str, str]) -> list[Item]:
    """The items, with each link to an original that has been given another id changed to that."""
    return [item.changed(variant_of=new_ids[item.variant_of]) if item.variant_of in new_ids else item for item in items]


def hashes_of(original: Item, variant: Item) -> str:
    """They are of masked text, which is the same in a pack that has been downloaded."""
    return ":".join(masking.masked_item(item).changed().hash for item in (original, variant))


def is_stale(variant: Item, original: Item) -> bool:
    """Whether the original has been edited since a model wrote the variant, and the variant has not."""
    if not variant.pair_hashes:
        return False
    original_then, _, variant_then = variant.pair_hashes.partition(":")
    original_now, _, variant_now = hashes_of(original, variant).partition(":")
    return original_now != original_then and variant_now == variant_then
