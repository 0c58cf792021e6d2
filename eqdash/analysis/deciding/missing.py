"""Which run would supply the evidence that a decision lacks, and what it would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from eqdash.analysis import boards, words
from eqdash.analysis.deciding.decision import Decision
from eqdash.analysis.deciding.shares import Evidence
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.run_settings import Settings
from eqdash.endpoints import prices
from eqdash.scoring.summary import UnrankedReason
from eqdash.store.database import Store
from eqdash.store.results import Results

MOST = 3
# It needs no judge and no download.
FIRST_TO_RUN = "starter-awareness"


@dataclass(frozen=True)
class Missing:
    action: Literal["run", "finish", "judge"]
    results: Results
    # Names on the shortlist.
    models: list[str]
    # A run whose judges and person the new ones should share.
    like: RunSummary | None
    items: int
    cost: float | None
    # The runs to finish or judge.
    rows: Sequence[RunSummary] = ()

    @property
    def sentence(self) -> str:
        who, title = words.listing(self.models, 3), self.results.benchmark.title
        what = {"run": f"Run {who} on", "finish": f"Finish {who} on", "judge": f"Have one judge score {who} on"}
        if self.cost is None:
            price = "at a cost that eqdash can tell once it has a price"
        else:
            price = f"for about {prices.dollars(self.cost)}"
        unit = "play" if any(row.has_repeats for row in self.rows) else "item"
        return f"{what[self.action]} {title}: {words.count(self.items, unit)}, {price}."


def of(store: Store, decision: Decision) -> list[Missing]:
    """The runs and judgments that the decision lacks, with the team's own packs first."""
    runnable = [board for board in decision.evidence if board.results.benchmark.runnable]
    ordered = sorted(
        runnable, key=lambda board: (not board.results.benchmark.is_pack, bool(board.results.benchmark.credit))
    )
    lacks = [lack for board in ordered for lack in _on(board, decision)]
    if not lacks and not any(board in decision.weights for board in runnable):
        lacks += _on(Evidence(store.results(FIRST_TO_RUN), {}), decision)
    return lacks[:MOST]


def _on(evidence: Evidence, decision: Decision) -> Iterator[Missing]:
    results = evidence.results
    runs = {name: row for name, row in evidence.rows.items() if row.has_scores}
    like = next((row for row in runs.values() if row.panel), next(iter(runs.values()), None))
    total = len(results.benchmark.items()) if results.benchmark.fetched else (like and like.total) or 0
    absent = [name for name in decision.names if name not in runs]
    if absent and total:
        costs = [_cost_of_a_run(results, _known_as(name, decision), like) for name in absent]
        cost = None if None in costs else total * sum(filter(None, costs))
        yield Missing("run", results, absent, like, total * len(absent), cost)
    elif lacking := {
        name: row
        for name, row in runs.items()
        if row.unranked_reason is UnrankedReason.NOT_JUDGED or (like and row.panel != like.panel)
    }:
        count = sum(row.plays_replied for row in lacking.values())
        cost_per_item = _per_item(results, like, "judge_cost") if like and like.panel else None
        yield Missing(
            "judge",
            results,
            list(lacking),
            like,
            count,
            cost_per_item and cost_per_item * count,
            list(lacking.values()),
        )
    elif partial := {
        name: row
        for name, row in runs.items()
        if row.source == "measured" and _plays_left(row, total)
        # To finish those that dropped out of a race would spend what it saved.
        if row.race_outcome != "dropped" or decision.leader.model == name
    }:
        left = {row: _plays_left(row, total) for row in partial.values()}
        each_of = {row: _per_item(results, row, "cost", "judge_cost", "person_cost") for row in left}
        if None in each_of.values():
            cost = None
        else:
            cost = sum(count * (each_of[row] or 0) for row, count in left.items())
        yield Missing("finish", results, list(partial), like, sum(left.values()), cost, list(left))


def _plays_left(row: RunSummary, items: int) -> int:
    return row.plays_left if row.has_repeats else max(items - row.replied, 0)


def _known_as(name: str, decision: Decision) -> RunSummary:
    return next(board.rows[name] for board in decision.evidence if name in board.rows)


def _per_item(results: Results, row: RunSummary, *columns: str) -> float | None:
    """The sum of a run's columns, for one play. None if one that it should have is unknown."""
    run = results.runs[results.runs["key"] == row.key].iloc[0]
    is_unused = {"judge_cost": not row.panel, "person_cost": row.settings.person is None}
    values = [run[column] for column in columns if not is_unused.get(column)]
    if row.replied and all(map(words.known, values)):
        return float(sum(values)) / row.plays_replied
    return None


def _cost_of_a_run(results: Results, model: RunSummary, like: RunSummary | None) -> float | None:
    """The cost of one item at the model's list price, going by the tokens and the judges' cost of another run."""
    benchmark, listed = results.benchmark, boards.list_price(model)
    if listed is None:
        return None
    tokens_in, tokens_out = (like and _per_item(results, like, column) for column in ("tokens_in", "tokens_out"))
    if not (tokens_in and tokens_out):
        if benchmark.task.judging or not benchmark.fetched:
            return None
        sample = benchmark.items()[:200]
        tokens_in = sum(prices.tokens(benchmark.task.messages(item, Settings())) for item in sample) / len(sample)
        tokens_out = benchmark.task.reply_tokens
    if like and benchmark.task.judging:
        helpers = _per_item(results, like, "judge_cost", "person_cost")
    else:
        helpers = 0.0
    if helpers is None:
        return None
    return prices.Price(listed.price_in, listed.price_out).of(tokens_in, tokens_out) + helpers
