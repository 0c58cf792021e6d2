"""A story, and a judge's scores for it."""

from collections.abc import Sequence

import streamlit as st

from eqdash.analysis.across_runs import RunOnItem
from eqdash.charts import by_topic
from eqdash.tasks.stories import StoryItem, lower_is_better
from eqdash.ui import show, text
from eqdash.ui.kinds.base import Numbers, Showing, View


def scenario(item: StoryItem, showing: Showing) -> None:
    with st.expander("The writing task", type="compact"):
        text.plain(item.task)
    text.note(f"The story, by {item.dimension}:")
    text.reply(item.story)


def answers(item: StoryItem, numbers: Numbers, key: str, others: Sequence[RunOnItem]) -> None:
    lower = lower_is_better(item)
    for scores in numbers.values():
        named = {f"{name}{' ↓' if lower[name] else ''}": score for name, score in scores.items()}
        show.chart(by_topic.bars(named, "The judge's score (↓ lower is better)", (0, 10)), key)


VIEW = View(scenario=scenario, answers=answers)
