"""A pack's table while it is being edited, and saving it. Edits outlast a reload, a restart and a colleague's save."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

import pandas as pd
import streamlit as st

from eqdash import benchmarks
from eqdash.analysis import words
from eqdash.core.records import Item, digest
from eqdash.packs import columns, drafts, library, saving, sheets
from eqdash.packs.drafts import Draft, Row
from eqdash.ui import shell, text, url
from eqdash.workflows import managing

MOST_CLASHES_LISTED = 12


@dataclass
class Editor:
    draft: Draft
    # The rows that the widget was started with. It reports only how they have changed.
    opened_with: list[Row]
    key: str = field(default_factory=lambda: uuid4().hex)
    # While a save waits for the user's word: the page that it is to lead to, and the rows that it was asked of.
    waiting: tuple[str, list[Row]] | None = None

    def reopen(self) -> None:
        self.opened_with, self.key = self.draft.rows, uuid4().hex

    def take_the_edits(self) -> None:
        """As a callback, this runs even if the pack has been deleted, and its table is never drawn again."""
        edits = st.session_state[self.key]
        rows = [row | edits["edited_rows"].get(place, {}) for place, row in enumerate(self.opened_with)]
        rows = [row for place, row in enumerate(rows) if place not in edits["deleted_rows"]]
        header = self.draft.header
        self.draft.take(
            [drafts.filled(header, [row.get(name) or "" for name in header]) for row in (*rows, *edits["added_rows"])]
        )

    def add_columns(self, patterns: Sequence[str]) -> None:
        self.draft.header = sheets.with_columns(self.draft.header, patterns)
        self.reopen()


def _editors() -> dict[tuple[str, str], Editor]:
    """This tab's editors, by pack, or by kind for a new pack."""
    editors: dict[tuple[str, str], Editor] = st.session_state.setdefault("editors", {})
    return editors


def _slot(draft: Draft) -> tuple[str, str]:
    return draft.pack, "" if draft.pack else draft.kind


def _open(draft: Draft) -> Editor:
    editor = _editors()[_slot(draft)] = Editor(draft, draft.rows)
    return editor


def discard(draft: Draft) -> None:
    draft.discard()
    editor = _editors().get(_slot(draft))
    if editor and editor.draft.id == draft.id:
        del _editors()[_slot(draft)]


def of_pack(name: str, items: Sequence[Item]) -> Editor:
    """A table with no edits follows the pack, and one with edits stays as it is."""
    editor = _editors().get((name, ""))
    if editor and (editor.draft.is_edited or editor.draft.base == drafts.rows_of(items)):
        return editor
    return _open(drafts.of_pack(name, items))


def of_a_new_pack(kind: str) -> Editor:
    return _editors().get(("", kind)) or _open(drafts.of_a_new_pack(kind))


def draw(editor: Editor) -> None:
    draft = editor.draft
    if editor.key not in st.session_state:
        # Streamlit forgets an editor that has left the screen.
        editor.reopen()
    # Someone who was offered these edits in another tab may have discarded the file.
    draft.take(draft.rows)
    cells = [[row.get(name, "") for name in draft.header] for row in editor.opened_with]
    st.data_editor(
        pd.DataFrame(cells, columns=draft.header, dtype=str),
        num_rows="dynamic",
        hide_index=True,
        height=400,
        placeholder="",
        key=editor.key,
        on_change=editor.take_the_edits,
    )
    # The table's own tools stand here.
    st.space("small")


def offer_columns(editor: Editor) -> None:
    additions = columns.LAYOUTS[editor.draft.kind].additions
    with st.popover("Add columns", icon=":material/add_column_right:"):
        for title, patterns in additions.items():
            is_there = set(patterns) <= set(editor.draft.header)
            st.button(title, type="tertiary", disabled=is_there, on_click=editor.add_columns, args=(patterns,))


