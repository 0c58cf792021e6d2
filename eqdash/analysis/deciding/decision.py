"""Which model to use: the weighted win shares, the vetoes, and the price where it is too close to call."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from eqdash.analysis import arena, leaderboard, miss_limit, panels, words
from eqdash.analysis.deciding import costs, shares, shortlist
from eqdash.analysis.deciding.ordering import Flip, Ordering
from eqdash.analysis.deciding.shares import Evidence
from eqdash.analysis.miss_limit import Ruling
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import limits, lookups, naming
from eqdash.core.clearance import Clearance, State
from eqdash.core.defaults import USUAL_VOLUME
from eqdash.core.errors import UserError, nearest, unknown
from eqdash.core.naming import Named
from eqdash.core.numbers import as_float
from eqdash.scoring.miss_rates import MissRate
from eqdash.store.database import Store
from eqdash.store.results import Results

COLUMNS = ["model", "rank", "win_share", "ci_low", "ci_high", "vetoed", "monthly_cost", "p95_seconds"]
# Price settles a close call only if the cheaper model's win share against the leader is surely this much, and it saves
# this share of the cost.
LEAST_SHARE_FOR_PRICE, LEAST_SAVING = 40.0, 0.1


class Check(NamedTuple):
    """A model on one benchmark's must-pass criteria. It has no run if it was not tested where a rival was."""

    evidence: Evidence
    run: RunSummary | None
    # Why the run may not speak for the model: it is older than the last attempt, or there is a miss elsewhere.
    stale: str = ""
    # How it stands to the limit on the rate of misses, if there is one.
    ruling: Ruling | None = None

    @property
    def is_unfinished(self) -> bool:
        if self.run is None or self.stale or self.run.clearance.lacking_verdicts:
            return True
        return self.ruling is not None and self.ruling.outcome == "unsure"


@dataclass(frozen=True)
class Contender:
    model: str
    short: str
    vendor: str | None
    checks: list[Check]
    # Over all the benchmarks shown: the items on which it missed a must-pass criterion, and those with a verdict.
    misses: int
    checked_items: int
    # The same, counting each repeat.
    rate: MissRate
    state: State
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
    # Against the leader: it is clearly behind in score, or in win share, or is surely not far off.
    is_behind_in_score: bool = False
    is_behind_in_share: bool = False
    is_nearly_as_good: bool = False

    @property
    def vetoed(self) -> bool:
        return self.state == "missed"

    @property
    def is_eligible(self) -> bool:
        return self.state in ("cleared", "not tested")

    @property
    def miss_rate(self) -> float:
        return self.rate.share

    @property
    def has_repeats(self) -> bool:
        return self.rate.plays > self.checked_items


@dataclass(frozen=True)
class Decision:
    # Best first, and the vetoed ones last, by their rate of misses.
    contenders: list[Contender]
    names: tuple[str, ...]
    evidence: list[Evidence]
    # The weight of each benchmark that counts.
    weights: dict[Evidence, float]
    flips: list[Flip]
    # Names that are on none of the benchmarks.
    unknown: list[str]
    cost_basis: str
    speed_basis: str

    @property
    def leader(self) -> Contender:
        return self.contenders[0]

    @property
    def choice(self) -> Contender | None:
        """The leader, or the cheapest that is nearly as good. An unknown cost is never taken for the lowest."""
        leader = self.leader
        if not self.weights or not leader.is_eligible:
            return None
        cheaper = [rival for rival in self.contenders[1:] if rival.is_nearly_as_good and self.saves_enough(rival)]
        return min(cheaper, key=lambda rival: rival.monthly_cost or 0, default=leader)

    def saves_enough(self, rival: Contender) -> bool:
        if rival.monthly_cost is None or not self.leader.monthly_cost:
            return False
        return rival.monthly_cost <= (1 - LEAST_SAVING) * self.leader.monthly_cost * (1 + 1e-9)

    @property
    def has_a_memo(self) -> bool:
        """Whether there is a finding to write up.

        "No model is fit to ship" and "the leader is unchecked" both count.
        """
        return bool(self.weights) or self.leader.vetoed

    def named(self, place: int) -> Contender:
        return next(contender for contender in self.contenders if contender.model == self.names[place])

    def arena_rating(self, contender: Contender) -> arena.Rating | None:
        """The model's Arena rating, which is shown beside it and has no weight."""
        for evidence in self.evidence:
            if contender.model in evidence.rows:
                return arena.ratings(evidence.results.store).get(evidence.rows[contender.model].model_id)
        return None

    def share_on(self, evidence: Evidence, contender: Contender) -> float | None:
        if not evidence.compares_them:
            return None
        return float(evidence.measured_shares[self.names.index(contender.model)])


class Judges(NamedTuple):
    """Whose scores count, on the benchmarks that they have judged."""

    names: Sequence[str] = ()
    # Whether the misses that only other judges found are set aside.
    only: bool = False


