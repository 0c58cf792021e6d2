"""A new pack: from a team's documents, or typed into an empty table."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.packs import columns, library
from eqdash.ui import text, url
from eqdash.ui.views import pack_draft, pack_from_documents
from eqdash.ui.views.pack_edit import HOW_TO_MARK

_KINDS = {
    "documents": "From your documents",
    "rubric": "Conversations, typed",
    "choice": "Multiple choice, typed",
    "ratings": "Ratings of emotions, typed",
}
_HOW = {
    "rubric": "Type the user's message under “conversation”, and what a good reply does under “criterion 1”. "
    + HOW_TO_MARK,
    "choice": "Type a question and its options, and the right one's letter under “answer”.",
}


def view(toolbar: DeltaGenerator) -> None:
    with toolbar:
        kind = url.select("Kind of pack", "kind", _KINDS, clears=["writing"], width=240)
    if kind == "documents":
        pack_from_documents.view()
        return
    text.headline("Type your own cases, one on each row.", columns.LAYOUTS[kind].about)
    notices = st.container()
    editor = pack_draft.of_a_new_pack(kind)
    pack_draft.draw(editor)
    text.note(_HOW.get(kind, ""))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        free = library.free_name("my-cases", [], ())
        name = st.text_input(
            "Name of the pack", free, key=f"name of {editor.draft.id}", persist_state="session", width=260
        )
        is_empty = not editor.draft.is_edited
        save = st.button("Save", type="primary", disabled=is_empty)
        st.button("Discard the edits", disabled=is_empty, on_click=pack_draft.discard, args=(editor.draft,))
        pack_draft.offer_columns(editor)
    with notices:
        pack_draft.offer_earlier_edits(editor)
        pack_draft.save(editor, name.strip(), [], "scenarios" if save else None)
