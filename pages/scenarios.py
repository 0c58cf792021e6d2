"""A team's own packs: upload, edit, generate, check and review."""

from eqdash.ui import access, shell, show, text, url
from eqdash.ui.views import pack_edit, pack_generate, pack_review, pack_upload

VIEWS = {"packs": pack_edit, "upload": pack_upload, "generate": pack_generate, "review": pack_review}


def page() -> None:
    toolbar = show.toolbar()
    if access.read_only():
        pack_edit.view(toolbar)
        text.notice(access.BROWSE_ONLY)
        return
    with toolbar:
        view = url.switch("View", "view", {name: name.capitalize() for name in VIEWS}, clears=["item"])
    VIEWS[view].view(toolbar)


shell.show(page)