def parsed_weights(texts: Sequence[str]) -> dict[str, float]:
    """Weights by benchmark, from texts such as `BENCHMARK` or `BENCHMARK=WEIGHT`."""
    weights = {}
    for text in texts:
        name, equals, weight = text.rpartition("=") if "=" in text else (text, "", "1")
        try:
            weights[name.strip()] = as_float(weight)
        except ValueError:
            raise UserError(f"“{weight}” is not a weight: write BENCHMARK=WEIGHT, such as {name}{equals}2.") from None
    return weights


def decide(
    store: Store,
    names: Sequence[str],
    weights: Mapping[str, float] | None = None,
    volume: int = USUAL_VOLUME,
    allowed_misses: int = 0,
    judges: Judges | None = None,
    named_benchmarks: Collection[str] = (),
    max_miss_rate: float | None = None,
) -> Decision:
    """With no `weights`, each benchmark that has any of the models has a weight of 1, but for those of judges.

    The runs that ship with eqdash veto only on the `named_benchmarks`. `max_miss_rate` is a percentage that each
    benchmark's misses are held to, in place of `allowed_misses`.
    """
    bad = next((name for name, weight in (weights or {}).items() if not 0 <= weight < math.inf), None)
    if bad:
        raise UserError(f"The weight of {bad} must be 0 or more, as no benchmark counts against doing well on it.")
    if weights and not any(weights.values()):
        raise UserError("Every weight is 0, so nothing would count: give a benchmark a weight above 0.")
    given = tuple(dict.fromkeys(names))
    if len(given) > limits.SHORTLIST:
        raise UserError(f"A shortlist holds up to {limits.SHORTLIST} models.")
    every = _benchmarks(store, given, weights)
    if judges and judges.names:
        every = _under(every, judges)
    runs_by_name = shortlist.named_runs(list(every), given)
    meant = {results: shortlist.on(results, given, runs_by_name) for results in every}

    known = tuple(name for name in given if any(name in rows for rows, _ in meant.values()))
    absent = [name for name in given if name not in known]
    if len(known) < 2:
        lacking = f", and {words.listing(absent)} {'is' if len(absent) == 1 else 'are'} on none of the benchmarks"
        hint = _did_you_mean(store, absent[0]) if absent else "."
        raise UserError(f"A decision takes two or more models{lacking if absent else ''}{hint}")

    weighted: dict[Evidence, float] = {}
    checks: dict[str, list[Check]] = {name: [] for name in known}
    for results, (rows, stale) in meant.items():
        doubts = {name: shortlist.doubts(results, meant, name, allowed_misses, max_miss_rate) for name in known}
        doubts = {name: why for name, why in doubts.items() if why}
        if not (rows or doubts) and results.benchmark.name not in (weights or ()):
            continue
        on_this = shares.of(results, known, rows)
        weighted[on_this] = every[results]
        of_this = _checks(on_this, known, stale, results.benchmark.name in named_benchmarks)
        of_this |= {name: Check(on_this, rows.get(name), why) for name, why in doubts.items()}
        for name, check in of_this.items():
            checks[name].append(_held_to(check, max_miss_rate))

    evidence = list(weighted)
    comparable = {one: weight for one, weight in weighted.items() if one.compares_them}
    counted = {one: weight for one, weight in comparable.items() if weight}
    cost, speed = costs.monthly(evidence, volume), costs.slow_replies(evidence)
    contenders = [_contender(name, evidence, checks[name], allowed_misses, cost, speed) for name in known]
    contenders, flips = _ranked(contenders, comparable) if counted else (contenders, [])
    contenders.sort(key=lambda one: (one.vetoed, one.rank or 0, one.state != "cleared", one.miss_rate))
    return Decision(contenders, known, evidence, counted, flips, absent, cost.basis, speed.basis)


def _did_you_mean(store: Store, name: str) -> str:
    every = store.every(store.names(), lambda _: None)
    near = nearest(name, (row.label for results in every for row in leaderboard.summaries(results)))
    return f"; did you mean {' or '.join(near)}?" if near and name not in near else "."


def _benchmarks(store: Store, names: Sequence[str], weights: Mapping[str, float] | None) -> dict[Results, float]:
    """Those with must-pass criteria are always among them, so that leaving one out lifts no veto."""
    chosen = {leaderboard.side_with(store.sides(name), names): weight for name, weight in (weights or {}).items()}
    named = {results.benchmark.name for results in chosen}
    for name in (name for name in store.names() if name not in named):
        try:
            sides = store.sides(name)
        except UserError:
            # A pack that can't be opened may hold a veto.
            if _was_run(store, name, names):
                raise
            continue
        benchmark = sides[-1].benchmark
        if benchmark.has_must_pass if weights else not benchmark.of_judges:
            chosen[leaderboard.side_with(sides, names)] = 0.0 if weights else 1.0
    return chosen


