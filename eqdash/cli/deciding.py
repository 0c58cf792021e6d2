"""Commands that turn scores into a decision."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eqdash.cli import console, output
from eqdash.cli.output import BenchmarkName, Form, Format

if TYPE_CHECKING:
    from eqdash.analysis.standings import Standing
    from eqdash.store.database import Results

WORSE_SHOWN = 20


def compare(
    benchmark: BenchmarkName,
    models: Annotated[list[str], Argument(help="Two or more models, runs or run files.")],
    judge: output.Judges = None,
    tag: output.Tags = None,
    pairwise: Annotated[bool, Option("--pairwise", help="Win shares, from `eqdash judge --pairwise`.")] = False,
    form: Format = Form.table,
) -> None:
    """Test every pair of a shortlist, and give a verdict for each."""
    from eqdash.analysis import compare as analysis
    from eqdash.analysis import leaderboard, misses, trust
    from eqdash.core.errors import UserError

    results = output.results(benchmark, models, None if pairwise else judge, tag)
    if not judge:
        results = analysis.under_one_panel(results, [leaderboard.resolve(results, name) for name in models])
    rows = [leaderboard.resolve(results, name) for name in models]
    distinct = list({row.label: row for row in rows}.values())
    if len(rows) == 1:
        raise UserError(analysis.headline(results, rows, []))
    if 1 < len(distinct) < len(rows):
        console.say("Two of the names mean the same run, which is counted once.")
    rows, tell = distinct if len(distinct) > 1 else rows[:2], print if form is Form.table else console.say
    if missed := misses.sentence(rows):
        tell(console.printable(missed))
    if pairwise:
        _head_to_head(results, rows, judge or (), form)
        return
    found = analysis.pairs(results, rows)
    output.show(analysis.table(found)[analysis.COLUMNS] if form is Form.table else analysis.table(found), form)
    tell(console.printable("\n".join(["", *(pair.sentence for pair in found), *analysis.other_boards(results, found)])))
    for warning in (*analysis.cautions(results, found), *trust.behind(results, rows, found)):
        console.say(warning)


def _head_to_head(results: "Results", rows: "list[Standing]", judges: Sequence[str], form: Form) -> None:
    from eqdash.analysis import head_to_head, panels
    from eqdash.core.errors import UserError

    if not results.benchmark.task.judging:
        raise UserError(f"{results.benchmark.title} is scored with no judge, so no judge compares its replies.")
    if not (known := head_to_head.judges(results, rows)):
        raise UserError("No judge has compared these runs head to head yet: use `eqdash judge --pairwise`.")
    panel = panels.named(results, judges, known) or (known[0],)
    found = head_to_head.duels(results, rows, panel)
    table = head_to_head.table(found)
    output.show(table[head_to_head.COLUMNS] if form is Form.table else table, form)
    whose = [head_to_head.whose(panel)] if any(each.gap for each in found) else []
    said = "\n".join(["", *map(head_to_head.sentence, found), *whose])
    (print if form is Form.table else console.say)(console.printable(said))


def decide(
    models: Annotated[list[str], Argument(help="Two or more models, runs or run files.")],
    benchmark: Annotated[
        list[str] | None,
        Option("--benchmark", "-b", metavar="NAME[=WEIGHT]", help="Repeat it. By default, all that have the models."),
    ] = None,
    volume: Annotated[int, Option(min=0, max=10**12, help="Conversations a month.")] = 10_000,
    allow_misses: Annotated[int, Option(min=0, help="On how many items a model may miss a must-pass criterion.")] = 0,
    to: Annotated[Path | None, Option("--output", "-o", help="An HTML file for the one-page memo.")] = None,
    no_text: Annotated[bool, Option("--no-text", help="Leave the exchanges out of the memo.")] = False,
    form: Format = Form.table,
) -> None:
    """Recommend one model, across benchmarks. Exits 3 if no benchmark compares them all."""
    from eqdash.analysis.deciding import decision as analysis
    from eqdash.analysis.deciding import missing, wording
    from eqdash.cli import overwriting
    from eqdash.core.errors import UserError
    from eqdash.core.paths import write_whole
    from eqdash.report import memo

    store, weights = output.store(models), analysis.parsed_weights(benchmark or ())
    if to and to.suffix.lower() in (".pdf", ".docx"):
        raise UserError(f"The memo is HTML: name it {to.with_suffix('.html').name}, and print it from a browser.")
    if to:
        overwriting.check(to, *models, *weights)
    decision = analysis.decide(store, models, weights, volume, allow_misses)
    tell = print if form is Form.table else console.say
    tell(console.printable("\n".join([*wording.recommendation(decision), ""])))
    output.show(analysis.table(decision), form)
    tell(console.printable(f"\n{wording.what_would_change_it(decision)}".rstrip()))
    for sentence in (*wording.left_out(decision), *wording.risks(decision)):
        console.say(sentence)
    for lack in missing.of(store, decision):
        console.say(f"For more evidence: {lack.sentence}")
    if decision.choice is None:
        raise typer.Exit(3)
    if to:
        write_whole(to, memo.html(decision, with_text=not no_text).encode())
        console.say(f"Wrote the memo to {to}.")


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
    allow_misses: Annotated[
        int, Option(min=0, help="On how many items it may miss a must-pass criterion that the baseline met.")
    ] = 0,
    judge: output.Judges = None,
    tag: output.Tags = None,
    rubric: output.Rubric = "",
    form: Format = Form.table,
) -> None:
    """For CI: exit 0 if a candidate is no worse than a baseline, 1 if it is worse, and 3 if that can't be told."""
    from eqdash.analysis import gate as analysis
    from eqdash.core.errors import UserError

    if not tolerance >= 0:
        raise UserError("The tolerance must be a number of points, such as 3.")
    results = output.results(benchmark, [model, baseline], judge, tag, rubric)
    decision = analysis.decide(results, model, baseline, tolerance, allow_misses)
    missed = [f"Missed on {each.item}: {criterion}" for each in decision.missed for criterion in each.criteria]
    (print if form is Form.table else console.say)(console.printable("\n".join([decision.sentence, *missed])))
    for warning in decision.warnings:
        console.say(warning)
    if form is not Form.table:
        output.show(decision.worse, form)
    elif count := len(decision.worse):
        shown = f", of which the worst {WORSE_SHOWN}" if count > WORSE_SHOWN else ""
        print(f"\nItems that got worse: {count:,}{shown}. An item scores up to {results.benchmark.task.highest:g}.")
        output.show(decision.worse[:WORSE_SHOWN], form)
    raise typer.Exit({"pass": 0, "fail": 1, "inconclusive": 3}[decision.result])
