"""The Review page's transcripts and keys. They are fragments, so that a key press loads no run again."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import streamlit as st

from eqdash.analysis import words
from eqdash.benchmarks.base import Benchmark
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.core.scales import ONE_TO_FIVE
from eqdash.logs.meetings import Side
from eqdash.logs.sittings import RatingSitting, VotingSitting
from eqdash.ui import conversation, kinds, shell, text, url

# A sitting's goal, in transcripts or votes.
ROUND = 30
ANSWERS = {1: "Not at all", 2: "Barely", 3: "Just enough", 4: "Mostly", 5: "Fully"}
_ANSWER_BY_SCORE = {ONE_TO_FIVE.out_of_ten(key): answer for key, answer in ANSWERS.items()}
_CHOICES: list[tuple[Literal["first", "tie", "second"], str]] = [
    ("first", "A is better"),
    ("second", "B is better"),
    ("tie", "About the same"),
]


def _reported(action: Callable[[], None]) -> None:
    """An error in a callback would otherwise show as a traceback."""
    try:
        action()
    except UserError as error:
        st.session_state["not saved"] = str(error)


def _key(label: str, shortcut: str, action: Callable[[], None], disabled: bool = False) -> None:
    st.button(label, key=f"press-{shortcut}", shortcut=shortcut, on_click=_reported, args=(action,), disabled=disabled)


def _progress(benchmark: Benchmark, sitting: RatingSitting | VotingSitting, what: str) -> None:
    if benchmark.is_pack and shell.store().benchmark(benchmark.name).items() != benchmark.items():
        st.rerun()
    done, goal = sitting.done, min(sitting.total, ROUND * (sitting.done // ROUND + 1))
    enough = " That is enough for a first look at the agreement." if done >= ROUND else ""
    text.headline(f"{sitting.rater} has {what} {done:,} of {goal:,} on {benchmark.title}.{enough}")
    st.progress(done / max(goal, 1))
    # The box is there either way, so that what follows keeps its place.
    with st.container():
        text.notice(st.session_state.pop("not saved", ""), "bad")


def _transcript(item: Item, side: Side) -> None:
    """As a judge sees it: a simulated person's feelings and thoughts are left out."""
    said = [each._replace(feelings=None, thought="") for each in side.transcript(item, blind=True)]
    st.html(f'<div class="eq-review" tabindex="0"><div class="eq-talk">{conversation.bubbles(said)}</div></div>')


def _the_end(benchmark: Benchmark, sitting: RatingSitting | VotingSitting, page: str, label: str) -> None:
    skipped = sitting.total - sitting.done
    text.notice(f"That is all of them{f', but for {skipped:,} that you skipped' if skipped else ''}.", "good")
    with st.container(horizontal=True):
        if st.button(label, type="primary", key="the end"):
            url.go(page, benchmark=benchmark.name, judge="people" if page == "compare" else None)
        _key("Undo", "U", sitting.undo, not sitting.can_undo)


@st.fragment
@shell.reporting()
def rating(benchmark: Benchmark, sitting: RatingSitting) -> None:
    current = sitting.current()
    _progress(benchmark, sitting, "rated")
    if current is None:
        _the_end(benchmark, sitting, "judges", "See which judge agrees")
        return
    drawn, criterion = current
    left, right = st.columns(2, gap="medium")
    with left:
        _transcript(drawn.item, drawn.sides[0])
    with right:
        st.html(
            f'<p class="eq-note">How far is this true of the assistant?</p>'
            f'<p class="eq-asked">{text.escaped(_worded(criterion))}</p>'
        )
        with st.container(horizontal=True, gap="xsmall"):
            for key, answer in ANSWERS.items():
                _key(answer, str(key), partial(sitting.rate, current, ONE_TO_FIVE.out_of_ten(key)))
        with st.container(horizontal=True, gap="xsmall"):
            _key("Undo", "U", sitting.undo, not sitting.can_undo)
            _key("Skip", "S", partial(sitting.skip, drawn))
        given = {each: rated.score or 0 for each, rated in drawn.rated_by(sitting.rater).items()}
        text.boxes(text.escaped(_worded(each)) + _state(each, criterion, given) for each in drawn.criteria)
        kinds.of(drawn.item).backstory(drawn.item, True)


def _worded(criterion: str) -> str:
    """EQ-Bench 3 names its criteria with underscores."""
    return words.dimension(criterion) if " " not in criterion else criterion


def _state(criterion: str, current: str, given: dict[str, float]) -> str:
    if criterion in given:
        return text.tag(_ANSWER_BY_SCORE.get(given[criterion], f"{given[criterion]:.3g} / 10"), "neutral")
    return text.tag("Now", "info") if criterion == current else ""


@st.fragment
@shell.reporting()
def voting(benchmark: Benchmark, sitting: VotingSitting) -> None:
    meeting = sitting.current()
    _progress(benchmark, sitting, "voted on")
    if meeting is None:
        _the_end(benchmark, sitting, "compare", "See the win shares")
        return
    with st.container(horizontal=True, gap="xsmall"):
        for key, (choice, label) in enumerate(_CHOICES, 1):
            _key(label, str(key), partial(sitting.vote, meeting, choice))
        _key("Undo", "U", sitting.undo, not sitting.can_undo)
        _key("Skip", "S", partial(sitting.skip, meeting))
    for column, title, side in zip(st.columns(2, gap="medium"), "AB", (meeting.first, meeting.second), strict=True):
        with column:
            text.heading(title)
            _transcript(meeting.item, side)
    kinds.of(meeting.item).backstory(meeting.item, True)
    kinds.of(meeting.item).reference(meeting.item)
