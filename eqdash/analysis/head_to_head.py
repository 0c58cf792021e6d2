"""Which of two runs do judges prefer, when they see both conversations, in both orders?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from eqdash.analysis import comparability, compare, panels, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.core.records import PEOPLE, Item, Judge, Panel
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Gap
from eqdash.store import records
from eqdash.store.records import StoredChoice
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks import head_to_head, verdicts
from eqdash.tasks.base import RANKED_SHARE

COLUMNS = ["a", "b", "items", "win_share", "ci_low", "ci_high", "p", "p_holm", "verdict", "order_flips", "longer_wins"]
EVEN = 50.0


@dataclass(frozen=True)
class Choice:
    """One judge on one item in one order. `share` is what that gives the first run of the pair: 1, ½ or 0."""

    judge: Judge
    a_first: bool
    share: float
    reason: str = ""


class BothAnswered(NamedTuple):
    """An item that two runs are done with, and the choices on it with each of them shown first."""

    item: Item
    # An empty or filtered reply has nothing to judge.
    a_replied: bool
    b_replied: bool
    with_a_first: Sequence[StoredChoice]
    with_b_first: Sequence[StoredChoice]


@dataclass(frozen=True)
class OnItem:
    item: str
    question: str
    # The mean over the orders and judges. With no choices, an empty or filtered reply settled it.
    share: float
    choices: Sequence[Choice] = ()
    # 1 if the first run said more, −1 if it said less.
    longer: int = 0


@dataclass(frozen=True)
class PairwiseResult:
    """Shares are out of 100, and `gap` is a's win share less 50."""

    a: RunSummary
    b: RunSummary
    items: Sequence[OnItem] = field(default=())
    gap: Gap | None = None
    p_holm: float | None = None
    obstacle: str = ""
    # Items that both have answered and a judge has refused, or has yet to compare.
    left_out: int = 0

    @property
    def win_share(self) -> float | None:
        return None if self.gap is None else EVEN + self.gap.difference

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.gap is None or self.gap.low is None or self.gap.high is None:
            return None
        return EVEN + self.gap.low, EVEN + self.gap.high

    @property
    def winner(self) -> RunSummary | None:
        if self.gap is None or self.p_holm is None or self.p_holm >= LEVEL:
            return None
        return self.a if self.gap.difference > 0 else self.b

    @property
    def loser(self) -> RunSummary | None:
        return self.winner and (self.b if self.winner is self.a else self.a)

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return f"{compare.UNTESTED}: {self.obstacle}"
        return f"{self.winner.label} is ahead" if self.winner else compare.TOO_CLOSE

    @property
    def by_people(self) -> bool:
        return any(choice.judge.is_human for pair in self.items for choice in pair.choices)

    @property
    def order_flips(self) -> float | None:
        """How often a judge's choice changed with the order. People see each pair in only one."""
        flips = [
            one.share != other.share
            for pair in self.items
            for one, other in zip(pair.choices[::2], pair.choices[1::2], strict=False)
            if not one.judge.is_human
        ]
        return 100 * fmean(flips) if flips else None

    @property
    def longer_wins(self) -> float | None:
        """The win share of the longer of the two transcripts."""
        shares = [pair.share if pair.longer > 0 else 1 - pair.share for pair in self.items if pair.longer]
        return 100 * fmean(shares) if shares else None


def judges(results: Results, rows: Sequence[RunSummary]) -> list[Judge]:
    """Those who have compared any of these runs, the model that has done most first, and people last."""
    counts: Counter[Judge] = Counter()
    voters: list[Judge] = []
    for run in filter(None, (results.loaded_run(row.key) for row in rows)):
        counts.update(dict(run.choosers))
        voters += run.voters
    return [*(judge for judge, _ in counts.most_common()), *dict.fromkeys(voters)]


