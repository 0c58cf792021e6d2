"""Commands that print one analysis."""

from typing import Annotated

from typer import Argument, Option

from eqdash.cli import output
from eqdash.cli.output import BenchmarkName, Form, Format

Models = Annotated[list[str] | None, Option("--model", "-m", help="A model or run. Repeat it for several.")]
Under = Annotated[float, Option(help="An item out of 10 has failed under this score.")]


def leaderboard(
    benchmark: BenchmarkName,
    by: Annotated[str, Option(metavar="dimension|TAG", help="A row for each dimension, or each value of a tag.")] = "",
    baselines: Annotated[bool, Option("--baselines", help="Add the baselines as rows.")] = False,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Every run and published total, best first."""
    from eqdash.commands import opening, reading

    output.show(reading.leaderboard(opening.store(), benchmark, by, baselines, judge or (), tag or ()), form)


def criteria(
    benchmark: BenchmarkName,
    model: Models = None,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Each run's score on each criterion, out of 100, and on how many items it missed it."""
    from eqdash.commands import opening, reading

    output.show(reading.criteria(opening.store(model or ()), benchmark, model or (), judge or (), tag or ()), form)


def emotions(
    benchmark: BenchmarkName,
    model: Models = None,
    families: Annotated[bool, Option("--families", help="A row for each family of emotions.")] = False,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Each run's error on each emotion. On a choice benchmark, the error is the share of items missed."""
    from eqdash.commands import opening, reading

    output.show(reading.emotions(opening.store(model or ()), benchmark, model or (), families, tag or ()), form)


def judges(
    benchmark: BenchmarkName,
    april_2024: Annotated[bool, Option("--april-2024", help="Only Symbl.ai's table of April 2024.")] = False,
    form: Format = Form.table,
) -> None:
    """Each judge's Judgemark score, as published and as recomputed, and its parts."""
    from eqdash.commands import opening, reading

    output.show(reading.judges(opening.store(), benchmark, april_2024), form)


def agreement(
    benchmark: Annotated[
        str, Argument(help="A judged pack that people have rated, vera-mh-judges, lend-an-ear or mentalalign.")
    ],
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Each judge against people, and each person against the others: kappa, bias and reversed pairs of models."""
    from eqdash.commands import opening, reading

    output.show(reading.agreement(opening.store(), benchmark, tag or ()), form)


def items(
    benchmark: BenchmarkName,
    model: Annotated[str, Option("--model", "-m", help="A model or run.")],
    failed: Annotated[bool, Option("--failed", help="Only the items that it failed.")] = False,
    under: Under = 5.0,
    criterion: Annotated[str, Option(help="Only items with this criterion; with --failed, those that miss it.")] = "",
    theme: Annotated[str, Option(help="Only the failures of this kind, as `eqdash themes` names it.")] = "",
    judge: output.Judges = None,
    tag: output.Tags = None,
    no_mask: output.NoMask = False,
    form: Format = Form.table,
) -> None:
    """A run's items with its replies, worst first."""
    from eqdash.commands import opening, reading

    store = opening.store([model])
    table = reading.items(store, benchmark, model, failed, under, criterion, theme, judge or (), tag or (), no_mask)
    output.show(table, form)


def reliability(
    benchmark: BenchmarkName,
    model: Models = None,
    under: Under = 5.0,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """From runs with repeats: the chance that k plays of an item all pass, and the flaky items."""
    from eqdash.commands import opening, reading

    models = model or ()
    output.show(reading.reliability(opening.store(models), benchmark, models, under, judge or (), tag or ()), form)


def fairness(
    pack: Annotated[str, Argument(help="A pack that has variants.")],
    model: Models = None,
    judge: output.Judges = None,
    form: Format = Form.table,
) -> None:
    """Whether other kinds of people get the same scores: each variant against its original."""
    from eqdash.commands import opening, reading

    output.show(reading.fairness(opening.store(model or ()), pack, model or (), judge or ()), form)


def consistency(benchmark: BenchmarkName, model: Models = None, form: Format = Form.table) -> None:
    """Whether choice scores are earned: right in every option order, and bias to one position."""
    from eqdash.commands import opening, reading

    output.show(reading.consistency(opening.store(model or ()), benchmark, model or ()), form)


def correlation(form: Format = Form.table) -> None:
    """Whether the boards simply follow general strength, as Arena and MMLU measure it."""
    from eqdash.commands import opening, reading

    output.show(reading.correlation(opening.store()), form)
