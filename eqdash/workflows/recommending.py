"""Recommending one of several models, across benchmarks, and writing the memo."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eqdash.analysis.deciding import decision as deciding
from eqdash.core.errors import UserError
from eqdash.core.paths import write_whole
from eqdash.store.database import Store
from eqdash.workflows import gating, overwriting


@dataclass(frozen=True, kw_only=True)
class DecideOrder:
    models: Sequence[str]
    # Each as NAME or NAME=WEIGHT. With none, all that have the models count.
    benchmarks: Sequence[str] = ()
    judges: Sequence[str] = ()
    # Conversations a month.
    volume: int
    allowed_misses: int = 0
    max_miss_rate: float | None = None
    memo: Path | None = None
    memo_has_text: bool = True


def decide(store: Store, order: DecideOrder) -> deciding.Decision:
    """No memo is written if there is nothing to say but that no benchmark compares the models."""
    weights = deciding.parsed_weights(order.benchmarks)
    gating.check_allowance(order.allowed_misses, order.max_miss_rate)
    if not 0 <= order.volume <= 10**12:
        raise UserError("The volume must be a number of conversations a month, such as 50000.")
    memo = order.memo
    if memo and memo.suffix.lower() in (".pdf", ".docx"):
        raise UserError(f"The memo is HTML: name it {memo.with_suffix('.html').name}, and print it from a browser.")
    if memo:
        overwriting.check(memo, *order.models, *weights)
    named_benchmarks = {store.benchmark(name).name for name in weights}
    judges = deciding.Judges(order.judges, only=True)
    decision = deciding.decide(
        store, order.models, weights, order.volume, order.allowed_misses, judges, named_benchmarks, order.max_miss_rate
    )
    if memo and decision.has_a_memo:
        from eqdash.report.memo import html

        write_whole(memo, html(decision, with_text=order.memo_has_text).encode())
    return decision
