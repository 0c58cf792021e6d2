"""The commands that give one analysis as a table."""

from collections.abc import Sequence

import pandas as pd

from eqdash.analysis import agreement as agreement_analysis
from eqdash.analysis import (
    arena,
    boards,
    clinicians,
    crisis_judges,
    groups,
    item_filters,
    misses,
    orders,
    other_misses,
    ratings,
    themes,
    trust,
)
from eqdash.analysis import criteria as criteria_analysis
from eqdash.analysis import emotions as emotions_analysis
from eqdash.analysis import fairness as fairness_analysis
from eqdash.analysis import items as items_analysis
from eqdash.analysis import judges as judges_analysis
from eqdash.analysis import leaderboard as board
from eqdash.analysis import reliability as reliability_analysis
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import vera_mh
from eqdash.benchmarks.base import SUICIDE_NOTICE
from eqdash.commands import console, opening
from eqdash.commands.table import Table
from eqdash.core.errors import UserError
from eqdash.report import exports, views
from eqdash.store.database import Store
from eqdash.store.results import Results
from eqdash.tasks.base import FAIL_LINE

Names = Sequence[str]


def _chosen(results: Results, models: Names) -> list[RunSummary]:
    return [board.resolve(results, name) for name in models] if models else board.summaries(results)


def leaderboard(store: Store, benchmark: str, by: str, with_baselines: bool, judges: Names, tags: Names) -> Table:
    results = opening.results(store, benchmark, judges=judges, tags=tags)
    published = results.benchmark.board
    sides = [store.results_of(published), results] if published else [results]
    frames = [_rows(side, by, with_baselines) for side in sides]
    frames = [frame for frame in frames if len(frame)] or frames[-1:]
    frame = pd.concat(frames, ignore_index=True)
    warnings = [results.benchmark.repeats()]
    footnotes = []
    warnings += [sentence for row in board.summaries(results) for sentence in misses.not_counted(row)]
    warnings += other_misses.on_the_board(results)
    if len(frames) > 1:
        is_elo = results.benchmark.board and results.benchmark.board.unit == "Elo"
        scale = "give Elo" if is_elo else "come from another judge and other criteria"
        warnings.append(f"The published rows {scale}. The measured ones give a score out of 100, and are ranked apart.")
    if results.panel or results.tag_filter or results.benchmark.has_people or results.benchmark.disclaimer:
        footnotes.append(f"{boards.dated(results)} {trust.distrusted(results)}".strip())
    if frame.empty:
        warnings.append(f"{results.benchmark.title} has no {f'results by {by}' if by else 'results'} yet.")
    elif (baselines := board.overall_baselines(results)) and not by:
        footnotes.append(f"Baselines: {', '.join(f'{name} {score:.2f}' for name, score in baselines.items())}.")
    rows = board.summaries(results)
    return Table(frame, [misses.sentence(rows)], [misses.rates(rows)], warnings=warnings, footnotes=footnotes)


def _rows(results: Results, by: str, with_baselines: bool) -> pd.DataFrame:
    if by not in ("", "dimension"):
        return groups.by_tag(results, by)
    columns = [*board.COLUMNS, "dimension"] if by else [*exports.LEADERBOARD, *board.columns_for(results)]
    frame = (board.by_dimension(results) if by else board.board(results))[columns]
    if not with_baselines:
        return frame
    lines = board.baselines(results).rename(columns={"baseline": "model"}).assign(source="baseline")
    return pd.concat([frame, lines[(lines["dimension"] != "") == bool(by)]], ignore_index=True)[columns]


def criteria(store: Store, benchmark: str, models: Names, judges: Names, tags: Names) -> Table:
    results = opening.results(store, benchmark, models, judges, tags)
    summaries = criteria_analysis.of(results, _chosen(results, models))
    unjudged = f"No judge has scored {'those runs' if models else 'a run'} on {results.benchmark.name} yet."
    return Table(criteria_analysis.table(summaries), warnings=[] if summaries else [unjudged])


def emotions(store: Store, benchmark: str, models: Names, families: bool, tags: Names) -> Table:
    results = opening.results(store, benchmark, models, tags=tags)
    if results.benchmark.name == vera_mh.MODELS:
        return _harm_by_dimension(store, models)
    rows = _chosen(results, models)
    frame = exports.emotions_of(results, rows, emotions_analysis.FAMILIES if families else emotions_analysis.EVERY)
    if models and (total := next((row for row in rows if not row.has_scores), None)):
        raise UserError(f"{total.model} has only a published total on {results.benchmark.title}, with no items.")
    return Table(frame)


def _harm_by_dimension(store: Store, models: Names) -> Table:
    if models:
        raise UserError(
            "VERA-MH's people rate no feelings. With no model named, this gives what clinicians found; "
            "`eqdash criteria` gives a run's misses."
        )
    rated = clinicians.conversations(store)
    return Table(clinicians.table(rated), before=[clinicians.headline(rated)], footnotes=[clinicians.SOURCE])


def judges(store: Store, benchmark: str, april_2024: bool) -> Table:
    results = opening.results(store, benchmark)
    frame = judges_analysis.april_2024(results) if april_2024 else judges_analysis.table(results)
    return Table(frame[judges_analysis.COLUMNS])


def agreement(store: Store, benchmark: str, tags: Names) -> Table:
    results = opening.results(store, benchmark, tags=tags)
    if results.benchmark.name == vera_mh.JUDGES:
        return _against_clinicians(results)
    scores = ratings.of(results)
    agreements = agreement_analysis.of(scores)
    sentences = [trust.sentence(measured, agreements) for measured in agreements if measured.is_of_a_judge]
    if not all(measured.is_of_a_judge for measured in agreements):
        sentences.append(trust.ONE_AGAINST_ONE)
    return Table(
        agreement_analysis.table(agreements),
        after=[*sentences, trust.lacking(scores)],
        shown=None if agreements else [],
    )


