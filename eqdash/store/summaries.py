"""Summing many runs up at once, from the store's tables, under a choice of tags and judges."""

from collections import Counter, defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from eqdash.benchmarks.base import Benchmark
from eqdash.core import ratings
from eqdash.scoring import many_means, stats, summary
from eqdash.scoring.stats import Estimate
from eqdash.scoring.summary import STATUS_PRECEDENCE, Counts, Part, Summary
from eqdash.store.scope import Scope, judge_hash
from eqdash.store.tables import Tables
from eqdash.tasks import ratings as ratings_task
from eqdash.tasks.base import Task

_ANSWERS = f"""
    SELECT key, place, repeat, question_place, list_position({list(STATUS_PRECEDENCE)}, status) - 1 AS status,
        coalesce(score, 'NaN') AS score, is_judged_cut_off
    FROM store.scored_plays WHERE is_in_the_sample
"""
_FEELINGS = """
    SELECT key, place, repeat, question_place, coalesce(feelings_score, 'NaN') AS score
    FROM store.answers WHERE is_in_the_sample AND felt IS NOT NULL
"""
_HIGHEST_OF_EACH_JUDGE = """
    SELECT key, max(list_max(scores)) FROM store.counted_verdicts WHERE points NOT NULL GROUP BY key, judge
"""
_HIGHEST_OF_THE_RUN = (
    "SELECT key, max(highest_number) AS highest FROM store.answers GROUP BY key HAVING highest NOT NULL"
)
_ITEMS = """
    SELECT key, place, dimension FROM store.counted_items WHERE key IN (SELECT edition FROM store.shown)
    ORDER BY key, place
"""

Columns = dict[str, Any]


class ItemScores(NamedTuple):
    """One run's scores, and the places of their items in its edition."""

    places: many_means.Numbers
    scores: stats.Floats


def item_scores(keys: many_means.Numbers, places: many_means.Numbers, scores: stats.Floats) -> dict[int, ItemScores]:
    """Split columns that are in the order of their keys, by key."""
    distinct, starts = np.unique(keys, return_index=True)
    bounds = pairwise([*starts.tolist(), len(keys)])
    return {
        key: ItemScores(places[start:end], scores[start:end])
        for key, (start, end) in zip(distinct.tolist(), bounds, strict=True)
    }


def with_samples(tables: Tables, scope: Scope) -> Scope:
    """People rate a random sample of a run's replies, so under them it is held to that."""
    rated_keys = [run.key for run in scope.runs.values() if any(judge.is_human for judge in run.panel)]
    if not rated_keys:
        return scope
    answers_by_key = defaultdict(list)
    with tables.connection(scope.narrowed_to(rated_keys).variables()) as connection:
        sql = "SELECT key, item, place, score, judges FROM store.answers WHERE status <> 'error' AND repeat = 1"
        for key, *answer in connection.execute(sql).fetchall():
            answers_by_key[key].append(answer)
    runs = dict(scope.runs)
    for key, answers in answers_by_key.items():
        people = {judge_hash(judge) for judge in runs[key].panel if judge.is_human}
        rated = [item for item, _, _, judges in answers if people <= set(judges or ())]
        empty = [item for item, _, score, judges in answers if score is not None and not judges]
        if rated:
            sample = ratings.sample(rated, empty, len(answers))
            runs[key] = runs[key]._replace(sample=[place for item, place, *_ in answers if item in sample])
    return scope._replace(runs=runs)


