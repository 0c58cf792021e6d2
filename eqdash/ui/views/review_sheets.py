"""Ratings by spreadsheet, for people who will never open eqdash."""

import streamlit as st

from eqdash.benchmarks.base import Benchmark
from eqdash.importers import importing
from eqdash.importers.base import Options
from eqdash.report import blind_sheet, exports
from eqdash.ui import shell, text


def popover(benchmark: Benchmark) -> None:
    with st.popover("Spreadsheet", icon=":material/table:"), shell.reporting():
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
        uploads = st.file_uploader("Filled-in sheets, or other ratings", accept_multiple_files=True)
        options = fields()
        if st.button("Import the ratings", disabled=not uploads):
            files = importing.from_uploads({upload.name: upload.getvalue() for upload in uploads})
            imported, passed_over = importing.import_files(files, "", benchmark.name, options)
            for each in imported:
                text.later(each.message)
            for cause in passed_over:
                text.later(cause, "warning")
            st.rerun()


def fields() -> Options:
    """What a file of ratings may leave unsaid."""
    with st.container(horizontal=True):
        scale = st.text_input("The ratings' scale, if not in the file", placeholder="1-5", help="Worst to best.")
        rater = st.text_input("The rater, if not in the file")
    about = "Such ratings show on Items, and count in no score or agreement, as they are no fair sample."
    return Options(
        scale=scale.strip(), rater=rater.strip(), picked=st.toggle("The transcripts were hand-picked", help=about)
    )
