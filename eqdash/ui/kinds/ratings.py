"""A dialogue, and ratings of how one character feels."""

import re
from collections.abc import Sequence

import streamlit as st

from eqdash.analysis import across_runs
from eqdash.analysis.across_runs import RunOnItem
from eqdash.charts import by_topic
from eqdash.tasks.ratings.item import RatingItem
from eqdash.ui import show, text
from eqdash.ui.kinds.base import Numbers, Showing, View

_SPEAKER = re.compile(r"([^:\n]{1,40}): *(.*)", re.DOTALL)


def scenario(item: RatingItem, showing: Showing) -> None:
    text.talk(_turn(line, item.character) for line in item.dialogue.split("\n") if line.strip())
    asked = f": {', '.join(item.ratings)}" if showing.options else ""
    text.note(f"How does {item.character} feel at the end{asked}?")


def _turn(line: str, character: str) -> tuple[str, str, str]:
    match = _SPEAKER.fullmatch(line)
    if not match:
        return "", line, ""
    return match[1], match[2], "subject" if match[1] == character else ""


def reference(item: RatingItem) -> None:
    text.notice("The reference: " + ", ".join(f"{name} {value:g}" for name, value in item.ratings.items()), "good")


def answers(item: RatingItem, numbers: Numbers, key: str, others: Sequence[RunOnItem]) -> None:
    axis = f"How strongly {item.character} feels it"
    bands = across_runs.middle_half(item, others)
    show.chart(by_topic.beside({"Reference": item.ratings, **numbers}, axis, (0, 10), bands), key)


def review(item: RatingItem, key: str) -> dict[str, float]:
    label = {}
    for place, (emotion, rating) in enumerate(item.ratings.items()):
        text.note(emotion)
        label[emotion] = st.slider("Rating", 0.0, 10.0, rating, 0.5, key=f"{key} {place}", label_visibility="collapsed")
    return label


VIEW = View(scenario=scenario, reference=reference, answers=answers, review=review)
