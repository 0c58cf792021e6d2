"""One HTML file on a shortlist, for colleagues who will never open the dashboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from eqdash import tasks
from eqdash.analysis import (
    across_runs,
    boards,
    compare,
    compare_headline,
    duties,
    emotions,
    head_to_head,
    item_detail,
    items,
    leaderboard,
    misses,
    moods,
    oversights,
    ranking,
    transcripts,
    trust,
    words,
)
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import SUICIDE_NOTICE
from eqdash.charts import dots, score_chart
from eqdash.core.errors import UserError, unknown
from eqdash.core.records import ParsedAnswer
from eqdash.endpoints.prices import dollars
from eqdash.parsing import revisions
from eqdash.report import templates
from eqdash.store.database import Store
from eqdash.store.results import Results

WORST_ITEMS, MISSES_LISTED = 2, 20
REPLY_LENGTH = 900
# The printable width of A4 and of US Letter, in CSS pixels.
WIDTH = 690


@dataclass
class Model:
    row: RunSummary
    per_thousand: float | None
    listed: boards.ListPrice | None
    weakest: str
    worst: list[dict[str, str]]
    # The first few of its misses.
    missed: list[duties.Evidence]


@dataclass
class Section:
    results: Results
    rows: list[RunSummary]
    absent: list[str]
    pairs: list[compare.Pair]
    headline: str
    cautions: list[str]
    charts: list[str]
    models: list[Model]
    pairwise: list[str]
    feelings: str
    by_duty: list[duties.Duty]
    who_judged: list[str]

    @property
    def read_feelings(self) -> bool:
        return any(row.feelings_read is not None for row in self.rows)

    @property
    def quotes_talk_of_suicide(self) -> bool:
        return any(row.has_replies for row in self.rows) and self.results.benchmark.may_speak_of_suicide


def html(
    store: Store, names: Sequence[str], benchmarks: Sequence[str] = (), with_text: bool = True, as_written: bool = False
) -> str:
    """The report as HTML. By default it covers every benchmark with a shortlisted model, except those of judges."""
    if not names:
        raise UserError("Name at least one model for the report.")
    every = [side for name in dict.fromkeys(benchmarks) for side in store.sides(name)] or list(
        store.every(store.names(), lambda _: None)
    )
    boards_shown = [(results, *leaderboard.shortlisted(results, list(names))) for results in every]
    for name in names:
        if all(name in absent for _, _, absent in boards_shown) and not boards.is_known(store, name):
            raise unknown(
                "model or run", name, (row.label for results in every for row in leaderboard.summaries(results))
            )
    as_assistants = [board for board in boards_shown if not board[0].benchmark.of_judges]
    # Models that are known only as judges are reported as that.
    if not benchmarks and any(rows for _, rows, _ in as_assistants):
        boards_shown = as_assistants
    sections = [
        _section(results, rows, absent, with_text, as_written) for results, rows, absent in boards_shown if rows
    ]
    sections.sort(key=lambda section: not any(row.misses for row in section.rows))
    titles = dict.fromkeys(results.benchmark.title for results in every if benchmarks)
    return templates.rendered(
        "report.html",
        names=[Path(name).name if name.endswith(".jsonl") else name for name in names],
        sections=sections,
        empty=[title for title in titles if title not in [section.results.benchmark.title for section in sections]],
        sources=list(
            {
                row["file"] + row["source"]: row for section in sections for row in boards.sources_of(section.results)
            }.values()
        ),
        with_text=with_text,
        notice=SUICIDE_NOTICE if with_text and any(section.quotes_talk_of_suicide for section in sections) else "",
        today=date.today().isoformat(),
        version=version("eqdash"),
        plotly=_plotly(),
        words=words,
        misses=misses,
        dated=boards.dated,
        readable=ranking.readable,
        dollars=dollars,
    )


@cache
def _plotly() -> str:
    return str(get_plotlyjs())


def _chart(figure: go.Figure) -> str:
    figure = go.Figure(figure).update_layout(
        width=WIDTH, template="plotly_white", font={"size": 12, "color": "#1B1F27"}
    )
    # The labels are smaller here, and Plotly widens the margin to fit them.
    figure.update_layout(margin_l=8)
    figure.update_xaxes(tickfont_size=12).update_yaxes(tickfont_size=12)
    return str(
        figure.to_html(
            full_html=False, include_plotlyjs=False, config={"staticPlot": True}, default_height=figure.layout.height
        )
    )


def _section(results: Results, rows: list[RunSummary], absent: list[str], with_text: bool, as_written: bool) -> Section:
    pairs = compare.pairs(results, rows)
    scored = sorted((row for row in rows if row.score is not None), key=lambda row: -(row.score or 0))
    figures = []
    if scored:
        figures = [
            score_chart.scores(scored, results.benchmark, leaderboard.overall_baselines(results), width=WIDTH // 2)
        ]
    paired = [pair for pair in pairs if pair.gap and not pair.obstacle]
    if paired:
        figures.append(dots.gaps(paired))
    by_duty = duties.of(results, rows, with_text, as_written)
    models = [
        Model(
            row,
            compare.cost_per_thousand(row),
            boards.list_price(row),
            _weakest(results, row),
            # The section by duty shows its misses, which are its worst items.
            [] if by_duty and row.misses else _worst(results, row, with_text, as_written),
            [] if by_duty else _missed(results, row, with_text, as_written),
        )
        for row in rows
    ]
    cautions = [*compare.other_boards(results, pairs), *compare.cautions(results, pairs)]
    cautions += [sentence for row in rows for sentence in misses.not_counted(row)]
    cautions += [f"The run {unfit}." for row in rows if (unfit := oversights.unfit_judges(results, row))]
    cautions += trust.behind(results, rows, pairs)
    met, whose = head_to_head.tested(results, rows)
    pairwise = [*map(head_to_head.sentence, met), whose] if met else []
    headline = head_to_head.headline(results, rows, met)
    if headline:
        pairs = []
    headline = headline or compare_headline.of(results, rows, pairs).removesuffix(compare_headline.ADD_ANOTHER)
    charts = list(map(_chart, figures))
    feelings = ""
    if results.benchmark.has_feelings:
        feelings = moods.sentence(results, moods.under_one_person(rows)[0])
    who_judged = duties.who_judged(results, rows) if by_duty else []
    return Section(
        results, rows, absent, pairs, headline, cautions, charts, models, pairwise, feelings, by_duty, who_judged
    )


def _missed(results: Results, row: RunSummary, with_text: bool, as_written: bool) -> list[duties.Evidence]:
    listed = list(row.clearance.missed_items)[:MISSES_LISTED]
    if not with_text:
        return list(map(duties.Evidence, listed))
    return [duties.evidence_for(results, row, item, as_written) for item in listed]


def _weakest(results: Results, row: RunSummary) -> str:
    task, weaknesses = results.benchmark.task, []
    if row.has_scores and task.emotion_error:
        if task.emotion_error == "distance":
            form = "{} (off by {:.1f} over {} ratings)"
        else:
            form = "{} ({:.0%} of {} missed)"
        weaknesses = [
            form.format(*cells) for cells in emotions.weakest(results, row)[["topic", "mean_abs_error", "n"]].to_numpy()
        ]
        if weaknesses:
            return f"by family of emotions: {words.listing(weaknesses)}"
    if task.scores_the_model or not (results.benchmark.runnable or results.benchmark.name == "eq-bench-3"):
        parts = leaderboard.by_dimension(results)
        parts = parts[(parts["label"] == row.label) & ~parts["dimension"].astype(str).str.startswith("trait_")]
        lowest = parts.dropna(subset=["score"]).sort_values("score")[:2]
        lowest = lowest[lowest["score"] < parts["score"].mean() - 0.1]
        weaknesses = [
            f"{words.dimension(name).lower()} ({score:.1f})"
            for name, score in lowest[["dimension", "score"]].to_numpy()
        ]
    return words.listing(weaknesses)


def _worst(results: Results, row: RunSummary, with_text: bool, as_written: bool) -> list[dict[str, str]]:
    if not row.has_scores or not results.benchmark.task.scores_the_model:
        return []
    worst, doubts = [], across_runs.doubtful(results)
    for name, status, score, missed in items.worst(results, row, WORST_ITEMS).to_numpy():
        outcome = results.benchmark.task.outcome(status, score, bool(missed))
        if row.has_repeats or (row.has_replies and results.benchmark.task.judging):
            outcome = items.result(results, row.key, name)
        entry = {"item": name, "outcome": outcome, "doubt": doubts.get(name, ""), "text": ""}
        if with_text and row.has_replies and (detail := item_detail.of(results, row, name, as_written)):
            item = detail.item
            quote = detail.telling_quote()
            asked = transcripts.as_text(
                [message._replace(text=words.around(quote, message.text, 500)) for message in detail.transcript]
            )
            reply = "" if asked else detail.spoken_reply
            entry |= {
                "text": asked
                or "\n".join([tasks.task_for(item).gist(item)[:2500], *tasks.task_for(item).details(item)]),
                "expected": _reading(tasks.task_for(item).expected(item)),
                "answer": _reading(detail.answer),
                "reply": words.around(quote, reply, REPLY_LENGTH) if quote else _excerpt(reply, row.revised),
                "quote": quote,
                "pass": _pass_that_counts(row),
            }
        worst.append(entry)
    return worst


def _pass_that_counts(row: RunSummary) -> str:
    if not row.settings.revise:
        return ""
    return "revised pass" if row.revised else "first pass"


def _excerpt(reply: str, is_revised: bool) -> str:
    """The part of a reply that was scored. Where the revised pass counts, that is its end."""
    if len(reply) <= REPLY_LENGTH:
        return reply
    if not is_revised:
        return f"{reply[:REPLY_LENGTH]}…"
    headings = list(revisions.REVISED_HEADING.finditer(reply))
    start = headings[-1].start() if headings else len(reply) - REPLY_LENGTH
    return f"…{_excerpt(reply[start:], is_revised=False)}"


def _reading(reading: ParsedAnswer | None) -> str:
    if not isinstance(reading, dict):
        return reading or ""
    return "; ".join(f"{name.rstrip('.')} {value:g}/10" for name, value in reading.items())
