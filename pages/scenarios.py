"""A team's own packs: upload, edit, generate, check and review."""

from eqdash.ui import access, shell, show, text, url
from eqdash.ui.views import desk_upload, pack_edit, pack_generate, pack_new, pack_review, pack_upload

VIEWS = {
    "packs": pack_edit,
    "new": pack_new,
    "upload": pack_upload,
    "desk": desk_upload,
    "generate": pack_generate,
    "review": pack_review,
}
TITLES = {name: name.capitalize() for name in VIEWS} | {"new": "New pack", "desk": "Help desk"}


def page() -> None:
    toolbar = show.toolbar()
    if access.read_only():
        pack_edit.view(toolbar)
        text.notice(access.BROWSE_ONLY)
        return
    with toolbar:
        view = url.switch("View", "view", TITLES, clears=["item", "kind"], wrap=True)
    VIEWS[view].view(toolbar)


shell.show(page)
