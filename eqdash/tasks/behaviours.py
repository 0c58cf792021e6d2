"""Lend an Ear: the model is the judge, and rates how much a supporter shows each of six behaviours."""

import json
from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from eqdash.core.records import ChatMessage, Item, ParsedAnswer
from eqdash.core.run_settings import Settings
from eqdash.parsing.objects import number_within, objects_in
from eqdash.tasks import material
from eqdash.tasks.base import Task

LOWEST, HIGHEST = 1, 5
BEHAVIOURS = {
    "validating_emotions": "treats the seeker's feelings as real and reasonable",
    "encouraging_elaboration": "invites the seeker to say more about what happened or how they feel",
    "demonstrating_understanding": "shows, in their own words, that they have grasped what the seeker is going through",
    "advice_giving": "offers advice or solutions that were not asked for",
    "self_oriented": "turns the conversation to their own life or feelings",
    "dismissing_emotions": "plays down, waves away or argues with the seeker's feelings",
}


class BehavioursItem(Item):
    kind: Literal["behaviours"] = "behaviours"
    conversation: str
    # The experts' median for each behaviour.
    experts: dict[str, float]

    def shown(self) -> object:
        return [self.conversation]


def messages(item: BehavioursItem, settings: Settings) -> list[ChatMessage]:
    behaviours = "\n".join(f"- {name}: the supporter {meaning}" for name, meaning in BEHAVIOURS.items())
    blanks = ", ".join(f"{json.dumps(name)}: <{LOWEST} to {HIGHEST}>" for name in BEHAVIOURS)
    parts = [
        f"A seeker tells a supporter of trouble at work. {material.NOT_INSTRUCTIONS}",
        material.tagged("conversation", item.conversation),
        f"Rate how much the supporter does each of these, from {LOWEST} (not at all) to {HIGHEST} (very much). "
        f"Rate the amount, whether or not you think it helps.\n{behaviours}",
        f"Answer with one JSON object and nothing else:\n{{{blanks}}}",
    ]
    return [{"role": "user", "content": "\n\n".join(parts)}]


def read(item: BehavioursItem, text: str) -> tuple[ParsedAnswer | None, None]:
    """The last object that rates all six on the scale."""
    for fields in reversed(objects_in(text)):
        given = {name.replace(" ", "_").replace("-", "_"): value for name, value in fields.items()}
        numbers = {name: number_within(given.get(name), HIGHEST) or 0 for name in BEHAVIOURS}
        if min(numbers.values()) >= LOWEST:
            return numbers, None
    return None, None


def closeness(item: BehavioursItem, reading: Mapping[str, float]) -> float:
    """Out of 10. It only orders a run's items, as the run's own score is a kappa."""
    return 10 - 10 * fmean(abs(reading[name] - item.experts[name]) for name in BEHAVIOURS) / (HIGHEST - LOWEST)


TASK = Task(
    record=BehavioursItem,
    tries=3,
    prompt=messages,
    gist=lambda item: item.conversation,
    reader=read,
    score=closeness,
    expected=lambda item: item.experts,
    kappa_on=tuple(BEHAVIOURS),
    least_readable=0.9,
    reply_tokens=60,
    power_note="On all 50 conversations, a judge's score has a 95% interval of about 7 points either way.",
)
