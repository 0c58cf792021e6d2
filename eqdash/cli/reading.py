"""Commands that print one analysis."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from eqdash.cli import console, output
from eqdash.cli.output import BenchmarkName, Form, Format

Models = Annotated[list[str] | None, Option("--model", "-m", help="A model or run. Repeat it for several.")]


class By(StrEnum):
    dimension = "dimension"


def leaderboard(
    benchmark: BenchmarkName,
    by: Annotated[By | None, Option(help="A row for each dimension or sub-score.")] = None,
    baselines: Annotated[bool, Option("--baselines", help="Add the baselines as rows.")] = False,
    judge: output.Judges = None,
    form: Format = Form.table,
) -> None:
    """Every run and published total, best first."""
    import pandas as pd

    from eqdash.analysis import boards
    from eqdash.analysis import leaderboard as analysis
    from eqdash.report import exports

    results = output.results(benchmark, judges=judge)
    columns = [*analysis.COLUMNS, "dimension"] if by else exports.LEADERBOARD
    frame = (analysis.by_dimension(results) if by else analysis.board(results))[columns]
    if baselines:
        lines = analysis.baselines(results).rename(columns={"baseline": "model"}).assign(source="baseline")
        frame = pd.concat([frame, lines[(lines["dimension"] != "") == bool(by)]], ignore_index=True)[columns]
    output.show(frame, form)
    if results.panel and form is Form.table:
        console.say(boards.dated(results))
    if repeats := results.benchmark.repeats():
        console.say(repeats)
    if frame.empty:
        console.say(f"{results.benchmark.title} has no {'results by dimension' if by else 'results'} yet.")
    elif form is Form.table and (found := analysis.overall_baselines(results)) and not by:
        console.say(f"Baselines: {', '.join(f'{name} {score:.2f}' for name, score in found.items())}.")


def emotions(
    benchmark: BenchmarkName,
    model: Models = None,
    families: Annotated[bool, Option("--families", help="A row for each family of emotions.")] = False,
    form: Format = Form.table,
) -> None:
    """Each run's error on each emotion. On a choice benchmark, the error is the share of items missed."""
    from eqdash.analysis import emotions as analysis
    from eqdash.analysis import leaderboard
    from eqdash.core.errors import UserError
    from eqdash.report import exports

    results = output.results(benchmark, model or ())
    rows = [leaderboard.resolve(results, name) for name in model] if model else leaderboard.standings(results)
    frame = exports.emotions_of(results, rows, analysis.FAMILIES if families else analysis.EVERY)
    if model and (total := next((row for row in rows if not row.has_scores), None)):
        raise UserError(f"{total.model} has only a published total on {results.benchmark.title}, with no items.")
    output.show(frame, form)


def judges(
    benchmark: BenchmarkName,
    april_2024: Annotated[bool, Option("--april-2024", help="Only Symbl.ai's table of April 2024.")] = False,
    form: Format = Form.table,
) -> None:
    """Each judge's Judgemark score, as published and as recomputed, and its parts."""
    from eqdash.analysis import judges as analysis

    results = output.results(benchmark)
    output.show((analysis.april_2024(results) if april_2024 else analysis.table(results))[analysis.COLUMNS], form)


def items(
    benchmark: BenchmarkName,
    model: Annotated[str, Option("--model", "-m", help="A model or run.")],
    failed: Annotated[bool, Option("--failed", help="Only the items that it failed.")] = False,
    under: Annotated[float, Option(help="An item out of 10 has failed under this score.")] = 5.0,
    judge: output.Judges = None,
    form: Format = Form.table,
) -> None:
    """A run's items with its replies, worst first."""
    from eqdash.analysis import items as analysis
    from eqdash.analysis import leaderboard

    results = output.results(benchmark, [model], judge)
    row = leaderboard.resolve(results, model)
    found = analysis.table(results, row)
    found = found[analysis.fails(results, found, under)] if failed else found
    output.show(analysis.with_replies(row, found)[analysis.COLUMNS], form)


def consistency(benchmark: BenchmarkName, model: Models = None, form: Format = Form.table) -> None:
    """Whether choice scores are earned: right in every option order, and bias to one position."""
    from eqdash.analysis import leaderboard, orders
    from eqdash.core.errors import UserError

    results = output.results(benchmark, model or ())
    if not results.benchmark.task.rotations:
        raise UserError(f"{results.benchmark.title} has no options to put in another order.")
    rows = [leaderboard.resolve(results, name) for name in model] if model else leaderboard.standings(results)
    found = orders.table(results, rows)
    output.show(found[orders.COLUMNS].astype({"favoured_position": "Int64"}), form)
    if not found["questions"].any():
        console.say("Consistency needs a run that asked each question in several orders: use `eqdash run --rotate`.")


def correlation(form: Format = Form.table) -> None:
    """EQ-Bench's first and second versions against MMLU and Arena Elo."""
    from eqdash.analysis import correlation as analysis

    output.show(analysis.table(output.store()), form)