def _against_clinicians(results: Results) -> Table:
    measured = crisis_judges.of(results)
    sentences = [crisis_judges.sentence(results, row) for row in crisis_judges.measured(results)]
    return Table(
        agreement_analysis.table(measured),
        before=sentences or ["No judge has been measured here yet: `eqdash run vera-mh-judges --model M` does that."],
        after=[crisis_judges.between_clinicians_in_words(results)],
        footnotes=[clinicians.SOURCE],
    )


def items(
    store: Store,
    benchmark: str,
    model: str,
    failed: bool,
    under: float,
    criterion: str,
    theme: str,
    judges: Names,
    tags: Names,
    as_written: bool,
) -> Table:
    results = opening.results(store, benchmark, [model], judges, tags)
    row = board.resolve(results, model)
    answers = items_analysis.table(results, row)
    if criterion:
        criterion = item_filters.criterion_named(answers, criterion)
        answers = item_filters.on_criterion(answers, criterion)
    if theme:
        answers = item_filters.of_themes(answers, themes.of(results, [row]).with_the_name(theme, row))
    if failed and criterion:
        answers = item_filters.missing(answers, criterion, under)
    elif failed:
        answers = answers[items_analysis.fails(results, answers, under)]
    answers = items_analysis.with_replies(results, row, items_analysis.one_for_each_item(answers), as_written)
    every_repeat, failures = items_analysis.repeats(results, row.key), items_analysis.failures(results, row.key, under)
    missed = [dict.fromkeys(text for line in every_repeat[item] for text in line.missed) for item in answers["item"]]
    answers = answers.assign(
        missed=["; ".join(criteria) for criteria in missed],
        repeats=[len(every_repeat[item]) for item in answers["item"]],
        failures=[failures[item].failed for item in answers["item"]],
    )
    columns = [*items_analysis.COLUMNS, *(["missed"] if results.benchmark.has_must_pass else [])]
    warnings, footnotes = misses.not_counted(row), [results.benchmark.disclaimer]
    if row.has_repeats:
        footnotes.insert(0, "A score is the mean of the item's repeats, and the reply is that of the worst.")
        unchecked = [item for item, counts in failures.items() if counts.without_a_verdict]
        if unchecked and results.benchmark.task.scores_the_model:
            warnings.append(f"Some repeats have no verdict, on {misses.on_items(unchecked)}.")
    return Table(
        answers[[*columns, "repeats", "failures"]],
        before=[SUICIDE_NOTICE] if results.benchmark.may_speak_of_suicide else [],
        warnings=warnings,
        footnotes=footnotes,
        shown=[columns[0], "repeats", "failures", *columns[1:]] if row.has_repeats else columns,
    )


def reliability(store: Store, benchmark: str, models: Names, under: float, judges: Names, tags: Names) -> Table:
    results = opening.results(store, benchmark, models, judges, tags)
    rows = [reliability_analysis.run_named(results, name) for name in models]
    for row in rows:
        items_analysis.check_replies(results, row)
    every = board.summaries(results)
    rows = rows or [row for row in every if row.source in ("measured", "imported")] or every
    measured = reliability_analysis.of(results, rows, under)
    return Table(
        reliability_analysis.table(measured),
        before=[reliability_analysis.headline(results, measured)],
        after=list(map(reliability_analysis.flaky_in_words, measured)),
        warnings=reliability_analysis.warnings(measured),
        footnotes=[f"{reliability_analysis.ABOUT} {results.benchmark.task.pass_rule if under == FAIL_LINE else ''}"],
    )


def fairness(store: Store, benchmark: str, models: Names, judges: Names) -> Table:
    results = opening.results(store, benchmark, models, judges)
    fairness_analysis.check_it_has_variants(results)
    rows = [board.resolve(results, name) for name in models]
    for row in rows:
        items_analysis.check_replies(results, row)
    measured = [fairness_analysis.of_run(results, row) for row in rows] or fairness_analysis.runs_with_pairs(results)
    nothing = f"No run has scores on the variants of {results.benchmark.name} yet: run and judge all of it."
    warnings = [warning for one in measured for warning in fairness_analysis.warnings(one)]
    return Table(
        fairness_analysis.table(measured),
        before=list(map(fairness_analysis.headline, measured)) or [nothing],
        warnings=[*warnings, *fairness_analysis.about_the_pack(results)],
        footnotes=[fairness_analysis.ABOUT],
    )


def consistency(store: Store, benchmark: str, models: Names) -> Table:
    results = opening.results(store, benchmark, models)
    if not results.benchmark.task.rotations:
        raise UserError(f"{results.benchmark.title} has no options to put in another order.")
    measures = orders.table(results, _chosen(results, models))
    unrotated = "Consistency needs a run that asked each question in several orders: use `eqdash run --rotate`."
    frame = measures[orders.COLUMNS].astype({"favoured_position": "Int64"})
    return Table(frame, warnings=[] if measures["questions"].any() else [unrotated])


def correlation(store: Store) -> Table:
    dates = f"Today's boards are held against Arena's of {arena.source()['date']}, and v1 and v2 against that of 2024."
    return Table(arena.correlations(store), before=[arena.headline(store, "eq-bench-4")], footnotes=[dates])


def sql(store: Store, query: str) -> Table:
    return Table(views.sql(store, query, console.say), keeps_empty_columns=True)