class Summariser:
    """Sums up many runs at once. It gives what `scoring.summary.summarise` gives for one run's answers."""

    def __init__(self, tables: Tables, benchmark: Benchmark, scope: Scope, todays_total: int) -> None:
        """A run on an earlier version of the pack may have none of the items. It has then done 0 of `todays_total`."""
        self._benchmark = benchmark
        self._task = benchmark.task
        self._scope = scope
        self._todays_total = todays_total
        self._keys = np.array(sorted(scope.runs), dtype=np.int64)
        # By edition and place, for the items that count.
        self._dimensions: dict[int, dict[int, str]] = defaultdict(dict)
        self._highest_numbers: dict[int, list[float]] = defaultdict(list)
        variables = scope.variables()

        def read_the_rest() -> None:
            with tables.connection(variables) as connection:
                for edition, place, dimension in connection.execute(_ITEMS).fetchall():
                    self._dimensions[edition][place] = dimension
                highest = _HIGHEST_OF_EACH_JUDGE if self._task.judging else _HIGHEST_OF_THE_RUN
                for key, number in connection.execute(highest).fetchall():
                    self._highest_numbers[key].append(number)

        # At these sizes DuckDB gives a query one core, so the smaller ones run beside the large one.
        with ThreadPoolExecutor(1) as beside, tables.connection(variables) as connection:
            rest = beside.submit(read_the_rest)
            self._plays = self._in_order(connection.execute(_ANSWERS).fetchnumpy())
            self._answers = _by_item(self._plays)
            self._feelings = None
            if benchmark.has_feelings:
                self._feelings = _by_item(self._in_order(connection.execute(_FEELINGS).fetchnumpy()))
            rest.result()

    def _in_order(self, columns: Columns) -> Columns:
        """DuckDB's threads give rows in any order, which would change the last digits of their sums."""
        runs = np.searchsorted(self._keys, columns["key"])
        order = np.argsort((runs << 24 | columns["place"]) << 16 | columns["repeat"], kind="stable")
        return {name: np.asarray(cells)[order] for name, cells in (columns | {"run": runs}).items()}

    def summaries(self, with_dimensions: bool = False) -> dict[int, Summary]:
        """The summary of each run, by key."""
        answers, plays = self._answers, self._plays
        of_items = self._counts(answers)
        of_plays = of_items if plays is answers else self._counts(plays)
        cut_off = self._count_by_run(plays, plays["is_judged_cut_off"])
        estimates = _estimates(self._task, answers, answers["run"])
        by_dimension = {}
        if with_dimensions or self._benchmark.equal_dimensions:
            by_dimension = self._by_dimension()
        feelings_read = self._feelings_read()

        summaries = {}
        for run, key in enumerate(self._keys.tolist()):
            statuses = of_items[run].statuses
            places = self._counted_places(key)
            all_items = len(self._dimensions[self._scope.runs[key].edition])
            estimate = estimates.get(run) if statuses["scored"] else None
            parts = by_dimension.get(run, {})
            if estimate and self._benchmark.equal_dimensions:
                # A dimension with no readable reply has no score of its own, and still counts against the whole.
                estimate = stats.equal_mean([part.score for part in parts.values() if part.score])
            overall = Part(estimate, statuses["scored"], len(places) or self._todays_total)
            warnings = summary.warnings(self._task, self._highest_numbers[key], of_plays[run].judge_refused)
            if len(places) < all_items:
                warnings.append(f"Only the sample that people rated counts: {len(places):,} of {all_items:,} items.")
            summaries[key] = Summary(
                overall,
                self._named_parts(key, parts) if with_dimensions else {},
                statuses,
                of_plays[run].statuses,
                summary.done(statuses) == overall.total,
                *summary.why_unranked(self._task, overall, of_items[run], of_plays[run]),
                judged_cut_off=cut_off[run],
                warnings=warnings,
                feelings_read=feelings_read[run],
            )
        return summaries

    def item_scores(self) -> dict[int, ItemScores]:
        has_a_score = ~np.isnan(self._answers["score"])
        return item_scores(*(self._answers[name][has_a_score] for name in ("key", "place", "score")))

    def _counted_places(self, key: int) -> Collection[int]:
        shown = self._scope.runs[key]
        return self._dimensions[shown.edition] if shown.sample is None else shown.sample

    def _counts(self, columns: Columns) -> list[Counts]:
        """For each run."""
        run_count, status_count = len(self._keys), len(STATUS_PRECEDENCE)
        cells = columns["run"] * status_count + columns["status"]
        by_run = np.bincount(cells, minlength=run_count * status_count).reshape(run_count, -1).tolist()
        is_refused_by_a_judge = (columns["status"] == STATUS_PRECEDENCE.index("refused")) & np.isnan(columns["score"])
        refusals = self._count_by_run(columns, is_refused_by_a_judge & bool(self._task.judging))
        return [
            Counts(Counter(dict(zip(STATUS_PRECEDENCE, counts, strict=True))), refused)
            for counts, refused in zip(by_run, refusals, strict=True)
        ]

    def _count_by_run(self, columns: Columns, flags: Any) -> list[int]:
        counts: list[int] = np.bincount(columns["run"][flags], minlength=len(self._keys)).tolist()
        return counts

    def _feelings_read(self) -> list[Part]:
        feelings = self._feelings
        if feelings is None:
            return [Part(None, 0, 0)] * len(self._keys)
        estimates = _estimates(ratings_task.TASK, feelings, feelings["run"])
        read = self._count_by_run(feelings, ~np.isnan(feelings["score"]))
        people = self._count_by_run(feelings, slice(None))
        return [Part(estimates.get(run), read[run], people[run]) for run in range(len(self._keys))]

    def _by_dimension(self) -> dict[int, dict[str, Part]]:
        """Scores by run and dimension, where there is one. The totals are left at 0."""
        answers = self._answers
        names = sorted({name for dimensions in self._dimensions.values() for name in dimensions.values()})
        numbers = {name: number for number, name in enumerate(names)}
        editions = np.array([self._scope.runs[key].edition for key in self._keys.tolist()])[answers["run"]]
        groups = answers["run"] * len(names)
        for edition, dimensions in self._dimensions.items():
            number_at = np.zeros(max(dimensions, default=0) + 1, dtype=np.int64)
            number_at[list(dimensions)] = [numbers[name] for name in dimensions.values()]
            groups[editions == edition] += number_at[answers["place"][editions == edition]]
        answered = Counter(groups[answers["status"] == STATUS_PRECEDENCE.index("scored")].tolist())
        parts: dict[int, dict[str, Part]] = defaultdict(dict)
        for group, estimate in _estimates(self._task, answers, groups).items():
            run, number = divmod(group, len(names))
            parts[run][names[number]] = Part(estimate, answered[group], 0)
        return parts

    def _named_parts(self, key: int, parts: dict[str, Part]) -> dict[str, Part]:
        dimensions = self._dimensions[self._scope.runs[key].edition]
        totals = Counter(dimensions[place] for place in sorted(self._counted_places(key)) if dimensions[place])
        named = {}
        for name, total in totals.items():
            part = parts.get(name, Part(None, 0, 0))
            named[name] = Part(part.score if part.answered else None, part.answered, total)
        return named


