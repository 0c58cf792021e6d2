"""A pack's table while it is being edited. Edits outlast a visit to another page, and a colleague's save."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from uuid import uuid4

import pandas as pd
import streamlit as st

from eqdash.core.records import Item
from eqdash.core.tables import Table
from eqdash.packs import sheets

Cells = list[list[str]]


@dataclass
class Draft:
    # The pack as it was when the editing began, and its table.
    base: Sequence[Item]
    table: Table
    # The cells that the editor was started with, and those that it holds now.
    opened_with: Cells
    cells: Cells
    key: str = field(default_factory=lambda: uuid4().hex)

    @property
    def is_edited(self) -> bool:
        return self.cells != list(self.table.rows.values())

    def items(self) -> list[Item]:
        rows = {number: cells for number, cells in enumerate(self.cells, 1) if any(map(str.strip, cells))}
        # A new row's id would default to its place, which an older row may have.
        taken = {cells[0] for cells in rows.values()} | {item.id for item in self.base}
        unused = (str(number) for number in count(1) if str(number) not in taken)
        rows = {number: [cells[0].strip() or next(unused), *cells[1:]] for number, cells in rows.items()}
        read = sheets.items_of(Table(self.table.header, rows))
        # A row that was not touched stays the very item it was, so its paid answers still match.
        untouched = {tuple(cells): item for cells, item in zip(self.table.rows.values(), self.base, strict=True)}
        return [untouched.get(tuple(cells), item) for cells, item in zip(rows.values(), read, strict=True)]


def _drafts() -> dict[str, Draft]:
    drafts: dict[str, Draft] = st.session_state.setdefault("drafts", {})
    return drafts


def discard(name: str) -> None:
    _drafts().pop(name, None)


def edit(name: str, items: Sequence[Item]) -> Draft:
    """Draw the editor. A table with no edits follows the pack, and one with edits stays as it is."""
    draft = _drafts().get(name)
    if draft is None or not (draft.is_edited or draft.base == items or _has_new_edits(draft)):
        table = sheets.table_of(items, to_edit=True)
        draft = _drafts()[name] = Draft(items, table, list(table.rows.values()), list(table.rows.values()))
    elif draft.key not in st.session_state:
        # Streamlit forgets an editor that has left the screen.
        draft.opened_with, draft.key = draft.cells, uuid4().hex
    frame = pd.DataFrame(draft.opened_with, columns=draft.table.header, dtype=str)
    edited = st.data_editor(frame, num_rows="dynamic", hide_index=True, height=400, placeholder="", key=draft.key)
    draft.cells = edited.fillna("").to_numpy().tolist()
    return draft


def _has_new_edits(draft: Draft) -> bool:
    """Whether the very click that drew this page brought the first."""
    return any(st.session_state.get(draft.key, {}).values())
