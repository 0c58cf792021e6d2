"""The commands that turn scores into a decision."""

from collections.abc import Sequence

from eqdash.analysis import (
    changes,
    compare_headline,
    failures,
    gate_evidence,
    head_to_head,
    leaderboard,
    misses,
    other_misses,
    panels,
    trust,
)
from eqdash.analysis import compare as comparing
from eqdash.analysis.deciding import decision as deciding
from eqdash.analysis.deciding import missing, wording
from eqdash.analysis.gate import Decision
from eqdash.analysis.run_summary import RunSummary
from eqdash.commands import console, opening
from eqdash.commands.table import Table
from eqdash.core.errors import UserError
from eqdash.store.database import Store
from eqdash.store.results import Results
from eqdash.workflows import gating, recommending
from eqdash.workflows.gating import GateOrder
from eqdash.workflows.recommending import DecideOrder

Names = Sequence[str]
WORSE_SHOWN = 20


def compare(store: Store, benchmark: str, models: Names, judges: Names, tags: Names, pairwise: bool, by: str) -> Table:
    if by.lower() not in ("", "criterion"):
        raise UserError(f"A comparison can go by criterion, and not by “{by}”.")
    if by and pairwise:
        raise UserError("A judge chooses between whole conversations, so head to head can't go by criterion.")
    results = opening.results(store, benchmark, models, () if pairwise else judges, tags)
    if not judges:
        results = comparing.under_one_panel(results, [leaderboard.resolve(results, name) for name in models])
    named = [leaderboard.resolve(results, name) for name in models]
    if len(named) < 2:
        about_the_one = compare_headline.of(results, named, []).replace("\n", " ") if named else ""
        raise UserError(about_the_one or "Name two or more models to compare.")
    distinct = list({row.label: row for row in named}.values())
    doubled = []
    if 1 < len(distinct) < len(named):
        doubled = ["Two of the names mean the same run, which is counted once."]
    rows = distinct if len(distinct) > 1 else named[:2]
    if pairwise:
        table = _head_to_head(results, rows, judges)
    elif by:
        table = _by_criterion(results, rows)
    else:
        table = _by_their_scores(results, rows)
    not_counted = [sentence for row in rows for sentence in misses.not_counted(row)]
    not_counted += other_misses.warnings(results, rows)
    return table._replace(
        before=[misses.sentence(rows), misses.rates(rows)], warnings=[*doubled, *not_counted, *table.warnings]
    )


def _by_their_scores(results: Results, rows: list[RunSummary]) -> Table:
    pairs = comparing.pairs(results, rows)
    return Table(
        comparing.table(pairs),
        after=[*(pair.sentence for pair in pairs), *comparing.other_boards(results, pairs)],
        warnings=[*comparing.cautions(results, pairs), *trust.behind(results, rows, pairs)],
        shown=comparing.COLUMNS,
    )


def _by_criterion(results: Results, rows: list[RunSummary]) -> Table:
    failures.check_it_has_criteria(results)
    pairs = comparing.pairs(results, rows)
    told = [pair for pair in pairs if changes.can_be_told(results, pair)]
    sentences = [" ".join([changes.finding(results, pair), *changes.how_sure(results, pair)]) for pair in told]
    return Table(
        changes.table(results, told),
        after=[*sentences, *(pair.sentence for pair in pairs if pair.obstacle)],
        warnings=[*comparing.cautions(results, pairs), *trust.behind(results, rows, pairs)],
        footnotes=["An item is fixed where b missed the criterion and a did not, so name the newer run first."],
        shown=None if told else [],
    )


def _head_to_head(results: Results, rows: list[RunSummary], judges: Names) -> Table:
    if not results.benchmark.task.judging:
        raise UserError(f"{results.benchmark.title} is scored with no judge, so no judge compares its replies.")
    known = head_to_head.judges(results, rows)
    if not known:
        raise UserError("No judge has compared these runs head to head yet: use `eqdash judge --pairwise`.")
    panel = panels.named(results, judges, known) or (known[0],)
    outcomes = head_to_head.outcomes_of(results, rows, panel)
    whose = [head_to_head.whose(panel)] if any(outcome.gap for outcome in outcomes) else []
    sentences = [*map(head_to_head.sentence, outcomes), *whose]
    return Table(head_to_head.table(outcomes), after=sentences, shown=head_to_head.COLUMNS)


def decide(store: Store, order: DecideOrder) -> tuple[deciding.Decision, Table]:
    decision = recommending.decide(store, order)
    warnings = [
        *wording.vetoes(decision),
        *wording.doubts(decision),
        *wording.runs_used(decision),
        *wording.left_out(decision),
        *wording.risks(decision),
    ]
    warnings += [f"For more evidence: {lack.sentence}" for lack in missing.of(store, decision)]
    if order.memo and decision.has_a_memo:
        warnings.append(f"Wrote the memo to {order.memo}.")
    *first, last = wording.recommendation(decision)
    before, after = [*first, f"{last}\n"], [wording.what_would_change_it(decision)]
    return decision, Table(deciding.table(decision), before, after, warnings)


def gate(store: Store, order: GateOrder) -> tuple[Decision, Table]:
    """The table has the worst of the items that got worse, and the decision has them all."""
    decision = gating.decide(store, order, console.say)
    count = len(decision.worse)
    heading = ""
    if count:
        shown = f", of which the worst {WORSE_SHOWN}" if count > WORSE_SHOWN else ""
        highest = decision.results.benchmark.task.highest
        heading = f"\nItems that got worse: {count:,}{shown}. An item scores up to {highest:g}."
    before = [decision.sentence, *gate_evidence.lines(decision), heading]
    return decision, Table(
        decision.worse[:WORSE_SHOWN], before, warnings=decision.warnings, shown=None if count else []
    )
