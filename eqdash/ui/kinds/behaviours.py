"""A supportive conversation, and a judge's ratings of it beside the experts'."""

import re
from collections.abc import Sequence

from eqdash.analysis import words
from eqdash.analysis.across_runs import RunOnItem
from eqdash.charts import by_topic
from eqdash.tasks.behaviours import HIGHEST, LOWEST, BehavioursItem
from eqdash.ui import show, text
from eqdash.ui.kinds.base import Numbers, Showing, View


def scenario(item: BehavioursItem, showing: Showing) -> None:
    _, *parts = re.split(r"(?m)^(Seeker|Supporter):", item.conversation)
    turns = zip(parts[::2], parts[1::2], strict=True)
    text.talk((speaker, words, "subject" if speaker == "Supporter" else "") for speaker, words in turns)


def answers(item: BehavioursItem, numbers: Numbers, key: str, others: Sequence[RunOnItem]) -> None:
    series = {
        who: {words.dimension(name): rating for name, rating in ratings.items()}
        for who, ratings in {"Reference": item.experts, **numbers}.items()
    }
    show.chart(by_topic.beside(series, "How much the supporter shows it", (LOWEST, HIGHEST)), key)
    text.note("The reference is the median of three experts.")


VIEW = View(scenario=scenario, answers=answers)
