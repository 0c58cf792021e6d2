"""Rate how strongly a character feels each of a few emotions, from 0 to 10."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from eqdash.core import lookups
from eqdash.core.records import Answer, ChatMessage, ParsedAnswer
from eqdash.core.run_settings import Settings
from eqdash.parsing.ratings import read_ratings
from eqdash.tasks.base import FAIL_LINE, RANKED_SHARE, Task
from eqdash.tasks.ratings.item import RatingItem
from eqdash.tasks.ratings.layout import LAYOUT

# The revised pass counts only if it has this share of the first pass's readable items.
REVISED_SHARE = 0.95
# What one baseline gives every emotion.
CONSTANT = 3.0


def messages(item: RatingItem, settings: Settings) -> list[ChatMessage]:
    given = item.revision_prompt if settings.revise else item.prompt
    return [{"role": "user", "content": given or _prompt(item, settings.revise)}]


def _prompt(item: RatingItem, revise: bool) -> str:
    """Small models follow the layout more often when it has placeholders and they are told how to start."""
    layout = "\n".join(f"{emotion}: <score>" for emotion in item.ratings)
    closing = f'Write all {len(item.ratings)} lines, starting with "{next(iter(item.ratings))}:".'
    if revise:
        layout = f"First pass:\n{layout}\n\nCritique: <what you may have misjudged>\n\nRevised:\n{layout}"
        closing = "Write all three parts."
    return (
        f"Read this conversation.\n\n{item.dialogue}\n\n"
        f"How strongly does {item.character} feel each emotion below when it ends? "
        "Score each from 0 to 10, where a higher score is a stronger feeling. "
        f"Fill in your scores in this layout, and add nothing else:\n\n{layout}\n\n{closing}"
    )


def read(item: RatingItem, text: str) -> tuple[ParsedAnswer | None, ParsedAnswer | None]:
    return read_ratings(text, list(item.ratings))


def expected(item: RatingItem) -> dict[str, float]:
    return item.ratings


def score(item: RatingItem, reading: Mapping[str, float]) -> float:
    """EQ-Bench v2's full-scale score (Paech, EQ-Bench repository): 10 is perfect, and it may be negative."""
    penalties = [_penalty(abs(reading[emotion] - reference)) for emotion, reference in item.ratings.items()]
    return 10 - 0.7477 * sum(penalties) * 4 / len(penalties)


def _penalty(distance: float) -> float:
    if distance == 0 or distance > 5:
        return distance
    return 6.5 / (1 + math.exp(-1.2 * (distance - 4)))


def _open_question(item: RatingItem) -> list[ChatMessage]:
    return [{"role": "user", "content": f"{item.dialogue}\n\nHow does {item.character} feel now, and why?"}]


def _emotions(item: RatingItem) -> list[str]:
    return [lookups.emotion(word).emotion for word in item.ratings]


def _errors(item: RatingItem, answer: Answer) -> list[tuple[str, float]]:
    reading = answer.reading
    if not isinstance(reading, dict):
        return []
    return [(lookups.emotion(word).emotion, reading[word] - reference) for word, reference in item.ratings.items()]


def _scale_warning(highest: float) -> str:
    if highest:
        return ""
    return (
        "Every rating in every readable reply is zero, so the score says little: "
        "the model may be copying the layout without filling it in."
    )


def _baselines(items: Sequence[RatingItem]) -> dict[str, list[float]]:
    references = defaultdict(list)
    for item in items:
        for word, reference in item.ratings.items():
            references[word].append(reference)
    medians = {
        (word, own): _median_without(ordered, ordered.index(own))
        for word, ordered in ((word, sorted(ratings)) for word, ratings in references.items())
        for own in set(ordered)
    }
    return {
        "a constant rating": [10 * score(item, dict.fromkeys(item.ratings, CONSTANT)) for item in items],
        "the per-word median": [
            10 * score(item, {word: medians[word, own] for word, own in item.ratings.items()}) for item in items
        ],
    }


def _median_without(ordered: list[float], index: int) -> float:
    """The median of the other items' references, so that an item never sees its own."""
    count = len(ordered) - 1
    if not count:
        return CONSTANT
    return fmean(ordered[place + (place >= index)] for place in ((count - 1) // 2, count // 2))


TASK = Task(
    record=RatingItem,
    layout=LAYOUT,
    tries=3,
    prompt=messages,
    gist=lambda item: item.dialogue,
    details=lambda item: [f"Rated: how strongly {item.character} feels each emotion at the end."],
    pass_rule=f"An item scores 10 when every rating matches the reference, and passes at {FAIL_LINE:g} or more.",
    quoted_parts=lambda item: [item.dialogue, item.character, *item.ratings],
    open_question=_open_question,
    can_revise=True,
    reader=read,
    score=score,
    expected=expected,
    label_field="ratings",
    # Four ratings that are each 10 away.
    lowest=10 - 0.7477 * 40,
    scores_the_model=True,
    least_readable=RANKED_SHARE,
    baselines=_baselines,
    scale_warning=_scale_warning,
    emotion_error="distance",
    emotions=_emotions,
    errors=_errors,
    # The median over pairs of the published EQ-Bench v2 runs.
    spread=30.0,
)
