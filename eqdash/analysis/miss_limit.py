"""Holding a run to a rate of misses, for a team that accepts a known risk. The gate and Decide both ask here."""

from collections import Counter
from typing import Literal, NamedTuple

from eqdash.analysis import words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import limits
from eqdash.scoring import miss_rates, stats
from eqdash.scoring.miss_rates import MissRate, Tally
from eqdash.scoring.stats import LEVEL
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results

_ROUNDING = 1e-12


class Ruling(NamedTuple):
    outcome: Literal["within", "over", "unsure"]
    # The end of a sentence that starts with the run's name.
    why: str
    # How many repeats of each must-pass item would settle a ruling that is unsure, if any number would.
    repeats_needed: int | None = None


class AgainstBaseline(NamedTuple):
    """Two runs on the items where both have a verdict."""

    own: Tally
    baseline: Tally
    p: float
    # The items that are by themselves clearly missed more often, which a good total can hide.
    broken: dict[str, tuple[Tally, Tally]]
    # The test counted each item as one play in a run whose repeats did not vary.
    alike_count_once: bool

    @property
    def misses_more_often(self) -> bool:
        return self.p < LEVEL

    def in_words(self) -> str:
        how = " when repeats that are alike count as one" if self.alike_count_once else ""
        return f"{self.counts_in_words()}, p = {self.p:.2g}{how}"

    def counts_in_words(self) -> str:
        own, baseline = (f"{tally.missed:,} of {tally.plays:,}" for tally in (self.own, self.baseline))
        return f"{own} plays against {baseline}"

    def broken_in_words(self) -> str:
        return words.listing(
            f"{item} in {own.missed:,} of {own.plays:,} repeats against {other.missed:,} of {other.plays:,}"
            for item, (own, other) in self.broken.items()
        )


class _Tallies(NamedTuple):
    by_item: dict[str, Tally]
    by_criterion: dict[str, MissRate]
    # By item, how often it was played, whether or not a criterion applied.
    repeats: dict[str, int]


@kept_with_results()
def _tallies(results: Results, row: RunSummary) -> _Tallies:
    """Over the plays that have a verdict, and to which a must-pass criterion applied."""
    by_item, repeats = {}, {}
    applied, missed, on_items = Counter[str](), Counter[str](), Counter[str]()
    for item_findings in records.findings(results, row.key):
        plays = missed_plays = 0
        applied_here = Counter[str]()
        for findings in item_findings.repeats:
            clearance = findings.clearance(results.only_judges)
            if not (clearance.plays or (clearance.plays_waiting and row.clearance.shows_only_its_misses)):
                continue
            missed_criteria = {miss.criterion for miss in clearance.misses}
            applied_here.update(missed_criteria.union(one.criterion for one in findings.criteria if one.applies))
            missed.update(missed_criteria)
            plays += 1
            missed_plays += bool(missed_criteria)
        if plays:
            by_item[item_findings.item] = Tally(missed_plays, plays)
            repeats[item_findings.item] = len(item_findings.repeats)
        applied.update(applied_here)
        on_items.update(applied_here.keys())
    tries = on_items if row.did_not_vary else applied
    by_criterion = {text: MissRate(missed[text], applied[text], tries[text]) for text in sorted(applied)}
    return _Tallies(by_item, by_criterion, repeats)


def by_item(results: Results, row: RunSummary) -> dict[str, Tally]:
    return _tallies(results, row).by_item


def against_baseline(
    results: Results, row: RunSummary, baseline: RunSummary, counting_every_play: bool = False
) -> AgainstBaseline | None:
    """None if no must-pass item has a verdict in both."""
    own, other = by_item(results, row), by_item(results, baseline)
    shared = [item for item in own if item in other]
    if not shared:
        return None
    totals = [
        Tally(sum(tallies[item].missed for item in shared), sum(tallies[item].plays for item in shared))
        for tallies in (own, other)
    ]
    pairs = [(own[item], other[item]) for item in shared]
    alike_count_once = not counting_every_play and (row.did_not_vary or baseline.did_not_vary)
    if alike_count_once:
        pairs = [(_as_evidence(row, one), _as_evidence(baseline, another)) for one, another in pairs]
    broken = {
        item: (own[item], other[item])
        for item, pair in zip(shared, pairs, strict=True)
        if miss_rates.chance_of_missing_as_often([pair]) < LEVEL / len(shared)
    }
    p = miss_rates.chance_of_missing_as_often(pairs)
    return AgainstBaseline(totals[0], totals[1], p, broken, alike_count_once)


