"""One item's must-pass criteria on Items: what was missed, who says so, and a person's way to overrule them."""

import streamlit as st

from eqdash import tasks
from eqdash.analysis import misses, ratings, words
from eqdash.analysis.item_detail import Detail
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import limits
from eqdash.core.records import PEOPLE, digest
from eqdash.store.results import Results
from eqdash.ui import access, text, url
from eqdash.ui import item as draw
from eqdash.workflows import annotating

_NAME = "overruling as"


def draw_for(results: Results, row: RunSummary, detail: Detail) -> None:
    item, judging = detail.item, tasks.task_for(detail.item).judging
    if not judging or not judging.must(item):
        return
    clearance = row.clearance
    unchecked = [one for one in clearance.unchecked if one.item == item.id]
    if unchecked and not row.outdated:
        text.notice(f"Unchecked: {misses.what_to_finish(unchecked)}.", "warning")
    for miss in (miss for miss in clearance.reversed if miss.item == item.id):
        text.notice(
            f"Reversed: {miss.criterion}\n{misses.who([miss.found_by])} first found a miss, and later none.", "warning"
        )
    dismissed = [miss.criterion for miss in clearance.dismissed if miss.item == item.id]

    can_rule = not access.read_only() and annotating.can_rule_on(results, row, item)
    in_doubt = [one for one in judging.must(item) if one in detail.missed or one in dismissed or unchecked]
    for criterion in in_doubt:
        if criterion in detail.missed:
            draw.miss(detail, criterion, _what_people_say(results, row, detail, criterion))
        elif criterion in dismissed:
            reasons = [f"{judge} had found one. {reason}" for judge, reason in detail.reasons_for_a_miss(criterion)]
            ruling = f"Not a miss, by people's ruling: {criterion}"
            text.notice("\n".join([ruling, *reasons, "The judge's score still counts in the mean."]), "neutral")
        else:
            text.note(criterion)
        if can_rule:
            _buttons(results, row, detail, criterion, is_open=criterion not in (*detail.missed, *dismissed))

    met = [criterion for criterion in judging.must(item) if criterion not in in_doubt]
    if met and can_rule:
        with st.expander("Did the judge overlook a miss?", type="compact"):
            for criterion in met:
                text.note(criterion)
                _buttons(results, row, detail, criterion, is_open=False)


def _what_people_say(results: Results, row: RunSummary, detail: Detail, criterion: str) -> str:
    found_by = (miss.found_by for miss in row.clearance.misses if miss[:2] == (detail.item.id, criterion))
    if PEOPLE not in next(found_by, ()):
        return ""
    raters = [rater for rater, own in ratings.on_item(results, row, detail.item.id).items() if criterion in own]
    if len(raters) == 1:
        return f"{raters[0]} rated it a miss."
    return f"Of {words.listing(raters)}, half or more rated it a miss."


def _buttons(results: Results, row: RunSummary, detail: Detail, criterion: str, is_open: bool) -> None:
    """`is_open` means that nobody has a verdict on it, so that a person may rule either way."""
    item, is_missed = detail.item, criterion in detail.missed
    key = digest([row.run_id, item.id, criterion])

    def rule(rater: str, is_a_miss: bool | None) -> None:
        annotating.rule(results, row, item, criterion, rater, is_a_miss)
        # The item stays on the screen, though it may have left the filter.
        url.put_all({"model": row.label, "item": item.id})
        st.rerun()

    # In a form, the name counts as it stands on the screen, with no Enter.
    form = st.form(f"ruling {key}", border=False, enter_to_submit=False)
    with form, st.container(horizontal=True, vertical_alignment="center"):
        name = st.text_input(
            "Your name",
            st.session_state.get(_NAME, ""),
            max_chars=limits.RATER_NAME,
            placeholder="Your name",
            label_visibility="collapsed",
            width=160,
        )
        about = "Most of the people who have rated it decide, and a tie is a miss. It can be taken back."
        is_dismissed = (is_missed or is_open) and st.form_submit_button(
            "Not a miss", icon=":material/check:", help=about
        )
        is_flagged = not is_missed and st.form_submit_button("It is a miss", icon=":material/flag:", help=about)
    if is_dismissed or is_flagged:
        st.session_state[_NAME] = name
        rule(name, is_flagged)

    for rater, is_a_miss in ratings.rulings(results, row, item, criterion).items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.note(f"{rater}: {'a miss' if is_a_miss else 'not a miss'}.")
            if st.button(
                "Take it back", key=f"take back {key} {digest(rater)}", type="tertiary", icon=":material/undo:"
            ):
                rule(rater, None)
