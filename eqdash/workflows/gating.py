"""Holding a candidate to a baseline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from eqdash.analysis import gate
from eqdash.core import repeats
from eqdash.core.errors import UserError
from eqdash.core.paths import write_whole
from eqdash.report import gate_files
from eqdash.store.database import Store
from eqdash.workflows import opening, overwriting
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
    # In place of that number, a percentage of its plays.
    max_miss_rate: float | None = None
    judges: Sequence[str] = ()
    tags: Sequence[str] = ()
    rubric: str = ""
    policy: str = ""
    # Files to write the result to.
    markdown: Path | None = None
    junit: Path | None = None


def decide(store: Store, order: GateOrder, warn: Callable[[str], None]) -> gate.Decision:
    if not 0 <= order.tolerance <= 1000:
        raise UserError("The tolerance must be a number of points, such as 3.")
    check_allowance(order.allowed_misses, order.max_miss_rate)
    runs = (order.candidate, order.baseline)
    if order.markdown and order.junit and order.markdown.resolve() == order.junit.resolve():
        raise UserError("Give the Markdown and the JUnit XML a file each.")
    for path, flag in ((order.markdown, "--markdown"), (order.junit, "--junit")):
        if path:
            overwriting.check(path, order.benchmark, *runs, order.rubric, order.policy, flag=flag)
    selection = Selection(order.benchmark, runs, order.judges, order.tags, order.rubric, order.policy)
    results = opening.results(store, selection, warn)
    decision = gate.decide(results, *runs, order.tolerance, order.allowed_misses, order.max_miss_rate)
    if order.markdown:
        write_whole(order.markdown, gate_files.markdown(decision).encode())
    if order.junit:
        write_whole(order.junit, gate_files.junit(decision))
    return decision


def check_allowance(allowed_misses: int, max_miss_rate: float | None) -> None:
    repeats.check_rate(max_miss_rate)
    if allowed_misses and max_miss_rate is not None:
        raise UserError("Allow a number of misses or a rate of them, and not both.")
    if allowed_misses < 0:
        raise UserError("The number of misses to allow must be 0 or more.")
