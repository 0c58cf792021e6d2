"""The shortlist head to head."""

from eqdash.analysis import boards, compare, compare_headline, frames, head_to_head, leaderboard, misses, ranking, runs
from eqdash.charts import dots, score_chart
from eqdash.ui import picks, shell, show, text
from eqdash.ui.show import number
from eqdash.ui.views import compare_detail, empty_states

MOST_VERDICTS = 15
COLUMNS = {
    "a": "Model",
    "b": "Against",
    "items": number("Shared items", 0),
    "difference": number("Gap", 2),
    "ci_low": number("95% interval from", 2),
    "ci_high": number("to", 2),
    "p": number("p", 4, "A paired test on the items that both answered."),
    "p_holm": number("Corrected p", 4, "Holm's correction over all pairs. The verdict follows this."),
    "verdict": "Verdict",
}


def page() -> None:
    toolbar = show.toolbar()
    with toolbar:
        results = picks.benchmark(usual_benchmark())
        rows, absent = picks.shortlist(results)
    picks.lacking(results, absent, "score", "Compare on EQ-Bench 4")
    if not leaderboard.summaries(results):
        empty_states.nothing_yet(results)
        return
    note = "" if rows else "These are the leaders; use the shortlist to compare others. "
    rows = rows or ranking.front_runners(results)
    with toolbar:
        compare_detail.report_button(results, rows, absent)

    pairs = compare.pairs(results, rows)
    pairwise, whose = head_to_head.tested(results, rows)
    only_head_to_head = head_to_head.headline(results, rows, pairwise)
    if only_head_to_head:
        text.headline(only_head_to_head, note + boards.dated(results))
        compare_detail.head_to_head(pairwise, whose)
        compare_detail.where(results, pairs, pairwise)
        return
    if empty_states.offer_judging(results):
        return
    about = " ".join(filter(None, [note + boards.dated(results), misses.rates(rows)]))
    text.headline(compare_headline.of(results, rows, pairs), about)
    empty_states.offer_misses(results, rows)
    if len(pairs) == 1 and compare_detail.what_it_changed(results, pairs[0]):
        return
    paired = [pair for pair in pairs if pair.gap and not pair.obstacle]
    if paired:
        show.chart(dots.gaps(paired), "gaps")
    elif scored := [row for row in rows if row.score is not None]:
        show.chart(score_chart.scores(scored, results.benchmark, leaderboard.overall_baselines(results)), "scores")
    compare_detail.checked_by_people(results, rows, pairs)
    for pair in pairs[:MOST_VERDICTS]:
        text.notice(pair.sentence, "good" if pair.winner else "neutral")
    for warning in (*compare.other_boards(results, pairs), *compare.cautions(results, pairs)):
        text.notice(warning, "warning")

    if pairwise:
        compare_detail.head_to_head(pairwise, whose)
    if pairs:
        compare_detail.where(results, pairs, pairwise)
    compare_detail.cost(results, rows)
    if pairs:
        text.heading("Every pair")
        show.table(
            frames.cells(compare.table(pairs, name=lambda summary: summary.label)),
            f"compare-{results.benchmark.name}",
            COLUMNS,
        )
    show.sources(boards.sources_of(results))


def usual_benchmark() -> str:
    """The one that has most of the shortlist. With none, the team's newest that has two runs, or today's board."""
    store, shortlist = shell.store(), picks.names()
    own = [name for name in runs.own_benchmarks(store) if len(store.run_files()[name]) > 1]
    return own[0] if own and not shortlist else boards.best_for(store, shortlist)


shell.show(page)
