"""What surrounds every page: the store, notices, and errors as sentences."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from eqdash.analysis import leaderboard
from eqdash.core.errors import BAD_ROWS_WAY_ON, NotFetchedError, UserError, explained
from eqdash.core.paths import home
from eqdash.importers.published_runs import fetch
from eqdash.store.database import Store
from eqdash.store.results import Results
from eqdash.ui import access, notice_first, text, url

_stores: dict[Path, Store] = {}
_opening = threading.Lock()


def store() -> Store:
    """The one store that all visitors share."""
    with _opening:
        if home() not in _stores:
            _stores[home()] = Store()
        return _stores[home()]


def warm_up() -> None:
    leaderboard.summaries(store().results("eq-bench-4"))


def results(name: str) -> Results:
    chosen = store().results(name)
    for message in chosen.problems:
        problem(message)
    return chosen


def redraw_if_changed(shown: Results) -> None:
    """Redraw the whole page if newer results exist. A fragment otherwise keeps those that it was first given."""
    store().refresh()
    if not shown.is_current():
        st.rerun()


def problem(message: str) -> None:
    # Visitors who can change nothing have no use for the server's paths.
    text.later(message.replace(f"{home()}{os.sep}", "") if access.read_only() else message, "warning")


@st.fragment
def show(page: Callable[[], None]) -> None:
    """Draw a page. As a fragment, a click on it spares the browser from drawing the navigation again."""
    if url.leave_if_asked():
        return
    notices = st.container()
    store().refresh()
    for message in store().problems:
        problem(message)
    with url.carrying(), reporting():
        page()
    st.session_state["seen"] = True
    with notices:
        waiting = list(dict.fromkeys(st.session_state.pop("notices", [])))
        for message, tone in waiting[:6]:
            text.notice(message, tone)
        text.note(f"… and {len(waiting) - 6} more like these." if len(waiting) > 6 else "")


@contextmanager
def reporting() -> Iterator[None]:
    """Show an error as a sentence, where it happened, and go on after the block."""
    try:
        yield
    except NotFetchedError as error:
        offer_fetch(error.benchmark)
    except notice_first.NoticeFirstError:
        notice_first.draw()
    except Exception as error:
        if os.environ.get("EQDASH_DEBUG") and not isinstance(error, UserError):
            raise
        # A page offers its own way to leave rows out.
        text.notice(explained(error).replace(f"{BAD_ROWS_WAY_ON}\n", "").replace(BAD_ROWS_WAY_ON, ""), "bad")


def offer_fetch(benchmark: str = "", why: str = "") -> None:
    """The empty state for anything that needs the public files, with the button that gets them."""
    title = store().benchmark(benchmark).title if benchmark else "the public benchmarks"
    text.notice(why or f"The items and replies of {title} are public files that eqdash does not ship.")
    if access.read_only():
        text.note("The host of this read-only dashboard can get them with “eqdash fetch”.")
    elif st.button("Download the public data (20 MB)", icon=":material/download:", type="primary", key=f"fetch {why}"):
        bar = st.empty()

        def progress(doing: str, share: float | None) -> None:
            with bar.container():
                text.progress(doing, share)

        with reporting():
            try:
                fetch(on_progress=progress)
            finally:
                bar.empty()
            text.later("The public items and replies are downloaded and checked.")
            st.rerun()
