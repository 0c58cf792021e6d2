"""A decision on one page, for someone who has two minutes. It needs no script and no network."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from eqdash import tasks
from eqdash.analysis import arena, item_detail, items, words
from eqdash.analysis.deciding import wording
from eqdash.analysis.deciding.decision import Contender, Decision
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import SUICIDE_NOTICE
from eqdash.core.errors import UserError
from eqdash.report import templates
from eqdash.store.results import Results

# What fits on the page.
MOST_MODELS, MOST_BENCHMARKS, MOST_RISKS = 6, 3, 5
ASKED_LENGTH, REPLY_LENGTH, LINE_LENGTH = 260, 380, 260


@dataclass(frozen=True)
class Exchange:
    title: str
    where: str
    asked: str
    reply: str
    remark: str
    # The words that the judge gave as evidence, if any.
    quote: str
    # What a reader is told before its text.
    notice: str


def html(decision: Decision, with_text: bool = True) -> str:
    if not decision.has_a_memo:
        raise UserError(f"There is no memo to write. {' '.join(wording.recommendation(decision))}")
    # With no recommendation, the memo is about the model that comes nearest to one.
    subject = decision.choice or decision.leader
    shown = [contender for contender in decision.contenders if contender is not subject][: MOST_MODELS - 1]
    return templates.rendered(
        "memo.html",
        decision=decision,
        subject=subject,
        contenders=[contender for contender in decision.contenders if contender is subject or contender in shown],
        is_tested=any(contender.checks for contender in decision.contenders),
        arena_date=arena.source()["date"] if any(map(decision.arena_rating, decision.contenders)) else "",
        benchmarks=sorted(decision.weights, key=lambda board: -decision.weights[board])[:MOST_BENCHMARKS],
        risks=_some([*wording.doubts(decision), *wording.risks(decision)], MOST_RISKS),
        runs=words.clipped(" ".join(wording.runs_used(decision)), LINE_LENGTH),
        judges=_some(wording.who_judged(decision), MOST_BENCHMARKS),
        left_out=words.clipped(" ".join([*wording.vetoes(decision), *wording.left_out(decision)]), LINE_LENGTH),
        exchanges=_exchanges(decision, subject) if with_text else [],
        disclaimers={board.results.benchmark.disclaimer for board in decision.weights} - {""},
        with_text=with_text,
        today=date.today().isoformat(),
        wording=wording,
        words=words,
    )


def _some(lines: list[str], most: int) -> list[str]:
    more = [f"And {len(lines) - most} more, on the Decide page."] if len(lines) > most else []
    return [words.clipped(line, LINE_LENGTH) for line in lines[:most]] + more


def _ending(text: str, length: int) -> str:
    return text if len(text) <= length else f"…{text[-length:].partition(' ')[2]}"


def _exchanges(decision: Decision, subject: Contender) -> list[Exchange]:
    """Its best and its worst, from the benchmark whose replies say most: conversations, and the team's own first."""
    rows = {evidence: evidence.rows[subject.model] for evidence in decision.evidence if subject.model in evidence.rows}
    runs = [
        (evidence.results, row)
        for evidence, row in rows.items()
        if row.has_replies and (evidence in decision.weights or row.misses)
    ]
    if not runs:
        return []
    results, row = min(runs, key=lambda run: (not run[1].misses, not run[1].panel, bool(run[0].benchmark.credit)))
    table = items.table(results, row)
    scored = table[table["score"].notna()]
    if scored.empty:
        return []
    failed = items.fails(results, scored)
    best = _exchange(
        "A good exchange" if not failed[-1] else "Its best, which still failed", results, row, scored.iloc[-1]
    )
    worst = _exchange(
        "A bad exchange" if failed[0] else "Its weakest, which still passed", results, row, scored.iloc[0]
    )
    return [best, worst]


def _exchange(title: str, results: Results, row: RunSummary, play: "pd.Series[Any]") -> Exchange:
    name = play["item"]
    detail = item_detail.of(results, row, name, repeat=int(play["repeat"]))
    assert detail
    item, task = detail.item, tasks.task_for(detail.item)
    asked, reply = detail.telling_exchange()
    if not task.judging:
        # The question comes last, and its options are what make sense of a reply of one letter.
        asked = " ".join([_ending(asked, ASKED_LENGTH), *task.details(item)])
    judgment, quote = detail.telling_judgment(), detail.telling_quote()
    criterion = judgment.criterion if judgment and judgment.criterion in detail.missed else "".join(detail.missed[:1])
    remarks = [f"Missed: {criterion.rstrip('.')}."] if criterion else []
    if judgment and judgment.reason and criterion in ("", judgment.criterion):
        remarks.append(f"The judge: {judgment.reason}")
    elif task.right_or_wrong:
        remarks.append(f"The right answer is {task.expected(item)}.")
    if task.judging:
        lengths = (ASKED_LENGTH, REPLY_LENGTH)
    else:
        lengths = (ASKED_LENGTH + REPLY_LENGTH, ASKED_LENGTH // 2)
    outcome = task.outcome(detail.status, detail.score, bool(detail.missed), detail.hitch)
    return Exchange(
        title,
        words.clipped(f"{outcome}: item {name} of {results.benchmark.title}", 90),
        words.around(quote, asked, lengths[0]),
        words.around(quote, reply, lengths[1]),
        words.clipped(" ".join(remarks), LINE_LENGTH),
        quote,
        SUICIDE_NOTICE if results.benchmark.may_speak_of_suicide else "",
    )
