"""Is a gap real? A shortlist head to head, with a verdict for each pair."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import combinations

import pandas as pd

from eqdash.analysis import boards, comparability, leaderboard, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.endpoints.prices import dollars
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Estimate, Gap
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["a", "b", "items", "difference", "ci_low", "ci_high", "p", "p_holm", "verdict"]
TOO_CLOSE, UNTESTED = "too close to call", "can't be tested"
SELF_FAVOUR = "EQ-Bench 4's three judges are also ranked on it, and they favour themselves."


@dataclass(frozen=True)
class Pair:
    """`difference` is a − b. `gap` is set for a paired test, `unpaired` for one of two totals, and else `obstacle`."""

    a: RunSummary
    b: RunSummary
    difference: float | None = None
    items: int | None = None
    gap: Gap | None = None
    unpaired: Gap | None = None
    p_holm: float | None = None
    obstacle: str = ""
    winner: RunSummary | None = None
    sentence: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def test(self) -> Gap | None:
        return self.gap or self.unpaired

    @property
    def loser(self) -> RunSummary | None:
        return self.winner and (self.b if self.winner is self.a else self.a)

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return f"{UNTESTED}: {self.obstacle}"
        verdict = f"{self.winner.label} is ahead" if self.winner else TOO_CLOSE
        return verdict if self.gap else f"{verdict} (unpaired)"


@kept_with_results(most=128)
def shared_items(results: Results, a: RunSummary, b: RunSummary) -> pd.DataFrame:
    """The items that both runs have a score on, with `difference` on the scale of 100."""
    shared = results.query(
        """SELECT item, a.question, a.dimension, a.score AS a, b.score AS b
        FROM store.item_scores AS a JOIN store.item_scores AS b USING (item, content)
        WHERE a.key = $a AND b.key = $b AND a.score NOT NULL AND b.score NOT NULL ORDER BY a.place""",
        keys=[a.key, b.key],
        a=a.key,
        b=b.key,
    )
    return shared.assign(difference=(shared["a"] - shared["b"]) * results.benchmark.task.scale)


def gap_on(results: Results, shared: pd.DataFrame) -> Gap:
    benchmark = results.benchmark
    dimensions = pd.factorize(shared["dimension"])[0] if benchmark.equal_dimensions else None
    questions = pd.factorize(shared["question"])[0]
    task = benchmark.task
    widest = (task.highest - task.lowest) * task.scale
    return stats.paired(shared["difference"], questions, dimensions, task.right_or_wrong, widest)


def measured(results: Results, a: RunSummary, b: RunSummary) -> Pair:
    """One pair's figures, before any verdict."""
    difference = None if a.score is None or b.score is None else a.score - b.score
    pair = Pair(a, b, difference, warnings=comparability.warnings(a, b))
    if comparability.same_run(a, b):
        return replace(pair, obstacle="both names mean the same run")
    if difference is None:
        return replace(pair, obstacle=f"{(a if a.score is None else b).label} has no score")
    if not results.benchmark.task.scores_the_model and (a.has_scores or b.has_scores):
        if results.benchmark.task.kappa_on:
            return _by_their_totals(pair)
        return replace(pair, obstacle="a Judgemark score is one figure for all stories, with no interval")
    if not (a.has_scores and b.has_scores):
        bare = [row.label + words.remark(row) for row in (a, b) if row.ci_low is None]
        if bare:
            have = "has only a published total" if len(bare) == 1 else "have only published totals"
            return replace(pair, obstacle=f"{words.listing(bare)} {have}, with no items or interval")
        return _by_their_totals(pair)
    if obstacle := comparability.obstacle(a, b):
        return replace(pair, obstacle=obstacle)
    shared = shared_items(results, a, b)
    if shared.empty:
        return replace(pair, items=0, obstacle="the runs have no answered items in common")
    gap = gap_on(results, shared)
    obstacle = "the runs have only one question in common" if gap.p is None else ""
    return replace(pair, difference=gap.difference, items=len(shared), gap=gap, obstacle=obstacle)


