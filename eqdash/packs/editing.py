"""Changes that a person makes to a pack in the home."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from eqdash import tasks
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import REAL_TEXT, ChatMessage, Item, digest, folded, well_formed
from eqdash.packs import files, library, offered_tools, pack_wide, policies, shared_rubric, variant_links
from eqdash.packs.check import PackError, item_from
from eqdash.tasks.rubric.item import RubricItem
from eqdash.tasks.rubric.typed_lines import criteria_on


class Review(NamedTuple):
    """The items that a review changed or dropped, as they were and by their places; and the version that it left."""

    before: Mapping[int, Item]
    version: str


def typed(question: str, options: str, answer: str, criteria: str) -> Item:
    """An item from the probe's fields."""
    fields: dict[str, object] = {"labelled_by": "person", "reviewed": True, "id": f"typed-{digest(question)[:6]}"}
    if options.strip():
        texts = [re.sub(r"^\(?[A-Za-z][.)] +", "", line.strip()) for line in options.split("\n") if line.strip()]
        fields |= {"question": question, "options": texts, "answer": answer}
    else:
        fields |= {"messages": [{"role": "user", "content": question}], "rubric": criteria_on(criteria.split("\n"))}
    return _item(fields)


def as_a_case(earlier: Item | None, messages: Sequence[ChatMessage], follow_ups: Sequence[str], criteria: str) -> Item:
    """What was tried in the probe, as an item. `messages` is what the models were first sent.

    The user's messages become a script, or a simulated person stays one. The criteria are those that were typed.
    """
    users_side: dict[str, Any] = {"messages": list(messages), "turns": []}
    if earlier and tasks.task_for(earlier).judging:
        users_side = earlier.model_dump(include={"messages", "turns", "person", "max_turns"})
    users_side["turns"] = [*users_side.get("turns", ()), *follow_ups]
    fields = {name: value for name, value in users_side.items() if value}
    real = {"tags": {REAL_TEXT: masking.MASKED}} if earlier and masking.is_real(earlier) else {}
    return _item(
        fields
        | real
        | {"id": f"kept-{digest(fields)[:6]}", "rubric": criteria_on(criteria.split("\n")), "reviewed": True}
    )


def _item(fields: dict[str, object]) -> Item:
    try:
        return item_from(fields)
    except PackError as error:
        causes = (f"{mistake.column.capitalize() or 'The item'}: {mistake.cause}." for mistake in error.mistakes)
        raise UserError(" ".join(causes)) from error


def same_id(name: str, item: Item) -> Item | None:
    """The item of a pack that this one would take the place of."""
    return next((other for other in library.items_of(name) if other.id == item.id), None)


def under_its_own_id(item: Item) -> Item:
    return item.changed(id=f"{item.id}-{digest(item.model_dump())[:4]}")


def add(name: str, *new: Item) -> None:
    """Add items to a pack, or start one. An item takes the place of an earlier one with its id."""
    with library.locked(name):
        items = library.items_of(name)
        if items and items[0].kind != new[0].kind:
            raise UserError(f"“{name}” is a pack of {items[0].kind} items, and this is a {new[0].kind} item.")
        # Items from another pack must not bring its policy or its tools along.
        joining = pack_wide.given_to(new, pack_wide.of(items or new))
        library.save(name, list({item.id: item for item in (*items, *joining)}.values()))


def copy_to(name: str, chosen: Sequence[Item]) -> int:
    """Add another benchmark's items to a pack, or start one, and say how many of them were new to it."""
    if not tasks.task_for(chosen[0]).layout or not _reads_back(chosen):
        raise UserError("These items are asked in their benchmark's own way, which a pack can't hold.")
    present = {item.id: item for item in library.items_of(name)}
    asked = {item.full_hash for item in present.values()}
    chosen = pack_wide.given_to(chosen, pack_wide.of(list(present.values()) or chosen))
    arriving = variant_links.within([item for item in chosen if item.full_hash not in asked])
    new = [under_its_own_id(item) if item.id in present else item for item in arriving]
    if new:
        add(name, *variant_links.following(new, {was.id: item.id for was, item in zip(arriving, new, strict=True)}))
    return len(new)


def _reads_back(items: Sequence[Item]) -> bool:
    try:
        read = files.parse("items.jsonl", files.to_jsonl(variant_links.within(items))).items
    except UserError:
        return False
    return [item.full_hash for item in read] == [item.full_hash for item in items]


