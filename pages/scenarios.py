"""A team's own packs: write, upload, edit, vary, check and review."""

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
TITLES = {name: name.capitalize() for name in VIEWS} | {
    "new": "New pack",
    "review": "Approve",
    "desk": "Help desk",
    "generate": "Quiz",
}
READ_ONLY_VIEWS = ("packs", "coverage", "variants")


def page() -> None:
    toolbar = show.toolbar()
    titles = {name: TITLES[name] for name in READ_ONLY_VIEWS} if access.read_only() else TITLES
    with toolbar:
        view = url.switch("View", "view", titles, clears=["item", "kind", "writing", "rule", "feeling"], wrap=True)
    VIEWS[view].view(toolbar)
    if access.read_only():
        text.notice(access.BROWSE_ONLY)


shell.show(page)
