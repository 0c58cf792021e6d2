"""One item and one reply to it, as Items, Compare and Probe all show them."""

from collections.abc import Mapping, Sequence

import streamlit as st

from eqdash import tasks
from eqdash.analysis import criteria, panels
from eqdash.analysis.across_runs import RunOnItem
from eqdash.analysis.item_detail import Detail
from eqdash.analysis.words import DOES_NOT_APPLY
from eqdash.charts import feelings as charts
from eqdash.core.records import ChatMessage, Item, Judgment, ParsedAnswer
from eqdash.core.replies import CallRecord
from eqdash.endpoints.prices import dollars
from eqdash.parsing.text import split_reasoning
from eqdash.tasks.base import FAIL_LINE
from eqdash.ui import conversation, kinds, show, text
from eqdash.ui.kinds.base import Showing
from eqdash.ui.text import Tone, escaped

_CALLS = {
    "model": "The model",
    "person": "The simulated person",
    "feelings": "The model, asked how they felt",
    "user": "The customer",
}


def scenario(
    item: Item, reveal: bool = True, picked: Mapping[str, ParsedAnswer | None] | None = None, options: bool = True
) -> None:
    """What the model was asked. `picked` marks options by who chose them."""
    kinds.of(item).scenario(item, Showing(reveal, options, picked or {}))


def grade(
    item: Item,
    status: str,
    score: float | None,
    line: float = FAIL_LINE,
    missed: bool = False,
    hitch: str = "",
    answer: ParsedAnswer | None = None,
) -> tuple[str, Tone]:
    """A judged reply that passes on average is green only if its `answer` misses no criterion."""
    task = tasks.task_for(item)
    outcome = task.outcome(status, score, missed, hitch)
    if task.is_blameless(status, score) and not missed:
        return outcome, "neutral"
    if missed or task.failed(status, score, line):
        return (f"✗ {outcome}", "bad")
    if task.judging and isinstance(answer, dict):
        lapses = sum(is_missed for _, _, is_missed in criteria.in_one_play(item, answer, missed_must=()))
        if lapses:
            return f"{outcome}, but {lapses} {'criterion' if lapses == 1 else 'criteria'} missed", "warning"
    return (f"✓ {outcome}", "good")


def grade_of(detail: Detail, line: float = FAIL_LINE) -> tuple[str, Tone]:
    return grade(detail.item, detail.status, detail.score, line, bool(detail.missed), detail.hitch, detail.answer)


def misses(detail: Detail) -> None:
    for criterion in detail.missed:
        miss(detail, criterion)


def miss(detail: Detail, criterion: str, remark: str = "") -> None:
    reasons = detail.reasons_for_a_miss(criterion)
    if any(check.criterion == criterion for check in detail.checks):
        lines = [f"Checked in code: {reason}" for _, reason in reasons]
    elif len(detail.other_judgments) == len(detail.checks) and len({one.rater for one in detail.judgments}) <= 1:
        lines = [f"The judge: {reason}" for _, reason in reasons if reason]
    else:
        lines = [f"Found by {judge}: {reason}" if reason else f"Found by {judge}." for judge, reason in reasons]
    lines += [f"It quotes: “{quote}”" for quote in detail.quotes_for_a_miss(criterion)]
    text.notice("\n".join(filter(None, [f"Missed: {criterion}", *lines, remark])), "bad")


def played(detail: Detail, thoughts: bool = False) -> None:
    """A whole conversation, with the reply at which it went wrong marked, and the words that the judge quoted."""
    conversation.talk(detail.transcript, detail.wrong_turn, thoughts, detail.quoted())
    if detail.status == "error":
        text.notice(f"{detail.error} This is not counted against the model.", "warning")


def feelings(detail: Detail, key: str) -> None:
    """A simulated person's feelings as lines, and how the candidate read the last of them."""
    felt = conversation.felt_in(detail.transcript)
    if len(felt) < 2:
        return
    show.chart(charts.lines(felt, detail.wrong_turn.reply_number if detail.wrong_turn else None), f"feelings {key}")
    pairs = [f"{name} {rating:g} (felt {felt[-1][name]:g})" for name, rating in (detail.feelings_read or {}).items()]
    text.note(f"Asked afterwards, it read their feelings as: {', '.join(pairs)}." if pairs else "")
    text.note(conversation.MODEL_LABELLED)


def calls(detail: Detail) -> None:
    """Each call of a conversation as it came, with any reasoning."""
    with st.expander("Every call to a model", type="compact"):
        for call in detail.calls:
            text.note(" · ".join(filter(None, [_CALLS[call.role], _facts(call)])))
            text.reply("\n\n".join(filter(None, [call.reasoning, call.reply, call.error])) or "(no text)")


