"""What one run fixed and what it broke, against another: in all, by criterion and by theme."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from eqdash.analysis import compare, criteria, failures, misses, themes, words
from eqdash.analysis.compare import Pair
from eqdash.analysis.failures import JudgedItem
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.records import CODE, PEOPLE, Judge
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Gap
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["a", "b", "criterion", "items", "fixed", "broken", "difference", "ci_low", "ci_high", "p_holm"]
_WITHOUT_A_VERDICT = "SELECT DISTINCT item FROM store.answers WHERE status IN ('unjudged', 'error', 'refused')"


@dataclass(frozen=True)
class Change:
    """On one criterion or theme. An item is fixed where the run `b` went wrong and `a` did not."""

    name: str
    items: int
    fixed: Sequence[str]
    broken: Sequence[str]
    # The items on which both went wrong.
    left: Sequence[str]
    # For a criterion: a's score less b's, out of 100, where more is better.
    gap: Gap | None = None
    p_holm: float | None = None

    @property
    def is_real(self) -> bool:
        return self.p_holm is not None and self.p_holm < LEVEL

    @property
    def is_worse(self) -> bool:
        return self.is_real and self.gap is not None and self.gap.difference < 0


class Changes(NamedTuple):
    # Whole items, by whether they failed.
    in_all: Change
    by_criterion: list[Change]
    # Items on which `a` misses a criterion that `b` has no verdict on, and failures of `b` that `a` has none on.
    newly_applying: list[str]
    not_retried: list[str]
    # Items that `b` passed, and `a` was put to and has no verdict on.
    without_a_verdict: list[str]

    @property
    def broken_in_any_way(self) -> list[str]:
        on_a_criterion = (item for change in self.by_criterion for item in change.broken)
        return list(dict.fromkeys([*self.in_all.broken, *on_a_criterion, *self.newly_applying]))

    @property
    def whole_items(self) -> Change:
        """As `in_all`, but an item also counts as broken if any one criterion broke on it."""
        return replace(self.in_all, broken=self.broken_in_any_way)


def can_be_told(results: Results, pair: Pair) -> bool:
    return bool(results.benchmark.task.judging and pair.gap and pair.a.has_replies and pair.b.has_replies)


def newer_first(results: Results, pair: Pair) -> Pair:
    """The same pair with the later run as `a`."""
    if pair.a.created >= pair.b.created:
        return pair
    turned = compare.measured(results, pair.b, pair.a)
    return replace(turned, p_holm=pair.p_holm, winner=pair.winner, sentence=pair.sentence)


def is_before_and_after(pair: Pair) -> bool:
    return (pair.a.endpoint, pair.a.model) == (pair.b.endpoint, pair.b.model)


def _shared(results: Results, a: RunSummary, b: RunSummary) -> dict[str, tuple[JudgedItem, JudgedItem]]:
    of_a, of_b = failures.judged_items(results, a), failures.judged_items(results, b)
    both = ((own, of_b[item]) for item, own in of_a.items() if item in of_b)
    shared = {own.item.id: (own, other) for own, other in both if own.item.hash == other.item.hash}
    unseen = _unseen_by_their_finders(results, a, b) | _unseen_by_their_finders(results, b, a)
    return {item: pair for item, pair in shared.items() if item not in unseen}


def _unseen_by_their_finders(results: Results, row: RunSummary, missed_in: RunSummary) -> set[str]:
    """A judge that overlooked a miss once can't show it to be gone. Only whoever found it can."""
    by_others = [
        miss for miss in missed_in.clearance.misses if miss.found_by and {CODE, *row.panel}.isdisjoint(miss.found_by)
    ]
    if not by_others:
        return set()
    has_looked: dict[tuple[str, str], set[Judge]] = defaultdict(set)
    for of_an_item in records.findings(results, row.key):
        for on_a_criterion in (one for repeat in of_an_item.repeats for one in repeat.criteria):
            raters = has_looked[of_an_item.item, on_a_criterion.criterion]
            raters.update(on_a_criterion.scored_by)
            if on_a_criterion.people_found_a_miss is not None:
                raters.add(PEOPLE)
    unseen = {miss.item for miss in by_others if has_looked[miss.item, miss.criterion].isdisjoint(miss.found_by)}
    return unseen - row.clearance.missed_items.keys()


