"""A run's errors, summed for each emotion."""

from collections.abc import Iterable
from typing import NamedTuple

from eqdash.core import lookups
from eqdash.core.records import Answer, ChoiceItem, Item, RatingItem


class Sums(NamedTuple):
    """Over ratings, an error is rating − reference. Over choices it is 1 for a miss, and has no direction."""

    emotion: str
    n: int
    abs_error: float
    error: float | None
    squared_error: float


def named(option: str) -> str:
    """The emotion that an option names; a pair such as `Joy & Guilt` is one of its own."""
    return " & ".join(sorted(lookups.emotion(word).emotion for word in option.split("&")))


def of_item(item: Item) -> list[str]:
    """The emotions that an item tests: those rated, or the right option if that is an emotion."""
    if isinstance(item, RatingItem):
        return [lookups.emotion(word).emotion for word in item.ratings]
    if isinstance(item, ChoiceItem) and len(right := item.options[item.answer]) < 40:
        words = [lookups.emotion(word) for word in right.split("&")]
        if all(word.family != "other" for word in words) or (item.dimension == "emotion" and " " not in right):
            return [named(right)]
    return []


def errors(answer: Answer) -> list[tuple[str, float]]:
    item = answer.item
    if isinstance(item, RatingItem) and isinstance(answer.reading, dict):
        misses = [answer.reading[word] - reference for word, reference in item.ratings.items()]
        return list(zip(of_item(item), misses, strict=True))
    if isinstance(item, ChoiceItem) and answer.score is not None:
        return [(emotion, 1 - answer.score) for emotion in of_item(item)]
    return []


def summed(answers: Iterable[Answer], signed: bool) -> list[Sums]:
    found: dict[str, list[float]] = {}
    for answer in answers:
        for emotion, error in errors(answer):
            found.setdefault(emotion, []).append(error)
    return [
        Sums(emotion, len(each), sum(map(abs, each)), sum(each) if signed else None, sum(e * e for e in each))
        for emotion, each in sorted(found.items())
    ]
