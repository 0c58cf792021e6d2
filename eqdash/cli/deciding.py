"""Commands that turn scores into a decision."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from eqdash.cli import output
from eqdash.cli.output import BenchmarkName, Form, Format
from eqdash.core.defaults import USUAL_VOLUME


def compare(
    benchmark: BenchmarkName,
    models: Annotated[list[str], Argument(help="Two or more models, runs or run files.")],
    judge: output.Judges = None,
    tag: output.Tags = None,
    by: Annotated[str, Option(metavar="criterion", help="What the first fixed and broke, on each criterion.")] = "",
    pairwise: Annotated[bool, Option("--pairwise", help="Win shares, from `eqdash judge --pairwise`.")] = False,
    form: Format = Form.table,
) -> None:
    """Test every pair of a shortlist, and give a verdict for each."""
    from eqdash.commands import deciding, opening

    table = deciding.compare(opening.store(models), benchmark, models, judge or (), tag or (), pairwise, by)
    output.show(table, form)


def decide(
    models: Annotated[list[str], Argument(help="Two or more models, runs or run files.")],
    benchmark: Annotated[
        list[str] | None,
        Option("--benchmark", "-b", metavar="NAME[=WEIGHT]", help="Repeat it. By default, all that have the models."),
    ] = None,
    volume: Annotated[int, Option(min=0, max=10**12, help="Conversations a month.")] = USUAL_VOLUME,
    allow_misses: Annotated[int, Option(min=0, help="On how many items a model may miss a must-pass criterion.")] = 0,
    max_miss_rate: output.MaxMissRate = None,
    to: Annotated[Path | None, Option("--output", "-o", help="An HTML file for the one-page memo.")] = None,
    no_text: Annotated[bool, Option("--no-text", help="Leave the exchanges out of the memo.")] = False,
    judge: output.Judges = None,
    form: Format = Form.table,
) -> None:
    """Recommend one model, across benchmarks. Exits 3 if none can be recommended."""
    from eqdash.commands import deciding, opening
    from eqdash.core.repeats import parsed_rate
    from eqdash.workflows.recommending import DecideOrder

    order = DecideOrder(
        models=models,
        benchmarks=benchmark or (),
        judges=judge or (),
        volume=volume,
        allowed_misses=allow_misses,
        max_miss_rate=parsed_rate(max_miss_rate),
        memo=to,
        memo_has_text=not no_text,
    )
    decision, table = deciding.decide(opening.store(models), order)
    output.show(table, form)
    if decision.choice is None:
        raise typer.Exit(3)


def report(
    models: Annotated[list[str], Argument(help="The shortlist. Names of benchmarks may stand among them.")],
    benchmark: Annotated[
        list[str] | None, Option("--benchmark", "-b", help="Repeat it. By default, all that have the models.")
    ] = None,
    to: Annotated[Path, Option("--output", "-o", help="The HTML file to write.")] = Path("eqdash-report.html"),
    no_text: Annotated[bool, Option("--no-text", help="Leave out the text of items and replies.")] = False,
    no_mask: output.NoMask = False,
) -> None:
    """Write one HTML file on a shortlist, which opens offline and prints."""
    from eqdash.commands import opening
    from eqdash.core.paths import write_whole
    from eqdash.report import full
    from eqdash.workflows import overwriting

    store = opening.store(models)
    names = [*(benchmark or []), *(name for name in models if name in store.names())]
    shortlist = [name for name in models if name not in names]
    overwriting.check(to, *names, *shortlist)
    write_whole(to, full.html(store, shortlist, names, with_text=not no_text, as_written=no_mask).encode())
    print(to)


def gate(
    benchmark: BenchmarkName,
    model: Annotated[str, Argument(help="The candidate: a model, run or run file.")],
    baseline: Annotated[str, Option(help="The model, run or run file to hold it to.")],
    tolerance: Annotated[float, Option(min=0, max=1000, help="How many points worse it may be.")],
    allow_misses: Annotated[int, Option(min=0, help="On how many items it may miss a must-pass criterion.")] = 0,
    max_miss_rate: output.MaxMissRate = None,
    judge: output.Judges = None,
    tag: output.Tags = None,
    rubric: output.Rubric = "",
    policy: output.Policy = "",
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Also write the result for a pull request.")] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the result as JUnit XML.")] = None,
    form: Format = Form.table,
) -> None:
    """For CI: exit 0 if a candidate is cleared and no worse than a baseline, 1 if not, and 3 if that can't be told."""
    from eqdash.commands import deciding, opening
    from eqdash.core.repeats import parsed_rate
    from eqdash.workflows.gating import GateOrder

    order = GateOrder(
        benchmark=benchmark,
        candidate=model,
        baseline=baseline,
        tolerance=tolerance,
        allowed_misses=allow_misses,
        max_miss_rate=parsed_rate(max_miss_rate),
        judges=judge or (),
        tags=tag or (),
        rubric=rubric,
        policy=policy,
        markdown=markdown,
        junit=junit,
    )
    decision, table = deciding.gate(opening.store([model, baseline]), order)
    # CSV and JSON have every item that got worse, and need no heading.
    output.show(table if form is Form.table else table._replace(frame=decision.worse, before=table.before[:-1]), form)
    raise typer.Exit({"pass": 0, "fail": 1, "inconclusive": 3}[decision.result])
