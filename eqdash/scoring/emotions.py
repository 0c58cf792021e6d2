"""A run's errors, summed for each emotion."""

from collections.abc import Iterable
from typing import NamedTuple

from eqdash.core.records import Answer
from eqdash.tasks.base import Task


class Sums(NamedTuple):
    """Over ratings, an error is rating − reference. Over choices it is 1 for a miss, and has no direction."""

    emotion: str
    n: int
    abs_error: float
    error: float | None
    squared_error: float


def summed(task: Task, answers: Iterable[Answer]) -> list[Sums]:
    by_emotion: dict[str, list[float]] = {}
    signed = task.emotion_error != "miss"
    for answer in answers:
        for emotion, error in task.errors(answer.item, answer):
            by_emotion.setdefault(emotion, []).append(error)
    return [
        Sums(emotion, len(errors), sum(map(abs, errors)), sum(errors) if signed else None, sum(e * e for e in errors))
        for emotion, errors in sorted(by_emotion.items())
    ]
