"""The shortlist in order, from its weighted win shares and Compare's verdicts, and what would change the leader."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eqdash.analysis.deciding.shares import Evidence, over_the_others
from eqdash.scoring.stats import LEVEL, Floats


class Flip(NamedTuple):
    """Another model would lead if one benchmark's weight went past this."""

    evidence: Evidence
    weight: float
    # Its place on the shortlist.
    leader: int


class Ordering:
    """Models go by their places on the shortlist. Only those `in_the_running` can lead."""

    def __init__(self, weights: Mapping[Evidence, float], in_the_running: Sequence[int]) -> None:
        self._weights, self._in_the_running = weights, list(in_the_running)
        # The first row is as measured, and each other is a resample.
        self._by_pair = np.average([evidence.by_pair for evidence in weights], axis=0, weights=list(weights.values()))
        self._shares = over_the_others(self._by_pair)
        self.ranks = self._ranked(self._in_the_running)
        self.leader = min(self._in_the_running, key=self.ranks.__getitem__)

    def _weight_ahead(self, one: int, other: int) -> float:
        """The share of the weight that is on benchmarks where Compare puts one clearly ahead of the other."""
        ahead = sum(weight for evidence, weight in self._weights.items() if (one, other) in evidence.ahead)
        return ahead / sum(self._weights.values())

    def is_ahead_in_score(self, one: int, other: int) -> bool:
        return self._weight_ahead(one, other) > 0.5 + 1e-9

    def is_tied_in_score(self, one: int, other: int) -> bool:
        """Whether Compare has tested the pair, and nowhere puts the first ahead."""
        is_tested = any((one, other) in evidence.tested for evidence, weight in self._weights.items() if weight)
        return is_tested and not self._weight_ahead(one, other)

    def _ranked(self, places: Sequence[int]) -> dict[int, int]:
        """The order by win share, but never above a model that is clearly ahead in score."""
        ranks: dict[int, int] = {}
        while left := [place for place in places if place not in ranks]:
            unbeaten = [place for place in left if not any(self.is_ahead_in_score(other, place) for other in left)]
            shares = {place: round(self.share(place), 9) for place in unbeaten or left}
            level = [place for place in shares if shares[place] == max(shares.values())]
            ranks |= dict.fromkeys(level, len(ranks) + 1)
        return ranks

    def share(self, place: int) -> float:
        return float(self._shares[0, place])

    def interval(self, place: int) -> tuple[float, float]:
        low, high = np.quantile(self._shares[1:, place], [LEVEL / 2, 1 - LEVEL / 2])
        return min(float(low), self.share(place)), max(float(high), self.share(place))

    def first_in(self, place: int) -> float:
        """The share of the resamples that it leads."""
        resampled = self._shares[1:, self._in_the_running]
        is_first = resampled >= resampled.max(axis=1, keepdims=True) - 1e-9
        return float((is_first[:, self._in_the_running.index(place)] / is_first.sum(axis=1)).mean())

    def has_a_clear_lead_in_share_over(self, place: int) -> bool:
        return bool(np.quantile(self._shares[1:, self.leader] - self._shares[1:, place], LEVEL / 2) > 1e-9)

    def is_close(self, place: int) -> bool:
        """Whether it can't be told from the leader, or is the leader."""
        if any(self.is_ahead_in_score(other, place) for other in self._in_the_running):
            return place == self.leader
        return self.is_tied_in_score(self.leader, place) or not self.has_a_clear_lead_in_share_over(place)

    def least_share_against_the_leader(self, place: int) -> float:
        """The low end of the interval of its win share against the leader alone."""
        return float(np.quantile(self._by_pair[1:, place, self.leader], LEVEL / 2))

    def flips(self) -> list[Flip]:
        """For each benchmark, the nearest weight at which another model leads. The smallest change comes first."""
        flips = []
        for evidence, weight in self._weights.items():
            nearest_first = sorted(self._turning_points(evidence), key=lambda point: _change(point, weight))
            for point in nearest_first:
                just_past = point * (1.001 if point >= weight else 0.999)
                leader = Ordering({**self._weights, evidence: just_past}, self._in_the_running).leader
                if leader != self.leader:
                    flips.append(Flip(evidence, point, leader))
                    break
        return sorted(flips, key=lambda flip: _change(flip.weight, self._weights[flip.evidence]))

    def _turning_points(self, evidence: Evidence) -> set[float]:
        """The weights of one benchmark at which a rival draws level in win share, or a lead in score changes hands."""
        others = {other: weight for other, weight in self._weights.items() if other is not evidence}
        points = set()
        for rival in self._in_the_running:
            here = self._lead_on(evidence, rival)
            elsewhere = sum(weight * self._lead_on(other, rival) for other, weight in others.items())
            if here * elsewhere < -1e-9:
                points.add(-elsewhere / here)
            for pair in ((self.leader, rival), (rival, self.leader)):
                surplus = sum(weight if pair in other.ahead else -weight for other, weight in others.items())
                points.add(-surplus if pair in evidence.ahead else surplus)
        return {point for point in points if point > 0}

    def _lead_on(self, evidence: Evidence, rival: int) -> float:
        shares: Floats = evidence.measured_shares
        return float(shares[self.leader] - shares[rival])


def _change(weight: float, was: float) -> float:
    """Doubling a weight is as large a change as halving it."""
    return abs(math.log(weight / was)) if was else weight
