"""Scores that are right by the rules, and probably not what anyone meant."""

from collections.abc import Iterator, Sequence

from eqdash.core.records import Answer, Kind

ALL_ZEROS = (
    "Every rating in every readable reply is zero, so the score says little: "
    "the model may be copying the layout without filling it in."
)
ZERO_TO_ONE = (
    "The judge seems to score from 0 to 1: none of its scores is above 1, and it was asked for 0 to 10. "
    "If so, the score is a tenth of what it meant; read its reasons, or use another judge."
)


def about(kind: Kind, answers: Sequence[Answer], unjudged: int) -> list[str]:
    """Warnings about a run. `unjudged` counts the replies that the judge refused to judge."""
    found = []
    if unjudged:
        replies = "1 reply, which is" if unjudged == 1 else f"{unjudged:,} replies, which are"
        found.append(f"The judge or its content filter refused to judge {replies} left out of the score.")
    if next(_numbers(answers), None) is None:
        return found
    if kind == "ratings" and not any(_numbers(answers)):
        found.append(ALL_ZEROS)
    if kind != "ratings" and any(_numbers(answers)) and all(number <= 1 for number in _numbers(answers)):
        found.append(ZERO_TO_ONE)
    return found


def _numbers(answers: Sequence[Answer]) -> Iterator[float]:
    return (number for answer in answers if isinstance(answer.reading, dict) for number in answer.reading.values())
