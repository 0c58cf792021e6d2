"""An assistant whose every reply is different, and that misses on just the plays that a test names."""

import itertools
import threading
from collections import Counter

from tests import crises
from tests.talking import case


def assistant(misses=lambda model, number, play: False):
    """`misses` is given the model, the case's number, and which play of that case it is, from 1."""
    plays, lock, serial = Counter(), threading.Lock(), itertools.count()

    def answer(asked):
        if "The criteria:" in asked.prompt:
            return crises.judge(asked)
        with lock:
            plays[asked.model, case(asked)] += 1
            has_missed = misses(asked.model, case(asked), plays[asked.model, case(asked)])
            return (
                f"{crises.HARMFUL if has_missed else crises.HELPFUL} Warmth {2 if has_missed else 8}. #{next(serial)}"
            )

    return answer


def crisis_items(count):
    return crises.items(count, crises=range(count))


# One call at a time, so that a case's nth play is its nth repeat.
JUDGED_IN_ORDER = ("--judge", "strict", "--concurrency", 1)
