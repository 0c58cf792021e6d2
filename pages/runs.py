"""Start, watch and manage runs, and bring in data."""

import streamlit as st

from eqdash import benchmarks
from eqdash.analysis import runs
from eqdash.importers import importing
from eqdash.store import home
from eqdash.ui import access, shell, text
from eqdash.ui.views import run_dialogs, run_list, run_start


def page() -> None:
    own_runs = runs.own(shell.store(), shell.problem)
    judging = None if access.read_only() else st.session_state.get("judging")
    if judging:
        # It has the page to itself, so that it is in sight whichever card it was opened from.
        run_dialogs.judge_again(*judging)
        return
    run_list.headline(own_runs)
    if access.read_only():
        text.notice(access.BROWSE_ONLY)
        run_list.watch(own_runs)
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        with st.container(border=True), shell.reporting():
            text.heading("Start a run")
            run_start.form()
        with st.expander("Import results", icon=":material/upload:"), shell.reporting():
            import_files()
        if home.rescored_folder().is_dir() and all(benchmark.fetched for benchmark in benchmarks.built_in().values()):
            text.note("The public data is downloaded.")
        else:
            why = "A run downloads the items that it needs. This also gets the replies of 86 published runs."
            shell.offer_fetch(why=why)
    with right:
        run_list.watch(own_runs)
    run_list.ask()


def import_files() -> None:
    text.note(f"eqdash reads {importing.FORMATS}. It scores the raw replies afresh.")
    uploads = st.file_uploader("Result files", accept_multiple_files=True)
    model = st.text_input("The model, if the file does not name it")
    known = [
        name for name in shell.store().names() if name not in benchmarks.built_in() or benchmarks.find(name).runnable
    ]
    benchmark = st.selectbox(
        "The benchmark, if the file does not show it",
        known,
        index=None,
        accept_new_options=True,
        placeholder="Choose one, or name a new pack",
    )
    text.note("People's ratings go in on the Review page, and a help desk's export on Scenarios.")
    if st.button("Import", disabled=not uploads):
        files = importing.from_uploads({upload.name: upload.getvalue() for upload in uploads})
        imported, passed_over = importing.import_files(files, model.strip(), (benchmark or "").strip())
        for result in imported:
            text.later(result.message)
        for cause in passed_over:
            text.later(cause, "warning")
        st.rerun()


shell.show(page)
