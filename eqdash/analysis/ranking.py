"""Which rows of a board a reader sees, and what they say."""

from itertools import islice

from eqdash.analysis import compare, leaderboard, misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.scoring import stats
from eqdash.scoring.summary import UnrankedReason
from eqdash.store.results import Results


def filtered(rows: list[RunSummary], vendors: list[str], text: str, open_only: bool) -> list[RunSummary]:
    wanted = text.strip().casefold()
    return [
        row
        for row in rows
        if wanted in row.label.casefold()
        and (not vendors or row.vendor in vendors)
        and (not open_only or row.open_weights)
    ]


def of_unknown_weights(rows: list[RunSummary]) -> str:
    """What must be said when only models with open weights are shown."""
    unknown = list(dict.fromkeys(row.short for row in rows if row.open_weights is None))
    if not unknown:
        return ""
    return f"Left out, as eqdash does not know whether the weights are open: {words.listing(unknown, 8)}."


def leaders(rows: list[RunSummary], most: int, also: list[RunSummary]) -> list[RunSummary]:
    """The first rows that have a score, making room for the shortlist."""
    scored = [row for row in rows if row.score is not None]
    chosen = {row.label for row in also} & {row.label for row in scored}
    others = (row.label for row in scored if row.label not in chosen)
    shown = {*chosen, *islice(others, max(most - len(chosen), 3))}
    return [row for row in scored if row.label in shown]


def front_runners(results: Results) -> list[RunSummary]:
    """The three leaders, from among the rows that can be tested if there are such."""
    rows = leaderboard.summaries(results)
    return ([row for row in rows if row.ci_low is not None] or rows)[:3]


def rank(summary: RunSummary) -> str:
    return " to ".join(str(end) for end in dict.fromkeys([summary.rank_low, summary.rank_high]) if end)


def readable(row: RunSummary) -> str:
    if row.answered is None:
        return ""
    if row.unranked_reason is UnrankedReason.NOT_JUDGED and not row.answered:
        return f"{row.replied:,} of {row.total:,}"
    counts = {"unreadable": row.unreadable, "refused": row.refused, "truncated": row.truncated}
    lost = [f"{count:,} {status}" for status, count in counts.items() if count]
    return f"{row.answered:,} of {row.total:,}" + (f" ({', '.join(lost)})" if lost else "")


def scope(results: Results, rows: list[RunSummary]) -> str:
    """What a headline opens with when a filter has left rows out."""
    every = len(leaderboard.summaries(results))
    models = ""
    if len(rows) < every:
        models = f"In this selection of {len(rows):,} of {every:,} models: "
    return words.on_these_items(results.tag_filter) + models


def headline(results: Results, rows: list[RunSummary]) -> str:
    return misses.before(rows, by_score(results, rows))


def by_score(results: Results, rows: list[RunSummary]) -> str:
    benchmark, ranked = results.benchmark, [row for row in rows if row.ranked]
    if not ranked:
        return f"No run is ranked on {benchmark.title} yet: the table says what each one lacks."
    top, *rest = ranked
    if not rest:
        return f"{top.short} scores {words.with_interval(top, benchmark)} on {benchmark.title}."
    leads = "leads on" if scope(results, rows) else "leads"
    sentence = f"{top.short} {leads} {benchmark.title} with {words.with_interval(top, benchmark)}"
    if top.is_vendors_own:
        sentence += ", by its vendor's own report"
    if "does not beat" in top.note or "not clearly above" in top.note:
        verdict = top.note.replace("not clearly", "is not clearly")
        return f"{sentence}, but it {verdict}, which never reads the question."
    if top.ci_low is None and not top.rank_low:
        return f"{sentence}.\nThat total has no interval, so the lead can't be tested."
    if close := too_close(results, top, rest):
        return f"{sentence}, but it is too close to call against {words.listing((row.short for row in close), 3)}."
    if rest[0].ci_low is None and not (top.rank_low and rest[0].rank_low):
        return f"{sentence}.\n{rest[0].short} is next, and has no interval to test the lead against."
    return f"{sentence}, clearly ahead of {rest[0].short}."


def too_close(results: Results, top: RunSummary, rest: list[RunSummary]) -> list[RunSummary]:
    """The rows too close to the leader to call. Runs use the paired tests, and totals use Holm's correction."""
    runs = [row for row in rest if top.rank_low and row.rank_low]
    behind = leaderboard.clearly_behind(results, top) if runs else set()
    close = {row for row in runs if row.key not in behind}

    tests = {row: compare.totals_test(top, row) for row in rest if not (top.rank_low and row.rank_low)}
    ps = {row: test.p for row, test in tests.items() if test and test.p is not None}
    close |= {row for row, p in zip(ps, stats.holm(list(ps.values())), strict=True) if p >= stats.LEVEL}
    if top.ci_low is None:
        close |= {row for row in tests if row.ci_high is not None and row.ci_high >= (top.score or 0)}
    return [row for row in rest if row in close]