def _change(name: str, went_wrong: dict[str, tuple[bool, bool]]) -> Change:
    """`went_wrong` has, by item, whether `a` did and whether `b` did."""
    by_outcome = defaultdict(list)
    for item, outcome in went_wrong.items():
        by_outcome[outcome].append(item)
    return Change(name, len(went_wrong), by_outcome[False, True], by_outcome[True, False], by_outcome[True, True])


def _still_fails(now: JudgedItem, before: JudgedItem) -> bool:
    """An item that scrapes over the line, while it misses a criterion that it failed on before, is not fixed."""
    return now.has_failed or (before.has_failed and any(now.missed.get(text) for text in before.missed_criteria))


@kept_with_results()
def of(results: Results, a: RunSummary, b: RunSummary) -> Changes:
    shared = _shared(results, a, b)
    went_wrong = {item: (_still_fails(own, other), other.has_failed) for item, (own, other) in shared.items()}
    in_all = _change("All items", went_wrong)
    newly_applying = [
        item
        for item, (own, other) in shared.items()
        if any(is_missed and criterion not in other.missed for criterion, is_missed in own.missed.items())
    ]
    newly_applying += [
        item for item in a.clearance.missed_items if item not in shared and item not in b.clearance.missed_items
    ]
    not_retried = [failure.item.id for failure in failures.of(results, b) if failure.item.id not in shared]
    by_criterion = []
    for criterion, pairs in criteria.paired(results, a, b).items():
        pairs = [(own, other) for own, other in pairs if own.item in shared]
        if pairs:
            differences = [10 * (own.merit - other.merit) for own, other in pairs]
            gap = stats.paired(differences, [own.question for own, _ in pairs])
            change = _change(criterion, {own.item: (own.missed, other.missed) for own, other in pairs})
            by_criterion.append(replace(change, gap=gap))
    by_criterion.sort(key=lambda change: (-len(change.broken), -len(change.fixed), -len(change.left)))
    return Changes(in_all, _corrected(by_criterion), newly_applying, not_retried, _without_a_verdict(results, a, b))


def _without_a_verdict(results: Results, a: RunSummary, b: RunSummary) -> list[str]:
    of_a, of_b = failures.judged_items(results, a), failures.judged_items(results, b)
    lacking = results.query(_WITHOUT_A_VERDICT, [a.key])["item"].tolist()
    return [item for item in lacking if item not in of_a and item in of_b and not of_b[item].has_failed]


def _corrected(changes: Sequence[Change]) -> list[Change]:
    """Holm's correction runs over the criteria that can be tested."""
    ps = {change.name: change.gap.p for change in changes if change.gap and change.gap.p is not None}
    corrected = dict(zip(ps, stats.holm(list(ps.values())).tolist(), strict=True))
    return [replace(change, p_holm=corrected.get(change.name)) for change in changes]


def by_theme(results: Results, a: RunSummary, b: RunSummary) -> list[Change]:
    """An item that still fails, though in another way, is not fixed. Empty until a writer has named themes."""
    grouping = themes.of(results, [a, b])
    if not grouping.writer:
        return []
    in_all = of(results, a, b).in_all
    items_of = {(count.theme, count.row): {one.item.id for one in count.failures} for count in grouping.counts}
    changes = []
    for theme in dict.fromkeys(count.theme for count in grouping.counts):
        now, before = items_of.get((theme, a), set()), items_of.get((theme, b), set())
        fixed = [item for item in in_all.fixed if item in before]
        broken = [item for item in in_all.broken if item in now]
        left = [item for item in in_all.left if item in before]
        if fixed or broken or left:
            changes.append(Change(theme.name, in_all.items, fixed, broken, left))
    on_a_criterion_only = [item for item in of(results, a, b).broken_in_any_way if item not in in_all.broken]
    if on_a_criterion_only:
        changes.append(Change("A further criterion missed", in_all.items, (), on_a_criterion_only, ()))
    return changes