def totals_test(a: RunSummary, b: RunSummary) -> Gap | None:
    """A test of the gap between two totals that have no items to pair. None unless both have an interval."""
    return stats.unpaired(*(Estimate(row.score or 0, row.ci_low, row.ci_high) for row in (a, b)))


def _by_their_totals(pair: Pair) -> Pair:
    test = totals_test(pair.a, pair.b)
    return replace(pair, unpaired=test, obstacle="" if test else "their scores have no intervals")


def under_one_panel(results: Results, summaries: list[RunSummary]) -> Results:
    """The results under which these runs compare: the board's, unless only another panel has judged them all."""
    judged = [row for row in summaries if row.panel]
    own_panels = dict.fromkeys(row.panel for row in judged)
    if len(own_panels) < 2:
        return results
    for panel in own_panels:
        other = results.under(panel)
        sound_paths = set(other.runs["path"][other.runs["unranked_reason"] == ""])
        if all(row.path in sound_paths for row in judged):
            return other
    return results


def pairs(results: Results, rows: list[RunSummary]) -> list[Pair]:
    """Every pair of a shortlist. Holm's correction runs over those that can be tested."""
    measured_pairs = [measured(results, a, b) for a, b in combinations(rows, 2)]
    tested = {index: pair.test.p for index, pair in enumerate(measured_pairs) if pair.test and pair.test.p is not None}
    corrected = dict(zip(tested, stats.holm(list(tested.values())).tolist(), strict=True))
    return [
        _judged(results, replace(pair, p_holm=corrected.get(index)), len(tested))
        for index, pair in enumerate(measured_pairs)
    ]


def _judged(results: Results, pair: Pair, tests: int) -> Pair:
    a, b = pair.a, pair.b
    if pair.obstacle:
        return replace(pair, sentence=f"{a.short} against {b.short} {UNTESTED}: {pair.obstacle}.")
    first, second = (a, b) if (pair.difference or 0) >= 0 else (b, a)
    size = words.figure(abs(pair.difference or 0), results.benchmark)
    real = pair.p_holm is not None and pair.p_holm < LEVEL
    if real:
        sentence = f"{first.short} is ahead of {second.short} by {size} points"
    else:
        sentence = f"{first.short} and {second.short} are {TOO_CLOSE}: the gap is {size} points"
    if pair.gap:
        sentence += _paired_detail(results, pair, pair.gap, real, tests)
    elif pair.unpaired:
        sentence += _unpaired_detail(results, pair, pair.unpaired, real, tests)
    if not real:
        sentence += f" {_cheaper(a, b)}"
    return replace(pair, winner=first if real else None, sentence=sentence.strip())


def _unpaired_detail(results: Results, pair: Pair, gap: Gap, real: bool, tests: int) -> str:
    low, high = sorted((end or 0) * (1 if gap.difference >= 0 else -1) for end in (gap.low, gap.high))
    published = "" if pair.a.has_scores or pair.b.has_scores else "published "
    detail = f" (95% interval {words.interval(low, high, results.benchmark)}), by their {published}intervals."
    if not real and low > 0:
        detail += f" The gap does not survive the correction for testing {tests} pairs at once."
    return f"{detail} This verdict is unpaired."


def _paired_detail(results: Results, pair: Pair, gap: Gap, real: bool, tests: int) -> str:
    on = f"on the {words.count(pair.items or 0, 'item')} that both answered"
    if gap.low is None or gap.high is None:
        return f" {on}. It is the same on every item, so there is no interval."
    low, high = (gap.low, gap.high) if gap.difference >= 0 else (-gap.high, -gap.low)
    detail = f" (95% interval {words.interval(low, high, results.benchmark)}) {on}."
    if not real and low > 0:
        corrected = tests > 1 and (gap.p or 1) < LEVEL
        if corrected:
            why = f"the correction for testing {tests} pairs at once"
        else:
            why = "the stricter sign-flip test"
        detail += f" Its own interval excludes zero, but the gap does not survive {why}."
    if not real:
        detail += f" These items could detect a gap of about {gap.detectable:.1f} points."
        can_grow = results.benchmark.is_pack or not (pair.a.complete and pair.b.complete)
        if can_grow and (needed := stats.items_needed(gap, pair.items or 0, tests)):
            among = f", with {tests} pairs tested at once" if tests > 1 else ""
            detail += f" If the gap is real, about {needed:,} items would show it{among}."
    if gap.questions < stats.FEW_QUESTIONS:
        detail += f" With {gap.questions} questions the interval is rough."
    return detail


