"""One item and one reply to it, as Items, Compare and Probe all show them."""

import re
from collections.abc import Iterable, Mapping, Sequence

import streamlit as st

from eqdash import tasks
from eqdash.analysis import items as analysis
from eqdash.analysis import panels
from eqdash.analysis.items import Detail, RunOnItem
from eqdash.analysis.panels import Judged
from eqdash.charts import dots
from eqdash.core.records import ChoiceItem, Item, RatingItem, Reading, RubricItem, SecondQuestion, StoryItem
from eqdash.endpoints.prices import dollars
from eqdash.logs.lines import Exchange
from eqdash.readers.text import split_reasoning
from eqdash.tasks import stories
from eqdash.tasks.base import FAIL_LINE
from eqdash.ui import show, text
from eqdash.ui.text import Tone, escaped

_SPEAKER = re.compile(r"([^:\n]{1,40}): *(.*)", re.DOTALL)


def talk(turns: Iterable[tuple[str, str, str]]) -> None:
    """A conversation from (speaker, text, style), where the style is "", "subject" or "private"."""
    bubbles = [
        f'<div class="eq-said eq-{style}"><b>{escaped(speaker)}</b> {escaped(said.strip())}</div>'
        for speaker, said, style in turns
    ]
    st.html(f'<div class="eq-talk">{"".join(bubbles)}</div>')


def scenario(
    item: Item, reveal: bool = True, picked: Mapping[str, Reading | None] | None = None, options: bool = True
) -> None:
    """What the model was asked. `picked` marks options by who chose them."""
    if isinstance(item, RatingItem):
        lines = [(_SPEAKER.fullmatch(line), line) for line in item.dialogue.split("\n") if line.strip()]
        talk((m[1], m[2], "subject" if m[1] == item.character else "") if m else ("", line, "") for m, line in lines)
        asked = f": {', '.join(item.ratings)}" if options else ""
        text.note(f"How does {item.character} feel at the end{asked}?")
    elif isinstance(item, ChoiceItem):
        parts: list[ChoiceItem | SecondQuestion] = [item, item.second] if item.second else [item]
        for place, part in enumerate(parts):
            text.plain(part.question)
            if options:
                labels = {who: str(answer).split("+")[place] for who, answer in (picked or {}).items() if answer}
                _options(part, reveal, labels)
    elif isinstance(item, RubricItem):
        names = {"user": "Customer", "assistant": "Assistant", "system": "System"}
        talk(
            (names.get(turn["role"], ""), turn["content"], "subject" if turn["role"] == "assistant" else "")
            for turn in item.messages
        )
    else:
        with st.expander("The writing task", type="compact"):
            text.plain(item.task)
        text.note(f"The story, by {item.dimension}:")
        text.reply(item.story)


def _options(part: ChoiceItem | SecondQuestion, reveal: bool, picked: Mapping[str, str]) -> None:
    lines = []
    for label, option in part.options.items():
        tags = text.tag("✓ Right answer", "good") if reveal and label == part.answer else ""
        tags += "".join(text.tag(who, "info") for who, chosen in picked.items() if chosen == label)
        lines.append(f'<div class="eq-option"><b>{escaped(label)}</b>&ensp;{escaped(option)}{tags}</div>')
    st.html(f'<div class="eq-talk">{"".join(lines)}</div>')


def grade(item: Item, status: str, score: float | None, line: float = FAIL_LINE) -> tuple[str, Tone]:
    task = tasks.of(item)
    outcome = task.outcome(status, score)
    if task.is_blameless(status, score):
        return outcome, "neutral"
    return (f"✗ {outcome}", "bad") if task.failed(status, score, line) else (f"✓ {outcome}", "good")


def answer_chart(item: Item, answers: dict[str, Reading | None], key: str, others: Sequence[RunOnItem] = ()) -> None:
    """Ratings against their reference and the `others` runs' answers, or a verdict's scores by criterion."""
    numbers = {name: answer for name, answer in answers.items() if isinstance(answer, dict)}
    if isinstance(item, RatingItem):
        axis, bands = f"How strongly {item.character} feels it", analysis.middle_half(item, others)
        show.chart(dots.beside({"Reference": item.ratings, **numbers}, axis, (0, 10), bands), key)
    elif isinstance(item, StoryItem):
        lower = stories.lower_is_better(item)
        for scores in numbers.values():
            named = {f"{name}{' ↓' if lower[name] else ''}": score for name, score in scores.items()}
            show.chart(dots.bars(named, "The judge's score (↓ lower is better)", (0, 10)), key)
    elif isinstance(item, RubricItem):
        for scores in numbers.values():
            criteria(item, scores)


