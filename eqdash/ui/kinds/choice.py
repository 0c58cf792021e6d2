"""A question with its options."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from eqdash.analysis.across_runs import RunOnItem
from eqdash.charts import by_topic
from eqdash.tasks.choice.item import ChoiceItem, SecondQuestion
from eqdash.ui import show, text
from eqdash.ui.kinds.base import Showing, View
from eqdash.ui.text import escaped


def scenario(item: ChoiceItem, showing: Showing) -> None:
    parts: list[ChoiceItem | SecondQuestion] = [item, item.second] if item.second else [item]
    for place, part in enumerate(parts):
        text.plain(part.question)
        if showing.options:
            picked = {who: str(answer).split("+")[place] for who, answer in showing.picked.items() if answer}
            text.boxes(_option(part, label, showing.right_answer, picked) for label in part.options)


def _option(part: ChoiceItem | SecondQuestion, label: str, reveal: bool, picked: dict[str, str]) -> str:
    tags = text.tag("✓ Right answer", "good") if reveal and label == part.answer else ""
    tags += "".join(text.tag(who, "info") for who, chosen in picked.items() if chosen == label)
    return f"<b>{escaped(label)}</b>&ensp;{escaped(part.options[label])}{tags}"


def everyone(runs: Sequence[RunOnItem]) -> None:
    counts = Counter(sorted(run.answer or "No reading" for run in runs))
    show.chart(by_topic.bars(counts, "Runs that chose it", (0, len(runs))), "everyone")


def review(item: ChoiceItem, key: str) -> str:
    return st.segmented_control("The right answer", list(item.options), default=item.answer, required=True, key=key)


VIEW = View(scenario=scenario, everyone=everyone, review=review)
