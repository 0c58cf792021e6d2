"""Scores on different benchmarks share no scale. Win shares do: how often a model does better than another."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from eqdash.analysis import comparability, compare, leaderboard, panels, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.records import digest
from eqdash.scoring.stats import Floats, Z
from eqdash.scoring.summary import UnrankedReason
from eqdash.store.results import Results, kept_with_results

RESAMPLES, FEWEST_QUESTIONS = 2000, 5
# The one board whose Elo is a true one. EQ-Bench 3's is rescaled.
WITH_ELO = "eq-bench-4"
# Resamples are drawn in parts of about this many numbers, so that a large pack takes little memory.
_PART = 2_000_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """A shortlist on one benchmark. It has win shares unless there is an `obstacle`."""

    results: Results
    # By the name on the shortlist, for those that have a result.
    rows: dict[str, RunSummary]
    obstacle: str = ""
    # Out of 100: how often each model does better than each other one. The first table is as measured, and each
    # further one is a resample.
    by_pair: Floats = field(default_factory=lambda: np.zeros((0, 0, 0)))
    # Pairs of places on the shortlist: those that Compare can test, and those whose first is clearly ahead in score.
    tested: frozenset[tuple[int, int]] = frozenset()
    ahead: frozenset[tuple[int, int]] = frozenset()
    cautions: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.results.benchmark.title

    @property
    def compares_them(self) -> bool:
        return bool(self.by_pair.size)

    @cached_property
    def measured_shares(self) -> Floats:
        return np.asarray(over_the_others(self.by_pair[:1])[0])


def over_the_others(by_pair: Floats) -> Floats:
    """Each model's mean win share. Its even chance against itself is taken out."""
    return np.asarray((by_pair.sum(axis=2) - 50) / (by_pair.shape[2] - 1))


def of(results: Results, names: tuple[str, ...], rows: dict[str, RunSummary]) -> Evidence:
    if not results.named_panel:
        results = compare.under_one_panel(results, list(rows.values()))
    by_run = {(row.path, row.run): row for row in leaderboard.summaries(results) if row.path}
    return _of(results, names, tuple((name, by_run.get((row.path, row.run), row)) for name, row in rows.items()))


@kept_with_results(most=64)
def _of(results: Results, names: tuple[str, ...], named_rows: tuple[tuple[str, RunSummary], ...]) -> Evidence:
    evidence = Evidence(results, dict(named_rows))
    if obstacle := _obstacle(evidence, names):
        return replace(evidence, obstacle=obstacle)
    rows = list(evidence.rows.values())
    rng = np.random.default_rng(int(digest(results.benchmark.name), 16))
    if results.benchmark.name == WITH_ELO:
        return _with_verdicts(replace(evidence, by_pair=_from_elo(rows, rng), cautions=[compare.SELF_FAVOUR]))
    scores, questions = _scores(results, rows)
    if min(len(set(questions[~np.isnan(scores[[a, b]]).any(axis=0)])) for a, b in _pairs(rows)) < FEWEST_QUESTIONS:
        return replace(evidence, obstacle=f"some of them have fewer than {FEWEST_QUESTIONS} scored questions in common")
    by_pair = _from_items(scores, questions, rng)
    return _with_verdicts(replace(evidence, by_pair=by_pair, cautions=_cautions(results, rows)))


def _with_verdicts(evidence: Evidence) -> Evidence:
    """Compare's own verdicts on the shortlist. It tests no run that a race stopped, so there the race's stands."""
    rows = list(evidence.rows.values())
    tested, ahead = set(), set()
    for pair in compare.pairs(evidence.results, rows):
        if not pair.obstacle and not (_is_unreadable(pair.a) or _is_unreadable(pair.b)):
            tested |= {(rows.index(pair.a), rows.index(pair.b)), (rows.index(pair.b), rows.index(pair.a))}
            if pair.winner and pair.loser:
                ahead.add((rows.index(pair.winner), rows.index(pair.loser)))
    for one, other in _pairs(rows):
        dropped_out = rows[other].stopped_by_race and rows[other].race_outcome == "dropped"
        if dropped_out and rows[one].race == rows[other].race and rows[one].race_outcome == "won":
            ahead.add((one, other))
    return replace(evidence, tested=frozenset(tested), ahead=frozenset(ahead))


def _pairs(rows: list[RunSummary] | Floats) -> list[tuple[int, int]]:
    return list(permutations(range(len(rows)), 2))


def _is_unreadable(row: RunSummary) -> bool:
    """Too few of its replies could be read to rank it, or none of those that it has so far."""
    return row.unranked_reason is UnrankedReason.UNREADABLE or (
        row.score is None and row.unranked_reason is UnrankedReason.PARTIAL and row.unreadable > 0
    )