def _by_item(plays: Columns) -> Columns:
    """A row for each item, from its plays in order. Its score is their mean, and its status the first by precedence."""
    if (plays["repeat"] == 1).all():
        return plays
    starts = np.flatnonzero(np.diff(plays["run"] << 24 | plays["place"], prepend=-1))
    items = {name: cells[starts] for name, cells in plays.items()}
    sums = np.add.reduceat(np.nan_to_num(plays["score"]), starts)
    counts = np.add.reduceat(~np.isnan(plays["score"]), starts, dtype=np.int64)
    means = np.divide(sums, counts, out=np.full(len(starts), np.nan), where=counts > 0)
    lowest, highest = np.fmin.reduceat(plays["score"], starts), np.fmax.reduceat(plays["score"], starts)
    items["score"] = np.where(lowest == highest, lowest, means.round(12))
    if "status" in plays:
        items["status"] = np.minimum.reduceat(plays["status"], starts)
    return items


def _estimates(task: Task, columns: Columns, groups: many_means.Numbers) -> dict[int, Estimate]:
    has_a_score = ~np.isnan(columns["score"])
    scores = columns["score"][has_a_score]
    questions = columns["question_place"][has_a_score]
    estimates = many_means.by_group(scores, groups[has_a_score], questions, task.right_or_wrong)
    return {
        group: estimate.within(task.lowest, task.highest).scaled(task.scale) for group, estimate in estimates.items()
    }
