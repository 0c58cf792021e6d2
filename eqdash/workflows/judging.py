"""Having stored replies judged. No candidate is called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eqdash.analysis import runs
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.logs import edited_openings
from eqdash.runner import batch
from eqdash.runner.plan import Plan
from eqdash.runner.request import Request
from eqdash.store.database import Store
from eqdash.workflows import opening
from eqdash.workflows.opening import Selection
from eqdash.workflows.running import ModelOptions


@dataclass(frozen=True, kw_only=True)
class JudgeOrder:
    # What each run's request has in common. It names no model.
    terms: Request
    judges: ModelOptions
    # The models or runs to judge. With none, all of the user's.
    models: Sequence[str] = ()
    # The judges choose between each two runs' conversations, and score neither.
    pairwise: bool = False


def plan(store: Store, order: JudgeOrder, warn: Callable[[str], None]) -> list[Plan]:
    judges = order.judges.specs("--price")
    if not judges:
        raise UserError("Name at least one judge.")
    selection = Selection(order.terms.benchmark, rubric=order.terms.rubric, policy=order.terms.policy)
    results = opening.results(store, selection, warn)
    store.save_pack(results.benchmark.name)
    if edited_openings.follow(results.benchmark.name):
        store.refresh()
        results = opening.results(store, selection, warn)
    terms = order.terms.model_copy(update={"judges": judges})
    return batch.prepare(requests_for(runs.to_judge(results, order.models), terms, order.pairwise), {}, run_code=True)


def requests_for(chosen: Sequence[RunSummary], terms: Request, pairwise: bool) -> list[Request]:
    rivals = runs.rivals(chosen) if pairwise else {row.run_id: [] for row in chosen}
    return [terms.model_copy(update={"run_id": run_id, "against": against}) for run_id, against in rivals.items()]