def criteria(item: RubricItem, scores: Mapping[str, float] | None = None) -> None:
    lines = [
        text.tag(f"{scores[criterion]:g} / 10", "good" if scores[criterion] >= FAIL_LINE else "bad") if scores else ""
        for criterion in item.rubric
    ]
    lines = [
        f'<div class="eq-option">{escaped(criterion)}{tag}</div>'
        for criterion, tag in zip(item.rubric, lines, strict=True)
    ]
    st.html(f'<div class="eq-talk">{"".join(lines)}</div>')


def reasoning(thought: str) -> None:
    if thought:
        with st.expander("Reasoning", type="compact"):
            text.reply(thought)


def reply(detail: Detail) -> None:
    """The raw reply, with what else the run's file holds about it."""
    call = detail.reply
    if detail.status == "error":
        text.notice(f"{detail.error} This is not counted against the model.", "warning")
    if call is None:
        text.note("" if detail.status == "error" else "No reply was kept: its source left out what it could not read.")
        return
    answer, inline = split_reasoning(call.reply or "")
    reasoning(call.reasoning or inline)
    text.reply(answer if answer.strip() else "(no text)")
    text.note(_facts(call))
    verdicts(detail.judged)
    if others := [each for each in detail.calls if each is not call]:
        with st.expander("Other tries", type="compact"):
            for other in others:
                text.note(f"Try {other.attempt}: {other.status}. {_facts(other)}")
                text.reply(other.error if other.reply is None else other.reply)


def verdicts(judged: Sequence[Judged]) -> None:
    """For a panel, each judge's score and reason on each criterion, and where they split. Then their whole verdicts."""
    scored = [each for each in judged if each.scores]
    if len(scored) > 1:
        split = panels.splits([each.scores for each in scored])
        text.heading(
            f"The judges split on {len(split)} of {len(scored[0].scores)} criteria" if split else "The judges agree"
        )
        for criterion in scored[0].scores:
            said = "".join(_opinion(each, criterion) for each in scored)
            flag = text.tag("Split", "warning") if criterion in split else ""
            st.html(f'<div class="eq-option"><b>{escaped(criterion)}</b>{flag}{said}</div>')
    if replied := [each for each in judged if each.call.reply is not None]:
        with st.expander("The judge's reasons" if len(judged) == 1 else "The whole verdicts", type="compact"):
            for each in replied:
                text.note(f"By {each.label}. {_facts(each.call)}")
                text.reply(each.call.reply or "")


def _opinion(judged: Judged, criterion: str) -> str:
    score = judged.scores[criterion]
    tag = text.tag(f"{score:g}", "good" if score >= FAIL_LINE else "bad")
    reason = f"<b>{escaped(judged.label)}</b> {escaped(judged.reasons[criterion])}"
    return f'<div class="eq-opinion">{tag}<span>{reason}</span></div>'


def _facts(call: Exchange) -> str:
    facts = [
        "cut off at the token cap" if call.finish == "length" else "",
        "" if call.seconds is None else f"{call.seconds:.1f} s",
        f"{call.tokens_in:,} tokens in and {call.tokens_out:,} out" if call.tokens_in and call.tokens_out else "",
        f"{call.reasoning_tokens:,} of them reasoning" if call.reasoning_tokens else "",
        f"cost {dollars(call.cost)}" if call.cost else "",
    ]
    return " · ".join(filter(None, facts))


def prompt(detail: Detail) -> None:
    with st.expander("The exact prompt", type="compact"):
        if detail.prompt is None:
            text.note("Another tool asked this item, and its prompt is not stored.")
        for message in detail.prompt or ():
            text.note(message["role"].capitalize())
            text.reply(message["content"])


def label_note(item: Item) -> str:
    if item.labelled_by != "model":
        return ""
    return "Model-labelled, and reviewed by a person." if item.reviewed else "Model-labelled."