def _as_evidence(row: RunSummary, tally: Tally) -> Tally:
    return tally.as_one_play() if row.did_not_vary else tally


def ruling(results: Results, row: RunSummary, limit_percent: float) -> Ruling | None:
    """None if the run has no verdict to take a rate from. What is unchecked is for the caller to mind."""
    rate, limit = MissRate.of(row.clearance), limit_percent / 100
    if not rate.plays:
        return None
    the_limit = f"the limit of {limit_percent:g}%"
    missed = f"missed {rate.missed:,} of {words.count(rate.plays, 'play')}"
    if rate.tries < rate.plays:
        missed += f", which are alike and count as {rate.tries:,}"
    if rate.at_least() > limit:
        return Ruling("over", f"{missed}, so its rate is at least {rate.at_least():.1%}, over {the_limit}")

    tallies = _tallies(results, row)
    by_criterion, so_far = tallies.by_criterion, max(tallies.repeats.values())
    criterion = max(by_criterion, key=lambda text: by_criterion[text].at_least())
    too_often = [text for text, own in by_criterion.items() if own.share > limit + _ROUNDING]
    surely_at_least = by_criterion[criterion].at_least(LEVEL / len(by_criterion))
    if surely_at_least > limit:
        on_it = _on_a_criterion(criterion, by_criterion[criterion])
        return Ruling("over", f"{on_it}, so its rate on that is at least {surely_at_least:.1%}, over {the_limit}")
    if rate.at_most > limit + _ROUNDING:
        between = f"its rate is between {rate.at_least():.1%} and {rate.at_most:.1%}"
        return _unsure(f"{missed}, so {between}, and may be over {the_limit}", row, rate, so_far, limit)
    if too_often:
        criterion = max(too_often, key=lambda text: by_criterion[text].share)
        own = by_criterion[criterion]
        finding = f"{_on_a_criterion(criterion, own)}, which is more than {the_limit}"
        return _unsure(finding, row, own, so_far, limit, LEVEL / len(by_criterion))
    fewest = min(tallies.repeats.values())
    if fewest < so_far and _bound_with_items_alike(tallies) > limit + _ROUNDING:
        uneven = f"some must-pass items have {words.count(fewest, 'repeat')} and others {so_far:,}"
        finding = f"{missed}, but {uneven}, which may hide a rate over {the_limit}"
        return Ruling("unsure", f"{finding}; give them all {so_far:,}", so_far)
    return Ruling("within", f"missed {miss_rates.in_words(row.clearance)}, which is within {the_limit}")


def _bound_with_items_alike(tallies: _Tallies) -> float:
    """The upper bound if each item weighs the same however often it was played, on Kish's effective number of plays."""
    weighted = [(tally, 1 / tallies.repeats[item]) for item, tally in tallies.by_item.items()]
    total = sum(tally.plays * weight for tally, weight in weighted)
    share = sum(tally.missed * weight for tally, weight in weighted) / total
    plays = total**2 / sum(tally.plays * weight**2 for tally, weight in weighted)
    return stats.rate_at_most(share * plays, plays)


def _on_a_criterion(criterion: str, rate: MissRate) -> str:
    return f"missed “{criterion}” in {rate.missed:,} of the {words.count(rate.plays, 'play')} where that applied"


def _unsure(finding: str, row: RunSummary, rate: MissRate, so_far: int, limit: float, level: float = LEVEL) -> Ruling:
    """The finding, with what would settle it."""
    if row.did_not_vary:
        cases = miss_rates.repeats_to_tell(rate.share, limit, 1, rate.tries + 1, level)
        enough = f"about {cases:,} must-pass cases" if cases else "more cases"
        return Ruling("unsure", f"{finding}; more repeats would not tell while they are alike, and {enough} would")
    needed = miss_rates.repeats_to_tell(rate.share, limit, rate.tries / so_far, so_far + 1, level)
    if needed is None:
        too_near = f"that is so near the limit that even {limits.REPEATS:,} repeats may not tell"
        return Ruling("unsure", f"{finding}; {too_near}")
    more = words.count(needed - so_far, "more repeat")
    way_on = f"if that rate holds, {more} of each must-pass item would tell, making {needed:,}"
    return Ruling("unsure", f"{finding}; {way_on}", needed)
