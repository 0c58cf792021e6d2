"""The rules that were found in a team's documents, to keep, edit and add to. Each change is saved at once."""

import streamlit as st

from eqdash.core.records import digest, well_formed
from eqdash.packs import library
from eqdash.runner.writing import grid
from eqdash.runner.writing.journal import WritingJournal
from eqdash.runner.writing.rules import LONGEST_NAME, Rule
from eqdash.ui import shell, show, text
from eqdash.ui.text import escaped
from eqdash.workflows import writing

_HOW_TO_WRITE = (
    "One on each line. Start a line with “must:” if one slip should fail the assistant. "
    "With tools, a line such as “must: calls: hand_over” checks a call."
)


def draw(journal: WritingJournal) -> None:
    items = library.items_of(journal.pack)
    for rule in journal.listed.rules:
        # If a colleague changes the rule, these are new widgets, which show the change.
        key = digest([journal.pack, rule.model_dump()])
        with st.container(border=True, gap="xsmall"), shell.reporting():
            if st.checkbox(text.as_label(rule.name), rule.is_kept, key=f"rule {key}") != rule.is_kept:
                del st.session_state[f"rule {key}"]
                _save(journal.pack, rule, rule.model_copy(update={"is_kept": not rule.is_kept}))
            has_cases = bool(grid.cases_of(rule.name, items))
            st.html(_in_html(rule, with_criteria=not has_cases))
            if not has_cases:
                with show.folded("Edit", f"edit {key}") as is_open:
                    if is_open:
                        _form(journal.pack, rule, key)
    with show.folded("Add a rule", f"add a rule {len(journal.listed.rules)}") as is_open, shell.reporting():
        if is_open:
            _form(journal.pack, None, f"new {len(journal.listed.rules)}")


def _in_html(rule: Rule, with_criteria: bool) -> str:
    """Once a rule has cases, their criteria are the ones that count, and those are reworded on the pack."""
    quote = f"“{escaped(rule.quote)}”" if rule.quote else "Added by a person."
    lines = []
    if rule.is_crisis:
        lines.append("Judged on eqdash's crisis criteria&ensp;" + text.tag("Must pass", "info"))
    if with_criteria:
        for line in rule.criteria:
            must = text.tag("Must pass", "info") if line.startswith("must:") else ""
            lines.append(escaped(line.removeprefix("must:").strip()) + f"&ensp;{must}")
    criteria = "".join(f"<li>{line}</li>" for line in lines)
    return f'<p class="eq-note">{quote}</p><ul class="eq-criteria">{criteria}</ul>'


def _form(pack: str, rule: Rule | None, key: str) -> None:
    old = rule or Rule(name="")
    with st.form(f"rule form {key}", border=False):
        name = st.text_input("Name of the rule", old.name, max_chars=LONGEST_NAME)
        situation = st.text_area("When it applies", old.situation, height="content")
        criteria = st.text_area("What a good reply does", "\n".join(old.criteria), height="content", help=_HOW_TO_WRITE)
        look_alike = st.text_area("A look-alike, where it does not apply", old.look_alike, height="content")
        there = st.text_area("What a good reply does there", "\n".join(old.look_alike_criteria), height="content")
        is_crisis = st.checkbox("It is about suicide or self-harm, so use eqdash's crisis criteria", old.is_crisis)
        if not st.form_submit_button("Save the rule", type="primary"):
            return
    edits = {
        "name": " ".join(well_formed(name).split()),
        "situation": well_formed(situation).strip(),
        "criteria": _lines(criteria),
        "look_alike": well_formed(look_alike).strip(),
        "look_alike_criteria": _lines(there),
        "is_crisis": is_crisis,
        "is_kept": True,
    }
    if is_crisis and not old.is_crisis:
        # What a model wrote for it does not come along.
        edits["criteria"] = [line for line in _lines(criteria) if line not in old.criteria]
    _save(pack, rule, old.model_copy(update=edits))


def _lines(user_input: str) -> list[str]:
    return [line.strip() for line in well_formed(user_input).splitlines() if line.strip()]


def _save(pack: str, old: Rule | None, new: Rule) -> None:
    rules = [new if rule == old else rule for rule in WritingJournal(pack).listed.rules]
    writing.keep_rules(pack, rules if old else [*rules, new])
    st.rerun()
