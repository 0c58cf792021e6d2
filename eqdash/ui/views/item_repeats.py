"""An item's repeats on Items: those that failed beside those that passed, and the choice of one to read whole."""

from collections.abc import Sequence

import streamlit as st

from eqdash.analysis import items, side_by_side, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.side_by_side import Alike, Outcome
from eqdash.store.results import Results
from eqdash.ui import access, text, url
from eqdash.ui.text import Tone, escaped

_COLUMNS: dict[Outcome, tuple[str, str, Tone]] = {
    "failed": ("Failed", "✗ ", "bad"),
    "passed": ("Passed", "✓ ", "good"),
    "no verdict": ("No verdict", "", "neutral"),
}
# The cards in a column, those of them that show before it is unfolded, and the characters of each message.
_MOST_CARDS, _CARDS_SHOWN, _MESSAGE_LENGTH = 50, 4, 600


def choose(results: Results, row: RunSummary, item_id: str, default: int) -> int:
    """The repeat to show in full."""
    every_repeat = items.repeats(results, row.key)[item_id]
    if len(every_repeat) == 1:
        return every_repeat[0].repeat
    in_order = sorted(every_repeat, key=lambda play: play.repeat)
    options = {str(play.repeat): f"{play.repeat}: {play.result}" for play in in_order}
    return int(url.select("Repeat", "repeat", options, str(default), width=190))


def side_by_side_for(results: Results, row: RunSummary, item_id: str, line: float) -> None:
    if len(items.repeats(results, row.key)[item_id]) == 1:
        return
    groups = side_by_side.of(results, row, item_id, line, access.sees_real_text())
    columns = []
    for outcome, (title, sign, tone) in _COLUMNS.items():
        own = [group for group in groups if group.outcome == outcome]
        if not own:
            continue
        cards = [_card(group, sign, tone) for group in own[:_MOST_CARDS]]
        if len(own) > _MOST_CARDS:
            cards.append(f'<p class="eq-note">The menu of repeats has the other {len(own) - _MOST_CARDS:,}.</p>')
        if not results.benchmark.task.scores_the_model and outcome == "no verdict":
            title = "Read"
        heading = f"<b>{title}: {sum(len(group.repeats) for group in own):,}</b>"
        columns.append(f"<section>{heading}{_stacked(cards)}</section>")
    text.heading("Its repeats, side by side")
    st.html(f'<div class="eq-repeats">{"".join(columns)}</div>')


def _stacked(cards: Sequence[str]) -> str:
    shown = f'<div class="eq-talk">{"".join(cards[:_CARDS_SHOWN])}</div>'
    if len(cards) <= _CARDS_SHOWN:
        return shown
    rest = f'<div class="eq-talk">{"".join(cards[_CARDS_SHOWN:])}</div>'
    return f"{shown}<details><summary>Show the rest</summary>{rest}</details>"


def _card(group: Alike, sign: str, tone: Tone) -> str:
    lines = [f"<b>{_numbers(group.repeats)}</b>{text.tag(sign + group.result, tone)}"]
    for message in group.said:
        excerpt = escaped(words.clipped(message.text, _MESSAGE_LENGTH) or "(no text)")
        if message.role == "assistant":
            lines.append(f"<p>{excerpt}</p>")
        else:
            lines.append(f"<p><i>Person: {excerpt}</i></p>")
    return f'<div class="eq-option">{"".join(lines)}</div>'


def _numbers(repeats: Sequence[int]) -> str:
    if len(repeats) == 1:
        return f"Repeat {repeats[0]}"
    return f"Repeats {words.listing(map(str, sorted(repeats)), 8)}"
