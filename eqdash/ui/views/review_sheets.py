"""Ratings by spreadsheet, for people who will never open eqdash."""

from pathlib import PurePath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from eqdash.analysis import words
from eqdash.benchmarks.base import Benchmark
from eqdash.core.tables import column_key
from eqdash.importers import importing
from eqdash.importers.base import File, Options
from eqdash.importers.ratings import columns, reading
from eqdash.report import blind_sheet, exports
from eqdash.review import drawing, rating_imports
from eqdash.ui import shell, text

MOST_IMPORTS_LISTED, MOST_COLUMNS_LISTED = 8, 40


def popover(benchmark: Benchmark, every_run: drawing.Runs) -> None:
    with st.popover("Spreadsheet", icon=":material/table:"):
        with shell.reporting():
            _offer_a_blind_sheet(benchmark)
            _offer_importing(benchmark)
        with shell.reporting():
            _offer_taking_back(every_run)


def _offer_a_blind_sheet(benchmark: Benchmark) -> None:
    text.note("A blind sheet has the transcripts that this page starts with, to be rated from 1 to 5.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Transcripts", 1, value=blind_sheet.USUAL_SIZE, width=140)
        st.download_button(
            "Download a blind sheet",
            lambda: exports.encoded(blind_sheet.of(benchmark, size), "xlsx"),
            f"{benchmark.name}-to-rate.xlsx",
            on_click="ignore",
            icon=":material/download:",
        )


def _imports_made() -> int:
    """Part of the fields' keys, so that one import's file and rater are not left there for the next."""
    count: int = st.session_state.setdefault("imports made", 0)
    return count


def _offer_importing(benchmark: Benchmark) -> None:
    label = "Filled-in sheets, or other ratings"
    uploads = st.file_uploader(label, accept_multiple_files=True, key=f"sheets {_imports_made()}")
    options = _fields()
    if len(uploads) == 1:
        options = options._replace(columns=_chosen_roles(uploads[0], benchmark))
    if st.button("Import the ratings", disabled=not uploads):
        files = importing.from_uploads({upload.name: upload.getvalue() for upload in uploads})
        imported, passed_over = importing.import_files(files, "", benchmark.name, options)
        for outcome in imported:
            text.later(outcome.message)
        for cause in passed_over:
            text.later(cause, "warning")
        st.session_state["imports made"] += 1
        st.rerun()


def _fields() -> Options:
    """What a file of ratings may leave unsaid."""
    with st.container(horizontal=True):
        about = "From worst to best: 1-5, or words such as Poor, Fair, Good."
        scale = st.text_input("The ratings' scale, if not in the file", placeholder="1-5", help=about)
        rater = st.text_input("The rater, if not in the file", key=f"rater of import {_imports_made()}")
    about = "Such ratings show on Items, and count in no score or agreement, as they are no fair sample."
    is_picked = st.toggle("The transcripts were hand-picked", help=about, key=f"picked import {_imports_made()}")
    skips = st.toggle("Leave out rows that have mistakes", key=f"skips in import {_imports_made()}")
    return Options(scale=scale.strip(), rater=rater.strip(), picked=is_picked, skip_bad_rows=skips, are_ratings=True)


def _chosen_roles(upload: UploadedFile, benchmark: Benchmark) -> dict[str, str]:
    """A menu for each column, for a sheet whose names eqdash does not know."""
    if not st.toggle("Say what its columns hold", key=f"describe {upload.file_id}"):
        return {}
    file = File(PurePath(upload.name), upload.getvalue())
    table = columns.table_in(file, Options(are_ratings=True))
    if not table:
        return {}
    wordings: dict[int, set[str]] = {}
    for item in benchmark.items():
        for number, criterion in reading.numbered_criteria(item).items():
            wordings.setdefault(number, set()).add(criterion)
    titles = {"": "Go by its name"} | columns.ROLES
    for number, texts in sorted(wordings.items()):
        wording = f": {words.clipped(min(texts), 50)}" if len(texts) == 1 else ""
        titles[f"criterion {number}"] = f"Ratings of criterion {number}{wording}"
    chosen = {}
    for place, name in enumerate(table.header[:MOST_COLUMNS_LISTED]):
        key = f"rating role {upload.file_id} {place}"
        role = st.selectbox(text.as_label(name or "?"), titles, format_func=titles.__getitem__, key=key)
        if role:
            chosen[column_key(name)] = role
    return chosen


def _offer_taking_back(logs: drawing.Runs) -> None:
    for earlier in rating_imports.of(logs)[:MOST_IMPORTS_LISTED]:
        what = f"{words.count(earlier.size, 'rating')} by {words.listing(earlier.raters)} from {earlier.file}"
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.note(f"{what}, imported on {earlier.at:%Y-%m-%d}")
            if st.button("Take back", key=f"take back {earlier.id}", icon=":material/undo:"):
                rating_imports.take_back(logs, earlier.id)
                text.later(f"Took back {what}. Any that they had replaced count again.")
                st.rerun()
