"""The rules that were found in a team's documents, to keep, edit and add to. Each change is saved as it is made."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from eqdash.core.errors import UserError
from eqdash.core.records import digest, well_formed
from eqdash.packs import library
from eqdash.runner.writing import grid
from eqdash.runner.writing.journal import WritingJournal
from eqdash.runner.writing.rules import LONGEST_NAME, Rule
from eqdash.tasks.rubric.typed_lines import without_its_prefixes
from eqdash.ui import shell, show, text
from eqdash.ui.text import escaped
from eqdash.workflows import writing

_HOW_TO_WRITE = (
    "One on each line. Start a line with “must:” if one slip should fail the assistant. "
    "With tools, a line such as “must: calls: hand_over” checks a call."
)
_IS_A_CRISIS = "It is about suicide or self-harm, so use eqdash's crisis criteria"


def draw(journal: WritingJournal) -> None:
    items = library.items_of(journal.pack)
    for place, rule in enumerate(journal.listed.rules):
        with st.container(border=True, gap="xsmall"):
            st.checkbox(text.as_label(rule.name), **_saved(journal.pack, place, rule, "is_kept", bool))
            has_cases = bool(grid.cases_of(rule.name, items))
            st.html(_in_html(rule, has_cases))
            if not has_cases:
                with show.folded("Edit", f"edit rule {journal.pack} {place}") as is_open:
                    if is_open:
                        _fields(journal.pack, place, rule)
    with show.folded("Add a rule", f"add a rule {len(journal.listed.rules)}") as is_open, shell.reporting():
        if is_open:
            _form_for_a_new_one(journal)


def _in_html(rule: Rule, has_cases: bool) -> str:
    quote = f"“{escaped(rule.quote)}”" if rule.quote else "Added by a person."
    if has_cases:
        return f'<p class="eq-note">{quote} It has cases, so its criteria are now edited under Packs.</p>'
    must_pass = f"&ensp;{text.tag('Must pass', 'info')}"
    lines = [f"Judged on eqdash's crisis criteria{must_pass}"] if rule.is_crisis else []
    for criterion in map(without_its_prefixes, rule.criteria):
        lines.append(escaped(criterion.text.strip()) + (must_pass if criterion.must else ""))
    criteria = "".join(f"<li>{line}</li>" for line in lines)
    return f'<p class="eq-note">{quote}</p><ul class="eq-criteria">{criteria}</ul>'


def _saved(pack: str, place: int, rule: Rule, field: str, read: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments of a widget that shows one of a rule's fields, and saves it when it changes."""
    value = getattr(rule, field)
    # If a colleague changes the field, this is a new widget, which shows the change.
    key = f"rule {digest([pack, place, field, value])}"

    def save() -> None:
        try:
            writing.change_rule(pack, place, **{field: read(st.session_state[key])})
        except UserError as error:
            st.toast(text.as_label(f"Not saved. {error}"), duration="long")
        else:
            del st.session_state[key]

    return {"value": "\n".join(value) if isinstance(value, list) else value, "key": key, "on_change": save}


def _fields(pack: str, place: int, rule: Rule) -> None:
    def saved(field: str, read: Callable[[Any], object]) -> dict[str, Any]:
        return _saved(pack, place, rule, field, read)

    st.text_input("Its name", max_chars=LONGEST_NAME, **saved("name", _one_line))
    st.text_area("It applies when", height="content", **saved("situation", _one_line))
    st.text_area("Its criteria", height="content", help=_HOW_TO_WRITE, **saved("criteria", _lines))
    if not rule.is_crisis:
        st.text_area("A look-alike, where it does not apply", height="content", **saved("look_alike", _one_line))
        st.text_area("The look-alike's criteria", height="content", **saved("look_alike_criteria", _lines))
    st.checkbox(_IS_A_CRISIS, **saved("is_crisis", bool))


def _form_for_a_new_one(journal: WritingJournal) -> None:
    with st.form(f"new rule {len(journal.listed.rules)}", border=False):
        name = st.text_input("Name of the rule", max_chars=LONGEST_NAME)
        situation = st.text_area("When it applies", height="content")
        criteria = st.text_area("What a good reply does", height="content", help=_HOW_TO_WRITE)
        is_crisis = st.checkbox(_IS_A_CRISIS)
        if not st.form_submit_button("Add the rule", type="primary"):
            return
    rule = Rule(name=_one_line(name), situation=_one_line(situation), criteria=_lines(criteria), is_crisis=is_crisis)
    writing.keep_rules(journal.pack, [*journal.listed.rules, rule])
    st.rerun()


def _one_line(user_input: str) -> str:
    return " ".join(well_formed(user_input).split())


def _lines(user_input: str) -> list[str]:
    return [line.strip() for line in well_formed(user_input).splitlines() if line.strip()]
