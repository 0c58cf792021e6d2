"""A pack's runs over time, and what changed from each to the next."""

from dataclasses import dataclass

from eqdash.analysis import compare, leaderboard, misses, panels, settings, words
from eqdash.analysis.compare import Pair
from eqdash.analysis.run_summary import RunSummary
from eqdash.store.results import Results, kept_with_results

MOST_RUNS = 16


@dataclass(frozen=True)
class Step:
    """A run against the one before it: the last at the same endpoint with the same model, or else simply the last."""

    run: RunSummary
    pair: Pair | None = None
    # What was done differently, and what came of it.
    changes: str = ""
    outcome: str = "The first run"
    better: int | None = None
    worse: int | None = None


def own_runs(rows: list[RunSummary]) -> list[RunSummary]:
    return sorted((row for row in rows if row.has_replies and row.source != "recorded"), key=lambda row: row.created)


@kept_with_results()
def steps(results: Results, rows: tuple[RunSummary, ...]) -> list[Step]:
    runs, history = own_runs(list(rows)), []
    for place, run in list(enumerate(runs))[-MOST_RUNS:]:
        before = run_before(run, runs[:place])
        history.append(_step(results, run, before) if before else Step(run))
    return history


def run_before(run: RunSummary, earlier: list[RunSummary]) -> RunSummary | None:
    """Of some earlier runs, oldest first: the last of the same model, or else simply the last."""
    alike = [other for other in earlier if leaderboard.named(other) == leaderboard.named(run)]
    return next(reversed(alike or earlier), None)


def _step(results: Results, run: RunSummary, before: RunSummary) -> Step:
    (pair,) = compare.pairs(results, [run, before])
    changes = "; ".join(differences(run, before)) or "Nothing that eqdash can see"
    if pair.obstacle or not pair.gap:
        return Step(run, pair, changes, f"Can't be tested: {pair.obstacle or 'no items'}")
    gaps, gap = compare.shared_items(results, run, before)["difference"], pair.gap
    size = f"{gap.difference:+.1f}".replace("-", "−")
    span = ""
    if gap.low is not None:
        span = f" ({words.interval(gap.low, gap.high, results.benchmark)})"
    if not pair.winner:
        way = "No clear change"
    else:
        way = "Better" if pair.winner is run else "Worse"
    missed = len(misses.new_since(run, before))
    first = ""
    if missed:
        first = f"Newly misses a must-pass criterion on {words.count(missed, 'item')}.\n"
    return Step(
        run, pair, changes, f"{first}{way}: {size} points{span}", int((gaps > 1e-9).sum()), int((gaps < -1e-9).sum())
    )


def differences(run: RunSummary, before: RunSummary) -> list[str]:
    both = before, run
    values = {"model": [row.settings.title_of(row.endpoint, row.model) for row in both]}
    values |= {"endpoint": [row.endpoint for row in both], "judge": panels.in_words([row.panel for row in both])}
    values |= settings.unlike([row.settings for row in both])
    changes = [f"{title} {old} → {new}" for title, (old, new) in values.items() if old != new]
    is_edited = run.pack_version != before.pack_version
    if is_edited:
        changes.append("the pack was edited")
    return changes


def headline(results: Results, history: list[Step]) -> str:
    last = history[-1]
    if last.pair is None:
        return f"{last.run.short} is the only run of {results.benchmark.title} so far."
    return f"From {last.pair.b.short} to {last.run.short}: {last.outcome[0].lower()}{last.outcome[1:]}."
