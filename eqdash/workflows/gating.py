"""Holding a candidate to a baseline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eqdash.analysis import gate
from eqdash.core.errors import UserError
from eqdash.store.database import Store
from eqdash.workflows import opening
from eqdash.workflows.opening import Selection


@dataclass(frozen=True, kw_only=True)
class GateOrder:
    benchmark: str
    # Each is a model, a run or a run file.
    candidate: str
    baseline: str
    # How many points worse the candidate may be, and on how many items it may miss a must-pass criterion.
    tolerance: float
    allowed_misses: int = 0
    judges: Sequence[str] = ()
    tags: Sequence[str] = ()
    rubric: str = ""
    policy: str = ""


def decide(store: Store, order: GateOrder, warn: Callable[[str], None]) -> gate.Decision:
    if not 0 <= order.tolerance <= 1000:
        raise UserError("The tolerance must be a number of points, such as 3.")
    check_allowed_misses(order.allowed_misses)
    runs = [order.candidate, order.baseline]
    selection = Selection(order.benchmark, runs, order.judges, order.tags, order.rubric, order.policy)
    results = opening.results(store, selection, warn)
    return gate.decide(results, order.candidate, order.baseline, order.tolerance, order.allowed_misses)


def check_allowed_misses(allowed: int) -> None:
    if allowed < 0:
        raise UserError("The number of misses to allow must be 0 or more.")
