"""Edits to a pack that are not saved yet. Each tab's are kept in the home, until a click discards them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError

from eqdash.core.paths import home, writable, write_whole
from eqdash.core.records import Item, digest
from eqdash.packs import pack_wide, sheets

FORMAT = 1
# An item as the editor shows it: the filled cells, by their columns' names.
Row = dict[str, str]


def rows_of(items: Sequence[Item]) -> list[Row]:
    if not items:
        return []
    # The policy and the tools are no row's own, so they are edited apart from the table.
    table = sheets.table_of(pack_wide.given_to(items, pack_wide.NOTHING))
    return [filled(table.header, cells) for cells in table.rows.values()]


def filled(header: Sequence[str], cells: Sequence[str]) -> Row:
    return {name: cell for name, cell in zip(header, cells, strict=True) if cell.strip()}


class Draft(BaseModel):
    format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid4().hex)
    # Empty for a new pack.
    pack: str
    kind: str
    header: list[str]
    # The pack as it was when the editing began, and as it now stands in the editor.
    base: list[Row]
    rows: list[Row]
    edited_at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def is_edited(self) -> bool:
        return list(filter(None, self.rows)) != self.base

    def numbered_rows(self) -> dict[int, Row]:
        """Those that hold something, by their place in the editor, each with an id."""
        rows = {}
        taken = {row.get("id", "").strip() for row in self.rows}
        for number, row in enumerate(self.rows, 1):
            # In an older pack, a number may have been a removed item's, which someone else is still editing.
            is_free = not self.base and str(number) not in taken
            made_up = str(number) if is_free else f"new-{digest([self.id, number])[:4]}"
            if row:
                rows[number] = row | {"id": row.get("id", "").strip() or made_up}
        return rows

    def typed(self) -> list[str]:
        """What has been typed into it, cell by cell."""
        before = {cell for row in self.base for cell in row.items()}
        return [text for row in self.rows for name, text in row.items() if (name, text) not in before]

    @property
    def path(self) -> Path:
        return _folder() / f"{self.id}.json"

    def take(self, rows: list[Row]) -> None:
        """Note what the editor holds now."""
        has_changed, self.rows = rows != self.rows, rows
        if not self.is_edited:
            self.discard()
        elif has_changed or not self.path.exists():
            self.edited_at = datetime.now(UTC)
            writable("packs", _folder().name)
            write_whole(self.path, self.model_dump_json().encode())

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)


def _folder() -> Path:
    return home() / "packs" / "drafts"


def of_pack(name: str, items: Sequence[Item]) -> Draft:
    rows = rows_of(items)
    return Draft(
        pack=name, kind=items[0].kind, header=sheets.table_of(items, to_edit=True).header, base=rows, rows=rows
    )


def of_a_new_pack(kind: str) -> Draft:
    return Draft(pack="", kind=kind, header=sheets.header_to_start_with(kind), base=[], rows=[{}, {}, {}])


def kept() -> list[Draft]:
    """Newest first. One that this release can't read is left where it is."""
    drafts = []
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValidationError):
            draft = Draft.model_validate_json(path.read_bytes())
            if draft.format == FORMAT and draft.id == path.stem:
                drafts.append(draft)
    return sorted(drafts, key=lambda draft: draft.edited_at, reverse=True)
