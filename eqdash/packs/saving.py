"""Saving a draft, cell by cell, into a pack that others may have changed meanwhile."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from eqdash.core.errors import UserError
from eqdash.core.records import Item, digest
from eqdash.packs import check, columns, drafts, library, pack_wide
from eqdash.packs.check import Checked
from eqdash.packs.drafts import Draft, Row
from eqdash.packs.sources import Sheet, filled_cells

# Whose words stand where both have changed them. With "ask", nothing is saved.
OnAClash = Literal["ask", "mine", "theirs"]
_REMOVED, _CHANGED = "the item is removed", "the item is changed"


class Clash(NamedTuple):
    item: str
    # Empty where it is about the whole item.
    column: str
    mine: str
    theirs: str


class Joined(NamedTuple):
    items: list[Item]
    clashes: list[Clash]
    # What was typed and would not be kept, or would be read in a way that the user should know of.
    cautions: list[str]


def _goes_by_place(column: str) -> bool:
    """Whether a column is tied to another by place, as "must 2" is to "criterion 2", and an answer to a letter."""
    return bool(re.fullmatch(r".* \d+|\w|\d\d|answer", column))


def _have_moved(base: Row, edited: Row) -> bool:
    """Whether a criterion, a turn or an option is now in another column, so that cells of one name no longer match."""
    texts = {text for name, text in base.items() if re.fullmatch(r"(?:criterion|turn|emotion) \d+|\w|\d\d", name)}
    return any(
        _goes_by_place(name) and name != "answer" and text in texts and base.get(name) != text
        for name, text in edited.items()
    )


def _joined_row(base: Row, mine: Row, theirs: Row, on_a_clash: OnAClash) -> tuple[Row, list[Clash]]:
    names = list(dict.fromkeys([*base, *mine, *theirs]))
    edited = [name for name in names if mine.get(name) != base.get(name)]
    groups = [[name] for name in edited]
    if (_have_moved(base, mine) or _have_moved(base, theirs)) and any(map(_goes_by_place, edited)):
        groups = [[name] for name in edited if not _goes_by_place(name)]
        groups.append(list(filter(_goes_by_place, names)))
    row, clashes = dict(theirs), []
    for group in groups:
        before, own, other = ([side.get(name, "") for name in group] for side in (base, mine, theirs))
        is_a_clash = other not in (before, own)
        if is_a_clash:
            column = group[0] if len(group) == 1 else "the criteria, turns or options"
            clashes.append(Clash(base["id"], column, " | ".join(filter(None, own)), " | ".join(filter(None, other))))
        if not (is_a_clash and on_a_clash == "theirs"):
            row |= dict(zip(group, own, strict=True))
    return {name: text for name, text in row.items() if text}, clashes


def _joined_rows(draft: Draft, their_rows: list[Row], on_a_clash: OnAClash) -> tuple[list[Row], list[Clash]]:
    own_rows = list(draft.numbered_rows().values())
    if their_rows == draft.base:
        return own_rows, []
    base, mine, theirs = ({row["id"]: row for row in rows} for rows in (draft.base, own_rows, their_rows))
    joined: dict[str, Row | None] = dict(theirs)
    clashes = []
    for name in dict.fromkeys([*base, *mine]):
        before, own, other = base.get(name), mine.get(name), theirs.get(name)
        if own in (before, other):
            continue
        if other == before:
            joined[name] = own
        elif before and own and other:
            joined[name], of_row = _joined_row(before, own, other, on_a_clash)
            clashes += of_row
        elif own and other:
            # Each has added a row, and they only happen to have one id.
            own_id = f"{name}-{digest(own)[:4]}"
            joined[own_id] = own | {"id": own_id}
        else:
            clashes.append(Clash(name, "", _CHANGED if own else _REMOVED, _CHANGED if other else _REMOVED))
            joined[name] = other if on_a_clash == "theirs" else own
    return [row for row in joined.values() if row], clashes


def checked(kind: str, rows: dict[int, Row], header: Sequence[str] = (), checks_links: bool = False) -> Checked:
    names = list(dict.fromkeys([*header, *(name for row in rows.values() for name in row)]))
    cells = {number: filled_cells(row.get(name, "") for name in names) for number, row in rows.items()}
    return check.checked("The table", Sheet(names, cells), columns.named(kind, names), checks_links=checks_links)


def joined(draft: Draft, theirs: Sequence[Item], on_a_clash: OnAClash = "ask") -> Joined:
    """The draft's edits on the pack as it now stands. Mistakes are raised, under the editor's row numbers."""
    if theirs and theirs[0].kind != draft.kind:
        raise UserError(f"“{draft.pack}” is now a pack of {theirs[0].kind} items, so these edits no longer fit it.")
    own_rows = draft.numbered_rows()
    if not own_rows:
        raise UserError("A pack needs at least one item: fill in a row, or delete the pack.")
    checked(draft.kind, own_rows, draft.header, checks_links=True)
    their_rows = drafts.rows_of(theirs)
    rows, clashes = _joined_rows(draft, their_rows, on_a_clash)
    if not rows:
        raise UserError(
            "With the changes that were saved elsewhere, that would leave no item: delete the pack instead."
        )
    read = checked(draft.kind, dict(enumerate(rows, 1)), draft.header, checks_links=True).items
    # A row that was not touched stays the very item it was, so its paid answers still match.
    untouched = {frozenset(row.items()): item for row, item in zip(their_rows, theirs, strict=True)}
    items = [untouched.get(frozenset(row.items()), item) for row, item in zip(rows, read, strict=True)]

    base = {frozenset(row.items()) for row in draft.base}
    edited = {number: row for number, row in own_rows.items() if frozenset(row.items()) not in base}
    cautions: list[str] = []
    with suppress(UserError):
        cautions = checked(draft.kind, edited, draft.header).cautions
    return Joined(pack_wide.given_to(items, pack_wide.of(theirs)), clashes, cautions)


def save(
    name: str, draft: Draft, original: Sequence[Item], on_a_clash: OnAClash = "ask", despite_cautions: bool = False
) -> Joined | None:
    """Save a draft under a name, or else give what the user must first decide.

    `original` is the pack that it is a copy of, where the name is a new one.
    """
    with library.locked(name):
        result = joined(draft, library.items_of(name) or original, on_a_clash)
        if (result.clashes and on_a_clash == "ask") or (result.cautions and not despite_cautions):
            return result
        library.save(name, result.items)
    draft.discard()
    return None