def offer_earlier_edits(shown: Editor) -> None:
    """Those of the pack that is shown, and any that no pack's page would ever offer."""
    for draft in drafts.kept():
        is_gone = bool(draft.pack) and draft.pack not in (*library.own(), *library.starters())
        is_of_this_table = _slot(draft) == _slot(shown.draft)
        if is_of_this_table and draft.id == shown.draft.id:
            continue
        if not (is_gone or is_of_this_table or not draft.pack):
            continue
        what = f"{draft.pack}, which has been deleted" if is_gone else draft.pack or "a new pack"
        with st.container(horizontal=True, vertical_alignment="center"):
            edits = words.listing((f"“{words.clipped(cell, 40)}”" for cell in draft.typed()), 3) or "only removals"
            when = f"{draft.edited_at:%Y-%m-%d %H:%M} UTC"
            text.notice(f"There are unsaved edits to {what}, from {when}: {edits}.", "warning")
            if st.button("Bring them back", key=f"restore {draft.id}", icon=":material/history:"):
                _bring_back(draft, is_gone)
            st.button("Discard them", key=f"discard {draft.id}", type="tertiary", on_click=discard, args=(draft,))


def _bring_back(draft: Draft, is_gone: bool) -> None:
    """This tab's own edits, if it has any, stay in the home, and are offered in their turn."""
    if is_gone:
        library.save(draft.pack, saving.checked(draft.kind, dict(enumerate(draft.base, 1)), draft.header).items)
    # The tab that made it may still be open, so this one works on a copy.
    copy = draft.model_copy(update={"id": uuid4().hex})
    copy.take(copy.rows)
    draft.discard()
    _open(copy)
    if draft.pack:
        url.go("scenarios", benchmark=draft.pack)
    url.go("scenarios", view="new", kind=draft.kind)


def save(editor: Editor, name: str, original: Sequence[Item], then: str | None) -> None:
    """`then` is the page to go to, if a button has just asked to save. Else this goes on with a save that waits."""
    draft = editor.draft
    if then:
        editor.waiting = then, draft.rows
    if not editor.waiting or editor.waiting[1] != draft.rows:
        editor.waiting = None
        return
    then, editor.waiting = editor.waiting[0], None
    with shell.reporting():
        if name != draft.pack or name not in library.own():
            benchmarks.check_unused(name)
        undecided = saving.save(name, draft, original)
        if undecided:
            editor.waiting = then, draft.rows
            answer = _ask(undecided)
            if not answer or saving.save(name, draft, original, answer, despite_cautions=True):
                return
        discard(draft)
        followed = managing.follow_edited_openings(name, edited_by_hand=True)
        again = ""
        if followed:
            again = f" To be judged again, with the new opening: {words.count(followed, 'conversation')}."
        text.later(f"Saved {name}. Answers to items that did not change are kept.{again}")
        url.go(then, benchmark=name)


def _ask(undecided: saving.Joined) -> saving.OnAClash | None:
    """The buttons' keys hold the question, so that an answer to an earlier one does not count for this."""
    lines = ["Nothing is saved yet.", *undecided.cautions]
    for clash in undecided.clashes[:MOST_CLASHES_LISTED]:
        where = f"{clash.column} of item {clash.item}" if clash.column else f"item {clash.item}"
        mine, theirs = (words.clipped(side, 200) or "nothing" for side in (clash.mine, clash.theirs))
        lines.append(f"Someone else has changed {where} too.\n    Yours: {mine}\n    Theirs: {theirs}")
    if len(undecided.clashes) > MOST_CLASHES_LISTED:
        lines.append(f"There are {len(undecided.clashes) - MOST_CLASHES_LISTED:,} more like these.")
    text.notice("\n".join(lines), "warning")
    key = digest([undecided.clashes, undecided.cautions])
    with st.container(horizontal=True):
        if st.button("Save, with mine there" if undecided.clashes else "Save all the same", key=f"mine {key}"):
            return "mine"
        if undecided.clashes and st.button("Save, with theirs there", key=f"theirs {key}"):
            return "theirs"
    return None