def _obstacle(evidence: Evidence, names: tuple[str, ...]) -> str:
    rows = list(evidence.rows.values())
    absent = [name for name in names if name not in evidence.rows]
    if absent:
        return f"it has no result for {words.listing(absent)}"
    unscored = [row for row in rows if row.score is None and not _is_unreadable(row)]
    if unscored:
        return f"{unscored[0].short} has no score ({unscored[0].caveat})"
    if len({row.label for row in rows}) < len(rows):
        return "two of the names mean the same result there"
    if evidence.results.benchmark.name == WITH_ELO:
        return ""
    if not evidence.results.benchmark.task.scores_the_model or not all(row.has_scores for row in rows):
        return "totals alone give no win share"
    judges = list(dict.fromkeys(panels.in_words([row.panel for row in rows])))
    if len(judges) > 1:
        return f"its runs were scored by different judges, {words.listing(judges)}"
    return next(filter(None, (comparability.other_conversations(rows[0], row) for row in rows)), "")


def _from_elo(rows: list[RunSummary], rng: np.random.Generator) -> Floats:
    elos = np.array([row.score or 0 for row in rows])
    spreads = np.array([((row.ci_high or 0) - (row.ci_low or 0)) / (2 * Z) for row in rows])
    drawn = np.vstack([elos, rng.normal(elos, spreads, (RESAMPLES, len(rows)))])
    return np.asarray(100 / (1 + 10 ** ((drawn[:, None, :] - drawn[:, :, None]) / 400)))


def _scores(results: Results, rows: list[RunSummary]) -> tuple[Floats, np.ndarray]:
    """A row for each run and a column for each item, with NaN for no score; and each item's question, by number.

    A run with too many unreadable replies to be ranked loses on those, or dropping them would flatter it.
    """
    answers = results.query(
        """SELECT key, hash(item, content) AS item, hash(question) AS question,
            coalesce(score, if(list_contains($unreadable::INT[], key) AND status <> 'error', -1e9, NULL)) AS score
        FROM store.item_scores ORDER BY item, key""",
        keys=[row.key for row in rows],
        unreadable=[row.key for row in rows if _is_unreadable(row)],
    )
    columns, items = pd.factorize(answers["item"])
    scores = np.full((len(rows), len(items)), np.nan)
    scores[pd.Index([row.key for row in rows]).get_indexer(pd.Index(answers["key"])), columns] = answers["score"]
    return scores, pd.factorize(answers["question"].iloc[np.unique(columns, return_index=True)[1]])[0]


def _from_items(scores: Floats, questions: np.ndarray, rng: np.random.Generator) -> Floats:
    """Each pair goes by the items that both have a score on. Items that ask one question are resampled together.

    A resample can hold no loss if none was seen, so a few wins would look certain. Each model therefore gets one more
    question in the resamples, which it wins.
    """
    wins, met, real = [], [], int(questions.max()) + 1
    is_won_by = np.eye(len(scores))
    for a, b in _pairs(scores):
        gaps = (scores[a] - scores[b]).round(9)
        wins.append(np.append(np.bincount(questions, (gaps > 0) + (gaps == 0) / 2, real), is_won_by[a]))
        met.append(np.append(np.bincount(questions, ~np.isnan(gaps), real), is_won_by[a] + is_won_by[b]))
    sums = np.array([*wins, *met]).T
    count = len(sums)
    parts = np.array_split(np.arange(RESAMPLES), 1 + min(RESAMPLES * count // _PART, RESAMPLES - 1))
    drawn = (rng.multinomial(count, np.full(count, 1 / count), len(part)) @ sums for part in parts)
    won, both = np.split(np.vstack([sums[:real].sum(axis=0), *drawn]), 2, axis=1)
    by_pair = np.full((len(won), len(scores), len(scores)), 50.0)
    firsts, seconds = zip(*_pairs(scores), strict=True)
    by_pair[:, firsts, seconds] = 100 * np.divide(won, both, out=np.full(won.shape, 0.5), where=both > 0)
    return by_pair


def _cautions(results: Results, rows: list[RunSummary]) -> list[str]:
    title, cautions = results.benchmark.title, []
    if any(row.stopped_by_race for row in rows):
        cautions.append(f"A race stopped the runs of {title} early, by their scores, so its interval is only rough.")
    elif partial := [
        row.short
        for row in rows
        if row.unranked_reason in (UnrankedReason.PARTIAL, UnrankedReason.OUTDATED, UnrankedReason.NOT_JUDGED)
    ]:
        cautions.append(f"Only some of the items of {title} count for {words.listing(partial, 3)}.")
    unreadable = [row.short for row in rows if _is_unreadable(row)]
    if unreadable:
        cautions.append(f"On {title}, unreadable replies count as losses for {words.listing(unreadable, 3)}.")
    return cautions
