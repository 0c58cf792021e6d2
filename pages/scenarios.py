"""A team's own packs: upload, edit, generate, check and review."""

import streamlit as st

from eqdash.ui import access, say, url
from eqdash.ui.views import pack_edit, pack_generate, pack_review, pack_upload

toolbar = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
if access.read_only():
    pack_edit.view(toolbar)
    say.notice(access.BROWSE_ONLY)
else:
    with toolbar:
        view = url.switch(
            "View",
            "view",
            {"packs": "Packs", "upload": "Upload", "generate": "Generate", "review": "Review"},
            clears=["item"],
        )
    {"packs": pack_edit, "upload": pack_upload, "generate": pack_generate, "review": pack_review}[view].view(toolbar)