def both_answered(results: Results, a: RunSummary, b: RunSummary) -> Iterator[BothAnswered]:
    hashes_of_a, hashes_of_b = (records.transcript_hashes(results, row.key) for row in (a, b))
    choices_of_a, choices_of_b = (records.choices(results, row.key) for row in (a, b))
    for item in results.counted_items():
        if item.id in hashes_of_a and item.id in hashes_of_b:
            of_a, of_b = hashes_of_a[item.id], hashes_of_b[item.id]
            with_a_first = choices_of_a.get(head_to_head.pair_hash(item, of_a, of_b), ())
            with_b_first = choices_of_b.get(head_to_head.pair_hash(item, of_b, of_a), ())
            yield BothAnswered(item, bool(of_a), bool(of_b), with_a_first, with_b_first)


def outcomes_of(results: Results, rows: Sequence[RunSummary], panel: Panel) -> list[PairwiseResult]:
    """Every pair of a shortlist, with Holm's correction over those that can be tested."""
    if len({judge.is_human for judge in panel}) > 1:
        raise UserError("People vote on a sample and in one order, so they can't share a panel with a model here.")
    outcomes = [_outcome_of(results, a, b, panel) for a, b in combinations(rows, 2)]
    tested = {
        place: outcome.gap.p for place, outcome in enumerate(outcomes) if outcome.gap and outcome.gap.p is not None
    }
    corrected = dict(zip(tested, stats.holm(list(tested.values())).tolist(), strict=True))
    return [replace(outcome, p_holm=corrected.get(place)) for place, outcome in enumerate(outcomes)]


def tested(results: Results, rows: Sequence[RunSummary]) -> tuple[list[PairwiseResult], str]:
    """The win shares and whose they are: the chosen judges' if they have compared these runs, else the busiest's."""
    known = judges(results, rows)
    if not known:
        return [], ""
    is_of_one_kind = len({judge.is_human for judge in results.panel}) == 1
    panel = results.panel if is_of_one_kind and set(results.panel) <= set(known) else (known[0],)
    return [outcome for outcome in outcomes_of(results, rows, panel) if outcome.gap], whose(panel)


@kept_with_results(most=128)
def _outcome_of(results: Results, a: RunSummary, b: RunSummary, panel: Panel) -> PairwiseResult:
    if comparability.same_run(a, b):
        return PairwiseResult(a, b, obstacle="both names mean the same run")
    if a.stopped_by_race or b.stopped_by_race:
        return PairwiseResult(a, b, obstacle="a race stopped one of them early, so finish it first")
    unlike = comparability.other_conversations(a, b)
    met = list(both_answered(results, a, b))
    by_people = panel[0].is_human
    lengths_of_a, lengths_of_b = _lengths(results, a), _lengths(results, b)
    items = []
    for answered in met:
        choices = _votes(answered, panel) if by_people else _choices(answered, panel)
        item_id = answered.item.id
        question = results.benchmark.question_of(answered.item)
        if choices:
            longer = int(np.sign(lengths_of_a[item_id] - lengths_of_b[item_id]))
            items.append(OnItem(item_id, question, fmean(choice.share for choice in choices), choices, longer))
        elif not by_people and not (answered.a_replied and answered.b_replied):
            items.append(OnItem(item_id, question, (1 + answered.a_replied - answered.b_replied) / 2))
    if not any(pair.choices for pair in items):
        return PairwiseResult(a, b, obstacle=unlike or "no judge has compared them head to head")
    # Empty replies lose with no judge, so they would weigh too much in a comparison that is only begun.
    if len(items) < RANKED_SHARE * len(met) and not by_people:
        return PairwiseResult(a, b, obstacle=unlike or f"only {len(items):,} of {len(met):,} items have been compared")
    questions = pd.factorize(pd.Series([pair.question for pair in items]))[0]
    gap = stats.paired([100 * pair.share - EVEN for pair in items], questions, widest=EVEN)
    if unlike:
        # The choices that were made stay readable, but they test nothing.
        return PairwiseResult(a, b, items, gap._replace(low=None, high=None, p=None), obstacle=unlike)
    obstacle = "only one question has been compared" if gap.p is None else ""
    return PairwiseResult(a, b, items, gap, obstacle=obstacle, left_out=0 if by_people else len(met) - len(items))


def _every_choice(answered: BothAnswered) -> Iterator[Choice]:
    for judge, better, reason in answered.with_a_first:
        yield Choice(judge, True, head_to_head.SHARES[better], reason)
    for judge, better, reason in answered.with_b_first:
        yield Choice(judge, False, 1 - head_to_head.SHARES[better], reason)


