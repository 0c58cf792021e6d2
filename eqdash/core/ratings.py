"""Which of people's judgments on one transcript count. Someone may have both a hand-picked one and a sampled one."""

from collections.abc import Iterable, Sequence
from statistics import median

from eqdash.core.records import PEOPLE, Judge, Judgment, digest


def by_rater(judgments: Iterable[Judgment]) -> dict[str, dict[str, Judgment]]:
    """Ratings by rater and criterion. A rating from the sample wins over a hand-picked one of the same transcript."""
    grouped: dict[str, dict[str, Judgment]] = {}
    for judgment in judgments:
        own = grouped.setdefault(judgment.rater.model, {})
        if judgment.criterion not in own or not judgment.is_hand_picked:
            own[judgment.criterion] = judgment
    return grouped


def newest_of_each_rater(judgments: Iterable[Judgment]) -> list[Judgment]:
    """Each person's last word on one criterion, hand-picked or not."""
    newest: dict[Judge, Judgment] = {}
    for judgment in judgments:
        earlier = newest.get(judgment.rater)
        if earlier is None or (earlier.at and judgment.at and earlier.at < judgment.at):
            newest[judgment.rater] = judgment
    return list(newest.values())


def sampled_scores(judgments: Iterable[Judgment], rater: Judge) -> dict[str, float | None]:
    """By criterion: one person's scores in the random sample or, for `PEOPLE`, the median of everyone's."""
    scores: dict[str, list[float | None]] = {}
    for judgment in judgments:
        if not judgment.is_hand_picked and rater in (PEOPLE, judgment.rater):
            scores.setdefault(judgment.criterion, []).append(judgment.score)
    return {criterion: middle(given) for criterion, given in scores.items()}


def middle(scores: Sequence[float | None]) -> float | None:
    """None where most found that the criterion does not apply."""
    numbers = [score for score in scores if score is not None]
    return median(numbers) if 2 * len(numbers) >= len(scores) else None


def place_in_the_draw(item_id: str) -> str:
    """People are shown items in the order of this, which is one fixed shuffle."""
    return digest(["drawn", item_id])


def sample(rated: Sequence[str], empty: Sequence[str], answered: int) -> set[str]:
    """The ids of the items that count under people, out of `answered` in all.

    An empty reply has nothing to rate. Those are sampled at the same rate, so that replying with nothing can't raise
    a score.
    """
    rate = len(rated) / max(answered - len(empty), len(rated))
    drawn = sorted(empty, key=place_in_the_draw)[: round(rate * len(empty))]
    return {*rated, *drawn}