def answer_chart(
    item: Item, answers: dict[str, ParsedAnswer | None], key: str, others: Sequence[RunOnItem] = ()
) -> None:
    """Ratings against their reference and the `others` runs' answers, or a verdict's scores by criterion."""
    numbers = {name: answer for name, answer in answers.items() if isinstance(answer, dict)}
    kinds.of(item).answers(item, numbers, key, others)


def reasoning(thought: str) -> None:
    if thought:
        with st.expander("Reasoning", type="compact"):
            text.reply(thought)


def reply(detail: Detail, with_verdicts: bool = True) -> None:
    """The raw reply, with what else the run's file holds about it."""
    call = detail.reply
    if detail.status == "error":
        text.notice(f"{detail.error} This is not counted against the model.", "warning")
    if call is None:
        text.note("" if detail.status == "error" else "No reply was kept: its source left out what it could not read.")
        return
    answer, inline = (call.reply or "", "") if detail.is_shown_whole else split_reasoning(call.reply or "")
    reasoning(call.reasoning or inline)
    text.reply(answer if answer.strip() else "(no text)", detail.quoted())
    text.note(_facts(call))
    if with_verdicts:
        verdicts(detail)
    others = [other for other in detail.calls if other is not call]
    if others:
        with st.expander("Other tries", type="compact"):
            for other in others:
                text.note(f"Try {other.attempt}: {other.status}. {_facts(other)}")
                text.reply(other.error if other.reply is None else other.reply)


def checks(detail: Detail) -> None:
    """What each check in code found. A must-pass miss has been told already."""
    others = [check for check in detail.checks if check.criterion not in detail.missed]
    if others:
        text.note("Checked in code:")
        text.boxes(judgment_line(detail.item, check, check.criterion) for check in others)


def verdicts(detail: Detail) -> None:
    """For a panel, each judge's score and reason on each criterion, and where they split. Then their whole verdicts."""
    labels = detail.judge_labels
    by_criterion: dict[str, list[Judgment]] = {}
    for judgment in detail.judgments:
        by_criterion.setdefault(judgment.criterion, []).append(judgment)
    if len(detail.judgments) > len(by_criterion):
        split = [
            criterion for criterion, given in by_criterion.items() if panels.is_split([one.score for one in given])
        ]
        heading = f"The judges split on {len(split)} of {len(by_criterion)} criteria"
        text.heading(heading if split else "The judges agree")
        for criterion, judgments in by_criterion.items():
            lines = "".join(judgment_line(detail.item, judgment, labels[judgment.rater]) for judgment in judgments)
            flag = text.tag("Split", "warning") if criterion in split else ""
            st.html(f'<div class="eq-option"><b>{escaped(criterion)}</b>{flag}{lines}</div>')
    dropped = sum(judgment.quote is None for judgment in detail.judgments)
    if dropped:
        are = "is" if dropped == 1 else "are"
        text.note(f"{dropped} of the judge's quotes {are} not in the conversation, and {are} left out.")
    replied = [call for call in detail.judge_calls if call.reply is not None]
    if replied:
        is_a_panel = len({call.judge for call in detail.judge_calls} | {one.rater for one in detail.judgments}) > 1
        with st.expander("The whole verdicts" if is_a_panel else "The judge's reasons", type="compact"):
            for call in replied:
                assert call.judge
                text.note(f"By {labels[call.judge]}. {_facts(call)}")
                text.reply(call.reply or "")


def judgment_line(item: Item, judgment: Judgment, label: str) -> str:
    if judgment.score is None:
        tag = text.tag(DOES_NOT_APPLY, "neutral")
    else:
        tag = text.tag(f"{judgment.score:g}", kinds.of(item).tone(item, judgment.criterion, judgment.score))
    quote = f'<span class="eq-aside">“{escaped(judgment.quote)}”</span>' if judgment.quote else ""
    return f'<div class="eq-opinion">{tag}<span><b>{escaped(label)}</b> {escaped(judgment.reason)}{quote}</span></div>'


def _facts(call: CallRecord) -> str:
    facts = [
        "cut off at the token cap" if call.finish == "length" else "",
        "" if call.seconds is None else f"{call.seconds:.1f} s",
        f"{call.tokens_in:,} tokens in and {call.tokens_out:,} out" if call.tokens_in and call.tokens_out else "",
        f"{call.reasoning_tokens:,} of them reasoning" if call.reasoning_tokens else "",
        f"cost {dollars(call.cost)}" if call.cost else "",
    ]
    return " · ".join(filter(None, facts))


def prompt(sent: Sequence[ChatMessage] | None) -> None:
    with st.expander("The exact prompt", type="compact"):
        if sent is None:
            text.note("Another tool asked this item, and its prompt is not stored.")
        for message in sent or ():
            text.note(message["role"].capitalize())
            text.reply(message["content"])


def label_note(item: Item) -> str:
    if item.labelled_by != "model":
        return ""
    return "Model-labelled, and reviewed by a person." if item.reviewed else "Model-labelled."
