"""The Review page's transcripts and keys. They are fragments, so that a key press loads no run again."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import streamlit as st

from eqdash.analysis import words
from eqdash.analysis.words import DOES_NOT_APPLY
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import Message
from eqdash.core.scales import ONE_TO_FIVE
from eqdash.review.sessions import RatingSession, VotingSession
from eqdash.ui import conversation, keyboard, kinds, shell, text, url

# A sitting's goal, in transcripts or votes.
ROUND = 30
ANSWERS = {1: "Not at all", 2: "Barely", 3: "Just enough", 4: "Mostly", 5: "Fully"}
_ANSWER_BY_SCORE = {ONE_TO_FIVE.out_of_ten(key): answer for key, answer in ANSWERS.items()}
_CHOICES: list[tuple[Literal["first", "tie", "second"], str]] = [
    ("first", "A is better"),
    ("second", "B is better"),
    ("tie", "About the same"),
]


class Key(NamedTuple):
    label: str
    action: Callable[[], None]


def _listen(benchmark: Benchmark, session: RatingSession | VotingSession, answers: dict[str, Key]) -> dict[str, Key]:
    """Act on the keys that have been pressed, and give all that can be."""
    keys = answers | {"u": Key("Undo", session.undo), "s": Key("Skip", session.skip)}
    purpose = f"{type(session).__name__} {benchmark.name} {session.rater}"
    keyboard.listen({key: partial(_reported, shortcut.action) for key, shortcut in keys.items()}, purpose)
    return keys


def _reported(action: Callable[[], None]) -> None:
    """An error in a callback would otherwise show as a traceback."""
    try:
        action()
    except UserError as error:
        st.session_state["not saved"] = str(error)


def _buttons(keys: dict[str, Key], which: str) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for key in which:
            label, action = keys[key]
            st.button(f"`{key.upper()}` {label}", key=f"press-{key}", on_click=_reported, args=(action,))


def _progress(benchmark: Benchmark, session: RatingSession | VotingSession, what: str) -> None:
    if benchmark.is_pack and shell.store().benchmark(benchmark.name).items() != benchmark.items():
        st.rerun()
    done, goal = session.done, min(session.total, ROUND * (session.done // ROUND + 1))
    enough = "\nThat is enough for a first look at the agreement." if done >= ROUND else ""
    text.headline(f"{session.rater} has {what} {done:,} of {goal:,} on {benchmark.title}.{enough}")
    st.progress(done / max(goal, 1))
    # The box is there either way, so that what follows keeps its place.
    with st.container():
        text.notice(st.session_state.pop("not saved", ""), "bad")


def _transcript(messages: Sequence[Message]) -> None:
    """Draw the transcript as a judge sees it: without a simulated person's thoughts, and with real text masked."""
    blind = [message._replace(feelings=None, thought="") for message in messages]
    st.html(f'<div class="eq-review" tabindex="0"><div class="eq-talk">{conversation.bubbles(blind)}</div></div>')


def _the_end(
    benchmark: Benchmark, session: RatingSession | VotingSession, keys: dict[str, Key], page: str, label: str
) -> None:
    skipped = session.total - session.done
    text.notice(f"That is all of them{f', but for {skipped:,} that you skipped' if skipped else ''}.", "good")
    with st.container(horizontal=True):
        if st.button(label, type="primary", key="the end"):
            url.go(page, benchmark=benchmark.name, judge="people" if page == "compare" else None)
        _buttons(keys, "u")


@st.fragment
@shell.reporting()
def rating(benchmark: Benchmark, session: RatingSession) -> None:
    answers = {
        str(key): Key(label, partial(session.rate, ONE_TO_FIVE.out_of_ten(key))) for key, label in ANSWERS.items()
    }
    answers["0"] = Key(DOES_NOT_APPLY, partial(session.rate, None))
    keys = _listen(benchmark, session, answers)
    current = session.current()
    _progress(benchmark, session, "rated")
    if current is None:
        _the_end(benchmark, session, keys, "judges", "See which judge agrees")
        return
    drawn, criterion = current
    left, right = st.columns(2, gap="medium")
    with left:
        _transcript(drawn.sides[0].blind_transcript(drawn.item))
    with right:
        st.html(
            f'<p class="eq-note">How far is this true of the assistant?</p>'
            f'<p class="eq-asked">{text.escaped(_worded(criterion))}</p>'
        )
        condition = drawn.conditions.get(criterion)
        with st.container():
            text.note(f"It applies only when {condition.rstrip('.')}." if condition else "")
        _buttons(keys, "123450" if condition else "12345")
        _buttons(keys, "us")
        given = {name: rated.score for name, rated in drawn.rated_by(session.rater).items()}
        text.boxes(text.escaped(_worded(name)) + _state(name, criterion, given) for name in drawn.criteria)
        kinds.of(drawn.item).backstory(masking.masked_item(drawn.item), True)
        kinds.of(drawn.item).policy(drawn.item)


def _worded(criterion: str) -> str:
    """EQ-Bench 3 names its criteria with underscores."""
    return words.dimension(criterion) if " " not in criterion else criterion


def _state(criterion: str, current: str, given: dict[str, float | None]) -> str:
    if criterion not in given:
        return text.tag("Now", "info") if criterion == current else ""
    score = given[criterion]
    return text.tag(DOES_NOT_APPLY if score is None else _ANSWER_BY_SCORE.get(score, f"{score:.3g} / 10"), "neutral")


@st.fragment
@shell.reporting()
def voting(benchmark: Benchmark, session: VotingSession) -> None:
    answers = {str(key): Key(label, partial(session.vote, choice)) for key, (choice, label) in enumerate(_CHOICES, 1)}
    keys = _listen(benchmark, session, answers)
    pair = session.current()
    _progress(benchmark, session, "voted on")
    if pair is None:
        _the_end(benchmark, session, keys, "compare", "See the win shares")
        return
    _buttons(keys, "123us")
    for column, title, side in zip(st.columns(2, gap="medium"), "AB", (pair.first, pair.second), strict=True):
        with column:
            text.heading(title)
            _transcript(side.blind_transcript(pair.item))
    kinds.of(pair.item).backstory(masking.masked_item(pair.item), True)
    kinds.of(pair.item).reference(pair.item)
