"""What each model would cost a month, and how slow its slow replies are. All are measured in one way, or not at all."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from eqdash.analysis import boards, compare
from eqdash.analysis.deciding.shares import Evidence
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Price

# What a conversation is taken to use, where only list prices are known.
TOKENS_IN, TOKENS_OUT = 1500, 500


class Figures(NamedTuple):
    # By name, for those whose figure is known.
    values: dict[str, float]
    # How they were arrived at, as the end of a sentence.
    basis: str


def _own_runs(evidence: Sequence[Evidence]) -> list[tuple[Evidence, dict[str, RunSummary]]]:
    """Conversations first, as they are most like real use. Recorded runs were timed on another machine."""
    ordered = sorted(evidence, key=lambda board: board.results.benchmark.task.judging is None)
    return [(board, {name: row for name, row in board.rows.items() if row.source == "measured"}) for board in ordered]


def monthly(evidence: Sequence[Evidence], volume: int) -> Figures:
    """Monthly costs, worked out in the way that covers the most models. A measured cost beats a list price."""
    ways = []
    for board, rows in _own_runs(evidence):
        costs = {name: compare.cost_per_thousand(row) for name, row in rows.items()}
        known = {name: cost * volume / 1000 for name, cost in costs.items() if cost is not None}
        ways.append(Figures(known, f"for {volume:,} items like those of {board.title}, as measured"))
    listed, typed_prices = dict[str, Price](), dict[str, Price]()
    for name, row in (named_row for board in evidence for named_row in board.rows.items()):
        if list_price := boards.list_price(row):
            listed[name] = Price(list_price.price_in, list_price.price_out)
        if row.typed_price:
            # A run file from elsewhere may hold anything.
            with suppress(UserError):
                typed_prices[name] = prices.parse(row.typed_price)
    by_price = {name: volume * price.of(TOKENS_IN, TOKENS_OUT) for name, price in (listed | typed_prices).items()}
    whose = "list price, or the one that you gave" if typed_prices else "list price"
    basis = f"for {volume:,} conversations of {TOKENS_IN:,} tokens in and {TOKENS_OUT:,} out, at {whose}"
    return max([*ways, Figures(by_price, basis)], key=lambda way: len(way.values))


def slow_replies(evidence: Sequence[Evidence]) -> Figures:
    ways = [
        Figures(
            {name: row.slow_seconds for name, row in rows.items() if row.slow_seconds is not None}, f"on {board.title}"
        )
        for board, rows in _own_runs(evidence)
    ]
    return max(ways, key=lambda way: len(way.values), default=Figures({}, ""))
