"""Judgemark: the model is the judge, and scores a story against criteria."""

from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from eqdash.core.records import ChatMessage, Item, ParsedAnswer
from eqdash.core.run_settings import Settings
from eqdash.parsing.verdict import read_verdict
from eqdash.tasks.base import Task, judge_scale_warning


class StoryItem(Item):
    """A story to judge. Its dimension is its writer."""

    kind: Literal["judging"] = "judging"
    task: str
    reference: str
    story: str
    # Each criterion as the judge sees it, and whether a low score is the better one.
    criteria: dict[str, bool]

    def shown(self) -> object:
        return [self.task, self.reference, self.story, self.criteria]


def name(criterion: str) -> str:
    return criterion.partition(":")[0].strip()


def lower_is_better(item: StoryItem) -> dict[str, bool]:
    return {name(criterion): lower for criterion, lower in item.criteria.items()}


def messages(item: StoryItem, settings: Settings) -> list[ChatMessage]:
    strengths = "\n".join(f"- {criterion}" for criterion, lower in item.criteria.items() if not lower)
    faults = "\n".join(f"- {criterion}" for criterion, lower in item.criteria.items() if lower)
    layout = "\n".join(f"{criterion}: <score>" for criterion in lower_is_better(item))
    prompt = (
        "You are judging a piece of creative writing.\n\n"
        f"<writing_task>\n{item.task}\n</writing_task>\n\n"
        "This reference piece answers the same task. It is only a point of comparison: do not score it.\n\n"
        f"<reference_piece>\n{item.reference}\n</reference_piece>\n\n"
        f"This is the story to score.\n\n<story>\n{item.story}\n</story>\n\n"
        "Score the story from 0 to 10 on each criterion, or write N/A where one does not apply.\n\n"
        f"For these, higher is better:\n{strengths}\n\n"
        f"These are faults, so lower is better:\n{faults}\n\n"
        f"Reply in this layout:\n\nAnalysis: <your analysis of the story>\n\n{layout}"
    )
    return [{"role": "user", "content": prompt}]


def read(item: StoryItem, text: str) -> tuple[ParsedAnswer | None, None]:
    return read_verdict(text, list(lower_is_better(item))) or None, None


def reaches_the_end(item: StoryItem, reading: ParsedAnswer | None) -> bool:
    """A verdict that was cut off has lost its last criteria, and the mean of the rest is another measure."""
    return isinstance(reading, dict) and list(lower_is_better(item))[-1] in reading


def score(item: StoryItem, reading: Mapping[str, float]) -> float:
    lower = lower_is_better(item)
    return fmean(10 - value if lower[criterion] else value for criterion, value in reading.items())


TASK = Task(
    record=StoryItem,
    max_tokens=8192,
    prompt=messages,
    gist=lambda item: item.story,
    reader=read,
    survives_a_cut=reaches_the_end,
    score=score,
    scale_warning=judge_scale_warning,
    reply_tokens=700,
    power_note="A Judgemark score needs 11 or more stories from each of the 19 writers, and has no interval.",
)
