"""Does a run pass every time? pass^k as k grows, and the items that it passes only sometimes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from eqdash.analysis import items, leaderboard, misses, words
from eqdash.analysis.items import Failures
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.scoring import pass_k
from eqdash.scoring.pass_k import AtK, Passes
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.base import FAIL_LINE

COLUMNS = ["model", "run", "k", "pass_k", "ci_low", "ci_high", "items", "flaky"]
# At a k near the number of repeats, one failure takes an item to 0, so the headline keeps to a modest k.
_HEADLINE_K = 10
ABOUT = "pass^k is the chance that k plays of an item all pass. An item is flaky if it passed only sometimes."


@dataclass(frozen=True)
class Reliability:
    run: RunSummary
    # From a k of 1 on.
    curve: list[AtK]
    # By item, the most often failed first.
    flaky: dict[str, Failures]
    # The items that lack a verdict on some repeat.
    unchecked: list[str]


def run_named(results: Results, name: str) -> RunSummary:
    """A model's name means its newest run with repeats, if it has one."""
    row = leaderboard.resolve(results, name)
    if row.has_repeats or leaderboard.names_a_run(row, name):
        return row
    of_its_model = (other for other in leaderboard.summaries(results) if other.model_id == row.model_id)
    return max((other for other in of_its_model if other.has_repeats), key=lambda other: other.created, default=row)


def of(results: Results, rows: Sequence[RunSummary], line: float = FAIL_LINE) -> list[Reliability]:
    """For those of the runs that have a verdict on any item."""
    if not results.benchmark.task.scores_the_model:
        raise UserError(f"{results.benchmark.title} has no items to pass or fail, so it has no pass^k.")
    measured = (_of_run(results, row, line) for row in rows if row.has_replies)
    return [reliability for reliability in measured if reliability.curve]


@kept_with_results(most=64)
def _of_run(results: Results, row: RunSummary, line: float) -> Reliability:
    lines, failures = items.lines(results, row.key), items.failures(results, row.key, line)
    by_question = defaultdict(list)
    for item, counts in failures.items():
        if counts.repeats:
            question = results.benchmark.question_of(lines[item].asked)
            by_question[question].append(Passes(counts.repeats - counts.failed, counts.repeats))
    flaky = [(item, counts) for item, counts in failures.items() if counts.is_flaky]
    flaky.sort(key=lambda pair: -pair[1].failed / pair[1].repeats)
    unchecked = [item for item, counts in failures.items() if counts.without_a_verdict]
    return Reliability(row, pass_k.curve(by_question.values()), dict(flaky), unchecked)


def table(measured: Sequence[Reliability]) -> pd.DataFrame:
    rows = [
        (one.run.model, one.run.run, point.k, *point.share.scaled(100), point.items, point.flaky)
        for one in measured
        for point in one.curve
    ]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(["pass_k", "ci_low", "ci_high"], float))


def headline(results: Results, measured: Sequence[Reliability]) -> str:
    """On the run with the largest share of flaky items."""
    repeated = [one for one in measured if len(one.curve) > 1]
    if measured and not repeated:
        names = words.listing((one.run.short for one in measured), 3)
        return f"There are no verdicts on repeats for {names} yet, so nothing here shows how often an item fails."
    if not repeated:
        return f"No run of {results.benchmark.title} has verdicts on repeats yet, so none shows how often it fails."
    shown = max(repeated, key=lambda one: one.curve[1].flaky / one.curve[1].items)
    twice = shown.curve[1]
    # A run that stopped in the middle of a round has its last repeat on only some of its items.
    last = [point for point in shown.curve[:_HEADLINE_K] if point.items == twice.items][-1]
    repeated_items = words.count(twice.items, "item" if twice.items == shown.curve[0].items else "repeated item")
    if twice.flaky:
        finding = f"{shown.run.short} passes {twice.flaky:,} of {repeated_items} only sometimes"
    else:
        finding = f"None of the {repeated_items} is flaky for {shown.run.short}"
    chance = f"Its chance of passing one {last.k:,} times running is {share_in_words(last)}"
    return f"{words.on_these_items(results.tag_filter)}{finding}.\n{chance}."


def share_in_words(point: AtK) -> str:
    share, low, high = point.share
    return f"{share:.0%}" if low is None or high is None else f"{share:.0%} ({100 * low:z.0f} to {100 * high:.0f})"


def flaky_in_words(reliability: Reliability) -> str:
    if not reliability.flaky:
        return ""
    failures = [f"{item} failed {counts.failed:,} of {counts.repeats:,}" for item, counts in reliability.flaky.items()]
    return f"Flaky for {reliability.run.short}: {words.listing(failures, 8)}."


def cover_different_items(measured: Sequence[Reliability]) -> bool:
    """Whether the runs' figures for some k rest on different numbers of items."""
    items_at_k = defaultdict(set)
    for one in measured:
        for point in one.curve:
            items_at_k[point.k].add(point.items)
    return any(len(counts) > 1 for counts in items_at_k.values())


def warnings(measured: Sequence[Reliability]) -> list[str]:
    sentences = misses.did_not_vary(one.run for one in measured)
    for one in measured:
        if one.unchecked:
            unchecked = misses.on_items(one.unchecked)
            sentences.append(f"{one.run.short} is unchecked on {unchecked}, as a repeat has no verdict.")
    narrowing = [one.run.short for one in measured if one.curve[-1].items < one.curve[0].items]
    if narrowing:
        fewer = f"which grow fewer with k for {words.listing(narrowing)}"
        sentences.append(f"Each k counts the items that have that many verdicts, {fewer}.")
    if cover_different_items(measured):
        sentences.append(
            "These runs cover different items, so compare their figures only where the items are the same."
        )
    return sentences