def table(results: Results, pairs: Sequence[Pair]) -> pd.DataFrame:
    rows = []
    for pair in pairs:
        for change in of(results, pair.a, pair.b).by_criterion:
            assert change.gap
            counts = change.items, len(change.fixed), len(change.broken)
            rows.append([pair.a.label, pair.b.label, change.name, *counts, *change.gap[:3], change.p_holm])
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[6:], float))


def headline(results: Results, pair: Pair) -> str:
    """A miss is in the first line, whatever the number of fixes."""
    lines = [finding(results, pair), *how_sure(results, pair)]
    if new_misses := misses.new_since(pair.a, pair.b):
        lines.insert(0, f"{pair.a.short} has a new must-pass miss on {words.count(len(new_misses), 'item')}.")
        if pair.a.misses != len(new_misses):
            lines.insert(2, f"In all it has a must-pass miss on {pair.a.misses:,}.")
    elif pair.a.misses:
        lines.insert(0, f"{pair.a.short} has a must-pass miss left on {words.count(pair.a.misses, 'item')}.")
    elif pair.a.clearance.state() == "unchecked":
        lines.insert(0, misses.sentence([pair.a]))
    return words.on_these_items(results.tag_filter) + "\n".join(filter(None, lines))


def finding(results: Results, pair: Pair) -> str:
    """What `a` fixed and broke, in one sentence."""
    changes = of(results, pair.a, pair.b)
    fixed, failed_before = len(changes.in_all.fixed), len(changes.in_all.fixed) + len(changes.in_all.left)
    broken = len(changes.broken_in_any_way)
    broke = f"broke something on {words.count(broken, 'item')}" if broken else "broke nothing"
    if changes.without_a_verdict:
        broke += f" among those judged (no verdict on {len(changes.without_a_verdict):,})"
    if not failed_before:
        return f"Against {pair.b.short}, which failed none of these items, {pair.a.short} {broke}."
    return (
        f"{pair.a.short} fixed {fixed:,} of the {words.count(failed_before, 'failure')} of {pair.b.short}, and {broke}."
    )


def how_sure(results: Results, pair: Pair) -> list[str]:
    """Whether that is more than luck, and what it leaves out."""
    changes = of(results, pair.a, pair.b)
    worse = [change for change in changes.by_criterion if change.is_worse]
    better = [change for change in changes.by_criterion if change.is_real and not change.is_worse]
    sentences = []
    if pair.winner:
        sentences.append(f"Its score is {'higher' if pair.winner is pair.a else 'lower'} by more than luck explains.")
    for way, own in (("worse", worse), ("better", better)):
        if own:
            sentences.append(f"It is clearly {way} on {_named(own)}.")
    if not sentences and (changes.in_all.fixed or changes.broken_in_any_way):
        sentences.append("That could be luck: more cases, or repeats, would tell.")
    if changes.not_retried:
        sentences.append(
            f"Not known to be fixed, as it was not asked there, or not judged by whoever failed {pair.b.short}: "
            f"{misses.on_items(changes.not_retried)}."
        )
    if changes.newly_applying:
        items = misses.on_items(changes.newly_applying)
        sentences.append(f"On {items} it misses a criterion that {pair.b.short} has no score on.")
    if pair.a.most_repeats != pair.b.most_repeats:
        sentences.append("The runs have different numbers of repeats, and the one with more had more chances to miss.")
    return sentences


def _named(changes: Sequence[Change]) -> str:
    if len(changes) > 2:
        return f"{len(changes):,} criteria"
    return words.listing(f"“{words.clipped(change.name.rstrip('.'), 60)}”" for change in changes)
