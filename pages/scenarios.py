"""A team's own packs: write, upload, edit, vary, check and review."""

import streamlit as st

from eqdash.ui import access, shell, show, text, url
from eqdash.ui.views import (
    desk_upload,
    pack_coverage,
    pack_edit,
    pack_generate,
    pack_new,
    pack_review,
    pack_upload,
    pack_variants,
)

VIEWS = {
    "packs": pack_edit,
    "new": pack_new,
    "coverage": pack_coverage,
    "variants": pack_variants,
    "review": pack_review,
    "upload": pack_upload,
    "desk": desk_upload,
    "generate": pack_generate,
}
READ_ONLY_VIEWS = {"packs": "Packs", "coverage": "Coverage", "variants": "Variants"}
WAYS_TO_ADD = {"new": "New pack", "upload": "Upload", "desk": "Help desk", "generate": "Quiz"}
OF_ONE_VIEW = ["item", "kind", "writing", "rule", "feeling", "add_to"]


def page() -> None:
    toolbar = show.toolbar()
    titles = READ_ONLY_VIEWS
    if not access.read_only():
        linked = st.query_params.get("view", "")
        way_to_add = linked if linked in WAYS_TO_ADD else "new"
        titles = titles | {"review": "Approve", way_to_add: "Add cases"}
    with toolbar:
        view = url.switch("View", "view", titles, clears=OF_ONE_VIEW, wrap=True)
        if view in WAYS_TO_ADD:
            url.switch("How", "view", WAYS_TO_ADD, clears=OF_ONE_VIEW, wrap=True, key="way to add")
    VIEWS[view].view(toolbar)
    if access.read_only():
        text.notice(access.BROWSE_ONLY)


shell.show(page)
