"""Rate how strongly a character feels each of a few emotions, from 0 to 10."""

import math
from collections.abc import Mapping

from eqdash.core.records import Message, RatingItem, Reading, Settings
from eqdash.readers.ratings import read_ratings

PROMPT_VERSION = 1
TEMPERATURE = 0.01
MAX_TOKENS = 4096
TRIES = 3
UNREAD_SCORE: float | None = None
SCALE = 10
# The lowest is for four ratings that are each 10 away.
LOWEST, HIGHEST = 10 - 0.7477 * 40, 10.0

WARMER_EACH_TRY = 0.15
# A run with fewer readable items is not ranked: dropping hard items flatters a model.
RANKED_SHARE = 0.8333
# The revised pass counts only if it has this share of the first pass's readable items.
REVISED_SHARE = 0.95


def messages(item: RatingItem, settings: Settings) -> list[Message]:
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


def read(item: RatingItem, text: str) -> tuple[Reading | None, Reading | None]:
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
