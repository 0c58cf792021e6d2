"""Commands that bring data in, read it again, and take it out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eqdash.cli import output, working
from eqdash.cli.output import BenchmarkName, Form, Format
from eqdash.cli.reading import Models
from eqdash.cli.running import BaseUrl, Budget, Judges, KeyVariable, Mask, Prices
from eqdash.commands import console

if TYPE_CHECKING:
    import pandas as pd

export = typer.Typer(
    help="Write prompts, a sheet to rate, results, a run, the whole store or the examples.", no_args_is_help=True
)
TableFile = Annotated[Path, Option("--output", "-o", help="Its ending picks the format: csv, xlsx, jsonl or parquet.")]


def fetch(
    benchmarks: Annotated[list[str] | None, Argument(help="By default, all.")] = None,
    mirror: Annotated[str, Option("--from", help="A mirror: a folder or URL. Also EQDASH_MIRROR.")] = "",
) -> None:
    """Download the public items and published replies."""
    from eqdash.importers.published_runs import fetch as download

    with console.progress() as progress:
        count = download(benchmarks or (), mirror, progress, console.say)
    if count:
        print(f"Downloaded and checked {count} {'file' if count == 1 else 'files'}.")
    else:
        print("The public files are all here.")


def rescore(benchmark: Annotated[str, Argument(help="By default, all.")] = "", model: Models = None) -> None:
    """Read the stored replies again with today's readers. No model is called."""
    from eqdash.commands import opening
    from eqdash.core.errors import UserError
    from eqdash.core.plurals import count
    from eqdash.workflows import rescoring

    seen = False
    for name, before, after, changes in rescoring.rescore(opening.store(), benchmark, model or (), console.say):
        seen = True
        if after is None:
            console.say(f"{before.run} is still running, so it is left as it is.")
            continue
        scores = " → ".join("no score" if row.score is None else f"{row.score:.2f}" for row in (before, after))
        outcome = f"{count(len(changes), 'answer')} changed, {scores}" if changes else "nothing changed"
        output.tell("\n  ".join([f"{before.run} on {name}: {outcome}.", *map(str, changes)]))
    if not seen and model:
        raise UserError(
            f"You have no run of {', '.join(model)} to rescore; shipped and published runs stay as they are."
        )
    if not seen:
        print("You have no runs to rescore; shipped and published runs stay as they are.")


def import_(
    paths: Annotated[list[Path], Argument(help="Files or folders.")],
    model: Annotated[str, Option("--model", "-m", help="The model, where the file does not name it.")] = "",
    benchmark: Annotated[str, Option("--benchmark", "-b", help="The benchmark or pack, or a name for a new one.")] = "",
    judge: Judges = None,
    judge_base_url: BaseUrl = "",
    judge_api_key_env: KeyVariable = "",
    judge_price: Prices = None,
    budget: Budget = None,
    rubric: output.Rubric = "",
    policy: output.Policy = "",
    tools: Annotated[str, Option(metavar="FILE", help="An agent's tools, so that checks know their names.")] = "",
    mask: Mask = False,
    no_mask: output.NoMask = False,
    speaker: Annotated[
        list[str] | None, Option(metavar="WORD=customer|agent|skip", help="For an export: a speaker that is not known.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME=ROLE", help="For an export or ratings: what a column holds, such as Ref=conversation."),
    ] = None,
    dates: Annotated[str, Option(metavar="dmy|mdy", help="For an export: how to read a date such as 03/04/2026.")] = "",
    scale: Annotated[str, Option(metavar="WORST-BEST", help="For ratings: 1-5, say, or Poor,Fair,Good.")] = "",
    rater: Annotated[str, Option(help="For ratings: who gave them, where the file does not say.")] = "",
    hand_picked: Annotated[
        bool, Option("--hand-picked", help="For ratings: they are of no random sample, so they count in no figure.")
    ] = False,
    skip_bad_rows: output.SkipBadRows = False,
) -> None:
    """Bring in other tools' results, a run file, a table of replies, a help desk's export, or people's ratings."""
    from eqdash.workflows import importing, running

    judges = running.ModelOptions(list(filter(None, judge or ())), judge_base_url, judge_api_key_env, judge_price or ())
    options = importing.options(rubric, speaker or (), column or (), dates)
    options = options._replace(mask=mask, scale=scale, rater=rater, picked=hand_picked, skip_bad_rows=skip_bad_rows)
    imported, passed_over = importing.import_files(paths, model, benchmark, options, judges, policy, tools)
    for run in imported:
        output.tell(run.message)
    for cause in passed_over:
        console.say(cause)
    plans = importing.plan_judging(imported, judges, budget, no_mask)
    if plans:
        working.execute(plans)


def sql(query: Annotated[str, Argument(help="Try: SHOW TABLES")], form: Format = Form.table) -> None:
    """Query the views of runs, answers, transcripts, judgments and more. `SHOW TABLES` lists them."""
    from eqdash.commands import opening, reading

    output.show(reading.sql(opening.store(), query), form)


