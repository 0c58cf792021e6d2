"""`python -m bench.alarms`: how often a week raises an alarm with no real change, and how often a rise does."""

import numpy as np

from eqdash.scoring import rises
from eqdash.scoring.miss_rates import Tally

WEEKS, TRIALS = 5000, 2000


def one_week(rng: np.random.Generator, size: int, rates: list[float]) -> dict[str, Tally]:
    missed = rng.random((size, len(rates))) < rates
    tallies = {str(criterion): Tally(int(count), size) for criterion, count in enumerate(missed.sum(axis=0))}
    return tallies | {"all": Tally(int(missed.any(axis=1).sum()), size)}


def share_of_false_alarms(weeks: int, size: int, rates: list[float], while_unfinished: bool = False) -> float:
    """While the latest week is unfinished, a check looks at the one before it too."""
    rng = np.random.default_rng(1)
    every = [one_week(rng, size, rates) for _ in range(weeks + rises.PERIODS_BEFORE + 1)]
    places = range(rises.PERIODS_BEFORE, len(every))
    are_worse = np.array([bool(rises.worse(every[place], rises.together(every[:place]))) for place in places])
    return float(np.mean(are_worse[1:] | are_worse[:-1] if while_unfinished else are_worse[1:]))


def share_found(trials: int, size: int, rates: list[float]) -> float:
    """The first criterion's misses rise from 10% to 40%."""
    rng, found = np.random.default_rng(2), 0
    for _ in range(trials):
        before = [one_week(rng, size, [0.1, *rates[1:]]) for _ in range(rises.PERIODS_BEFORE)]
        found += bool(rises.worse(one_week(rng, size, [0.4, *rates[1:]]), rises.together(before)))
    return found / trials


def main() -> None:
    print("| Judged in a week | Criteria | False alarms | While a week is unfinished | 10% to 40% is found |")
    for size in (40, 200, 1000):
        for rates in ([0.1], [0.1] * 5):
            shares = (share_of_false_alarms(WEEKS, size, rates, while_unfinished) for while_unfinished in (False, True))
            false_alarms = " | ".join(f"{share:.1%}" for share in shares)
            print(f"| {size:,} | {len(rates)} | {false_alarms} | {share_found(TRIALS, size, rates):.0%} |")


if __name__ == "__main__":
    main()