def _choices(answered: BothAnswered, panel: Panel) -> list[Choice]:
    """Each judge's, in both orders. There are none until all of those are made."""
    choices = [choice for choice in _every_choice(answered) if choice.judge in panel]
    if len(choices) < 2 * len(panel):
        return []
    return sorted(choices, key=lambda choice: panel.index(choice.judge))


def _votes(answered: BothAnswered, panel: Panel) -> list[Choice]:
    """People vote on a random sample of the items where both runs replied, each in one order."""
    votes = [choice for choice in _every_choice(answered) if choice.judge.is_human]
    return [vote for vote in votes if PEOPLE in panel or vote.judge in panel]


@kept_with_results()
def _lengths(results: Results, row: RunSummary) -> dict[str, int]:
    """By item, how many characters of the candidate's a judge is shown."""
    lengths = {}
    for item, transcript in records.first_transcripts(results, records.todays_key(results, row.key)).items():
        replies = [message.text for message in transcript.messages if message.reply_number]
        lengths[item] = sum(len(verdicts.anonymous(reply, row.model)) for reply in replies)
    return lengths


def table(outcomes: Sequence[PairwiseResult]) -> pd.DataFrame:
    lines = [
        (
            *(
                outcome.a.model,
                outcome.b.model,
                len(outcome.items),
                outcome.win_share,
                *(outcome.interval or (None, None)),
            ),
            *(outcome.gap and outcome.gap.p, outcome.p_holm, outcome.verdict, outcome.order_flips, outcome.longer_wins),
            *(outcome.a.run, outcome.b.run),
        )
        for outcome in outcomes
    ]
    numbers = [name for name in COLUMNS[3:] if name != "verdict"]
    return pd.DataFrame(lines, columns=[*COLUMNS, "run_a", "run_b"]).astype(dict.fromkeys(numbers, float))


def sentence(pairwise: PairwiseResult) -> str:
    a, b = pairwise.a.short, pairwise.b.short
    if pairwise.obstacle or pairwise.win_share is None:
        return f"Head to head, {a} against {b} {pairwise.verdict}."
    span = ""
    if pairwise.interval:
        span = f" (95% interval {pairwise.interval[0]:.0f} to {pairwise.interval[1]:.0f})"
    outcome = f"{pairwise.winner.short} is ahead" if pairwise.winner else f"it is {compare.TOO_CLOSE}"
    items = words.count(len(pairwise.items), "item")
    sentences = [f"Head to head, {a} wins {pairwise.win_share:.0f}%{span} against {b} on {items}, so {outcome}."]
    warnings = []
    if pairwise.order_flips is not None:
        warnings.append(f"the choice changed with the order {pairwise.order_flips:.0f}% of the time")
    if pairwise.longer_wins is not None:
        warnings.append(f"the longer side won {pairwise.longer_wins:.0f}%")
    if warnings:
        sentences.append(f"{', and '.join(warnings).capitalize()}.")
    if pairwise.left_out:
        sentences.append(f"The judge has given no choice on {pairwise.left_out:,} more.")
    return " ".join(sentences)


def headline(results: Results, rows: Sequence[RunSummary], outcomes: Sequence[PairwiseResult]) -> str:
    """The headline for runs that were compared head to head and have no scores of their own. Otherwise empty."""
    if all(outcome.obstacle for outcome in outcomes) or any(row.score is not None for row in rows):
        return ""
    wins = [
        f"{outcome.winner.short} over {outcome.loser.short}" for outcome in outcomes if outcome.winner and outcome.loser
    ]
    who = "people prefer" if outcomes[0].by_people else "the judge prefers"
    outcome = f"{who} {words.listing(wins, 3)}" if wins else f"these runs are {compare.TOO_CLOSE}"
    return f"{words.on_these_items(results.tag_filter)}Head to head on {results.benchmark.title}, {outcome}."


def whose(panel: Panel) -> str:
    how = "blind, with the sides shuffled" if panel[0].is_human else "in both orders"
    return f"Compared by {panels.in_words([panel])[0]}, {how}."
