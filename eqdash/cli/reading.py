"""Commands that print one analysis."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from eqdash.cli import console, output
from eqdash.cli.output import BenchmarkName, Form, Format

if TYPE_CHECKING:
    import pandas as pd

    from eqdash.store.database import Results

Models = Annotated[list[str] | None, Option("--model", "-m", help="A model or run. Repeat it for several.")]


def leaderboard(
    benchmark: BenchmarkName,
    by: Annotated[str, Option(metavar="dimension|TAG", help="A row for each dimension, or each value of a tag.")] = "",
    baselines: Annotated[bool, Option("--baselines", help="Add the baselines as rows.")] = False,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Every run and published total, best first."""
    import pandas as pd

    from eqdash.analysis import boards, misses, trust
    from eqdash.analysis import leaderboard as analysis

    results = output.results(benchmark, judges=judge, tags=tag)
    board = results.benchmark.board
    sides = [results.store.results_of(board, ()), results] if board else [results]
    frames = [_board(side, by, baselines) for side in sides]
    frames = [frame for frame in frames if len(frame)] or frames[-1:]
    if form is Form.table and (missed := misses.sentence(analysis.standings(results))):
        print(console.printable(missed))
    output.show(frame := pd.concat(frames, ignore_index=True), form)
    if len(frames) > 1:
        console.say("The published rows give Elo. The measured ones give a score out of 100, and are ranked apart.")
    if form is Form.table and (results.panel or results.chosen or results.benchmark.has_people):
        console.say(f"{boards.dated(results)} {trust.distrusted(results)}".strip())
    if repeats := results.benchmark.repeats():
        console.say(repeats)
    if frame.empty:
        console.say(f"{results.benchmark.title} has no {f'results by {by}' if by else 'results'} yet.")
    elif form is Form.table and (found := analysis.overall_baselines(results)) and not by:
        console.say(f"Baselines: {', '.join(f'{name} {score:.2f}' for name, score in found.items())}.")


def _board(results: "Results", by: str, with_baselines: bool) -> "pd.DataFrame":
    import pandas as pd

    from eqdash.analysis import groups
    from eqdash.analysis import leaderboard as analysis
    from eqdash.report import exports

    if by not in ("", "dimension"):
        return groups.by_tag(results, by)
    columns = [*analysis.COLUMNS, "dimension"] if by else [*exports.LEADERBOARD, *analysis.columns_for(results)]
    frame = (analysis.by_dimension(results) if by else analysis.board(results))[columns]
    if not with_baselines:
        return frame
    lines = analysis.baselines(results).rename(columns={"baseline": "model"}).assign(source="baseline")
    return pd.concat([frame, lines[(lines["dimension"] != "") == bool(by)]], ignore_index=True)[columns]


def criteria(
    benchmark: BenchmarkName,
    model: Models = None,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Each run's score on each criterion, out of 100, and on how many items it missed it."""
    from eqdash.analysis import criteria as analysis
    from eqdash.analysis import leaderboard

    results = output.results(benchmark, model or (), judge, tag)
    rows = [leaderboard.resolve(results, name) for name in model] if model else leaderboard.standings(results)
    output.show(analysis.table(found := analysis.of(results, rows)), form)
    if not found:
        console.say(f"No judge has scored {'those runs' if model else 'a run'} on {results.benchmark.name} yet.")


def emotions(
    benchmark: BenchmarkName,
    model: Models = None,
    families: Annotated[bool, Option("--families", help="A row for each family of emotions.")] = False,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Each run's error on each emotion. On a choice benchmark, the error is the share of items missed."""
    from eqdash.analysis import emotions as analysis
    from eqdash.analysis import leaderboard
    from eqdash.core.errors import UserError
    from eqdash.report import exports

    results = output.results(benchmark, model or (), tags=tag)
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


def agreement(
    benchmark: Annotated[str, Argument(help="A judged pack that people have rated, lend-an-ear or mentalalign.")],
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Each judge against people, and each person against the others: kappa, bias and reversed pairs of models."""
    from eqdash.analysis import agreement as analysis
    from eqdash.analysis import ratings, trust

    results = output.results(benchmark, tags=tag)
    scores = ratings.of(results)
    if (found := analysis.of(scores)) or form is not Form.table:
        output.show(analysis.table(found), form)
    said = [trust.sentence(each, found) for each in found if each.is_of_a_judge]
    said += [trust.ONE_AGAINST_ONE] if not all(each.is_of_a_judge for each in found) else []
    (print if form is Form.table else console.say)(
        console.printable("\n".join(["", *said, trust.lacking(scores)]).rstrip())
    )


def items(
    benchmark: BenchmarkName,
    model: Annotated[str, Option("--model", "-m", help="A model or run.")],
    failed: Annotated[bool, Option("--failed", help="Only the items that it failed.")] = False,
    under: Annotated[float, Option(help="An item out of 10 has failed under this score.")] = 5.0,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """A run's items with its replies, worst first."""
    from eqdash.analysis import items as analysis
    from eqdash.analysis import leaderboard, misses

    results = output.results(benchmark, [model], judge, tag)
    row = leaderboard.resolve(results, model)
    found = analysis.table(results, row)
    found = found[analysis.fails(results, found, under)] if failed else found
    found = analysis.with_replies(row, found).assign(
        missed=["; ".join(misses.parsed(each)) for each in found["missed"]]
    )
    output.show(found[[*analysis.COLUMNS, *["missed"] * results.benchmark.has_must_pass]], form)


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
