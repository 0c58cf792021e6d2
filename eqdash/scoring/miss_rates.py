"""Rates of misses with their bounds, and whether one run misses more often than another. All are one-sided, at 95%."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from eqdash.core import limits
from eqdash.core.clearance import Clearance
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Floats


class MissRate(NamedTuple):
    missed: int
    plays: int
    # How many independent tries those plays are worth. It is fewer where repeats did not vary, or items are copies
    # or variants.
    tries: int

    @classmethod
    def of(cls, clearance: Clearance) -> "MissRate":
        """Where only the misses are known yet, this is the least that the rate can come to."""
        plays = clearance.plays + (clearance.plays_waiting if clearance.shows_only_its_misses else 0)
        tries = plays
        if clearance.copies and plays:
            tries = max(plays * clearance.questions // max(clearance.items, 1), 1)
        if clearance.did_not_vary or not (clearance.has_repeats or plays > clearance.items):
            tries = min(plays, clearance.questions)
        return cls(clearance.missed_plays, plays, tries)

    @classmethod
    def together(cls, rates: Sequence["MissRate"]) -> "MissRate":
        missed, plays = sum(rate.missed for rate in rates), sum(rate.plays for rate in rates)
        return cls(missed, plays, sum(rate.tries for rate in rates))

    @property
    def share(self) -> float:
        return self.missed / max(self.plays, 1)

    @property
    def at_most(self) -> float:
        return stats.rate_at_most(self.share * self.tries, self.tries)

    def at_least(self, level: float = LEVEL) -> float:
        return stats.rate_at_least(self.share * self.tries, self.tries, level)

    def in_words(self, noun: str = "") -> str:
        """As in "0 of 200 plays, so at most 1.5%"."""
        counted = f"{self.missed:,} of {self.plays:,} {noun}".strip()
        if self.tries < self.plays:
            counted += f", which are alike and count as {self.tries:,}"
        if self.missed == self.plays:
            return f"{counted}, so at least {percent(self.at_least())}"
        return f"{counted}, so at most {percent(self.at_most)}"


def in_words(clearance: Clearance) -> str:
    """A run's rate, which counts plays if it has repeats."""
    if clearance.shows_only_its_misses:
        return f"at least {clearance.missed_plays:,} of {MissRate.of(clearance).plays:,}, as some have no verdict yet"
    return MissRate.of(clearance).in_words("plays" if clearance.has_repeats else "")


def percent(share: float) -> str:
    """To two figures, which is all that a bound can bear."""
    if 0.995 <= share < 1:
        return f"{math.floor(1000 * share) / 10:g}%"
    return f"{float(f'{100 * share:.2g}'):g}%"


def repeats_to_tell(
    share: float, limit: float, plays_in_a_round: float, fewest: int = 1, level: float = LEVEL
) -> int | None:
    """The fewest repeats at which a true rate of `share` would show as under the limit, or as over it.

    That is if the plays bear the rate out exactly. None if it takes more repeats than a run may have.
    """
    for repeats in range(fewest, limits.REPEATS + 1):
        plays = repeats * plays_in_a_round
        if share <= limit:
            is_told = stats.rate_at_most(math.ceil(share * plays - 1e-9), plays) <= limit
        else:
            is_told = stats.rate_at_least(math.floor(share * plays + 1e-9), plays, level) > limit
        if is_told:
            return repeats
    return None


class Tally(NamedTuple):
    """One run on one item: how many of its plays missed."""

    missed: int
    plays: int

    def as_one_play(self) -> "Tally":
        """For repeats that are all the same words. Most of their verdicts decide, and a tie is a miss."""
        return Tally(int(2 * self.missed >= self.plays), 1)


def chance_of_missing_as_often(pairs: Iterable[tuple[Tally, Tally]]) -> float:
    """The exact p that the first run of each pair has at least this many of the misses, if the two are alike.

    Given an item's misses in both runs, the first run's share of them is hypergeometric. Their sum is a convolution.
    """
    chances, observed = np.ones(1), 0
    for one, other in pairs:
        if one.missed + other.missed:
            chances = np.convolve(chances, _hypergeometric(one.missed + other.missed, one.plays, other.plays))
            observed += one.missed
    return min(1.0, float(chances[observed:].sum()))


def _hypergeometric(misses: int, own_plays: int, other_plays: int) -> Floats:
    """The chance of each number of the misses, from 0, falling among one's own plays."""
    ways = math.comb(own_plays + other_plays, misses)
    counts = range(min(misses, own_plays) + 1)
    return np.array([math.comb(own_plays, own) * math.comb(other_plays, misses - own) / ways for own in counts])