def reword(name: str, criterion: str, wording: str) -> int:
    """Change a criterion's words on every item that has it, and say how many do."""
    new = unicodedata.normalize("NFC", " ".join(well_formed(wording).split()))
    if not new:
        raise UserError("Type the criterion's new words.")

    def reworded(item: Item) -> Item:
        if not isinstance(item, RubricItem) or criterion not in item.rubric:
            return item
        if criterion in item.code_checks:
            raise UserError(
                f"“{criterion}” is checked in code, and has no words to change: edit it in the pack's table."
            )
        if folded(new) in (folded(text) for text in item.rubric if text != criterion):
            raise UserError(f"Item {item.id} already has that criterion.")
        return shared_rubric.reworded(item, {criterion: new})

    with library.locked(name):
        before = library.items_of(name)
        after = list(map(reworded, before))
        changed = [item for item, was in zip(after, before, strict=True) if item is not was]
        if not changed:
            raise UserError(f"No item of {name} has that criterion any more.")
        if not _reads_back(changed[:1]):
            raise UserError(
                "A pack would not read those words back as they are: leave out any “must:” or “calls:” before them."
            )
        library.save(name, after)
    return len(changed)


def remove_criterion(name: str, criterion: str) -> None:
    with library.locked(name):
        library.save(name, [shared_rubric.with_criteria(item, [], {criterion}) for item in library.items_of(name)])


def add_guidance(name: str, drafts: Mapping[str, str], tags_by_item: Mapping[str, Mapping[str, str]]) -> None:
    """Add to the guidance of these criteria, on every item that has them, and tag the items that it came from."""
    with library.locked(name):
        items = [shared_rubric.with_more_guidance(item, drafts) for item in library.items_of(name)]
        library.save(name, [item.changed(tags={**item.tags, **tags_by_item.get(item.id, {})}) for item in items])


def replace_guidance(name: str, criterion: str, old: str, new: str) -> str:
    """Change some words of a criterion's guidance wherever they stand, and give the new ones as they were kept."""
    new = unicodedata.normalize("NFC", " ".join(well_formed(new).split()))

    def replaced(item: Item) -> Item:
        if not isinstance(item, RubricItem) or old not in item.guidance.get(criterion, ""):
            return item
        return shared_rubric.with_guidance(item, {criterion: item.guidance[criterion].replace(old, new).strip()})

    with library.locked(name):
        before = library.items_of(name)
        after = list(map(replaced, before))
        if new and new != old and after == before:
            raise UserError(f"That guidance has been changed in {name} meanwhile: edit it on the Scenarios page.")
        library.save(name, after)
    return new


def set_policy(name: str, policy: str) -> None:
    with library.locked(name):
        library.save(name, policies.given_to(library.items_of(name), policy))


def set_tools(name: str, tools: str) -> None:
    with library.locked(name):
        library.save(name, offered_tools.given_to(library.items_of(name), tools))


def queue(items: Sequence[Item], skipped: Sequence[str] = ()) -> list[Item]:
    """Items that no person has reviewed: disputed ones first, and skipped ones last."""
    turns = {name: turn for turn, name in enumerate(skipped, 1)}
    waiting = [item for item in items if not item.reviewed]
    return sorted(waiting, key=lambda item: (turns.get(item.id, 0), not item.dispute))


def accept(name: str, item: Item, answer: str | dict[str, float] | None = None) -> None:
    """Record a person's review. A label that they changed is theirs, and no longer the model's."""
    task = tasks.task_for(item)
    relabelled = answer not in (None, task.expected(item))
    changes = {}
    if relabelled:
        changes = {task.label_field: answer, "labelled_by": "person", "dispute": ""}
    with library.locked(name):
        current = same_id(name, item)
        if not current:
            raise UserError(f"Item {item.id} has been removed from {name} meanwhile.")
        add(name, current.changed(reviewed=True, **changes))


def drop(name: str, item: Item) -> None:
    """Its variants go with it, as they are the same case."""
    with library.locked(name):
        left = [other for other in library.items_of(name) if item.id not in (other.id, other.variant_of)]
        if not left:
            raise UserError("That is the pack's last item: delete the pack instead.")
        library.save(name, left)


def reviewed(name: str, before: Sequence[Item]) -> Review:
    """`before` is the whole pack. Only the changes are kept, as a tab remembers every review that it has made."""
    items = library.items_of(name)
    now = {item.id: item for item in items}
    changed = {place: item for place, item in enumerate(before) if now.get(item.id) != item}
    return Review(changed, library.version(items))


def undo(name: str, review: Review) -> None:
    with library.locked(name):
        items = library.items_of(name)
        if library.version(items) != review.version:
            raise UserError(f"“{name}” has changed since that review, so it can't be undone.")
        restored = {item.id for item in review.before.values()}
        items = [item for item in items if item.id not in restored]
        for place, item in review.before.items():
            items.insert(place, item)
        library.save(name, items)
