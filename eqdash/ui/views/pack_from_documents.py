"""A new pack from a team's documents: they give rules, a person looks those over, and the cases are written."""

from pathlib import PurePath

import streamlit as st

from eqdash import benchmarks
from eqdash.analysis import words
from eqdash.core import limits, tables
from eqdash.core.records import digest
from eqdash.packs import documents, library, offered_tools
from eqdash.packs.documents import Document
from eqdash.report import writing_outcomes
from eqdash.runner.writing import grid, orders
from eqdash.runner.writing.journal import Wishes, WritingJournal
from eqdash.ui import shell, show, text, url
from eqdash.ui.views import rule_list, writer_form
from eqdash.workflows import writing

_LANGUAGES = (
    "English",
    "Spanish",
    "French",
    "German",
    "Portuguese",
    "Polish",
    "Hindi",
    "Arabic",
    "Chinese",
    "Japanese",
)
_PASTED = "the pasted document"


def view() -> None:
    pack = st.query_params.get("writing", "")
    if writer_form.is_underway(pack):
        writer_form.watch(pack, on_end=lambda: _show_what_came_of(pack))
        return
    # The name comes from the address, so no file is opened by it until it is known to be a pack's.
    is_known = pack in library.own() or pack in library.being_written()
    journal = WritingJournal(pack) if is_known else None
    if journal and journal.listed.rules:
        _rules(journal)
    else:
        _documents()


def _show_what_came_of(pack: str) -> None:
    then = st.session_state.pop(f"after writing {pack}", "coverage")
    journal = WritingJournal(pack)
    is_unfinished = journal.wishes and len(grid.originals(library.items_of(pack))) < journal.wishes.count
    if pack in library.own() and not (then == "coverage" and is_unfinished):
        url.go("scenarios", view=then, benchmark=pack)


def _documents() -> None:
    text.headline(
        "Drop in your documents, and get conversations that test your own rules on upset people.",
        "A system prompt, a policy or help pages. You see the rules that are found before any case is paid for.",
    )
    for unfinished in library.being_written():
        with show.toolbar():
            text.note(f"{unfinished} has its rules, and no cases yet.")
            st.button("Go on with it", key=f"go on {unfinished}", on_click=url.put, args=("writing", unfinished))
    left, right = st.columns(2, gap="medium")
    with left:
        suffixes = [suffix[1:] for suffix in documents.SUFFIXES]
        uploads = st.file_uploader(
            "Your documents",
            suffixes,
            accept_multiple_files=True,
            key="documents",
            max_upload_size=limits.DOCUMENT_BYTES // limits.MB,
        )
        pasted = st.text_area("Or paste one", key="pasted document", persist_state="session", height=110)
        with st.expander("The assistant's tools, to check what it does", type="compact"):
            tools_file = st.file_uploader("A JSON list in OpenAI's form", ["json"], key="documents' tools")
    files = [(upload.name, upload.getvalue()) for upload in uploads]
    if pasted.strip():
        files.append((_PASTED, pasted.encode(errors="replace")))
    with right, shell.reporting():
        if not files:
            text.note(
                "Text, Markdown, HTML, PDF or Word. They are kept as the pack's policy, which the judge is shown."
            )
            return
        given = _read_once(files, digest([[upload.file_id for upload in uploads], pasted]))
        tools = ""
        if tools_file:
            tools = offered_tools.checked(tools_file.name, tables.decoded(tools_file.name, tools_file.getvalue()))
        stem = library.usable_name(PurePath(uploads[0].name).stem) if uploads else "my-rules"
        name = st.text_input("Name of the pack", library.free_name(stem, [], benchmarks.built_in())).strip()
        if writer_form.offer("Find the rules", lambda writer: writing.from_documents(name, given, tools, None, writer)):
            url.put("writing", name)
            st.rerun()


def _read_once(files: list[tuple[str, bytes]], key: str) -> list[Document]:
    """A long PDF takes seconds to read, and the page is drawn again at every click."""
    read_key, read = st.session_state.get("documents read", ("", []))
    if read_key != key:
        read = documents.read_all(files)
        st.session_state["documents read"] = key, read
    return list(read)


def _rules(journal: WritingJournal) -> None:
    pack, rules = journal.pack, journal.listed.rules
    assert journal.brief
    kept = sum(rule.is_kept for rule in rules)
    dropped = writing_outcomes.dropped_rules(journal)
    text.headline(
        f"{pack} will test {words.count(kept, 'rule')} from {words.listing(journal.brief.documents, 3)}.",
        f"Untick any that you don't want, edit them, or add your own. {dropped}".strip(),
    )
    listing, settings = st.columns([3, 2], gap="medium")
    with listing:
        rule_list.draw(journal)
    with settings, shell.reporting():
        earlier = journal.wishes or Wishes(count=orders.USUAL_COUNT)
        with show.toolbar():
            count = st.number_input(
                "Cases in all", 1, orders.MOST_CASES, earlier.count, key=f"cases {pack}", persist_state="session"
            )
            people = st.number_input(
                "Simulated people",
                0,
                value=earlier.people,
                placeholder="A fifth of them",
                help="A model plays each of them when the pack is run. The other cases are scripts.",
                key=f"people {pack}",
                persist_state="session",
            )
        chosen = earlier.languages or [journal.listed.language]
        languages = st.multiselect(
            "Languages",
            list(dict.fromkeys([*chosen, *_LANGUAGES])),
            chosen,
            accept_new_options=True,
            select_all=False,
            key=f"languages {pack}",
            persist_state="session",
        )
        wishes = writing.checked_wishes(count, people, languages)
        if wishes != earlier.model_copy(update={"languages": chosen}):
            writing.keep_wishes(pack, wishes)
        if writer_form.offer("Write the cases", lambda writer: writing.from_documents(pack, [], "", wishes, writer)):
            st.rerun()
        if pack not in library.own():
            _offer_discarding(pack)


def _offer_discarding(pack: str) -> None:
    with st.popover("Discard these rules", icon=":material/delete:", type="tertiary"):
        text.plain(f"Discard the rules of {pack}, with your edits to them?")
        if st.button("Yes, discard them", type="primary"):
            writing.discard(pack)
            text.later(f"Discarded the rules of {pack}.")
            url.clear("writing")
            st.rerun()
