"""The functions that turn scores into a decision."""

from pathlib import Path
from typing import Literal

import pandas as pd

from eqdash.api.arguments import Name, Names, Pairs, number, pairs, text, texts
from eqdash.api.session import frame_of, public, store
from eqdash.commands import console, deciding
from eqdash.core.defaults import USUAL_VOLUME
from eqdash.core.repeats import parsed_rate
from eqdash.workflows.gating import GateOrder
from eqdash.workflows.recommending import DecideOrder


class GateResult(str):
    """What `gate` found. It is true only on a pass.

    It prints as the command does. It is a `str` only because pytest cuts any other object short as an assertion's
    message, so rely on its attributes and not on that.

    Attributes:
        result: "pass", "fail" or "inconclusive".
        worse: `item, baseline, candidate, status` for every item that got worse, worst first.
        missed: By item, the must-pass criteria that the candidate missed.
    """

    result: Literal["pass", "fail", "inconclusive"]
    worse: pd.DataFrame
    missed: dict[str, list[str]]

    @property
    def passed(self) -> bool:
        return self.result == "pass"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return str(self)


@public
def compare(
    benchmark: Name, *models: Names, judge: Names = None, tag: Pairs = None, pairwise: bool = False, by: str = ""
) -> pd.DataFrame:
    """Test every pair of two or more models, runs or run files, and give a verdict for each.

    With `by="criterion"`, what the first of each pair fixed and broke on each criterion.
    With `pairwise`, the win shares from `judge(..., pairwise=True)`. `judge` and `tag` are as in `leaderboard`.
    """
    names = texts(*models)
    return frame_of(
        deciding.compare(store(names), text(benchmark), names, texts(judge), pairs(tag), pairwise, text(by))
    )


@public
def decide(
    *models: Names,
    benchmark: Pairs = None,
    volume: int = USUAL_VOLUME,
    allow_misses: int = 0,
    max_miss_rate: float | None = None,
    output: Name | None = None,
    no_text: bool = False,
    judge: Names = None,
) -> pd.DataFrame:
    """Recommend one of two or more models, across benchmarks.

    The table ranks them. `attrs["choice"]` is the one to use, or None if none can be recommended. It is not the
    first where a cheaper one is nearly as good, and `attrs["notes"]` says why.

    Args:
        benchmark: Those that count, as names, "cases=2" or {"cases": 2}. By default, all that have the models.
        volume: Conversations a month, for the cost.
        allow_misses: On how many items a model may miss a must-pass criterion before it is vetoed.
        max_miss_rate: In place of that, the percentage of its plays in which it may, as in `gate`.
        output: An HTML file for the one-page memo.
        no_text: Leave the exchanges out of the memo.
        judge: Only these judges' scores and misses count, on the benchmarks that they have judged.
    """
    order = DecideOrder(
        models=texts(*models),
        benchmarks=pairs(benchmark),
        judges=texts(judge),
        volume=int(number(volume, "volume")),
        allowed_misses=int(number(allow_misses, "number of misses")),
        max_miss_rate=parsed_rate(max_miss_rate),
        memo=Path(text(output)) if output else None,
        memo_has_text=not no_text,
    )
    decision, table = deciding.decide(store(order.models), order)
    frame = frame_of(table)
    frame.attrs["choice"] = decision.choice.model if decision.choice else None
    return frame


@public
def gate(
    benchmark: Name,
    model: Name,
    *,
    baseline: Name,
    tolerance: float,
    allow_misses: int = 0,
    max_miss_rate: float | None = None,
    judge: Names = None,
    tag: Pairs = None,
    rubric: Name | None = None,
    policy: Name | None = None,
    markdown: Name | None = None,
    junit: Name | None = None,
) -> GateResult:
    """Whether a candidate is cleared, and no worse than a baseline. In a test: `assert result.passed, result`.

    Args:
        model: The candidate: a run's name, a run file, or a model, which means its run last used.
        baseline: The model, run or run file to hold it to.
        tolerance: How many points out of 100 worse it may be.
        allow_misses: On how many items it may miss a must-pass criterion.
        max_miss_rate: In place of that, a percentage that its rate of misses must surely be within.
        rubric: A file of criteria for every item, if the pack was not given it in this home.
        policy: Likewise, the file that the judge was shown.
        markdown: A file to write the result to, for a pull request.
        junit: Likewise, as JUnit XML.
    """
    order = GateOrder(
        benchmark=text(benchmark),
        candidate=text(model),
        baseline=text(baseline),
        tolerance=number(tolerance, "tolerance"),
        allowed_misses=int(number(allow_misses, "number of misses")),
        max_miss_rate=parsed_rate(max_miss_rate),
        judges=texts(judge),
        tags=pairs(tag),
        rubric=text(rubric),
        policy=text(policy),
        markdown=Path(text(markdown)) if markdown else None,
        junit=Path(text(junit)) if junit else None,
    )
    decision, table = deciding.gate(store([order.candidate, order.baseline]), order)
    result = GateResult(console.printable("\n".join([table.as_text(), *table.warnings])))
    result.result, result.worse = decision.result, decision.worse
    result.missed = {item: list(criteria) for item, criteria in decision.missed.items()}
    return result