def _was_run(store: Store, benchmark: str, names: Sequence[str]) -> bool:
    headers = [file.header for file in store.run_files().get(benchmark, [])]
    models = [Named(header.endpoint, header.model, lookups.model(header.model).id) for header in headers]
    return any(naming.meant(name.rpartition("@")[0] or name, models) for name in names)


def _under(every: Mapping[Results, float], judges: Judges) -> dict[Results, float]:
    """The results of each benchmark, scored by those of the judges that have judged it."""
    scored, used = {}, set()
    for results, weight in every.items():
        names = [name for name in judges.names if panels.has_judged(results, name)]
        used.update(names)
        if names:
            panel = panels.named(results, names)
            scored[results.only_under(panel) if judges.only else results.under(panel)] = weight
        else:
            scored[results] = weight
    stray = [name for name in judges.names if name not in used]
    if stray:
        raise unknown("judge", stray[0], panels.labels(judge for results in every for judge in results.judges).values())
    return scored


def _checks(evidence: Evidence, names: Sequence[str], stale: Mapping[str, str], is_named: bool) -> dict[str, Check]:
    runs = {
        name: row
        for name, row in evidence.rows.items()
        if row.clearance.items and (is_named or row.source in ("measured", "imported"))
    }
    was_tested = any(row.clearance.checked_items for row in runs.values())
    return {name: Check(evidence, runs.get(name), stale.get(name, "")) for name in names if name in runs or was_tested}


def _held_to(check: Check, max_miss_rate: float | None) -> Check:
    if max_miss_rate is None or check.run is None:
        return check
    return check._replace(ruling=miss_limit.ruling(check.evidence.results, check.run, max_miss_rate))


def _contender(
    name: str,
    evidence: Sequence[Evidence],
    checks: list[Check],
    allowed_misses: int,
    cost: costs.Figures,
    speed: costs.Figures,
) -> Contender:
    rows = [one.rows[name] for one in evidence if name in one.rows]
    # A model that has several runs is labelled with a run's name, which the user did not ask for.
    short = min([row.short for row in rows if "@" in name or "@" not in row.short] or [name], key=len)
    has_other_names = len({row.short for row in rows if row.short == row.run}) > 1
    if has_other_names or ("@" in name and "@" not in short):
        short = name
    vendor = next((row.vendor for row in rows if row.vendor), None)

    clearances: list[Clearance] = [check.run.clearance for check in checks if check.run]
    misses = sum(len(clearance.missed_items) for clearance in clearances)
    checked_items = sum(clearance.checked_items for clearance in clearances)
    state: State = "cleared" if checks else "not tested"
    rate = MissRate.together(list(map(MissRate.of, clearances)))
    rulings = [check.ruling.outcome for check in checks if check.ruling]
    if "over" in rulings or (not rulings and misses > allowed_misses):
        state = "missed"
    elif any(check.is_unfinished for check in checks):
        state = "unchecked"
    return Contender(
        name, short, vendor, checks, misses, checked_items, rate, state, cost.values.get(name), speed.values.get(name)
    )


def _ranked(contenders: list[Contender], weights: dict[Evidence, float]) -> tuple[list[Contender], list[Flip]]:
    in_the_running = [place for place, contender in enumerate(contenders) if not contender.vetoed]
    ordering = Ordering(weights, in_the_running or range(len(contenders)))
    vetoed = [contender for contender in contenders if contender.vetoed]
    ranked = []
    for place, contender in enumerate(contenders):
        low, high = ordering.interval(place)
        with_share = replace(contender, win_share=ordering.share(place), ci_low=low, ci_high=high)
        if contender.vetoed:
            fewer_misses = sum(other.miss_rate < contender.miss_rate for other in vetoed)
            ranked.append(replace(with_share, rank=len(in_the_running) + fewer_misses + 1))
            continue
        is_close = ordering.is_close(place)
        is_not_far_off = ordering.least_share_against_the_leader(place) >= LEAST_SHARE_FOR_PRICE
        ranked.append(
            replace(
                with_share,
                rank=ordering.ranks[place],
                first_in=ordering.first_in(place),
                is_close=is_close,
                is_behind_in_score=ordering.is_ahead_in_score(ordering.leader, place),
                is_behind_in_share=ordering.has_a_clear_lead_in_share_over(place),
                is_nearly_as_good=contender.is_eligible and is_close and is_not_far_off,
            )
        )
    return ranked, ordering.flips() if in_the_running else []


def table(decision: Decision) -> pd.DataFrame:
    frame = pd.DataFrame([vars(one) | {"vetoed": one.vetoed} for one in decision.contenders], columns=COLUMNS)
    return frame.astype({"rank": "Int64"} | dict.fromkeys([*COLUMNS[2:5], *COLUMNS[6:]], float))