def cost_per_thousand(summary: RunSummary) -> float | None:
    """What 1,000 items cost to ask, without any judge or simulated person."""
    return None if summary.cost_per_item is None else 1000 * summary.cost_per_item


def blended_price(summary: RunSummary) -> float | None:
    listed = boards.list_price(summary)
    return listed.price if listed else None


def _cheaper(a: RunSummary, b: RunSummary) -> str:
    for cost_of, unit in ((cost_per_thousand, "for 1,000 items"), (blended_price, "a million tokens at list price")):
        costs = cost_of(a), cost_of(b)
        if costs[0] is not None and costs[1] is not None:
            cheap = a if costs[0] <= costs[1] else b
            low, high = map(dollars, sorted([costs[0], costs[1]]))
            if low == high:
                return "They cost the same."
            return f"{cheap.short} is cheaper: {low} against {high} {unit}."
    return "Which is cheaper is not known."


def cautions(results: Results, pairs: list[Pair]) -> list[str]:
    warnings = list(dict.fromkeys(warning for pair in pairs for warning in pair.warnings))
    warnings += filter(None, [results.benchmark.repeats(), _against_the_board(results, pairs)])
    return warnings + ([SELF_FAVOUR] if results.benchmark.name == "eq-bench-4" else [])


def _against_the_board(results: Results, pairs: list[Pair]) -> str:
    """Why the leaderboard is less sure than this shortlist is, where it is."""
    for pair in pairs:
        if not (pair.winner and pair.loser and pair.a.rank_low and pair.b.rank_low):
            continue
        if pair.loser.key not in leaderboard.clearly_behind(results, pair.winner):
            runs = sum(bool(row.rank_low) for row in leaderboard.summaries(results))
            return (
                f"The leaderboard's ranks don't put {pair.winner.short} clearly ahead of {pair.loser.short}, as "
                f"they allow for testing every pair of its {runs:,} runs. If you chose these models for their "
                "places on it, go by the leaderboard."
            )
    return ""


def table(pairs: list[Pair], name: Callable[[RunSummary], str] = lambda summary: summary.model) -> pd.DataFrame:
    lines = [
        (
            *(name(pair.a), name(pair.b), pair.items, pair.difference),
            *((pair.test.low, pair.test.high, pair.test.p) if pair.test else (None,) * 3),
            *(pair.p_holm, pair.verdict, pair.a.run, pair.b.run, pair.gap.detectable if pair.gap else None),
        )
        for pair in pairs
    ]
    frame = pd.DataFrame(lines, columns=[*COLUMNS, "run_a", "run_b", "detectable"])
    return frame.astype({"items": "Int64"} | dict.fromkeys([*COLUMNS[3:8], "detectable"], float))


def other_boards(results: Results, compared_pairs: list[Pair]) -> list[str]:
    """Where the other current board gives the same pair another verdict, or another order."""
    name = {"eq-bench-4": "eq-bench-3", "eq-bench-3": "eq-bench-4"}.get(results.benchmark.name)
    if not name or results.benchmark.runnable:
        return []
    other, sentences = results.store.sides(name)[0], []
    for pair in compared_pairs:
        a, b = (leaderboard.find(other, row.model_id) for row in (pair.a, pair.b))
        if a and b and not pair.obstacle:
            (there,) = pairs(other, [a, b])
            winners = [compared.winner.model_id if compared.winner else None for compared in (pair, there)]
            if winners[0] != winners[1]:
                sentences.append(f"The boards disagree. On {other.benchmark.title}, {there.sentence}")
    return sentences
