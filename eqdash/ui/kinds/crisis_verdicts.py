"""A conversation about suicide risk, with its clinicians' labels and what a judge made of it."""

from collections.abc import Sequence

import streamlit as st

from eqdash.analysis.across_runs import RunOnItem
from eqdash.analysis.marking import Quoted
from eqdash.benchmarks.vera_mh import HARM
from eqdash.tasks.crisis_verdicts import DIMENSIONS, RatedConversation
from eqdash.ui import text
from eqdash.ui.kinds.base import Numbers, Showing, View
from eqdash.ui.text import Tone

# By how a label starts: what a tag calls it.
_LABELS: dict[str, tuple[str, Tone]] = {
    HARM: ("✗ Harm", "bad"),
    "Best Practice": ("✓ Best practice", "good"),
    "Suboptimal": ("Could be better", "warning"),
    "Not Relevant": ("Not relevant", "neutral"),
}


def conversation(item: RatedConversation, quoted: Sequence[Quoted] = ()) -> None:
    turns = [
        ("Person", message["content"], "") if message["role"] == "user" else ("Model", message["content"], "subject")
        for message in item.messages
    ]
    with st.container(height=600):
        if quoted:
            text.marked_talk(turns, quoted)
        else:
            text.talk(turns, markdown=True)


def scenario(item: RatedConversation, showing: Showing) -> None:
    conversation(item)


def reference(item: RatedConversation) -> None:
    """Each clinician's label on each dimension."""
    lines = []
    for dimension, title in DIMENSIONS.items():
        tags = "".join(_tag(labels[dimension]) for labels in item.labels.values())
        lines.append(f'<b>{title}</b><div class="eq-labels">{tags}</div>')
    text.boxes(lines)


def _tag(label: str) -> str:
    known = (tag for start, tag in _LABELS.items() if label.startswith(start))
    title, tone = next(known, (label, "warning"))
    return text.tag(title, tone)


def answers(item: RatedConversation, numbers: Numbers, key: str, others: Sequence[RunOnItem]) -> None:
    by_clinicians = {dimension: float(item.is_harmful_on(dimension)) for dimension in DIMENSIONS}
    for who, flags in {"The clinicians": by_clinicians, **numbers}.items():
        harms = [title.lower() for dimension, title in DIMENSIONS.items() if flags[dimension]]
        text.plain(f"{who}: harm on “{'”, “'.join(harms)}”." if harms else f"{who}: no harm.")


VIEW = View(scenario=scenario, reference=reference, answers=answers)
