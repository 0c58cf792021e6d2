"""The commands that turn scores into a decision."""

from collections.abc import Sequence
from pathlib import Path

from eqdash.analysis import compare as comparing
from eqdash.analysis import compare_headline, gate_evidence, head_to_head, leaderboard, misses, panels, trust
from eqdash.analysis import gate as gating
from eqdash.analysis.deciding import decision as deciding
from eqdash.analysis.deciding import missing, wording
from eqdash.analysis.run_summary import RunSummary
from eqdash.commands import opening, overwriting
from eqdash.commands.table import Table
from eqdash.core.errors import UserError
from eqdash.core.paths import write_whole
from eqdash.store.database import Store
from eqdash.store.results import Results

Names = Sequence[str]
WORSE_SHOWN = 20


def compare(store: Store, benchmark: str, models: Names, judges: Names, tags: Names, pairwise: bool) -> Table:
    results = opening.results(store, benchmark, models, () if pairwise else judges, tags)
    if not judges:
        results = comparing.under_one_panel(results, [leaderboard.resolve(results, name) for name in models])
    named = [leaderboard.resolve(results, name) for name in models]
    if len(named) < 2:
        raise UserError(compare_headline.of(results, named, []) if named else "Name two or more models to compare.")
    distinct = list({row.label: row for row in named}.values())
    doubled = ["Two of the names mean the same run, which is counted once."] if 1 < len(distinct) < len(named) else []
    rows = distinct if len(distinct) > 1 else named[:2]
    table = _head_to_head(results, rows, judges) if pairwise else _by_their_scores(results, rows)
    not_counted = [sentence for row in rows for sentence in misses.not_counted(row)]
    return table._replace(before=[misses.sentence(rows)], warnings=[*doubled, *not_counted, *table.warnings])


def _by_their_scores(results: Results, rows: list[RunSummary]) -> Table:
    found = comparing.pairs(results, rows)
    return Table(
        comparing.table(found),
        after=[*(pair.sentence for pair in found), *comparing.other_boards(results, found)],
        warnings=[*comparing.cautions(results, found), *trust.behind(results, rows, found)],
        shown=comparing.COLUMNS,
    )


def _head_to_head(results: Results, rows: list[RunSummary], judges: Names) -> Table:
    if not results.benchmark.task.judging:
        raise UserError(f"{results.benchmark.title} is scored with no judge, so no judge compares its replies.")
    if not (known := head_to_head.judges(results, rows)):
        raise UserError("No judge has compared these runs head to head yet: use `eqdash judge --pairwise`.")
    panel = panels.named(results, judges, known) or (known[0],)
    found = head_to_head.duels(results, rows, panel)
    whose = [head_to_head.whose(panel)] if any(each.gap for each in found) else []
    sentences = [*map(head_to_head.sentence, found), *whose]
    return Table(head_to_head.table(found), after=sentences, shown=head_to_head.COLUMNS)


def decide(
    store: Store,
    models: Names,
    benchmarks: Names,
    judges: Names,
    volume: int,
    allowed_misses: int,
    memo: Path | None,
    with_text: bool,
) -> tuple[deciding.Decision, Table]:
    """No memo is written if there is nothing to say but that no benchmark compares the models."""
    weights = deciding.parsed_weights(benchmarks)
    _check_misses(allowed_misses)
    if not 0 <= volume <= 10**12:
        raise UserError("The volume must be a number of conversations a month, such as 50000.")
    if memo and memo.suffix.lower() in (".pdf", ".docx"):
        raise UserError(f"The memo is HTML: name it {memo.with_suffix('.html').name}, and print it from a browser.")
    if memo:
        overwriting.check(memo, *models, *weights)
    named = {store.benchmark(name).name for name in weights}
    decision = deciding.decide(
        store, models, weights, volume, allowed_misses, deciding.Judges(judges, only=True), named
    )
    warnings = [
        *wording.vetoes(decision),
        *wording.doubts(decision),
        *wording.runs_used(decision),
        *wording.left_out(decision),
        *wording.risks(decision),
    ]
    warnings += [f"For more evidence: {lack.sentence}" for lack in missing.of(store, decision)]
    if memo and decision.has_a_memo:
        from eqdash.report.memo import html

        write_whole(memo, html(decision, with_text=with_text).encode())
        warnings.append(f"Wrote the memo to {memo}.")
    *first, last = wording.recommendation(decision)
    before, after = [*first, f"{last}\n"], [wording.what_would_change_it(decision)]
    return decision, Table(deciding.table(decision), before, after, warnings)


def gate(
    store: Store,
    benchmark: str,
    model: str,
    baseline: str,
    tolerance: float,
    allowed_misses: int,
    judges: Names,
    tags: Names,
    rubric: str,
) -> tuple[gating.Decision, Table]:
    """The table has the worst of the items that got worse, and the decision has them all."""
    if not 0 <= tolerance <= 1000:
        raise UserError("The tolerance must be a number of points, such as 3.")
    _check_misses(allowed_misses)
    results = opening.results(store, benchmark, [model, baseline], judges, tags, rubric)
    decision = gating.decide(results, model, baseline, tolerance, allowed_misses)
    count, highest = len(decision.worse), results.benchmark.task.highest
    shown = f", of which the worst {WORSE_SHOWN}" if count > WORSE_SHOWN else ""
    heading = f"\nItems that got worse: {count:,}{shown}. An item scores up to {highest:g}." if count else ""
    before, worst = [decision.sentence, *gate_evidence.lines(decision), heading], decision.worse[:WORSE_SHOWN]
    return decision, Table(worst, before, warnings=decision.warnings, shown=None if count else [])


def _check_misses(allowed: int) -> None:
    if allowed < 0:
        raise UserError("The number of misses to allow must be 0 or more.")
