"""Which model to use: the weighted win shares, the vetoes, and the price where it is too close to call."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from eqdash.analysis import leaderboard, words
from eqdash.analysis.deciding import costs, shares
from eqdash.analysis.deciding.shares import Evidence
from eqdash.core import limits
from eqdash.core.defaults import USUAL_VOLUME
from eqdash.core.errors import UserError, nearest
from eqdash.scoring.stats import LEVEL, Floats
from eqdash.store.database import Results, Store

COLUMNS = ["model", "rank", "win_share", "ci_low", "ci_high", "vetoed", "monthly_cost", "p95_seconds"]


@dataclass(frozen=True)
class Contender:
    model: str
    short: str
    vendor: str | None
    # Items on which it missed a must-pass criterion, over all the benchmarks shown.
    misses: int
    vetoed: bool
    monthly_cost: float | None
    p95_seconds: float | None
    # These are None if no benchmark counts. `first_in` is the share of resamples that it leads.
    rank: int | None = None
    win_share: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    first_in: float | None = None
    # It can't be told from the leader, or is the leader.
    is_close: bool = False


class Flip(NamedTuple):
    """Another model would lead if one benchmark's weight went past this."""

    evidence: Evidence
    weight: float
    leader: str


@dataclass(frozen=True)
class Decision:
    # Best first, and the vetoed ones last.
    contenders: list[Contender]
    names: tuple[str, ...]
    evidence: list[Evidence]
    # Of those that count.
    weights: dict[Evidence, float]
    flips: list[Flip]
    # Names that are on none of the benchmarks.
    unknown: list[str]
    cost_basis: str
    speed_basis: str

    @property
    def choice(self) -> Contender | None:
        """The leader, or the cheapest of those too close to it. An unknown cost is never taken for the lowest."""
        if not self.weights:
            return None
        leader = self.contenders[0]
        priced = [each for each in self.contenders if each.is_close and each.monthly_cost is not None]
        return leader if leader not in priced else min(priced, key=lambda each: each.monthly_cost or 0)

    def unchecked(self, contender: Contender) -> list[Evidence]:
        """Where another was vetoed after more must-pass items than this one has faced."""
        vetoed = [each.model for each in self.contenders if each.vetoed]
        return [
            each
            for each in self.evidence
            if (own := each.rows.get(contender.model)) is None or not own.complete or own.must_pass_unscored
            if any(
                (row := each.rows.get(name))
                and row.misses
                and row.must_pass_items > (own.must_pass_items if own else 0)
                for name in vetoed
            )
        ]

    def share_on(self, evidence: Evidence, contender: Contender) -> float | None:
        return None if evidence.shares is None else float(evidence.shares[0, self.names.index(contender.model)])


def parsed_weights(typed: Sequence[str]) -> dict[str, float]:
    """From `BENCHMARK` or `BENCHMARK=WEIGHT`."""
    found = {}
    for each in typed:
        name, equals, weight = each.rpartition("=") if "=" in each else (each, "", "1")
        try:
            found[name.strip()] = float(weight.replace(",", "."))
        except ValueError:
            raise UserError(f"“{weight}” is not a weight: write BENCHMARK=WEIGHT, such as {name}{equals}2.") from None
    return found


def decide(
    store: Store,
    names: Sequence[str],
    weights: Mapping[str, float] | None = None,
    volume: int = USUAL_VOLUME,
    allowed_misses: int = 0,
) -> Decision:
    """With no `weights`, each benchmark that has any of the models has a weight of 1, but for those of judges."""
    if bad := next((name for name, weight in (weights or {}).items() if not 0 <= weight < math.inf), None):
        raise UserError(f"The weight of {bad} must be 0 or more, as no benchmark counts against doing well on it.")
    if weights and not any(weights.values()):
        raise UserError("Every weight is 0, so nothing would count: give a benchmark a weight above 0.")
    if len(given := tuple(dict.fromkeys(names))) > limits.SHORTLIST:
        raise UserError(f"A shortlist holds up to {limits.SHORTLIST} models.")
    every = _benchmarks(store, given, weights)
    known = tuple(name for name in given if any(shares.rows_of(results, (name,)) for results in every))
    unknown = [name for name in given if name not in known]
    if len(known) < 2:
        lacking = f", and {words.listing(unknown)} {'is' if len(unknown) == 1 else 'are'} on none of the benchmarks"
        hint = _did_you_mean(store, unknown[0]) if unknown else "."
        raise UserError(f"A decision takes two or more models{lacking if unknown else ''}{hint}")
    weighted = {shares.of(results, known): weight for results, weight in every.items()}
    evidence = list(weighted)
    comparable = {each: weight for each, weight in weighted.items() if each.shares is not None}
    counted = {each: weight for each, weight in comparable.items() if weight}
    cost, speed = costs.monthly(evidence, volume), costs.slow_replies(evidence)
    contenders = [_contender(name, evidence, allowed_misses, cost, speed) for name in known]
    ranked, flips = _ranked(contenders, comparable) if counted else (contenders, [])
    return Decision(ranked, known, evidence, counted, flips, unknown, cost.basis, speed.basis)


