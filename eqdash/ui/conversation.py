"""A conversation turn by turn, and a simulated person's feelings, as Items, Compare and Probe all show them."""

from collections.abc import Mapping, Sequence

import streamlit as st

from eqdash import tasks
from eqdash.analysis.marking import Quoted
from eqdash.analysis.transcripts import WrongTurn
from eqdash.analysis.words import clipped
from eqdash.charts import feelings as charts
from eqdash.core import turns
from eqdash.core.records import Item, Message, ToolCall
from eqdash.tasks.feelings import valence
from eqdash.ui import text
from eqdash.ui.text import escaped

MODEL_LABELLED = "A model plays this person, so their words and feelings are model-labelled."
# A system prompt that is longer than this would push the conversation off the screen.
_LONGEST_UNFOLDED = 400


def bubbles(
    transcript: Sequence[Message], wrong: WrongTurn | None = None, thoughts: bool = False, quoted: Sequence[Quoted] = ()
) -> str:
    """A transcript as chat bubbles, in HTML."""
    parts, before = [], None
    for message in transcript:
        if thoughts and message.thought:
            parts.append(f'<div class="eq-said eq-private"><b>Thinks</b> {escaped(message.thought)}</div>')
        if message.reply_number:
            who = f"Reply {message.reply_number}"
        else:
            who = "Person" if message.feelings is not None else message.role.title()
        is_wrong = wrong is not None and message.reply_number == wrong.reply_number
        style = " eq-subject" if message.role == "assistant" else ""
        if is_wrong:
            style += " eq-wrong"
        flag = f"{text.tag(f'✗ {wrong.why}', 'bad')}<br>" if wrong and is_wrong else ""
        moves = _moves(before, message.feelings) if before and message.feelings else ""
        if message.is_empty:
            content = " (no text)" if message.reply_number else " (leaves)"
        elif message.role == "system" and len(message.text) > _LONGEST_UNFOLDED:
            opening = escaped(clipped(message.text, 70))
            content = (
                f'<details class="eq-call"><summary><small>{opening}</small></summary>{escaped(message.text)}</details>'
            )
        else:
            content = "".join(_part(part, quoted) for part in turns.in_order(message))
            # Words go on the line of the speaker's name, and a call begins its own.
            content = f" {content}" if content.startswith("<span>") else content
        parts.append(f'<div class="eq-said{style}">{flag}<b>{who}</b>{content}{moves}</div>')
        before = message.feelings or before
    return "".join(parts)


def _part(part: str | ToolCall, quoted: Sequence[Quoted]) -> str:
    if isinstance(part, ToolCall):
        return _tool_call(part, quoted)
    return f"<span>{text.marked(part, quoted)}</span>"


def _tool_call(call: ToolCall, quoted: Sequence[Quoted]) -> str:
    """It is folded, unless it is faulty or a judge has quoted it."""
    arguments = text.marked(call.arguments, quoted) or "(not recorded)"
    result = text.marked(call.result or "", quoted)
    if call.result is None:
        outcome = "<p>No result.</p>"
    else:
        outcome = f"<p>Result</p><code>{result or '(empty)'}</code>"
    fault = text.tag(f"✗ {call.fault}", "bad") if call.fault else ""
    is_open = " open" if call.fault or "<mark" in arguments + result else ""
    in_brief = escaped(clipped(call.result or call.arguments, 70))
    title = f"Calls <b>{escaped(call.name)}</b>" if call.name else call.in_words
    summary = f"<summary>{title} <small>{'→ ' if call.result else ''}{in_brief}</small></summary>"
    return (
        f'<details class="eq-call"{is_open}>{summary}{fault}<p>Arguments</p><code>{arguments}</code>{outcome}</details>'
    )


def talk(
    transcript: Sequence[Message], wrong: WrongTurn | None = None, thoughts: bool = False, quoted: Sequence[Quoted] = ()
) -> None:
    st.html(f'<div class="eq-talk">{bubbles(transcript, wrong, thoughts, quoted)}</div>')


def opening(item: Item) -> None:
    """Where a conversation starts: its first words, and a simulated person's feelings."""
    judging = tasks.task_for(item).judging
    transcript = judging.conversation.transcript(item, ()) if judging else []
    with st.container(border=True, width=520):
        if felt := felt_in(transcript):
            meters(felt)
        talk(transcript)


def _move(name: str, change: float) -> str:
    tone = {1: "good", -1: "bad", 0: "neutral"}[valence(name) * ((change > 0) - (change < 0))]
    if not change:
        return ""
    return f'<span class="eq-move eq-{tone}">{"▲" if change > 0 else "▼"}{abs(change):g}</span>'


def _moves(before: Mapping[str, float], after: Mapping[str, float]) -> str:
    moved = [
        f"{escaped(name)}&nbsp;{move}" for name in after if (move := _move(name, round(after[name] - before[name], 1)))
    ]
    return f'<div class="eq-moves">{"&ensp; ".join(moved)}</div>' if moved else ""


def felt_in(transcript: Sequence[Message]) -> list[dict[str, float]]:
    return [message.feelings for message in transcript if message.feelings]


def meters(felt: Sequence[Mapping[str, float]]) -> None:
    """A bar for each feeling as it now stands, which slides there from the last. A notch marks where it began."""
    first, before, now = felt[0], felt[-2:][0], felt[-1]
    rows = [
        f'<span>{escaped(name)}</span><span class="eq-meter" style="--colour:{colour};--first:{10 * first[name]:g}%;'
        f'--before:{10 * before[name]:g}%;--now:{10 * now[name]:g}%"></span>'
        f"<b>{now[name]:g}</b><span>{_move(name, round(now[name] - first[name], 1))}</span>"
        for name, colour in charts.colours(list(first)).items()
    ]
    st.html(f'<div class="eq-meters">{"".join(rows)}</div>')
