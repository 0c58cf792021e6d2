"""How each run of a command ended, and what it came to."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from eqdash.core import lookups
from eqdash.core.clearance import Clearance
from eqdash.logs import conduct, names, plays
from eqdash.logs.answers import mark, rated_sample
from eqdash.runner.calls import Ending
from eqdash.runner.run import Run

if TYPE_CHECKING:
    from eqdash.scoring.summary import Summary


class Status(IntEnum):
    """From best to worst. A command's is the worst of its runs'."""

    FINISHED = 0
    ERRORS_LEFT = 1
    COULD_NOT_START = 2
    OUT_OF_BUDGET = 3
    STOPPED = 4


@dataclass(frozen=True)
class Score:
    summary: "Summary"
    clearance: Clearance
    # Whether any judge has been asked about the run.
    has_judges: bool
    # The plays on which a check in code can't be made.
    unchecked: list[str]


@dataclass(frozen=True)
class RunOutcome:
    run: Run
    # The run's name as the leaderboard has it.
    name: str
    status: Status
    # Why it is unfinished, on how many plays, and whether the candidate still has to answer any of them.
    cause: str
    items_left: int
    lacks_replies: bool
    new_replies: int
    # None for a run that has no reply, or was only compared head to head.
    score: Score | None


@dataclass(frozen=True)
class BatchResult:
    outcomes: Sequence[RunOutcome]
    status: Status


def of(run: Run, ending: Ending) -> RunOutcome:
    items_left = len(run.left) - ending.jobs_done
    has_a_score = run.log.sums.replies and not run.plan.rivals
    return RunOutcome(
        run=run,
        name=names.on_the_board(run.log),
        status=_status(ending) if items_left else Status.FINISHED,
        cause=ending.message or ending.last_error,
        items_left=items_left,
        lacks_replies=bool(items_left) and any(job.needs_reply or job.reads_feelings for job in run.plan.left()),
        new_replies=ending.replies,
        score=_score(run) if has_a_score else None,
    )


def _status(ending: Ending) -> Status:
    if ending.could_not_start:
        return Status.COULD_NOT_START
    return {"stopped": Status.STOPPED, "budget": Status.OUT_OF_BUDGET}.get(ending.reason, Status.ERRORS_LEFT)


def _score(run: Run) -> Score:
    # It imports NumPy, which a run needs only at its end.
    from eqdash.scoring.summary import summarise

    log, benchmark = run.log, run.plan.benchmark
    panel = run.plan.panel or max(log.panels, key=log.panels.__getitem__, default=())
    marked = rated_sample(mark(log, benchmark, run.pack_version, panel), panel)
    model = lookups.model(log.header.model, endpoint=log.header.endpoint)
    begun = plays.begun(plays.matched(log, marked.items)) if benchmark.has_checks else []
    unchecked = list(filter(None, (conduct.why_unchecked(log, item, entry) for item, entry in begun)))
    return Score(summarise(benchmark, model, marked.answers, marked.items), marked.clearance, bool(panel), unchecked)
