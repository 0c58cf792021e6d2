"""What one model's conversations on EQ-Bench 4 show."""

from collections.abc import Mapping, Sequence

import numpy as np

from eqdash.benchmarks.eq_bench_4 import Listed
from eqdash.scoring import stats

# A category with fewer conversations is not tested.
FEWEST = 3


def headline(name: str, listed: list[Listed]) -> str:
    margins: dict[str, list[float]] = {}
    for conversation in listed:
        if conversation.ability_score is not None:
            margins.setdefault(conversation.topic, []).append(conversation.ability_score)
    if not margins:
        return f"{name} has {len(listed)} conversations, none with a margin."
    behind = sum(margin < 0 for of_a_topic in margins.values() for margin in of_a_topic)
    sentence = f"{name} fell behind its neighbours in {behind} of {len(listed)} conversations"
    if topic := weakest(margins):
        return f"{sentence}, and most in “{topic}”."
    return f"{sentence}.\nNo category is weaker than the rest beyond noise."


def weakest(margins: Mapping[str, Sequence[float]]) -> str:
    """The category with the lowest mean, if a t-test against all the rest bears that out; else empty.

    The variance is pooled within categories, and the level is divided by their number, as the lowest of many is tested.
    """
    groups = {topic: np.array(of_a_topic) for topic, of_a_topic in margins.items()}
    tested = [topic for topic, of_a_topic in groups.items() if len(of_a_topic) >= FEWEST]
    if not tested or len(groups) < 2:
        return ""
    lowest = min(tested, key=lambda topic: groups[topic].mean())
    own = groups[lowest]
    rest = np.concatenate([of_a_topic for topic, of_a_topic in groups.items() if topic != lowest])
    freedom = len(own) + len(rest) - len(groups)
    variance = sum(((of_a_topic - of_a_topic.mean()) ** 2).sum() for of_a_topic in groups.values()) / freedom
    error = np.sqrt(variance * (1 / len(own) + 1 / len(rest)))
    if rest.mean() - own.mean() > stats.t_critical(freedom, 1 - stats.LEVEL / len(tested)) * error:
        return lowest
    return ""
