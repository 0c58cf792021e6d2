"""Commands that turn scores into a decision."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from eqdash.cli import console, output
from eqdash.cli.output import BenchmarkName, Form, Format

WORSE_SHOWN = 20


def compare(
    benchmark: BenchmarkName,
    models: Annotated[list[str], Argument(help="Two or more models, runs or run files.")],
    judge: output.Judges = None,
    form: Format = Form.table,
) -> None:
    """Test every pair of a shortlist, and give a verdict for each."""
    from eqdash.analysis import compare as analysis
    from eqdash.analysis import leaderboard
    from eqdash.core.errors import UserError

    results = output.results(benchmark, models, judge)
    if not judge:
        results = analysis.under_one_panel(results, [leaderboard.resolve(results, name) for name in models])
    rows = [leaderboard.resolve(results, name) for name in models]
    distinct = list({row.label: row for row in rows}.values())
    if len(rows) == 1:
        raise UserError(analysis.headline(results, rows, []))
    if 1 < len(distinct) < len(rows):
        console.say("Two of the names mean the same run, which is counted once.")
    found = analysis.pairs(results, distinct if len(distinct) > 1 else rows[:2])
    output.show(analysis.table(found)[analysis.COLUMNS] if form is Form.table else analysis.table(found), form)
    tell = print if form is Form.table else console.say
    tell(console.printable("\n".join(["", *(pair.sentence for pair in found), *analysis.other_boards(results, found)])))
    for warning in analysis.cautions(results, found):
        console.say(warning)


def report(
    models: Annotated[list[str], Argument(help="The shortlist. Names of benchmarks may stand among them.")],
    benchmark: Annotated[
        list[str] | None, Option("--benchmark", "-b", help="Repeat it. By default, all that have the models.")
    ] = None,
    to: Annotated[Path, Option("--output", "-o", help="The HTML file to write.")] = Path("eqdash-report.html"),
    no_text: Annotated[bool, Option("--no-text", help="Leave out the text of items and replies.")] = False,
) -> None:
    """Write one HTML file on a shortlist, which opens offline and prints."""
    from eqdash.cli import overwriting
    from eqdash.core.paths import write_whole
    from eqdash.report import full

    store = output.store(models)
    names = [*(benchmark or []), *(name for name in models if name in store.names())]
    shortlist = [name for name in models if name not in names]
    overwriting.check(to, *names, *shortlist)
    write_whole(to, full.html(store, shortlist, names, with_text=not no_text).encode())
    print(to)


def gate(
    benchmark: BenchmarkName,
    model: Annotated[str, Argument(help="The candidate: a model, run or run file.")],
    baseline: Annotated[str, Option(help="The model, run or run file to hold it to.")],
    tolerance: Annotated[float, Option(min=0, max=1000, help="How many points worse it may be.")],
    judge: output.Judges = None,
    form: Format = Form.table,
) -> None:
    """For CI: exit 0 if a candidate is no worse than a baseline, 1 if it is worse, and 3 if that can't be told."""
    from eqdash.analysis import gate as analysis
    from eqdash.core.errors import UserError

    if not tolerance >= 0:
        raise UserError("The tolerance must be a number of points, such as 3.")
    results = output.results(benchmark, [model, baseline], judge)
    decision = analysis.decide(results, model, baseline, tolerance)
    (print if form is Form.table else console.say)(console.printable(decision.sentence))
    for warning in decision.warnings:
        console.say(warning)
    if form is not Form.table:
        output.show(decision.worse, form)
    elif count := len(decision.worse):
        print(
            f"\nItems that got worse: {count:,}{f', of which the worst {WORSE_SHOWN}' if count > WORSE_SHOWN else ''}."
        )
        output.show(decision.worse[:WORSE_SHOWN], form)
    raise typer.Exit({"pass": 0, "fail": 1, "inconclusive": 3}[decision.result])