def _write(frame: "pd.DataFrame", to: Path, *inputs: str) -> None:
    from eqdash.core.errors import UserError
    from eqdash.core.paths import write_whole
    from eqdash.report import exports
    from eqdash.workflows import overwriting

    form = to.suffix.lower().removeprefix(".")
    if form not in exports.FORMATS:
        raise UserError(f"Give a file that ends in one of: {', '.join(exports.FORMATS)}.")
    overwriting.check(to, *inputs)
    write_whole(to, exports.encoded(frame, form))
    print(f"Wrote {len(frame):,} rows to {to}.")


@export.command()
def prompts(
    benchmark: BenchmarkName,
    to: TableFile,
    limit: Annotated[int | None, Option(min=1, help="Only a sample of this many items.")] = None,
    no_mask: output.NoMask = False,
) -> None:
    """A benchmark's prompts, with empty model and reply columns to fill in and import."""
    from eqdash import benchmarks
    from eqdash.benchmarks import downloads
    from eqdash.packs import library
    from eqdash.report import exports

    chosen = benchmarks.find(benchmark)
    downloads.install(chosen.files)
    if chosen.caution:
        console.say(chosen.caution)
    if chosen.disputed:
        console.say(chosen.left_out())
    _write(exports.prompts(chosen, limit, no_mask), to, benchmark)
    if chosen.is_pack and chosen.name not in library.own():
        benchmarks.save(chosen)


@export.command()
def sheet(
    benchmark: BenchmarkName,
    to: TableFile,
    limit: Annotated[int, Option(min=1, help="About how many transcripts to draw.")] = 30,
    scale: Annotated[str, Option(metavar="WORST-BEST", help="The scale to rate on.")] = "1-5",
    no_mask: output.NoMask = False,
) -> None:
    """Transcripts drawn at random, with no model's name or score, for people to rate and you to import."""
    from eqdash import benchmarks
    from eqdash.core import scales
    from eqdash.report import blind_sheet

    _write(blind_sheet.of(benchmarks.find(benchmark), limit, scales.parsed(scale), no_mask), to, benchmark)


@export.command()
def results(
    benchmark: BenchmarkName,
    to: TableFile,
    model: Models = None,
    judge: output.Judges = None,
    no_mask: output.NoMask = False,
) -> None:
    """Every item's score, answer and reply."""
    from eqdash.analysis import leaderboard
    from eqdash.commands import opening
    from eqdash.core.errors import UserError
    from eqdash.report import exports

    scored = opening.results(opening.store(model or ()), benchmark, model or (), judge or ())
    every = [row for row in leaderboard.summaries(scored) if row.has_scores]
    rows = [leaderboard.resolve(scored, name) for name in model] if model else every
    if not rows:
        raise UserError(f"{scored.benchmark.title} has no runs to export; `leaderboard --format csv` gives its totals.")
    _write(exports.results_of(scored, rows, no_mask), to, benchmark, *(model or ()))


@export.command()
def run(
    benchmark: BenchmarkName,
    model: Annotated[str, Argument(help="A model or run.")],
    to: Annotated[Path, Option("--output", "-o", help="The .jsonl file to write.")],
) -> None:
    """A run's file, which carries its pack: for a colleague, or as a gate's baseline. Nothing in it is masked."""
    from eqdash.analysis import items, last_used, words
    from eqdash.commands import opening
    from eqdash.core.paths import write_whole
    from eqdash.workflows import managing, overwriting

    scored = opening.results(opening.store(), benchmark)
    row = last_used.or_newest(scored, model)
    items.check_replies(scored, row)
    overwriting.check(to, benchmark, replaces_runs=True)
    write_whole(to, managing.run_file(scored, row))
    print(console.printable(f"Wrote the run {row.run} to {to}."))
    caveat = f", and is not ranked ({row.caveat})" if row.caveat else ""
    console.say(f"It has {words.with_interval(row, scored.benchmark)}{caveat}.")


@export.command()
def examples(to: Annotated[Path, Option("--output", "-o", help="A new folder.")]) -> None:
    """A small bot, its cases, a test, a notebook and a CI workflow. They need no key, and the manual uses them."""
    import shutil

    from eqdash.core.errors import UserError
    from eqdash.core.paths import ROOT

    if to.exists():
        raise UserError(f"{to} is already there: give --output a new name.")
    shutil.copytree(ROOT / "examples", to, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    output.tell(f"Wrote the examples to {to}. Its README.md says what to try.")


@export.command()
def store(to: Annotated[Path, Option("--output", "-o", help="A .duckdb file, or a folder for Parquet files.")]) -> None:
    """Every view of `eqdash sql`, for notebooks and BI tools."""
    from eqdash.commands import opening
    from eqdash.report import views
    from eqdash.workflows import overwriting

    overwriting.check(to)
    views.write_store(opening.store(), to, console.say)
    print(f"Wrote {', '.join(views.VIEWS)} to {to}.")
