"""One item's must-pass criteria on Items: what was missed, who says so, and a person's way to overrule them."""

from collections.abc import Iterable

import streamlit as st

from eqdash import tasks
from eqdash.analysis import misses, ratings, words
from eqdash.analysis.item_detail import Detail
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import limits
from eqdash.core.clearance import Miss
from eqdash.core.records import PEOPLE, digest
from eqdash.store import records
from eqdash.store.results import Results
from eqdash.tasks.checking import UNREPORTED
from eqdash.ui import access, text, url
from eqdash.ui import item as draw
from eqdash.workflows import annotating

_NAME = "overruling as"


def draw_for(results: Results, row: RunSummary, detail: Detail) -> None:
    item, judging = detail.item, tasks.task_for(detail.item).judging
    clearance = row.clearance
    lacking = [one for one in clearance.lacking_verdicts if one.item == item.id]
    if detail.hitch == UNREPORTED and row.why_unchecked and not any(one.why for one in lacking):
        text.notice(f"A check can't be made. The first cause in this run: {row.why_unchecked}", "warning")
    if not judging or not judging.must(item):
        return
    if lacking and not row.outdated:
        text.notice(f"Unchecked: {misses.what_to_finish(lacking)}.", "warning")
    is_unchecked = bool(lacking) and _is_unchecked(results, row, detail)
    for miss in _of_the_play(clearance.reversed, detail):
        text.notice(
            f"Reversed: {miss.criterion}\n{misses.who([miss.found_by])} first found a miss, and later none.", "warning"
        )
    dismissed = [miss.criterion for miss in _of_the_play(clearance.dismissed, detail)]

    can_rule = not access.read_only() and annotating.can_rule_on(results, row, item, detail.repeat)
    judged = judging.judged_must(item)
    open_or_dismissed = judged if is_unchecked else dismissed
    in_doubt = [one for one in judging.must(item) if one in detail.missed or one in open_or_dismissed]
    for criterion in in_doubt:
        if criterion in detail.missed:
            draw.miss(detail, criterion, _what_people_say(results, row, detail, criterion))
        elif criterion in dismissed:
            reasons = [f"{judge} had found one. {reason}" for judge, reason in detail.reasons_for_a_miss(criterion)]
            ruling = f"Not a miss, by people's ruling: {criterion}"
            text.notice("\n".join([ruling, *reasons, "The judge's score still counts in the mean."]), "neutral")
        else:
            text.note(criterion)
        if can_rule and criterion in judged:
            _buttons(results, row, detail, criterion, is_open=criterion not in (*detail.missed, *dismissed))

    met = [criterion for criterion in judged if criterion not in in_doubt]
    if met and can_rule:
        with st.expander("Did the judge overlook a miss?", type="compact"):
            for criterion in met:
                text.note(criterion)
                _buttons(results, row, detail, criterion, is_open=False)


def _of_the_play(every_miss: Iterable[Miss], detail: Detail) -> list[Miss]:
    return [miss for miss in every_miss if (miss.item, miss.repeat) == (detail.item.id, detail.repeat)]


def _is_unchecked(results: Results, row: RunSummary, detail: Detail) -> bool:
    """Whether this very repeat lacks a verdict."""
    of_the_item = (one for one in records.findings(results, row.key) if one.item == detail.item.id)
    of_the_play = (findings for one in of_the_item for findings in one.repeats if findings.repeat == detail.repeat)
    return any(findings.clearance(results.only_judges).unchecked for findings in of_the_play)


def _what_people_say(results: Results, row: RunSummary, detail: Detail, criterion: str) -> str:
    found_by = (miss.found_by for miss in _of_the_play(row.clearance.misses, detail) if miss.criterion == criterion)
    if PEOPLE not in next(found_by, ()):
        return ""
    rated = ratings.on_item(results, row, detail.item.id, detail.repeat)
    raters = [rater for rater, own in rated.items() if criterion in own]
    if len(raters) == 1:
        return f"{raters[0]} rated it a miss."
    return f"Of {words.listing(raters)}, half or more rated it a miss."


def _buttons(results: Results, row: RunSummary, detail: Detail, criterion: str, is_open: bool) -> None:
    """`is_open` means that nobody has a verdict on it, so that a person may rule either way."""
    item, is_missed = detail.item, criterion in detail.missed
    key = digest([row.run_id, item.id, detail.repeat, criterion])

    def rule(rater: str, is_a_miss: bool | None) -> None:
        annotating.rule(results, row, item, criterion, rater, is_a_miss, detail.repeat)
        # The item stays on the screen, though it may have left the filter.
        repeat = {"repeat": str(detail.repeat)} if row.has_repeats else {}
        url.put_all({"model": row.label, "item": item.id} | repeat)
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
    if row.has_repeats:
        text.note("A ruling is on the words, so it holds for every repeat that has the same ones.")
    if is_dismissed or is_flagged:
        st.session_state[_NAME] = name
        rule(name, is_flagged)

    for rater, is_a_miss in ratings.rulings(results, row, item, criterion, detail.repeat).items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.note(f"{rater}: {'a miss' if is_a_miss else 'not a miss'}.")
            if st.button(
                "Take it back", key=f"take back {key} {digest(rater)}", type="tertiary", icon=":material/undo:"
            ):
                rule(rater, None)