def _did_you_mean(store: Store, name: str) -> str:
    every = store.every(store.names(), lambda _: None)
    near = nearest(name, (row.label for results in every for row in leaderboard.standings(results)))
    return f"; did you mean {' or '.join(near)}?" if near and name not in near else "."


def _benchmarks(store: Store, names: Sequence[str], weights: Mapping[str, float] | None) -> dict[Results, float]:
    """Those with must-pass criteria are always among them, so that leaving one out lifts no veto."""
    chosen = {leaderboard.side_with(store.sides(name), names): weight for name, weight in (weights or {}).items()}
    named = {results.benchmark.name for results in chosen}
    by_name: dict[str, list[Results]] = {}
    for results in store.every([name for name in store.names() if name not in named], lambda _: None):
        if results.benchmark.has_must_pass if weights else not results.benchmark.of_judges:
            by_name.setdefault(results.benchmark.name, []).append(results)
    others = [leaderboard.side_with(sides, names) for sides in by_name.values()]
    return chosen | {each: 0.0 if weights else 1.0 for each in others if shares.rows_of(each, tuple(names))}


def _contender(
    name: str, evidence: Sequence[Evidence], allowed_misses: int, cost: costs.Figures, speed: costs.Figures
) -> Contender:
    rows = [each.rows[name] for each in evidence if name in each.rows]
    misses = sum(row.misses or 0 for row in rows)
    # A model that has several runs is labelled with a run's name, which the user did not ask for.
    short = min([row.short for row in rows if "@" in name or "@" not in row.short] or [name], key=len)
    vendor = next((row.vendor for row in rows if row.vendor), None)
    short = name if "@" in name and "@" not in short else short
    return Contender(
        name, short, vendor, misses, misses > allowed_misses, cost.values.get(name), speed.values.get(name)
    )


def _ranked(contenders: list[Contender], weights: dict[Evidence, float]) -> tuple[list[Contender], list[Flip]]:
    overall = np.average([each.shares for each in weights], axis=0, weights=list(weights.values()))
    eligible = [place for place, each in enumerate(contenders) if not each.vetoed] or list(range(len(contenders)))
    leader = max(eligible, key=lambda place: round(overall[0, place], 9))
    is_first = overall[1:, eligible] >= overall[1:, eligible].max(axis=1, keepdims=True) - 1e-9
    first_in = dict(zip(eligible, (is_first / is_first.sum(axis=1, keepdims=True)).mean(axis=0).tolist(), strict=True))
    standing = [(place not in eligible, -round(overall[0, place], 9)) for place in range(len(contenders))]
    found = []
    for place, each in enumerate(contenders):
        share, (low, high) = float(overall[0, place]), np.quantile(overall[1:, place], [LEVEL / 2, 1 - LEVEL / 2])
        lead = np.quantile(overall[1:, leader] - overall[1:, place], LEVEL / 2)
        pair = contenders[leader].model, each.model
        overlaps = all(evidence.published_intervals_overlap(*pair) for evidence in weights if weights[evidence])
        found.append(
            replace(
                each,
                rank=1 + sum(other < standing[place] for other in standing),
                win_share=share,
                ci_low=min(float(low), share),
                ci_high=max(float(high), share),
                first_in=first_in.get(place),
                is_close=place in eligible and (overlaps or bool(lead <= 1e-9)),
            )
        )
    return sorted(found, key=lambda each: each.rank or 0), _flips(contenders, weights, leader, eligible)


def _flips(contenders: list[Contender], weights: dict[Evidence, float], leader: int, eligible: list[int]) -> list[Flip]:
    """For each benchmark, the nearest weight at which another model draws level. The smallest change comes first."""
    leads: dict[Evidence, Floats] = {
        each: each.shares[0, leader] - each.shares[0] for each in weights if each.shares is not None
    }
    found = []
    for evidence, weight in weights.items():
        elsewhere = sum(
            (weights[each] * leads[each] for each in weights if each is not evidence), np.zeros(len(contenders))
        )
        level_at = [
            Flip(evidence, float(-elsewhere[rival] / leads[evidence][rival]), contenders[rival].short)
            for rival in eligible
            if elsewhere[rival] * leads[evidence][rival] < -1e-9
        ]
        found += sorted(level_at, key=lambda flip: _change(flip.weight, weight))[:1]
    return sorted(found, key=lambda flip: _change(flip.weight, weights[flip.evidence]))


def _change(weight: float, was: float) -> float:
    """Doubling a weight is as large a change as halving it."""
    return abs(math.log(weight / was)) if was else weight


def table(decision: Decision) -> pd.DataFrame:
    frame = pd.DataFrame(map(vars, decision.contenders), columns=COLUMNS)
    return frame.astype({"rank": "Int64"} | dict.fromkeys([*COLUMNS[2:5], *COLUMNS[6:]], float))
